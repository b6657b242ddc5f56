//! The resource by which a user asks for a cluster.
//!
//! Field comments become `kubectl explain`. Defaults and validation live in the schema, so a bad spec is refused at
//! `kubectl apply` and no webhook has to be running.

#![expect(unreachable_pub, reason = "`KubeSchema` declares a public twin of each type inside a function")]

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::validation::{OBJECT_NAME, never_less};
use crate::{
    BackupSpec, Bytes, Cores, Declarations, HttpSpec, PodTemplate, PoolSpec, RestoreSpec, SearchClusterStatus,
    ServiceSpec,
};

/// What the cluster should be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, CustomResource, KubeSchema)]
#[kube(
    group = "ostraca.dev",
    version = "v1alpha1",
    kind = "SearchCluster",
    namespaced,
    category = "ostraca",
    doc = "A cluster of Ostraca search nodes. Deleting it keeps its data, and applying it again brings that back.",
    annotation("helm.sh/resource-policy", "keep"),
    status = "SearchClusterStatus",
    scale(
        spec_replicas_path = ".spec.nodes",
        status_replicas_path = ".status.replicas",
        label_selector_path = ".status.selector"
    ),
    printcolumn(name = "Nodes", type_ = "integer", json_path = ".status.nodes"),
    printcolumn(name = "Ready", type_ = "integer", json_path = ".status.readyNodes"),
    printcolumn(name = "Health", type_ = "string", json_path = ".status.health"),
    printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Message", type_ = "string", json_path = ".status.message", priority = "1"),
    validation = Rule::new("self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')").message(
        "metadata.name also names a Service, so it must start with a letter and hold only a-z, 0-9 and '-'"
    ),
    validation = Rule::new("self.spec.nodes > 0 || has(self.spec.pools) && self.spec.pools.exists(pool, pool.nodes > 0)")
        .field_path(".spec.nodes")
        .message("must be at least 1, unless a pool has nodes"),
    validation = Rule::new("size(self.metadata.name) <= 52")
        .message("metadata.name also names a StatefulSet, so it must have at most 52 characters"),
    validation = Rule::new(
        "!has(self.spec.pools) || self.spec.pools.all(pool, size(self.metadata.name) + size(pool.name) <= 51)"
    )
    .field_path(".spec.pools")
    .message("metadata.name and a pool's name together name a StatefulSet, so they must have at most 51 characters")
)]
#[serde(rename_all = "camelCase")]
pub struct SearchClusterSpec {
    /// The number of nodes, besides those of pools. Before a node is removed, its shard copies move to the others.
    #[schemars(range(min = 0, max = 1000))]
    pub nodes: i32,

    /// The image of the nodes. By default they run the operator's image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024), regex(pattern = r"^[A-Za-z0-9][A-Za-z0-9._:/@-]*$"))]
    pub image: Option<String>,

    /// The volume of each node.
    #[serde(default)]
    pub storage: Storage,

    /// The CPU and memory of each node. Setting any of it replaces the whole default.
    #[serde(default)]
    pub resources: Resources,

    /// Required keeps pods, and the copies of a shard, on different hosts. Preferred lets them share one.
    #[serde(default)]
    pub anti_affinity: AntiAffinity,

    /// Further groups of nodes, such as a warm one with larger volumes. A pool that is removed is emptied first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub pools: Vec<PoolSpec>,

    /// Changes to the pods, such as tolerations, a node selector or a further container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod_template: Option<PodTemplate>,

    /// The Service through which clients reach the cluster.
    #[serde(default)]
    pub service: ServiceSpec,

    /// The certificate of the API. By default the operator issues and renews one.
    #[serde(default)]
    pub http: HttpSpec,

    /// Secrets that each hold a user (username, password, roles), roles (roles.yml), or both. Changes restart nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(max = 240), regex(pattern = OBJECT_NAME)))]
    pub users: Vec<String>,

    /// A ConfigMap whose keys are the files that synonyms_path and the like name. Changing its content restarts nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub word_lists: Option<String>,

    /// Backs the cluster up on a schedule. Adding it, or changing its Secret's name or its claim, restarts the pods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backup: Option<BackupSpec>,

    /// The backup that a new cluster starts from. It creates no index until it has that. One that exists is left alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restore: Option<RestoreSpec>,

    /// Stops the operator from changing anything but the status, the disruption budget and Secrets. The nodes go on serving.
    #[serde(default)]
    pub paused: bool,

    /// What a new index gets when its request does not say.
    #[serde(default)]
    pub index_defaults: IndexDefaults,

    #[serde(flatten)]
    pub declarations: Declarations,
}

impl SearchCluster {
    /// Those of its status, whichever controller wrote them.
    pub fn conditions(&self) -> &[Condition] {
        self.status.as_ref().map_or(&[], |status| &status.conditions)
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions().iter().find(|condition| condition.type_ == kind)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new(never_less("self.size", "oldSelf.size")).field_path(".size").message("cannot shrink"))]
pub struct Storage {
    /// The size of the volume. It can grow if its storage class allows that, but never shrink.
    #[serde(default = "default_size")]
    #[schemars(extend("nullable" = false))]
    pub size: Bytes,

    /// The StorageClass of new volumes; by default, that of the Kubernetes cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub class_name: Option<String>,
}

impl Default for Storage {
    fn default() -> Self {
        Self { size: default_size(), class_name: None }
    }
}

fn default_size() -> Bytes {
    Bytes::new("10Gi")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[x_kube(
    validation = Rule::new(within_limit("cpu")).field_path(".requests.cpu").message("must not exceed limits.cpu"),
    validation = Rule::new(within_limit("memory")).field_path(".requests.memory").message("must not exceed limits.memory")
)]
pub struct Resources {
    /// What the scheduler sets aside for a node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests: Option<Amounts>,

    /// The most that a node may use. The memory limit also bounds the cache of its index files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<Amounts>,
}

impl Default for Resources {
    fn default() -> Self {
        let requests = Amounts { cpu: Some(Cores::new("100m")), memory: Some(Bytes::new("256Mi")) };
        Self { requests: Some(requests), limits: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Amounts {
    /// Cores, such as 2 or 500m.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<Cores>,

    /// Bytes, such as 512Mi or 4Gi.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Bytes>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum AntiAffinity {
    #[default]
    Required,
    Preferred,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct IndexDefaults {
    /// The default of index.number_of_shards.
    #[schemars(with = "i32", range(min = 1, max = 1024))]
    pub shards: u32,

    /// The default of index.number_of_replicas.
    #[schemars(with = "i32", range(min = 0, max = 1024))]
    pub replicas: u32,
}

impl Default for IndexDefaults {
    fn default() -> Self {
        let model::IndexDefaults { shards, replicas } = model::IndexDefaults::CLUSTER;
        Self { shards, replicas }
    }
}

impl From<IndexDefaults> for model::IndexDefaults {
    fn from(IndexDefaults { shards, replicas }: IndexDefaults) -> Self {
        Self { shards, replicas }
    }
}

fn within_limit(resource: &str) -> String {
    let (limit, request) = (format!("self.limits.{resource}"), format!("self.requests.{resource}"));
    let ordered = never_less(&limit, &request);
    format!("!has(self.limits) || !has({limit}) || !has(self.requests) || !has({request}) || {ordered}")
}
