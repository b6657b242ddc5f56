//! How far an index has come through its lifecycle policy.
//!
//! It is part of the index's record, so the swap that changes a setting for a policy also notes that it has.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{IndexRecord, Unknown};

/// In the order in which an index passes them. It never goes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Hot,
    Warm,
    Cold,
    Frozen,
    Delete,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// That of the last action which ran or failed.
    pub phase: Phase,
    /// When the first action of the phase did, in milliseconds since the Unix epoch.
    pub phase_ms: u64,
    /// When the last one did.
    pub step_ms: u64,
    /// The actions of the phase that have run.
    pub done: BTreeSet<String>,
    pub setback: Option<Setback>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// An action that has failed, and is tried again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setback {
    pub action: String,
    /// Elasticsearch's name for the error.
    pub kind: String,
    pub reason: String,
}

impl IndexRecord {
    pub fn note_done(&mut self, phase: Phase, action: &str, now_ms: u64) {
        let progress = self.progress_in(phase, now_ms);
        progress.done.insert(action.to_owned());
        (progress.step_ms, progress.setback) = (now_ms, None);
    }

    /// The same setback again changes nothing, and so costs no swap.
    pub fn note_setback(&mut self, phase: Phase, setback: Setback, now_ms: u64) {
        let progress = self.progress_in(phase, now_ms);
        if progress.setback.as_ref() != Some(&setback) {
            (progress.step_ms, progress.setback) = (now_ms, Some(setback));
        }
    }

    fn progress_in(&mut self, phase: Phase, now_ms: u64) -> &mut Progress {
        self.progress.take_if(|progress| progress.phase != phase);
        self.progress.get_or_insert_with(|| Progress {
            phase,
            phase_ms: now_ms,
            step_ms: now_ms,
            done: BTreeSet::new(),
            setback: None,
            unknown: Unknown::new(),
        })
    }
}
