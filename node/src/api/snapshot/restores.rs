//! `_snapshot/{repository}/{snapshot}/_restore`, and `_snapshot/_restores`.

use std::sync::Arc;

use axum::extract::State;
use coordinator::snapshot::{Renaming, Restoration, RestoreRequest, RestoreStatus};
use model::{Kind, settings};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Flag, Named, Wait, target};
use crate::Node;
use crate::api::{Admin, List, present};
use crate::http::{Body, Error, Json, Params, Path};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::api) struct Request {
    indices: Option<List>,
    ignore_unavailable: Option<Flag>,
    allow_no_indices: Option<Flag>,
    include_global_state: Option<Flag>,
    include_aliases: Option<Flag>,
    partial: Option<Flag>,
    rename_pattern: Option<String>,
    rename_replacement: Option<String>,
    rename_alias_pattern: Option<String>,
    rename_alias_replacement: Option<String>,
    #[serde(default)]
    index_settings: Map<String, Value>,
    ignore_index_settings: Option<List>,
}

pub(in crate::api) async fn start(
    State(node): State<Arc<Node>>,
    Path(Named { repository, snapshot }): Path<Named>,
    Params((_, Wait { wait_for_completion })): Params<(Admin, Wait)>,
    Body(body): Body<Request>,
) -> Result<Json<Value>, Error> {
    if body.partial.is_some_and(|Flag(is_set)| is_set) {
        let reason = "Ostraca does not implement [partial]: it restores an index whole, or not at all";
        return Err(Error(Kind::IllegalArgument.because(reason)));
    }
    let request = RestoreRequest {
        target: target(body.indices, body.ignore_unavailable, body.allow_no_indices),
        include_global_state: body.include_global_state.is_some_and(|Flag(is_set)| is_set),
        include_aliases: body.include_aliases.is_none_or(|Flag(is_set)| is_set),
        renaming: Renaming::new("rename", body.rename_pattern, body.rename_replacement)?,
        alias_renaming: Renaming::new("rename_alias", body.rename_alias_pattern, body.rename_alias_replacement)?,
        settings: settings::flatten(&body.index_settings.into())?,
        ignored_settings: body.ignore_index_settings.map(List::items).unwrap_or_default(),
    };
    let running = node.coordinator.restore_snapshot(&repository, &snapshot, request).await?;
    if !wait_for_completion {
        return Ok(Json(json!({"accepted": true})));
    }
    let Restoration { indices, shards } = running.outcome().await?;
    let shards = json!({"total": shards, "failed": 0, "successful": shards});
    Ok(Json(json!({"snapshot": {"snapshot": snapshot, "indices": indices, "shards": shards}})))
}

/// An index appears only once it is whole, so `_recovery` cannot tell how a restore is doing.
pub(in crate::api) async fn list(State(node): State<Arc<Node>>, _: Params<Admin>) -> Json<Value> {
    let describe = |RestoreStatus { restore, moved }| {
        let ended = if restore.failure.is_some() { "FAILED" } else { "SUCCESS" };
        present(json!({
            "repository": restore.repository,
            "snapshot": restore.snapshot,
            "state": if restore.is_running() { "IN_PROGRESS" } else { ended },
            "reason": restore.failure,
            "start_time_in_millis": restore.started_ms,
            "end_time_in_millis": restore.ended_ms,
            "total_in_bytes": restore.bytes,
            "recovered_in_bytes": moved,
        }))
    };
    Json(json!({"restores": Value::from_iter(node.coordinator.restores().await.into_iter().map(describe))}))
}
