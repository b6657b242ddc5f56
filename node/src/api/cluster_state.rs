//! `_cluster/state`, in the parts that tools read, and `_cluster/pending_tasks`.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use coordinator::Target;
use model::{ClusterRecord, IndexRecord};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::metric::Metrics;
use super::nodes::{identity, master};
use super::routing::{Slot, slots};
use super::settings::SettingsView;
use super::{Admin, Names};
use crate::Node;
use crate::http::{Error, Indices, Json, Params, Path};

const METRICS: [&str; 9] = [
    "blocks",
    "cluster_manager_node",
    "customs",
    "master_node",
    "metadata",
    "nodes",
    "routing_nodes",
    "routing_table",
    "version",
];

#[derive(Deserialize)]
pub(super) struct Chosen {
    metrics: Option<String>,
}

pub(super) async fn state(
    State(node): State<Arc<Node>>,
    Path(Chosen { metrics }): Path<Chosen>,
    Indices(mut target, (view, _)): Indices<(SettingsView, Admin)>,
) -> Result<Json<Value>, Error> {
    let metrics = Metrics::new(metrics.as_deref(), &METRICS)?;
    target.options.ignore_unavailable.get_or_insert(true);
    let target = target.expanding(&[coordinator::Expand::All]);
    let indices = node.coordinator.resolve(&target).await?;
    let cluster = &node.coordinator.cluster().state().cluster;
    let mut reply = json!({"cluster_name": cluster.name, "cluster_uuid": cluster.id});
    for name in ["master_node", "cluster_manager_node"].into_iter().filter(|name| metrics.has(name)) {
        reply[name] = json!(master(cluster));
    }
    if metrics.has("nodes") {
        reply["nodes"] = cluster.up().map(|(id, member)| (id.to_string(), identity(member))).collect();
    }
    if metrics.has("metadata") {
        let described = metadata(&node, &target, &indices, &view).await?;
        reply["metadata"] = json!({"cluster_uuid": cluster.id, "indices": described});
    }
    if metrics.has("routing_table") {
        let each = indices.iter().map(|index| (&index.name, json!({"shards": routing_table(cluster, index)})));
        reply["routing_table"] = json!({"indices": each.collect::<Value>()});
    }
    if metrics.has("routing_nodes") {
        reply["routing_nodes"] = routing_nodes(cluster, &indices);
    }
    Ok(Json(reply))
}

async fn metadata(
    node: &Node,
    target: &Target,
    indices: &[Arc<IndexRecord>],
    view: &SettingsView,
) -> Result<Map<String, Value>, Error> {
    let (mut described, mut aliases) = (Map::new(), node.coordinator.aliases(target).await?);
    for index in indices {
        let by_shard = |part: fn(&model::Shard) -> Value| -> Value {
            index.shards().map(|(id, shard)| (id.number.to_string(), part(shard))).collect()
        };
        let mut entry = Value::from(view.of_index(index, &Names { names: None }));
        entry["state"] = if index.closed { "close" } else { "open" }.into();
        entry["mappings"] = json!({"_doc": node.coordinator.cluster().mapping(index.id)?.to_json()});
        entry["aliases"] = aliases.remove(&index.name).unwrap_or_default().into_keys().collect();
        entry["primary_terms"] = by_shard(|shard| shard.term.into());
        entry["in_sync_allocations"] =
            by_shard(|shard| shard.copies.iter().filter(|copy| copy.in_sync).map(|copy| json!(copy.id)).collect());
        described.insert(index.name.clone(), entry);
    }
    Ok(described)
}

fn entry(index: &IndexRecord, slot: &Slot) -> Value {
    let mut entry = json!({
        "state": slot.state,
        "primary": slot.is_primary,
        "node": slot.copy.map(|copy| copy.node),
        "relocating_node": null,
        "shard": slot.number,
        "index": index.name,
    });
    if let Some(copy) = slot.copy {
        entry["allocation_id"] = json!({"id": copy.id});
    }
    entry
}

fn routing_table(cluster: &ClusterRecord, index: &IndexRecord) -> BTreeMap<u32, Vec<Value>> {
    let mut shards = BTreeMap::<u32, Vec<Value>>::new();
    slots(cluster, index).for_each(|slot| shards.entry(slot.number).or_default().push(entry(index, &slot)));
    shards
}

fn routing_nodes(cluster: &ClusterRecord, indices: &[Arc<IndexRecord>]) -> Value {
    let mut nodes: BTreeMap<_, _> = cluster.up().map(|(id, _)| (id, Vec::new())).collect();
    let mut unassigned = Vec::new();
    for index in indices {
        for slot in slots(cluster, index) {
            let list = slot.copy.and_then(|copy| nodes.get_mut(&copy.node)).unwrap_or(&mut unassigned);
            list.push(entry(index, &slot));
        }
    }
    json!({"unassigned": unassigned, "nodes": nodes})
}

/// A change of state is made by the node that receives it, so none waits in a queue.
pub(super) async fn pending_tasks(_: Params<Admin>) -> Json<Value> {
    Json(json!({"tasks": []}))
}
