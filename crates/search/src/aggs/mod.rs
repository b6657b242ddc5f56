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
//! Each kind of aggregation is one file under `kinds/`. All else here is what they share.

mod buckets;
mod budget;
mod collector;
mod field;
mod filter;
mod kinds;
mod order;
mod ordinals;
mod part;
mod ranking;
mod reply;
mod rounding;
mod series;
mod source;
mod table;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::budget::Budget;
use self::collector::{Collectors, Scope};
use self::kinds::Kind;
use self::part::{Part, Shape};
use self::reply::Level;
use crate::query::Prepared;
use crate::{Error, Shard};

const MAX_DEPTH: usize = 32;
const MAX_AGGREGATIONS: usize = 1024;

type Result<T> = std::result::Result<T, Error>;

/// The aggregations of a request, or the sub-aggregations of one of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Aggregations(Vec<Aggregation>);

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
}

impl Aggregations {
    /// Reads the value of a request's `aggs`.
    pub fn parse(json: &Value) -> Result<Self> {
        Self::parse_level(json, 1, &mut 0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Aggregates the live documents of `shard` that match `query`.
    pub fn collect(&self, shard: &Shard, query: &Prepared, limits: Limits) -> Result<Partial> {
        let shapes = Shape::of(self, Some(shard))?;
        let budget = Budget::new(limits.max_buckets);
        let scope = Scope { shard: *shard, budget: &budget, alone: limits.shards == 1, shown: true, combinations: 1 };
        let mut collectors = Collectors::new(self, scope)?;
        loop {
            collector::scan(shard, Some(query), |block| collectors.collect(block))?;
            if !collectors.end_pass()? {
                return Ok(Partial { now_ms: shard.now_ms, shapes, parts: collectors.parts(0)? });
            }
        }
    }

    /// Merges what the shards found into the reply's `aggregations`.
    pub fn finish(&self, partials: Vec<Partial>, limits: Limits, typed_keys: bool) -> Result<Value> {
        let now_ms = partials.first().map(|partial| partial.now_ms);
        let mut shapes = Shape::of(self, None)?;
        let mut parts = Vec::with_capacity(partials.len());
        for partial in partials {
            Shape::merge(&mut shapes, partial.shapes);
            parts.push(partial.parts);
        }
        let budget = Budget::new(limits.max_buckets);
        let mut reply = Map::new();
        Level { aggregations: self, shapes: &shapes, budget: &budget, now_ms, typed_keys }.write(parts, &mut reply)?;
        Ok(reply.into())
    }

    fn parse_level(json: &Value, depth: usize, total: &mut usize) -> Result<Self> {
        let named = json.as_object().ok_or_else(|| Error::Parsing("[aggs] must be an object".into()))?;
        *total += named.len();
        if depth > MAX_DEPTH && !named.is_empty() {
            return Err(Error::IllegalArgument(format!("aggregations may be nested at most [{MAX_DEPTH}] deep")));
        }
        if *total > MAX_AGGREGATIONS {
            return Err(Error::IllegalArgument(format!(
                "a request may hold at most [{MAX_AGGREGATIONS}] aggregations"
            )));
        }
        named.iter().map(|(name, json)| Aggregation::parse(name, json, depth, total)).collect::<Result<_>>().map(Self)
    }
}

impl Aggregation {
    fn parse(name: &str, json: &Value, depth: usize, total: &mut usize) -> Result<Self> {
        let malformed = |problem: &str| Error::Parsing(format!("aggregation [{name}] {problem}"));
        if name.is_empty() || name.contains(['[', ']', '>']) {
            return Err(malformed("needs a name that is not empty and holds no '[', ']' or '>'"));
        }
        let (mut meta, mut children, mut definition) = (None, None, None);
        for (key, value) in json.as_object().ok_or_else(|| malformed("must be an object"))? {
            match (key.as_str(), definition) {
                ("meta", _) if value.is_object() => meta = Some(value.to_string()),
                ("meta", _) => return Err(malformed("has a [meta] that is not an object")),
                ("aggs" | "aggregations", _) if children.is_some() => {
                    return Err(malformed("has both [aggs] and [aggregations]"));
                }
                ("aggs" | "aggregations", _) => children = Some(Aggregations::parse_level(value, depth + 1, total)?),
                (second, Some((first, _))) => {
                    return Err(malformed(&format!("has two types: [{first}] and [{second}]")));
                }
                (kind, None) => definition = Some((kind, value)),
            }
        }
        let (kind, options) = definition.ok_or_else(|| malformed("has no type"))?;
        let children = children.unwrap_or_default();
        Ok(Self { name: name.to_owned(), meta, kind: Kind::parse(name, kind, options, &children)?, children })
    }
}
