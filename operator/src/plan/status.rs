//! Puts the state of a cluster into words.

use kubernetes::{POOL_LABEL, Phase, PoolStatus, SearchCluster, SearchClusterStatus};
use model::placement::why_unassigned;
use model::{Health, Shard, ShardCopy, State, Status};

use super::view::wanted_copies;
use super::{Draft, Note, Sizes, Step, View, pods};
use crate::conditions::{Conditions, replacing};
use crate::slot::Pool;

pub(super) const READY: &str = "Ready";
pub(super) const HEALTHY: &str = "Healthy";
pub(super) const PROGRESSING: &str = "Progressing";
pub(super) const UP_TO_DATE: &str = "UpToDate";

/// The reason of `Progressing` while there is nothing to do.
pub(super) const SETTLED: &str = "Settled";

pub(super) const PRIMARY_NOT_SERVING: &str = "PrimaryNotServing";

pub(super) fn status(view: &View, sizes: &Sizes, outdated: Option<Note>, draft: &Draft) -> SearchClusterStatus {
    let state = as_served(view);
    let (health, ailment) = health(view, &state);
    let unready = why_unready(view, sizes, &state);
    let change = change(view, draft, unready.as_ref());
    let headline = most_pressing(change.iter().chain(&unready).cloned());

    let maker = Conditions::of(view.cluster, view.observed.now_ms);
    let condition = |kind, holds, reason: &str, message: &str| maker.make(kind, holds, reason, message);
    let conditions = [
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
            None => condition(PROGRESSING, false, SETTLED, "no change is under way"),
            Some(note) => {
                let goes_on = !matches!(note.phase, Phase::Blocked | Phase::Paused);
                condition(PROGRESSING, goes_on, note.reason, &note.message)
            }
        },
        match &outdated {
            None => condition(UP_TO_DATE, true, "Current", "no pod is due for a restart"),
            Some(note) => condition(UP_TO_DATE, false, note.reason, &note.message),
        },
    ];
    let pools: Vec<_> = sizes.pools().map(|(pool, _)| (pool, count(view, pool))).collect();
    let named = pools.iter().filter(|(pool, count)| count.nodes > 0 || pool.nodes(view.spec).is_some());
    SearchClusterStatus {
        observed_generation: view.cluster.metadata.generation,
        nodes: pools.iter().map(|(_, count)| count.nodes).sum(),
        ready_nodes: pools.iter().map(|(_, count)| count.ready_nodes).sum(),
        replicas: count(view, &Pool(None)).nodes,
        selector: format!("{},!{POOL_LABEL}", kubernetes::selector(view.name)),
        pools: named.filter(|(pool, _)| pool.0.is_some()).map(|(_, count)| count.clone()).collect(),
        health,
        phase: headline.as_ref().map_or(Phase::Ready, |note| note.phase),
        message: headline.map(|note| note.message).or(ailment),
        backup: view.cluster.status.as_ref().and_then(|status| status.backup.clone()),
        conditions: replacing(view.cluster.conditions().to_vec(), conditions),
    }
}

fn why_unready(view: &View, sizes: &Sizes, state: &State) -> Option<Note> {
    let waiting = waiting_phase(view, sizes);
    let absent = sizes.slots().filter(|slot| !view.serves(slot));
    most_pressing(absent.map(|slot| pods::diagnose(view, &slot, waiting)))
        .or_else(|| view.doubt.as_ref().filter(|doubt| doubt.is_loss())?.note(view.name))
        .or_else(|| lost_shard(view))
        .or_else(|| idle_primary(view, state).map(|why| Note::new(waiting, PRIMARY_NOT_SERVING, why)))
        .or_else(|| sizes.slots().next().is_none().then(|| Note::new(waiting, "NoNodes", "there is no pod")))
}

/// The change that is under way or held back, if there is one.
fn change(view: &View, draft: &Draft, unready: Option<&Note>) -> Option<Note> {
    let noted = most_pressing(draft.notes.iter().cloned()).map(|mut change| {
        let beside = draft.notes.iter().find(|note| note.is_under_way() && change.phase == Phase::Blocked);
        change.message.extend(beside.map(|note| format!(". Meanwhile, {}", note.message)));
        change
    });
    match (noted, unready) {
        // A change goes on for as long as the pod that it waits for needs only time.
        (Some(change), Some(unready)) if change.is_under_way() && unready.phase == Phase::Blocked => {
            Some(unready.clone())
        }
        (Some(change), _) => Some(change),
        (None, Some(unready)) => (unready.phase != Phase::Degraded).then(|| unready.clone()),
        (None, None) => rebalancing(view, draft),
    }
}

