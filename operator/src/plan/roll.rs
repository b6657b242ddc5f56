//! Replaces the pods that are outdated, one at a time. Each reason to wait has a name, which the status shows.

use kubernetes::Phase;

use super::status::UP_TO_DATE;
use super::{Draft, Note, Outdated, Sizes, Step, View, budget};
use crate::observed::{Pod, Stage};
use crate::slot::Slot;

pub(super) fn roll(view: &View, sizes: &Sizes, outdated: &Outdated, draft: &mut Draft) {
    if outdated.count == 0 {
        return retry_repelled(view, draft);
    }
    let (reason, doing) = match next_steps(view, sizes, outdated) {
        Ok(steps) => {
            let doing = steps.iter().map(Step::to_string).collect::<Vec<_>>().join(", ");
            draft.steps.extend(steps);
            ("Restarting", format!("about to {doing}"))
        }
        Err(obstacle) => (obstacle.reason, format!("waiting, since {}", obstacle.message)),
    };
    let message = format!("{} of {} pods run an outdated spec: {doing}", outdated.count, sizes.slots().count());
    draft.note(Phase::Updating, reason, message);
}

fn next_steps(view: &View, sizes: &Sizes, outdated: &Outdated) -> Result<Vec<Step>, Note> {
    let wait = |reason, why: &str| Note::new(Phase::Updating, reason, why);
    let last = outdated.due.last().ok_or_else(|| wait("ApplyingSpec", "their StatefulSet has yet to change"))?;
    if view.cluster.condition(UP_TO_DATE).is_none_or(|condition| condition.status != "False") {
        return Err(wait("Announcing", "the status has yet to say why"));
    }

    // A broken pod goes without asking for health, or a bad image could never be undone.
    let broken = outdated.due.iter().filter(|pod| !pod.is_ready() && !pod.seen.terminating);
    let broken = broken.filter(|pod| !holds_last_copy(view, pod) && !is_better_off_old(view, outdated, pod));
    let broken: Vec<_> = broken.map(|pod| Step::ReplacePod(pod.seen.clone())).collect();
    if !broken.is_empty() {
        return Ok(broken);
    }

    let absent: Vec<_> = sizes.slots().filter(|slot| !view.serves(slot)).collect();
    if let Some(slot) = absent.iter().find(|slot| !never_fitted(view, slot)) {
        return Err(wait("WaitingForPod", &format!("{} does not serve", view.pod_name(slot))));
    }
    budget::exposure(view).map_or(Ok(()), Err)?;
    if !absent.is_empty() {
        // The budget counts those pods as missing, so it lets no drain in either.
        Ok(vec![Step::ReplacePod(last.seen.clone())])
    } else if view.observed.may_evict {
        Ok(vec![Step::EvictPod(last.seen.clone())])
    } else {
        Err(wait("WaitingForBudget", &format!("the PodDisruptionBudget {} allows no eviction yet", view.name)))
    }
}

/// Whether its volume would go with it, and perhaps the only copy of a shard.
fn holds_last_copy(view: &View, pod: &Pod) -> bool {
    let mut doomed = view.doomed().filter(|(slot, _)| view.pod_name(slot) == pod.seen.name);
    doomed.any(|(slot, _)| view.lost_with(slot).is_some() || view.blind_spot().is_some())
}

/// A pod that may yet come back as it is must not get a spec on which another is stuck.
fn is_better_off_old(view: &View, outdated: &Outdated, pod: &Pod) -> bool {
    let mut others = view.observed.pods.values().filter(|other| outdated.due.iter().all(|due| due.seen != other.seen));
    matches!(pod.stage, Stage::Starting | Stage::Crashing(_)) && others.any(|other| other.stage.is_stuck())
}

/// An outdated pod may be the very thing, by its anti-affinity or its requests, that keeps a new node off a host.
///
/// A pod that is one too many by its own rule is another matter: it would take the first host that a restart frees.
fn never_fitted(view: &View, slot: &Slot) -> bool {
    let stage = view.observed.pods.get(slot).map(|pod| &pod.stage);
    !view.members.contains_key(slot)
        && matches!(stage, Some(Stage::Unscheduled(Some(verdict))) if !verdict.contains("match pod anti-affinity"))
}

/// When a pod that repelled another goes, the scheduler takes five minutes to try that one again. A new pod is tried
/// at once; and being the youngest, it is not replaced a second time.
fn retry_repelled(view: &View, draft: &mut Draft) {
    let pods = || view.observed.pods.values().filter(|pod| !pod.seen.terminating);
    let youngest = pods().filter(|pod| pod.is_ready()).map(|pod| pod.created).max();
    let repelled = pods().filter(|pod| {
        matches!(&pod.stage, Stage::Unscheduled(Some(verdict)) if verdict.contains("existing pods anti-affinity"))
            && Some(pod.created) < youngest
    });
    draft.steps.extend(repelled.map(|pod| Step::ReplacePod(pod.seen.clone())));
}
