//! How far a job has got, and how fast it may go.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use cluster::Outcome;
use model::{Failure, Kind};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::Item;
use crate::task::Work;

/// However low the rate, a batch waits no longer.
const MAX_PAUSE: Duration = Duration::from_secs(3600);

/// Documents a second. -1 sets no limit.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Rate(Option<f64>);

impl Rate {
    pub const UNLIMITED: Self = Self(None);

    fn share(self, slices: usize) -> Self {
        Self(self.0.map(|rate| rate / slices as f64))
    }
}

impl TryFrom<f64> for Rate {
    type Error = &'static str;

    fn try_from(rate: f64) -> Result<Self, Self::Error> {
        match rate {
            -1.0 | f64::INFINITY => Ok(Self::UNLIMITED),
            rate if rate > 0.0 => Ok(Self(Some(rate))),
            _ => Err("expected a number above 0, or -1 for no limit"),
        }
    }
}

impl From<Rate> for f64 {
    fn from(Rate(rate): Rate) -> Self {
        rate.unwrap_or(-1.0)
    }
}

/// The reply to a job that has run.
pub struct Report {
    /// The highest HTTP status of its failures.
    pub status: Option<u16>,
    pub json: Value,
}

pub(super) struct Progress {
    description: String,
    started: Instant,
    rate: watch::Sender<Rate>,
    slices: Mutex<Vec<Counts>>,
}

/// Of one slice.
#[derive(Default)]
pub(super) struct Counts {
    slice_id: Option<u64>,
    pub(super) total: u64,
    created: u64,
    updated: u64,
    deleted: u64,
    pub(super) noops: u64,
    indices: BTreeSet<Arc<str>>,
    batches: u64,
    version_conflicts: u64,
    pub(super) bulk_retries: u64,
    pub(super) search_retries: u64,
    pub(super) throttled: Duration,
    pub(super) throttled_until: Option<Instant>,
    pub(super) is_cancelled: bool,
    /// Of the batch that ended the slice, each with its index and id.
    failures: Vec<(String, String, Failure)>,
}

impl Counts {
    pub(super) fn written(&self) -> u64 {
        self.created + self.updated + self.deleted
    }

    /// Counts a batch, and returns whether the slice may go on.
    pub(super) fn record(&mut self, batch: Vec<Item>, proceeds_on_conflict: bool) -> bool {
        self.batches += 1;
        for item in batch {
            let is_written = item.result.as_ref().is_ok_and(|applied| applied.written.outcome != Outcome::Noop);
            self.indices.extend(is_written.then(|| item.index.clone()));
            match item.result.map(|applied| applied.written.outcome) {
                Ok(Outcome::Created) => self.created += 1,
                Ok(Outcome::Updated) => self.updated += 1,
                Ok(Outcome::Noop) => self.noops += 1,
                Ok(Outcome::Deleted | Outcome::NotFound) => self.deleted += 1,
                Err(failure) => {
                    let is_conflict = failure.kind == Kind::VersionConflict;
                    self.version_conflicts += u64::from(is_conflict);
                    if !(is_conflict && proceeds_on_conflict) {
                        self.failures.push((item.index.to_string(), item.id, failure));
                    }
                }
            }
        }
        self.failures.is_empty()
    }
}

impl Progress {
    pub(super) fn new(description: String, slice_ids: impl Iterator<Item = Option<u64>>, rate: Rate) -> Self {
        let slices = slice_ids.map(|slice_id| Counts { slice_id, ..Counts::default() }).collect();
        Self { description, started: Instant::now(), rate: watch::Sender::new(rate), slices: Mutex::new(slices) }
    }

    pub(super) fn of_slice<T>(&self, number: usize, change: impl FnOnce(&mut Counts) -> T) -> T {
        change(&mut self.slices.lock()[number])
    }

    /// Those that were written to.
    pub(super) fn indices(&self) -> BTreeSet<Arc<str>> {
        self.slices.lock().iter().flat_map(|counts| &counts.indices).cloned().collect()
    }

    pub(super) fn watch_rate(&self) -> watch::Receiver<Rate> {
        self.rate.subscribe()
    }

    /// How long one slice should take for so many documents.
    pub(super) fn time_for(&self, documents: usize) -> Duration {
        let slices = self.slices.lock().len();
        let seconds = self.rate.borrow().share(slices).0.map_or(0.0, |rate| documents as f64 / rate);
        Duration::from_secs_f64(seconds.min(MAX_PAUSE.as_secs_f64()))
    }

    pub(super) fn report(&self, unreported: &[&str]) -> Report {
        let slices = self.slices.lock();
        let failures = || slices.iter().flat_map(|counts| &counts.failures);
        let listed = failures().map(|(index, id, failure)| {
            let (status, kind) = failure.kind.class();
            json!({"index": index, "id": id, "cause": {"type": kind, "reason": failure.reason}, "status": status})
        });
        let mut json = Map::new();
        json.insert("took".into(), json!(self.started.elapsed().as_millis() as u64));
        json.insert("timed_out".into(), json!(false));
        json.extend(status(&slices, *self.rate.borrow(), unreported));
        json.insert("failures".into(), listed.collect());
        Report { status: failures().map(|(.., failure)| failure.kind.class().0).max(), json: json.into() }
    }
}

impl Work for Progress {
    fn description(&self) -> String {
        self.description.clone()
    }

    fn status(&self) -> Option<String> {
        Some(Value::from(status(&self.slices.lock(), *self.rate.borrow(), &[])).to_string())
    }

    fn rethrottle(&self, rate: Rate) {
        self.rate.send_replace(rate);
    }
}

/// The sum of some slices, and each of them if they are several.
fn status(slices: &[Counts], rate: Rate, unreported: &[&str]) -> Map<String, Value> {
    let sum = |count: fn(&Counts) -> u64| json!(slices.iter().map(count).sum::<u64>());
    let pause = slices.iter().filter_map(|it| it.throttled_until).min().map(|until| until - Instant::now());
    let of_one = |one| Value::from(status(std::slice::from_ref(one), rate.share(slices.len()), unreported));
    let members = [
        ("slice_id", json!(slices[0].slice_id.filter(|_| slices.len() == 1))),
        ("total", sum(|it| it.total)),
        ("updated", sum(|it| it.updated)),
        ("created", sum(|it| it.created)),
        ("deleted", sum(|it| it.deleted)),
        ("batches", sum(|it| it.batches)),
        ("version_conflicts", sum(|it| it.version_conflicts)),
        ("noops", sum(|it| it.noops)),
        ("retries", json!({"bulk": sum(|it| it.bulk_retries), "search": sum(|it| it.search_retries)})),
        ("throttled_millis", sum(|it| it.throttled.as_millis() as u64)),
        ("requests_per_second", json!(rate)),
        ("canceled", json!(slices.iter().any(|it| it.is_cancelled).then_some("by user request"))),
        ("throttled_until_millis", json!(pause.unwrap_or_default().as_millis() as u64)),
        ("slices", if slices.len() > 1 { slices.iter().map(of_one).collect() } else { Value::Null }),
    ];
    let shown = members.into_iter().filter(|(name, value)| !value.is_null() && !unreported.contains(name));
    shown.map(|(name, value)| (name.to_owned(), value)).collect()
}
