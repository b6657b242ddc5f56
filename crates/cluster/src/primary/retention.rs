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

    /// Notes the log's end, lets go of what is old, and returns the new start. If what is kept is `excess` times as
    /// large as it may be, it also lets go of as many operations as bring it down to size, if all are alike.
    pub(super) fn advance(&mut self, end: u64, now: Instant, excess: f64) -> u64 {
        if self.0.back().is_some_and(|&(last, _)| last < end) {
            self.0.push_back((end, now));
        }
        let affordable = ((end - self.start()) as f64 / excess.max(1.0)) as u64;
        while self.0.get(1).is_some_and(|&(_, since)| now > since + RETAINED_FOR || end - self.start() > affordable) {
            self.0.pop_front();
        }
        self.start()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_stay_until_they_are_old_or_too_many() {
        let (start, second) = (Instant::now(), Duration::from_secs(1));
        let mut retention = Retention::new(0, start);
        assert_eq!(retention.advance(10, start + second, 0.5), 0);
        assert_eq!(retention.advance(20, start + RETAINED_FOR, 1.0), 0);
        assert_eq!(retention.advance(30, start + RETAINED_FOR + 2 * second, 0.0), 10);
        assert_eq!(retention.advance(30, start + RETAINED_FOR + 2 * second, 1.5), 20);
    }
}
