//! A cluster to place shards in, which checks the laws of safety at each step.

mod disks;
mod examples;
mod laws;
mod pools;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::*;
use crate::settings::{IndexSettings, Scope};
use crate::{
    Catalog, ClusterId, ClusterRecord, DEFAULT_POOL, DiskUsage, Health, IndexDefaults, IndexId, Key, Liveness, NodeId,
    Profile, Record, Shard, ShardId, Status,
};

const DEFAULT_DELAY_MS: u64 = 5 * 60 * 1000;

/// The size of every disk, which reaches its low watermark with 8,500 MB on it and its high one with 9,000.
const DISK_MB: u64 = 10_000;

/// A cluster whose nodes follow their records one step at a time.
struct World {
    cluster: ClusterRecord,
    indices: Vec<IndexRecord>,
    now_ms: u64,
    copies_made: u128,
    /// Megabytes: of a copy that is in sync, and of what else is on a disk.
    sizes: BTreeMap<ShardId, u64>,
    other_files: BTreeMap<NodeId, u64>,
}

impl World {
    /// Nodes 0, 1, ..., each on a host of its own.
    fn of(nodes: u8) -> Self {
        let cluster = ClusterRecord::new(ClusterId(1), "logs", IndexDefaults::CLUSTER);
        let mut world = Self {
            cluster,
            indices: Vec::new(),
            now_ms: 0,
            copies_made: 0,
            sizes: BTreeMap::new(),
            other_files: BTreeMap::new(),
        };
        (0..nodes).for_each(|node| world.join(node, node));
        world
    }

    fn join(&mut self, node: u8, host: u8) {
        self.join_pool(node, host, DEFAULT_POOL);
    }

    fn join_pool(&mut self, node: u8, host: u8, pool: &str) {
        let http = ([127, 0, 0, 1], 9200).into();
        let profile = Profile {
            name: format!("logs-{node}"),
            host: format!("host-{host}"),
            pool: pool.to_owned(),
            transport: None,
            http,
        };
        self.cluster.join(NodeId(node.into()), profile);
    }

    fn member(&mut self, node: u8) -> &mut crate::Member {
        self.cluster.members.get_mut(&NodeId(node.into())).unwrap()
    }

    fn state(&self) -> State {
        let mut state = State::new(self.cluster.clone());
        let mut catalog = Catalog::default();
        for index in &self.indices {
            catalog.add(&index.name, index.id).unwrap();
            state.apply(&Record::encode(Key::Index(index.id), 1, index).unwrap()).unwrap();
        }
        state.apply(&Record::encode(Key::Catalog, 1, &catalog).unwrap()).unwrap();
        state.disks = Arc::new(self.cluster.up().map(|(node, _)| (node, self.disk(node))).collect());
        state
    }

    fn size(&self, shard: ShardId) -> u64 {
        self.sizes.get(&shard).unwrap_or(&0) << 20
    }

    fn disk(&self, node: NodeId) -> DiskUsage {
        let shards = self.indices.iter().flat_map(IndexRecord::shards);
        let held = shards.filter_map(|(id, shard)| Some((shard.copy_on(node)?, self.size(id))));
        let copies: BTreeMap<_, _> = held.map(|(copy, size)| (copy.id, if copy.in_sync { size } else { 0 })).collect();
        let used = copies.values().sum::<u64>() + (self.other_files.get(&node).unwrap_or(&0) << 20);
        let total = DISK_MB << 20;
        DiskUsage { node, total, available: total.saturating_sub(used), copies, leftovers: Vec::new() }
    }

    fn create(&mut self, shards: u32, replicas: u32) {
        let id = IndexId(self.indices.len() as u128);
        let index = IndexRecord::new(id, format!("index-{}", id.0), settings(shards, replicas), 0);
        let state = self.state();
        let placed = place(&state, &index, self.now_ms, &mut counter(&mut self.copies_made)).unwrap_or(index);
        placed.shards.iter().for_each(|shard| self.check(&state, &placed, &Shard::default(), shard));
        self.indices.push(placed);
    }

    fn set_replicas(&mut self, index: usize, replicas: u32) {
        self.set(index, "number_of_replicas", &replicas.to_string());
    }

    fn set_delay(&mut self, index: usize, delay: &str) {
        self.set(index, "unassigned.node_left.delayed_timeout", delay);
    }

    fn set_for_cluster(&mut self, name: &str, value: &str) {
        let change = vec![(format!("cluster.routing.allocation.{name}"), Some(value.to_owned()))];
        self.cluster.settings = self.cluster.settings.clone().changed(Scope::Persistent, &change).unwrap();
    }

    fn require_pool(&mut self, index: usize, pool: &str) {
        self.set(index, "routing.allocation.require.pool", pool);
    }

    fn prefer_tiers(&mut self, index: usize, tiers: &str) {
        self.set(index, "routing.allocation.include._tier_preference", tiers);
    }

    fn set(&mut self, index: usize, name: &str, value: &str) {
        let change = vec![(name.to_owned(), Some(value.to_owned()))];
        self.indices[index].settings = self.indices[index].settings.changed(IndexDefaults::CLUSTER, &change).unwrap();
    }

