//! Keeps what the pages of contexts have [read ahead](ReadAhead) on this node, within a budget.
//!
//! It is filed under the whole job, so a scroll finds its own, and so does each query that pages through a point in
//! time. Whatever has no room, or is not used for a minute, is dropped, which costs the next page a pass.

use std::sync::Arc;
use std::time::Duration;

use model::{ContextId, memory};
use search::{ReadAhead, Window};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use xxhash_rust::xxh3::xxh3_128;

use super::expiring::Expiring;
use super::local::Job;
use crate::Result;

const BUDGET_BYTES: usize = 64 << 20;
/// What the table itself takes for an entry.
const ENTRY_BYTES: usize = 512;
const LIFETIME: Duration = Duration::from_secs(60);

pub(super) struct Cache {
    kept: Expiring<(ReadAhead, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
}

/// The part of the cache that belongs to one job.
pub(super) struct Reading<'a> {
    cache: &'a Cache,
    key: u128,
}

impl Cache {
    pub(super) fn new() -> Self {
        Self { kept: Expiring::new(), room: Arc::new(Semaphore::new(memory::scaled(BUDGET_BYTES))) }
    }

    /// `None` for a page that has no use for it.
    pub(super) fn of(&self, job: &Job, window: &Window) -> Result<Option<Reading<'_>>> {
        let is_useful = job.view.context.is_some() && window.after.is_some() && !job.plan.is_by_address();
        is_useful.then(|| Ok(Reading { cache: self, key: xxh3_128(&super::encode(job)?) })).transpose()
    }

    #[cfg(test)]
    pub(super) fn bytes(&self) -> usize {
        memory::scaled(BUDGET_BYTES) - self.room.available_permits()
    }
}

impl Reading<'_> {
    /// Lends `search` what is kept for the shard with this rank.
    pub(super) fn with<T>(
        &self,
        rank: u32,
        search: impl FnOnce(&mut ReadAhead) -> std::result::Result<T, search::Error>,
    ) -> std::result::Result<T, search::Error> {
        let (Cache { kept, room }, key) = (self.cache, ContextId(self.key ^ u128::from(rank)));
        let mut ahead = kept.remove(key).map(|(ahead, _)| ahead).unwrap_or_default();
        let found = search(&mut ahead)?;
        if let Ok(bytes) = u32::try_from(ahead.bytes() + ENTRY_BYTES)
            && ahead.bytes() > 0
            && let Ok(permit) = room.clone().try_acquire_many_owned(bytes)
        {
            kept.insert(key, (ahead, permit), LIFETIME);
        }
        Ok(found)
    }
}
