//! Merges the shards' parts from the top down, and writes the reply.
//!
//! A bucket's sub-aggregations are merged only once the bucket is known to be shown.

use serde_json::{Map, Value};

use super::budget::Budget;
use super::order::{Ranked, SortValue};
use super::part::{Bucket, Key, Part, Shape};
use super::{Aggregations, Result};

/// Roughly what a small object takes as a [`Value`].
const OBJECT_BYTES: usize = 256;

/// Sibling aggregations that are being finished.
#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    pub(super) aggregations: &'a Aggregations,
    pub(super) shapes: &'a [Shape],
    pub(super) budget: &'a Budget,
    /// `None` if no shard was searched.
    pub(super) now_ms: Option<i64>,
    pub(super) typed_keys: bool,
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
        for (aggregation, shape) in self.aggregations.0.iter().zip(self.shapes) {
            let (name, definition) = (&aggregation.name, aggregation.kind.definition());
            self.budget.spend(OBJECT_BYTES + name.len())?;
            let mut result = Map::new();
            if let Some(meta) = &aggregation.meta {
                self.budget.spend(OBJECT_BYTES + meta.len())?;
                result.insert("meta".into(), serde_json::from_str(meta).map_err(std::io::Error::from)?);
            }
            let parts = shards.iter_mut().filter_map(Iterator::next).collect();
            let children = Level { aggregations: &aggregation.children, shapes: &shape.children, ..*self };
            definition.finish(parts, &shape.types, children, &mut result)?;
            let name = match self.typed_keys {
                true => format!("{}#{name}", definition.type_name(&shape.types)),
                false => name.clone(),
            };
            out.insert(name, result.into());
        }
        Ok(())
    }

    /// Completes a bucket's object, which holds its key and count, with the results of these aggregations.
    pub(super) fn bucket(&self, bucket: Merged, mut object: Map<String, Value>) -> Result<Value> {
        self.write(bucket.children, &mut object)?;
        Ok(object.into())
    }

    pub(super) fn sort_value(&self, bucket: &Merged, by: &SortValue) -> Result<f64> {
        Ok(by.of(self.aggregations, bucket.children.iter().filter_map(|parts| parts.get(by.child))))
    }
}

impl Merged {
    pub(super) fn empty(key: Key) -> Self {
        Self { key, docs: 0, error: 0, children: Vec::new() }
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
