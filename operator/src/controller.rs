//! Runs a pass over a cluster whenever any of its objects or records changes.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Node, PersistentVolumeClaim, Pod, Service, ServiceAccount};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::rbac::v1::{Role, RoleBinding};
use kube::core::{DeserializeGuard, PartialObjectMeta};
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::reflector::{self, ObjectRef};
use kube::runtime::utils::Backoff;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use kubernetes::{CLUSTER_LABEL, SearchCluster, StateRecord, watch_config};

use crate::error::Error;
use crate::manifests::ZONE_LABEL;
use crate::pass::pass;

/// For what no watch reports and no plan foresees, such as a new storage class.
const RECHECK: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_secs(5);

/// Lets the changes of many shards, which come in bursts, share one pass.
const DEBOUNCE: Duration = Duration::from_millis(100);
const CONCURRENT_PASSES: u16 = 8;

/// One cluster that cannot be parsed must not stop the watch of all.
type Guarded = DeserializeGuard<SearchCluster>;

struct Context {
    client: Client,
    node_image: String,
    hosts: reflector::Store<PartialObjectMeta<Node>>,
}

impl Context {
    fn zones(&self) -> BTreeMap<String, String> {
        let hosts = self.hosts.state();
        hosts.iter().filter_map(|host| Some((host.name_any(), host.labels().get(ZONE_LABEL)?.clone()))).collect()
    }
}

/// The pause after a watch fails. It holds up every watch, and all fail together when the API server is away, so
/// pauses that grew would add up to minutes.
struct ShortPause;

impl Iterator for ShortPause {
    type Item = Duration;

    fn next(&mut self) -> Option<Duration> {
        Some(Duration::from_millis(250))
    }
}

impl Backoff for ShortPause {
    fn reset(&mut self) {}
}

/// Runs until SIGTERM or SIGINT.
pub(crate) async fn run(client: Client, node_image: String) {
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
    let controller = Controller::new(Api::all(client.clone()), watch_config())
        .with_config(controller::Config::default().debounce(DEBOUNCE).concurrency(CONCURRENT_PASSES))
        .trigger_backoff(ShortPause)
        .shutdown_on_signal();
    let controller = watches.into_iter().fold(controller, |controller, watching| watching(controller, &client));

    tracing::info!(%node_image, "watching SearchClusters");
    let context = Arc::new(Context { hosts: follow_hosts(&client), client, node_image });
    let mut passes = controller.run(reconcile, |_, _, _| Action::requeue(RETRY), context).boxed();
    while let Some(outcome) = passes.next().await {
        match outcome {
            // Records and claims outlive their cluster.
            Ok(_) | Err(controller::Error::ObjectNotFound(_)) => {}
            Err(controller::Error::ReconcilerFailed(error, cluster)) => tracing::warn!(%cluster, %error, "pass failed"),
            Err(controller::Error::QueueError(error)) => tracing::warn!(%error, "cannot watch"),
            Err(error) => tracing::warn!(%error),
        }
    }
}

/// Objects are traced to their cluster by label, since records, claims and pods are not owned by it.
fn watching<K>(controller: Controller<Guarded>, client: &Client) -> Controller<Guarded>
where
    K: Resource<DynamicType = ()> + Clone + Debug + Send + 'static,
{
    let objects = Api::<PartialObjectMeta<K>>::all(client.clone());
    controller.watches(objects, watch_config().labels(CLUSTER_LABEL), |object| {
        Some(ObjectRef::new(object.labels().get(CLUSTER_LABEL)?).within(&object.namespace()?))
    })
}

/// Keeps the labels of the hosts that are in a zone.
fn follow_hosts(client: &Client) -> reflector::Store<PartialObjectMeta<Node>> {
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
