//! Writes the state back from the nodes' disks when the store has lost it.
//!
//! A store that was emptied, or restored from a backup, may name copies as in sync that no longer are. So a node
//! that finds it behind its own records swaps nothing until it has heard the other members' records, and has written
//! the newest of each back. Shards that need no swap go on meanwhile.
//!
//! Only an in-sync copy's node changes who is in sync, and it has the change on disk before it acts. So an index's
//! records are the newest once the nodes of all its in-sync copies are heard, and they wait for that without limit.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use model::{IndexId, Key, Liveness, Member, NodeId, Record, Shard, State};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};

use crate::Result;
use crate::local::Local;
use crate::transport::call;

/// How long the catalog, and with it every swap, waits for a member that has not left.
const HEARING: Duration = Duration::from_secs(60);
/// How long after its start a node that has heard few members takes no shard over. Requests wait longer.
const FIRST_HEARING: Duration = Duration::from_secs(20);
const PATIENCE: Duration = Duration::from_secs(1);
/// While records wait for a node, the store is listed only when a member is heard, or after this long.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Asks for the records whose counters are higher than these.
#[derive(Serialize, Deserialize)]
struct Compare(BTreeMap<Key, u64>);

/// Asks for one record, if its counter is higher than this.
#[derive(Serialize, Deserialize)]
struct CompareOne(Key, u64);

call!(Compare -> Vec<Record>, CompareOne -> Vec<Record>);

pub(crate) fn serve(local: &Arc<Local>) {
    local.transport.serve_with(local, |local, Compare(counters)| async move {
        let mut records = local.records.in_use().await?;
        records.retain(|record| counters.get(&record.key).is_none_or(|&counter| record.counter > counter));
        Ok(records)
    });
    local.transport.serve_with(local, |local, CompareOne(key, counter)| async move {
        if local.state().counter(key) > counter { local.records.known(vec![key]).await } else { Ok(Vec::new()) }
    });
}

/// Takes any newer records from some members, and returns those that answered.
pub(crate) async fn compare(local: &Local, nodes: impl Iterator<Item = NodeId>) -> Result<Vec<NodeId>> {
    let nodes: Vec<_> = nodes.collect();
    let counters: BTreeMap<_, _> = local.records.in_use().await?.iter().map(|it| (it.key, it.counter)).collect();
    let ask = |&node| local.transport.call_within(node, Compare(counters.clone()), PATIENCE);
    let mut heard = Vec::new();
    for (records, &node) in join_all(nodes.iter().map(ask).collect::<Vec<_>>()).await.into_iter().zip(&nodes) {
        if let Ok(records) = records {
            local.records.accept(records).await?;
            heard.push(node);
        }
    }
    Ok(heard)
}

/// Takes any newer record of an index from the members that answer their heartbeats, and returns whether one of its
/// shards may take a new term.
///
/// This node may have missed the very change that a restored store lacks. If it has just started, those that know
/// better may be starting too, so for a while it waits to hear most members, or all that have an in-sync copy.
pub(crate) async fn consult(local: &Local, index: IndexId, shard: &Shard) -> Result<bool> {
    let (state, suspected, key) = (local.state(), local.peers.lock().suspected.clone(), Key::Index(index));
    let others = state.cluster.up().map(|(node, _)| node).filter(|node| *node != local.id && !suspected.contains(node));
    let ask =
        async |node| (node, local.transport.call_within(node, CompareOne(key, state.counter(key)), PATIENCE).await);
    for (node, reply) in join_all(others.map(ask).collect::<Vec<_>>()).await {
        if let Ok(records) = reply {
            local.records.accept(records).await?;
            local.peers.lock().heard.insert(node);
        }
    }
    let heard: Vec<_> = local.peers.lock().heard.iter().copied().chain([local.id]).collect();
    let (members, unheard) = (unheard(&state, &[]).len(), unheard(&state, &heard));
    Ok(2 * unheard.len() < members || !is_held_by(shard, &unheard) || local.started.elapsed() > FIRST_HEARING)
}

