//! Decides what to do about one cluster, without I/O, clock or randomness.
//!
//! Waiting is a plan too: whatever holds a change back leaves a [`Note`], which the status shows.

mod budget;
mod doubt;
mod events;
mod members;
mod objects;
mod outdated;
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

pub(crate) use self::events::{Event, transitions};
use self::objects::Revisions;
use self::outdated::Outdated;
use self::scale::Sizes;
pub(crate) use self::status::status_after_failure;
use self::view::View;
use crate::manifests::{Blueprint, Manifest, Part};
use crate::observed::{Observed, Seen};

/// How soon a node is asked again while the records are in doubt, or a faulty Secret is read again.
const ASK_AGAIN: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) struct Plan {
    /// A step relies on no earlier one but [`Step::Apply`].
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
    /// Deletes the StatefulSet and leaves its pods running, since its claim template cannot be changed. It does
    /// so only if the API server would take this one instead.
    OrphanPods(Seen, Manifest),
    /// Deletes the StatefulSet of a pool that has left the spec, and its pods, which hold no copy.
    DeleteEmptySet(Seen),
    GrowClaim(Seen, Bytes),
    DeleteEmptyClaim(Seen),
    /// Restarts a pod that serves. It draws on the disruption budget, and so cannot coincide with a drain.
    EvictPod(Seen),
    ReplacePod(Seen),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WriteCluster { counter: 0, .. } => write!(f, "create the cluster record"),
            Self::WriteCluster { .. } => write!(f, "update the cluster record"),
            Self::WriteIndex { record, .. } => write!(f, "place the shards of {}", record.name),
            Self::Apply(manifest) => write!(f, "apply {} {}", manifest.part.resource().kind, manifest.name),
            Self::OrphanPods(set, _) => write!(f, "delete StatefulSet {} and keep its pods", set.name),
            Self::DeleteEmptySet(set) => write!(f, "delete StatefulSet {}, whose nodes are empty", set.name),
            Self::EvictPod(pod) => write!(f, "restart pod {}", pod.name),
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

    fn is_under_way(&self) -> bool {
        matches!(self.phase, Phase::Scaling | Phase::Updating)
    }
}

#[derive(Default)]
struct Draft {
    steps: Vec<Step>,
    notes: Vec<Note>,
}

impl Draft {
    fn note(&mut self, phase: Phase, reason: &'static str, message: impl Into<String>) {
        self.notes.push(Note::new(phase, reason, message));
    }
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
    let blueprint = Blueprint { cluster, default_image };
    let mut draft = Draft::default();

    let (sizes, outdated) = if cluster.spec.paused {
        hold(&view, &blueprint, &mut draft)
    } else {
        act(&view, &blueprint, new_id, &mut draft)
    };
    let faults = || observed.secret_faults.mounted.iter().chain(&observed.secret_faults.others);
    faults().for_each(|fault| draft.note(Phase::Blocked, "BadSecret", fault));
    let recheck = (view.doubt.is_some() || faults().next().is_some()).then_some(ASK_AGAIN);
    let recheck = recheck.or_else(|| next_replacement(&view));
    Plan { status: status::status(&view, &sizes, outdated, &draft), steps: draft.steps, recheck }
}

/// Returns the sizes of the pools, and the note on the pods that are due for a restart if any are.
fn act(
    view: &View,
    blueprint: &Blueprint,
    new_id: &mut dyn FnMut() -> u128,
    draft: &mut Draft,
) -> (Sizes, Option<Note>) {
    draft.notes.extend(view.doubt.as_ref().and_then(|doubt| doubt.note(view.name)));
    storage::warn_of_deletions(view, draft);
    let sizes = scale::sizes(view, draft);
    if view.doubt.is_none() {
        draft.steps.extend(write_records(view, &sizes, new_id));
    }
    let revisions = objects::build(view, blueprint, &sizes, draft);
    for pool in revisions.keys().filter(|pool| pool.nodes(view.spec).is_some()) {
        storage::follow_spec(view, pool, sizes.of(pool).pods, draft);
    }
    let outdated = Outdated::find(view, blueprint, &sizes, &revisions);
    roll::roll(view, &sizes, &outdated, draft);
    (sizes, outdated.note(view))
}

/// The budget goes on following the shards, or a drain could take the last copy of one.
fn hold(view: &View, blueprint: &Blueprint, draft: &mut Draft) -> (Sizes, Option<Note>) {
    let sizes = Sizes::unchanged(view);
    if view.observed.parts.contains_key(&Part::DisruptionBudget) {
        objects::apply(view, budget::manifest(view, blueprint, &sizes), draft);
    }
    let message = "spec.paused is set, so no pod is added, removed or restarted, and no copy is replaced or moved";
    draft.note(Phase::Paused, "Paused", message);
    let outdated = Outdated::find(view, blueprint, &sizes, &Revisions::new()).note(view);
    (sizes, outdated)
}

/// Founds the cluster or revises its record; or, if that is as it should be, places the shards.
fn write_records(view: &View, sizes: &Sizes, new_id: &mut dyn FnMut() -> u128) -> Vec<Step> {
    let state = view.state;
    let record = members::revise(view, &state.cluster, sizes);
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
