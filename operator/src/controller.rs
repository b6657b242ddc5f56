//! Runs a pass over a cluster whenever any of its objects or records changes.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Node, PersistentVolumeClaim, Pod, Service, ServiceAccount};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::rbac::v1::{Role, RoleBinding};
use kube::core::{DeserializeGuard, PartialObjectMeta};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::reflector::{self, ObjectRef};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use kubernetes::{CLUSTER_LABEL, SearchCluster, StateRecord, watch_config};

use crate::error::Error;
use crate::manifests::ZONE_LABEL;
use crate::pass::pass;
use crate::runtime::Runtime;

/// For what no watch reports and no plan foresees, such as a new storage class or a changed Secret.
const RECHECK: Duration = Duration::from_secs(30);

/// One cluster that cannot be parsed must not stop the watch of all.
type Guarded = DeserializeGuard<SearchCluster>;

type Hosts = reflector::Store<PartialObjectMeta<Node>>;

struct Context {
    client: Client,
    node_image: String,
    hosts: Hosts,
}

impl Context {
    fn zones(&self) -> BTreeMap<String, String> {
        let hosts = self.hosts.state();
        hosts.iter().filter_map(|host| Some((host.name_any(), host.labels().get(ZONE_LABEL)?.clone()))).collect()
    }
}

pub(crate) async fn run(runtime: &Runtime, hosts: &Hosts, node_image: &str) {
    let watches = [
        watching::<StateRecord>,
        watching::<Pod>,
        watching::<PersistentVolumeClaim>,
        watching::<StatefulSet>,
        watching::<Service>,
        watching::<ServiceAccount>,
        watching::<Role>,
        watching::<RoleBinding>,
        watching::<PodDisruptionBudget>,
    ];
    let controller = Controller::new(runtime.api(), watch_config());
    let controller = watches.into_iter().fold(controller, |controller, watching| watching(controller, runtime));

    tracing::info!(node_image, namespace = runtime.namespace, "watching SearchClusters");
    let context = Context { hosts: hosts.clone(), client: runtime.client.clone(), node_image: node_image.to_owned() };
    runtime.run("clusters", controller, reconcile, context).await;
}

/// Objects are traced to their cluster by label, since records, claims and pods are not owned by it.
fn watching<K>(controller: Controller<Guarded>, runtime: &Runtime) -> Controller<Guarded>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Send + 'static,
{
    let objects = runtime.api::<PartialObjectMeta<K>>();
    controller.watches(objects, watch_config().labels(CLUSTER_LABEL), |object| {
        Some(ObjectRef::new(object.labels().get(CLUSTER_LABEL)?).within(&object.namespace()?))
    })
}

/// Keeps the labels of the hosts that are in a zone.
pub(crate) fn follow_hosts(client: &Client) -> Hosts {
    let (hosts, writer) = reflector::store();
    let events = watcher(Api::<PartialObjectMeta<Node>>::all(client.clone()), watch_config().labels(ZONE_LABEL))
        .modify(|host| (host.metadata.annotations, host.metadata.managed_fields) = (None, None))
        .default_backoff()
        .reflect(writer);
    tokio::spawn(events.for_each(async |event| {
        if let Err(error) = event {
            tracing::warn!(%error, "cannot watch the zones of hosts");
        }
    }));
    hosts
}

async fn reconcile(cluster: Arc<Guarded>, context: Arc<Context>) -> Result<Action, Error> {
    let cluster = match &cluster.0 {
        Ok(cluster) if cluster.metadata.deletion_timestamp.is_none() => cluster,
        Ok(_) => return Ok(Action::await_change()),
        Err(error) => {
            tracing::warn!(%error, "cannot read this SearchCluster");
            return Ok(Action::await_change());
        }
    };
    let due = pass(&context.client, cluster, context.zones(), &context.node_image).await?;
    Ok(Action::requeue(due.map_or(RECHECK, |soon| soon.min(RECHECK))))
}
