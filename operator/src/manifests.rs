//! The Kubernetes objects that make up a cluster.
//!
//! Each carries a digest of itself, and is applied again only when that changes. Live objects are never compared:
//! defaults and admission webhooks change them, and the operator would then loop.

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Service, ServiceAccount};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::rbac::v1::{Role, RoleBinding};
use kube::api::ApiResource;
use kube::{Resource, ResourceExt};
use kubernetes::{AntiAffinity, CLUSTER_LABEL, SearchCluster, StateRecord};
use serde_json::{Value, json};

pub(crate) const DIGEST_ANNOTATION: &str = "ostraca.dev/digest";

pub(crate) const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

/// The name of a node's volume, which starts the name of its claim.
pub(crate) const VOLUME: &str = "data";

const MOUNT_PATH: &str = "/var/lib/ostraca";
const HTTP_PORT: u16 = 9200;
const TRANSPORT_PORT: u16 = 9300;
pub(crate) const PROBE_PORT: u16 = 9600;

/// The user of the image.
const USER: u32 = 65532;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    ServiceAccount,
    Role,
    RoleBinding,
    /// For clients: the nodes that serve.
    Service,
    /// For monitoring: every node, each under its own name.
    NodesService,
    StatefulSet,
    DisruptionBudget,
}

impl Part {
    /// Each after those that it needs.
    pub(crate) const ALL: [Self; 7] = [
        Self::ServiceAccount,
        Self::Role,
        Self::RoleBinding,
        Self::Service,
        Self::NodesService,
        Self::StatefulSet,
        Self::DisruptionBudget,
    ];

    pub(crate) fn resource(self) -> ApiResource {
        match self {
            Self::ServiceAccount => ApiResource::erase::<ServiceAccount>(&()),
            Self::Role => ApiResource::erase::<Role>(&()),
            Self::RoleBinding => ApiResource::erase::<RoleBinding>(&()),
            Self::Service | Self::NodesService => ApiResource::erase::<Service>(&()),
            Self::StatefulSet => ApiResource::erase::<StatefulSet>(&()),
            Self::DisruptionBudget => ApiResource::erase::<PodDisruptionBudget>(&()),
        }
    }

    pub(crate) fn name(self, cluster: &str) -> String {
        match self {
            Self::Service | Self::StatefulSet | Self::DisruptionBudget => cluster.to_owned(),
            Self::ServiceAccount | Self::Role | Self::RoleBinding | Self::NodesService => format!("{cluster}-nodes"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Manifest {
    pub(crate) part: Part,
    pub(crate) name: String,
    pub(crate) digest: String,
    pub(crate) object: Value,
}

/// All that the objects depend on.
pub(crate) struct Blueprint<'a> {
    pub(crate) cluster: &'a SearchCluster,
    pub(crate) default_image: &'a str,
    pub(crate) pods: u32,
    /// Whether the shards can spare a node now.
    pub(crate) may_disrupt: bool,
}

impl Blueprint<'_> {
    pub(crate) fn render(&self, part: Part) -> Manifest {
        let (resource, name) = (part.resource(), self.name(part));
        let mut object = json!({
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": {
                "name": name,
                "labels": self.labels(),
                "ownerReferences": self.cluster.controller_owner_ref(&()).as_slice(),
            },
        });
        match part {
            Part::ServiceAccount => {}
            Part::Role => object["rules"] = rules(),
            Part::RoleBinding => {
                object["roleRef"] = json!({"apiGroup": resource.group, "kind": "Role", "name": self.name(Part::Role)});
                object["subjects"] = json!([{"kind": "ServiceAccount", "name": self.name(Part::ServiceAccount)}]);
            }
            Part::Service => object["spec"] = self.service(),
            Part::NodesService => object["spec"] = self.nodes_service(),
            Part::StatefulSet => object["spec"] = self.stateful_set(),
            Part::DisruptionBudget => object["spec"] = self.disruption_budget(),
        }
        let digest = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(object.to_string().as_bytes()));
        object["metadata"]["annotations"] = json!({DIGEST_ANNOTATION: digest});
        Manifest { part, name, digest, object }
    }

    fn name(&self, part: Part) -> String {
        part.name(&self.cluster.name_any())
    }

    fn selector(&self) -> Value {
        json!({CLUSTER_LABEL: self.cluster.name_any()})
    }

    fn labels(&self) -> Value {
        json!({
            CLUSTER_LABEL: self.cluster.name_any(),
            "app.kubernetes.io/name": "ostraca",
            "app.kubernetes.io/instance": self.cluster.name_any(),
            "app.kubernetes.io/managed-by": "ostraca-operator",
        })
    }

    fn service(&self) -> Value {
        json!({"selector": self.selector(), "ports": [{"name": "http", "port": HTTP_PORT, "targetPort": "http"}]})
    }

    fn nodes_service(&self) -> Value {
        json!({
            "clusterIP": "None",
            "publishNotReadyAddresses": true,
            "selector": self.selector(),
            "ports": [{"name": "metrics", "port": PROBE_PORT, "targetPort": "metrics"}],
        })
    }

    fn disruption_budget(&self) -> Value {
        json!({
            "selector": {"matchLabels": self.selector()},
            "maxUnavailable": u8::from(self.may_disrupt),
            "unhealthyPodEvictionPolicy": "AlwaysAllow",
        })
    }

