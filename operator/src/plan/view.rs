//! The spec, the pods and the records of a cluster, side by side.

use std::collections::BTreeMap;

use kubernetes::{SearchCluster, SearchClusterSpec};
use model::{IndexRecord, Liveness, Member, NodeId, Shard, State};

use super::doubt::Doubt;
use crate::observed::{Claim, Observed, Pod};
use crate::slot::Slot;

pub(super) struct View<'a> {
    pub(super) cluster: &'a SearchCluster,
    pub(super) name: &'a str,
    pub(super) spec: &'a SearchClusterSpec,
    pub(super) observed: &'a Observed,
    pub(super) state: &'a State,
    pub(super) doubt: Option<Doubt>,
    /// The member on each pod's volume.
    pub(super) members: BTreeMap<Slot, (NodeId, &'a Member)>,
    copies: BTreeMap<NodeId, usize>,
}

impl<'a> View<'a> {
    pub(super) fn new(cluster: &'a SearchCluster, observed: &'a Observed, state: &'a State) -> Self {
        let name = cluster.metadata.name.as_deref().unwrap_or_default();
        let members = state.cluster.members.iter().filter(|(_, member)| member.liveness != Liveness::Gone);
        let members =
            members.filter_map(|(&id, member)| Some((Slot::parse(name, &member.profile.name)?, (id, member))));
        let mut copies = BTreeMap::new();
        for copy in state.indices().flat_map(|index| &index.shards).flat_map(|shard| &shard.copies) {
            *copies.entry(copy.node).or_default() += 1;
        }
        Self {
            cluster,
            name,
            spec: &cluster.spec,
            observed,
            state,
            doubt: Doubt::of(name, observed),
            members: members.collect(),
            copies,
        }
    }

    pub(super) fn pod_name(&self, slot: &Slot) -> String {
        slot.pod_name(self.name)
    }

    /// Whether a pod is ready and its node has joined, which records that are lost cannot deny.
    pub(super) fn serves(&self, slot: &Slot) -> bool {
        self.observed.pods.get(slot).is_some_and(Pod::is_ready)
            && (self.has_lost_records() || self.members.get(slot).is_some_and(|(_, member)| member.is_up()))
    }

    pub(super) fn has_lost_records(&self) -> bool {
        self.doubt.as_ref().is_some_and(Doubt::is_loss)
    }

    pub(super) fn copies_on(&self, node: NodeId) -> usize {
        self.copies.get(&node).copied().unwrap_or(0)
    }

    /// Says which records are lost or missing, if any are. Any node may then hold copies.
    pub(super) fn blind_spot(&self) -> Option<String> {
        if self.has_lost_records() {
            return Some("the StateRecords are missing or stale".to_owned());
        }
        let mut indices = self.state.catalog.indices.iter();
        let (name, _) = indices.find(|(_, id)| self.state.index(**id).is_none())?;
        Some(format!("the record of index {name} is missing"))
    }

    pub(super) fn shards(&self) -> impl Iterator<Item = (&'a IndexRecord, usize, &'a Shard)> + use<'a> {
        self.state.indices().flat_map(|index| index.shards.iter().enumerate().map(|(n, shard)| (&**index, n, shard)))
    }

    /// An index with a shard whose only whole, in-sync copy is on a pod's volume.
    pub(super) fn lost_with(&self, slot: &Slot) -> Option<&'a IndexRecord> {
        let &(node, _) = self.members.get(slot)?;
        let has_no_other = |shard: &Shard| {
            let whole = shard.copies.iter().filter(|copy| copy.in_sync && copy.is_intact(&self.state.cluster));
            shard.term > 0 && whole.map(|copy| copy.node).eq([node])
        };
        self.shards().find(|(.., shard)| has_no_other(shard)).map(|(index, ..)| index)
    }

    /// The pods that run on a claim that is being deleted. Kubernetes removes it as soon as the pod stops.
    pub(super) fn doomed(&self) -> impl Iterator<Item = (&'a Slot, &'a Claim)> {
        let runs = |slot| self.observed.pods.get(slot).is_some_and(|pod| pod.may_run() && !pod.seen.terminating);
        self.observed.claims.iter().filter(move |(slot, claim)| claim.seen.terminating && runs(slot))
    }

    /// How many copies a shard has on disks that exist, not counting any that it has too many.
    pub(super) fn redundancy(&self, index: &IndexRecord, shard: &Shard) -> usize {
        let members = &self.state.cluster.members;
        let exists = |node| members.get(&node).is_some_and(|member| member.liveness != Liveness::Gone);
        let copies = shard.copies.iter().filter(|copy| exists(copy.node)).count();
        copies.min(wanted_copies(index))
    }
}

pub(super) fn wanted_copies(index: &IndexRecord) -> usize {
    1 + index.settings.number_of_replicas() as usize
}
