//! `_delete_by_query`, which replies when it is done.

use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use coordinator::{ActiveShards, DeleteByQuery, Deletion, WriteOptions};
use model::{Failure, Kind};
use serde::Deserialize;
use serde_json::{Value, json};

use super::query::QueryParams;
use super::search::ScopeParams;
use crate::Node;
use crate::http::{Body, Cause, Error, Indices, Json, Time};

const BATCH_SIZE: u32 = 1000;
const KEEP_ALIVE: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DeleteRequest {
    query: Option<Value>,
    max_docs: Option<NonZeroU64>,
    conflicts: Option<Conflicts>,
}

#[derive(Deserialize)]
pub(super) struct DeleteParams {
    max_docs: Option<NonZeroU64>,
    conflicts: Option<Conflicts>,
    #[serde(default)]
    refresh: bool,
    scroll: Option<Time>,
    scroll_size: Option<NonZeroU32>,
    timeout: Option<Time>,
    wait_for_active_shards: Option<ActiveShards>,
    wait_for_completion: Option<bool>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Conflicts {
    Abort,
    Proceed,
}

pub(super) async fn delete(
    State(node): State<Arc<Node>>,
    Indices(target, (params, scope, query)): Indices<(DeleteParams, ScopeParams, QueryParams)>,
    Body(request): Body<DeleteRequest>,
) -> Result<(StatusCode, Json<Value>), Error> {
    let started = Instant::now();
    let job = job(params, &query, request)?;
    let Deletion { total, deleted, batches, version_conflicts, failures } =
        node.coordinator.delete_by_query(&scope.scope(target)?, &job).await?;

    let failures = || failures.iter().filter_map(|item| Some((item, item.result.as_ref().err()?)));
    let status = failures().map(|(_, failure)| failure.kind.class().0).max();
    let failures = failures().map(|(item, failure)| {
        json!({"index": item.index, "id": item.id, "cause": Cause(failure), "status": failure.kind.class().0})
    });
    let reply = json!({
        "took": started.elapsed().as_millis() as u64,
        "timed_out": false,
        "total": total,
        "deleted": deleted,
        "batches": batches,
        "version_conflicts": version_conflicts,
        "noops": 0,
        "retries": {"bulk": 0, "search": 0},
        "throttled_millis": 0,
        "requests_per_second": -1.0,
        "throttled_until_millis": 0,
        "failures": failures.collect::<Value>(),
    });
    Ok((status.and_then(|status| StatusCode::from_u16(status).ok()).unwrap_or(StatusCode::OK), Json(reply)))
}

fn job(params: DeleteParams, query: &QueryParams, request: DeleteRequest) -> Result<DeleteByQuery, Failure> {
    if params.wait_for_completion == Some(false) {
        return Err(Kind::IllegalArgument.because("[wait_for_completion] can only be true"));
    }
    let query = query.or_body(request.query.as_ref())?;
    let query = query.ok_or_else(|| Kind::Validation.because("Validation Failed: 1: query is missing;"))?;
    let defaults = WriteOptions::default();
    Ok(DeleteByQuery {
        query,
        max_docs: params.max_docs.or(request.max_docs).map(u64::from),
        batch_size: params.scroll_size.map_or(BATCH_SIZE, u32::from),
        proceed_on_conflict: params.conflicts.or(request.conflicts) == Some(Conflicts::Proceed),
        refresh: params.refresh,
        keep_alive: params.scroll.map_or(KEEP_ALIVE, |Time(keep_alive)| keep_alive),
        write: WriteOptions {
            timeout: params.timeout.map_or(defaults.timeout, |Time(timeout)| timeout),
            active_shards: params.wait_for_active_shards.unwrap_or(defaults.active_shards),
            ..defaults
        },
    })
}
