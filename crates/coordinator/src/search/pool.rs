//! The threads that search. They are apart from those that index, so that no search queues behind a bulk.

use std::sync::Arc;

use model::Kind;
use tokio::sync::{Semaphore, oneshot};

use crate::Result;

const MAX_JOBS: usize = 1000;

pub(super) struct Pool {
    threads: rayon::ThreadPool,
    room: Arc<Semaphore>,
}

impl Pool {
    pub(super) fn new() -> Self {
        // More threads than cores, since a search may wait for the disk, and a slow one must not hold up all others.
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(std::thread::available_parallelism().map_or(1, usize::from) * 3 / 2 + 1)
            .thread_name(|n| format!("search-{n}"))
            .panic_handler(|_| tracing::error!("a search panicked"))
            .build()
            .expect("the system can start threads");
        Self { threads, room: Arc::new(Semaphore::new(MAX_JOBS)) }
    }

    /// Runs `job`, unless the future is dropped before its turn. Its parallel iterators run on this pool too.
    pub(super) async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let place = self.room.clone().try_acquire_owned().map_err(|_| {
            Kind::Rejected.because(format_args!("the search queue is full: it holds {MAX_JOBS} requests"))
        })?;
        let (reply, outcome) = oneshot::channel();
        self.threads.spawn_fifo(move || {
            let _place = place;
            if !reply.is_closed() {
                reply.send(job()).ok();
            }
        });
        outcome.await.map_err(|_| Kind::Internal.because("the search failed unexpectedly: see the node's log"))?
    }
}
