//! What the operator reports of a cluster.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the operator last saw of the cluster, and what it is waiting for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchClusterStatus {
    /// The generation of the spec that this status is about.
    pub observed_generation: Option<i64>,

    /// The number of pods.
    pub nodes: i32,

    /// The number of pods that serve.
    pub ready_nodes: i32,

    /// The label selector of the pods.
    pub selector: String,

    /// green: every shard copy serves. yellow: some replica does not. red: some primary does not.
    #[schemars(with = "Option<String>")]
    pub health: Option<model::Status>,

    /// Starting, Ready, Scaling, Updating, Degraded, or Blocked if it takes a person to go on.
    pub phase: Phase,

    /// The most pressing message among the conditions, if anything is amiss or under way.
    pub message: Option<String>,

    /// Ready: every pod and every primary serves. Healthy: health is green. Progressing: a change is under way.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    #[default]
    Starting,
    Ready,
    Scaling,
    Updating,
    Degraded,
    Blocked,
}
