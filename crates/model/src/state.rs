//! Every record of a cluster, decoded, as one node or the operator last saw them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Catalog, ClusterRecord, Failure, IndexId, IndexRecord, Key, MappingRecord, Record, Shard, ShardId};

/// Cheap to clone: records are shared.
#[derive(Clone, Debug)]
pub struct State {
    pub cluster: Arc<ClusterRecord>,
    pub catalog: Arc<Catalog>,
    /// Also holds indices that are not in the catalog: those being created, and those deleted.
    records: BTreeMap<IndexId, Arc<IndexRecord>>,
    mappings: BTreeMap<IndexId, Arc<MappingRecord>>,
    counters: BTreeMap<Key, u64>,
}

impl State {
    pub fn new(cluster: ClusterRecord) -> Self {
        Self {
            cluster: Arc::new(cluster),
            catalog: Arc::default(),
            records: BTreeMap::new(),
            mappings: BTreeMap::new(),
            counters: BTreeMap::new(),
        }
    }

    /// Takes in a record, unless its counter is no higher than the one held. Returns whether it did.
    pub fn apply(&mut self, record: &Record) -> Result<bool, Failure> {
        if record.counter <= self.counter(record.key) {
            return Ok(false);
        }
        match record.key {
            Key::Cluster => self.cluster = Arc::new(record.decode()?),
            Key::Catalog => self.catalog = Arc::new(record.decode()?),
            Key::Index(index) => drop(self.records.insert(index, Arc::new(record.decode()?))),
            Key::Mapping(index) => drop(self.mappings.insert(index, Arc::new(record.decode()?))),
        }
        self.counters.insert(record.key, record.counter);
        Ok(true)
    }

    /// Drops the records of a deleted index.
    pub fn forget(&mut self, index: IndexId) {
        self.records.remove(&index);
        self.mappings.remove(&index);
        self.counters.retain(|key, _| key.index() != Some(index));
    }

    /// The counter of a record, or 0 if there is none.
    pub fn counter(&self, key: Key) -> u64 {
        self.counters.get(&key).copied().unwrap_or(0)
    }

    /// The indices in the catalog, by name.
    pub fn indices(&self) -> impl Iterator<Item = &Arc<IndexRecord>> {
        self.catalog.indices.values().filter_map(|index| self.records.get(index))
    }

    pub fn index_named(&self, name: &str) -> Option<&Arc<IndexRecord>> {
        self.records.get(self.catalog.indices.get(name)?)
    }

    /// An index, if it is in the catalog.
    pub fn index(&self, index: IndexId) -> Option<&Arc<IndexRecord>> {
        self.records.get(&index).filter(|record| self.catalog.indices.get(&record.name) == Some(&index))
    }

    pub fn shard(&self, shard: ShardId) -> Option<&Shard> {
        self.index(shard.index)?.shards.get(shard.number as usize)
    }

    pub fn mapping(&self, index: IndexId) -> Option<&Arc<MappingRecord>> {
        self.mappings.get(&index)
    }
}
