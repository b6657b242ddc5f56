//! All that is measured of each shard copy: beyond its [size](CopyStats), its work, its log and each segment.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use engine::SegmentView;
use model::{IndexId, NodeId, ShardId};
use serde::{Deserialize, Serialize};

use crate::copy::{Copies, LocalCopy};
use crate::transport::call;
use crate::{Activity, Cluster, CopyStats, Meter, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CopyReport {
    pub stats: CopyStats,
    pub activity: Activity,
    pub log: LogSize,
    /// The part of the log that a restart would replay.
    pub unflushed: LogSize,
    /// The memory of the documents that are in no segment yet.
    pub buffered_bytes: u64,
    /// Those that searches see, the oldest first.
    pub segments: Vec<SegmentReport>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LogSize {
    pub operations: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SegmentReport {
    /// The same on every copy.
    pub name: String,
    pub docs: u32,
    pub deleted_docs: u32,
    pub bytes: u64,
    /// Whether the last flush holds it.
    pub is_flushed: bool,
}

/// Asks for the copies of these indices, or of all.
#[derive(Serialize, Deserialize)]
struct Report(Option<BTreeSet<IndexId>>);

call!(Report -> Vec<CopyReport>);

pub(crate) fn serve(copies: &Arc<Copies>) {
    copies.local.transport.serve_with(copies, |copies, Report(indices)| async move {
        let mut wanted = copies.all();
        wanted.retain(|copy| indices.as_ref().is_none_or(|indices| indices.contains(&copy.shard.index)));
        // A log's size is behind a lock that its writer may hold for long.
        copies.local.tasks.blocking(move || Ok(Vec::from_iter(wanted.iter().filter_map(|copy| report(copy))))).await
    });
}

/// `None` unless the copy is open.
fn report(copy: &LocalCopy) -> Option<CopyReport> {
    let store = copy.store().ok()?;
    let (log, shown, durable) = (store.log(), store.shown(), store.durable());
    let log_from = |first| LogSize { operations: log.end().saturating_sub(first), bytes: log.bytes_from(first) };
    let segment = |view: &SegmentView| SegmentReport {
        name: view.file().name(),
        docs: view.live_docs(),
        deleted_docs: view.dead_docs(),
        bytes: view.file().bytes,
        is_flushed: durable.files().any(|file| file == view.file()),
    };
    Some(CopyReport {
        stats: CopyStats::of(copy)?,
        activity: copy.meter.of_copy(),
        log: log_from(log.start()),
        unflushed: log_from(durable.ops()),
        buffered_bytes: copy.primary().map_or(0, |primary| primary.buffered_bytes() as u64),
        segments: shown.segments().iter().map(segment).collect(),
    })
}

impl Cluster {
    /// The copies that a node runs of some indices, or of all.
    pub async fn copy_reports(
        &self,
        node: NodeId,
        indices: Option<BTreeSet<IndexId>>,
        patience: Duration,
    ) -> Result<Vec<CopyReport>> {
        self.local.transport.call_within(node, Report(indices), patience).await
    }

    /// The work of every copy that this node has run since it started.
    pub fn activity(&self) -> Activity {
        self.local.meter.of_node()
    }

    /// Where to count work on this node's copy of a shard. If only a pin is left of it, the work counts for the node.
    pub fn meter(&self, shard: ShardId) -> Meter {
        self.copies.of(shard).map_or_else(|_| self.local.meter.sibling(), |copy| copy.meter.clone())
    }
}
