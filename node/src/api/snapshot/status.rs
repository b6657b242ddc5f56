//! `_status`: the files and bytes of snapshots, by index and shard.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use backup::Stage;
use coordinator::snapshot::{Progress, ShardProgress, Status, Step, Tally};
use serde_json::{Value, json};

use super::{Lenient, Named};
use crate::Node;
use crate::api::{Admin, now_ms, present};
use crate::http::{Error, Json, Params, Path};

pub(in crate::api) async fn status(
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
