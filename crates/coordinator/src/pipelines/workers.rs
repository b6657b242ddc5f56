//! The threads that run pipelines, and the memory that their output may hold until it is written.
//!
//! What a pipeline makes of a request is known only afterwards. So a request takes one of a few turns, runs on every
//! core, and keeps its turn until there is room for its output. While there is none, no more is made.

use std::sync::{Arc, LazyLock};

use model::{Kind, memory};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::{Instant, timeout_at};

use crate::{Result, STACK_BYTES};

const TURNS: usize = 4;
/// A request that needs more takes all of it.
const OUTPUT_BYTES: usize = 64 << 20;

pub(super) struct Workers {
    threads: LazyLock<ThreadPool>,
    turns: Arc<Semaphore>,
    room: Arc<Semaphore>,
}

impl Default for Workers {
    fn default() -> Self {
        let threads: fn() -> ThreadPool = || {
            ThreadPoolBuilder::new()
                .stack_size(STACK_BYTES)
                .thread_name(|n| format!("ingest-{n}"))
                .panic_handler(|_| tracing::error!("a pipeline panicked"))
                .build()
                .expect("the system can start threads")
        };
        let [turns, room] = [TURNS, memory::scaled(OUTPUT_BYTES)].map(|permits| Arc::new(Semaphore::new(permits)));
        Self { threads: LazyLock::new(threads), turns, room }
    }
}

impl Workers {
    pub(super) fn started(&self) -> Option<&ThreadPool> {
        LazyLock::get(&self.threads)
    }

    pub(super) async fn turn(&self, deadline: Instant) -> Result<OwnedSemaphorePermit> {
        take(&self.turns, 1, deadline).await
    }

    /// Exchanges a turn for the memory that its output holds.
    pub(super) async fn admit(
        &self,
        _turn: OwnedSemaphorePermit,
        bytes: usize,
        deadline: Instant,
    ) -> Result<OwnedSemaphorePermit> {
        take(&self.room, bytes.min(memory::scaled(OUTPUT_BYTES)), deadline).await
    }

    /// The parallel iterators of `job` run on these threads too.
    pub(super) async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let (reply, outcome) = oneshot::channel();
        self.threads.spawn_fifo(move || drop(reply.send(job())));
        outcome.await.map_err(|_| Kind::Internal.because("a pipeline failed unexpectedly: see the node's log"))?
    }
}

async fn take(from: &Arc<Semaphore>, permits: usize, deadline: Instant) -> Result<OwnedSemaphorePermit> {
    let taken = timeout_at(deadline, Arc::clone(from).acquire_many_owned(permits as u32)).await;
    taken.ok().and_then(|permit| permit.ok()).ok_or_else(|| {
        Kind::Rejected.because("this node's pipelines are busy; nothing was done, so send the request again")
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn nothing_more_is_made_while_output_waits_for_room() {
        let (workers, soon) = (Workers::default(), || Instant::now() + Duration::from_secs(1));
        let everything = workers.admit(workers.turn(soon()).await.unwrap(), usize::MAX, soon()).await.unwrap();
        let wait = async |_| workers.admit(workers.turn(soon()).await?, 1, soon() + Duration::from_secs(60)).await;
        let mut waiting = std::pin::pin!(futures::future::try_join_all((0..TURNS).map(wait)));
        assert!(futures::poll!(&mut waiting).is_pending());
        assert_eq!(workers.turn(soon()).await.unwrap_err().kind, Kind::Rejected);

        drop(everything);
        assert!(waiting.await.is_ok() && workers.turn(soon()).await.is_ok());
    }
}
