//! Passes on a real API server, where the tests stand in for every other controller. Each has a namespace of its own.
//!
//! ```sh
//! KUBECONFIG=FILE cargo test -p ostraca-operator -- --ignored
//! ```

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Namespace, PersistentVolumeClaim, Pod, Service};
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::storage::v1::StorageClass;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{Patch, PatchParams};
use kube::client::{Body, ClientBuilder};
use kube::core::NamespaceResourceScope;
use kube::runtime::wait::{await_condition, conditions};
use kube::{Api, Client, Config, CustomResourceExt, Resource, ResourceExt};
use kubernetes::{CLUSTER_LABEL, SearchCluster, SearchClusterStatus, StateRecord};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower::util::MapRequestLayer;

use super::*;
use crate::observed::Seen;
use crate::plan::Step;

trait Object: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned {}
impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned> Object for K {}

struct Sandbox {
    client: Client,
    namespace: String,
    writes: Arc<AtomicUsize>,
}

async fn put<K: Object>(api: &Api<K>, name: &str, mut object: Value) -> K {
    (object["apiVersion"], object["kind"]) = (json!(K::api_version(&())), json!(K::kind(&())));
    object["metadata"]["name"] = json!(name);
    api.patch(name, &PatchParams::apply("test").force(), &Patch::Apply(object)).await.unwrap()
}

impl Sandbox {
    async fn new(spec: Value) -> Self {
        assert!(std::env::var_os("KUBECONFIG").is_some(), "set KUBECONFIG to an API server that tests may use");
        let writes = Arc::new(AtomicUsize::new(0));
        let counter = writes.clone();
        let counting = MapRequestLayer::new(move |request: http::Request<Body>| {
            counter.fetch_add(usize::from(!request.method().is_safe()), Ordering::Relaxed);
            request
        });
        let mut config = Config::infer().await.unwrap();
        config.default_retry = false;
        let client = ClientBuilder::try_from(config).unwrap().with_layer(&counting).build();

        let crds = Api::<CustomResourceDefinition>::all(client.clone());
        for crd in [SearchCluster::crd(), StateRecord::crd()] {
            put(&crds, &crd.name_any(), json!(crd)).await;
            await_condition(crds.clone(), &crd.name_any(), conditions::is_crd_established()).await.unwrap();
        }
        let namespace = format!("test-{}", model::ClusterId::random());
        put(&Api::<Namespace>::all(client.clone()), &namespace, json!({})).await;
        let sandbox = Self { client, namespace, writes };
        sandbox.declare(spec).await;
        sandbox
    }

    fn api<K: Object<Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    async fn get<K: Object<Scope = NamespaceResourceScope>>(&self, name: &str) -> K {
        self.api().get(name).await.unwrap()
    }

    async fn set_status<K: Object<Scope = NamespaceResourceScope>>(&self, name: &str, status: Value) {
        let patch = Patch::Merge(json!({"status": status}));
        self.api::<K>().patch_status(name, &PatchParams::default(), &patch).await.unwrap();
    }

    /// Applies the cluster `logs`, and lets the operator settle.
    async fn declare(&self, spec: Value) -> SearchClusterStatus {
        put(&self.api::<SearchCluster>(), "logs", json!({"spec": spec})).await;
        self.settle().await
    }

    /// Makes passes until one sends no write, or fails.
    async fn settle(&self) -> SearchClusterStatus {
        for _ in 0..8 {
            self.collect_garbage().await;
            let (cluster, before) = (self.get("logs").await, self.writes.load(Ordering::Relaxed));
            let outcome = pass(&self.client, &cluster, BTreeMap::new(), "ostraca:1").await;
            if outcome.is_err() || self.writes.load(Ordering::Relaxed) == before {
                return self.get::<SearchCluster>("logs").await.status.unwrap();
            }
        }
        panic!("the operator goes on writing");
    }

