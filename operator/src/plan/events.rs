//! Picks what is worth a Kubernetes event: a step that touches pods or volumes, and a condition that turns.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kubernetes::{Phase, SearchClusterStatus};
use model::Status;

use super::Step;
use super::status::{HEALTHY, PRIMARY_NOT_SERVING, PROGRESSING, READY, SETTLED, UP_TO_DATE};

#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) is_warning: bool,
    pub(crate) reason: String,
    pub(crate) message: String,
}

impl Step {
    /// The event that says that it has been taken.
    pub(crate) fn event(&self) -> Option<Event> {
        let reason = match self {
            Self::WriteCluster { counter: 0, .. } => "Founded",
            Self::WriteCluster { .. } | Self::WriteIndex { .. } | Self::Apply(_) => return None,
            Self::OrphanPods(..) => "RecreatingStatefulSet",
            Self::DeleteEmptySet(_) => "PoolRemoved",
            Self::GrowClaim(..) => "ClaimRaised",
            Self::DeleteEmptyClaim(_) => "ClaimDeleted",
            Self::EvictPod(_) | Self::ReplacePod(_) => "PodRestarted",
        };
        Some(Event { is_warning: false, reason: reason.to_owned(), message: self.to_string() })
    }
}

/// The events for a change of status. The stages of a change get none, since a roll has several for each pod.
pub(crate) fn transitions(before: Option<&SearchClusterStatus>, after: &SearchClusterStatus) -> Vec<Event> {
    let mut events = Vec::<Event>::new();
    for new in &after.conditions {
        let old = before.iter().flat_map(|status| &status.conditions).find(|old| old.type_ == new.type_);
        let Some(is_warning) = severity(new, after) else { continue };
        let is_news = match old {
            Some(old) if is_routine(old) && is_routine(new) => false,
            Some(old) => old.status != new.status || (old.reason != new.reason && is_warning),
            None => is_warning || new.type_ == PROGRESSING,
        };
        if is_news && events.iter().all(|event| event.message != new.message) {
            events.push(Event { is_warning, reason: new.reason.clone(), message: new.message.clone() });
        }
    }
    events
}

/// Each new index takes `Ready` and `Healthy` through these.
fn is_routine(condition: &Condition) -> bool {
    ["Serving", PRIMARY_NOT_SERVING, "Green", "Yellow"].contains(&condition.reason.as_str())
}

/// Whether a condition is a warning; `None` if it is another controller's.
fn severity(condition: &Condition, status: &SearchClusterStatus) -> Option<bool> {
    let is_amiss = matches!(status.phase, Phase::Degraded | Phase::Blocked);
    let is_grave = match condition.type_.as_str() {
        READY => is_amiss,
        HEALTHY => status.health == Some(Status::Red),
        PROGRESSING => status.phase == Phase::Blocked && condition.reason != SETTLED,
        UP_TO_DATE => false,
        _ => return None,
    };
    Some(is_grave && condition.status == "False")
}
