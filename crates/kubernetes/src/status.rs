//! What the operator reports of a cluster.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::BackupStatus;

/// What the operator last saw of the cluster, and what it is waiting for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchClusterStatus {
    /// The generation of the spec that this status is about.
    pub observed_generation: Option<i64>,

    /// The number of pods, with those of pools.
    pub nodes: i32,

    /// The number of pods that serve.
    pub ready_nodes: i32,

    /// The number of pods outside of pools, which is what the scale subresource reports.
    #[serde(default)]
    pub replicas: i32,

    /// The label selector of the pods outside of pools.
    pub selector: String,

    /// The pools, with any that has been removed from the spec and still has pods.
    #[serde(default)]
    pub pools: Vec<PoolStatus>,

    /// green: every shard copy serves. yellow: some replica does not. red: some primary does not.
    #[schemars(with = "Option<String>")]
    pub health: Option<model::Status>,

    /// Starting, Ready, Scaling, Updating, Rebalancing, Degraded, Paused, or Blocked if it takes a person to go on.
    pub phase: Phase,

    /// The most pressing message among the conditions, if anything is amiss or under way.
    pub message: Option<String>,

    /// The last backup and the next, if the spec asks for any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backup: Option<BackupStatus>,

    /// Ready: every pod and every primary serves. Healthy: health is green. Progressing: a change is under way.
    /// UpToDate: no pod is due for a restart. BackedUp: backups succeed in time. Restored: spec.restore is done.
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

/// The pods of one pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolStatus {
    /// The name of the pool.
    pub name: String,

    /// The number of its pods.
    pub nodes: i32,

    /// The number of its pods that serve.
    pub ready_nodes: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    #[default]
    Starting,
    Ready,
    Scaling,
    Updating,
    Rebalancing,
    Degraded,
    Paused,
    Blocked,
}
