//! Points in time, as Elasticsearch spells them (`_pit`) and as OpenSearch does (`_search/point_in_time`).
//!
//! Either takes the other's ids.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use coordinator::{Pit, PitId};
use model::{Failure, Kind};
use serde::Deserialize;
use serde_json::{Value, json};

use super::List;
use super::search::ScopeParams;
use super::search_reply::Shards;
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Params, Time};

#[derive(Deserialize)]
pub(super) struct OpenParams {
    keep_alive: Option<Time>,
    #[serde(default, alias = "allow_partial_pit_creation")]
    allow_partial_search_results: bool,
    #[serde(rename = "max_concurrent_shard_requests")]
    _max_concurrent_shard_requests: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Empty {}

type Opening = Indices<(OpenParams, ScopeParams)>;

async fn begin(node: &Node, Indices(target, (params, scope)): Opening) -> Result<(Pit, Shards), Failure> {
    if params.allow_partial_search_results {
        return Err(Kind::IllegalArgument.because(
            "[allow_partial_search_results] and [allow_partial_pit_creation] can only be false: a point in time has \
             all of its shards",
        ));
    }
    let Time(keep_alive) = params.keep_alive.ok_or_else(|| missing("keep_alive"))?;
    let (pit, shards) = node.coordinator.open_pit(&scope.scope(target)?, keep_alive).await?;
    Ok((pit, shards.into()))
}

pub(super) async fn open(State(node): State<Arc<Node>>, url: Opening, _: Body<Empty>) -> Result<Json<Value>, Error> {
    let (pit, shards) = begin(&node, url).await?;
    Ok(Json(json!({"id": pit.id.to_string(), "_shards": shards})))
}

pub(super) async fn create(State(node): State<Arc<Node>>, url: Opening, _: Body<Empty>) -> Result<Json<Value>, Error> {
    let (pit, shards) = begin(&node, url).await?;
    Ok(Json(json!({"pit_id": pit.id.to_string(), "_shards": shards, "creation_time": pit.opened_ms})))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CloseRequest {
    id: Option<String>,
}

pub(super) async fn close(
    State(node): State<Arc<Node>>,
    _: Params<()>,
    Body(request): Body<CloseRequest>,
) -> Result<(StatusCode, Json<Value>), Error> {
    let id = request.id.ok_or_else(|| missing("id"))?.parse()?;
    let freed = node.coordinator.close_pits(Some(&[id])).await.len();
    let status = if freed == 0 { StatusCode::NOT_FOUND } else { StatusCode::OK };
    Ok((status, Json(json!({"succeeded": true, "num_freed": freed}))))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DeleteRequest {
    pit_id: Option<List>,
}

/// Succeeds for those that are gone already, too.
pub(super) async fn delete(
    State(node): State<Arc<Node>>,
    _: Params<()>,
    Body(request): Body<DeleteRequest>,
) -> Result<Json<Value>, Error> {
    let ids = request.pit_id.map(List::items).filter(|ids| !ids.is_empty()).ok_or_else(|| missing("pit_id"))?;
    let ids: Vec<PitId> = ids.iter().map(|id| id.parse()).collect::<Result<_, _>>()?;
    node.coordinator.close_pits(Some(&ids)).await;
    Ok(deleted(&ids))
}

pub(super) async fn delete_all(State(node): State<Arc<Node>>, _: Params<()>) -> Json<Value> {
    deleted(&node.coordinator.close_pits(None).await)
}

pub(super) async fn list(State(node): State<Arc<Node>>, _: Params<()>) -> Json<Value> {
    Json(json!({"pits": Value::from_iter(node.coordinator.pits().await.into_iter().map(describe))}))
}

fn describe(Pit { id, opened_ms, keep_alive }: Pit) -> Value {
    json!({"pit_id": id.to_string(), "creation_time": opened_ms, "keep_alive": keep_alive.as_millis() as u64})
}

fn deleted(ids: &[PitId]) -> Json<Value> {
    Json(json!({"pits": Value::from_iter(ids.iter().map(|id| json!({"successful": true, "pit_id": id.to_string()})))}))
}

fn missing(name: &str) -> Failure {
    Kind::Validation.because(format_args!("Validation Failed: 1: [{name}] is missing;"))
}
