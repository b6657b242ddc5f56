//! Merges the shards' parts from the top down, and writes the reply.
//!
//! A bucket's sub-aggregations are merged only once the bucket is known to be shown.

use std::ops::Deref;

use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::budget::{Budget, Loan};
use super::order::{Ranked, SortValue};
use super::part::{Bucket, Key, Part, Shape};
use super::rounding::Span;
use super::{Aggregations, Result, pipeline};

/// Roughly what a small object takes as a [`Value`].
const OBJECT_BYTES: usize = 400;
/// The only key of an object that stands for the JSON text in its value. No aggregation can have this name.
const VERBATIM: &str = ">verbatim";

/// The `aggregations` of a reply.
#[derive(Debug)]
pub struct Aggregated {
    pub(super) json: Value,
    pub(super) _loan: Loan,
}

/// Sibling aggregations that are being finished.
#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    pub(super) aggregations: &'a Aggregations,
    pub(super) shapes: &'a [Shape],
    pub(super) budget: &'a Budget,
    /// `None` if no shard was searched.
    pub(super) now_ms: Option<i64>,
    pub(super) typed_keys: bool,
    /// That of the nearest bucket of a `date_histogram` above.
    pub(super) span: Option<Span>,
}

/// The buckets of all shards that have one key.
pub(super) struct Merged {
    pub(super) key: Key,
    pub(super) docs: u64,
    /// The sum of the errors that came with those buckets.
    pub(super) error: u64,
    /// Each shard's parts of the sub-aggregations.
    children: Vec<Vec<Part>>,
}

impl Level<'_> {
    /// Adds each aggregation's result to `out`, given each shard's parts.
    pub(super) fn write(&self, shards: Vec<Vec<Part>>, out: &mut Map<String, Value>) -> Result<()> {
        let mut shards: Vec<_> = shards.into_iter().map(Vec::into_iter).collect();
        for (aggregation, shape) in self.aggregations.collected.iter().zip(self.shapes) {
            let (name, definition) = (&aggregation.name, aggregation.kind.definition());
            let mut result = self.begin(name, aggregation.meta.as_deref())?;
            let parts = shards.iter_mut().filter_map(Iterator::next).collect();
            let children = Level { aggregations: &aggregation.children, shapes: &shape.children, ..*self };
            definition.finish(parts, &shape.types, children, &mut result)?;
            pipeline::run_within(children, &mut result)?;
            out.insert(self.label(definition.type_name(&shape.types), name), result.into());
        }
        pipeline::run_beside(*self, out)
    }

    /// Pays for the result of an aggregation, and starts it with its `meta`.
    pub(super) fn begin(&self, name: &str, meta: Option<&str>) -> Result<Map<String, Value>> {
        self.budget.spend(OBJECT_BYTES + name.len() + meta.map_or(0, |meta| OBJECT_BYTES + meta.len()))?;
        Ok(Map::from_iter(meta.map(|meta| ("meta".into(), verbatim(meta.into())))))
    }

    /// The key of an aggregation's result.
    pub(super) fn label(&self, type_name: &str, name: &str) -> String {
        if self.typed_keys { format!("{type_name}#{name}") } else { name.into() }
    }

    /// The result of the aggregation called `name` in a bucket's object.
    pub(super) fn result<'a>(&self, object: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
        match self.typed_keys {
            true => object.iter().find_map(|(label, result)| (label.split_once('#')?.1 == name).then_some(result)),
            false => object.get(name),
        }
    }

    /// Completes a bucket's object, which holds its key and count, with the results of these aggregations.
    pub(super) fn bucket(&self, bucket: Merged, mut object: Map<String, Value>) -> Result<Value> {
        self.budget.spend(OBJECT_BYTES)?;
        self.write(bucket.children, &mut object)?;
        Ok(object.into())
    }

    pub(super) fn sort_value(&self, bucket: &Merged, by: &SortValue) -> Result<f64> {
        Ok(by.of(self.aggregations, &mut bucket.children.iter().filter_map(|parts| parts.get(by.child))))
    }
}

/// The `buckets` of a result, given the name and the object of each.
pub(super) fn listing(buckets: impl Iterator<Item = Result<(String, Value)>>, keyed: bool) -> Result<Value> {
    if keyed { buckets.collect() } else { buckets.map(|bucket| Ok(bucket?.1)).collect() }
}

/// A key as the name of its bucket. Clients look buckets up by these, so a float is written as Java writes it.
pub(super) fn name_of(key: &Value) -> String {
    match key.as_f64().filter(|_| key.is_f64()) {
        Some(number) if number != 0.0 && !(1e-3..1e7).contains(&number.abs()) => {
            let text = format!("{number:E}");
            if text.contains('.') { text } else { text.replace('E', ".0E") }
        }
        _ => key.to_string(),
    }
}

/// A value that is written as this JSON text. Parsing a document could round its numbers.
pub(super) fn verbatim(json: String) -> Value {
    Value::from_iter([(VERBATIM, json)])
}

impl Deref for Aggregated {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.json
    }
}

impl Serialize for Aggregated {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        Spliced(&self.json).serialize(serializer)
    }
}

/// Writes a value with what is [`verbatim`] in it spliced in.
struct Spliced<'a>(&'a Value);

impl Serialize for Spliced<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Spliced)),
            Value::Object(members) => match members.iter().next() {
                Some((key, Value::String(json))) if key == VERBATIM => {
                    serde_json::from_str::<&RawValue>(json).map_err(S::Error::custom)?.serialize(serializer)
                }
                _ => serializer.collect_map(members.iter().map(|(key, value)| (key, Spliced(value)))),
            },
            scalar => scalar.serialize(serializer),
        }
    }
}

impl Merged {
    pub(super) fn empty(key: Key) -> Self {
        Self { key, docs: 0, error: 0, children: Vec::new() }
    }

    /// The buckets in the parts of all shards, in the order of their keys.
    pub(super) fn by_key(parts: Vec<Part>) -> Vec<Self> {
        Self::join(Part::all_buckets(parts).map(|bucket| (bucket, 0)).collect())
    }

    /// The bucket of each place in the request, without end, where places are the keys.
    pub(super) fn by_place(parts: Vec<Part>) -> impl Iterator<Item = Self> {
        let mut filled = Self::by_key(parts).into_iter().peekable();
        (0..).map(Key::Whole).map(move |key| filled.next_if(|each| each.key == key).unwrap_or(Self::empty(key)))
    }

    /// Joins buckets, each with its shard's error, by key. The result is in the order of the keys.
    pub(super) fn join(mut buckets: Vec<(Bucket, u64)>) -> Vec<Self> {
        buckets.sort_by(|(a, _), (b, _)| a.key.cmp(&b.key));
        let mut joined: Vec<Self> = Vec::new();
        for (Bucket { key, docs, children }, error) in buckets {
            match joined.last_mut() {
                Some(last) if last.key == key => {
                    last.docs += docs;
                    last.error += error;
                    last.children.push(children);
                }
                _ => joined.push(Self { key, docs, error, children: vec![children] }),
            }
        }
        joined
    }
}

impl Ranked for Merged {
    type Key = Key;

    fn key(&self) -> &Key {
        &self.key
    }

    fn docs(&self) -> u64 {
        self.docs
    }
}
