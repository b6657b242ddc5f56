//! The store and the schema on a real API server. Each test works in a namespace of its own.
//!
//! ```sh
//! KUBECONFIG=FILE cargo test -p ostraca-kubernetes -- --ignored
//! ```

use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ObjectMeta, Patch, PatchParams};
use kube::runtime::wait::{await_condition, conditions};
use kube::{Api, Client, CustomResourceExt, ResourceExt};
use model::{Catalog, ClusterId, Event, IndexId, Key, Kind, Record, Store};
use ostraca_kubernetes::{ApiStore, SearchCluster, SearchClusterSpec, StateRecord};
use serde_json::{Value, json};

struct Sandbox {
    client: Client,
    namespace: String,
}

impl Sandbox {
    async fn new() -> Self {
        assert!(std::env::var_os("KUBECONFIG").is_some(), "set KUBECONFIG to an API server that tests may use");
        let client = ostraca_kubernetes::client().await.unwrap();
        let crds = Api::<CustomResourceDefinition>::all(client.clone());
        for crd in [SearchCluster::crd(), StateRecord::crd()] {
            crds.patch(&crd.name_any(), &PatchParams::apply("test").force(), &Patch::Apply(&crd)).await.unwrap();
            await_condition(crds.clone(), &crd.name_any(), conditions::is_crd_established()).await.unwrap();
        }
        let namespace = format!("test-{}", ClusterId::random());
        let metadata = ObjectMeta { name: Some(namespace.clone()), ..ObjectMeta::default() };
        let namespaces = Api::all(client.clone());
        namespaces.create(&Default::default(), &Namespace { metadata, ..Namespace::default() }).await.unwrap();
        Self { client, namespace }
    }

    fn store(&self, cluster: &str) -> ApiStore {
        ApiStore::new(&self.client, &self.namespace, cluster)
    }

    /// The spec as stored, or the API server's reason for refusing it.
    async fn apply(&self, name: &str, spec: Value) -> Result<SearchClusterSpec, String> {
        let object = json!({
            "apiVersion": "ostraca.dev/v1alpha1", "kind": "SearchCluster", "metadata": {"name": name}, "spec": spec,
        });
        let api = Api::<SearchCluster>::namespaced(self.client.clone(), &self.namespace);
        match api.patch(name, &PatchParams::apply("test"), &Patch::Apply(object)).await {
            Ok(cluster) => Ok(cluster.spec),
            Err(kube::Error::Api(status)) => Err(status.message),
            Err(error) => panic!("{error}"),
        }
    }
}

