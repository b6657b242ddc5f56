//! Joining, leaving, and marking silent members down.
//!
//! Being down is only a signal for others to take over or go on without a node. A wrong mark costs a failover and
//! loses nothing, so the rules here are for calm: a node that hears few others is probably the one that is cut off,
//! and waits before it acts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use model::{ClusterRecord, Key, Kind, NodeId, State};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use crate::local::Local;
use crate::records::START_PATIENCE;
use crate::transport::call;
use crate::{Result, admin};

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(250);
/// The interval after a call has failed, and after the first heartbeat that a member fails.
const HURRIED_INTERVAL: Duration = Duration::from_millis(25);
/// A member is silent once it has failed two heartbeats in a row: each by refusal, or after this long.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(1);
const STORE_PATIENCE: Duration = Duration::from_secs(5);
const MINORITY_WAIT: Duration = Duration::from_secs(10);

/// The reply says whether the node's disk is full.
#[derive(Clone, Serialize, Deserialize)]
struct Heartbeat;

call!(Heartbeat -> bool);

/// What heartbeats have told of the other members.
#[derive(Default)]
pub(crate) struct Peers {
    /// Those that did not answer, but may not be marked down yet.
    pub(crate) suspected: BTreeSet<NodeId>,
    pub(crate) full: BTreeSet<NodeId>,
    /// Those that have answered this process at any time.
    pub(crate) heard: BTreeSet<NodeId>,
}

impl Peers {
    fn note(&mut self, replies: &[(NodeId, Result<bool>)]) {
        let nodes = |wanted: fn(&Result<bool>) -> bool| replies.iter().filter(move |it| wanted(&it.1)).map(|it| it.0);
        self.suspected = nodes(Result::is_err).collect();
        self.full = nodes(|reply| *reply == Ok(true)).collect();
        self.heard.extend(nodes(Result::is_ok));
    }
}

pub(crate) fn serve(local: &Arc<Local>) {
    local.transport.serve_with(local, |local, Heartbeat| async move { Ok(local.has_full_disk(local.id)) });
}

fn is_member(local: &Local, state: &State) -> bool {
    state.cluster.members.get(&local.id).is_some_and(|member| member.is_up() && member.profile == local.profile)
}

/// Makes this node a member that is up. One that has been a member does not wait long for the store: it serves what
/// it can, and [`watch_peers`] joins later.
pub(crate) async fn join(local: &Local) -> Result<()> {
    while !is_member(local, &local.state()) {
        match timeout(START_PATIENCE, rejoin(local)).await {
            Ok(Err(failure)) if failure.kind != Kind::StoreUnavailable => return Err(failure),
            Ok(Ok(())) => {}
            _ if local.is_alone() || !local.state().cluster.members.contains_key(&local.id) => {
                tracing::warn!("cannot join yet, since the store does not answer");
            }
            _ => {
                tracing::warn!("starting without the store, which does not answer");
                return Ok(());
            }
        }
    }
    tracing::info!(node = %local.id, cluster = local.state().cluster.name, "joined the cluster");
    Ok(())
}

async fn rejoin(local: &Local) -> Result<()> {
    edit(local, |cluster| {
        if !local.is_leaving.load(Ordering::Acquire) {
            cluster.join(local.id, local.profile.clone());
        }
    })
    .await
}

async fn edit(local: &Local, edit: impl Fn(&mut ClusterRecord) + Sync) -> Result<()> {
    let edit = |cluster: &mut ClusterRecord| {
        edit(cluster);
        Ok(())
    };
    local.records.edit(Key::Cluster, edit).await
}

/// Marks this node down, and waits until each of its primaries that can be taken over has been.
pub(crate) async fn leave(local: &Local) {
    local.is_leaving.store(true, Ordering::Release);
    if let Err(failure) = edit(local, |cluster| cluster.mark_down(local.id, local.tasks.now_ms())).await {
        return tracing::warn!("cannot tell the cluster that this node stops: {failure}");
    }
    admin::announce(local, vec![Key::Cluster]).await;
    let taken_over = |state: &State| {
        let mut shards = state.indices().flat_map(|index| &index.shards);
        let awaits_successor = |shard: &model::Shard| {
            shard.primary_copy().is_some_and(|primary| primary.node == local.id)
                && shard.serving(&state.cluster).next().is_some()
        };
        (!shards.any(awaits_successor)).then_some(())
    };
    local.records.until(taken_over).await;
}

/// What one node has heard of the others.
#[derive(Default)]
struct Hearing {
    /// The heartbeats that each member has failed in a row.
    failed: BTreeMap<NodeId, u32>,
    /// Since when it has had something to do, but heard too few members to do it at once.
    doubting_since: Option<Instant>,
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Wait,
    Rejoin,
    MarkDown(Vec<NodeId>),
}

