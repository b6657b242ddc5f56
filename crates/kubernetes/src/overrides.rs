//! What a user changes in the objects that the operator makes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PodTemplate {
    /// What to add to the metadata of each pod.
    #[serde(default)]
    pub metadata: Metadata,

    /// Any fields of a pod's spec. Objects are merged into the operator's, and so are the entries of a list that have
    /// a name; any other value replaces the operator's. The node's container is named "node".
    // The schema of a pod would triple the definition, and lag behind Kubernetes. The StatefulSet's own checks apply.
    #[serde(default)]
    #[schemars(with = "crate::Object")]
    pub spec: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Metadata {
    /// Labels. Those of the operator cannot be changed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,

    /// Annotations.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServiceSpec {
    /// ClusterIP, NodePort or LoadBalancer. The last two let in clients from outside of Kubernetes.
    #[serde(default, rename = "type")]
    pub kind: ServiceType,

    /// Annotations of the Service, such as those that configure a load balancer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ServiceType {
    #[default]
    #[serde(rename = "ClusterIP")]
    ClusterIp,
    NodePort,
    LoadBalancer,
}
