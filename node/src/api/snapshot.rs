//! `_snapshot/{repository}/{snapshot}`, and its `_status`.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use backup::{Snapshot, Stage};
use coordinator::snapshot::{Progress, ShardProgress, SnapshotRequest, Status, Step, Tally};
use coordinator::{Expand, Target, TargetOptions};
use mapping::{DateFormat, time_zone};
use model::{Failure, Kind};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Acknowledged, Admin, List, acknowledged, now_ms, present, repositories};
use crate::Node;
use crate::http::{Body, Error, Json, Params, Path};

#[derive(Deserialize)]
pub(super) struct Named {
    #[serde(default = "repositories::all")]
    pub(super) repository: String,
    #[serde(default = "current")]
    pub(super) snapshot: String,
}

fn current() -> String {
    "_current".to_owned()
}

#[derive(Deserialize)]
pub(super) struct Wait {
    #[serde(default)]
    pub(super) wait_for_completion: bool,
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
pub(super) struct Flag(pub(super) bool);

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
pub(super) fn target(
    indices: Option<List>,
    ignore_unavailable: Option<Flag>,
    allow_no_indices: Option<Flag>,
) -> Target {
    let expression = indices.map(|list| list.items().join(",")).filter(|expression| !expression.is_empty());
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
    let kinds = body.expand_wildcards.map(|kinds| Vec::<Expand>::deserialize(Value::from(kinds.items()))).transpose();
    target.options.expand_wildcards =
        kinds.map_err(|why| Kind::Parsing.because(format_args!("[expand_wildcards]: {why}")))?;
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
) -> Result<Json<Acknowledged>, Error> {
    node.coordinator.delete_snapshots(&repository, &snapshot).await?;
    Ok(acknowledged(true))
}

pub(super) async fn status(
    State(node): State<Arc<Node>>,
    Path(Named { repository, snapshot }): Path<Named>,
    Params((_, Lenient { ignore_unavailable })): Params<(Admin, Lenient)>,
) -> Result<Json<Value>, Error> {
    let mut snapshots = Vec::new();
    for repository in node.coordinator.find_repositories(&repository).await?.1 {
        let statuses = node.coordinator.snapshot_status(&repository, &snapshot, ignore_unavailable).await?;
        snapshots.extend(statuses.iter().map(|status| describe_status(&repository, status)));
    }
    Ok(Json(json!({"snapshots": snapshots})))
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
    let (utc, ended_ms, (saved, total)) = (time_zone("UTC")?, snapshot.ended_ms.unwrap_or(0), shard_counts(snapshot));
    let date = |ms: u64| DateFormat::default().print(ms as i64, &utc);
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
        "start_time": date(*started_ms),
        "start_time_in_millis": started_ms,
        "end_time": date(ended_ms),
        "end_time_in_millis": ended_ms,
        "duration_in_millis": ended_ms.saturating_sub(*started_ms),
        "failures": Value::from_iter(failures),
        "shards": {"total": total, "failed": total - saved, "successful": saved},
    })))
}

fn describe_status(repository: &str, Status { snapshot, shards }: &Status) -> Value {
    let mut by_index = BTreeMap::<_, Vec<_>>::new();
    shards.iter().for_each(|shard| by_index.entry(&shard.index).or_default().push(shard));
    let indices = by_index.into_iter().map(|(name, shards)| {
        let all: Vec<_> = shards.iter().map(|shard| shard.progress).collect();
        let each = shards.into_iter().map(describe_shard);
        (name, json!({"shards_stats": steps(&all), "stats": stats(&all, span(&all)), "shards": Value::from_iter(each)}))
    });
    let all: Vec<_> = shards.iter().map(|shard| shard.progress).collect();
    json!({
        "snapshot": snapshot.name,
        "repository": repository,
        "uuid": snapshot.id,
        "state": if snapshot.stage == Stage::InProgress { "STARTED".to_owned() } else { snapshot.stage.to_string() },
        "include_global_state": snapshot.has_global_state,
        "shards_stats": steps(&all),
        "stats": stats(&all, (snapshot.started_ms, snapshot.ended_ms.unwrap_or_else(now_ms))),
        "indices": Value::from_iter(indices),
    })
}

fn describe_shard(&ShardProgress { shard, progress, .. }: &ShardProgress) -> (String, Value) {
    let stage = match progress.step {
        Step::Waiting => "INIT",
        Step::Moving => "STARTED",
        Step::Done => "DONE",
        Step::Failed => "FAILURE",
    };
    (shard.number.to_string(), json!({"stage": stage, "stats": stats(&[progress], span(&[progress]))}))
}

fn steps(shards: &[Progress]) -> Value {
    let count = |step| shards.iter().filter(|shard| shard.step == step).count();
    json!({
        "initializing": count(Step::Waiting), "started": count(Step::Moving), "finalizing": 0,
        "done": count(Step::Done), "failed": count(Step::Failed), "total": shards.len(),
    })
}

/// From the start of the first that has started to the end of the last.
fn span(shards: &[Progress]) -> (u64, u64) {
    let started = || shards.iter().filter(|shard| shard.started_ms > 0);
    let (first, last) =
        (started().map(|it| it.started_ms).min(), started().map(|it| it.started_ms + it.elapsed_ms).max());
    (first.unwrap_or(0), last.unwrap_or(0))
}

fn stats(shards: &[Progress], (started_ms, ended_ms): (u64, u64)) -> Value {
    let sum = |part: fn(&Progress) -> Tally| {
        let Tally { files, bytes } = shards.iter().map(part).sum();
        json!({"file_count": files, "size_in_bytes": bytes})
    };
    let (needed, moved) = (sum(|shard| shard.needed), sum(|shard| shard.moved));
    present(json!({
        "incremental": needed,
        "processed": (moved != needed).then_some(&moved),
        "total": sum(|shard| shard.total),
        "start_time_in_millis": started_ms,
        "time_in_millis": ended_ms.saturating_sub(started_ms),
    }))
}
