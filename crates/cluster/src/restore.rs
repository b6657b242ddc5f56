//! Writes the state back from the nodes' disks when the store has lost it.
//!
//! A store that was emptied, or restored from a backup, may name copies as in sync that no longer are. So a node
//! that finds it behind its own records swaps nothing until it has heard the other members' records, and has written
//! the newest of each back. Shards that need no swap go on meanwhile.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use model::{Key, Liveness, NodeId, Record};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use crate::Result;
use crate::local::Local;
use crate::transport::call;

/// How long a member that is not gone may take to be heard. After that the state goes on without its records.
const HEARING: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(1);

/// Asks for the records whose counters are higher than these.
#[derive(Serialize, Deserialize)]
struct Compare(BTreeMap<Key, u64>);

call!(Compare -> Vec<Record>);

pub(crate) fn serve(local: &Arc<Local>) {
    local.transport.serve_with(local, |local, Compare(counters)| async move {
        let mut records = local.records.in_use().await?;
        records.retain(|record| counters.get(&record.key).is_none_or(|&counter| record.counter > counter));
        Ok(records)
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

/// Takes any newer records from the members that answer their heartbeats.
///
/// A copy does so before it takes over: its node may have missed the very change that a restored store lacks.
pub(crate) async fn consult(local: &Local) -> Result<()> {
    let (state, suspected) = (local.state(), local.peers.lock().suspected.clone());
    let others = state.cluster.up().map(|(node, _)| node).filter(|node| *node != local.id && !suspected.contains(node));
    compare(local, others).await.map(drop)
}

pub(crate) async fn run(local: Arc<Local>) {
    loop {
        local.records.doubted().await;
        while let Err(failure) = restore(&local).await {
            tracing::debug!("cannot check the store: {failure}");
            sleep(PATIENCE).await;
        }
        sleep(PATIENCE).await;
    }
}

async fn restore(local: &Local) -> Result<()> {
    let records = &local.records;
    if !records.lost().await?.is_empty() {
        tracing::warn!("the store has lost changes to the state; writing them back from the nodes' disks");
        records.hold_swaps(true);
        let (mut heard, deadline) = (vec![local.id], Instant::now() + HEARING);
        loop {
            // First and each time, since members must be able to join with new addresses to be heard.
            records.write_back(Key::Cluster).await?;
            let state = local.state();
            let members = state.cluster.members.iter().filter(|(_, member)| member.liveness != Liveness::Gone);
            let unheard: Vec<_> = members.map(|(&node, _)| node).filter(|node| !heard.contains(node)).collect();
            // Another node may have heard them all already.
            if unheard.is_empty() || Instant::now() > deadline || records.lost().await?.is_empty() && heard.len() > 1 {
                break;
            }
            let answered = compare(local, unheard.iter().copied()).await?;
            if answered.len() < unheard.len() {
                sleep(PATIENCE).await;
            }
            heard.extend(answered);
        }
        for key in records.lost().await? {
            records.write_back(key).await?;
        }
    }
    records.hold_swaps(false);
    Ok(())
}
