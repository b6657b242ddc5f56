//! The JSON object of one hit.

use std::borrow::Cow;

use engine::{SegmentView, Sources};
use mapping::FieldId;
use tantivy::DocId;

use super::object::Object;
use super::step::steps;
use super::{Fetched, Step};
use crate::json::write_member;
use crate::listing::Listing;
use crate::{Error, Hit, Query, Shard, SourceFilter};

/// Renders the hits of one shard, which must come by ascending segment and document.
pub(crate) struct Renderer<'a> {
    listing: &'a Listing,
    shard: Shard<'a>,
    source: Cow<'a, SourceFilter>,
    /// Of the segment of the last hit, with its number.
    sources: Option<(usize, Sources<'a>)>,
    steps: Vec<Box<dyn Step + 'a>>,
    /// What every hit of the index starts with.
    opening: Vec<u8>,
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(listing: &'a Listing, query: &'a Query, shard: &Shard<'a>) -> Result<Self, Error> {
        let mut opening = Vec::new();
        write_member(&mut opening, r#"{"_index":"#, &shard.index.name)?;
        let steps = steps(&listing.fields, query, shard)?;
        let source = listing.fields.source.within(shard.mapping);
        Ok(Self { listing, shard: *shard, source, sources: None, steps, opening })
    }

    /// `number` is that of the document's segment.
    pub(crate) fn render(&mut self, number: usize, doc: DocId, hit: &Hit, out: &mut Vec<u8>) -> Result<(), Error> {
        let Listing { fields, order, scored, .. } = self.listing;
        let segment = &self.shard.checkpoint.segments()[number];
        let object = self.shard.nested.map(|(path, _)| Object::locate(self.shard.mapping, path, segment, doc));
        self.sources.take_if(|(last, _)| *last != number);
        let (_, sources) = self.sources.get_or_insert_with(|| (number, segment.sources()));

        out.extend_from_slice(&self.opening);
        if fields.id {
            write_member(out, r#","_id":"#, segment.id(doc))?;
        }
        object.iter().try_for_each(|object| object.write_place(out))?;
        if fields.version {
            write_member(out, r#","_version":"#, &segment.stamp(doc).version)?;
        }
        if fields.seq_no_primary_term {
            let stamp = segment.stamp(doc);
            write_member(out, r#","_seq_no":"#, &stamp.seq_no)?;
            write_member(out, r#","_primary_term":"#, &stamp.term)?;
        }

        write_member(out, r#","_score":"#, &scored.then_some(hit.score))?;
        if fields.id
            && object.is_none()
            && let Some(routing) = segment.routing(doc)
        {
            write_member(out, r#","_routing":"#, &routing)?;
        }
        if fields.id && object.is_none() {
            write_ignored(segment, doc, out)?;
        }
        if self.source.is_enabled() {
            out.extend_from_slice(br#","_source":"#);
            let document = sources.get(segment.document(doc))?;
            match &object {
                Some(object) => self.source.write_part(object.path(), &object.json(document)?, out)?,
                None => self.source.write(document, out)?,
            }
        }
        let mut fetched = Fetched { segment, number, doc, score: hit.score, sources, object };
        self.steps.iter_mut().try_for_each(|step| step.write(&mut fetched, out))?;
        if !order.is_by_relevance() {
            out.extend_from_slice(br#","sort":"#);
            order.write(&hit.cursor, out)?;
        }
        out.push(b'}');
        Ok(())
    }
}

/// Appends the names of the fields in which the document has a malformed value, if there are any.
fn write_ignored(segment: &SegmentView, doc: DocId, out: &mut Vec<u8>) -> Result<(), Error> {
    let Some(column) = segment.column(FieldId::IGNORED).filter(|column| column.index.has_value(doc)) else {
        return Ok(());
    };
    let names = column.values_for_doc(doc).filter_map(|ordinal| {
        let mut name = Vec::new();
        segment.dictionary(FieldId::IGNORED)?.term(ordinal, &mut name);
        String::from_utf8(name).ok()
    });
    write_member(out, r#","_ignored":"#, &Vec::from_iter(names))
}
