//! Aggregations: [parsed](Aggregations::parse) once, [collected](Aggregations::collect) on each shard, and
//! [finished](Aggregations::finish) where the shards' parts meet.
//!
//! These are collectors of our own over the engine's columns, because tantivy's lack calendar intervals and time
//! zones, and cannot be extended.
//!
//! On a shard, documents flow down a tree of collectors a block at a time. Every value is a `u64` that sorts as the
//! value does, in every segment, and every bucket is a small number that indexes its sub-aggregations' arrays. Text
//! is looked up only for the buckets that leave the shard.
//!
//! Each kind of aggregation is one file under `kinds/`. All else here is what they share, but for
//! `pipeline/`, which works on their finished results.

mod buckets;
mod budget;
mod collector;
mod distribution;
mod field;
mod filter;
mod keyed;
mod kinds;
mod matches;
mod memo;
mod order;
mod ordinals;
mod parse;
mod part;
mod path;
mod percents;
mod pipeline;
mod ranking;
mod reply;
mod rounding;
mod series;
mod single;
mod source;
mod sparse;
mod stats;
mod table;
#[cfg(test)]
mod tests;
mod values;

use std::fmt::{self, Display};
use std::sync::Arc;

use mapping::Mapping;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::budget::{Budget, Loan};
use self::collector::{Collectors, Scope};
use self::kinds::Kind;
pub(crate) use self::ordinals::CACHE as NUMBERINGS;
use self::part::{Part, Shape};
use self::pipeline::Pipeline;
pub use self::reply::Aggregated;
use self::reply::Level;
use crate::fetch::InnerList;
use crate::query::Prepared;
use crate::shape::list;
use crate::{Error, Query, Rescorer, Shard};

type Result<T> = std::result::Result<T, Error>;

/// The aggregations of a request, or the sub-aggregations of one of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Aggregations {
    collected: Vec<Aggregation>,
    /// Each comes after those that it reads.
    pipelines: Vec<Pipeline>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Aggregation {
    name: String,
    /// A JSON object to hand back.
    meta: Option<String>,
    kind: Kind,
    children: Aggregations,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// `search.max_buckets`.
    pub max_buckets: u32,
    /// How many shards the search runs on.
    pub shards: u32,
}

/// What one shard found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Partial {
    now_ms: i64,
    shapes: Vec<Shape>,
    parts: Vec<Part>,
    #[serde(skip)]
    _loan: Arc<Loan>,
}

impl Aggregation {
    fn shape(&self) -> impl Display {
        fmt::from_fn(|f| {
            let definition = self.kind.definition();
            // Only the name of `terms` goes by the type of its field.
            let kind = if matches!(self.kind, Kind::Terms(_)) { "terms" } else { definition.type_name(&[]) };
            write!(f, "{kind}({})", fmt::from_fn(|f| list(f, definition.fields().iter().map(|field| &field.name))))?;
            if self.children.is_empty() { Ok(()) } else { write!(f, "{{{}}}", self.children.shape()) }
        })
    }
}

impl Aggregations {
    /// Reads the value of a request's `aggs`.
    pub fn parse(json: &Value) -> Result<Self> {
        parse::request(json)
    }

    pub fn is_empty(&self) -> bool {
        self.collected.is_empty()
    }

    /// Their kinds and fields, without their names or options.
    pub(crate) fn shape(&self) -> String {
        fmt::from_fn(|f| list(f, self.collected.iter().map(Aggregation::shape))).to_string()
    }

    /// Settles what must be the same in all the indices with these names and mappings. `inner_hits` is what the
    /// query adds to each hit, and `rescorers` are those of the search.
    pub(crate) fn resolve(
        &mut self,
        mappings: &[(&str, &Mapping)],
        inner_hits: &[InnerList],
        rescorers: &[Rescorer],
    ) -> Result<()> {
        self.collected.iter_mut().try_for_each(|each| {
            each.kind.resolve(mappings, inner_hits, rescorers)?;
            each.children.resolve(mappings, inner_hits, rescorers)
        })
    }

    /// The queries of all filters.
    pub(crate) fn queries_mut(&mut self) -> Vec<&mut Query> {
        let each = self.collected.iter_mut();
        each.flat_map(|each| each.kind.queries_mut().iter_mut().chain(each.children.queries_mut())).collect()
    }

    /// Whether the query must be prepared with scores.
    pub(crate) fn need_scores(&self) -> bool {
        self.collected.iter().any(|each| each.kind.definition().needs_scores() || each.children.need_scores())
    }

    /// Aggregates the live documents of `shard` that match `query`, which was prepared from `written`. `rank` is the
    /// shard's place in the search.
    pub(crate) fn collect(
        &self,
        shard: &Shard,
        rank: u32,
        written: &Query,
        query: &Prepared,
        limits: Limits,
    ) -> Result<Partial> {
        let shapes = Shape::of(self, Some(shard))?;
        let budget = Budget::new(limits.max_buckets);
        let scope = Scope {
            shard: *shard,
            rank,
            written,
            query: Some(query),
            budget: &budget,
            alone: limits.shards == 1,
            shown: true,
            combinations: 1,
        };
        let mut collectors = Collectors::new(self, scope)?;
        loop {
            collector::scan(shard, Some(query), |block| collectors.collect(block))?;
            if !collectors.end_pass()? {
                break;
            }
        }
        let (collecting, parts) = (budget.spent(), collectors.parts(0)?);
        drop(collectors);
        let exported = budget.spent().saturating_sub(collecting);
        Ok(Partial { now_ms: shard.now_ms, shapes, parts, _loan: Arc::new(budget.keep(exported)?) })
    }

    /// Merges what the shards found into the reply's `aggregations`.
    pub fn finish(&self, partials: Vec<Partial>, limits: Limits, typed_keys: bool) -> Result<Aggregated> {
        let now_ms = partials.first().map(|partial| partial.now_ms);
        let mut shapes = Shape::of(self, None)?;
        let mut parts = Vec::with_capacity(partials.len());
        for partial in partials {
            Shape::merge(&mut shapes, partial.shapes);
            parts.push(partial.parts);
        }
        let budget = Budget::new(limits.max_buckets);
        let mut reply = Map::new();
        Level { aggregations: self, shapes: &shapes, budget: &budget, now_ms, typed_keys, span: None }
            .write(parts, &mut reply)?;
        let bytes = budget.spent();
        Ok(Aggregated { json: reply.into(), _loan: budget.keep(bytes)? })
    }
}
