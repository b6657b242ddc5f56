//! The optional members of a hit. Each comes from a [`Step`], and [`steps`] lists them.

use engine::{SegmentView, Sources};
use tantivy::DocId;

use super::Fields;
use super::inner_hits::InnerHits;
use super::object::Object;
use crate::highlight::Highlighter;
use crate::{Error, Query, Selection, Shard};

/// Adds to the hits of one shard, which it sees by ascending segment and document.
pub(crate) trait Step {
    /// Appends the members that it has for the hit, each after a comma.
    fn write(&mut self, hit: &mut Fetched, out: &mut Vec<u8>) -> Result<(), Error>;
}

/// The document of a hit.
pub(crate) struct Fetched<'a, 's> {
    pub(crate) segment: &'a SegmentView,
    /// The segment's place in the checkpoint.
    pub(crate) number: usize,
    pub(crate) doc: DocId,
    pub(super) score: f32,
    pub(super) sources: &'a mut Sources<'s>,
    /// Set if the hit is a nested object.
    pub(super) object: Option<Object<'s>>,
}

impl Fetched<'_, '_> {
    /// All of it, whatever the hit shows. That of a nested object has the object alone, at its path.
    pub(crate) fn source(&mut self) -> Result<&[u8], Error> {
        let document = self.sources.get(self.segment.document(self.doc))?;
        self.object.as_mut().map_or(Ok(document), |object| object.source(document))
    }
}

/// The steps that a request asks for, in the order of their members.
pub(super) fn steps<'a>(
    fields: &'a Fields,
    query: &'a Query,
    shard: &Shard<'a>,
) -> Result<Vec<Box<dyn Step + 'a>>, Error> {
    let mut steps: Vec<Box<dyn Step + 'a>> = Vec::new();
    if !fields.values.is_empty() {
        steps.push(Box::new(Selection::new(&fields.values, shard.mapping)?.within(shard.index)?));
    }
    if let Some(highlight) = &fields.highlight {
        steps.push(Box::new(Highlighter::new(highlight, query, shard)?));
    }
    fields.insight.add_steps(query, shard, &mut steps)?;
    if !fields.inner_hits.is_empty() {
        steps.push(Box::new(InnerHits::new(&fields.inner_hits, shard)?));
    }
    Ok(steps)
}

impl Step for Selection<'_> {
    fn write(&mut self, hit: &mut Fetched, out: &mut Vec<u8>) -> Result<(), Error> {
        let place = (hit.segment, hit.doc);
        let source = if self.needs_source() { hit.source()? } else { &[] };
        Selection::write(self, source, Some(place), out)
    }
}
