//! `_cluster/stats`: sums over some nodes, and over the copies that they hold.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::State;
use futures::future::join_all;
use model::{Failure, Health};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Figures, Placed};
use crate::Node;
use crate::api::info::API_VERSION;
use crate::api::metric::Metrics;
use crate::api::nodes::{Patience, ROLES, select, summary, without_nulls};
use crate::api::now_ms;
use crate::http::{Json, Params, Path};
use crate::vitals::Report;

#[derive(Deserialize)]
pub(in crate::api) struct Address {
    nodes: Option<String>,
}

pub(in crate::api) async fn of_cluster(
    State(node): State<Arc<Node>>,
    Path(Address { nodes: filters }): Path<Address>,
    Params(patience): Params<Patience>,
) -> Json<Value> {
    let cluster = node.coordinator.cluster();
    let state = cluster.state();
    let members = select(&state.cluster, cluster.node(), filters.iter().flat_map(|it| it.split(',')));
    let copies = join_all(members.iter().map(|&member| cluster.copy_reports(member, None, patience.time())));
    let (copies, reports) = tokio::join!(copies, node.examine(&members, patience.time()));
    let answers = reports.into_iter().zip(copies).map(|(report, copies)| Ok((report?, copies?)));
    let answers: Vec<Result<_, Failure>> = answers.collect();

    let reports: Vec<_> = answers.iter().flatten().map(|(report, _)| report).collect();
    let copies = answers.iter().flatten().flat_map(|(_, copies)| copies);
    let copies: Vec<_> = copies.filter_map(|copy| Placed::find(&state, copy)).filter(|it| it.copy.in_sync).collect();
    Json(without_nulls(json!({
        "_nodes": summary(&members, &answers),
        "cluster_name": state.cluster.name,
        "cluster_uuid": state.cluster.id,
        "timestamp": now_ms(),
        "status": Health::of(&state.cluster, state.indices().map(Arc::as_ref)).status,
        "indices": indices(&copies),
        "nodes": nodes(&reports),
    })))
}

fn indices(copies: &[Placed]) -> Value {
    let (all, primaries) = (Figures::of(copies), Figures::of(copies.iter().filter(|copy| copy.is_primary())));
    let mut sections = all.render(&Metrics::all());
    json!({
        "count": BTreeSet::from_iter(copies.iter().map(|copy| copy.index.id)).len(),
        "shards": {
            "total": all.copies,
            "primaries": primaries.copies,
            "replication": (all.copies - primaries.copies) as f64 / primaries.copies.max(1) as f64,
        },
        "docs": {"count": primaries.docs, "deleted": primaries.deleted_docs},
        "store": sections["store"].take(),
        "segments": sections["segments"].take(),
    })
}

fn nodes(reports: &[&Report]) -> Value {
    let sum = |part: fn(&Report) -> Option<u64>| reports.iter().copied().map(part).sum::<Option<u64>>();
    let (cores, available) = (sum(|it| Some(it.machine.cores)), sum(|it| Some(it.available_disk_bytes)));
    let memory = sum(|it| Some(it.machine.sample?.memory_bytes));
    let counts: Value = ["total"].into_iter().chain(ROLES).map(|role| (role, reports.len())).collect();
    json!({
        "count": counts,
        "versions": [API_VERSION],
        "os": {
            "available_processors": cores,
            "allocated_processors": cores,
            "mem": {
                "total_in_bytes": memory,
                "free_in_bytes": sum(|it| Some(it.machine.sample?.free_memory_bytes)),
                "used_in_bytes": sum(|it| Some(it.machine.sample?.used_memory_bytes())),
            },
        },
        "process": {"cpu": {"percent": sum(|it| Some(it.machine.sample?.process_cpu_percent))}},
        "jvm": {
            "max_uptime_in_millis": reports.iter().map(|it| it.uptime.as_millis() as u64).max(),
            "mem": {"heap_used_in_bytes": sum(|it| it.machine.heap_bytes), "heap_max_in_bytes": memory},
        },
        "fs": {
            "total_in_bytes": sum(|it| Some(it.disk_bytes)),
            "free_in_bytes": available,
            "available_in_bytes": available,
        },
        "plugins": [],
    })
}
