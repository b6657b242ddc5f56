//! Measures the heap, and keeps it small: when the node has little to do, and when it has little memory left.
//!
//! The allocator keeps freed memory for a second, which spares page faults. In a burst of bulks that doubles the heap.

use std::ffi::c_long;
use std::sync::Arc;
use std::time::Duration;

use coordinator::Coordinator;
use mimalloc::sys::{mi_option_arena_purge_mult as PURGE_FACTOR, mi_option_purge_delay as PURGE_DELAY};
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle};

/// How many wait for memory, and the delay from before the first did.
static WAITING: Mutex<(usize, c_long)> = Mutex::new((0, 0));

/// The whole resident memory would include every segment that has been read, and so tend to any limit.
pub(crate) fn bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"))?;
    Some(kilobytes.trim().parse::<u64>().ok()? << 10)
}

/// Whether the heap is larger than this, even once freed memory is given back.
pub(crate) fn exceeds(most: usize) -> bool {
    let is_larger = || bytes().is_some_and(|bytes| bytes > most as u64);
    is_larger() && {
        mimalloc::collect(true);
        is_larger()
    }
}

/// Each thread holds on to memory of its own, until it ends.
pub(crate) fn keep_few(threads: &mut Builder) -> &mut Builder {
    // Shards use eight threads for each core, and this leaves as many again.
    let most = 16 * std::thread::available_parallelism().map_or(1, usize::from).max(2);
    // Idle threads take jobs in turn, so one job a second keeps as many alive as this has seconds.
    threads.max_blocking_threads(most).thread_keep_alive(Duration::from_secs(1)).on_thread_start(join_pool)
}

/// Stops the thread from adopting each page in which it frees something, and so keeping it from all others.
#[expect(unsafe_code)]
fn join_pool() {
    // SAFETY: it takes no argument, and only sets a flag of the calling thread.
    unsafe { mimalloc::sys::mi_thread_set_in_threadpool() }
}

/// Each thread gives its freed memory back only as it works, so a node that falls idle would keep all that it last had.
pub(crate) async fn keep_trimming(coordinator: Arc<Coordinator>) {
    mimalloc::option_set(PURGE_FACTOR, 1);
    let trim = || mimalloc::collect(true);
    loop {
        tokio::time::sleep(Duration::from_secs(5)).await;
        search::forget_unused();
        coordinator.on_each_thread(trim);
        // No task can choose its thread, but these reach each in time.
        for _ in 0..4 * Handle::current().metrics().num_workers() {
            tokio::spawn(async move { trim() });
        }
    }
}

/// While one exists, the allocator gives freed memory back at once.
pub(crate) struct Thrift(());

impl Thrift {
    pub(crate) fn begin() -> Self {
        let (count, usual) = &mut *WAITING.lock();
        if *count == 0 {
            *usual = mimalloc::option_get(PURGE_DELAY);
            mimalloc::option_set(PURGE_DELAY, 0);
        }
        *count += 1;
        Self(())
    }
}

impl Drop for Thrift {
    fn drop(&mut self) {
        let (count, usual) = &mut *WAITING.lock();
        *count -= 1;
        if *count == 0 {
            mimalloc::option_set(PURGE_DELAY, *usual);
        }
    }
}
