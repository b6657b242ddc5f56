//! Decides whether the shards can spare a node. Restarts and drains both go by this, and both draw on one budget.

use kubernetes::Phase;
use model::{IndexRecord, Shard, placement};

use super::view::wanted_copies;
use super::{Note, Sizes, View};
use crate::manifests::{Blueprint, Manifest};

/// The disruption budget, which lets one pod go if there is no [`exposure`].
pub(super) fn manifest(view: &View, blueprint: &Blueprint, sizes: &Sizes) -> Manifest {
    // Kubernetes counts a pod that is being scaled away as available, until it starts to end.
    let surplus = view.observed.pods.iter().filter(|(slot, pod)| !sizes.has(slot) && pod.is_ready());
    let pods = (sizes.slots().count() + surplus.count()) as u32;
    blueprint.disruption_budget(pods.saturating_sub(exposure(view).is_none().into()))
}

/// Why the shards cannot spare a node now, if they cannot. Copies that fit nowhere, and shards that are lost
/// already, hold nothing back.
pub(super) fn exposure(view: &View) -> Option<Note> {
    let note = |reason, why: String| Note::new(Phase::Updating, reason, why);
    let unconfirmed = || view.doubt.as_ref().map(|_| "not every node has confirmed the records".to_owned());
    if let Some(why) = view.blind_spot().or_else(unconfirmed) {
        return Some(note("WaitingForRecords", why));
    }
    if let Some((claim, index)) = view.doomed().find_map(|(slot, claim)| Some((claim, view.lost_with(slot)?))) {
        let why = format!("claim {} is being deleted, and index {} needs it", claim.seen.name, index.name);
        return Some(note("WaitingForCopies", why));
    }
    let (index, number, _) = view.shards().find(|&(index, _, shard)| is_exposed(view, index, shard))?;
    Some(note("WaitingForCopies", format!("a copy of shard {number} of index {} is not in sync", index.name)))
}

fn is_exposed(view: &View, index: &IndexRecord, shard: &Shard) -> bool {
    let serving = shard.copies.iter().filter(|copy| copy.in_sync && copy.is_available(&view.state.cluster)).count();
    let could_have_more = || {
        let objections = placement::objections(view.state, index, shard, view.observed.now_ms);
        objections.iter().any(|(_, objection)| objection.is_none())
    };
    (1..wanted_copies(index)).contains(&serving) && (serving < view.redundancy(index, shard) || could_have_more())
}
