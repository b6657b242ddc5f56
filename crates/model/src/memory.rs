//! How much memory this process may use, and the budgets that follow from it.
//!
//! It is a fact of the process, like its allocator, so it is not handed down to each of the caches that it sizes.

use std::sync::OnceLock;

use crate::{Failure, Kind};

/// With this much memory every budget has its full size. Together they may pass it, so the heap has the last word.
const AMPLE: usize = 2 << 30;
/// What a process is taken to have if it was never told.
const UNKNOWN: usize = 16 << 30;
/// The rest is for what asks no leave: small requests, merges, and the pages of segments.
const FULL_PERCENT: usize = 75;
/// Beside its body and the node's own needs, no more would ever fit.
const MOST_PERCENT: usize = 40;

static LIMIT: OnceLock<usize> = OnceLock::new();
static GAUGE: OnceLock<fn(usize) -> bool> = OnceLock::new();

/// Only the first call counts, and it must come before any budget is made.
pub fn set_limit(bytes: usize) {
    LIMIT.get_or_init(|| bytes);
}

pub fn limit() -> usize {
    LIMIT.get().copied().unwrap_or(UNKNOWN)
}

/// `exceeds` tells whether the heap is larger than so many bytes. Without a gauge there is always room.
pub fn set_gauge(exceeds: fn(usize) -> bool) {
    GAUGE.get_or_init(|| exceeds);
}

/// Asks the heap itself, for budgets only count what they foresee, and each knows nothing of the others.
pub fn check_room(bytes: usize) -> Result<(), Failure> {
    let [most, full] = [MOST_PERCENT, FULL_PERCENT].map(|percent| limit() / 100 * percent);
    if bytes > most {
        return Err(Kind::TooLarge.because(format_args!(
            "the request would take more than {} MB, which is {MOST_PERCENT}% of the node's [--memory-limit]; split it",
            most >> 20
        )));
    }
    if GAUGE.get().is_some_and(|exceeds| exceeds(full.saturating_sub(bytes))) {
        return Err(Kind::Rejected.because(format_args!(
            "the node's heap would pass {} MB, which is {FULL_PERCENT}% of its [--memory-limit]; nothing was done, so \
             send the request again",
            full >> 20
        )));
    }
    Ok(())
}

/// The size here of a budget whose full size is `bytes`.
pub fn scaled(bytes: usize) -> usize {
    scaled_to(limit(), bytes)
}

fn scaled_to(limit: usize, bytes: usize) -> usize {
    (bytes as u128 * limit.clamp(AMPLE / 16, AMPLE) as u128 / AMPLE as u128) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_shrinks_with_the_memory_but_neither_vanishes_nor_grows() {
        let megabytes = [0, 512, 2048, 1 << 20].map(|limit| scaled_to(limit << 20, 96 << 20) >> 20);
        assert_eq!(megabytes, [6, 24, 96, 96]);
    }
}
