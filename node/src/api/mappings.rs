//! `_mapping`.

use std::sync::Arc;

use axum::extract::State;
use model::{Access, Kind};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Admin, Done, Names, acknowledged};
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Path};

type ByIndex = Json<Map<String, Value>>;

pub(super) async fn get(State(node): State<Arc<Node>>, Indices(target, _): Indices<Admin>) -> Result<ByIndex, Error> {
    let mut reply = Map::new();
    for index in node.coordinator.resolve(&target.to(Access::Describe)).await? {
        let mapping = node.coordinator.cluster().mapping(index.id)?;
        reply.insert(index.name.clone(), json!({"mappings": mapping.to_json()}));
    }
    Ok(Json(reply))
}

pub(super) async fn fields(
    State(node): State<Arc<Node>>,
    Path(names): Path<Names>,
    Indices(target, _): Indices<Admin>,
) -> Result<ByIndex, Error> {
    let mut reply = Map::new();
    for index in node.coordinator.resolve(&target.to(Access::Describe)).await? {
        let mapping = node.coordinator.cluster().mapping(index.id)?;
        let fields = mapping.fields().into_iter().filter(|field| !field.is_implied() && names.admit(&field.name));
        let aliases = mapping.aliases().into_iter().filter(|alias| names.admit(&alias.name));
        let fields = fields.map(|field| (&field.name, field.to_json()));
        let fields = fields.chain(aliases.map(|alias| (&alias.name, alias.to_json()))).map(|(name, definition)| {
            let leaf = name.rsplit('.').next().unwrap_or_default();
            (name.clone(), json!({"full_name": name, "mapping": {leaf: definition}}))
        });
        reply.insert(index.name.clone(), json!({"mappings": Map::from_iter(fields)}));
    }
    Ok(Json(reply))
}

#[derive(Deserialize)]
pub(super) struct PutParams {
    write_index_only: Option<bool>,
}

pub(super) async fn put(
    State(node): State<Arc<Node>>,
    Indices(mut target, (params, _)): Indices<(PutParams, Admin)>,
    Body(update): Body<Map<String, Value>>,
) -> Done {
    if update.is_empty() {
        return Err(Kind::Validation.because("the request needs a body: the mapping to add").into());
    }
    if params.write_index_only == Some(true) {
        target.options.aliases = coordinator::AliasUse::WriteIndex;
    }
    Ok(acknowledged(node.coordinator.change_mappings(&target.required(), &update.into()).await?))
}
