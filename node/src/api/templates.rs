//! `_template`, `_index_template` and `_component_template`.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use coordinator::template::{Entry, Layer, Simulation, StreamOptions, Template};
use model::{Failure, Kind, Section};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::aliases::Definition;
use super::data_streams::RetentionRequest;
use super::indices::CreateRequest;
use super::settings::SettingsView;
use super::{Admin, Done, List, Names, acknowledged, present};
use crate::Node;
use crate::http::{Body, Error, Json, Params, Parsed, Path, Payload, parse_object};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PutParams {
    create: bool,
    /// A note for a log that Ostraca does not keep.
    #[serde(rename = "cause")]
    _cause: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct OrderParam {
    order: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LegacyRequest {
    index_patterns: Option<List>,
    order: Option<i64>,
    version: Option<i64>,
    settings: Option<Value>,
    mappings: Option<Box<RawValue>>,
    aliases: Option<BTreeMap<String, Definition>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ComponentRequest {
    template: Option<LayerRequest>,
    version: Option<i64>,
    _meta: Option<Map<String, Value>>,
    deprecated: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ComposableRequest {
    index_patterns: Option<List>,
    template: Option<LayerRequest>,
    composed_of: Option<Vec<String>>,
    ignore_missing_component_templates: Option<List>,
    priority: Option<i64>,
    version: Option<i64>,
    _meta: Option<Map<String, Value>>,
    data_stream: Option<StreamRequest>,
    allow_auto_create: Option<bool>,
    deprecated: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LayerRequest {
    settings: Option<Value>,
    mappings: Option<Box<RawValue>>,
    aliases: Option<BTreeMap<String, Definition>>,
    lifecycle: Option<RetentionRequest>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StreamRequest {
    hidden: bool,
    allow_custom_routing: bool,
    /// OpenSearch shows it in every such template.
    timestamp_field: Option<Value>,
}

impl LayerRequest {
    fn into_layer(self) -> Result<Layer, Failure> {
        let Self { settings, mappings, aliases, lifecycle } = self;
        let lifecycle = lifecycle.map(RetentionRequest::into_retention).transpose()?;
        Ok(Layer { lifecycle, ..CreateRequest { settings, mappings, aliases }.into_layer()? })
    }
}

impl StreamRequest {
    fn into_options(self) -> Result<StreamOptions, Failure> {
        if self.timestamp_field.is_some_and(|field| field != json!({"name": mapping::TIMESTAMP})) {
            return Err(
                Kind::IllegalArgument.because("Ostraca does not implement a [timestamp_field] other than @timestamp")
            );
        }
        Ok(StreamOptions { hidden: self.hidden, allow_custom_routing: self.allow_custom_routing })
    }
}

impl ComposableRequest {
    fn into_template(self) -> Result<Template, Failure> {
        let items = |list: Option<List>| list.map(List::items).unwrap_or_default();
        Ok(Template {
            index_patterns: items(self.index_patterns),
            layer: self.template.map(LayerRequest::into_layer).transpose()?,
            composed_of: self.composed_of.unwrap_or_default(),
            priority: self.priority,
            version: self.version,
            meta: self._meta,
            data_stream: self.data_stream.map(StreamRequest::into_options).transpose()?,
            allow_auto_create: self.allow_auto_create,
            ignore_missing_component_templates: items(self.ignore_missing_component_templates),
            deprecated: self.deprecated,
        })
    }
}

pub(super) async fn put_legacy(
    State(node): State<Arc<Node>>,
    Path(name): Path<String>,
    Params((params, OrderParam { order }, _)): Params<(PutParams, OrderParam, Admin)>,
    Body(request): Body<LegacyRequest>,
) -> Done {
    let LegacyRequest { settings, mappings, aliases, .. } = request;
    let template = Template {
        index_patterns: request.index_patterns.map(List::items).unwrap_or_default(),
        layer: Some(CreateRequest { settings, mappings, aliases }.into_layer()?),
        priority: request.order.or(order),
        version: request.version,
        ..Template::default()
    };
    Ok(acknowledged(node.coordinator.put_template(Section::LegacyTemplate, &name, template, params.create).await?))
}

pub(super) async fn put_composable(
    State(node): State<Arc<Node>>,
    Path(name): Path<String>,
    Params((params, _)): Params<(PutParams, Admin)>,
    Body(request): Body<ComposableRequest>,
) -> Done {
    let template = request.into_template()?;
    Ok(acknowledged(node.coordinator.put_template(Section::IndexTemplate, &name, template, params.create).await?))
}

pub(super) async fn put_component(
    State(node): State<Arc<Node>>,
    Path(name): Path<String>,
    Params((params, _)): Params<(PutParams, Admin)>,
    Body(ComponentRequest { template, version, _meta: meta, deprecated }): Body<ComponentRequest>,
) -> Done {
    let layer = template.map(LayerRequest::into_layer).transpose()?;
    let template = Template { layer, version, meta, deprecated, ..Template::default() };
    Ok(acknowledged(node.coordinator.put_template(Section::ComponentTemplate, &name, template, params.create).await?))
}

pub(super) fn find(node: &Node, section: Section, names: &Names) -> Result<Vec<Entry>, Failure> {
    let templates = node.coordinator.templates(&node.coordinator.cluster().state())?;
    Ok(templates.all(section).filter(|entry| names.admit(&entry.name)).cloned().collect())
}

/// 404 if names were given, and nothing has one.
fn status(names: &Names, found: &[Entry]) -> StatusCode {
    if found.is_empty() && names.names.is_some() { StatusCode::NOT_FOUND } else { StatusCode::OK }
}

/// A template as it is stored, but with its settings as `view` shows them.
fn show(template: &Template, view: &SettingsView) -> Value {
    let mut shown = json!(template);
    if let Some(settings) = template.layer.as_ref().and_then(|layer| layer.settings.clone()) {
        let values = settings.into_iter().filter_map(|(name, value)| Some((name, value?)));
        shown["template"]["settings"] = view.render(values.collect());
    }
    shown
}

pub(super) async fn get_legacy(
    State(node): State<Arc<Node>>,
    Path(names): Path<Names>,
    Params((view, _)): Params<(SettingsView, Admin)>,
) -> Result<(StatusCode, Json<Value>), Error> {
    let found = find(&node, Section::LegacyTemplate, &names)?;
    let described = found.iter().map(|Entry { name, template, .. }| {
        let mut layer = show(template, &view)["template"].take();
        let [settings, mappings, aliases] =
            ["settings", "mappings", "aliases"].map(|part| layer.get_mut(part).map_or_else(|| json!({}), Value::take));
        let legacy = json!({
            "order": template.priority.unwrap_or(0),
            "version": template.version,
            "index_patterns": template.index_patterns,
            "settings": settings,
            "mappings": mappings,
            "aliases": aliases,
        });
        (name.clone(), present(legacy))
    });
    Ok((status(&names, &found), Json(described.collect())))
}

pub(super) async fn get_composable(
    State(node): State<Arc<Node>>,
    Path(names): Path<Names>,
    Params((view, _)): Params<(SettingsView, Admin)>,
) -> Result<(StatusCode, Json<Value>), Error> {
    list(&node, Section::IndexTemplate, "index_template", &names, |template| {
        let mut shown = show(template, &view);
        shown["composed_of"] = json!(template.composed_of);
        shown
    })
}

pub(super) async fn get_component(
    State(node): State<Arc<Node>>,
    Path(names): Path<Names>,
    Params((view, _)): Params<(SettingsView, Admin)>,
) -> Result<(StatusCode, Json<Value>), Error> {
    list(&node, Section::ComponentTemplate, "component_template", &names, |template| show(template, &view))
}

fn list(
    node: &Node,
    section: Section,
    key: &str,
    names: &Names,
    show: impl Fn(&Template) -> Value,
) -> Result<(StatusCode, Json<Value>), Error> {
    let found = find(node, section, names)?;
    if let Some(name) = names.names.as_ref().filter(|name| found.is_empty() && !name.contains('*')) {
        return Err(Kind::NotFound
            .because(format_args!("{} matching [{name}] not found", key.replace('_', " ")))
            .into());
    }
    let listed = found.iter().map(|entry| json!({"name": entry.name, key: show(&entry.template)}));
    Ok((status(names, &found), Json(json!({format!("{key}s"): Value::from_iter(listed)}))))
}

async fn delete(node: &Node, section: Section, names: &str) -> Done {
    Ok(acknowledged(node.coordinator.delete_templates(section, &Vec::from_iter(names.split(','))).await?))
}

pub(super) async fn delete_legacy(State(node): State<Arc<Node>>, Path(names): Path<String>, _: Params<Admin>) -> Done {
    delete(&node, Section::LegacyTemplate, &names).await
}

pub(super) async fn delete_composable(
    State(node): State<Arc<Node>>,
    Path(names): Path<String>,
    _: Params<Admin>,
) -> Done {
    delete(&node, Section::IndexTemplate, &names).await
}

pub(super) async fn delete_component(
    State(node): State<Arc<Node>>,
    Path(names): Path<String>,
    _: Params<Admin>,
) -> Done {
    delete(&node, Section::ComponentTemplate, &names).await
}

/// The template in the body of a simulation, if there is one.
fn given(payload: &Payload) -> Result<Option<Template>, Failure> {
    if parse_object::<BTreeMap<String, serde::de::IgnoredAny>>(&payload.bytes)?.is_empty() {
        return Ok(None);
    }
    parse_object::<ComposableRequest>(&payload.bytes)?.into_template().map(Some)
}

fn simulated(
    Simulation { settings, mappings, aliases, retention, overlapping }: Simulation,
    view: &SettingsView,
) -> Value {
    let template =
        json!({"settings": view.render(settings), "mappings": mappings, "aliases": aliases, "lifecycle": retention});
    let overlapping =
        overlapping.iter().map(|it| json!({"name": it.name, "index_patterns": it.template.index_patterns}));
    json!({"template": present(template), "overlapping": Value::from_iter(overlapping)})
}

pub(super) async fn simulate(
    State(node): State<Arc<Node>>,
    Path(Names { names }): Path<Names>,
    Params((view, ..)): Params<(SettingsView, PutParams, Admin)>,
    Parsed(payload): Parsed,
) -> Result<Json<Value>, Error> {
    Ok(Json(simulated(node.coordinator.simulate_template(names.as_deref(), given(&payload)?).await?, &view)))
}

pub(super) async fn simulate_index(
    State(node): State<Arc<Node>>,
    Path(index): Path<String>,
    Params((view, ..)): Params<(SettingsView, PutParams, Admin)>,
    Parsed(payload): Parsed,
) -> Result<Json<Value>, Error> {
    let simulation = node.coordinator.simulate_index(&index, given(&payload)?).await?;
    Ok(Json(simulation.map_or_else(|| json!({}), |simulation| simulated(simulation, &view))))
}
