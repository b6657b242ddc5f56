//! `_cluster/reroute`, for the two commands that accept the loss of a shard's writes. Nothing else accepts one.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use model::{ClusterRecord, CopyId, Failure, Kind, Liveness, NodeId, ShardId};
use serde::{Deserialize, Serialize};

use super::{Admin, Done, acknowledged};
use crate::Node;
use crate::http::{Body, Params};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct RerouteParams {
    dry_run: bool,
    /// A copy that has failed is always tried again.
    #[serde(rename = "retry_failed")]
    _retry_failed: bool,
    #[serde(rename = "metric")]
    _metric: Option<Metric>,
}

/// The reply never holds the cluster's state.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Metric {
    None,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Reroute {
    pub(super) commands: Vec<Command>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Command {
    AllocateStalePrimary(Allocation),
    AllocateEmptyPrimary(Allocation),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Allocation {
    pub(super) index: String,
    pub(super) shard: u32,
    pub(super) node: String,
    #[serde(default)]
    pub(super) accept_data_loss: bool,
}

pub(super) async fn reroute(
    State(node): State<Arc<Node>>,
    Params((params, _)): Params<(RerouteParams, Admin)>,
    Body(request): Body<Reroute>,
) -> Done {
    let cluster = node.coordinator.cluster();
    let losses = rehearse(&*cluster.fresh_state().await?, &request.commands)?;
    let mut by_all = true;
    if !params.dry_run {
        for (shard, node, empty) in losses {
            by_all &= cluster.accept_loss(shard, node, empty).await?;
        }
    }
    Ok(acknowledged(by_all))
}

/// Tries every command on copies of the shards, so that a request with a bad one changes nothing.
fn rehearse(state: &model::State, commands: &[Command]) -> Result<Vec<(ShardId, NodeId, bool)>, Failure> {
    let mut shards = BTreeMap::new();
    let rehearse = |command: &Command| {
        let (Allocation { index, shard, node, accept_data_loss }, empty) = match command {
            Command::AllocateStalePrimary(allocation) => (allocation, false),
            Command::AllocateEmptyPrimary(allocation) => (allocation, true),
        };
        let refused = |why| Kind::IllegalArgument.because(format_args!("cannot allocate [{index}][{shard}]: {why}"));
        let id = shard_named(state, index, *shard)?;
        let node = member_named(&state.cluster, node)?;
        let record = shards.entry(id).or_insert_with(|| state.shard(id).cloned().unwrap_or_default());
        record.accept_loss(&state.cluster, node, empty.then(CopyId::random)).map_err(refused)?;
        if !accept_data_loss {
            return Err(refused(
                "that gives up acknowledged writes for good; to confirm, set [accept_data_loss] to true",
            ));
        }
        Ok((id, node, empty))
    };
    commands.iter().map(rehearse).collect()
}

pub(super) fn shard_named(state: &model::State, index: &str, number: u32) -> Result<ShardId, Failure> {
    let record = state.index_named(index).ok_or_else(|| Failure::no_such_index(index))?;
    let (shard, count) = (ShardId { index: record.id, number }, record.shards.len());
    state.shard(shard).map(|_| shard).ok_or_else(|| {
        Kind::IllegalArgument.because(format_args!("[{index}] has no shard [{number}]: it has {count}, counted from 0"))
    })
}

/// The member with this name or id.
pub(super) fn member_named(cluster: &ClusterRecord, name: &str) -> Result<NodeId, Failure> {
    let mut members = cluster.members.iter().filter(|(_, member)| member.liveness != Liveness::Gone);
    let found = members.find(|(id, member)| member.profile.name == name || id.to_string() == name);
    found.map(|(&id, _)| id).ok_or_else(|| Kind::IllegalArgument.because(format_args!("there is no node [{name}]")))
}
