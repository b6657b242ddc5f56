//! The search nodes' part: they join, fail over, catch up, and create indices.

use model::settings::IndexSettings;
use model::{
    ClusterRecord, CopyId, Document, Edition, IndexDefaults, IndexId, IndexRecord, Key, NodeId, Profile, Record, Shard,
    ShardCopy, placement,
};

use super::World;
use crate::slot::Slot;

impl World {
    pub(in crate::plan) fn write(&mut self, key: Key, document: &impl Document) {
        let state = self.observed.state.as_mut().unwrap();
        state.apply(&Record::encode(key, state.counter(key) + 1, document).unwrap()).unwrap();
    }

    pub(in crate::plan) fn create_index(&mut self, replicas: u32) {
        let settings = IndexSettings::new(IndexDefaults { shards: 5, replicas }, &Vec::new()).unwrap();
        let name = format!("index-{}", self.state().indices().count());
        let index = IndexRecord::new(IndexId(self.new_id()), name, settings, 0);
        let index = placement::place(&self.state().clone(), &index, 0, &mut || CopyId(self.new_id())).unwrap_or(index);
        let mut catalog = (*self.state().catalog).clone();
        catalog.add(&index.name, index.id).unwrap();
        self.write(Key::Index(index.id), &index);
        self.write(Key::Catalog, &catalog);
    }

    /// Sets `index.routing.allocation.SETTING` of the first index.
    pub(in crate::plan) fn allocate(&mut self, setting: &str, value: Option<&str>) {
        self.set(&format!("index.routing.allocation.{setting}"), value);
    }

    /// Changes the number of replicas of the first index, and leaves it to the operator to place them.
    pub(in crate::plan) fn set_replicas(&mut self, replicas: u32) {
        self.set("index.number_of_replicas", Some(&replicas.to_string()));
    }

    fn set(&mut self, setting: &str, value: Option<&str>) {
        let mut index = (**self.state().index_named("index-0").unwrap()).clone();
        let change = (setting.to_owned(), value.map(str::to_owned));
        index.settings = index.settings.changed(IndexDefaults::CLUSTER, &vec![change]).unwrap();
        self.write(Key::Index(index.id), &index);
    }

    /// The node on a volume.
    pub(in crate::plan) fn node(&self, slot: &Slot) -> Option<NodeId> {
        self.disks.get(slot).copied()
    }

    /// Where the copies of a shard are that hold all of its writes.
    pub(in crate::plan) fn holders(&self, shard: &Shard) -> Vec<&Slot> {
        let is_whole = |node| shard.copy_on(node).is_some_and(|copy| copy.in_sync);
        self.disks.iter().filter(|(_, node)| is_whole(**node)).map(|(slot, _)| slot).collect()
    }

    /// Nodes write back what is lost, join, and notice those that have stopped. Then each shard takes one step.
    pub(in crate::plan) fn run_nodes(&mut self) {
        let running = self.observed.pods.iter().filter(|(_, pod)| pod.is_ready());
        let running: Vec<_> = running.map(|(slot, _)| slot.clone()).collect();
        for mirror in running.iter().filter_map(|slot| self.mirrors.get(slot)) {
            if self.observed.state.as_ref().is_none_or(|state| Edition::of(mirror).is_ahead_of(state)) {
                self.observed.state = Some(mirror.clone());
            }
        }
        let Some(state) = self.observed.state.clone().filter(|_| !running.is_empty()) else { return };
        let mut cluster = (*state.cluster).clone();
        state.cluster.members.keys().for_each(|&node| cluster.mark_down(node, self.observed.now_ms));
        for slot in &running {
            let (name, host, id) = (slot.pod_name("logs"), format!("host-{}", self.hosts[slot].0), self.new_id());
            let (pool, http) = (slot.pool.tier().into(), ([10, 0, 0, 1], 9200).into());
            let profile = Profile { name, host, pool, transport: None, http };
            cluster.join(*self.disks.entry(slot.clone()).or_insert(NodeId(id)), profile);
        }
        if cluster != *state.cluster {
            self.write(Key::Cluster, &cluster);
        }
        for before in state.indices() {
            let mut index = (**before).clone();
            index.shards.iter_mut().for_each(|shard| advance(shard, &cluster));
            if index != **before {
                self.write(Key::Index(index.id), &index);
            }
        }
        let state = self.state().clone();
        self.mirrors.extend(running.into_iter().map(|slot| (slot, state.clone())));
    }
}

fn advance(shard: &mut Shard, cluster: &ClusterRecord) {
    let is_up = |copy: &ShardCopy| cluster.is_up(copy.node);
    let serves = |copy: &&ShardCopy| copy.in_sync && is_up(copy);
    let heir = match shard.primary_copy().filter(serves) {
        None => shard.copies.iter().find(serves),
        Some(primary) if shard.term == 0 => Some(primary),
        Some(_) => shard.successor.and_then(|id| shard.copy(id)).filter(serves),
    };
    if let Some(heir) = heir {
        shard.promote(heir.id, shard.term);
    } else if let Some(primary) = shard.primary_copy().filter(serves)
        && let Some(copy) = shard.copies.iter().find(|copy| copy.in_sync != is_up(copy))
    {
        shard.set_in_sync(primary.id, shard.term, copy.id, !copy.in_sync);
    }
}
