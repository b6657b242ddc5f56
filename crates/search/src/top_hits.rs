//! The best few hits of a set of documents, such as a group or a bucket, fetched and rendered.
//!
//! [`TopHits`] is what a request says, and a [`Shortlist`] the same resolved against mappings. On each shard a
//! [`Ranker`](crate::collect::Ranker) finds the hits of many sets in one pass, and those of a set become its [`Best`].

use std::borrow::Cow;

use bytes::Bytes;
use engine::Checkpoint;
use mapping::Mapping;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::fetch::{InnerList, Renderer, fetch};
use crate::json::write_member;
use crate::listing::Listing;
use crate::options::Options;
use crate::{Error, Found, Hit, Query, Request, Shard};

/// The options of a search that apply to its inner lists too.
const OPTIONS: [&str; 13] = [
    "from",
    "size",
    "sort",
    "track_scores",
    "_source",
    "stored_fields",
    "fields",
    "docvalue_fields",
    "script_fields",
    "version",
    "seq_no_primary_term",
    "explain",
    "highlight",
];

const DEFAULT_SIZE: u32 = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TopHits {
    /// A search request, as JSON.
    request: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Shortlist {
    pub(crate) listing: Listing,
    pub(crate) from: u32,
    pub(crate) size: u32,
    /// A greater total is shown as at least this.
    pub(crate) max_total: u64,
}

/// The first hits of a set in one shard, or in several.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Best {
    total: u64,
    max_score: Option<f32>,
    hits: Vec<(Hit, Bytes)>,
}

impl TopHits {
    /// Takes its options, and leaves any others.
    pub(crate) fn parse(options: &mut Options) -> Result<Self, Error> {
        let mut request = Map::from_iter([("size".to_owned(), DEFAULT_SIZE.into())]);
        request.extend(OPTIONS.iter().filter_map(|&name| Some((name.to_owned(), options.take(name)?.clone()))));
        let request = Value::from(request);
        Request::parse(&request)?;
        Ok(Self { request: request.to_string() })
    }

    /// One of the `inner_hits` of a hit, with its name.
    pub(crate) fn parse_named(options: &mut Options, default_name: &str) -> Result<(String, Self), Error> {
        options.flag("ignore_unmapped")?;
        Ok((options.text("name")?.unwrap_or_else(|| default_name.to_owned()), Self::parse(options)?))
    }

    /// For the indices with these names and mappings. Each hit shows the `inner_hits` of `nested` queries in turn.
    pub(crate) fn plan(&self, mappings: &[(&str, &Mapping)], inner_hits: &[InnerList]) -> Result<Shortlist, Error> {
        let request = Request::parse(&serde_json::from_str(&self.request).map_err(std::io::Error::from)?)?;
        let mut listing = Listing::new(&request, mappings)?;
        listing.fields.inner_hits = inner_hits.to_vec();
        Ok(Shortlist { listing, from: request.from, size: request.size, max_total: u64::MAX })
    }
}

impl Best {
    /// The text of hits lies in buffers that grew by doubling.
    pub(crate) fn heap_bytes(&self) -> usize {
        self.hits.iter().map(|(_, json)| size_of::<(Hit, Bytes)>() + 2 * json.len()).sum()
    }
}

impl Shortlist {
    /// Whether its documents must come with their scores.
    pub(crate) fn is_scored(&self) -> bool {
        self.listing.scored
    }

    /// How many hits a shard may have to contribute.
    pub(crate) fn depth(&self) -> usize {
        self.from as usize + self.size as usize
    }

    /// Renders what was found in `shards`, which ascend by rank. `query` is that of the search.
    pub(crate) fn fetch(&self, query: &Query, shards: &[(u32, Shard)], found: Found) -> Result<Best, Error> {
        let documents = fetch(&self.listing, |_| Cow::Borrowed(query), shards, &found.hits, usize::MAX)?;
        let hits = found.hits.into_iter().zip(documents.iter()).collect();
        Ok(Best { total: found.total, max_score: found.max_score, hits })
    }

    /// Renders what was found in one checkpoint, after whatever `renderer` has rendered so far.
    pub(crate) fn render(renderer: &mut Renderer, checkpoint: &Checkpoint, found: Found) -> Result<Best, Error> {
        let mut hits: Vec<_> = found.hits.into_iter().map(|hit| (hit, Bytes::new())).collect();
        let mut in_order: Vec<_> = hits.iter_mut().collect();
        in_order.sort_unstable_by_key(|(hit, _)| hit.cursor.address);
        for (hit, json) in in_order {
            let (number, doc) = checkpoint.locate(hit.cursor.address.position()).expect("it was found there");
            let mut out = Vec::new();
            renderer.render(number, doc, hit, &mut out)?;
            *json = out.into();
        }
        Ok(Best { total: found.total, max_score: found.max_score, hits })
    }

    /// Joins the parts of a set from different shards, in any grouping.
    pub(crate) fn merge(&self, mut a: Best, b: Best) -> Best {
        a.total += b.total;
        a.max_score = a.max_score.into_iter().chain(b.max_score).reduce(f32::max);
        a.hits.extend(b.hits);
        a.hits.sort_by(|(a, _), (b, _)| self.listing.order.compare(&a.cursor, &b.cursor));
        a.hits.truncate(self.depth());
        a
    }

    /// Appends an object like the `hits` of a reply.
    pub(crate) fn write(&self, best: &Best, out: &mut Vec<u8>) -> Result<(), Error> {
        write_member(out, r#"{"total":{"value":"#, &best.total.min(self.max_total))?;
        write_member(out, r#","relation":"#, &if best.total > self.max_total { "gte" } else { "eq" })?;
        write_member(out, r#"},"max_score":"#, &best.max_score)?;
        out.extend_from_slice(br#","hits":["#);
        for (n, (_, json)) in best.hits.iter().skip(self.from as usize).enumerate() {
            out.extend((n > 0).then_some(b','));
            out.extend_from_slice(json);
        }
        out.extend_from_slice(b"]}");
        Ok(())
    }
}
