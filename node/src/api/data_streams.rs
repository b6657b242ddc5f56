//! `_data_stream`.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use coordinator::lifecycle::Manager;
use coordinator::{BackingChange, Permit, Scope, ShardSummary, StreamReport, Target};
use mapping::TIMESTAMP;
use model::settings::IndexSettings;
use model::{Failure, Kind, Retention, Stream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::settings::SettingsView;
use super::{Admin, Done, acknowledged, present};
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Params, Path};

pub(super) async fn create(State(node): State<Arc<Node>>, Path(name): Path<String>, _: Params<Admin>) -> Done {
    Ok(acknowledged(node.coordinator.create_stream(&name).await?))
}

pub(super) async fn delete(State(node): State<Arc<Node>>, Indices(target, _): Indices<Admin>) -> Done {
    Ok(acknowledged(node.coordinator.delete_streams(&target).await?))
}

pub(super) async fn get(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<(SettingsView, Admin)>,
) -> Result<Json<Value>, Error> {
    Ok(Json(json!({"data_streams": Value::from_iter(node.coordinator.streams(&target).await?.iter().map(describe))})))
}

fn describe(report: &StreamReport) -> Value {
    let StreamReport { stream, next_settings, .. } = report;
    let indices = report.indices.iter().map(|index| {
        present(json!({
            "index_name": index.name,
            "index_uuid": index.id,
            "prefer_ilm": index.settings.prefers_policy(),
            "ilm_policy": index.settings.policy(),
            "managed_by": managed_by(&index.settings, stream),
        }))
    });
    present(json!({
        "name": report.name,
        "timestamp_field": {"name": TIMESTAMP},
        "indices": Value::from_iter(indices),
        "generation": stream.generation,
        "_meta": report.meta,
        "status": report.status.to_string().to_uppercase(),
        "template": report.template,
        "lifecycle": stream.retention,
        "ilm_policy": next_settings.policy(),
        "next_generation_managed_by": managed_by(next_settings, stream),
        "prefer_ilm": next_settings.prefers_policy(),
        "hidden": stream.hidden,
        "system": false,
        "allow_custom_routing": stream.allow_custom_routing,
        "replicated": false,
        "rollover_on_write": stream.rollover_on_write,
        "settings": {},
    }))
}

fn managed_by(settings: &IndexSettings, stream: &Stream) -> &'static str {
    match Manager::of(settings, Some(stream)) {
        Some(Manager::Policy) => "Index Lifecycle Management",
        Some(Manager::Retention) => "Data stream lifecycle",
        None => "Unmanaged",
    }
}

pub(super) async fn stats(
    State(node): State<Arc<Node>>,
    Indices(target, ()): Indices<()>,
) -> Result<Json<Value>, Error> {
    let reports = node.coordinator.streams(&target).await?;
    let mut sizes = HashMap::<_, Vec<u64>>::new();
    for copy in node.coordinator.cluster().copy_stats().await {
        sizes.entry(copy.shard.index).or_default().push(copy.bytes);
    }
    let (mut shards, mut total_bytes, mut streams) = (ShardSummary::default(), 0, Vec::new());
    for StreamReport { name, indices, .. } in &reports {
        let copies: Vec<_> = indices.iter().filter_map(|index| sizes.get(&index.id)).flatten().copied().collect();
        let bytes: u64 = copies.iter().sum();
        shards.total += indices.iter().flat_map(|index| &index.shards).map(|it| it.copies.len() as u32).sum::<u32>();
        shards.successful += copies.len() as u32;
        total_bytes += bytes;
        streams.push(json!({
            "data_stream": name,
            "backing_indices": indices.len(),
            "store_size_bytes": bytes,
            "maximum_timestamp": latest_ms(&node, name).await?,
        }));
    }
    Ok(Json(json!({
        "_shards": shards,
        "data_stream_count": reports.len(),
        "backing_indices": reports.iter().map(|report| report.indices.len()).sum::<usize>(),
        "total_store_size_bytes": total_bytes,
        "data_streams": streams,
    })))
}

/// The latest time in the open indices of a stream, or 0. It is a statistic, which needs no right to read.
async fn latest_ms(node: &Node, stream: &str) -> Result<i64, Failure> {
    let mut target = Target::new(stream);
    target.options.ignore_unavailable = Some(true);
    let body = json!({"size": 0, "track_total_hits": false, "aggs": {"latest": {"max": {"field": TIMESTAMP}}}});
    let (coordinator, scope) = (node.coordinator.within(Permit::default()), Scope { target, ..Scope::default() });
    let reply = coordinator.search(&scope, search::Request::parse(&body)?).await?;
    Ok(reply.aggregations.as_ref().and_then(|found| found["latest"]["value"].as_f64()).unwrap_or(0.0) as i64)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ModifyRequest {
    actions: Vec<ModifyAction>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ModifyAction {
    AddBackingIndex(Backing),
    RemoveBackingIndex(Backing),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Backing {
    data_stream: String,
    index: String,
}

pub(super) async fn modify(
    State(node): State<Arc<Node>>,
    _: Params<Admin>,
    Body(ModifyRequest { actions }): Body<ModifyRequest>,
) -> Done {
    if actions.is_empty() {
        return Err(Kind::Validation.because("[actions] must hold at least one action").into());
    }
    let changes = actions.into_iter().map(|action| {
        let joins = matches!(action, ModifyAction::AddBackingIndex(_));
        let (ModifyAction::AddBackingIndex(backing) | ModifyAction::RemoveBackingIndex(backing)) = action;
        BackingChange { stream: backing.data_stream, index: backing.index, joins }
    });
    let changes: Vec<_> = changes.collect();
    Ok(acknowledged(node.coordinator.modify_streams(&changes).await?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RetentionRequest {
    enabled: Option<bool>,
    data_retention: Option<String>,
}

impl RetentionRequest {
    pub(super) fn into_retention(self) -> Result<Retention, Failure> {
        Retention::new(self.enabled.unwrap_or(true), self.data_retention)
    }
}

pub(super) async fn put_retention(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<Admin>,
    Body(request): Body<RetentionRequest>,
) -> Done {
    Ok(acknowledged(node.coordinator.set_retention(&target, Some(request.into_retention()?)).await?))
}

pub(super) async fn delete_retention(State(node): State<Arc<Node>>, Indices(target, _): Indices<Admin>) -> Done {
    Ok(acknowledged(node.coordinator.set_retention(&target, None).await?))
}

pub(super) async fn get_retention(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<(SettingsView, Admin)>,
) -> Result<Json<Value>, Error> {
    let reports = node.coordinator.streams(&target).await?;
    let streams = reports.iter().map(|it| present(json!({"name": it.name, "lifecycle": it.stream.retention})));
    Ok(Json(json!({"data_streams": Value::from_iter(streams)})))
}
