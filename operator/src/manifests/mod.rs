//! The Kubernetes objects that make up a cluster.
//!
//! Each carries a digest of itself, and is applied again only when that changes. Live objects are never compared:
//! defaults and admission webhooks change them, and the operator would then loop.

mod access;
mod overlay;
mod pod;
mod stores;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Service, ServiceAccount};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::rbac::v1::{Role, RoleBinding};
use kube::api::ApiResource;
use kube::{Resource, ResourceExt};
use kubernetes::{CLUSTER_LABEL, POOL_LABEL, SearchCluster, StateRecord, Tls};
use serde_json::{Value, json};

use self::overlay::overlay;
pub(crate) use self::stores::Purpose;
use crate::observed::Seen;
use crate::slot::Pool;

pub(crate) const DIGEST_ANNOTATION: &str = "ostraca.dev/digest";

/// On a StatefulSet, the digest of those of its fields that cannot be changed.
pub(crate) const FRAME_ANNOTATION: &str = "ostraca.dev/frame";

pub(crate) const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

/// The name of a node's volume, which starts the name of its claim.
pub(crate) const VOLUME: &str = "data";

const HTTP_PORT: u16 = 9200;
pub(crate) const PROBE_PORT: u16 = 9600;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    ServiceAccount,
    Role,
    RoleBinding,
    /// For clients: the nodes that serve.
    Service,
    /// For monitoring: every node, each under its own name.
    NodesService,
    DisruptionBudget,
    StatefulSet(Pool),
}

impl Part {
    /// Those of which a cluster has one.
    pub(crate) const SINGLE: [Self; 6] = [
        Self::ServiceAccount,
        Self::Role,
        Self::RoleBinding,
        Self::Service,
        Self::NodesService,
        Self::DisruptionBudget,
    ];

    pub(crate) fn resource(&self) -> ApiResource {
        match self {
            Self::ServiceAccount => ApiResource::erase::<ServiceAccount>(&()),
            Self::Role => ApiResource::erase::<Role>(&()),
            Self::RoleBinding => ApiResource::erase::<RoleBinding>(&()),
            Self::Service | Self::NodesService => ApiResource::erase::<Service>(&()),
            Self::StatefulSet(_) => ApiResource::erase::<StatefulSet>(&()),
            Self::DisruptionBudget => ApiResource::erase::<PodDisruptionBudget>(&()),
        }
    }

    pub(crate) fn name(&self, cluster: &str) -> String {
        match self {
            Self::Service | Self::DisruptionBudget => cluster.to_owned(),
            Self::StatefulSet(pool) => pool.set_name(cluster),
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

impl Manifest {
    /// It then holds only if the object is still as it was seen.
    pub(crate) fn in_place_of(mut self, seen: &Seen) -> Self {
        if let Some(version) = &seen.version {
            self.object["metadata"]["resourceVersion"] = json!(version);
        }
        self
    }
}

/// All that the objects depend on, but for the numbers that a plan decides.
pub(crate) struct Blueprint<'a> {
    pub(crate) cluster: &'a SearchCluster,
    pub(crate) default_image: &'a str,
}

impl Blueprint<'_> {
    /// The objects that depend on the spec alone, each after those that it needs.
    pub(crate) fn surroundings(&self) -> [Manifest; 5] {
        let binding = json!({
            "roleRef": {"apiGroup": Role::group(&()), "kind": "Role", "name": self.name(Part::Role)},
            "subjects": [{"kind": "ServiceAccount", "name": self.name(Part::ServiceAccount)}],
        });
        [
            self.render(Part::ServiceAccount, json!({})),
            self.render(Part::Role, json!({"rules": rules()})),
            self.render(Part::RoleBinding, binding),
            self.render(Part::Service, self.service()),
            self.render(Part::NodesService, self.nodes_service()),
        ]
    }

    /// A number of pods to keep, since one to spare is counted from the StatefulSets, which are at times made anew.
    pub(crate) fn disruption_budget(&self, keep: u32) -> Manifest {
        let spec = json!({
            "selector": {"matchLabels": self.selector()},
            "minAvailable": keep,
            "unhealthyPodEvictionPolicy": "AlwaysAllow",
        });
        self.render(Part::DisruptionBudget, json!({"spec": spec}))
    }

    pub(crate) fn stateful_set(&self, pool: &Pool, pods: u32) -> Manifest {
        let mut spec = self.frame(pool);
        let metadata = json!({"annotations": {FRAME_ANNOTATION: digest(&spec)}});
        spec["replicas"] = json!(pods);
        // Only the operator knows when the shards can spare a pod.
        spec["updateStrategy"] = json!({"type": "OnDelete"});
        spec["template"] = self.template(pool);
        self.render(Part::StatefulSet(pool.clone()), json!({"metadata": metadata, "spec": spec}))
    }

    pub(crate) fn frame_digest(&self, pool: &Pool) -> String {
        digest(&self.frame(pool))
    }

    fn render(&self, part: Part, content: Value) -> Manifest {
        let (resource, name) = (part.resource(), self.name(part.clone()));
        let mut object = json!({
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": {
                "name": name,
                "labels": self.labels(),
                "ownerReferences": self.cluster.controller_owner_ref(&()).as_slice(),
            },
        });
        overlay(&mut object, content);
        let digest = digest(&object);
        object["metadata"]["annotations"][DIGEST_ANNOTATION] = json!(digest);
        Manifest { part, name, digest, object }
    }