    async fn collect_garbage(&self) {
        let sets = self.api::<StatefulSet>();
        let all = sets.list(&Default::default()).await.unwrap();
        for set in all.iter().filter(|set| set.metadata.deletion_timestamp.is_some()) {
            let patch = Patch::Merge(json!({"metadata": {"finalizers": null}}));
            sets.patch(&set.name_any(), &PatchParams::default(), &patch).await.unwrap();
        }
    }

    /// The pod `logs-0`, which runs on a host that does not exist. It has no address, so nothing asks it.
    async fn run_pod(&self, ready: &str) -> Pod {
        let containers = json!([{"name": "node", "image": "ostraca:1"}]);
        let spec = json!({"nodeName": self.namespace, "serviceAccountName": "logs-nodes", "containers": containers});
        put(&self.api::<Pod>(), "logs-0", json!({"metadata": {"labels": {CLUSTER_LABEL: "logs"}}, "spec": spec})).await;
        let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": ready}]});
        self.set_status::<Pod>("logs-0", status).await;
        self.get("logs-0").await
    }

    async fn events(&self) -> Vec<String> {
        let events = self.api::<Event>().list(&Default::default()).await.unwrap();
        events.into_iter().map(|event| format!("{} {}", event.type_.unwrap(), event.reason.unwrap())).collect()
    }
}

