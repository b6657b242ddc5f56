//! `_snapshot/{repository}`.

use std::sync::Arc;

use axum::extract::State;
use model::{Kind, Section, settings};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Node;
use crate::api::{Admin, Done, acknowledged};
use crate::http::{Body, Error, Json, Params, Path};

/// Without one in the path, every repository.
#[derive(Deserialize)]
pub(in crate::api) struct Named {
    #[serde(default = "all")]
    pub(in crate::api) repository: String,
}

pub(in crate::api) fn all() -> String {
    "_all".to_owned()
}

#[derive(Deserialize)]
pub(in crate::api) struct Verify {
    verify: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::api) struct Registration {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    settings: Map<String, Value>,
}

pub(in crate::api) async fn put(
    State(node): State<Arc<Node>>,
    Path(Named { repository }): Path<Named>,
    Params((_, Verify { verify })): Params<(Admin, Verify)>,
    Body(Registration { kind, settings }): Body<Registration>,
) -> Done {
    let kind = kind.ok_or_else(|| Kind::Validation.because("type is missing"))?;
    let values =
        settings::flatten(&settings.into())?.into_iter().filter_map(|(name, text)| Some((name, text?))).collect();
    Ok(acknowledged(node.coordinator.put_repository(&repository, &kind, &values, verify.unwrap_or(true)).await?))
}

/// The `type` and `settings` of each repository that the patterns name.
pub(in crate::api) async fn describe(node: &Node, patterns: &str) -> Result<Map<String, Value>, Error> {
    let (state, names) = node.coordinator.find_repositories(patterns).await?;
    let definition = |name: &str| state.definition(Section::Repository, name)?.json.parse().ok();
    Ok(names.into_iter().filter_map(|name| definition(&name).map(|definition| (name, definition))).collect())
}

pub(in crate::api) async fn get(
    State(node): State<Arc<Node>>,
    Path(Named { repository }): Path<Named>,
    _: Params<Admin>,
) -> Result<Json<Map<String, Value>>, Error> {
    describe(&node, &repository).await.map(Json)
}

pub(in crate::api) async fn delete(
    State(node): State<Arc<Node>>,
    Path(Named { repository }): Path<Named>,
    _: Params<Admin>,
) -> Done {
    Ok(acknowledged(node.coordinator.delete_repositories(&repository).await?))
}

pub(in crate::api) async fn verify(
    State(node): State<Arc<Node>>,
    Path(Named { repository }): Path<Named>,
    _: Params<Admin>,
) -> Result<Json<Value>, Error> {
    let (nodes, state) = (node.coordinator.verify_repository(&repository).await?, node.coordinator.cluster().state());
    let members = state.cluster.members.iter().filter(|(id, _)| nodes.contains(id));
    let nodes: Value = members.map(|(id, member)| (id.to_string(), json!({"name": member.profile.name}))).collect();
    Ok(Json(json!({"nodes": nodes})))
}

pub(in crate::api) async fn clean(
    State(node): State<Arc<Node>>,
    Path(Named { repository }): Path<Named>,
    _: Params<Admin>,
) -> Result<Json<Value>, Error> {
    let swept = node.coordinator.clean_repository(&repository).await?;
    Ok(Json(json!({"results": {"deleted_bytes": swept.bytes, "deleted_blobs": swept.objects}})))
}
