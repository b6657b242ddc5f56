//! Renders hits as the JSON that the reply holds, with each source spliced in unparsed.

use std::io;
use std::ops::Range;

use bytes::Bytes;
use engine::{SegmentView, Sources};
use serde::{Deserialize, Serialize};
use tantivy::DocId;

use crate::{Error, Hit, Plan, Selection, Shard, SourceFilter, Wanted};

/// What a hit shows besides its index, score and sort values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fields {
    /// And the routing.
    pub(crate) id: bool,
    pub(crate) source: SourceFilter,
    pub(crate) values: Vec<Wanted>,
    pub(crate) version: bool,
    pub(crate) seq_no_primary_term: bool,
}

/// Rendered hits, in one buffer.
#[derive(Default, Serialize, Deserialize)]
pub struct Documents {
    json: Bytes,
    spans: Vec<Range<usize>>,
}

impl Documents {
    /// The JSON object of each hit, in the order in which they were asked for.
    pub fn iter(&self) -> impl Iterator<Item = Bytes> {
        self.spans.iter().map(|span| self.json.slice(span.clone()))
    }
}

pub(crate) fn fetch(plan: &Plan, shards: &[(u32, Shard)], hits: &[Hit]) -> Result<Documents, Error> {
    // Sources are compressed in blocks, so they are read in the order of the documents.
    let mut places =
        hits.iter().enumerate().map(|(n, hit)| Ok((locate(shards, hit)?, n))).collect::<io::Result<Vec<_>>>()?;
    places.sort_unstable();

    let mut json = Vec::with_capacity(256 * hits.len());
    let mut spans = vec![0..0; hits.len()];
    for places in places.chunk_by(|(a, _), (b, _)| (a.shard, a.segment) == (b.shard, b.segment)) {
        let Place { shard, segment, .. } = places[0].0;
        let mut renderer = Renderer::new(plan, &shards[shard].1, segment)?;
        for &(Place { doc, .. }, n) in places {
            let start = json.len();
            renderer.render(doc, &hits[n], &mut json)?;
            spans[n] = start..json.len();
        }
    }
    Ok(Documents { json: json.into(), spans })
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    shard: usize,
    segment: usize,
    doc: DocId,
}

fn locate(shards: &[(u32, Shard)], hit: &Hit) -> io::Result<Place> {
    let address = hit.cursor.address;
    let place = shards.binary_search_by_key(&address.shard(), |(rank, _)| *rank).ok().and_then(|shard| {
        let (segment, doc) = shards[shard].1.checkpoint.locate(address.position())?;
        Some(Place { shard, segment, doc })
    });
    place.ok_or_else(|| io::Error::other("a hit is not in the checkpoint that it is fetched from"))
}

struct Renderer<'a> {
    plan: &'a Plan,
    segment: &'a SegmentView,
    sources: Sources<'a>,
    selection: Selection<'a>,
    /// What every hit of the index starts with.
    opening: Vec<u8>,
}

impl<'a> Renderer<'a> {
    fn new(plan: &'a Plan, shard: &Shard<'a>, segment: usize) -> Result<Self, Error> {
        let segment = &shard.checkpoint.segments()[segment];
        let mut opening = Vec::new();
        write_member(&mut opening, r#"{"_index":"#, &shard.index.name)?;
        let selection = Selection::new(&plan.fields.values, shard.mapping)?;
        Ok(Self { plan, segment, sources: segment.sources(), selection, opening })
    }

    fn render(&mut self, doc: DocId, hit: &Hit, out: &mut Vec<u8>) -> Result<(), Error> {
        let Plan { fields, order, scored, .. } = self.plan;
        out.extend_from_slice(&self.opening);
        if fields.id {
            write_member(out, r#","_id":"#, self.segment.id(doc))?;
        }
        if fields.version {
            write_member(out, r#","_version":"#, &self.segment.stamp(doc).version)?;
        }
        if fields.seq_no_primary_term {
            let stamp = self.segment.stamp(doc);
            write_member(out, r#","_seq_no":"#, &stamp.seq_no)?;
            write_member(out, r#","_primary_term":"#, &stamp.term)?;
        }
        write_member(out, r#","_score":"#, &scored.then_some(hit.score))?;
        if fields.id
            && let Some(routing) = self.segment.routing(doc)
        {
            write_member(out, r#","_routing":"#, &routing)?;
        }
        if fields.source.is_enabled() {
            out.extend_from_slice(br#","_source":"#);
            fields.source.write(self.sources.get(doc)?, out)?;
        }
        if !fields.values.is_empty() {
            let source = if self.selection.needs_source() { self.sources.get(doc)? } else { &[] };
            self.selection.write(source, Some((self.segment, doc)), out)?;
        }
        if !order.is_by_relevance() {
            out.extend_from_slice(br#","sort":"#);
            order.write(&hit.cursor, out)?;
        }
        out.push(b'}');
        Ok(())
    }
}

fn write_member(out: &mut Vec<u8>, key: &str, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
    out.extend_from_slice(key.as_bytes());
    write_json(out, value)
}

pub(crate) fn write_json(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
    Ok(serde_json::to_writer(out, value).map_err(io::Error::from)?)
}