fn reason<'a>(status: &'a SearchClusterStatus, kind: &str) -> &'a str {
    &status.conditions.iter().find(|condition| condition.type_ == kind).unwrap().reason
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn every_object_is_accepted_and_then_left_alone_whatever_a_webhook_does_to_it() {
    let sandbox = Sandbox::new(json!({
        "nodes": 3,
        "wordLists": "synonyms",
        "service": {"type": "NodePort", "annotations": {"team": "search"}},
        "podTemplate": {"spec": {"containers": [{"name": "node", "env": [{"name": "RUST_LOG", "value": "debug"}]}]}},
        "pools": [{"name": "warm", "nodes": 2, "podTemplate": {"spec": {"tolerations": [{"operator": "Exists"}]}}}],
    }))
    .await;
    assert_eq!(sandbox.get::<StatefulSet>("logs-warm").await.spec.unwrap().replicas, Some(2));
    let service = sandbox.get::<Service>("logs").await;
    assert_eq!(
        (service.annotations()["team"].as_str(), service.spec.as_ref().unwrap().type_.as_deref()),
        ("search", Some("NodePort"))
    );
    let events = sandbox.events().await;
    assert!(events.contains(&"Normal Founded".to_owned()), "{events:?}");

    let change = Patch::Merge(json!({"spec": {"template": {"spec": {"priorityClassName": "injected"}}}}));
    sandbox.api::<StatefulSet>().patch("logs", &PatchParams::default(), &change).await.unwrap();
    let before = sandbox.writes.load(Ordering::Relaxed);
    sandbox.settle().await;
    assert_eq!(sandbox.writes.load(Ordering::Relaxed), before);

    sandbox.declare(json!({"nodes": 3})).await;
    assert_eq!(sandbox.get::<Service>("logs").await.spec.unwrap().type_.unwrap(), "ClusterIP");
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn nothing_ties_the_data_to_its_cluster_and_nothing_waits_for_the_operator() {
    let sandbox = Sandbox::new(json!({"nodes": 1})).await;
    let (set, record) = (sandbox.get::<StatefulSet>("logs").await, sandbox.get::<StateRecord>("logs.cluster").await);
    let policy = set.spec.as_ref().unwrap().persistent_volume_claim_retention_policy.as_ref().unwrap();
    assert_eq!([policy.when_deleted.as_deref(), policy.when_scaled.as_deref()], [Some("Retain"); 2]);
    assert!(record.owner_references().is_empty() && record.finalizers().is_empty() && set.finalizers().is_empty());
    sandbox.api::<SearchCluster>().delete("logs", &Default::default()).await.unwrap();
    assert!(sandbox.api::<SearchCluster>().get_opt("logs").await.unwrap().is_none());
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn an_autoscaler_can_read_and_set_the_scale() {
    let sandbox = Sandbox::new(json!({"nodes": 1})).await;
    sandbox.run_pod("True").await;
    sandbox.settle().await;
    let clusters = sandbox.api::<SearchCluster>();
    let mut scale = clusters.get_scale("logs").await.unwrap();
    let status = scale.status.take().unwrap();
    let chosen = kube::api::ListParams::default().labels(&status.selector.unwrap());
    assert_eq!((status.replicas, sandbox.api::<Pod>().list(&chosen).await.unwrap().items.len()), (1, 1));

    let resize = async |replicas| {
        let patch = Patch::Merge(json!({"spec": {"replicas": replicas}}));
        clusters.patch_scale("logs", &PatchParams::default(), &patch).await
    };
    assert!(resize(0).await.unwrap_err().to_string().contains("must be at least 1"));
    resize(4).await.unwrap();
    assert_eq!(sandbox.settle().await.observed_generation, Some(2));
    assert_eq!(sandbox.get::<StatefulSet>("logs").await.spec.unwrap().replicas, Some(4));
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_volume_grows_once_its_class_allows_it() {
    let class = format!("test-{}", model::ClusterId::random());
    let spec = |size| json!({"nodes": 1, "storage": {"size": size, "className": class}});
    let sandbox = Sandbox::new(spec("1Gi")).await;
    let classes = Api::<StorageClass>::all(sandbox.client.clone());
    put(&classes, &class, json!({"provisioner": "test"})).await;
    let claim = json!({"spec": {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": class,
        "volumeName": class,
        "resources": {"requests": {"storage": "1Gi"}},
    }});
    put(&sandbox.api::<PersistentVolumeClaim>(), "data-logs-0", claim).await;
    let resize = async |size: Value| {
        let status = json!({"phase": "Bound", "capacity": {"storage": size}});
        sandbox.set_status::<PersistentVolumeClaim>("data-logs-0", status).await;
    };
    resize(json!("1Gi")).await;

    assert_eq!(reason(&sandbox.declare(spec("2Gi")).await, "Progressing"), "VolumeCannotGrow");
    assert!(sandbox.events().await.contains(&"Warning VolumeCannotGrow".to_owned()));
    let requested = |claim: Value| claim["spec"]["resources"]["requests"]["storage"].clone();
    let set = json!(sandbox.get::<StatefulSet>("logs").await);
    assert_eq!(requested(set["spec"]["volumeClaimTemplates"][0].clone()), "2Gi");

    put(&classes, &class, json!({"provisioner": "test", "allowVolumeExpansion": true})).await;
    // The API server's own check of the class goes by a cache.
    let (start, mut status) = (Instant::now(), sandbox.settle().await);
    while reason(&status, "Progressing") == "OperatorFailed" && start.elapsed() < Duration::from_secs(60) {
        status = sandbox.settle().await;
    }
    assert_eq!(reason(&status, "Progressing"), "GrowingVolumes");
    resize(requested(json!(sandbox.get::<PersistentVolumeClaim>("data-logs-0").await))).await;
    assert_eq!(reason(&sandbox.settle().await, "Progressing"), "PodNotReady");
    classes.delete(&class, &Default::default()).await.unwrap();
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_misspelt_field_of_a_pod_template_is_named_in_status() {
    let sandbox = Sandbox::new(json!({"nodes": 1})).await;
    let (set, misspelt) = (sandbox.get::<StatefulSet>("logs").await, json!({"spec": {"nodeSelectr": {"a": "b"}}}));
    // Another class takes a new StatefulSet.
    for storage in [json!({}), json!({"className": "other"})] {
        let status = sandbox.declare(json!({"nodes": 1, "podTemplate": misspelt, "storage": storage})).await;
        assert!(status.message.as_ref().unwrap().contains("nodeSelectr"), "{status:?}");
        assert_eq!(sandbox.get::<StatefulSet>("logs").await.metadata, set.metadata);
    }
    assert!(sandbox.events().await.contains(&"Warning OperatorFailed".to_owned()));
    assert_ne!(reason(&sandbox.declare(json!({"nodes": 1})).await, "Progressing"), "OperatorFailed");
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_pool_never_takes_the_claims_of_another_cluster() {
    let sandbox = Sandbox::new(json!({"nodes": 1})).await;
    let claim = json!({
        "metadata": {"labels": {CLUSTER_LABEL: "logs-warm"}},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    });
    put(&sandbox.api::<PersistentVolumeClaim>(), "data-logs-warm-0", claim).await;
    assert_eq!(reason(&sandbox.settle().await, "Progressing"), "PodNotReady");
    let status = sandbox.declare(json!({"nodes": 1, "pools": [{"name": "warm", "nodes": 1}]})).await;
    assert_eq!(reason(&status, "Progressing"), "NameTaken");
    assert!(sandbox.api::<StatefulSet>().get_opt("logs-warm").await.unwrap().is_none());
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_pod_whose_host_is_gone_is_found() {
    let sandbox = Sandbox::new(json!({"nodes": 1})).await;
    sandbox.run_pod("False").await;
    assert_eq!(reason(&sandbox.settle().await, "Ready"), "HostLost");

    // The host may go before the pod has started.
    sandbox.set_status::<Pod>("logs-0", json!({"phase": "Pending"})).await;
    assert_eq!(reason(&sandbox.settle().await, "Ready"), "HostLost");
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_service_that_is_refused_does_not_freeze_the_budget() {
    let sandbox = Sandbox::new(json!({"nodes": 1})).await;
    let status = sandbox.declare(json!({"nodes": 4, "service": {"annotations": {"no key": "a"}}})).await;
    assert!(status.message.as_ref().unwrap().contains("no key"), "{status:?}");
    assert_eq!(json!(sandbox.get::<PodDisruptionBudget>("logs").await)["spec"]["minAvailable"], 4);
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_restart_needs_the_budget_and_the_very_pod_that_was_seen() {
    let sandbox = Sandbox::new(json!({"nodes": 1})).await;
    let (pod, cluster) = (sandbox.run_pod("True").await, sandbox.get("logs").await);
    let seen = Seen { name: pod.name_any(), uid: pod.uid(), version: pod.resource_version(), terminating: false };
    let earlier = Seen { uid: Some("earlier".to_owned()), ..seen.clone() };
    for (allowed, seen, goes) in [(0, &seen, false), (1, &earlier, false), (1, &seen, true)] {
        let generation = sandbox.get::<PodDisruptionBudget>("logs").await.metadata.generation;
        let status = json!({"observedGeneration": generation, "disruptionsAllowed": allowed, "disruptedPods": null});
        sandbox.set_status::<PodDisruptionBudget>("logs", status).await;
        apply(&sandbox.client, &cluster, vec![Step::EvictPod(seen.clone())]).await.unwrap();
        assert_eq!(sandbox.get::<Pod>("logs-0").await.metadata.deletion_timestamp.is_some(), goes);
    }
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_refused_step_holds_up_no_other_and_a_stale_plan_scales_nothing() {
    let sandbox = Sandbox::new(json!({"nodes": 1})).await;
    let mut cluster: SearchCluster = sandbox.get("logs").await;
    cluster.spec.nodes = 2;
    let observed = observe(&sandbox.client, &cluster, BTreeMap::new(), 0).await.unwrap();
    let stale = plan(&cluster, &observed, "ostraca:1", &mut || 1).steps;
    assert!(stale.iter().any(|step| step.to_string() == "apply StatefulSet logs"));
    sandbox.declare(json!({"nodes": 3})).await;
    apply(&sandbox.client, &cluster, stale).await.unwrap();
    assert_eq!(sandbox.get::<StatefulSet>("logs").await.spec.unwrap().replicas, Some(3));

    let pod = sandbox.run_pod("False").await;
    let pod = Seen { name: pod.name_any(), ..Seen::default() };
    let refused = Step::GrowClaim(Seen { name: "absent".to_owned(), ..Seen::default() }, kubernetes::Bytes::new("1Ti"));
    assert!(apply(&sandbox.client, &cluster, vec![refused, Step::ReplacePod(pod)]).await.is_err());
    assert!(sandbox.get::<Pod>("logs-0").await.metadata.deletion_timestamp.is_some());
}
