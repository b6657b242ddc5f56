//! Puts the outcome of a pass into words.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::ResourceExt;
use kubernetes::{DeletionPolicy, SearchIndex, SearchIndexStatus};
use model::Status;

use super::ledger::Ledger;
use super::observe::Facts;
use super::plan::{Hold, LiveIndex, Outcome};
use crate::api::ApiError;
use crate::conditions::Conditions;

/// Each write of a status starts a pass, so the figures of an index that is being written to must not cause the next.
const FIGURES_INTERVAL_SECONDS: i64 = 25;

pub(super) const DECLARED: &str = "Declared";

/// A condition's reason and message.
type Problem = (&'static str, String);

pub(super) fn of_cluster(facts: &Facts, outcome: &Result<Outcome, Hold>) -> Condition {
    declared(facts, problem(outcome, None))
}

pub(super) fn declared(facts: &Facts, problem: Option<Problem>) -> Condition {
    let conditions = Conditions::of(&facts.cluster, facts.now_ms);
    match problem {
        Some((reason, message)) => conditions.make(DECLARED, false, reason, &message),
        None => conditions.make(DECLARED, true, "Applied", "the cluster holds what the spec declares"),
    }
}

pub(super) fn of_index(
    index: &SearchIndex,
    facts: &Facts,
    ledger: &Ledger,
    outcome: &Result<Outcome, Hold>,
) -> SearchIndexStatus {
    let name = index.index_name();
    let claim = &ledger.indices[name];
    if let Some(owner) = facts.indices.iter().find(|owner| claim.is_of(owner) && !claim.is_of(index)) {
        let message =
            format!("the SearchIndex {} declares the index {name} already; delete one of them", owner.name_any());
        return status(index, facts.now_ms, None, Some(("Conflict", message)), DeletionPolicy::Retain);
    }
    let found = outcome.as_ref().ok().and_then(|outcome| outcome.live.indices.get(name));
    let policy = index.spec.deletion_policy;
    let problem = problem(outcome, Some(name)).or_else(|| match found.and_then(|found| found.health) {
        None => Some(("Pending", "the index is being created".to_owned())),
        Some(Status::Red) => Some(("Red", "a shard has no primary; see GET /_cluster/allocation/explain".to_owned())),
        _ if policy == DeletionPolicy::Delete && claim.deletes_in.is_none() => {
            Some(("Pending", "the deletion policy is not in force yet".to_owned()))
        }
        _ => None,
    });
    status(index, facts.now_ms, found, problem, policy)
}

pub(super) fn of_stray(index: &SearchIndex, now_ms: u64) -> SearchIndexStatus {
    let message = format!("there is no SearchCluster {} in this namespace", index.spec.cluster);
    status(index, now_ms, None, Some(("ClusterNotFound", message)), DeletionPolicy::Retain)
}

/// Without a ledger. That may still hold a wish to delete the index, so the policy that is shown stays.
pub(super) fn of_neglected(index: &SearchIndex, now_ms: u64, problem: Problem) -> SearchIndexStatus {
    let shown = index.status.as_ref().map(|status| status.deletion_policy);
    status(index, now_ms, None, Some(problem), shown.unwrap_or_default())
}

fn problem(outcome: &Result<Outcome, Hold>, subject: Option<&str>) -> Option<Problem> {
    let failed = match outcome {
        Ok(outcome) => outcome.failed.iter().filter(|(step, _)| step.subject() == subject),
        Err(Hold::Paused) => return Some(("Paused", "spec.paused of the cluster holds all changes".to_owned())),
        Err(Hold::Unavailable(why)) => return Some(("ClusterUnavailable", why.clone())),
    };
    let is_refused = failed.clone().any(|(_, error)| matches!(error, ApiError::Refused(_)));
    let causes: Vec<_> = failed.map(|(step, error)| format!("cannot {step}: {error}")).collect();
    (!causes.is_empty()).then(|| (if is_refused { "Refused" } else { "ClusterUnavailable" }, causes.join("; ")))
}

fn status(
    index: &SearchIndex,
    now_ms: u64,
    found: Option<&LiveIndex>,
    problem: Option<Problem>,
    deletion_policy: DeletionPolicy,
) -> SearchIndexStatus {
    let earlier = index.status.clone().unwrap_or_default();
    let conditions = Conditions { earlier: &earlier.conditions, generation: index.metadata.generation, now_ms };
    let ready = match problem {
        Some((reason, message)) => conditions.make("Ready", false, reason, &message),
        None => conditions.make("Ready", true, "Applied", "the index is as the spec says"),
    };
    let health = found.and_then(|found| found.health);
    let healthy = match health {
        Some(Status::Green) => conditions.make("Healthy", true, "Green", "every shard copy serves"),
        Some(Status::Yellow) => conditions.make("Healthy", false, "Yellow", "some replica does not serve"),
        Some(Status::Red) => conditions.make("Healthy", false, "Red", "some primary does not serve"),
        None => conditions.make("Healthy", false, "Unknown", "the index has not been seen"),
    };
    let with_old_figures = SearchIndexStatus {
        observed_generation: index.metadata.generation,
        health,
        deletion_policy,
        conditions: vec![ready, healthy],
        ..earlier.clone()
    };
    let (documents, size_bytes) = found.map_or((None, None), |found| (found.documents, found.bytes));
    let status = SearchIndexStatus { documents, size_bytes, size: size_bytes.map(size), ..with_old_figures.clone() };

    let now = conditions.now();
    let age = earlier.last_update_time.as_ref().map(|then| now.0.as_second() - then.0.as_second());
    let is_recent = age.is_some_and(|age| age.abs() < FIGURES_INTERVAL_SECONDS);
    if status == earlier || with_old_figures == earlier && is_recent {
        return earlier;
    }
    SearchIndexStatus { last_update_time: Some(now), ..status }
}

/// In the largest unit of which there are ten.
fn size(bytes: i64) -> String {
    let units = [(40, "Ti"), (30, "Gi"), (20, "Mi"), (10, "Ki")];
    let (shift, unit) = units.into_iter().find(|(shift, _)| bytes >> shift >= 10).unwrap_or((0, ""));
    format!("{}{unit}", bytes >> shift)
}
