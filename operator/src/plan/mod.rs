//! Decides what to do about one cluster, without I/O, clock or randomness.
//!
//! Waiting is a plan too: whatever holds a change back leaves a [`Note`], which the status shows.

mod doubt;
mod members;
mod pods;
mod roll;
mod scale;
mod status;
mod storage;
#[cfg(test)]
mod tests;
mod view;
#[cfg(test)]
mod world;

use std::fmt;
use std::time::Duration;

use kubernetes::{Bytes, Phase, SearchCluster, SearchClusterStatus};
use model::{ClusterId, ClusterRecord, CopyId, IndexRecord, Key, State, placement};

use self::scale::Size;
pub(crate) use self::status::status_after_failure;
use self::view::View;
use crate::manifests::{Blueprint, Manifest, Part};
use crate::observed::{Existing, Observed, Seen, Volume};

/// How soon a node is asked again while the records are in doubt.
const ASK_AGAIN: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) struct Plan {
    /// No step relies on the success of a write of a record, or of a deletion, before it.
    pub(crate) steps: Vec<Step>,
    pub(crate) status: SearchClusterStatus,
    /// When something is due that no watch will report.
    pub(crate) recheck: Option<Duration>,
}

#[derive(Debug)]
pub(crate) enum Step {
    /// `counter` is that of the record that was observed.
    WriteCluster {
        counter: u64,
        record: ClusterRecord,
    },
    WriteIndex {
        counter: u64,
        record: IndexRecord,
    },
    Apply(Manifest),
    /// Deletes the StatefulSet and leaves its pods running, since its claim template cannot be changed.
    OrphanPods(Seen),
    GrowClaim(Seen, Bytes),
    DeleteEmptyClaim(Seen),
    ReplacePod(Seen),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WriteCluster { counter: 0, .. } => write!(f, "create the cluster record"),
            Self::WriteCluster { .. } => write!(f, "update the cluster record"),
            Self::WriteIndex { record, .. } => write!(f, "place the shards of {}", record.name),
            Self::Apply(manifest) => write!(f, "apply {} {}", manifest.part.resource().kind, manifest.name),
            Self::OrphanPods(set) => write!(f, "delete StatefulSet {} and keep its pods", set.name),
            Self::GrowClaim(claim, size) => write!(f, "grow claim {} to {}", claim.name, size.0.0),
            Self::DeleteEmptyClaim(claim) => write!(f, "delete the empty claim {}", claim.name),
            Self::ReplacePod(pod) => write!(f, "replace pod {}", pod.name),
        }
    }
}

/// Something that the operator is doing or waiting for, in words for the cluster's owner.
#[derive(Clone, Debug)]
struct Note {
    phase: Phase,
    reason: &'static str,
    message: String,
}

impl Note {
    fn new(phase: Phase, reason: &'static str, message: impl Into<String>) -> Self {
        Self { phase, reason, message: message.into() }
    }
}

#[derive(Default)]
struct Draft {
    steps: Vec<Step>,
    notes: Vec<Note>,
}

/// `new_id` gives a number that has never been used.
pub(crate) fn plan(
    cluster: &SearchCluster,
    observed: &Observed,
    default_image: &str,
    new_id: &mut dyn FnMut() -> u128,
) -> Plan {
    let unfounded = || {
        let name = cluster.metadata.name.clone().unwrap_or_default();
        State::new(ClusterRecord::new(ClusterId(new_id()), name, cluster.spec.index_defaults.into()))
    };
    let state = observed.state.clone().unwrap_or_else(unfounded);
    let view = View::new(cluster, observed, &state);
    let mut draft = Draft::default();
    draft.notes.extend(view.doubt.and_then(|doubt| doubt.note(view.name)));

    let size = scale::size(&view, &mut draft);
    if view.doubt.is_none() {
        draft.steps.extend(write_records(&view, size, new_id));
    }
    let may_disrupt = roll::exposure(&view).is_none();
    if build(&view, &Blueprint { cluster, default_image, pods: size.pods, may_disrupt }, &mut draft) {
        storage::follow_spec(&view, size.pods, &mut draft);
        roll::roll(&view, size.pods, &mut draft);
    }
    let recheck = view.doubt.map(|_| ASK_AGAIN).or_else(|| next_replacement(&view));
    Plan { status: status::status(&view, size.pods, draft.notes), steps: draft.steps, recheck }
}

/// Founds the cluster or revises its record; or, if that is as it should be, places the shards.
fn write_records(view: &View, size: Size, new_id: &mut dyn FnMut() -> u128) -> Vec<Step> {
    let state = view.state;
    let record = members::revise(view, &state.cluster, size);
    if view.observed.state.is_none() || record != *state.cluster {
        return vec![Step::WriteCluster { counter: state.counter(Key::Cluster), record }];
    }
    let placed = placement::place_all(state, view.observed.now_ms, &mut || CopyId(new_id()));
    let write = |record: IndexRecord| Step::WriteIndex { counter: state.counter(Key::Index(record.id)), record };
    placed.into_iter().map(write).collect()
}

/// How soon some copy has waited long enough for a node that is down.
fn next_replacement(view: &View) -> Option<Duration> {
    let copies = view.shards().flat_map(|(index, _, shard)| shard.copies.iter().map(move |copy| (index, copy)));
    copies
        .filter_map(|(index, copy)| placement::delay_left(&view.state.cluster, index, copy, view.observed.now_ms))
        .min()
}

/// Applies the objects that have changed. Returns whether the StatefulSet is as it should be already.
fn build(view: &View, blueprint: &Blueprint, draft: &mut Draft) -> bool {
    let observed = view.observed;
    if let Some((part, _)) = observed.parts.iter().find(|(_, existing)| **existing == Existing::Foreign) {
        let (kind, name) = (part.resource().kind, part.name(view.name));
        let message =
            format!("the {kind} {name} belongs to something else: delete it, or give this cluster another name");
        draft.notes.push(Note::new(Phase::Blocked, "NameTaken", message));
        return false;
    }

    let storage = &view.spec.storage;
    let volume = Volume::new(&storage.size, storage.class_name.clone());
    let obsolete = observed.set.as_ref().filter(|set| set.seen.terminating || set.volume != volume);
    draft.steps.extend(obsolete.filter(|set| !set.seen.terminating).map(|set| Step::OrphanPods(set.seen.clone())));

    let mut set_is_current = obsolete.is_none();
    for part in Part::ALL.into_iter().filter(|&part| part != Part::StatefulSet || obsolete.is_none()) {
        let manifest = blueprint.render(part);
        if observed.parts.get(&part) != Some(&Existing::Ours(manifest.digest.clone())) {
            set_is_current &= part != Part::StatefulSet;
            draft.steps.push(Step::Apply(manifest));
        }
    }
    if observed.set.is_some() && !set_is_current {
        draft.notes.push(Note::new(Phase::Updating, "ApplyingSpec", "the StatefulSet is being brought up to date"));
    }
    set_is_current
}
