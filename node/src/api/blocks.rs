//! `_close`, `_open` and `_block`.

use std::sync::Arc;

use axum::extract::State;
use model::Block;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Admin;
use super::indices::Awaited;
use crate::Node;
use crate::http::{Error, Indices, Json, Path};

/// Closing stops no copy, so neither this nor opening has any to wait for.
pub(super) async fn close(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<(Awaited, Admin)>,
) -> Result<Json<Value>, Error> {
    let (acknowledged, indices) = node.coordinator.close_indices(&target).await?;
    let indices = indices.iter().map(|index| (index.name.clone(), json!({"closed": true})));
    Ok(Json(
        json!({"acknowledged": acknowledged, "shards_acknowledged": acknowledged, "indices": Value::from_iter(indices)}),
    ))
}

pub(super) async fn open(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<(Awaited, Admin)>,
) -> Result<Json<Value>, Error> {
    let (acknowledged, _) = node.coordinator.open_indices(&target).await?;
    Ok(Json(json!({"acknowledged": acknowledged, "shards_acknowledged": acknowledged})))
}

#[derive(Deserialize)]
pub(super) struct Address {
    block: Block,
}

pub(super) async fn set(
    State(node): State<Arc<Node>>,
    Path(Address { block }): Path<Address>,
    Indices(target, _): Indices<Admin>,
) -> Result<Json<Value>, Error> {
    let (acknowledged, indices) = node.coordinator.block_indices(&target, block, true).await?;
    let indices = indices.iter().map(|index| json!({"name": index.name, "blocked": acknowledged}));
    Ok(Json(
        json!({"acknowledged": acknowledged, "shards_acknowledged": acknowledged, "indices": Value::from_iter(indices)}),
    ))
}

pub(super) async fn lift(
    State(node): State<Arc<Node>>,
    Path(Address { block }): Path<Address>,
    Indices(target, _): Indices<Admin>,
) -> Result<Json<Value>, Error> {
    let (acknowledged, indices) = node.coordinator.block_indices(&target, block, false).await?;
    let indices = indices.iter().map(|index| json!({"name": index.name, "unblocked": true}));
    Ok(Json(json!({"acknowledged": acknowledged, "indices": Value::from_iter(indices)})))
}
