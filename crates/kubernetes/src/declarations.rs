//! What a `SearchCluster` declares inside the cluster, in the words of the HTTP API.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A JSON object that the schema leaves to whoever reads it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Object(pub Map<String, Value>);

impl Object {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn to_value(&self) -> Value {
        self.0.clone().into()
    }
}

impl JsonSchema for Object {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Object".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Declarations {
    /// Persistent cluster settings, such as search.max_open_scroll_context. They apply with no restart, and one that is
    /// removed from here returns to its default. The condition Declared says why any is refused.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub settings: Object,

    /// By name, the body of PUT _index_template/NAME. One that is removed from here is deleted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub index_templates: BTreeMap<String, Object>,

    /// By name, the body of PUT _component_template/NAME. One that is removed from here is deleted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub component_templates: BTreeMap<String, Object>,

    /// By name, the body of PUT _ilm/policy/NAME. One that is removed from here is deleted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lifecycle_policies: BTreeMap<String, Object>,

    /// By name, the body of PUT _ingest/pipeline/NAME. One that is removed from here is deleted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ingest_pipelines: BTreeMap<String, Object>,
}