fn record(key: Key, counter: u64, body: impl Into<model::SharedText>) -> Record {
    Record { key, format: 1, counter, body: body.into() }
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_swap_lands_only_on_the_value_that_was_read() {
    let store = Sandbox::new().await.store("logs");
    let value = |counter| record(Key::Catalog, counter, "{}");
    let read = async || store.read(Key::Catalog).await.unwrap().unwrap();

    assert_eq!(store.swap(None, &value(1)).await, Ok(true));
    assert_eq!(store.swap(None, &value(9)).await, Ok(false));
    let first = read().await.version;
    assert_eq!(store.swap(Some(&first), &value(2)).await, Ok(true));
    assert_eq!(store.swap(Some(&first), &value(9)).await, Ok(false));

    let second = read().await;
    assert_eq!(second.record, value(2));
    store.delete(Key::Catalog).await.unwrap();
    store.delete(Key::Catalog).await.unwrap();
    assert_eq!(store.swap(Some(&second.version), &value(9)).await, Ok(false));
    assert_eq!(store.swap(None, &value(3)).await, Ok(true));
    assert_eq!(store.swap(Some(&second.version), &value(9)).await, Ok(false));
    assert_eq!(read().await.record, value(3));
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn racing_changes_all_land() {
    let store = Sandbox::new().await.store("logs");
    let add = async |id: u128| {
        let decide = |catalog: Option<Catalog>| {
            let mut catalog = catalog.unwrap_or_default();
            catalog.add(&id.to_string(), IndexId(id)).map(|()| Some(catalog))
        };
        model::update(&store, Key::Catalog, None, decide).await.unwrap()
    };
    join_all((0..8).map(add)).await;
    let record = store.read(Key::Catalog).await.unwrap().unwrap().record;
    assert_eq!((record.counter, record.decode::<Catalog>().unwrap().indices.len()), (8, 8));
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_watch_follows_one_cluster_past_an_object_that_is_damaged() {
    let sandbox = Sandbox::new().await;
    let store = sandbox.store("logs");
    let noise = (0..(1 << 20) / 32).map(|_| IndexId::random().to_string()).collect::<String>();
    let (small, large) = (record(Key::Cluster, 1, "{}"), record(Key::Mapping(IndexId(1)), 1, noise));
    store.swap(None, &small).await.unwrap();

    let mut events = store.watch();
    let mut next = async || tokio::time::timeout(Duration::from_secs(60), events.next()).await.unwrap().unwrap();
    assert!(matches!(next().await, Event::Listed(records) if records == [small.clone()]));

    sandbox.store("other").swap(None, &record(Key::Catalog, 1, "{}")).await.unwrap();
    let records = Api::<StateRecord>::namespaced(sandbox.client.clone(), &sandbox.namespace);
    let damage = Patch::Merge(json!({"spec": {"encoding": "Gzip"}}));
    records.patch("logs.cluster", &PatchParams::default(), &damage).await.unwrap();
    store.swap(None, &large).await.unwrap();
    assert!(matches!(next().await, Event::Changed(record) if record == large));
    assert_eq!(store.read(Key::Cluster).await.unwrap_err().kind, Kind::Internal);
    assert!(store.list().await.unwrap() == [large.clone()]);

    store.delete(large.key).await.unwrap();
    assert!(matches!(next().await, Event::Removed(key) if key == large.key));
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn a_bad_spec_is_refused_naming_the_field() {
    let sandbox = Sandbox::new().await;
    for (field, mut spec) in [
        ("spec.nodes", json!({"nodes": 0})),
        ("spec.nodes", json!({"nodes": "three"})),
        ("spec.replicas", json!({"replicas": 3})),
        ("spec.image", json!({"image": "two words"})),
        ("spec.antiAffinity", json!({"antiAffinity": "Never"})),
        ("spec.indexDefaults.shards", json!({"indexDefaults": {"shards": 0}})),
        ("spec.indexDefaults.replicas", json!({"indexDefaults": {"replicas": -1}})),
        ("spec.storage.size", json!({"storage": {"size": "10GB"}})),
        ("spec.storage.size", json!({"storage": {"size": "0Gi"}})),
        ("spec.storage.size", json!({"storage": {"size": -1}})),
        ("spec.storage.className", json!({"storage": {"className": "Fast SSD"}})),
        ("spec.service.type", json!({"service": {"type": "ExternalName"}})),
        ("spec.wordLists", json!({"wordLists": "My Lists"})),
        ("spec.podTemplate.metadata.name", json!({"podTemplate": {"metadata": {"name": "mine"}}})),
        ("spec.pools[0].name", json!({"pools": [{"name": "2", "nodes": 1}]})),
        ("spec.pools[0].nodes", json!({"pools": [{"name": "warm", "nodes": -1}]})),
        ("spec.pools", json!({"pools": [{"name": "warm", "nodes": 1}, {"name": "warm", "nodes": 2}]})),
        ("spec.pools[0].storage.size", json!({"pools": [{"name": "warm", "nodes": 1, "storage": {"size": "1TB"}}]})),
        ("spec.resources.limits.memory", json!({"resources": {"limits": {"memory": "512m"}}})),
        ("spec.resources.requests.cpu", json!({"resources": {"requests": {"cpu": "lots"}, "limits": {"cpu": 1}}})),
        ("spec.resources.requests.cpu", json!({"resources": {"requests": {"cpu": 2}, "limits": {"cpu": "500m"}}})),
    ] {
        spec.as_object_mut().unwrap().entry("nodes").or_insert(json!(1));
        let refusal = sandbox.apply("logs", spec).await.unwrap_err();
        assert!(refusal.contains(field), "{field}: {refusal}");
    }
    for name in ["1st", "a.b", &"x".repeat(53)] {
        assert!(sandbox.apply(name, json!({"nodes": 1})).await.unwrap_err().contains("metadata.name"));
    }
    let pool = json!({"nodes": 1, "pools": [{"name": "warm", "nodes": 1}]});
    assert!(sandbox.apply(&"x".repeat(48), pool.clone()).await.unwrap_err().contains("spec.pools"));
    sandbox.apply(&"x".repeat(47), pool).await.unwrap();
    let resources = json!({"requests": {"cpu": "0.5", "memory": "1.5Gi"}, "limits": {"cpu": 2, "memory": "2G"}});
    sandbox.apply(&"x".repeat(52), json!({"nodes": 1, "resources": resources})).await.unwrap();
}

#[tokio::test]
#[ignore = "needs KUBECONFIG"]
async fn storage_grows_but_never_shrinks() {
    let sandbox = Sandbox::new().await;
    let resize = async |size: &str| sandbox.apply("logs", json!({"nodes": 1, "storage": {"size": size}})).await;
    sandbox.apply("logs", json!({"nodes": 1})).await.unwrap();
    assert!(resize("10G").await.unwrap_err().contains("spec.storage.size"));
    resize("10240Mi").await.unwrap();
    resize("20Gi").await.unwrap();
    assert!(sandbox.apply("logs", json!({"nodes": 1})).await.unwrap_err().contains("spec.storage.size"));

    let pool = |size: &str| json!({"nodes": 1, "pools": [{"name": "warm", "nodes": 1, "storage": {"size": size}}]});
    sandbox.apply("pooled", pool("1Ti")).await.unwrap();
    sandbox.apply("pooled", pool("2Ti")).await.unwrap();
    assert!(sandbox.apply("pooled", pool("1Ti")).await.unwrap_err().contains("spec.pools[0].storage.size"));
}
