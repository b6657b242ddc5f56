//! The records of one index, and the changes by which a shard's copies fail over.
//!
//! Each change checks its own conditions and returns whether they held, because a swap that loses a race is
//! decided again on a record that may have moved on.

use serde::{Deserialize, Serialize};

use crate::lifecycle::Progress;
use crate::settings::IndexSettings;
use crate::{ClusterRecord, CopyId, Document, IndexId, Liveness, NodeId, Setback, ShardId, Unknown};

/// Counts a shard's primaries. Term 0 is a shard that has never taken a write.
pub type Term = u64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexRecord {
    pub id: IndexId,
    pub name: String,
    /// Milliseconds since the Unix epoch.
    pub created_ms: u64,
    pub settings: IndexSettings,
    pub shards: Vec<Shard>,
    /// A closed index keeps its copies, and serves neither reads nor writes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub closed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Document for IndexRecord {}

impl IndexRecord {
    /// An index with no copy assigned.
    pub fn new(id: IndexId, name: impl Into<String>, settings: IndexSettings, now_ms: u64) -> Self {
        let shards = vec![Shard::default(); settings.number_of_shards() as usize];
        let name = name.into();
        Self { id, name, created_ms: now_ms, settings, shards, closed: false, progress: None, unknown: Unknown::new() }
    }

    /// The shard of the document with this `routing`, or this `_id` if it has none. Stored data depends on it.
    pub fn route(&self, routing: &str) -> ShardId {
        let number = xxhash_rust::xxh3::xxh3_64(routing.as_bytes()) % self.shards.len() as u64;
        ShardId { index: self.id, number: number as u32 }
    }

    pub fn shards(&self) -> impl Iterator<Item = (ShardId, &Shard)> {
        (0..).map(|number| ShardId { index: self.id, number }).zip(&self.shards)
    }
}

/// An index's mapping. The record's counter is the mapping's version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MappingRecord {
    /// The mapping crate's stored form.
    pub definition: serde_json::Value,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Document for MappingRecord {}

impl MappingRecord {
    pub fn new(definition: serde_json::Value) -> Self {
        Self { definition, unknown: Unknown::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub term: Term,
    /// The term in which the primary may start empty: 0, or the one in which a person gave up the shard's data.
    /// Nothing is written in it.
    pub blank_term: Term,
    /// Always one of `copies`, and in sync. `None` until the shard's first copy is assigned.
    pub primary: Option<CopyId>,
    /// The copy that placement wants as the primary. The primary hands over once that copy is in sync.
    pub successor: Option<CopyId>,
    pub copies: Vec<ShardCopy>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub setbacks: Vec<Setback>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShardCopy {
    pub id: CopyId,
    pub node: NodeId,
    /// Whether it holds every acknowledged write. Only such a copy serves searches or becomes the primary.
    pub in_sync: bool,
    /// Why its node cannot use it. Such a copy serves nothing and never becomes the primary.
    pub failure: Option<String>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl ShardCopy {
    /// Whether its node is up and can use it.
    pub fn is_available(&self, cluster: &ClusterRecord) -> bool {
        self.failure.is_none() && cluster.is_up(self.node)
    }

    /// Whether it has not failed and its disk exists, though its node may be down.
    pub fn is_intact(&self, cluster: &ClusterRecord) -> bool {
        self.failure.is_none() && cluster.members.get(&self.node).is_some_and(|it| it.liveness != Liveness::Gone)
    }
}

impl Shard {
    pub fn copy(&self, id: CopyId) -> Option<&ShardCopy> {
        self.copies.iter().find(|copy| copy.id == id)
    }

    pub fn copy_on(&self, node: NodeId) -> Option<&ShardCopy> {
        self.copies.iter().find(|copy| copy.node == node)
    }

    pub fn primary_copy(&self) -> Option<&ShardCopy> {
        self.copy(self.primary?)
    }

    pub fn is_in_sync(&self, id: CopyId) -> bool {
        self.copy(id).is_some_and(|copy| copy.in_sync)
    }

    pub fn is_led_by(&self, id: CopyId, term: Term) -> bool {
        self.primary == Some(id) && self.term == term
    }

    /// The copies that are in sync and available, and so can serve or take over.
    pub fn serving(&self, cluster: &ClusterRecord) -> impl Iterator<Item = &ShardCopy> {
        self.copies.iter().filter(|copy| copy.in_sync && copy.is_available(cluster))
    }

    /// Whether it has taken writes, and no copy that is sure to hold them is available. It stays so until one comes
    /// back, or a person [accepts the loss](Self::accept_loss).
    pub fn is_stranded(&self, cluster: &ClusterRecord) -> bool {
        self.term > 0 && self.serving(cluster).next().is_none()
    }

    /// Whether it is stranded with no copy to wait for: each in-sync one has failed, or its disk is gone.
    pub fn is_lost(&self, cluster: &ClusterRecord) -> bool {
        self.term > 0 && !self.copies.iter().any(|copy| copy.in_sync && copy.is_intact(cluster))
    }

    /// Assigns a new copy. A shard's first copy is its primary; any other is added to the in-sync set by the
    /// primary, once it has caught up.
    pub fn assign(&mut self, id: CopyId, node: NodeId) {
        let first = self.term == 0 && self.primary.is_none();
        self.copies.push(ShardCopy { id, node, in_sync: first, failure: None, unknown: Unknown::new() });
        if first {
            self.primary = Some(id);
        }
    }

    /// Drops a copy from the assignment and the in-sync set. A primary that has taken a term is never dropped.
    pub fn unassign(&mut self, id: CopyId) -> bool {
        if self.primary == Some(id) {
            if self.term > 0 {
                return false;
            }
            // Nothing was ever written, so the shard starts over.
            self.primary = None;
            self.copies.clear();
        }
        self.copies.retain(|copy| copy.id != id);
        self.successor = self.successor.filter(|&successor| self.copy(successor).is_some());
        true
    }

    /// Drops a copy that is not in sync. If it has failed, that counts against its node.
    pub fn give_up(&mut self, id: CopyId, now_ms: u64) -> bool {
        let failed = self.copy(id).and_then(|copy| Some((copy.node, copy.failure.clone()?)));
        let is_dropped = !self.is_in_sync(id) && self.unassign(id);
        if let Some((node, why)) = failed.filter(|_| is_dropped) {
            Setback::add_to(&mut self.setbacks, node, why, now_ms);
        }
        is_dropped
    }

    /// The failures for which a node is to get no copy for now, if there are such.
    pub(crate) fn setback_on(&self, node: NodeId, now_ms: u64) -> Option<&Setback> {
        self.setbacks.iter().find(|setback| setback.node == node && setback.holds_at(now_ms))
    }

    /// Gives a copy that is not in sync a new id, so that nothing that was known of it counts any more.
    pub fn renew(&mut self, id: CopyId, new_id: CopyId) -> bool {
        let Some(copy) = self.copies.iter_mut().find(|copy| copy.id == id && !copy.in_sync) else { return false };
        (copy.id, copy.failure) = (new_id, None);
        self.successor = self.successor.map(|successor| if successor == id { new_id } else { successor });
        true
    }

    /// Makes an in-sync copy the primary of the term after `term`: a start, a failover or a hand-over.
    pub fn promote(&mut self, id: CopyId, term: Term) -> bool {
        let allowed = self.term == term && self.copy(id).is_some_and(|copy| copy.in_sync && copy.failure.is_none());
        if allowed {
            self.term += 1;
            self.primary = Some(id);
            self.successor = self.successor.filter(|&successor| successor != id);
        }
        allowed
    }

    /// Goes on from the copy on `node`, which may lack acknowledged writes, or from an empty one there if an id for
    /// that is given. It is the only change that loses data, so no in-sync copy may be available.
    pub fn accept_loss(
        &mut self,
        cluster: &ClusterRecord,
        node: NodeId,
        empty: Option<CopyId>,
    ) -> Result<(), &'static str> {
        if self.serving(cluster).next().is_some() {
            return Err("an in-sync copy is available, so nothing needs to be given up");
        }
        if !cluster.is_up(node) {
            return Err("the node is not up");
        }
        let stale = self.copy_on(node).filter(|copy| copy.failure.is_none()).map(|copy| copy.id);
        let id = empty.or(stale).ok_or("the node has no usable copy of the shard")?;
        self.term += 1;
        if empty.is_some() {
            self.blank_term = self.term;
        }
        self.copies = vec![ShardCopy { id, node, in_sync: true, failure: None, unknown: Unknown::new() }];
        (self.primary, self.successor) = (Some(id), None);
        Ok(())
    }

    /// Records why a copy cannot be used, or that it can again.
    pub fn set_failure(&mut self, id: CopyId, failure: Option<String>) -> bool {
        self.copies.iter_mut().find(|copy| copy.id == id).map(|copy| copy.failure = failure).is_some()
    }

    /// Adds another copy to the in-sync set or removes it, as only the primary of the current term may.
    pub fn set_in_sync(&mut self, primary: CopyId, term: Term, id: CopyId, in_sync: bool) -> bool {
        if !self.is_led_by(primary, term) || id == primary {
            return false;
        }
        let Some(copy) = self.copies.iter_mut().find(|copy| copy.id == id) else { return false };
        copy.in_sync = in_sync;
        self.setbacks.retain(|setback| !in_sync || setback.node != copy.node);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: CopyId = CopyId(1);
    const B: CopyId = CopyId(2);

    fn started() -> Shard {
        let mut shard = Shard::default();
        shard.assign(A, NodeId(1));
        shard.assign(B, NodeId(2));
        assert!(shard.promote(A, 0));
        shard
    }

    #[test]
    fn only_an_in_sync_copy_becomes_primary() {
        let mut shard = started();
        assert!(!shard.promote(B, 1));
        assert!(shard.set_in_sync(A, 1, B, true));
        assert!(shard.promote(B, 1));
        assert!(shard.is_led_by(B, 2));
    }

    #[test]
    fn of_two_racing_changes_only_the_first_holds() {
        let mut shard = started();
        shard.set_in_sync(A, 1, B, true);
        let mut evicted = shard.clone();

        assert!(shard.promote(B, 1));
        assert!(!shard.set_in_sync(A, 1, B, false));
        assert!(!shard.promote(A, 1));

        assert!(evicted.set_in_sync(A, 1, B, false));
        assert!(!evicted.promote(B, 1));
    }

    #[test]
    fn a_primary_is_dropped_only_before_its_first_term() {
        assert!(!started().unassign(A));

        let mut fresh = Shard::default();
        fresh.assign(A, NodeId(1));
        assert!(fresh.unassign(A));
        fresh.assign(B, NodeId(2));
        assert!(fresh.is_led_by(B, 0));
    }
}
