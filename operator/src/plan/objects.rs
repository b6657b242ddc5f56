//! Applies the objects whose manifests have changed, and removes the StatefulSet of a pool that has left the spec.

use std::collections::BTreeMap;

use kubernetes::Phase;

use super::{Draft, Note, Sizes, Step, View, budget};
use crate::manifests::{Blueprint, Manifest, Part};
use crate::observed::Stage;
use crate::slot::Pool;

/// The pools whose StatefulSets are as they should be, each with the revision that a new pod gets once that is known.
pub(super) type Revisions<'a> = BTreeMap<Pool, Option<&'a str>>;

pub(super) fn build<'a>(view: &View<'a>, blueprint: &Blueprint, sizes: &Sizes, draft: &mut Draft) -> Revisions<'a> {
    // The budget comes first: it must count any new pod, and follow the shards though another object is refused.
    if view.observed.foreign.is_empty() || view.observed.parts.contains_key(&Part::DisruptionBudget) {
        apply(view, budget::manifest(view, blueprint, sizes), draft);
    }
    if let Some(object) = view.observed.foreign.first() {
        let message = format!("the {object} belongs to something else: delete it, or give this cluster another name");
        draft.note(Phase::Blocked, "NameTaken", message);
        return Revisions::new();
    }
    for manifest in blueprint.surroundings() {
        apply(view, manifest, draft);
    }
    if !view.observed.secret_faults.mounted.is_empty() {
        return Revisions::new();
    }
    let current = sizes.pools().filter(|(pool, size)| follow(view, blueprint, pool, size.pods, draft));
    current.filter_map(|(pool, _)| Some((pool.clone(), view.observed.sets.get(pool)?.revision.as_deref()))).collect()
}

/// Returns whether the object is as it should be already.
pub(super) fn apply(view: &View, manifest: Manifest, draft: &mut Draft) -> bool {
    let is_current = view.observed.parts.get(&manifest.part) == Some(&manifest.digest);
    if !is_current {
        draft.steps.push(Step::Apply(manifest));
    }
    is_current
}

/// Returns whether the pool's StatefulSet is as it should be already.
fn follow(view: &View, blueprint: &Blueprint, pool: &Pool, pods: u32, draft: &mut Draft) -> bool {
    let is_removed = pool.nodes(view.spec).is_none();
    let live = view.observed.pods.range(pool.slots_from(0)).filter(|(_, pod)| !pod.seen.terminating);
    let mut stages = live.map(|(_, pod)| &pod.stage);
    let has_pods = stages.clone().next().is_some();
    let Some(set) = view.observed.sets.get(pool) else {
        if !is_removed || pods > 0 || has_pods {
            draft.steps.push(Step::Apply(blueprint.stateful_set(pool, pods)));
            draft.notes.extend(has_pods.then(|| applying(view, pool)));
        }
        return false;
    };
    if set.seen.terminating {
        // The next one must wait until its name is free.
    } else if is_removed && pods == 0 {
        draft.steps.push(Step::DeleteEmptySet(set.seen.clone()));
    } else if is_removed && pods <= set.replicas && !stages.any(Stage::is_stuck) {
        // The spec no longer says what its pods need, so they stay as they are for as long as they work.
        return true;
    } else if set.frame != blueprint.frame_digest(pool) {
        draft.steps.push(Step::OrphanPods(set.seen.clone(), blueprint.stateful_set(pool, pods)));
    } else if apply(view, blueprint.stateful_set(pool, pods).in_place_of(&set.seen), draft) {
        return true;
    }
    draft.notes.push(applying(view, pool));
    false
}

fn applying(view: &View, pool: &Pool) -> Note {
    let message = format!("the StatefulSet {} is being brought up to date", pool.set_name(view.name));
    Note::new(Phase::Updating, "ApplyingSpec", message)
}
