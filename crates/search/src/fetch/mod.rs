//! Renders hits as the JSON that the reply holds, with each source spliced in unparsed.

mod inner_hits;
mod insight;
mod object;
mod render;
mod step;

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use bytes::Bytes;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tantivy::DocId;

pub(crate) use self::inner_hits::InnerList;
pub use self::insight::{Insight, Question};
pub(crate) use self::render::Renderer;
pub(crate) use self::step::{Fetched, Step};
use crate::listing::Listing;
use crate::{Error, Hit, Query, Shard, SourceFilter, Wanted};

/// What a hit shows besides its index, score and sort values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fields {
    /// And the routing.
    pub(crate) id: bool,
    pub(crate) source: SourceFilter,
    pub(crate) values: Vec<Wanted>,
    pub(crate) inner_hits: Vec<InnerList>,
    pub(crate) highlight: Option<crate::Highlight>,
    pub(crate) version: bool,
    pub(crate) seq_no_primary_term: bool,
    pub(crate) insight: Insight,
}

/// Rendering so many hits takes far longer than waking a thread for them.
const HITS_PER_THREAD: usize = if cfg!(test) { 10 } else { 250 };
/// Each may fill the whole budget.
const MOST_THREADS: usize = 4;

/// Rendered hits, in a few buffers.
#[derive(Default, Serialize, Deserialize)]
pub struct Documents {
    buffers: Vec<Bytes>,
    /// For each hit, its buffer and its place there.
    spans: Vec<(usize, Range<usize>)>,
}

impl Documents {
    /// The JSON object of each hit, in the order in which they were asked for.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Bytes> {
        self.spans.iter().map(|(buffer, span)| self.buffers[*buffer].slice(span.clone()))
    }
}

/// Renders the first of `hits` that fit in `budget` bytes: at least one, and all if they all fit. `query` gives the
/// query that a shard has run.
pub(crate) fn fetch<'q>(
    listing: &Listing,
    query: impl Fn(&Shard) -> Cow<'q, Query> + Sync,
    shards: &[(u32, Shard)],
    hits: &[Hit],
    budget: usize,
) -> Result<Documents, Error> {
    let allowed = shards.first().map_or(1, |(_, shard)| shard.threads);
    let threads = allowed.min(hits.len() / HITS_PER_THREAD).clamp(1, MOST_THREADS);
    let share = hits.len().div_ceil(threads).max(1);
    let render = |hits| render(listing, &query, shards, hits, budget);
    let rendered: Result<Vec<_>, _> = if threads > 1 {
        hits.par_chunks(share).map(render).collect()
    } else {
        hits.chunks(share).map(render).collect()
    };

    let (mut documents, mut bytes) = (Documents::default(), 0);
    for (buffer, (json, spans)) in rendered?.into_iter().enumerate() {
        bytes += json.len();
        if buffer > 0 && (bytes > budget || documents.spans.len() < buffer * share) {
            break;
        }
        documents.buffers.push(json.into());
        documents.spans.extend(spans.into_iter().map(|span| (buffer, span)));
    }
    Ok(documents)
}

/// One thread's part of [`fetch`]: a buffer, and the place of each hit in it.
fn render<'q>(
    listing: &Listing,
    query: impl Fn(&Shard) -> Cow<'q, Query>,
    shards: &[(u32, Shard)],
    hits: &[Hit],
    budget: usize,
) -> Result<(Vec<u8>, Vec<Range<usize>>), Error> {
    // Sources are compressed in blocks, so they are read in the order of the documents.
    let mut places =
        hits.iter().enumerate().map(|(n, hit)| Ok((locate(shards, hit)?, n))).collect::<io::Result<Vec<_>>>()?;
    places.sort_unstable();

    let mut json = Vec::with_capacity(budget.min(512 * hits.len()));
    let mut spans = vec![0..0; hits.len()];
    for places in places.chunk_by(|(a, _), (b, _)| a.shard == b.shard) {
        let (_, shard) = &shards[places[0].0.shard];
        let query = query(shard);
        let mut renderer = Renderer::new(listing, &query, shard)?;
        for &(Place { segment, doc, .. }, n) in places {
            let Some(span) = spans.get_mut(n) else { continue };
            shard.halt.check()?;
            let start = json.len();
            renderer.render(segment, doc, &hits[n], &mut json)?;
            *span = start..json.len();
            while json.len() > budget && spans.len() > 1 {
                json = keep_first_half(&json, &mut spans);
            }
        }
    }
    Ok((json, spans))
}

/// Gives up the second half of the hits, rendered or not, and returns the text of the others.
fn keep_first_half(json: &[u8], spans: &mut Vec<Range<usize>>) -> Vec<u8> {
    spans.truncate(spans.len() / 2);
    let mut kept = Vec::with_capacity(spans.iter().map(Range::len).sum());
    for span in spans {
        let start = kept.len();
        kept.extend_from_slice(&json[span.clone()]);
        *span = start..kept.len();
    }
    kept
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
