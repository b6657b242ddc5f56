//! The size of each shard copy.

use std::sync::Arc;
use std::time::Duration;

use model::{CopyId, NodeId, ShardId};
use serde::{Deserialize, Serialize};

use crate::copy::{Copies, LocalCopy};
use crate::transport::call;
use crate::{Cluster, Recovery};

const PATIENCE: Duration = Duration::from_secs(5);

/// A copy as searches see it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CopyStats {
    pub shard: ShardId,
    pub copy: CopyId,
    pub node: NodeId,
    pub primary: bool,
    pub docs: u64,
    pub deleted_docs: u64,
    pub bytes: u64,
    pub segments: u32,
    /// The operations that it has logged, whether or not searches see them.
    pub operations: u64,
    /// Whether a refresh would show more.
    pub is_behind: bool,
    pub recovery: Recovery,
}

#[derive(Clone, Serialize, Deserialize)]
struct Measure;

call!(Measure -> Vec<CopyStats>);

pub(crate) fn serve(copies: &Arc<Copies>) {
    copies.local.transport.serve_with(copies, |copies, Measure| async move { Ok(measure(&copies)) });
}

fn measure(copies: &Copies) -> Vec<CopyStats> {
    copies.all().iter().filter_map(|copy| CopyStats::of(copy)).collect()
}

impl CopyStats {
    /// `None` unless the copy is open.
    pub(crate) fn of(copy: &LocalCopy) -> Option<Self> {
        let store = copy.store().ok()?;
        let (shown, operations) = (store.shown(), store.log().end());
        Some(Self {
            shard: copy.shard,
            copy: copy.id,
            node: copy.local.id,
            primary: copy.primary().is_some(),
            docs: shown.live_docs(),
            deleted_docs: shown.segments().iter().map(|view| u64::from(view.dead_docs())).sum(),
            bytes: shown.bytes(),
            segments: shown.segments().len() as u32,
            operations,
            is_behind: operations > shown.ops(),
            recovery: copy.recovery(),
        })
    }
}

impl Cluster {
    /// The copies of every member that answers.
    pub async fn copy_stats(&self) -> Vec<CopyStats> {
        let replies = self.local.transport.broadcast(Measure, PATIENCE).await;
        replies.into_iter().filter_map(|(_, stats)| stats.ok()).flatten().collect()
    }

    pub fn local_copy_stats(&self) -> Vec<CopyStats> {
        measure(&self.copies)
    }
}
