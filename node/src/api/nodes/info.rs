//! `_nodes` and `_nodes/http`: what does not change while a node runs.

use std::sync::Arc;

use axum::extract::State;
use model::{ClusterRecord, Kind, Member};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ByNode, Patience, identity, select, without_nulls};
use crate::Node;
use crate::api::info::{API_VERSION, BUILD};
use crate::api::metric::Metrics;
use crate::api::now_ms;
use crate::api::settings::SettingsView;
use crate::http::{Error, Json, Params, Path, max_body_bytes};
use crate::vitals::Report;

const METRICS: [&str; 14] = [
    "aggregations",
    "http",
    "indices",
    "ingest",
    "jvm",
    "os",
    "plugins",
    "process",
    "remote_cluster_server",
    "search_pipelines",
    "settings",
    "thread_pool",
    "transport",
    "_none",
];

#[derive(Deserialize)]
pub(in crate::api) struct Address {
    nodes: Option<String>,
    metrics: Option<String>,
}

impl Address {
    /// The filters and the metrics. A part that comes alone is metrics if it can be.
    fn parts(&self) -> Result<(Option<&str>, Metrics<'_>), Error> {
        let (nodes, metrics) = (self.nodes.as_deref(), self.metrics.as_deref());
        if let Some(endpoint @ ("hot_threads" | "usage" | "shutdown")) = nodes {
            return Err(Kind::IllegalArgument
                .because(format_args!("Ostraca does not implement [_nodes/{endpoint}]"))
                .into());
        }
        match Metrics::new(nodes, &METRICS) {
            Ok(alone) if metrics.is_none() => Ok((None, alone)),
            _ => Ok((nodes, Metrics::new(metrics, &METRICS)?)),
        }
    }
}

pub(in crate::api) async fn info(
    State(node): State<Arc<Node>>,
    Path(address): Path<Address>,
    Params((view, patience)): Params<(SettingsView, Patience)>,
) -> Result<Json<ByNode>, Error> {
    let (filters, metrics) = address.parts()?;
    let cluster = &node.coordinator.cluster().state().cluster;
    let members = select(cluster, node.coordinator.cluster().node(), filters.iter().flat_map(|it| it.split(',')));
    let reports = node.examine(&members, patience.time()).await;
    let described = members.iter().zip(reports).map(|(id, report)| {
        report.map(|report| without_nulls(describe(cluster, &cluster.members[id], &report, &metrics, &view)))
    });
    Ok(Json(ByNode::new(cluster, &members, described.collect())))
}

fn describe(
    cluster: &ClusterRecord,
    member: &Member,
    report: &Report,
    metrics: &Metrics,
    view: &SettingsView,
) -> Value {
    let (profile, machine) = (&member.profile, &report.machine);
    let mut reply = identity(member);
    reply["version"] = API_VERSION.into();
    reply["build_flavor"] = "default".into();
    reply["build_type"] = BUILD.into();
    reply["build_hash"] = BUILD.into();
    reply["ostraca"] = json!({"version": report.version});

    let settings = [("cluster.name", &cluster.name), ("node.name", &profile.name), ("path.data", &report.data_dir)];
    let sections = [
        ("settings", view.render(settings.map(|(name, value)| (name.to_owned(), value.clone())).into())),
        (
            "os",
            json!({
                "name": machine.os_name,
                "arch": machine.arch,
                "version": machine.kernel_version,
                "available_processors": machine.cores,
                "allocated_processors": machine.cores,
            }),
        ),
        ("process", json!({"id": machine.pid, "mlockall": false})),
        (
            "jvm",
            json!({
                "pid": machine.pid,
                "start_time_in_millis": now_ms().saturating_sub(report.uptime.as_millis() as u64),
                "mem": {"heap_max_in_bytes": machine.sample.map(|sample| sample.memory_bytes)},
            }),
        ),
        ("thread_pool", json!({"search": {"type": "fixed", "size": report.searches.threads}})),
        ("transport", json!(profile.transport.map(|it| json!({"bound_address": [it], "publish_address": it})))),
        (
            "http",
            json!({
                "bound_address": [profile.http],
                "publish_address": report.publish_address.clone().unwrap_or_else(|| profile.http.to_string()),
                "max_content_length_in_bytes": max_body_bytes(),
            }),
        ),
        ("plugins", json!([])),
    ];
    for (name, section) in sections.into_iter().filter(|(name, _)| metrics.has(name)) {
        reply[name] = section;
    }
    if metrics.has("plugins") {
        reply["modules"] = json!([]);
    }
    reply
}
