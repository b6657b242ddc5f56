//! `_cluster/health`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use coordinator::{HealthGoal, HealthReport, ShardCounts};
use model::{ClusterRecord, IndexRecord, placement};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Admin, now_ms};
use crate::Node;
use crate::http::{Error, Indices, Json};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct HealthParams {
    level: Level,
    /// A change of state is applied before its request returns, so no queue of events is there to wait for.
    #[serde(rename = "wait_for_events")]
    _wait_for_events: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    #[default]
    Cluster,
    Indices,
    Shards,
}

pub(super) async fn health(
    State(node): State<Arc<Node>>,
    Indices(target, (goal, params, admin)): Indices<(HealthGoal, HealthParams, Admin)>,
) -> Result<(StatusCode, Json<Value>), Error> {
    let HealthReport { cluster, indices, counts, timed_out } =
        node.coordinator.health(&target, &goal, admin.timeout()).await?;
    let nodes = cluster.up().count();
    let mut reply = json!({
        "cluster_name": cluster.name,
        "status": counts.health.status,
        "timed_out": timed_out,
        "number_of_nodes": nodes,
        "number_of_data_nodes": nodes,
        "active_primary_shards": counts.health.active_primaries,
    });
    add_counts(&mut reply, &counts);
    reply["delayed_unassigned_shards"] = indices.iter().map(|index| delayed(&cluster, index)).sum::<usize>().into();
    for never_queued in ["number_of_pending_tasks", "number_of_in_flight_fetch", "task_max_waiting_in_queue_millis"] {
        reply[never_queued] = 0.into();
    }
    reply["active_shards_percent_as_number"] = counts.active_percent().into();
    if params.level >= Level::Indices {
        let state = node.coordinator.cluster().state();
        let shown = indices.iter().filter(|index| node.coordinator.permit().allows(&state.catalog, &index.name));
        let described = shown.map(|index| (index.name.clone(), of_index(&cluster, index, params.level)));
        reply["indices"] = Map::from_iter(described).into();
    }
    Ok((if timed_out { StatusCode::REQUEST_TIMEOUT } else { StatusCode::OK }, Json(reply)))
}

/// The copies that wait for their node to come back before they are replaced.
fn delayed(cluster: &ClusterRecord, index: &IndexRecord) -> usize {
    let (shards, now_ms) = (index.shards.iter().filter(|shard| !shard.is_stranded(cluster)), now_ms());
    shards
        .flat_map(|shard| &shard.copies)
        .filter_map(|copy| placement::delay_left(cluster, index, copy, now_ms))
        .count()
}

fn of_index(cluster: &ClusterRecord, index: &Arc<IndexRecord>, level: Level) -> Value {
    let counts = ShardCounts::of(cluster, [index]);
    let mut reply = json!({
        "status": counts.health.status,
        "number_of_shards": index.shards.len(),
        "number_of_replicas": index.settings.number_of_replicas(),
        "active_primary_shards": counts.health.active_primaries,
    });
    add_counts(&mut reply, &counts);
    if level == Level::Shards {
        let mut one_shard = index.clone();
        for (id, shard) in index.shards() {
            Arc::make_mut(&mut one_shard).shards = vec![shard.clone()];
            let counts = ShardCounts::of(cluster, [&one_shard]);
            let mut described =
                json!({"status": counts.health.status, "primary_active": counts.health.active_primaries > 0});
            add_counts(&mut described, &counts);
            reply["shards"][id.number.to_string()] = described;
        }
    }
    reply
}

fn add_counts(reply: &mut Value, ShardCounts { health, relocating }: &ShardCounts) {
    reply["active_shards"] = health.active.into();
    reply["relocating_shards"] = (*relocating).into();
    reply["initializing_shards"] = health.initializing.into();
    reply["unassigned_shards"] = health.unassigned.into();
    reply["unassigned_primary_shards"] = health.unassigned_primaries.into();
}