    fn stateful_set(&self) -> Value {
        let storage = &self.cluster.spec.storage;
        let mut claim = json!({
            "metadata": {"name": VOLUME},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": storage.size}}},
        });
        if let Some(class) = &storage.class_name {
            claim["spec"]["storageClassName"] = json!(class);
        }
        json!({
            "replicas": self.pods,
            "serviceName": self.name(Part::NodesService),
            "selector": {"matchLabels": self.selector()},
            "podManagementPolicy": "Parallel",
            // Only the operator knows when the shards can spare a pod.
            "updateStrategy": {"type": "OnDelete"},
            "template": {"metadata": {"labels": self.labels()}, "spec": self.pod()},
            "volumeClaimTemplates": [claim],
        })
    }

    fn pod(&self) -> Value {
        let peers = json!({"matchLabels": self.selector()});
        let apart = json!({"labelSelector": peers, "topologyKey": "kubernetes.io/hostname"});
        let anti_affinity = match self.cluster.spec.anti_affinity {
            AntiAffinity::Required => json!({"requiredDuringSchedulingIgnoredDuringExecution": [apart]}),
            AntiAffinity::Preferred => {
                json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": apart}]})
            }
        };
        json!({
            "serviceAccountName": self.name(Part::ServiceAccount),
            // A Service whose name starts with "ostraca" would otherwise set variables that the node reads as flags.
            "enableServiceLinks": false,
            "terminationGracePeriodSeconds": 120,
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "fsGroupChangePolicy": "OnRootMismatch",
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "affinity": {"podAntiAffinity": anti_affinity},
            "topologySpreadConstraints": [
                {"labelSelector": peers, "topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"},
            ],
            "containers": [self.container()],
        })
    }

    fn container(&self) -> Value {
        let spec = &self.cluster.spec;
        let value = |name: &str, value: String| json!({"name": name, "value": value});
        let field = |name: &str, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
        let probe = |path: &str, period: u32, failures: u32| {
            json!({
                "httpGet": {"path": path, "port": "metrics"},
                "periodSeconds": period,
                "timeoutSeconds": 5,
                "failureThreshold": failures,
            })
        };
        json!({
            "name": "node",
            "image": spec.image.as_deref().unwrap_or(self.default_image),
            "command": ["ostraca"],
            "env": [
                value("OSTRACA_CLUSTER", self.cluster.name_any()),
                field("OSTRACA_NAMESPACE", "metadata.namespace"),
                field("OSTRACA_NODE_NAME", "metadata.name"),
                field("OSTRACA_HOST", "spec.nodeName"),
                field("OSTRACA_ADVERTISE", "status.podIP"),
                // Below the root of the volume, which may hold lost+found.
                value("OSTRACA_DATA_DIR", format!("{MOUNT_PATH}/data")),
                value("OSTRACA_LISTEN", format!("0.0.0.0:{HTTP_PORT}")),
                value("OSTRACA_TRANSPORT_LISTEN", format!("0.0.0.0:{TRANSPORT_PORT}")),
                value("OSTRACA_PROBE_LISTEN", format!("0.0.0.0:{PROBE_PORT}")),
            ],
            "ports": [
                {"name": "http", "containerPort": HTTP_PORT},
                {"name": "transport", "containerPort": TRANSPORT_PORT},
                {"name": "metrics", "containerPort": PROBE_PORT},
            ],
            "resources": spec.resources,
            "volumeMounts": [{"name": VOLUME, "mountPath": MOUNT_PATH}],
            "readinessProbe": probe("/readyz", 2, 3),
            "livenessProbe": probe("/healthz", 10, 6),
            // Keeps serving while the Service stops sending new connections.
            "lifecycle": {"preStop": {"sleep": {"seconds": 3}}},
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
        })
    }
}

fn rules() -> Value {
    json!([{
        "apiGroups": [StateRecord::group(&())],
        "resources": [StateRecord::plural(&())],
        "verbs": ["get", "list", "watch", "create", "update", "delete"],
    }])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(spec: Value, part: Part) -> Value {
        let mut cluster = SearchCluster::new("logs", serde_json::from_value(spec).unwrap());
        cluster.metadata.uid = Some("uid".to_owned());
        let blueprint = Blueprint { cluster: &cluster, default_image: "ostraca:dev", pods: 3, may_disrupt: true };
        blueprint.render(part).object
    }

    #[test]
    fn the_objects_of_a_cluster_with_every_default() {
        let objects = Part::ALL.map(|part| render(json!({"nodes": 3}), part));
        insta::assert_snapshot!(serde_saphyr::to_string_multiple(&objects).unwrap());
    }

    #[test]
    fn the_spec_reaches_the_pods_and_their_claims() {
        let spec = json!({
            "nodes": 3,
            "image": "other:1",
            "antiAffinity": "Preferred",
            "resources": {"limits": {"cpu": 2}},
            "storage": {"size": "1Ti", "className": "fast"},
        });
        let set = &render(spec, Part::StatefulSet)["spec"];
        let (pod, claim) = (&set["template"]["spec"], &set["volumeClaimTemplates"][0]["spec"]);
        assert_eq!(pod["containers"][0]["image"], "other:1");
        assert_eq!(pod["containers"][0]["resources"], json!({"limits": {"cpu": "2"}}));
        let rules: Vec<_> = pod["affinity"]["podAntiAffinity"].as_object().unwrap().keys().collect();
        assert_eq!(rules, ["preferredDuringSchedulingIgnoredDuringExecution"]);
        assert_eq!(claim["storageClassName"], "fast");
        assert_eq!(claim["resources"]["requests"]["storage"], "1Ti");
    }
}
