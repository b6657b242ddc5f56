//! Brings the claims that exist in line with the spec. A claim that may hold data is never deleted.

use kubernetes::Phase;

use super::{Draft, Note, Step, View};
use crate::observed::{Binding, Claim, Stage};

const REPLACE_VOLUMES: &str =
    "give every index a replica and, each time that health is green, delete one claim and its pod";

pub(super) fn follow_spec(view: &View, pods: u32, draft: &mut Draft) {
    for (ordinal, claim) in view.observed.claims.range(..pods).filter(|(_, claim)| !claim.seen.terminating) {
        match claim.binding {
            Binding::Empty if has_wrong_class(view, claim) && claim.is_ours => {
                // The StatefulSet makes a claim only along with a pod.
                let pod = view.observed.pods.get(ordinal).filter(|pod| matches!(pod.stage, Stage::Unscheduled(_)));
                draft.steps.push(Step::DeleteEmptyClaim(claim.seen.clone()));
                draft.steps.extend(pod.map(|pod| Step::ReplacePod(pod.seen.clone())));
            }
            Binding::Bound => follow_bound(view, claim, draft),
            Binding::Empty | Binding::Lost => {}
        }
    }
}

fn has_wrong_class(view: &View, claim: &Claim) -> bool {
    match &view.spec.storage.class_name {
        Some(wanted) => claim.volume.class.as_ref() != Some(wanted),
        None => claim.volume.class.as_ref().is_some_and(|class| !view.observed.classes.contains_key(class)),
    }
}

fn follow_bound(view: &View, claim: &Claim, draft: &mut Draft) {
    let (storage, name) = (&view.spec.storage, &claim.seen.name);
    let class = claim.volume.class.as_deref().unwrap_or_default();
    if let Some(wanted) = storage.class_name.as_ref().filter(|wanted| *wanted != class) {
        let message = format!(
            "the volume of claim {name} is of class \"{class}\" and cannot change to \"{wanted}\": restore \
             spec.storage.className, or {REPLACE_VOLUMES}"
        );
        draft.notes.push(Note::new(Phase::Blocked, "StorageClassDiffers", message));
    } else if claim.volume.bytes < storage.size.count() {
        if view.observed.classes.get(class).is_some_and(|class| class.can_expand) {
            draft.steps.push(Step::GrowClaim(claim.seen.clone(), storage.size.clone()));
        } else {
            let message = format!(
                "claim {name} cannot grow to {}: set allowVolumeExpansion on the StorageClass \"{class}\", or \
                 {REPLACE_VOLUMES}",
                storage.size.0.0
            );
            draft.notes.push(Note::new(Phase::Blocked, "VolumeCannotGrow", message));
        }
    }
}
