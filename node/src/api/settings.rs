//! The settings of indices and of the cluster.

use std::sync::Arc;

use axum::extract::State;
use model::settings::{Changes, ClusterSettings, IndexSettings, Scope, Values, flatten};
use model::{Access, IndexRecord, Kind};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Admin, Done, Names, acknowledged};
use crate::Node;
use crate::http::{Body, Error, Indices, Json, Params, Path};

type Object = Map<String, Value>;

/// How to show settings.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SettingsView {
    flat_settings: bool,
    include_defaults: bool,
}

impl SettingsView {
    /// The `settings` of an index that `names` admits, and its `defaults` if they are asked for.
    pub(super) fn of_index(&self, index: &IndexRecord, names: &Names) -> Object {
        let mut values = index.settings.values().clone();
        values.insert("index.creation_date".into(), index.created_ms.to_string());
        values.entry("index.provided_name".into()).or_insert_with(|| index.name.clone());
        values.insert("index.uuid".into(), index.id.to_string());
        let mut defaults = IndexSettings::defaults();
        defaults.retain(|name, _| names.admit(name) && !values.contains_key(name));
        values.retain(|name, _| names.admit(name));
        self.sections([("settings", values)], defaults)
    }

    fn sections<const N: usize>(&self, sections: [(&str, Values); N], defaults: Values) -> Object {
        let sections = sections.into_iter().chain(self.include_defaults.then_some(("defaults", defaults)));
        sections.map(|(name, values)| (name.to_owned(), self.render(values))).collect()
    }

    pub(super) fn render(&self, values: Values) -> Value {
        let values = values.iter().map(|(name, text)| (name, IndexSettings::show(name, text)));
        if self.flat_settings {
            return values.map(|(name, value)| (name.clone(), value)).collect();
        }
        let mut root = Object::new();
        values.for_each(|(name, value)| nest(&mut root, name, value));
        root.into()
    }
}

/// Puts a value under its dotted name. Below a name that has a value itself, the rest of the name stays dotted.
fn nest(object: &mut Object, name: &str, value: Value) {
    if let Some((first, rest)) = name.split_once('.')
        && let Value::Object(child) = object.entry(first).or_insert_with(|| json!({}))
    {
        return nest(child, rest, value);
    }
    object.insert(name.to_owned(), value);
}

pub(super) async fn of_indices(
    State(node): State<Arc<Node>>,
    Path(names): Path<Names>,
    Indices(target, (view, _)): Indices<(SettingsView, Admin)>,
) -> Result<Json<Object>, Error> {
    let indices = node.coordinator.resolve(&target.to(Access::Describe)).await?;
    let described = indices.iter().map(|index| (index.name.clone(), view.of_index(index, &names)));
    let shown = described.filter(|(_, sections)| sections.values().any(|section| *section != json!({})));
    Ok(Json(shown.map(|(name, sections)| (name, sections.into())).collect()))
}

pub(super) async fn change_indices(
    State(node): State<Arc<Node>>,
    Indices(target, _): Indices<(SettingsView, Admin)>,
    Body(body): Body<Value>,
) -> Done {
    let wrapped = body.get("settings").filter(|_| body.as_object().is_some_and(|body| body.len() == 1));
    let changes = flatten(wrapped.unwrap_or(&body))?;
    Ok(acknowledged(node.coordinator.change_index_settings(&target.required(), &changes).await?))
}

pub(super) async fn of_cluster(
    State(node): State<Arc<Node>>,
    Params((view, _)): Params<(SettingsView, Admin)>,
) -> Json<Object> {
    let state = node.coordinator.cluster().state();
    let [persistent, transient] =
        [Scope::Persistent, Scope::Transient].map(|scope| state.cluster.settings.values(scope));
    let mut defaults = ClusterSettings::defaults();
    defaults.retain(|name, _| !persistent.contains_key(name) && !transient.contains_key(name));
    Json(view.sections([("persistent", persistent.clone()), ("transient", transient.clone())], defaults))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ClusterChanges {
    persistent: Option<Value>,
    transient: Option<Value>,
}

pub(super) async fn change_cluster(
    State(node): State<Arc<Node>>,
    Params((view, _)): Params<(SettingsView, Admin)>,
    Body(request): Body<ClusterChanges>,
) -> Result<Json<Value>, Error> {
    let read = |section: Option<Value>| section.as_ref().map_or(Ok(Changes::new()), flatten);
    let (persistent, transient) = (read(request.persistent)?, read(request.transient)?);
    if persistent.is_empty() && transient.is_empty() {
        return Err(Kind::Validation.because("no settings to update").into());
    }
    let acknowledged = node.coordinator.cluster().change_settings(&persistent, &transient).await?;
    let set = |changes: Changes| view.render(changes.into_iter().filter_map(|(name, to)| Some((name, to?))).collect());
    Ok(Json(json!({"acknowledged": acknowledged, "persistent": set(persistent), "transient": set(transient)})))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dotted_names_nest_unless_a_value_is_in_the_way() {
        let values = ["a.b.c", "a.b.d", "a.e", "a.e.f"].map(|name| (name.to_owned(), "1".to_owned()));
        let nested = SettingsView::default().render(values.into());
        assert_eq!(nested, json!({"a": {"b": {"c": "1", "d": "1"}, "e": "1", "e.f": "1"}}));
    }
}
