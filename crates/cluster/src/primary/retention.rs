//! How much of the log stays after a flush.
//!
//! A request that is sent again is recognised by its batches in the log, on whichever copy is the primary by then.
//! So every copy keeps the operations of the last while, for longer than a request goes on being sent.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use crate::routing::RETRY_WINDOW;

const RETAINED_FOR: Duration = RETRY_WINDOW.saturating_mul(2);

/// Where the log has ended, and since when.
pub(super) struct Retention(VecDeque<(u64, Instant)>);

impl Retention {
    /// For a log that starts at `start`, all of which may be recent.
    pub(super) fn new(start: u64, now: Instant) -> Self {
        Self([(start, now)].into())
    }

    /// The first operation to keep.
    pub(super) fn start(&self) -> u64 {
        self.0[0].0
    }

    /// Notes the log's end, and lets go of what is old, or what `is_too_much` to keep from.
    pub(super) fn advance(&mut self, end: u64, now: Instant, is_too_much: impl Fn(u64) -> bool) {
        if self.0.back().is_some_and(|&(last, _)| last < end) {
            self.0.push_back((end, now));
        }
        while self.0.get(1).is_some_and(|&(_, since)| now > since + RETAINED_FOR || is_too_much(self.start())) {
            self.0.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_stay_until_they_are_old_or_too_many() {
        let (start, second) = (Instant::now(), Duration::from_secs(1));
        let mut retention = Retention::new(0, start);
        retention.advance(10, start + second, |_| false);
        retention.advance(20, start + RETAINED_FOR, |_| false);
        assert_eq!(retention.start(), 0);
        retention.advance(30, start + RETAINED_FOR + 2 * second, |_| false);
        assert_eq!(retention.start(), 10);
        retention.advance(30, start + RETAINED_FOR + 2 * second, |from| from < 20);
        assert_eq!(retention.start(), 20);
    }
}
