//! Aggregations from request to reply, on shards in temporary directories.

mod examples;
mod laws;
mod model;
mod nested;
mod splits;

use std::sync::Arc;

use ::model::settings::IndexSettings;
use ::model::{IndexId, IndexRecord};
use engine::Checkpoint;
use engine::fixture::Fixture;
use mapping::Mapping;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Aggregations, Limits, Result};
use crate::{Query, Shard};

const NOW_MS: i64 = 1_704_067_200_000;

struct TestShard {
    index: IndexRecord,
    mapping: Arc<Mapping>,
    checkpoint: Arc<Checkpoint>,
}

impl TestShard {
    fn new(name: &str, types: &[(&str, &str)], write: impl FnOnce(&mut Fixture)) -> Self {
        let properties: Value = types.iter().map(|(field, kind)| (*field, json!({"type": kind}))).collect();
        let mut fixture = Fixture::new(json!({"properties": properties}));
        write(&mut fixture);
        let index = IndexRecord::new(IndexId(1), name, IndexSettings::default(), 0);
        Self { index, checkpoint: fixture.refresh(), mapping: fixture.mapping() }
    }
}

/// The reply's `aggregations`, with the request and the parts sent as they are between nodes.
fn search(shards: &[TestShard], query: &Value, aggs: &Value, max_buckets: u32, typed_keys: bool) -> Result<Value> {
    let mut aggregations = Aggregations::parse(aggs)?;
    aggregations.resolve(
        &shards.iter().map(|shard| (shard.index.name.as_str(), &*shard.mapping)).collect::<Vec<_>>(),
        &[],
        &[],
    )?;
    let (aggregations, query) = (sent(&aggregations), Query::parse(query)?);
    let limits = Limits { max_buckets, shards: shards.len() as u32 };
    let partials = shards.iter().zip(0..).map(|(TestShard { index, mapping, checkpoint }, rank)| {
        let shard = Shard::new(index, mapping, checkpoint, NOW_MS);
        Ok(sent(&aggregations.collect(
            &shard,
            rank,
            &query,
            &query.prepare(&shard, aggregations.need_scores())?,
            limits,
        )?))
    });
    let reply = aggregations.finish(partials.collect::<Result<_>>()?, limits, typed_keys)?;
    Ok(serde_json::to_value(reply).unwrap())
}

fn sent<T: Serialize + DeserializeOwned>(value: &T) -> T {
    postcard::from_bytes(&postcard::to_stdvec(value).unwrap()).unwrap()
}
