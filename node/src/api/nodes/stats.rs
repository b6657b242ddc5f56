//! `_nodes/stats`. Every figure is measured, and one that is not is left out.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use cluster::CopyReport;
use coordinator::{Permit, PipelineStats};
use futures::future::join_all;
use model::{Failure, Kind};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{ByNode, Patience, identity, select, without_nulls};
use crate::Node;
use crate::api::metric::Metrics;
use crate::api::now_ms;
use crate::api::stats::{Figures, INDEX_METRICS, Inert, Level, Placed};
use crate::http::{Error, Json, Params, Path, Usage};
use crate::vitals::{Machine, Report, percent};

const METRICS: [&str; 17] = [
    "adaptive_selection",
    "allocations",
    "breaker",
    "discovery",
    "fs",
    "http",
    "indexing_pressure",
    "indices",
    "ingest",
    "jvm",
    "os",
    "process",
    "repositories",
    "script",
    "script_cache",
    "thread_pool",
    "transport",
];

type Section = fn(&Report) -> Value;

/// Each with its metric and its key.
const SECTIONS: [(&str, &str, Section); 9] = [
    ("os", "os", |report| os(&report.machine)),
    ("process", "process", |report| process(&report.machine)),
    ("jvm", "jvm", jvm),
    ("thread_pool", "thread_pool", |it| it.queues().into_iter().map(|(name, queue)| (name, json!(queue))).collect()),
    ("fs", "fs", disk),
    ("http", "http", |it| json!({"current_open": it.open_connections, "total_opened": it.total_connections})),
    ("breaker", "breakers", breakers),
    ("indexing_pressure", "indexing_pressure", indexing_pressure),
    ("ingest", "ingest", ingest),
];

#[derive(Deserialize)]
pub(in crate::api) struct Address {
    nodes: Option<String>,
    metrics: Option<String>,
    index_metrics: Option<String>,
}

#[derive(Deserialize)]
pub(in crate::api) struct Depth {
    level: Option<Level>,
}

pub(in crate::api) async fn stats(
    State(node): State<Arc<Node>>,
    Path(address): Path<Address>,
    Params((Depth { level }, patience, _)): Params<(Depth, Patience, Inert)>,
) -> Result<Json<ByNode>, Error> {
    let metrics = Metrics::new(address.metrics.as_deref(), &METRICS)?;
    let index_metrics = Metrics::new(address.index_metrics.as_deref(), &INDEX_METRICS)?;
    if address.index_metrics.is_some() && !metrics.has("indices") {
        return Err(Kind::IllegalArgument.because("metrics of indices need the metric [indices]").into());
    }
    let cluster = node.coordinator.cluster();
    let state = cluster.state();
    let members = select(&state.cluster, cluster.node(), address.nodes.iter().flat_map(|it| it.split(',')));
    let (wants_copies, patience) = (metrics.has("indices"), patience.time());
    let copies = members.iter().map(|&member| async move {
        if wants_copies { cluster.copy_reports(member, None, patience).await.map(Some) } else { Ok(None) }
    });
    let (copies, reports) = tokio::join!(join_all(copies), node.examine(&members, patience));

    let (permit, level) = (node.coordinator.permit(), level.unwrap_or(Level::Cluster));
    let described = members.iter().zip(reports).zip(copies).map(|((id, report), copies)| {
        let (report, mut reply) = (report?, identity(&state.cluster.members[id]));
        reply["timestamp"] = now_ms().into();
        if let Some(copies) = copies? {
            reply["indices"] = indices(&state, permit, &report, &copies, &index_metrics, level);
        }
        for (_, key, section) in SECTIONS.iter().filter(|(metric, ..)| metrics.has(metric)) {
            reply[*key] = without_nulls(section(&report));
        }
        Ok::<_, Failure>(reply)
    });
    Ok(Json(ByNode::new(&state.cluster, &members, described.collect())))
}

fn indices(
    state: &model::State,
    permit: &Permit,
    report: &Report,
    copies: &[CopyReport],
    metrics: &Metrics,
    level: Level,
) -> Value {
    let mut reply = Figures { activity: report.activity, ..copies.iter().collect() }.render(metrics);
    if let Some(search) = reply.get_mut("search") {
        search["open_contexts"] = (report.scrolls.open + report.points_in_time.open).into();
        for (kind, contexts) in [("scroll", report.scrolls), ("point_in_time", report.points_in_time)] {
            search[format!("{kind}_total")] = (contexts.cleared_total + contexts.expired_total).into();
            search[format!("{kind}_current")] = contexts.open.into();
        }
    }
    let mut by_index = BTreeMap::<&str, Vec<Placed>>::new();
    for copy in copies.iter().filter_map(|copy| Placed::find(state, copy)) {
        let index = copy.index;
        by_index.entry(&index.name).or_default().push(copy);
    }
    by_index.retain(|name, _| permit.allows(&state.catalog, name));
    let each = |describe: &dyn Fn(&[Placed]) -> Value| {
        Value::from(Map::from_iter(by_index.iter().map(|(name, copies)| ((*name).to_owned(), describe(copies)))))
    };
    let shard = |copy: &Placed| json!({copy.number().to_string(): copy.render(metrics)});
    match level {
        Level::Cluster => {}
        Level::Indices => reply["indices"] = each(&|copies| Figures::of(copies).render(metrics)),
        Level::Shards => reply["shards"] = each(&|copies| copies.iter().map(shard).collect()),
    }
    reply
}

