//! Keeps writes out of an index that is blocked or closed.
//!
//! The node that takes a request checks too, but its state may be old, and a write may be long on its way. So the
//! primary checks as each write begins, and a block is acknowledged only once those that began before it have ended.
//! A later primary has the block from the start, since the record that gives it its term holds that too.

use engine::Attempt;
use model::{Access, Failure, Key};
use tokio::sync::RwLockReadGuard;

use super::Primary;
use crate::Result;

impl Primary {
    /// Lets a request's writes begin. They count as under way while the guard is held.
    ///
    /// A retry gets past a block, with the failure for its writes, so that those which did happen are reported.
    pub(super) async fn admit(&self, attempt: Attempt) -> Result<(RwLockReadGuard<'_, ()>, Option<Failure>)> {
        let under_way = self.writing.read().await;
        let state = self.copy.local.state();
        match state.index(self.copy.shard.index).and_then(|index| index.permit(Access::Write).err()) {
            Some(block) if !attempt.is_retry => Err(block),
            block => Ok((under_way, block)),
        }
    }

    pub(super) async fn drain(&self, counter: u64) -> Result<()> {
        let (records, key) = (&self.copy.local.records, Key::Index(self.copy.shard.index));
        let drained = async {
            records.until(|state| (state.counter(key) >= counter).then_some(())).await;
            drop(self.writing.write().await);
            Ok(())
        };
        self.tasks.run(drained).await
    }
}
