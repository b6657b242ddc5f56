//! How far a copy has got in catching up, and the limit on how fast it may.

use std::collections::BTreeMap;
use std::time::Duration;

use engine::SegmentFile;
use model::NodeId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep_until};

/// A copy's latest way into the in-sync set, since it started or last fell out of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recovery {
    /// The primary that it catches up from. `None` if it needed only its own disk.
    pub source: Option<NodeId>,
    /// Milliseconds since the Unix epoch.
    pub started_ms: u64,
    pub finished_ms: Option<u64>,
    /// The files that it lacked.
    pub files: u64,
    pub files_fetched: u64,
    pub bytes: u64,
    pub bytes_fetched: u64,
    /// The files that it needed and had.
    pub files_reused: u64,
    pub bytes_reused: u64,
    /// The operations that it took from the primary's log.
    pub operations: u64,
}

#[derive(Default)]
pub(super) struct Tracker {
    summary: Recovery,
    /// Each file that it needs, with the bytes that have come if it lacked the file.
    files: BTreeMap<SegmentFile, Option<u64>>,
}

impl Tracker {
    pub(super) fn new(now_ms: u64) -> Self {
        Self { summary: Recovery { started_ms: now_ms, ..Recovery::default() }, files: BTreeMap::new() }
    }

    pub(super) fn is_running(&self) -> bool {
        self.summary.finished_ms.is_none()
    }

    /// Ends the recovery, or starts another, as the copy becomes current or stops being so.
    pub(super) fn note_current(&mut self, is_current: bool, now_ms: u64) {
        match (self.is_running(), is_current) {
            (true, true) => self.summary.finished_ms = Some(now_ms),
            (false, false) => *self = Self::new(now_ms),
            _ => {}
        }
    }

    pub(super) fn note_log(&mut self, source: NodeId, operations: u64) {
        if self.is_running() {
            self.summary.source = Some(source);
            self.summary.operations += operations;
        }
    }

    pub(super) fn note_needed(&mut self, file: SegmentFile, is_held: bool) {
        if self.is_running() {
            self.files.entry(file).or_insert((!is_held).then_some(0));
        }
    }

    pub(super) fn note_fetched(&mut self, file: SegmentFile, bytes: u64) {
        self.files.entry(file).and_modify(|fetched| *fetched = Some(bytes));
    }

    pub(super) fn summary(&self) -> Recovery {
        let mut summary = self.summary.clone();
        for (file, fetched) in &self.files {
            let Some(fetched) = *fetched else {
                summary.files_reused += 1;
                summary.bytes_reused += file.bytes;
                continue;
            };
            summary.files += 1;
            summary.files_fetched += u64::from(fetched == file.bytes);
            summary.bytes += file.bytes;
            summary.bytes_fetched += fetched;
        }
        summary
    }
}

/// Spaces out what all of a node's recovering copies take in.
#[derive(Default)]
pub(crate) struct Throttle {
    busy_until: Mutex<Option<Instant>>,
}

impl Throttle {
    /// Waits for as long as `bytes` take at `rate` bytes a second, after those of earlier callers.
    pub(super) async fn pass(&self, bytes: u64, rate: u64) {
        let until = {
            let mut busy_until = self.busy_until.lock();
            let start = busy_until.map_or(Instant::now(), |until| until.max(Instant::now()));
            *busy_until.insert(start + Duration::from_secs_f64(bytes as f64 / rate as f64))
        };
        sleep_until(until).await;
    }
}
