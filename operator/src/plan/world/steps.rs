//! Takes the operator's steps as the API server would, and holds each to the laws:
//!
//! - No record drops a shard's last in-sync copy, or assigns a copy to a host that has one.
//! - No cluster is founded over another, and no claim with data is deleted.
//! - No pod with copies is scaled away.
//! - No restart or eviction takes the last serving copy of a shard that has others.

use kubernetes::AntiAffinity;
use model::{IndexRecord, Key, Shard, State};

use super::World;
use crate::manifests::{FRAME_ANNOTATION, Manifest, Part};
use crate::observed::{Pod, Seen, Set};
use crate::plan::Step;
use crate::slot::{Pool, Slot};

impl World {
    pub(in crate::plan) fn take(&mut self, step: Step) {
        let pods = self.observed.pods.clone();
        let is_scaling = matches!(step, Step::Apply(_) | Step::DeleteEmptySet(_));
        if let Step::ReplacePod(pod) | Step::EvictPod(pod) = &step {
            self.assert_spare(&Slot::parse("logs", &pod.name).unwrap());
        }
        if let Step::WriteIndex { record, .. } = &step {
            self.assert_apart(record);
        }
        self.take_late(step);
        let removed = pods.keys().filter(|slot| is_scaling && !self.observed.pods.contains_key(slot));
        for node in removed.filter_map(|slot| self.node(slot)) {
            assert!(self.shards().all(|shard| shard.copy_on(node).is_none()), "a node with copies was removed");
        }
    }

    /// Takes a step that was planned long ago, as by a second operator. It may stop a pod, but may lose nothing.
    pub(in crate::plan) fn take_late(&mut self, step: Step) {
        let counter_of = |key| self.observed.state.as_ref().map_or(0, |state| state.counter(key));
        match step {
            Step::WriteCluster { counter, record } if counter == counter_of(Key::Cluster) => {
                assert!(counter > 0 || self.mirrors.is_empty(), "a cluster was founded over another");
                self.observed.state.get_or_insert_with(|| State::new(record.clone()));
                self.write(Key::Cluster, &record);
            }
            Step::WriteIndex { counter, record } if counter == counter_of(Key::Index(record.id)) => {
                for (before, after) in self.state().index(record.id).unwrap().shards.iter().zip(&record.shards) {
                    let had_data = before.term > 0 && !self.holders(before).is_empty();
                    assert!(!had_data || !self.holders(after).is_empty(), "the last copy was dropped: {after:?}");
                }
                self.write(Key::Index(record.id), &record);
            }
            Step::WriteCluster { .. } | Step::WriteIndex { .. } => {}
            Step::Apply(manifest) => self.apply(manifest),
            Step::OrphanPods(set, _) => drop(self.delete_set(&set)),
            Step::DeleteEmptySet(set) => {
                let pool = self.delete_set(&set);
                self.observed.pods.retain(|slot, _| Some(&slot.pool) != pool.as_ref());
            }
            Step::GrowClaim(seen, size) => {
                let claim = self.observed.claims.values_mut().find(|claim| claim.seen == seen);
                claim.into_iter().for_each(|claim| claim.requested = size.count());
            }
            Step::DeleteEmptyClaim(claim) => {
                let slot = Slot::parse("data-logs", &claim.name).unwrap();
                assert!(!self.disks.contains_key(&slot), "a claim with data was deleted");
                self.observed.claims.remove(&slot);
            }
            Step::EvictPod(_) if !self.may_evict() => {}
            Step::EvictPod(seen) | Step::ReplacePod(seen) => self.observed.pods.retain(|_, pod| pod.seen != seen),
        }
    }

    fn delete_set(&mut self, seen: &Seen) -> Option<Pool> {
        let pool = self.observed.sets.iter().find(|(_, set)| set.seen == *seen)?.0.clone();
        self.observed.sets.remove(&pool);
        self.observed.parts.remove(&Part::StatefulSet(pool.clone()));
        Some(pool)
    }

    fn apply(&mut self, Manifest { part, name, digest, mut object }: Manifest) {
        let spec = object["spec"].take();
        if let Part::StatefulSet(pool) = &part {
            let existing = self.observed.sets.get(pool).map(|set| set.seen.clone());
            let fixed = ["selector", "volumeClaimTemplates"];
            if existing.is_some() && fixed.iter().any(|field| self.specs[pool][field] != spec[field]) {
                return;
            }
            let set = Set {
                seen: existing.unwrap_or_else(|| self.new_object(name)),
                replicas: spec["replicas"].as_u64().unwrap() as u32,
                revision: Some(spec["template"].to_string()),
                frame: object["metadata"]["annotations"][FRAME_ANNOTATION].as_str().unwrap().to_owned(),
            };
            self.observed.pods.retain(|slot, _| slot.pool != *pool || slot.ordinal < set.replicas);
            self.observed.sets.insert(pool.clone(), set);
            self.specs.insert(pool.clone(), spec);
        } else if part == Part::DisruptionBudget {
            self.budget = spec["minAvailable"].as_u64().map(|keep| keep as usize);
        }
        self.observed.parts.insert(part, digest);
    }

    pub(super) fn stop(&mut self, slot: &Slot) {
        self.assert_spare(slot);
        self.observed.pods.remove(slot);
    }

    fn assert_spare(&self, slot: &Slot) {
        let is_ready = |slot: &&Slot| self.observed.pods.get(slot).is_some_and(Pod::is_ready);
        for index in self.observed.state.iter().flat_map(State::indices) {
            for shard in index.shards.iter().filter(|_| index.settings.number_of_replicas() > 0) {
                let serving: Vec<_> = self.holders(shard).into_iter().filter(is_ready).collect();
                assert!(serving != [slot] || self.places(shard).count() == 1, "{slot:?} took the last copy: {shard:?}");
            }
        }
    }

    /// The volumes that have a copy of a shard, in sync or not.
    fn places(&self, shard: &Shard) -> impl Iterator<Item = &Slot> {
        self.disks.iter().filter(|(_, node)| shard.copy_on(**node).is_some()).map(|(slot, _)| slot)
    }

    /// The hosts of those copies of a shard whose nodes run, once for each copy.
    pub(in crate::plan) fn hosts_of(&self, shard: &Shard) -> Vec<u32> {
        let runs = |slot: &&Slot| self.observed.pods.get(slot).is_some_and(Pod::is_ready);
        self.places(shard).filter(runs).map(|slot| self.hosts[slot].0).collect()
    }

    fn assert_apart(&self, record: &IndexRecord) {
        // While pods from before the rule share hosts, a node may have moved and not yet said so.
        let is_known = |(slot, node): (&Slot, _)| {
            let host = self.state().cluster.members.get(node).map(|member| &member.profile.host);
            host.is_none_or(|host| *host == format!("host-{}", self.hosts[slot].0))
        };
        if self.cluster.spec.anti_affinity == AntiAffinity::Preferred || !self.disks.iter().all(is_known) {
            return;
        }
        for (before, after) in self.state().index(record.id).unwrap().shards.iter().zip(&record.shards) {
            let hosts = self.hosts_of(after);
            for new in self.places(after).filter(|slot| self.places(before).all(|old| old != *slot)) {
                let sharers = hosts.iter().filter(|host| **host == self.hosts[new].0).count();
                assert!(sharers <= 1, "{new:?} got a copy on a host that has one: {after:?}");
            }
        }
    }
}
