//! Creates, describes, finds and deletes indices.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use coordinator::template::Layer;
use coordinator::{ActiveShards, Creation, Expand, Matches};
use model::settings::flatten;
use model::{Access, Aliased, Aliases, Failure, IndexId};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::aliases::Definition;
use super::settings::SettingsView;
use super::{Admin, Done, Names, acknowledged, present};
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Params, Path};

#[derive(Deserialize)]
pub(super) struct Awaited {
    wait_for_active_shards: Option<ActiveShards>,
}

impl Awaited {
    pub(super) fn copies(&self) -> ActiveShards {
        self.wait_for_active_shards.unwrap_or(ActiveShards::Count(1))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CreateRequest {
    pub(super) settings: Option<Value>,
    pub(super) mappings: Option<Box<RawValue>>,
    pub(super) aliases: Option<BTreeMap<String, Definition>>,
}

impl CreateRequest {
    pub(super) fn into_layer(self) -> Result<Layer, Failure> {
        let meanings = |aliases: BTreeMap<String, Definition>| {
            aliases.into_iter().map(|(name, alias)| Ok((name, alias.meaning()?))).collect::<Result<Aliases, Failure>>()
        };
        let layer = Layer::new(self.settings.as_ref().map(flatten).transpose()?, self.mappings);
        Ok(Layer { aliases: self.aliases.map(meanings).transpose()?, ..layer })
    }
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
    Params((awaited, admin)): Params<(Awaited, Admin)>,
    Body(request): Body<CreateRequest>,
) -> Result<Json<CreateReply>, Error> {
    let Creation { index, acknowledged, shards_acknowledged } =
        node.coordinator.create_index(&index, request.into_layer()?, awaited.copies(), admin.timeout()).await?;
    Ok(Json(CreateReply { acknowledged, shards_acknowledged, index }))
}

pub(super) async fn get(
    State(node): State<Arc<Node>>,
    Indices(target, (view, _)): Indices<(SettingsView, Admin)>,
) -> Result<Json<Map<String, Value>>, Error> {
    let target = target.to(Access::Describe);
    let (mut reply, mut aliases) =
        (Map::new(), node.coordinator.aliases(&target.clone().expanding(&[Expand::Open, Expand::Closed])).await?);
    let state = node.coordinator.cluster().state();
    for index in node.coordinator.resolve(&target).await? {
        let mappings = node.coordinator.cluster().mapping(index.id)?.to_json();
        let aliases = json!(aliases.remove(&index.name).unwrap_or_default());
        let mut description = Map::from_iter([("aliases".into(), aliases), ("mappings".into(), mappings)]);
        description.extend(view.of_index(&index, &Names { names: None }));
        description
            .extend(state.catalog.stream_of(&index.name).map(|(stream, _)| ("data_stream".into(), json!(stream))));
        reply.insert(index.name.clone(), description.into());
    }
    Ok(Json(reply))
}

/// Ostraca's own: it spares an index that has taken the name of the one that is meant.
#[derive(Deserialize)]
pub(super) struct Identified {
    if_uuid: Option<IndexId>,
}

pub(super) async fn delete(
    State(node): State<Arc<Node>>,
    Indices(target, (params, _)): Indices<(Identified, Admin)>,
) -> Done {
    Ok(acknowledged(node.coordinator.delete_indices(&target, params.if_uuid).await?))
}

/// `_resolve/index`: what an expression names, by kind.
pub(super) async fn resolve(
    State(node): State<Arc<Node>>,
    Indices(target, ()): Indices<()>,
) -> Result<Json<Value>, Error> {
    let Matches { state, indices, aliases, streams } =
        node.coordinator.matches(&target.expanding(&[Expand::Open])).await?;
    let catalog = &state.catalog;
    let mut aliases_of = BTreeMap::<_, Vec<_>>::new();
    catalog.alias_pairs().for_each(|(alias, member, _)| aliases_of.entry(member).or_default().push(alias));
    let indices = indices.iter().map(|index| {
        let mut attributes = vec![if index.closed { "closed" } else { "open" }];
        attributes.extend(index.settings.is_hidden().then_some("hidden"));
        attributes.sort_unstable();
        present(json!({
            "name": index.name,
            "aliases": aliases_of.get(index.name.as_str()),
            "attributes": attributes,
            "data_stream": catalog.stream_of(&index.name).map(|(stream, _)| stream),
        }))
    });
    let aliases = aliases.iter().map(|name| {
        let Aliased(members) = &catalog.aliases[name];
        let indices =
            members.keys().flat_map(|it| catalog.streams.get(it).map_or(std::slice::from_ref(it), |it| it.indices()));
        json!({"name": name, "indices": Vec::from_iter(indices)})
    });
    let streams = streams.iter().map(|name| {
        json!({"name": name, "backing_indices": catalog.streams[name].indices(), "timestamp_field": mapping::TIMESTAMP})
    });
    Ok(Json(json!({
        "indices": Value::from_iter(indices),
        "aliases": Value::from_iter(aliases),
        "data_streams": Value::from_iter(streams),
    })))
}