impl Hearing {
    /// Takes in a round of heartbeats to the members that are up, this node among them.
    fn judge(&mut self, answered: &[(NodeId, bool)], is_member: bool, now: Instant) -> Verdict {
        let failing = answered.iter().filter(|(_, answered)| !answered);
        self.failed = failing.map(|(node, _)| (*node, self.failed.get(node).unwrap_or(&0) + 1)).collect();
        let silent: Vec<_> = self.failed.iter().filter(|(_, failed)| **failed >= 2).map(|(node, _)| *node).collect();
        let heard = answered.len() - self.failed.len();
        let (verdict, is_sure) = match is_member {
            // It needs more than half, or the two sides of a cut would take turns at marking each other.
            false => (Verdict::Rejoin, 2 * heard > answered.len()),
            true if silent.is_empty() => (Verdict::Wait, true),
            true => (Verdict::MarkDown(silent), 2 * heard >= answered.len()),
        };
        if is_sure || now >= *self.doubting_since.get_or_insert(now) + MINORITY_WAIT {
            self.doubting_since = None;
            return verdict;
        }
        Verdict::Wait
    }
}

pub(crate) async fn watch_peers(local: Arc<Local>) {
    let mut hearing = Hearing::default();
    while !local.is_leaving.load(Ordering::Acquire) {
        let (before, started) = (local.state(), Instant::now());
        let replies = local.transport.broadcast(Heartbeat, HEARTBEAT_TIMEOUT).await;
        local.peers.lock().note(&replies);
        let answered: Vec<_> = replies.into_iter().map(|(node, reply)| (node, reply.is_ok())).collect();
        let verdict = hearing.judge(&answered, is_member(&local, &local.state()), Instant::now());
        // Heartbeats go on while the store is away, and each round decides anew.
        let acted = timeout(STORE_PATIENCE, async {
            match verdict {
                Verdict::Wait => Ok(()),
                Verdict::Rejoin => {
                    rejoin(&local).await.inspect(|()| tracing::warn!("was marked down, and has joined again"))
                }
                Verdict::MarkDown(silent) => mark_down(&local, &before.cluster, &silent).await,
            }
        });
        if let Ok(Err(failure)) = acted.await {
            tracing::warn!("cannot change the membership: {failure}");
        }
        // After a time-out the next heartbeat is due already.
        sleep_until(started + HURRIED_INTERVAL).await;
        if !hearing.failed.values().any(|&failed| failed == 1) {
            drop(timeout_at(started + HEARTBEAT_INTERVAL, local.call_failed.notified()).await);
        }
    }
}

async fn mark_down(local: &Local, asked: &ClusterRecord, silent: &[NodeId]) -> Result<()> {
    let names: Vec<_> = silent.iter().filter_map(|node| Some(&asked.members.get(node)?.profile.name)).collect();
    tracing::warn!(?names, "marking silent members down");
    edit(local, |cluster| {
        for node in silent {
            let profile = |cluster: &ClusterRecord| cluster.members.get(node).map(|member| member.profile.clone());
            if cluster.is_up(local.id) && profile(cluster) == profile(asked) {
                cluster.mark_down(*node, local.tasks.now_ms());
            }
        }
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round(answers: &[bool]) -> Vec<(NodeId, bool)> {
        (0..).map(NodeId).zip(answers.iter().copied()).collect()
    }

    #[test]
    fn one_failed_heartbeat_is_not_silence() {
        let (mut hearing, now) = (Hearing::default(), Instant::now());
        for answers in [[true, true, false], [true, true, true], [true, true, false]] {
            assert_eq!(hearing.judge(&round(&answers), true, now), Verdict::Wait);
        }
        assert_eq!(hearing.judge(&round(&[true, true, false]), true, now), Verdict::MarkDown(vec![NodeId(2)]));
    }

    #[test]
    fn a_node_that_hears_few_waits_before_it_acts() {
        for (is_member, verdict) in [(true, Verdict::MarkDown(vec![NodeId(1), NodeId(2)])), (false, Verdict::Rejoin)] {
            let (mut hearing, start) = (Hearing::default(), Instant::now());
            let alone = round(&[true, false, false]);
            for waited in [Duration::ZERO, Duration::ZERO, MINORITY_WAIT / 2] {
                assert_eq!(hearing.judge(&alone, is_member, start + waited), Verdict::Wait);
            }
            assert_eq!(hearing.judge(&alone, is_member, start + MINORITY_WAIT), verdict);
        }
    }
}
