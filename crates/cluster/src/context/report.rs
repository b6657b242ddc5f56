//! What operators see of contexts: how many there are, how old, and the disk space that they keep.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use engine::SegmentFile;
use model::{ContextId, IndexId};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{ContextKind, PATIENCE};
use crate::Cluster;
use crate::copy::Copies;
use crate::transport::call;

/// The contexts of one kind on one node.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ContextStats {
    /// Those that it holds a pin for.
    pub open: u64,
    pub limit: u64,
    /// Those that were opened through it.
    pub opened_total: u64,
    /// Those that were asked for through it, and refused by any node's limit.
    pub rejected_total: u64,
    pub expired_total: u64,
    /// Those that ended otherwise: cleared, read to the end, or with their index.
    pub cleared_total: u64,
}

/// One context, over the nodes that hold it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContextReport {
    pub id: ContextId,
    pub kind: ContextKind,
    pub opened_ms: u64,
    pub keep_alive: Duration,
    /// The time since it was last used.
    pub idle: Duration,
    pub indices: BTreeSet<IndexId>,
    /// The size of its segments that searches no longer use. Other contexts may keep the same ones.
    pub pinned_bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ListContexts;

call!(ListContexts -> Vec<ContextReport>);

/// The segments that searches see on this node.
fn shown_files(copies: &Copies) -> HashSet<SegmentFile> {
    let shown: Vec<_> = copies.all().iter().filter_map(|copy| Some(copy.store().ok()?.shown())).collect();
    shown.iter().flat_map(|checkpoint| checkpoint.files()).collect()
}

pub(super) fn list(copies: &Copies) -> Vec<ContextReport> {
    let (shown, now) = (shown_files(copies), Instant::now());
    let (mut reports, mut sizes) = (Vec::new(), HashMap::new());
    copies.local.contexts.for_each(|entry| {
        let bytes = entry.checkpoints.iter().map(|(shard, checkpoint)| {
            let size = || checkpoint.files().filter(|file| !shown.contains(file)).map(|file| file.bytes).sum::<u64>();
            *sizes.entry((*shard, Arc::as_ptr(checkpoint))).or_insert_with(size)
        });
        let context = &entry.context;
        reports.push(ContextReport {
            id: context.id,
            kind: context.kind,
            opened_ms: context.opened_ms,
            keep_alive: context.keep_alive,
            idle: context.keep_alive.saturating_sub(entry.expires.duration_since(now)),
            indices: entry.checkpoints.iter().map(|(shard, _)| shard.index).collect(),
            pinned_bytes: bytes.sum(),
        });
    });
    reports
}

impl Cluster {
    pub fn context_stats(&self, kind: ContextKind) -> ContextStats {
        ContextStats { limit: kind.limit(&self.state()).1, ..self.local.contexts.with_stats(kind, |stats| *stats) }
    }

    /// The size of the segments on this node that only pins still keep.
    pub fn pinned_bytes(&self) -> u64 {
        let (mut seen, mut pinned) = (HashSet::new(), HashSet::new());
        self.local.contexts.for_each(|entry| {
            let unseen = entry.checkpoints.iter().filter(|(_, checkpoint)| seen.insert(Arc::as_ptr(checkpoint)));
            pinned.extend(unseen.flat_map(|(_, checkpoint)| checkpoint.files()));
        });
        pinned.difference(&shown_files(&self.copies)).map(|file| file.bytes).sum()
    }

    /// The contexts on the members that answer, the oldest first.
    pub async fn contexts(&self) -> Vec<ContextReport> {
        let replies = self.local.transport.broadcast(ListContexts, PATIENCE).await;
        let mut all = BTreeMap::<_, ContextReport>::new();
        for report in replies.into_iter().filter_map(|(_, reports)| reports.ok()).flatten() {
            let add = |sum: &mut ContextReport| {
                sum.idle = sum.idle.min(report.idle);
                sum.indices.extend(&report.indices);
                sum.pinned_bytes += report.pinned_bytes;
            };
            all.entry((report.opened_ms, report.id)).and_modify(add).or_insert(report);
        }
        all.into_values().collect()
    }
}
