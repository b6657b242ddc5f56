//! Every record of a cluster, decoded, as one node or the operator last saw them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::definition::Definitions;
use crate::{
    Catalog, ClusterRecord, Definition, DefinitionId, Disks, Failure, IndexId, IndexRecord, Key, Record, Section,
    Shard, ShardId,
};

/// Cheap to clone: records are shared.
#[derive(Clone, Debug)]
pub struct State {
    pub cluster: Arc<ClusterRecord>,
    pub catalog: Arc<Catalog>,
    /// In no record, and so empty unless its holder has measured them for placement.
    pub disks: Arc<Disks>,
    /// Also holds indices that are not in the catalog: those being created, and those deleted.
    records: BTreeMap<IndexId, Arc<IndexRecord>>,
    /// As they came, since most are large and seldom needed.
    mappings: BTreeMap<IndexId, Record>,
    definitions: Arc<Definitions>,
    counters: BTreeMap<Key, u64>,
}

impl State {
    pub fn new(cluster: ClusterRecord) -> Self {
        Self {
            cluster: Arc::new(cluster),
            catalog: Arc::default(),
            disks: Arc::default(),
            records: BTreeMap::new(),
            mappings: BTreeMap::new(),
            definitions: Arc::default(),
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
            Key::Catalog => self.set_catalog(record.decode()?),
            Key::Index(index) => drop(self.records.insert(index, Arc::new(record.decode()?))),
            Key::Mapping(index) => drop(self.mappings.insert(index, record.json().map(|_| record.clone())?)),
            Key::Definition(id) => {
                Arc::make_mut(&mut self.definitions).insert(id, &record.json()?.text(), &self.catalog)
            }
        }
        self.counters.insert(record.key, record.counter);
        Ok(true)
    }

    /// Replaces the catalog, as a swap that is being decided would.
    pub fn set_catalog(&mut self, catalog: Catalog) {
        Arc::make_mut(&mut self.definitions).follow(&catalog);
        self.catalog = Arc::new(catalog);
    }

    /// Drops a record that is no longer in use.
    pub fn forget(&mut self, key: Key) {
        match key {
            Key::Cluster | Key::Catalog => return,
            Key::Index(index) => drop(self.records.remove(&index)),
            Key::Mapping(index) => drop(self.mappings.remove(&index)),
            Key::Definition(id) => Arc::make_mut(&mut self.definitions).remove(id),
        }
        self.counters.remove(&key);
    }

    /// The records that the catalog names.
    pub fn named_keys(&self) -> impl Iterator<Item = Key> {
        let of_indices = self.catalog.indices.values().flat_map(|&index| [Key::Index(index), Key::Mapping(index)]);
        of_indices.chain(self.catalog.definition_ids().map(Key::Definition))
    }

    /// The records in use, with the catalog after those that it names.
    pub fn keys_in_use(&self) -> impl Iterator<Item = Key> {
        [Key::Cluster].into_iter().chain(self.named_keys()).chain([Key::Catalog])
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

    /// It decodes to a [`MappingRecord`](crate::MappingRecord).
    pub fn mapping(&self, index: IndexId) -> Option<&Record> {
        self.mappings.get(&index)
    }

    pub fn definition(&self, section: Section, name: &str) -> Option<Definition<'_>> {
        self.definitions.get(section, name)
    }

    /// By name.
    pub fn definitions(&self, section: Section) -> impl Iterator<Item = Definition<'_>> {
        self.definitions.all(section)
    }

    /// The values that are held, with a name or without.
    pub fn definition_records(&self) -> impl Iterator<Item = DefinitionId> {
        self.definitions.ids()
    }
}
