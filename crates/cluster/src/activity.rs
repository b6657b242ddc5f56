//! Counts and times the work of each shard copy, since it started on this node.
//!
//! Whatever a copy counts, its node counts too, so that a node's totals do not fall when a copy leaves it.

use std::ops::AddAssign;
use std::sync::Arc;
use std::time::Duration;

use engine::{Outcome, Written};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::Result;

/// One kind of work.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// How often it has ended.
    pub total: u64,
    pub time: Duration,
    /// How often it is under way, where that is followed.
    pub current: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    /// Only a primary indexes.
    pub indexed: Tally,
    pub deleted: Tally,
    pub failed_writes: u64,
    pub noop_updates: u64,
    /// Gets that found their document.
    pub found: Tally,
    pub missing: Tally,
    /// Passes of a search over the copy.
    pub queries: Tally,
    pub fetches: Tally,
    pub refreshes: Tally,
    pub flushes: Tally,
    pub merges: Tally,
    /// The size of the segments that went into merges.
    pub merged_bytes: u64,
}

impl Tally {
    pub fn add(&mut self, count: u64, time: Duration) {
        self.total += count;
        self.time += time;
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.add(other.total, other.time);
        self.current += other.current;
    }
}

impl AddAssign for Activity {
    fn add_assign(&mut self, other: Self) {
        self.indexed += other.indexed;
        self.deleted += other.deleted;
        self.failed_writes += other.failed_writes;
        self.noop_updates += other.noop_updates;
        self.found += other.found;
        self.missing += other.missing;
        self.queries += other.queries;
        self.fetches += other.fetches;
        self.refreshes += other.refreshes;
        self.flushes += other.flushes;
        self.merges += other.merges;
        self.merged_bytes += other.merged_bytes;
    }
}

impl Activity {
    /// The writes of one request, which share the time that they took together.
    fn of_writes<'a>(results: impl Iterator<Item = &'a Result<Written>>, time: Duration) -> Self {
        let mut activity = Self::default();
        for result in results {
            *match result.as_ref().map(|written| written.outcome) {
                Ok(Outcome::Created | Outcome::Updated) => &mut activity.indexed.total,
                Ok(Outcome::Deleted | Outcome::NotFound) => &mut activity.deleted.total,
                Ok(Outcome::Noop) => &mut activity.noop_updates,
                Err(_) => &mut activity.failed_writes,
            } += 1;
        }
        let applied = (activity.indexed.total + activity.deleted.total).max(1);
        for tally in [&mut activity.indexed, &mut activity.deleted] {
            tally.time = time.mul_f64(tally.total as f64 / applied as f64);
        }
        activity
    }
}

/// Where a copy's work is counted. Cheap to clone.
#[derive(Clone, Default)]
pub struct Meter {
    copy: Arc<Mutex<Activity>>,
    node: Arc<Mutex<Activity>>,
}

/// Work that is under way until this is dropped.
pub struct Timing<'a> {
    meter: &'a Meter,
    tally: fn(&mut Activity) -> &mut Tally,
    started: Instant,
}

impl Meter {
    /// That of another copy on the same node.
    pub(crate) fn sibling(&self) -> Self {
        Self { copy: Arc::default(), node: Arc::clone(&self.node) }
    }

    pub fn note(&self, change: impl Fn(&mut Activity)) {
        change(&mut self.copy.lock());
        change(&mut self.node.lock());
    }

    #[must_use]
    pub fn begin(&self, tally: fn(&mut Activity) -> &mut Tally) -> Timing<'_> {
        self.note(|activity| tally(activity).current += 1);
        Timing { meter: self, tally, started: Instant::now() }
    }

    pub(crate) fn note_writes<'a>(&self, results: impl Iterator<Item = &'a Result<Written>>, time: Duration) {
        let writes = Activity::of_writes(results, time);
        self.note(|activity| *activity += writes);
    }

    pub(crate) fn note_get(&self, is_found: bool, time: Duration) {
        self.note(|activity| if is_found { activity.found.add(1, time) } else { activity.missing.add(1, time) });
    }

    pub(crate) fn of_copy(&self) -> Activity {
        *self.copy.lock()
    }

    pub(crate) fn of_node(&self) -> Activity {
        *self.node.lock()
    }
}

impl Drop for Timing<'_> {
    fn drop(&mut self) {
        let time = self.started.elapsed();
        self.meter.note(|activity| {
            let tally = (self.tally)(activity);
            tally.current -= 1;
            tally.add(1, time);
        });
    }
}