    /// Runs placement as the operator does, checks what it changed, and returns whether it changed anything.
    fn place(&mut self) -> bool {
        let state = self.state();
        let changed = place_all(&state, self.now_ms, &mut counter(&mut self.copies_made));
        for index in &changed {
            let old = std::mem::replace(&mut self.indices[index.id.0 as usize], index.clone());
            old.shards.iter().zip(&index.shards).for_each(|(old, new)| self.check(&state, index, old, new));
        }
        !changed.is_empty()
    }

    fn check(&self, state: &State, index: &IndexRecord, old: &Shard, new: &Shard) {
        let wanted = wanted_copies(index);
        let member = |node| &self.cluster.members[&node];
        for added in new.copies.iter().filter(|copy| old.copy(copy.id).is_none()) {
            assert!(member(added.node).is_up() && !member(added.node).draining);
            assert_eq!(member(added.node).profile.pool, pool_of(&self.cluster, index));
            let is_first = new.term == 0 && new.primary == Some(added.id);
            assert!(is_first || state.disks[&added.node].available >= 1500 << 20, "placed past the low watermark");
            for other in new.copies.iter().filter(|other| other.id != added.id) {
                assert_ne!(other.node, added.node);
                let same_host = member(other.node).profile.host == member(added.node).profile.host;
                assert!(self.cluster.copies_may_share_host || !same_host);
            }
        }
        if old.term > 0 {
            assert_eq!((new.primary, new.term), (old.primary, old.term));
            assert!(new.primary_copy().is_some());
            // No loss is accepted.
            assert_eq!(new.blank_term, old.blank_term);
            assert!(new.copies.iter().all(|copy| !copy.in_sync || old.is_in_sync(copy.id)));
            let serving = |shard: &Shard| shard.copies.iter().filter(|c| c.in_sync && member(c.node).is_up()).count();
            assert!(serving(new) >= serving(old).min(wanted));
            let survives = |shard: &Shard| {
                shard.copies.iter().any(|copy| copy.in_sync && member(copy.node).liveness != Liveness::Gone)
            };
            assert_eq!(survives(new), survives(old));
        }
    }

    /// Each shard's nodes take one step. Returns whether any did.
    fn act(&mut self) -> bool {
        let before = self.indices.clone();
        for shard in self.indices.iter_mut().flat_map(|index| &mut index.shards) {
            let up = |copy: &&crate::ShardCopy| self.cluster.is_up(copy.node);
            let Some(primary) = shard.primary_copy().filter(up).map(|copy| copy.id) else {
                let heir = shard.copies.iter().filter(up).find(|copy| copy.in_sync).map(|copy| copy.id);
                heir.map(|heir| shard.promote(heir, shard.term));
                continue;
            };
            let successor = shard.successor.and_then(|id| shard.copy(id)).filter(up).filter(|copy| copy.in_sync);
            if shard.term == 0 {
                shard.promote(primary, 0);
            } else if let Some(successor) = successor {
                shard.promote(successor.id, shard.term);
            } else if let Some(copy) = shard.copies.iter().find(|copy| copy.in_sync != up(copy)) {
                shard.set_in_sync(primary, shard.term, copy.id, !copy.in_sync);
            }
        }
        self.indices != before
    }

    /// Runs until nothing changes, and returns how many copies were made on the way.
    fn settle(&mut self) -> u128 {
        let before = self.copies_made;
        assert!((0..1000).any(|_| !(self.place() | self.act())), "placement flaps");
        self.copies_made - before
    }

    fn health(&self) -> Health {
        Health::of(&self.cluster, &self.indices)
    }

    /// The copies and the primaries on each member.
    fn loads(&self, indices: &[IndexRecord]) -> (Vec<usize>, Vec<usize>) {
        let shards = || indices.iter().flat_map(|index| &index.shards);
        let load = |&node| {
            let copies = shards().filter_map(|shard| shard.copy_on(node).map(|copy| shard.primary == Some(copy.id)));
            (copies.clone().count(), copies.filter(|&primary| primary).count())
        };
        self.cluster.members.keys().map(load).unzip()
    }

    fn copies(&self) -> Vec<usize> {
        self.loads(&self.indices).0
    }

    fn primaries(&self) -> Vec<usize> {
        self.loads(&self.indices).1
    }

    fn why(&self) -> Option<String> {
        why_unassigned(&self.state(), &self.indices[0], &self.indices[0].shards[0], self.now_ms)
    }
}

fn settings(shards: u32, replicas: u32) -> IndexSettings {
    IndexSettings::new(IndexDefaults { shards, replicas }, &Vec::new()).unwrap()
}

fn counter(count: &mut u128) -> impl FnMut() -> CopyId {
    || {
        *count += 1;
        CopyId(*count)
    }
}

fn spread(loads: &[usize]) -> usize {
    loads.iter().max().unwrap() - loads.iter().min().unwrap()
}

fn settled(nodes: u8, shards: u32, replicas: u32) -> World {
    let mut world = World::of(nodes);
    world.create(shards, replicas);
    world.settle();
    world
}