    fn name(&self, part: Part) -> String {
        part.name(&self.cluster.name_any())
    }

    fn selector(&self) -> Value {
        json!({CLUSTER_LABEL: self.cluster.name_any()})
    }

    fn pool_selector(&self, pool: &Pool) -> Value {
        let expression = match &pool.0 {
            Some(name) => json!({"key": POOL_LABEL, "operator": "In", "values": [name]}),
            None => json!({"key": POOL_LABEL, "operator": "DoesNotExist"}),
        };
        json!({"matchLabels": self.selector(), "matchExpressions": [expression]})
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
        let service = &self.cluster.spec.service;
        let protocol = if self.cluster.spec.http.tls == Tls::Enabled { "https" } else { "http" };
        let ports = json!([{"name": "http", "port": HTTP_PORT, "targetPort": "http", "appProtocol": protocol}]);
        json!({
            "metadata": {"annotations": service.annotations},
            "spec": {"type": service.kind, "selector": self.selector(), "ports": ports},
        })
    }

    fn nodes_service(&self) -> Value {
        json!({"spec": {
            "clusterIP": "None",
            "publishNotReadyAddresses": true,
            "selector": self.selector(),
            "ports": [{"name": "metrics", "port": PROBE_PORT, "targetPort": "metrics"}],
        }})
    }

    /// The fields of a StatefulSet that cannot be changed.
    fn frame(&self, pool: &Pool) -> Value {
        let storage = pool.storage(&self.cluster.spec);
        let mut claim = json!({
            "metadata": {"name": VOLUME},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": storage.size}}},
        });
        if let Some(class) = &storage.class_name {
            claim["spec"]["storageClassName"] = json!(class);
        }
        json!({
            "serviceName": self.name(Part::NodesService),
            "selector": self.pool_selector(pool),
            "podManagementPolicy": "Parallel",
            "volumeClaimTemplates": [claim],
        })
    }
}

