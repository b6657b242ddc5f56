//! Brings the claims that exist in line with the spec. A claim that may hold data is never deleted.

use kubernetes::{Phase, Storage};

use super::{Draft, Step, View};
use crate::observed::{Binding, Claim, Stage};
use crate::slot::Pool;

const REPLACE_VOLUMES: &str =
    "give every index a replica and, each time that health is green, delete one claim and its pod";

pub(super) fn follow_spec(view: &View, pool: &Pool, pods: u32, draft: &mut Draft) {
    let storage = &pool.storage(view.spec);
    let claims = view.observed.claims.range(pool.slot(0)..pool.slot(pods));
    for (slot, claim) in claims.filter(|(_, claim)| !claim.seen.terminating) {
        match claim.binding {
            Binding::Empty if has_wrong_class(view, storage, claim) && claim.is_ours => {
                // The StatefulSet makes a claim only along with a pod.
                let pod = view.observed.pods.get(slot).filter(|pod| matches!(pod.stage, Stage::Unscheduled(_)));
                draft.steps.push(Step::DeleteEmptyClaim(claim.seen.clone()));
                draft.steps.extend(pod.map(|pod| Step::ReplacePod(pod.seen.clone())));
            }
            Binding::Bound => follow_bound(view, storage, claim, draft),
            Binding::Empty | Binding::Lost => {}
        }
    }
}

/// The deletion of a claim cannot be called off, and shows nowhere else until the next restart empties the node.
pub(super) fn warn_of_deletions(view: &View, draft: &mut Draft) {
    for (slot, claim) in view.doomed() {
        let (name, pod) = (&claim.seen.name, view.pod_name(slot));
        let fix = match view.lost_with(slot) {
            Some(index) => format!("it has the only in-sync copy of a shard, so give index {} a replica", index.name),
            None => "delete that pod while health is green".to_owned(),
        };
        let message = format!("claim {name} is being deleted, and goes when pod {pod} stops: {fix}");
        draft.note(Phase::Blocked, "VolumeBeingDeleted", message);
    }
}

fn has_wrong_class(view: &View, storage: &Storage, claim: &Claim) -> bool {
    match &storage.class_name {
        Some(wanted) => claim.class.as_ref() != Some(wanted),
        None => claim.class.as_ref().is_some_and(|class| !view.observed.classes.contains_key(class)),
    }
}

fn follow_bound(view: &View, storage: &Storage, claim: &Claim, draft: &mut Draft) {
    let (name, size, class) = (&claim.seen.name, &storage.size.0.0, claim.class.as_deref().unwrap_or_default());
    if let Some(wanted) = storage.class_name.as_ref().filter(|wanted| *wanted != class) {
        let message = format!(
            "the volume of claim {name} is of class \"{class}\" and cannot change to \"{wanted}\": restore \
             storage.className, or {REPLACE_VOLUMES}"
        );
        return draft.note(Phase::Blocked, "StorageClassDiffers", message);
    }
    if claim.capacity.or(claim.requested) >= storage.size.count() {
        return;
    }
    let is_raised = claim.requested >= storage.size.count();
    if !is_raised && !view.observed.classes.get(class).is_some_and(|class| class.can_expand) {
        let message = format!(
            "claim {name} cannot grow to {size}: set allowVolumeExpansion on the StorageClass \"{class}\", or \
             {REPLACE_VOLUMES}"
        );
        draft.note(Phase::Blocked, "VolumeCannotGrow", message);
    } else if let Some(why) = claim.resize_error.as_ref().filter(|_| is_raised) {
        draft.note(Phase::Blocked, "VolumeCannotGrow", format!("claim {name} fails to grow to {size}: {why}"));
    } else {
        draft.steps.extend((!is_raised).then(|| Step::GrowClaim(claim.seen.clone(), storage.size.clone())));
        let message = format!("claim {name} is growing to {size}; if that lasts, see `kubectl describe pvc {name}`");
        draft.note(Phase::Updating, "GrowingVolumes", message);
    }
}
