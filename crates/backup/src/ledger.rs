//! Which snapshots a repository has, and the changes to that as pure functions.
//!
//! A snapshot is entered before it uploads anything, along with its *bases*: the snapshots whose segments it may share.
//! Those count as in use until it ends, even if they are deleted. It can end only while it is still entered as running,
//! so one that was deleted or given up never refers to what has been swept since.
//!
//! Each change may meet its own result, and then changes nothing.

use std::collections::BTreeSet;
use std::fmt;

use model::{ClusterId, IndexId, Kind, NodeId, SnapshotId, Unknown};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// In the order in which they began.
    pub snapshots: Vec<Snapshot>,
    /// Each sweep raises it, so that it has something to swap.
    pub(crate) sweeps: u64,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub id: SnapshotId,
    pub name: String,
    pub stage: Stage,
    /// Who takes it.
    pub cluster: ClusterId,
    pub node: NodeId,
    /// Milliseconds since the Unix epoch.
    pub started_ms: u64,
    pub ended_ms: Option<u64>,
    /// With those that have failed.
    pub indices: Vec<String>,
    pub streams: Vec<String>,
    pub shards: u32,
    pub has_global_state: bool,
    pub metadata: Option<Value>,
    pub failures: Vec<ShardFailure>,
    /// Why it has failed as a whole.
    pub reason: Option<String>,
    /// Empty once it has ended.
    pub bases: BTreeSet<SnapshotId>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Stage {
    InProgress,
    Success,
    /// Some of its indices can be restored.
    Partial,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShardFailure {
    pub index: String,
    pub index_id: IndexId,
    pub shard: u32,
    pub reason: String,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Snapshot {
    /// One of nothing, which is about to begin.
    pub fn new(name: &str, cluster: ClusterId, node: NodeId, now_ms: u64) -> Self {
        Self {
            id: SnapshotId::random(),
            name: name.to_owned(),
            stage: Stage::InProgress,
            cluster,
            node,
            started_ms: now_ms,
            ended_ms: None,
            indices: Vec::new(),
            streams: Vec::new(),
            shards: 0,
            has_global_state: false,
            metadata: None,
            failures: Vec::new(),
            reason: None,
            bases: BTreeSet::new(),
            unknown: Unknown::new(),
        }
    }

    pub fn is_running(&self) -> bool {
        self.stage == Stage::InProgress
    }

    pub fn has_contents(&self) -> bool {
        matches!(self.stage, Stage::Success | Stage::Partial)
    }

    /// The indices that can be restored from it.
    fn whole_indices(&self) -> impl Iterator<Item = &String> {
        self.indices.iter().filter(|&name| self.has_contents() && self.failures.iter().all(|it| it.index != *name))
    }
}

impl Ledger {
    pub fn get(&self, id: SnapshotId) -> Option<&Snapshot> {
        self.snapshots.iter().find(|snapshot| snapshot.id == id)
    }

    pub fn named(&self, name: &str) -> Option<&Snapshot> {
        self.snapshots.iter().find(|snapshot| snapshot.name == name)
    }

    /// The bases of a snapshot are, for each of its indices, the newest snapshot that has one of that name.
    pub(crate) fn begin(&mut self, snapshot: &Snapshot) -> Result<()> {
        match self.named(&snapshot.name) {
            Some(entered) if entered.id == snapshot.id => return Ok(()),
            Some(Snapshot { name, .. }) => {
                let reason = format!("Invalid snapshot name [{name}], snapshot with the same name already exists");
                return Err(Kind::InvalidSnapshotName.because(reason));
            }
            None => {}
        }
        let mut lacking: BTreeSet<_> = snapshot.indices.iter().cloned().collect();
        let mut adds = |older: &Snapshot| older.whole_indices().filter(|name| lacking.remove(*name)).count() > 0;
        let bases = self.snapshots.iter().rev().filter(|older| adds(older)).map(|older| older.id).collect();
        self.snapshots.push(Snapshot { bases, ..snapshot.clone() });
        Ok(())
    }

    pub(crate) fn finish(&mut self, id: SnapshotId, failures: &[ShardFailure], now_ms: u64) -> Result<()> {
        let entered = self.snapshots.iter_mut().find(|snapshot| snapshot.id == id);
        let snapshot = entered.ok_or_else(|| Kind::Snapshot.because("it was deleted while it was being taken"))?;
        if snapshot.is_running() {
            snapshot.stage = if failures.is_empty() { Stage::Success } else { Stage::Partial };
            (snapshot.failures, snapshot.ended_ms, snapshot.bases) = (failures.to_vec(), Some(now_ms), BTreeSet::new());
            if !failures.is_empty() && snapshot.whole_indices().next().is_none() {
                (snapshot.stage, snapshot.reason) = (Stage::Failed, Some(failures[0].reason.clone()));
            }
        }
        Ok(())
    }

    pub(crate) fn fail(&mut self, id: SnapshotId, why: &str, now_ms: u64) {
        if let Some(snapshot) = self.snapshots.iter_mut().find(|snapshot| snapshot.id == id && snapshot.is_running()) {
            (snapshot.stage, snapshot.reason) = (Stage::Failed, Some(why.to_owned()));
            (snapshot.ended_ms, snapshot.bases) = (Some(now_ms), BTreeSet::new());
        }
    }

    /// The snapshots whose contents must stay, with every segment that those name.
    pub(crate) fn in_use(&self) -> BTreeSet<SnapshotId> {
        let ended = self.snapshots.iter().filter(|snapshot| snapshot.has_contents()).map(|snapshot| snapshot.id);
        ended.chain(self.snapshots.iter().flat_map(|snapshot| snapshot.bases.iter().copied())).collect()
    }
}
