//! `_rollover`.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use coordinator::Rollover;
use model::rollover::Conditions;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::Admin;
use super::aliases::Definition;
use super::indices::{Awaited, CreateRequest};
use crate::Node;
use crate::http::{Body, Error, Json, Params, Path};

#[derive(Deserialize)]
pub(super) struct Address {
    index: String,
    new_index: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct RolloverParams {
    dry_run: bool,
    lazy: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RolloverRequest {
    conditions: Option<Map<String, Value>>,
    settings: Option<Value>,
    mappings: Option<Box<RawValue>>,
    aliases: Option<BTreeMap<String, Definition>>,
}

pub(super) async fn rollover(
    State(node): State<Arc<Node>>,
    Path(Address { index, new_index }): Path<Address>,
    Params((RolloverParams { dry_run, lazy }, awaited, admin)): Params<(RolloverParams, Awaited, Admin)>,
    Body(RolloverRequest { conditions, settings, mappings, aliases }): Body<RolloverRequest>,
) -> Result<Json<Value>, Error> {
    let request = Rollover {
        target: index,
        new_name: new_index,
        conditions: Conditions::parse(&conditions.unwrap_or_default())?,
        layer: CreateRequest { settings, mappings, aliases }.into_layer()?,
        dry_run,
        lazy,
        active_shards: awaited.copies(),
        timeout: admin.timeout(),
    };
    let rolled = node.coordinator.rollover(request).await?;
    Ok(Json(json!({
        "acknowledged": rolled.acknowledged,
        "shards_acknowledged": rolled.creation.as_ref().is_some_and(|creation| creation.shards_acknowledged),
        "old_index": rolled.old_index,
        "new_index": rolled.new_index,
        "rolled_over": rolled.creation.is_some(),
        "dry_run": dry_run,
        "lazy": lazy,
        "conditions": Value::from_iter(rolled.verdicts),
    })))
}
