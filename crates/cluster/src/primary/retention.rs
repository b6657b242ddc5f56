//! How much of the log stays after a flush.
//!
//! A request that is sent again is recognised by its batches in the log, on whichever copy is the primary by then.
//! So every copy keeps the operations of the last while, for longer than a request goes on being sent. Under a
//! load that makes those too many, a request from before what is kept is refused. Each copy notes on its disk
//! how recent the operations that it lets go of may be, so that the next primary refuses that request too.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use engine::{Checkpoint, ShardStore};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::routing::RETRY_WINDOW;

const RETAINED_FOR: Duration = RETRY_WINDOW.saturating_mul(2);

/// What a copy keeps of its log when it makes a checkpoint durable.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub(super) from: u64,
    /// The least age of the operations before that, if a request may be as old. Nodes do not share a clock.
    horizon: Option<Duration>,
}

impl Kept {
    /// `told_ms` is when this node learned what to keep.
    pub(crate) fn persist(
        self,
        store: &ShardStore,
        checkpoint: &Arc<Checkpoint>,
        told_ms: u64,
    ) -> Result<(), engine::Error> {
        if let Some(age) = self.horizon {
            store.raise_horizon(told_ms.saturating_sub(age.as_millis() as u64))?;
        }
        store.persist(checkpoint, self.from)
    }
}

pub(super) struct Retention {
    /// Where the log has ended, and since when.
    ends: VecDeque<(u64, Instant)>,
    /// No operation that it has let go of is younger than this.
    horizon: Option<Instant>,
}

impl Retention {
    /// For a log that starts at `start`, all of which may be recent. What came before is at least `horizon` old.
    pub(super) fn new(start: u64, horizon: Option<Duration>, now: Instant) -> Self {
        Self { ends: [(start, now)].into(), horizon: horizon.and_then(|age| now.checked_sub(age)) }
    }

    pub(super) fn kept(&self, now: Instant) -> Kept {
        Kept { from: self.start(), horizon: self.horizon.map(|at| now - at).filter(|&age| age < RETAINED_FOR) }
    }

    /// The first operation to keep.
    pub(super) fn start(&self) -> u64 {
        self.ends[0].0
    }

    /// Whether it has let go of no operation as young as `age`.
    pub(super) fn reaches(&self, age: Duration, now: Instant) -> bool {
        self.horizon.is_none_or(|horizon| now > horizon + age)
    }

    /// Notes the log's end, lets go of what is old, and returns the new start. If what is kept is `excess` times as
    /// large as it may be, it also lets go of as many operations as bring it down to size, if all are alike.
    pub(super) fn advance(&mut self, end: u64, now: Instant, excess: f64) -> u64 {
        if self.ends.back().is_some_and(|&(last, _)| last < end) {
            self.ends.push_back((end, now));
        }
        let affordable = ((end - self.start()) as f64 / excess.max(1.0)) as u64;
        while let Some(&(_, since)) = self.ends.get(1)
            && (now > since + RETAINED_FOR || end - self.start() > affordable)
        {
            self.ends.pop_front();
            self.horizon = Some(since);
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
        let mut retention = Retention::new(0, None, start);
        assert_eq!(retention.advance(10, start + second, 0.5), 0);
        assert_eq!(retention.advance(20, start + RETAINED_FOR, 1.0), 0);
        assert_eq!(retention.advance(30, start + RETAINED_FOR + 2 * second, 0.0), 10);
        assert_eq!(retention.advance(30, start + RETAINED_FOR + 2 * second, 1.5), 20);
        assert!(retention.reaches(second, start + RETAINED_FOR + 2 * second));
        assert!(!retention.reaches(2 * second, start + RETAINED_FOR + 2 * second));
    }
}
