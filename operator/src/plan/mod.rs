//! Decides what to do about one cluster, without I/O, clock or randomness.
//!
//! Waiting is a plan too: whatever holds a change back leaves a [`Note`], which the status shows.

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

use kubernetes::{Bytes, Phase, SearchCluster, SearchClusterStatus};
use model::{ClusterId, ClusterRecord, CopyId, IndexRecord, Key, State, placement};

pub(crate) use self::status::status_after_failure;
use self::view::View;
use crate::manifests::{Blueprint, Manifest, Part};
use crate::observed::{Existing, Observed, Seen, Volume};

#[derive(Debug)]
pub(crate) struct Plan {
    /// No step relies on the success of a write of a record, or of a deletion, before it.
    pub(crate) steps: Vec<Step>,
    pub(crate) status: SearchClusterStatus,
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
    let Some(state) = &observed.state else { return found(cluster, observed, new_id) };
    let view = View::new(cluster, observed, state);
    let mut draft = Draft::default();

    let size = scale::size(&view, &mut draft);
    let record = members::revise(&view, &state.cluster, size);
    if record != *state.cluster {
        draft.steps.push(Step::WriteCluster { counter: state.counter(Key::Cluster), record });
    } else if !record.members.is_empty() {
        // A record without members may be standing in for one that the nodes have yet to write back.
        let placed = placement::place_all(state, observed.now_ms, &mut || CopyId(new_id()));
        let write = |record: IndexRecord| Step::WriteIndex { counter: state.counter(Key::Index(record.id)), record };
        draft.steps.extend(placed.into_iter().map(write));
    }

    let may_disrupt = roll::exposure(&view).is_none();
    let blueprint = Blueprint { cluster, id: state.cluster.id, default_image, pods: size.pods, may_disrupt };
    if build(&view, &blueprint, &mut draft) {
        storage::follow_spec(&view, size.pods, &mut draft);
        roll::roll(&view, size.pods, &mut draft);
    }
    Plan { status: status::status(&view, size.pods, draft.notes), steps: draft.steps }
}

/// Creates the cluster record. All else waits for the next pass, which sees whose record won.
fn found(cluster: &SearchCluster, observed: &Observed, new_id: &mut dyn FnMut() -> u128) -> Plan {
    let id = observed.claims.values().find_map(|claim| claim.volume.cluster).unwrap_or_else(|| ClusterId(new_id()));
    let name = cluster.metadata.name.clone().unwrap_or_default();
    let state = State::new(ClusterRecord::new(id, name, cluster.spec.index_defaults.into()));
    let view = View::new(cluster, observed, &state);
    let size = scale::size(&view, &mut Draft::default());
    let record = members::revise(&view, &state.cluster, size);
    Plan {
        steps: vec![Step::WriteCluster { counter: 0, record }],
        status: status::status(&view, size.pods, Vec::new()),
    }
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
    let volume = Volume::new(&storage.size, storage.class_name.clone(), Some(blueprint.id));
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