fn count(view: &View, pool: &Pool) -> PoolStatus {
    let pods = view.observed.pods.range(pool.slots_from(0));
    PoolStatus {
        name: pool.tier().to_owned(),
        nodes: pods.clone().count() as i32,
        ready_nodes: pods.filter(|(slot, _)| view.serves(slot)).count() as i32,
    }
}

fn rebalancing(view: &View, draft: &Draft) -> Option<Note> {
    let is_placing = draft.steps.iter().any(|step| matches!(step, Step::WriteIndex { .. }));
    let mut shards = view.shards();
    (is_placing
        || shards.any(|(index, _, shard)| shard.successor.is_some() || shard.copies.len() > wanted_copies(index)))
    .then(|| Note::new(Phase::Rebalancing, "MovingShards", "shard copies or primaries are moving between nodes"))
}

/// `status`, with the reason why the operator could not read the cluster or carry out its plan.
pub(crate) fn status_after_failure(
    cluster: &SearchCluster,
    mut status: SearchClusterStatus,
    why: &str,
    now_ms: u64,
) -> SearchClusterStatus {
    let failure = Conditions::of(cluster, now_ms).make(PROGRESSING, false, "OperatorFailed", why);
    status.conditions = replacing(status.conditions, [failure]);
    SearchClusterStatus { phase: Phase::Blocked, message: Some(why.to_owned()), ..status }
}

/// The first note that asks for a person, or else the first.
fn most_pressing(notes: impl IntoIterator<Item = Note>) -> Option<Note> {
    notes.into_iter().min_by_key(|note| note.phase != Phase::Blocked)
}

/// What it means that something does not serve: a start, a resize or an update lasts until all does.
fn waiting_phase(view: &View, sizes: &Sizes) -> Phase {
    match view.cluster.status.as_ref().map_or(Phase::Starting, |status| status.phase) {
        phase @ (Phase::Starting | Phase::Scaling | Phase::Updating) => phase,
        Phase::Blocked | Phase::Paused if sizes.slots().any(|slot| !view.members.contains_key(&slot)) => {
            Phase::Starting
        }
        Phase::Ready | Phase::Rebalancing | Phase::Degraded | Phase::Paused | Phase::Blocked => Phase::Degraded,
    }
}

/// The state in which a member whose pod is not ready is down, since a node that crashes alone has none to mark it.
fn as_served(view: &View) -> State {
    let mut cluster = (*view.state.cluster).clone();
    for (_, &(id, _)) in view.members.iter().filter(|(slot, _)| !view.serves(slot)) {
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
    let mut health = Health::of(&state.cluster, state.indices().map(|index| &**index));
    // A node that is stopped on purpose serves as the primary until a replica has taken over.
    let is_stopping = |node| {
        let mut stopping = view.observed.pods.iter().filter(|(_, pod)| pod.seen.terminating);
        stopping.any(|(slot, _)| view.members.get(slot).is_some_and(|&(id, _)| id == node))
    };
    let is_led = |shard: &Shard| {
        let leads = |copy: &ShardCopy| copy.is_available(&state.cluster) || is_stopping(copy.node);
        shard.primary_copy().is_some_and(leads) && !shard.is_stranded(&state.cluster)
    };
    if health.status == Status::Red && view.shards().all(|(.., shard)| is_led(shard)) {
        health.status = Status::Yellow;
    }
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
    let is_up = |shard: &Shard| shard.primary_copy().is_some_and(|copy| copy.is_available(&state.cluster));
    let idle = view.shards().filter(|(.., shard)| shard.term == 0 || !is_up(shard));
    let (index, number, shard) = idle.min_by_key(|(.., shard)| is_up(shard))?;
    let why = why_unassigned(state, index, shard, view.observed.now_ms).filter(|_| !is_up(shard));
    Some(format!(
        "shard {number} of index {} has no primary: {}",
        index.name,
        why.as_deref().unwrap_or("it is starting")
    ))
}
