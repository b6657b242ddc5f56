//! Queries from JSON to hits, on an index in a temporary directory.

mod examples;
mod naive;
mod nested;
mod points;
mod query_string;
mod random;
mod scattered;

use std::sync::Arc;

use engine::Checkpoint;
use engine::fixture::Fixture;
use mapping::Mapping;
use model::settings::IndexSettings;
use model::{IndexId, IndexRecord};
use serde_json::Value;

use super::{Prepared, Query};
use crate::{Error, Shard};

/// 2024-03-01T12:00:00Z.
const NOW_MS: i64 = 1_709_294_400_000;

struct Index {
    record: IndexRecord,
    mapping: Arc<Mapping>,
    checkpoint: Arc<Checkpoint>,
    _fixture: Fixture,
}

impl Index {
    /// Documents have their numbers as ids.
    fn new(mappings: Value, segments: &[&[Value]]) -> Self {
        let mut fixture = Fixture::new(mappings);
        let mut ids = 0..;
        for documents in segments {
            for (document, id) in documents.iter().zip(&mut ids) {
                fixture.index(&id.to_string(), document);
            }
            fixture.refresh();
        }
        let record = IndexRecord::new(IndexId::random(), "pots", IndexSettings::default(), 0);
        Self { record, mapping: fixture.mapping(), checkpoint: fixture.refresh(), _fixture: fixture }
    }

    fn shard(&self) -> Shard<'_> {
        Shard::new(&self.record, &self.mapping, &self.checkpoint, NOW_MS)
    }

    /// The query travels as it does between nodes.
    fn prepare(&self, query: &Value, scored: bool) -> Result<Prepared, Error> {
        let query: Query = postcard::from_bytes(&postcard::to_stdvec(&Query::parse(query)?).unwrap()).unwrap();
        query.prepare(&self.shard(), scored)
    }

    /// The id and score of every match.
    fn hits(&self, query: &Value) -> Result<Vec<(usize, f32)>, Error> {
        let (query, mut hits) = (self.prepare(query, true)?, Vec::new());
        for segment in self.checkpoint.segments() {
            query.for_each_above(segment, f32::NEG_INFINITY, &mut |doc, score| {
                hits.push((segment.id(doc).parse().unwrap(), score));
                f32::NEG_INFINITY
            })?;
        }
        Ok(hits)
    }
}
