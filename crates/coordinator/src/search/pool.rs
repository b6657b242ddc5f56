//! The threads that search. They are apart from those that index, so that no search queues behind a bulk.
//!
//! Waking one of them, and being woken by it, takes as long as a small search. So while searches are small and the
//! threads have no work, each is first attempted where it arrives.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use model::Kind;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{Semaphore, oneshot};

use crate::{Coordinator, Result, STACK_BYTES};

const MAX_JOBS: usize = 1000;
/// How long an attempt may hold up an async thread. A debug build needs longer for the same searches.
const MOMENT: Duration = Duration::from_millis(if cfg!(debug_assertions) { 10 } else { 1 });

pub(super) struct Pool {
    threads: rayon::ThreadPool,
    room: Arc<Semaphore>,
    admitted: AtomicU64,
    rejected: AtomicU64,
    cores: usize,
    /// A moving average of the time that brief searches take.
    usual: Mutex<Duration>,
    attempting: Mutex<()>,
}

/// Notes the time of a brief search when it is dropped.
pub(super) struct Timing<'a>(&'a Pool, Instant);

impl Drop for Timing<'_> {
    fn drop(&mut self) {
        let mut usual = self.0.usual.lock();
        *usual = (15 * *usual + self.1.elapsed().min(8 * MOMENT)) / 16;
    }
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
        let Pool { threads, admitted, rejected, .. } = &self.searches.pool;
        let current = self.searches.pool.jobs() as u64;
        SearchLoad {
            threads: threads.current_num_threads() as u64,
            current,
            completed: admitted.load(Relaxed).saturating_sub(current),
            rejected: rejected.load(Relaxed),
        }
    }
}

impl super::Searches {
    pub(crate) fn threads(&self) -> &rayon::ThreadPool {
        &self.pool.threads
    }
}

impl Pool {
    pub(super) fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // More threads than cores, since a search may wait for the disk, and a slow one must not hold up all others.
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(cores * 3 / 2 + 1)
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
            cores,
            usual: Mutex::default(),
            attempting: Mutex::default(),
        }
    }

    fn jobs(&self) -> usize {
        MAX_JOBS - self.room.available_permits()
    }

    /// The cores that one more job would have to itself.
    pub(super) fn fair_share(&self) -> usize {
        self.cores / (self.jobs() + 1)
    }

    pub(super) fn time_brief(&self) -> Timing<'_> {
        Timing(self, Instant::now())
    }

    /// Runs a brief job here and now, if it is likely to end before the moment at which it must give up.
    pub(super) fn attempt<T>(&self, job: impl FnOnce(Instant) -> Option<T>) -> Option<T> {
        let is_promising = self.fair_share() > 1 && *self.usual.lock() < MOMENT * 2 / 5;
        let _only = self.attempting.try_lock().filter(|_| is_promising)?;
        let timing = self.time_brief();
        job(timing.1 + MOMENT).inspect(|_| _ = self.admitted.fetch_add(1, Relaxed))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attempts_are_made_one_at_a_time_while_searches_are_quick_and_the_pool_is_idle() {
        let pool = Pool { cores: 2, ..Pool::new() };
        let is_attempted = || pool.attempt(|_| Some(())).is_some();
        assert_eq!(pool.attempt(|_| Some(is_attempted())), Some(false));

        *pool.usual.lock() = Duration::ZERO;
        let job = pool.room.try_acquire().unwrap();
        assert!(!is_attempted());
        drop(job);

        drop(Timing(&pool, Instant::now() - 100 * MOMENT));
        assert!(!is_attempted());
        (0..50).for_each(|_| drop(pool.time_brief()));
        assert!(is_attempted());
    }
}
