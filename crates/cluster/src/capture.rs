//! What a snapshot reads of a shard.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use engine::{Checkpoint, SegmentFile};
use model::{Record, ShardId, State};
use tokio::time::timeout;

use crate::copy::LocalCopy;
use crate::routing::PATIENCE;
use crate::{Cluster, Result, unavailable};

/// One checkpoint of a shard, whose files stay for as long as this is held.
pub struct Capture {
    copy: Arc<LocalCopy>,
    pub checkpoint: Arc<Checkpoint>,
    /// A record of the index's mapping that has every field of the checkpoint.
    pub mapping: Record,
}

impl Cluster {
    /// Captures every write that was acknowledged before the call, and none that is not committed. This node must have
    /// the shard's primary. Writes go on meanwhile.
    pub async fn capture(&self, shard: ShardId) -> Result<Capture> {
        let copy = self.copies.of(shard)?;
        let primary = copy.primary().ok_or_else(|| unavailable("this node's copy is not the shard's primary"))?;
        let checkpoint = primary.capture().await?;
        let fitting =
            |state: &State| state.mapping(shard.index).filter(|it| it.counter >= checkpoint.mapping_version()).cloned();
        let mapping = timeout(PATIENCE, self.local.records.until(fitting)).await;
        Ok(Capture {
            mapping: mapping.map_err(|_| unavailable("the index's mapping has not arrived"))?,
            copy,
            checkpoint,
        })
    }
}

impl Capture {
    /// Reading the start of a file checks all of it, and damage fails the copy.
    pub async fn read(&self, file: SegmentFile, range: Range<u64>) -> Result<Bytes> {
        let read = self.copy.on_disk(move |store| store.read_file(file, range.start as usize..range.end as usize));
        read.await?.ok_or_else(|| unavailable("the captured checkpoint has no such part of a segment"))
    }
}
