//! Puts the state of a cluster into words.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use kubernetes::{Phase, SearchCluster, SearchClusterStatus};
use model::placement::why_unassigned;
use model::{Health, State, Status};

use super::{Note, View, pods};

const READY: &str = "Ready";
const HEALTHY: &str = "Healthy";
const PROGRESSING: &str = "Progressing";

/// `changes` are the notes on changes that are under way or held back.
pub(super) fn status(view: &View, pods: u32, changes: Vec<Note>) -> SearchClusterStatus {
    let waiting = waiting_phase(view, pods);
    let state = as_served(view);
    let (health, ailment) = health(view, &state);

    let absent = (0..pods).filter(|&ordinal| !view.serves(ordinal));
    let unready = most_pressing(absent.map(|ordinal| pods::diagnose(view, ordinal, waiting)))
        .or_else(|| view.doubt.filter(|doubt| doubt.is_loss())?.note(view.name))
        .or_else(|| lost_shard(view))
        .or_else(|| idle_primary(view, &state).map(|why| Note::new(waiting, "PrimaryNotServing", why)));
    let change = most_pressing(changes);
    let headline = most_pressing(change.iter().chain(&unready).cloned());

    let condition = |kind, holds, reason: &str, message: &str| {
        condition(view.cluster, view.observed.now_ms, kind, holds, reason, message)
    };
    let conditions = vec![
        match &unready {
            None => condition(READY, true, "Serving", "every pod and every primary serves"),
            Some(note) => condition(READY, false, note.reason, &note.message),
        },
        match (health, &ailment) {
            (None, None) => condition(HEALTHY, false, "NoNodes", "no node serves"),
            (None, Some(why)) => condition(HEALTHY, false, "Unknown", why),
            (Some(health), Some(why)) => condition(HEALTHY, false, &format!("{health:?}"), why),
            (Some(_), None) => condition(HEALTHY, true, "Green", "every shard copy serves"),
        },
        match &change {
            None => condition(PROGRESSING, false, "Settled", "no change is under way"),
            Some(note) => condition(PROGRESSING, note.phase != Phase::Blocked, note.reason, &note.message),
        },
    ];
    SearchClusterStatus {
        observed_generation: view.cluster.metadata.generation,
        nodes: view.observed.pods.len() as i32,
        ready_nodes: view.observed.pods.keys().filter(|&&ordinal| view.serves(ordinal)).count() as i32,
        selector: kubernetes::selector(view.name),
        health,
        phase: headline.as_ref().map_or(Phase::Ready, |note| note.phase),
        message: headline.map(|note| note.message).or(ailment),
        conditions,
    }
}

/// `status`, with the reason why the operator could not read the cluster or carry out its plan.
pub(crate) fn status_after_failure(
    cluster: &SearchCluster,
    mut status: SearchClusterStatus,
    why: &str,
    now_ms: u64,
) -> SearchClusterStatus {
    status.conditions.retain(|condition| condition.type_ != PROGRESSING);
    status.conditions.push(condition(cluster, now_ms, PROGRESSING, false, "OperatorFailed", why));
    SearchClusterStatus { phase: Phase::Blocked, message: Some(why.to_owned()), ..status }
}

/// The first note that asks for a person, or else the first.
fn most_pressing(notes: impl IntoIterator<Item = Note>) -> Option<Note> {
    notes.into_iter().min_by_key(|note| note.phase != Phase::Blocked)
}

/// What it means that something does not serve: a start, a resize or an update lasts until all does.
fn waiting_phase(view: &View, pods: u32) -> Phase {
    match view.cluster.status.as_ref().map_or(Phase::Starting, |status| status.phase) {
        phase @ (Phase::Starting | Phase::Scaling | Phase::Updating) => phase,
        Phase::Blocked if (0..pods).any(|ordinal| !view.members.contains_key(&ordinal)) => Phase::Starting,
        Phase::Ready | Phase::Degraded | Phase::Blocked => Phase::Degraded,
    }
}

/// The state in which a member whose pod is not ready is down, since a node that crashes alone has none to mark it.
fn as_served(view: &View) -> State {
    let mut cluster = (*view.state.cluster).clone();
    for (_, &(id, _)) in view.members.iter().filter(|&(&ordinal, _)| !view.serves(ordinal)) {
        cluster.mark_down(id, view.observed.now_ms);
    }
    let mut state = view.state.clone();
    state.cluster = cluster.into();
    state
}

/// The health, unless there is nothing to judge it by, and why it is not green.
fn health(view: &View, state: &State) -> (Option<Status>, Option<String>) {
    if let Some(why) = view.blind_spot() {
        return ((!view.has_lost_records()).then_some(Status::Red), Some(why));
    }
    let health = Health::of(&state.cluster, state.indices().map(|index| &**index));
    let why = match health.status {
        Status::Green if state.cluster.up().next().is_none() => return (None, None),
        Status::Green => None,
        Status::Red => idle_primary(view, state),
        Status::Yellow => {
            let mut shards = view.shards();
            let why = shards.find_map(|(index, n, shard)| {
                Some((&index.name, n, why_unassigned(state, index, shard, view.observed.now_ms)?))
            });
            Some(match why {
                Some((index, number, why)) => {
                    format!("unassigned replicas: {}; for shard {number} of index {index}, {why}", health.unassigned)
                }
                None => format!("shard copies that are catching up: {}", health.initializing),
            })
        }
    };
    (Some(health.status), why)
}

fn lost_shard(view: &View) -> Option<Note> {
    let (index, number, shard) = view.shards().find(|(.., shard)| shard.is_lost(&view.state.cluster))?;
    let why = why_unassigned(view.state, index, shard, view.observed.now_ms)?;
    let message = format!(
        "shard {number} of index {} is lost: {why}; GET /_cluster/allocation/explain names the command that accepts \
         the loss",
        index.name
    );
    Some(Note::new(Phase::Blocked, "ShardLost", message))
}

/// Why some primary does not serve, if one does not.
fn idle_primary(view: &View, state: &State) -> Option<String> {
    if let Some(why) = view.blind_spot() {
        return Some(why);
    }
    let is_up = |shard: &model::Shard| shard.primary_copy().is_some_and(|copy| copy.is_available(&state.cluster));
    let idle = view.shards().filter(|(.., shard)| shard.term == 0 || !is_up(shard));
    let (index, number, shard) = idle.min_by_key(|(.., shard)| is_up(shard))?;
    let why = why_unassigned(state, index, shard, view.observed.now_ms).filter(|_| !is_up(shard));
    Some(format!(
        "shard {number} of index {} has no primary: {}",
        index.name,
        why.as_deref().unwrap_or("it is starting")
    ))
}

fn condition(cluster: &SearchCluster, now_ms: u64, kind: &str, holds: bool, reason: &str, message: &str) -> Condition {
    let status = if holds { "True" } else { "False" };
    let mut earlier = cluster.status.iter().flat_map(|status| &status.conditions);
    let unchanged = earlier.find(|condition| condition.type_ == kind && condition.status == status);
    let now = || Time(Timestamp::from_second((now_ms / 1000) as i64).unwrap_or_default());
    Condition {
        type_: kind.to_owned(),
        status: status.to_owned(),
        reason: reason.to_owned(),
        message: message.to_owned(),
        observed_generation: cluster.metadata.generation,
        last_transition_time: unchanged.map_or_else(now, |condition| condition.last_transition_time.clone()),
    }
}
