//! A shard in a temporary directory, for the tests of code that reads checkpoints.

use std::path::Path;
use std::sync::Arc;

use mapping::{Limits, Mapping};
use model::settings::IndexSettings;
use serde_json::Value;

use crate::disk::Dir;
use crate::{
    Attempt, Checkpoint, Condition, Memory, MergeGoal, Moment, Prepared, ShardStore, VersionedMapping, Write, Writer,
};

const NOW: Moment = Moment { time_ms: 0, deletes_since_ms: 1 };

/// Every method panics on an error.
pub struct Fixture {
    writer: Writer,
    mapping: VersionedMapping,
    requests: u128,
    dir: tempfile::TempDir,
}

fn limits() -> Limits {
    Limits::from(&IndexSettings::default())
}

impl Fixture {
    /// `mappings` as in a request that creates an index.
    pub fn new(mappings: Value) -> Self {
        let dir = tempfile::tempdir().unwrap();
        ShardStore::create(&Dir::native(dir.path())).unwrap();
        let store = ShardStore::open(&Dir::native(dir.path())).unwrap();
        store.lead(1).unwrap();
        let mapping = Arc::new(Mapping::default().merge(&mappings, limits()).unwrap());
        let writer = Writer::open(Arc::new(store), 1, Memory::default()).unwrap();
        Self { writer, mapping: VersionedMapping { version: 1, mapping }, requests: 0, dir }
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// The mapping, with the fields that documents have added.
    pub fn mapping(&self) -> Arc<Mapping> {
        Arc::clone(&self.mapping.mapping)
    }

    pub fn index(&mut self, id: &str, source: &Value) {
        let source = source.to_string();
        let grown = self.mapping.mapping.grow(source.as_bytes(), limits()).unwrap();
        if grown != *self.mapping.mapping {
            self.mapping = VersionedMapping { version: self.mapping.version + 1, mapping: Arc::new(grown) };
        }
        self.write(id, Some(source.into()));
    }

    pub fn delete(&mut self, id: &str) {
        self.write(id, None);
    }

    /// Makes one segment of the writes since the last refresh.
    pub fn refresh(&mut self) -> Arc<Checkpoint> {
        self.writer.seal().unwrap()
    }

    /// Merges everything into one segment without dead documents.
    pub fn merge(&mut self) -> Arc<Checkpoint> {
        let sealed = self.refresh();
        let merge = self.writer.merge(MergeGoal::AtMost(1), NOW).unwrap();
        merge.map_or(sealed, |merge| self.writer.finish_merge(merge).unwrap())
    }

    fn write(&mut self, id: &str, source: Option<bytes::Bytes>) {
        let write = Write { id: id.to_owned(), routing: None, source, condition: Condition::None, update: None };
        self.requests += 1;
        let attempt = Attempt { request: self.requests, is_retry: false };
        let prepared = Prepared::new([write].into(), self.mapping.clone());
        self.writer
            .write(prepared, 0.., &crate::Request::new(attempt), NOW)
            .unwrap()
            .unwrap()
            .results
            .remove(0)
            .unwrap();
    }
}
