//! `_snapshot`. Here snapshots are taken, listed and deleted.

pub(super) mod repositories;
pub(super) mod restores;
mod status;

use std::sync::Arc;

use axum::extract::State;
use backup::Snapshot;
use coordinator::snapshot::SnapshotRequest;
use coordinator::{Target, TargetOptions};
use model::Failure;
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub(super) use self::status::status;
use super::{Admin, Done, List, acknowledged, date, present};
use crate::Node;
use crate::http::{Body, Error, Json, Params, Path};

#[derive(Deserialize)]
pub(super) struct Named {
    #[serde(default = "repositories::all")]
    repository: String,
    #[serde(default = "current")]
    snapshot: String,
}

fn current() -> String {
    "_current".to_owned()
}

#[derive(Deserialize)]
pub(super) struct Wait {
    #[serde(default)]
    wait_for_completion: bool,
}

#[derive(Deserialize)]
pub(super) struct Lenient {
    #[serde(default)]
    pub(super) ignore_unavailable: bool,
}

#[derive(Deserialize)]
pub(super) struct Verbose {
    verbose: Option<bool>,
}

/// A flag in a body, which many scripts put in quotes.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
struct Flag(bool);

impl TryFrom<Value> for Flag {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        value.as_bool().or_else(|| value.as_str()?.parse().ok()).map(Self).ok_or("expected true or false")
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    indices: Option<List>,
    ignore_unavailable: Option<Flag>,
    allow_no_indices: Option<Flag>,
    expand_wildcards: Option<List>,
    include_global_state: Option<Flag>,
    partial: Option<Flag>,
    metadata: Option<Map<String, Value>>,
}

/// The `indices` of a body. An expression that starts by leaving something out starts from everything.
fn target(indices: Option<List>, ignore_unavailable: Option<Flag>, allow_no_indices: Option<Flag>) -> Target {
    let expression = indices.and_then(List::expression);
    let [ignore_unavailable, allow_no_indices] = [ignore_unavailable, allow_no_indices].map(|flag| Some(flag?.0));
    Target {
        expression: expression.map(|text| if text.starts_with('-') { format!("*,{text}") } else { text }),
        options: TargetOptions { ignore_unavailable, allow_no_indices, ..TargetOptions::default() },
    }
}

pub(super) async fn take(
    State(node): State<Arc<Node>>,
    Path(Named { repository, snapshot }): Path<Named>,
    Params((_, Wait { wait_for_completion })): Params<(Admin, Wait)>,
    Body(body): Body<Request>,
) -> Result<Json<Value>, Error> {
    let mut target = target(body.indices, body.ignore_unavailable, body.allow_no_indices);
    target.options.expand_wildcards = body.expand_wildcards.map(List::wildcard_kinds).transpose()?;
    let request = SnapshotRequest {
        target,
        include_global_state: body.include_global_state.is_none_or(|Flag(is_set)| is_set),
        partial: body.partial.is_some_and(|Flag(is_set)| is_set),
        metadata: body.metadata.map(Value::Object),
    };
    let running = node.coordinator.take_snapshot(&repository, &snapshot, request).await?;
    if !wait_for_completion {
        return Ok(Json(json!({"accepted": true})));
    }
    Ok(Json(json!({"snapshot": describe(&running.outcome().await?, true)?})))
}

pub(super) async fn get(
    State(node): State<Arc<Node>>,
    Path(Named { repository, snapshot }): Path<Named>,
    Params((_, Lenient { ignore_unavailable }, Verbose { verbose })): Params<(Admin, Lenient, Verbose)>,
) -> Result<Json<Value>, Error> {
    let found = node.coordinator.snapshots(&repository, &snapshot, ignore_unavailable).await?;
    let snapshots = found.iter().map(|snapshot| describe(snapshot, verbose.unwrap_or(true)));
    Ok(Json(json!({"snapshots": snapshots.collect::<Result<Value, _>>()?})))
}

pub(super) async fn delete(
    State(node): State<Arc<Node>>,
    Path(Named { repository, snapshot }): Path<Named>,
    _: Params<Admin>,
) -> Done {
    node.coordinator.delete_snapshots(&repository, &snapshot).await?;
    Ok(acknowledged(true))
}

/// How many shards it has saved, of how many.
pub(super) fn shard_counts(snapshot: &Snapshot) -> (u32, u32) {
    let saved = if snapshot.has_contents() { snapshot.shards - snapshot.failures.len() as u32 } else { 0 };
    (saved, if snapshot.is_running() { 0 } else { snapshot.shards })
}

fn describe(snapshot: &Snapshot, is_verbose: bool) -> Result<Value, Failure> {
    let Snapshot { id, name, stage, indices, streams, started_ms, .. } = snapshot;
    if !is_verbose {
        return Ok(json!({"snapshot": name, "uuid": id, "indices": indices, "data_streams": streams, "state": stage}));
    }
    let (ended_ms, (saved, total)) = (snapshot.ended_ms.unwrap_or(0), shard_counts(snapshot));
    let failures = snapshot.failures.iter().map(|it| {
        json!({
            "index": it.index, "index_uuid": it.index_id, "shard_id": it.shard, "reason": it.reason,
            "status": "INTERNAL_SERVER_ERROR",
        })
    });
    Ok(present(json!({
        "snapshot": name,
        "uuid": id,
        "indices": indices,
        "data_streams": streams,
        "include_global_state": snapshot.has_global_state,
        "metadata": snapshot.metadata,
        "state": stage,
        "reason": snapshot.reason,
        "start_time": date(*started_ms)?,
        "start_time_in_millis": started_ms,
        "end_time": date(ended_ms)?,
        "end_time_in_millis": ended_ms,
        "duration_in_millis": ended_ms.saturating_sub(*started_ms),
        "failures": Value::from_iter(failures),
        "shards": {"total": total, "failed": total - saved, "successful": saved},
    })))
}