fn digest(object: &Value) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(object.to_string().as_bytes()))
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

    fn cluster(spec: Value) -> SearchCluster {
        let mut cluster = SearchCluster::new("logs", serde_json::from_value(spec).unwrap());
        (cluster.metadata.uid, cluster.metadata.namespace) = (Some("uid".to_owned()), Some("shop".to_owned()));
        cluster
    }

    fn blueprint(cluster: &SearchCluster) -> Blueprint<'_> {
        Blueprint { cluster, default_image: "ostraca:dev" }
    }

    fn set(spec: &Value, pool: Option<&str>) -> Value {
        blueprint(&cluster(spec.clone())).stateful_set(&Pool(pool.map(str::to_owned)), 3).object["spec"].take()
    }

    #[test]
    fn the_objects_of_a_cluster_with_every_default() {
        let cluster = cluster(json!({"nodes": 3}));
        let blueprint = blueprint(&cluster);
        let rest = [blueprint.disruption_budget(2), blueprint.stateful_set(&Pool(None), 3)];
        let objects: Vec<_> = blueprint.surroundings().into_iter().chain(rest).map(|it| it.object).collect();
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
            "wordLists": "synonyms",
        });
        let set = set(&spec, None);
        let (pod, claim) = (&set["template"]["spec"], &set["volumeClaimTemplates"][0]["spec"]);
        let node = &pod["containers"][0];
        assert_eq!(node["image"], "other:1");
        assert_eq!(node["resources"], json!({"limits": {"cpu": "2"}}));
        let rules: Vec<_> = pod["affinity"]["podAntiAffinity"].as_object().unwrap().keys().collect();
        assert_eq!(rules, ["preferredDuringSchedulingIgnoredDuringExecution"]);
        assert_eq!(claim["storageClassName"], "fast");
        assert_eq!(claim["resources"]["requests"]["storage"], "1Ti");

        assert_eq!(pod["volumes"][2]["configMap"]["name"], "synonyms");
        let directory = json!({"name": "OSTRACA_ANALYSIS_DIR", "value": node["volumeMounts"][3]["mountPath"]});
        assert_eq!(node["env"].as_array().unwrap().last(), Some(&directory));
    }

    #[test]
    fn whatever_becomes_of_https_the_users_and_the_tls_between_nodes_stay() {
        let served = |http: Value| {
            let pod = set(&json!({"nodes": 3, "http": http, "users": ["ada"]}), None)["template"]["spec"].take();
            let variables = pod["containers"][0]["env"].as_array().unwrap();
            let value = |name: &str| Some(variables.iter().find(|it| it["name"] == name)?["value"].clone());
            assert!(value("OSTRACA_USERS_DIR").is_some() && value("OSTRACA_TRANSPORT_CA").is_some());
            assert!(!pod.to_string().contains("ca.key") && !pod.to_string().contains("ada\""));
            json!([value("OSTRACA_TLS_KEY"), pod["volumes"][2]["secret"]["secretName"]])
        };
        assert_eq!(served(json!({})), json!(["/etc/ostraca/certificates/http.key", null]));
        assert_eq!(served(json!({"secretName": "own"})), json!(["/etc/ostraca/https/tls.key", "own"]));
        assert_eq!(served(json!({"tls": "Disabled"})), json!([null, null]));
    }

    #[test]
    fn a_pool_inherits_what_it_does_not_set() {
        let warm = json!({
            "name": "warm",
            "nodes": 3,
            "storage": {"size": "9Ti"},
            "podTemplate": {"spec": {"nodeSelector": {"disk": "hdd"}}},
        });
        let spec = json!({
            "nodes": 3,
            "resources": {"limits": {"cpu": 2}},
            "storage": {"className": "fast"},
            "podTemplate": {"spec": {"nodeSelector": {"disk": "ssd", "team": "search"}}},
            "pools": [warm],
        });
        let set = set(&spec, Some("warm"));
        let (pod, claim) = (&set["template"]["spec"], &set["volumeClaimTemplates"][0]["spec"]);
        assert_eq!(set["template"]["metadata"]["labels"][POOL_LABEL], "warm");
        assert_eq!(pod["nodeSelector"], json!({"disk": "hdd", "team": "search"}));
        assert_eq!(pod["containers"][0]["resources"], json!({"limits": {"cpu": "2"}}));
        let variables = pod["containers"][0]["env"].as_array().unwrap();
        assert!(variables.contains(&json!({"name": "OSTRACA_POOL", "value": "warm"})));
        assert_eq!(claim["storageClassName"], "fast");
        assert_eq!(claim["resources"]["requests"]["storage"], "9Ti");
    }

    #[test]
    fn a_pod_template_cannot_change_the_labels_that_selectors_rest_on() {
        let labels = json!({CLUSTER_LABEL: "other", POOL_LABEL: "warm", "team": "search"});
        let set = set(&json!({"nodes": 3, "podTemplate": {"metadata": {"labels": labels}}}), None);
        let labels = &set["template"]["metadata"]["labels"];
        assert_eq!((&labels[CLUSTER_LABEL], labels.get(POOL_LABEL)), (&json!("logs"), None));
        assert_eq!(labels["team"], "search");
    }
}
