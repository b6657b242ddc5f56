//! Finds a scroll's next page while its client reads the last one.
//!
//! A page follows from its pins and its start alone, so one that was found early is the one that would be found now.
//! Only a client that has come back to this node promptly is expected again, and what it leaves is soon dropped.

use std::sync::Arc;
use std::time::Duration;

use model::{ContextId, memory};
use search::{Cursor, Window};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::task::AbortOnDropHandle;

use super::expiring::Expiring;
use super::hits::PART_BYTES;
use super::local::Job;
use super::{Extent, Hits, Reply, Searches, watch};
use crate::Result;

const BUDGET_BYTES: usize = 32 << 20;
/// A client that takes longer over a page would not notice the gain.
const PROMPTLY: Duration = Duration::from_secs(if cfg!(test) { 60 } else { 1 });

type Page = (Reply<Hits>, Extent);

pub(super) struct NextPages {
    expected: Expiring<Expected>,
    /// A permit for each page, of which no more than one part is rendered.
    room: Arc<Semaphore>,
}

struct Expected {
    after: Cursor,
    early: Option<Early>,
}

struct Early {
    page: AbortOnDropHandle<Result<Page>>,
    _room: OwnedSemaphorePermit,
}

impl NextPages {
    pub(super) fn new() -> Self {
        Self { expected: Expiring::new(), room: Arc::new(Semaphore::new(memory::scaled(BUDGET_BYTES) / PART_BYTES)) }
    }

    #[cfg(test)]
    pub(super) fn begun(&self) -> usize {
        memory::scaled(BUDGET_BYTES) / PART_BYTES - self.room.available_permits()
    }
}

impl Searches {
    /// The `size` hits of a scroll that come `after` a place. `left` is how many hits do.
    pub(super) async fn scroll_page(
        self: &Arc<Self>,
        (context, job): (ContextId, &Arc<Job>),
        after: Cursor,
        size: u32,
        left: u64,
    ) -> Result<Page> {
        let expected = self.next_pages.expected.remove(context).filter(|it| it.after == after && self.knows(job));
        let is_regular = expected.is_some();
        let early = match expected.and_then(|it| it.early) {
            Some(Early { page, _room }) => {
                watch::note(job, &Arc::default());
                page.await.ok().and_then(Result::ok)
            }
            None => None,
        };
        let (reply, extent) = match early {
            Some(page) => page,
            None => self.page(job, Window::after(after, size), false).await?,
        };
        if let Some(after) = extent.last.clone().filter(|_| extent.length < left) {
            let early = is_regular.then(|| self.begin_page(job, Window::after(after.clone(), size))).flatten();
            self.next_pages.expected.insert(context, Expected { after, early }, PROMPTLY);
        }
        Ok((reply, extent))
    }

    /// Whether all of the job's indices still exist.
    fn knows(&self, job: &Job) -> bool {
        let state = self.cluster.state();
        job.view.indices().all(|id| state.index(id).is_some())
    }

    /// `None` unless the node has a core and memory to spare.
    fn begin_page(self: &Arc<Self>, job: &Arc<Job>, window: Window) -> Option<Early> {
        let _room = self.next_pages.room.clone().try_acquire_owned().ok().filter(|_| self.pool.fair_share() > 0)?;
        let (searches, job) = (self.clone(), job.clone());
        let page = tokio::spawn(async move { searches.page(&job, window, false).await });
        Some(Early { page: AbortOnDropHandle::new(page), _room })
    }
}
