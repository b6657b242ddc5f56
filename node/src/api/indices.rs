//! Creates, describes and deletes indices.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use coordinator::{ActiveShards, Expand};
use model::settings::flatten;
use model::{Aliases, Failure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::aliases::Definition;
use super::settings::SettingsView;
use super::{Acknowledged, Admin, Names, acknowledged};
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Params, Path};

#[derive(Deserialize)]
pub(super) struct CreateParams {
    wait_for_active_shards: Option<ActiveShards>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CreateRequest {
    settings: Option<Value>,
    mappings: Option<Value>,
    aliases: Option<BTreeMap<String, Definition>>,
}

#[derive(Serialize)]
pub(super) struct CreateReply {
    acknowledged: bool,
    shards_acknowledged: bool,
    index: String,
}

pub(super) async fn create(
    State(node): State<Arc<Node>>,
    Path(index): Path<String>,
    Params((params, admin)): Params<(CreateParams, Admin)>,
    Body(request): Body<CreateRequest>,
) -> Result<Json<CreateReply>, Error> {
    let aliases = request.aliases.into_iter().flatten().map(|(name, alias)| Ok((name, alias.meaning()?)));
    let aliases = aliases.collect::<Result<Aliases, Failure>>()?;
    let settings = request.settings.as_ref().map(flatten).transpose()?.unwrap_or_default();
    let active_shards = params.wait_for_active_shards.unwrap_or(ActiveShards::Count(1));
    let mappings = request.mappings.as_ref();
    let created =
        node.coordinator.create_index(&index, &settings, mappings, &aliases, active_shards, admin.timeout()).await?;
    Ok(Json(CreateReply {
        acknowledged: created.acknowledged,
        shards_acknowledged: created.shards_acknowledged,
        index,
    }))
}

pub(super) async fn get(
    State(node): State<Arc<Node>>,
    Indices(target, (view, _)): Indices<(SettingsView, Admin)>,
) -> Result<Json<Map<String, Value>>, Error> {
    let (mut reply, mut aliases) = (Map::new(), node.coordinator.aliases(&target).await?);
    for index in node.coordinator.resolve(&target).await? {
        let mappings = node.coordinator.cluster().mapping(index.id)?.to_json();
        let aliases = json!(aliases.remove(&index.name).unwrap_or_default());
        let mut description = Map::from_iter([("aliases".into(), aliases), ("mappings".into(), mappings)]);
        description.extend(view.of_index(&index, &Names { names: None }));
        reply.insert(index.name.clone(), description.into());
    }
    Ok(Json(reply))
}

pub(super) async fn delete(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<Admin>,
) -> Result<Json<Acknowledged>, Error> {
    Ok(acknowledged(node.coordinator.delete_indices(&target).await?))
}

#[derive(Deserialize)]
pub(super) struct StreamParams {
    #[serde(rename = "expand_wildcards")]
    _expand_wildcards: Option<Vec<Expand>>,
}

/// There are none. Clients ask this to learn whether a name is that of an index.
pub(super) async fn data_streams(
    Path(Names { names }): Path<Names>,
    _: Params<(StreamParams, Admin)>,
) -> Result<Json<Value>, Error> {
    match names.iter().flat_map(|names| names.split(',')).find(|name| *name != "_all" && !name.contains('*')) {
        Some(name) => Err(Failure::no_such_index(name).into()),
        None => Ok(Json(json!({"data_streams": []}))),
    }
}
