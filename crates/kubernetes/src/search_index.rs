//! The resource by which a user asks for one index.

#![expect(unreachable_pub, reason = "`KubeSchema` declares a public twin of each type inside a function")]
#![expect(clippy::duplicated_attributes, reason = "two columns of one type are no repeated attribute")]

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Object;

/// What the index should be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, CustomResource, KubeSchema)]
#[kube(
    group = "ostraca.dev",
    version = "v1alpha1",
    kind = "SearchIndex",
    plural = "searchindices",
    namespaced,
    category = "ostraca",
    doc = "One index of a SearchCluster. Deleting it keeps the index, unless spec.deletionPolicy is Delete.",
    annotation("helm.sh/resource-policy", "keep"),
    status = "SearchIndexStatus",
    printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.cluster"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Health", type_ = "string", json_path = ".status.health"),
    printcolumn(name = "Documents", type_ = "integer", json_path = ".status.documents"),
    printcolumn(name = "Size", type_ = "string", json_path = ".status.size"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(
        name = "Message",
        type_ = "string",
        json_path = ".status.conditions[?(@.type==\"Ready\")].message",
        priority = "1"
    )
)]
#[x_kube(
    validation = Rule::new("self.cluster == oldSelf.cluster").field_path(".cluster").message("cannot change"),
    validation = Rule::new(
        "has(self.indexName) ? has(oldSelf.indexName) && self.indexName == oldSelf.indexName : !has(oldSelf.indexName)"
    )
    .field_path(".indexName")
    .message("cannot change")
)]
#[serde(rename_all = "camelCase")]
pub struct SearchIndexSpec {
    /// The name of the SearchCluster, which is in the same namespace. It cannot change.
    #[schemars(length(max = 52), regex(pattern = r"^[a-z]([-a-z0-9]*[a-z0-9])?$"))]
    pub cluster: String,

    /// The name of the index; by default, that of this resource. An index that exists is adopted. It cannot change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 255), regex(pattern = r"^\.?[a-z0-9][-a-z0-9_.+@]*$"))]
    pub index_name: Option<String>,

    /// Index settings, such as number_of_replicas. One that is removed from here returns to its default.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub settings: Object,

    /// The body of PUT INDEX/_mapping. Fields can be added; one that is removed from here stays in the index.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub mappings: Object,

    /// By name, the body of PUT INDEX/_alias/NAME, which may be {}. One that is removed from here is taken off the index.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub aliases: BTreeMap<String, Object>,

    /// Retain keeps the index when this resource is deleted, and Delete deletes it with its documents. The index is
    /// kept in any case if its SearchCluster or namespace is deleted too.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
}

impl SearchIndex {
    pub fn index_name(&self) -> &str {
        self.spec.index_name.as_ref().or(self.metadata.name.as_ref()).map_or("", String::as_str)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    #[default]
    Retain,
    Delete,
}

/// What the operator last saw of the index, and what it could not change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchIndexStatus {
    /// The generation of the spec that this status is about.
    pub observed_generation: Option<i64>,

    /// green: every shard copy serves. yellow: some replica does not. red: some primary does not.
    #[schemars(with = "Option<String>")]
    pub health: Option<model::Status>,

    /// The number of documents that searches see.
    pub documents: Option<i64>,

    /// The size of all copies, rounded, such as 12Mi.
    pub size: Option<String>,

    /// The size of all copies in bytes.
    pub size_bytes: Option<i64>,

    /// When this status last changed. A change of documents or size alone is shown within about 30 seconds.
    pub last_update_time: Option<Time>,

    /// The deletion policy that the operator has seen. While it is Delete and the spec's is Retain, the resource cannot
    /// be deleted.
    pub deletion_policy: DeletionPolicy,

    /// Ready: the index is as the spec says, and every primary serves. Healthy: health is green.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}
