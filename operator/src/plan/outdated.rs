//! Finds the pods that are due for a restart, and says what has made them so.

use kubernetes::Phase;

use super::status::UP_TO_DATE;
use super::{Note, Revisions, Sizes, View};
use crate::manifests::Blueprint;
use crate::observed::Pod;

const SPEC_CHANGED: &str = "SpecChanged";
const OPERATOR_UPGRADED: &str = "OperatorUpgraded";
const RESTART_REQUESTED: &str = "RestartRequested";

#[derive(Default)]
pub(super) struct Outdated<'a> {
    /// Those that would come back up to date.
    pub(super) due: Vec<&'a Pod>,
    /// With those whose StatefulSets have yet to change.
    pub(super) count: usize,
    /// Whether the operator's own template has changed. Someone else may have changed the StatefulSet's.
    template_differs: bool,
}

impl<'a> Outdated<'a> {
    pub(super) fn find(view: &View<'a>, blueprint: &Blueprint, sizes: &Sizes, revisions: &Revisions) -> Self {
        let mut outdated = Self::default();
        let is_draining = |slot| view.members.get(slot).is_some_and(|(_, member)| member.draining);
        let stays = |slot| sizes.keeps(slot) && !is_draining(slot);
        for (pool, _) in sizes.pools() {
            let (digest, revision) = (blueprint.pod_digest(pool), revisions.get(pool).copied().flatten());
            let pods = view.observed.pods.range(pool.slots_from(0));
            // A pod that is to go needs no more than to serve.
            for (_, pod) in pods.filter(|&(slot, pod)| stays(slot) || (sizes.has(slot) && !pod.is_ready())) {
                // Only a revision restarts a pod: admission webhooks change all else, and the operator would loop.
                let is_due = revision.map(|revision| pod.revision.as_deref() != Some(revision));
                if is_due.unwrap_or(pod.digest != digest) {
                    outdated.count += 1;
                    outdated.template_differs |= pod.digest != digest;
                    outdated.due.extend(is_due.map(|_| pod));
                }
            }
        }
        outdated
    }

    pub(super) fn note(&self, view: &View) -> Option<Note> {
        let (reason, why) = match self.cause(view) {
            _ if self.count == 0 => return None,
            RESTART_REQUESTED => (RESTART_REQUESTED, "their StatefulSet was changed, as by `kubectl rollout restart`"),
            OPERATOR_UPGRADED => (
                OPERATOR_UPGRADED,
                "the operator was upgraded, and gives them another image or other settings; spec.paused holds that back",
            ),
            _ => (SPEC_CHANGED, "the spec has changed"),
        };
        Some(Note::new(
            Phase::Updating,
            reason,
            format!("pods that are due for a restart: {}, since {why}", self.count),
        ))
    }

    /// A template that changes while the spec does not is the operator's doing. That lasts until its pods are replaced.
    fn cause(&self, view: &View) -> &'static str {
        let generation = view.cluster.status.as_ref().and_then(|status| status.observed_generation);
        match view.cluster.condition(UP_TO_DATE).map(|condition| condition.reason.as_str()) {
            _ if !self.template_differs => RESTART_REQUESTED,
            Some(OPERATOR_UPGRADED) => OPERATOR_UPGRADED,
            Some(SPEC_CHANGED) => SPEC_CHANGED,
            _ if generation == view.cluster.metadata.generation => OPERATOR_UPGRADED,
            _ => SPEC_CHANGED,
        }
    }
}
