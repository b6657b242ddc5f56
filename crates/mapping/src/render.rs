//! A mapping as JSON: the form that users see, and the stored form, which adds the fields' ids to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::basis::Basis;
use crate::error::Error;
use crate::field::{Field, FieldId};
use crate::merge::as_object;
use crate::tree::{Dynamic, Limits, Mapping, Node, Object};

/// The member of a stored mapping that holds its [`Basis`]. A release that does not know it refuses the mapping.
const BASIS: &str = "_settings";

impl Mapping {
    /// What `GET _mapping` shows under `mappings`.
    pub fn to_json(&self) -> Value {
        let own = [
            ("_meta", self.meta.clone().map(Value::from)),
            ("_routing", self.routing_required.then(|| json!({ "required": true }))),
            ("_data_stream_timestamp", self.timestamp_required.then(|| json!({ "enabled": true }))),
            ("_source", self.source.to_json()),
            (
                "dynamic_templates",
                (!self.templates.is_empty()).then(|| self.templates.iter().map(|each| each.json.clone()).collect()),
            ),
            ("dynamic_date_formats", self.date_formats.as_ref().map(|all| all.iter().map(|it| it.pattern()).collect())),
            ("date_detection", self.date_detection.map(Value::from)),
            ("numeric_detection", self.numeric_detection.map(Value::from)),
        ];
        members(self.root.parameters().into_iter().chain(own).chain([self.root.properties()])).into()
    }

    /// The form for records, logs and checkpoints: the mapping, and the names of its fields and nested paths by id.
    pub fn to_stored(&self) -> Value {
        let fields = self.root.fields(true).into_iter().map(|field| (field.id, field.name.as_str()));
        let by_id: BTreeMap<_, _> = fields.chain(self.nested_paths().iter().map(|it| (it.id, it.path))).collect();
        let names: Vec<_> = by_id.into_values().collect();
        let mut mappings = self.to_json();
        if *self.basis != Basis::default() {
            mappings[BASIS] = json!(self.basis.to_stored());
        }
        json!({ "mappings": mappings, "fields": names })
    }

    pub fn from_stored(stored: &Value) -> Result<Self, Error> {
        let Some(basis) = stored["mappings"].get(BASIS) else { return Self::restore(Arc::default(), stored) };
        let basis =
            Deserialize::deserialize(basis).map_err(|error| Error::Definition(format!("[{BASIS}]: {error}")))?;
        Self::restore(Basis::shared(basis)?, stored)
    }

    pub(crate) fn restore(basis: Arc<Basis>, stored: &Value) -> Result<Self, Error> {
        let definition = as_object(&stored["mappings"], "mappings")?.iter().filter(|(key, _)| *key != BASIS);
        let mut mapping = Self { basis, ..Self::default() }.merged(definition, Limits::NONE)?;
        let names = stored["fields"].as_array().into_iter().flatten().map(Value::as_str);
        let ids = names.zip(FieldId::FIRST_MAPPED.0..).filter_map(|(name, id)| Some((name?, FieldId(id)))).collect();
        mapping.root.renumber(&ids)?;
        mapping.settle()
    }
}

pub(crate) type Member = (&'static str, Option<Value>);

/// An object of those members that have a value.
pub(crate) fn members(members: impl IntoIterator<Item = Member>) -> Map<String, Value> {
    members.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

impl Object {
    fn to_json(&self) -> Value {
        let type_name = ("type", (self.children.is_empty() || self.nesting.is_some()).then(|| self.type_name().into()));
        let in_parent = ("include_in_parent", self.nesting.filter(|it| it.include_in_parent).map(|_| true.into()));
        let in_root = ("include_in_root", self.nesting.filter(|it| it.include_in_root).map(|_| true.into()));
        members([type_name, in_parent, in_root].into_iter().chain(self.parameters()).chain([self.properties()])).into()
    }

    fn parameters(&self) -> [Member; 2] {
        let dynamic = self.dynamic.map(|dynamic| match dynamic {
            Dynamic::Add => "true",
            Dynamic::Ignore => "false",
            Dynamic::Refuse => "strict",
        });
        [("dynamic", dynamic.map(Value::from)), ("enabled", self.disabled.then(|| false.into()))]
    }

    fn properties(&self) -> Member {
        let children = self.children.iter().map(|(name, node)| match node {
            Node::Object(object) => (name.to_string(), object.to_json()),
            Node::Field(field) => (name.to_string(), field.to_json()),
            Node::Alias(alias) => (name.to_string(), alias.to_json()),
        });
        let mut properties: Map<_, _> = children.collect();
        properties.sort_keys();
        ("properties", (!properties.is_empty()).then(|| properties.into()))
    }

    fn renumber(&mut self, ids: &HashMap<&str, FieldId>) -> Result<(), Error> {
        if let Some(nesting) = &mut self.nesting {
            nesting.id = stored_id(ids, &self.path)?;
        }
        self.children.values_mut().try_for_each(|node| match node {
            Node::Object(object) => Arc::make_mut(object).renumber(ids),
            Node::Field(field) => Arc::make_mut(field).renumber(ids),
            Node::Alias(_) => Ok(()),
        })
    }
}

impl Field {
    fn renumber(&mut self, ids: &HashMap<&str, FieldId>) -> Result<(), Error> {
        self.id = stored_id(ids, &self.name)?;
        self.multi_fields.iter_mut().try_for_each(|field| field.renumber(ids))
    }
}

fn stored_id(ids: &HashMap<&str, FieldId>, name: &str) -> Result<FieldId, Error> {
    ids.get(name).copied().ok_or_else(|| Error::Definition(format!("the stored field [{name}] has no id")))
}
