//! Keeps the process small when it has little to do.

use std::time::Duration;

/// Each thread holds on to memory of its own. Shards use eight threads for each core, and this leaves as many again.
pub(crate) fn max_blocking_threads() -> usize {
    16 * std::thread::available_parallelism().map_or(1, usize::from).max(2)
}

/// The allocator gives freed memory back only as it is used, so a node that falls idle would keep all that it last had.
pub(crate) async fn keep_trimming() {
    loop {
        tokio::time::sleep(Duration::from_secs(5)).await;
        mimalloc::collect(false);
    }
}