pub(crate) async fn run(local: Arc<Local>) {
    loop {
        local.records.doubted().await;
        while let Err(failure) = write_back(&local).await {
            tracing::debug!("cannot check the store: {failure}");
            sleep(PATIENCE).await;
        }
        sleep(PATIENCE).await;
    }
}

async fn write_back(local: &Local) -> Result<()> {
    let records = &local.records;
    if !records.lost().await?.is_empty() {
        tracing::warn!("the store has lost changes to the state; writing them back from the nodes' disks");
        records.hold_swaps(true);
        let (mut heard, deadline, mut has_warned) = (vec![local.id], Instant::now() + HEARING, false);
        loop {
            // First and each time, since members must be able to join with new addresses to be heard.
            records.write_back(Key::Cluster).await?;
            let answered = compare(local, unheard(&local.state(), &heard).into_iter()).await?;
            heard.extend(answered);
            let lost = records.lost().await?;
            // Another node may have heard them all already.
            if lost.is_empty() {
                break;
            }
            let state = local.state();
            let unheard = unheard(&state, &heard);
            if unheard.is_empty() || Instant::now() > deadline {
                let (waiting, settled): (Vec<_>, Vec<_>) = lost.iter().partition(|&&key| waits(&state, key, &unheard));
                for key in settled {
                    records.write_back(key).await?;
                }
                if waiting.is_empty() {
                    break;
                }
                // No swap is made on a record that the store has lost.
                records.hold_swaps(false);
                if !std::mem::replace(&mut has_warned, true) {
                    let names: Vec<_> = unheard.iter().map(|node| &state.cluster.members[node].profile.name).collect();
                    tracing::warn!(?names, "some indices' records wait until these nodes return or lose their volumes");
                }
                drop(timeout(LONGEST_WAIT, await_news(local, &state, &unheard)).await);
            }
            sleep(PATIENCE).await;
        }
    }
    records.hold_swaps(false);
    Ok(())
}

/// Waits until one of these nodes answers, or the state is no longer `known`.
async fn await_news(local: &Local, known: &Arc<State>, nodes: &[NodeId]) {
    let ask = |&node| local.transport.call_within(node, CompareOne(Key::Cluster, u64::MAX), PATIENCE);
    while Arc::ptr_eq(known, &local.state()) {
        if join_all(nodes.iter().map(ask).collect::<Vec<_>>()).await.iter().any(Result::is_ok) {
            return;
        }
        sleep(PATIENCE).await;
    }
}

/// The members that have not left, and have not been heard.
fn unheard(state: &State, heard: &[NodeId]) -> Vec<NodeId> {
    let members = state.cluster.members.iter().filter(|&(&node, member)| !has_left(state, node, member));
    members.map(|(&node, _)| node).filter(|node| !heard.contains(node)).collect()
}

/// Whether a member is gone, or was emptied and then stopped. One that was scaled away stays on record for a while.
fn has_left(state: &State, node: NodeId, member: &Member) -> bool {
    let mut shards = state.indices().flat_map(|index| &index.shards);
    match member.liveness {
        Liveness::Up => false,
        Liveness::Down(_) => member.draining && shards.all(|shard| shard.copy_on(node).is_none()),
        Liveness::Gone => true,
    }
}

/// Whether a record belongs to an index with an in-sync copy on one of these nodes.
fn waits(state: &State, key: Key, unheard: &[NodeId]) -> bool {
    let index = key.index().and_then(|index| state.index(index));
    index.is_some_and(|index| index.shards.iter().any(|shard| is_held_by(shard, unheard)))
}

fn is_held_by(shard: &Shard, nodes: &[NodeId]) -> bool {
    shard.copies.iter().any(|copy| copy.in_sync && nodes.contains(&copy.node))
}