fn memory(total: u64, free: u64) -> Value {
    json!({"total_in_bytes": total, "free_in_bytes": free, "used_in_bytes": total.saturating_sub(free)})
}

fn os(machine: &Machine) -> Value {
    let load = machine.load.map(|[one, five, fifteen]| json!({"1m": one, "5m": five, "15m": fifteen}));
    let mut os = json!({"timestamp": now_ms(), "cpu": {"load_average": load}});
    if let Some(sample) = machine.sample {
        let used = percent(sample.used_memory_bytes(), sample.memory_bytes);
        os["cpu"]["percent"] = sample.cpu_percent.into();
        os["mem"] = memory(sample.memory_bytes, sample.free_memory_bytes);
        os["mem"]["used_percent"] = used.into();
        os["mem"]["free_percent"] = (100 - used).into();
        os["swap"] = memory(sample.swap_bytes, sample.free_swap_bytes);
    }
    os
}

fn process(machine: &Machine) -> Value {
    let sample = machine.sample;
    json!({
        "timestamp": now_ms(),
        "open_file_descriptors": sample.and_then(|it| it.open_files),
        "max_file_descriptors": machine.max_open_files,
        "cpu": {
            "percent": sample.map(|it| it.process_cpu_percent),
            "total_in_millis": sample.map(|it| it.process_cpu_time.as_millis() as u64),
        },
        "mem": {
            "resident_in_bytes": sample.map(|it| it.resident_bytes),
            "total_virtual_in_bytes": sample.map(|it| it.virtual_bytes),
        },
    })
}

/// There is no JVM, but dashboards look here for a node's memory, and benchmarks fail without collectors and pools.
fn jvm(Report { machine, uptime, .. }: &Report) -> Value {
    let never = json!({"collection_count": 0, "collection_time_in_millis": 0});
    let mapped = machine.sample.zip(machine.heap_bytes).map(|(it, heap)| it.resident_bytes.saturating_sub(heap));
    json!({
        "timestamp": now_ms(),
        "uptime_in_millis": uptime.as_millis() as u64,
        "mem": {
            "heap_used_in_bytes": machine.heap_bytes,
            "heap_used_percent": machine.heap_percent(),
            "heap_committed_in_bytes": machine.heap_bytes,
            "heap_max_in_bytes": machine.sample.map(|sample| sample.memory_bytes),
            "non_heap_used_in_bytes": mapped,
            "pools": {},
        },
        "gc": {"collectors": {"young": never, "old": never}},
        "buffer_pools": {},
    })
}

fn disk(report: &Report) -> Value {
    let (bytes, available) = (report.disk_bytes, report.available_disk_bytes);
    let total = json!({"total_in_bytes": bytes, "free_in_bytes": available, "available_in_bytes": available});
    let mut directory = total.clone();
    directory["path"] = report.data_dir.as_str().into();
    json!({"timestamp": now_ms(), "total": total, "data": [directory]})
}

fn breaker(Usage { used, capacity, rejected, .. }: Usage) -> Value {
    json!({"limit_size_in_bytes": capacity, "estimated_size_in_bytes": used, "overhead": 1.0, "tripped": rejected})
}

fn breakers(Report { budgets, .. }: &Report) -> Value {
    json!({
        "gzipped_requests": breaker(budgets.gzipped),
        "inflight_requests": breaker(budgets.bodies),
        "parsed_requests": breaker(budgets.parsed),
        "bulk_actions": breaker(budgets.actions),
    })
}

/// Processors are not counted one by one, but Rally goes through their list.
fn ingest(report: &Report) -> Value {
    let figures = |pipelines: &[(String, PipelineStats)]| {
        let sum = |part: fn(&PipelineStats) -> u64| pipelines.iter().map(|(_, stats)| part(stats)).sum::<u64>();
        json!({
            "count": sum(|it| it.count),
            "time_in_millis": sum(|it| it.time.as_millis() as u64),
            "current": sum(|it| it.current),
            "failed": sum(|it| it.failed),
        })
    };
    let each = report.pipelines.iter().map(|pipeline| {
        let mut described = figures(std::slice::from_ref(pipeline));
        described["processors"] = json!([]);
        (&pipeline.0, described)
    });
    json!({"total": figures(&report.pipelines), "pipelines": Value::from_iter(each)})
}

fn indexing_pressure(report: &Report) -> Value {
    let used = report.budgets.sum(|it| it.used);
    json!({"memory": {
        "current": {"coordinating_in_bytes": used, "all_in_bytes": used},
        "total": {"coordinating_rejections": report.budgets.sum(|it| it.rejected)},
        "limit_in_bytes": report.budgets.sum(|it| it.capacity),
    }})
}
