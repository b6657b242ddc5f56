//! Replaces the pods that run an outdated spec, one at a time.

use kubernetes::Phase;

use super::{Draft, Note, Step, View};
use crate::observed::{Ordinal, Stage};

pub(super) fn roll(view: &View, pods: u32, draft: &mut Draft) {
    let Some(revision) = view.observed.set.as_ref().and_then(|set| set.revision.as_ref()) else { return };
    let outdated = view.observed.pods.range(..pods).filter(|(_, pod)| pod.revision.as_ref() != Some(revision));
    let outdated: Vec<_> = outdated.map(|(_, pod)| pod).collect();
    let Some(last) = outdated.last() else { return retry_repelled(view, draft) };

    // A broken pod goes without asking for health, or a bad image could never be undone.
    let broken: Vec<_> = outdated.iter().filter(|pod| !pod.is_ready() && !pod.seen.terminating).collect();
    let unconfirmed = || view.doubt.map(|_| "not every node has confirmed the records".to_owned());
    let (next, doing) = if !broken.is_empty() {
        (broken, "replacing those that do not serve".to_owned())
    } else if let Some(obstacle) = absence(view, pods).or_else(|| exposure(view)).or_else(unconfirmed) {
        (Vec::new(), format!("waiting, since {obstacle}"))
    } else {
        (vec![last], format!("restarting {}", last.seen.name))
    };
    draft.steps.extend(next.into_iter().map(|pod| Step::ReplacePod(pod.seen.clone())));
    let message = format!("{} of {pods} pods run an outdated spec: {doing}", outdated.len());
    draft.notes.push(Note::new(Phase::Updating, "Restarting", message));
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

/// A pod that should serve before another one stops.
fn absence(view: &View, pods: u32) -> Option<String> {
    // An outdated pod may be the very thing, by its anti-affinity or its requests, that keeps a new node off a host.
    let never_fitted = |ordinal: &Ordinal| {
        !view.members.contains_key(ordinal)
            && view.observed.pods.get(ordinal).is_some_and(|pod| matches!(pod.stage, Stage::Unscheduled(Some(_))))
    };
    let absent = (0..pods).find(|ordinal| !view.serves(*ordinal) && !never_fitted(ordinal))?;
    Some(format!("{} does not serve", view.pod_name(absent)))
}

/// Why the shards cannot spare a node now, if they cannot. Copies that fit nowhere, and shards that are lost
/// already, hold nothing back.
pub(super) fn exposure(view: &View) -> Option<String> {
    if let Some(why) = view.blind_spot() {
        return Some(why);
    }
    view.shards().find_map(|(index, number, shard)| {
        let serving = shard.copies.iter().filter(|copy| copy.in_sync && copy.is_available(&view.state.cluster)).count();
        (1..view.redundancy(index, shard))
            .contains(&serving)
            .then(|| format!("a copy of shard {number} of index {} is not in sync", index.name))
    })
}
