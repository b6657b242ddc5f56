//! A further group of nodes, for data that calls for other hardware.

#![expect(unreachable_pub, reason = "`KubeSchema` declares a public twin of each type inside a function")]

use kube::KubeSchema;
use serde::{Deserialize, Serialize};

use crate::validation::{OBJECT_NAME, never_less};
use crate::{Bytes, PodTemplate, Resources};

/// A group of nodes with a StatefulSet of its own. What it does not set, it takes from the top level of the spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolSpec {
    /// The name by which an index picks the pool. Its pods are named CLUSTER-NAME-0 and so on.
    #[schemars(length(max = 32), regex(pattern = r"^[a-z]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: String,

    /// The number of its nodes. Before a node is removed, its shard copies move to the others.
    #[schemars(range(min = 0, max = 1000))]
    pub nodes: i32,

    /// The volume of each of its nodes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub storage: Option<PoolStorage>,

    /// The CPU and memory of each of its nodes. It replaces the whole of spec.resources.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,

    /// Changes to its pods, which are made after those of spec.podTemplate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod_template: Option<PodTemplate>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new(never_shrinks()).field_path(".size").message("cannot shrink"))]
pub struct PoolStorage {
    /// The size of the volume; by default, spec.storage.size. It can grow, but never shrink.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<Bytes>,

    /// The StorageClass of new volumes; by default, that of spec.storage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub class_name: Option<String>,
}

fn never_shrinks() -> String {
    format!("!has(self.size) || !has(oldSelf.size) || {}", never_less("self.size", "oldSelf.size"))
}
