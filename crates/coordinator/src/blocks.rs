//! Closes, opens and blocks indices.
//!
//! Each is a change to the index's record. One that stops writes is acknowledged only when every primary has the
//! record, and has finished the writes that began before.

use std::sync::Arc;

use cluster::Maintenance;
use model::{Access, Block, IndexRecord, Key, Kind, ShardId};

use crate::indices::shards_of;
use crate::{Coordinator, Expand, Result, Target};

impl Coordinator {
    /// Like the changes below, returns whether it is acknowledged, and the indices that it concerned.
    pub async fn close_indices(&self, target: &Target) -> Result<(bool, Vec<Arc<IndexRecord>>)> {
        let indices = self.to_change(target, Expand::Open).await?;
        let state = self.cluster.state();
        for index in &indices {
            if let Some((stream, _)) =
                state.catalog.stream_of(&index.name).filter(|it| it.1.write_index() == index.name)
            {
                return Err(Kind::IllegalArgument.because(format_args!(
                    "cannot close [{}], the write index of data stream [{stream}]",
                    index.name
                )));
            }
        }
        let acknowledged = self.set_closed(&indices, true).await?
            && self.drain(&indices).await
            && self.maintain_indices(&indices, Maintenance::Flush).await.is_ok();
        Ok((acknowledged, indices))
    }

    pub async fn open_indices(&self, target: &Target) -> Result<(bool, Vec<Arc<IndexRecord>>)> {
        let indices = self.to_change(target, Expand::Closed).await?;
        Ok((self.set_closed(&indices, false).await?, indices))
    }

    pub async fn block_indices(
        &self,
        target: &Target,
        block: Block,
        is_set: bool,
    ) -> Result<(bool, Vec<Arc<IndexRecord>>)> {
        let indices = self.to_change(target, Expand::Open).await?;
        Ok((self.configure(&indices, &block.change(is_set)).await?, indices))
    }

    async fn to_change(&self, target: &Target, kind: Expand) -> Result<Vec<Arc<IndexRecord>>> {
        target.check_destructive(&self.cluster.state())?;
        self.resolve(&target.clone().expanding(&[kind])).await
    }

    async fn set_closed(&self, indices: &[Arc<IndexRecord>], closed: bool) -> Result<bool> {
        indices.iter().try_for_each(|index| index.permit(Access::Alter))?;
        let mut acknowledged = true;
        for index in indices {
            let set = |record: &mut IndexRecord| {
                record.closed = closed;
                Ok(())
            };
            acknowledged &= self.cluster.edit_index(index.id, set).await?;
        }
        Ok(acknowledged)
    }

    /// Waits for the writes that began before this node's records of the indices. Returns whether every primary answered.
    pub(crate) async fn drain(&self, indices: &[Arc<IndexRecord>]) -> bool {
        let state = self.cluster.state();
        let drain = |shard: ShardId| Maintenance::Drain { counter: state.counter(Key::Index(shard.index)) };
        self.maintain_shards(shards_of(indices), drain).await.is_ok()
    }
}
