//! The threads that search. They are apart from those that index, so that no search queues behind a bulk.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use model::Kind;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, oneshot};

use crate::{Coordinator, Result, STACK_BYTES};

const MAX_JOBS: usize = 1000;

pub(super) struct Pool {
    threads: rayon::ThreadPool,
    room: Arc<Semaphore>,
    admitted: AtomicU64,
    rejected: AtomicU64,
}

/// The jobs of a node's search threads.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SearchLoad {
    pub threads: u64,
    /// Those that run or wait.
    pub current: u64,
    pub completed: u64,
    pub rejected: u64,
}

impl Coordinator {
    pub fn search_load(&self) -> SearchLoad {
        let Pool { threads, room, admitted, rejected } = &self.searches.pool;
        let current = (MAX_JOBS - room.available_permits()) as u64;
        SearchLoad {
            threads: threads.current_num_threads() as u64,
            current,
            completed: admitted.load(Relaxed).saturating_sub(current),
            rejected: rejected.load(Relaxed),
        }
    }
}

impl Pool {
    pub(super) fn new() -> Self {
        // More threads than cores, since a search may wait for the disk, and a slow one must not hold up all others.
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(std::thread::available_parallelism().map_or(1, usize::from) * 3 / 2 + 1)
            .stack_size(STACK_BYTES)
            .thread_name(|n| format!("search-{n}"))
            .panic_handler(|_| tracing::error!("a search panicked"))
            .build()
            .expect("the system can start threads");
        Self {
            threads,
            room: Arc::new(Semaphore::new(MAX_JOBS)),
            admitted: AtomicU64::new(0),
            rejected: AtomicU64::new(0),
        }
    }

    /// Runs `job`, unless the future is dropped before its turn. Its parallel iterators run on this pool too.
    pub(super) async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let place = self.room.clone().try_acquire_owned().map_err(|_| {
            self.rejected.fetch_add(1, Relaxed);
            Kind::Rejected.because(format_args!("the search queue is full: it holds {MAX_JOBS} requests"))
        })?;
        self.admitted.fetch_add(1, Relaxed);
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
