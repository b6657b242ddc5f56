//! Keeps what a `SearchCluster` and its `SearchIndex`es declare inside the cluster: settings, templates, policies,
//! pipelines and indices.
//!
//! It is a controller of its own, so that a slow request to a node never holds up a restart. A pass reads, [`plan`]s
//! without I/O, sends the plan's requests, and then writes the [`ledger`] and the statuses, in that order.

mod apply;
mod claims;
mod contents;
mod ledger;
mod observe;
mod plan;
mod status;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use kube::core::{DeserializeGuard, PartialObjectMeta};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::reflector::ObjectRef;
use kube::{Api, Client, Resource, ResourceExt};
use kubernetes::{SearchCluster, SearchIndex, watch_config};
use model::units::epoch_ms;

use self::observe::Facts;
use self::plan::{Hold, Outcome};
use crate::api::ApiError;
use crate::error::Error;
use crate::reach::reach;
use crate::runtime::{RETRY, Runtime};

/// No watch reports what is changed through the cluster's API, nor the size of an index.
const RECHECK: Duration = Duration::from_secs(30);

type Guarded = DeserializeGuard<SearchIndex>;

pub(crate) async fn run(runtime: &Runtime) {
    let clusters = Controller::new(runtime.api::<PartialObjectMeta<SearchCluster>>(), watch_config());
    let known = clusters.store();
    let clusters = clusters.watches(runtime.api::<Guarded>(), watch_config(), |index| cluster_of(&index));
    let indices = Controller::new(runtime.api::<Guarded>(), watch_config());
    tokio::join!(
        runtime.run("declarations", clusters, reconcile, runtime.client.clone()),
        runtime.run("strays", indices, report_stray, (runtime.client.clone(), known)),
    );
}

fn cluster_of(index: &Guarded) -> Option<ObjectRef<PartialObjectMeta<SearchCluster>>> {
    Some(ObjectRef::new(&index.0.as_ref().ok()?.spec.cluster).within(index.meta().namespace.as_ref()?))
}

async fn reconcile(cluster: Arc<PartialObjectMeta<SearchCluster>>, client: Arc<Client>) -> Result<Action, Error> {
    let (namespace, name) = (cluster.namespace().unwrap_or_default(), cluster.name_any());
    let now_ms = epoch_ms(SystemTime::now());
    let fail = async |error| report_failure(&client, &namespace, &name, now_ms, error).await;
    let (facts, stored) = match observe::facts(&client, &namespace, &name, now_ms).await {
        Ok(Some(found)) => found,
        Ok(None) => return Ok(Action::await_change()),
        Err(error) => return fail(error).await,
    };
    let mut ledger = stored.ledger.clone();
    claims::revise(&mut ledger, &facts);
    let outcome = carry_out(&client, &facts, &ledger).await;
    if let Ok(outcome) = &outcome {
        plan::record(&mut ledger, &facts, outcome);
    }

    match stored.save(&ledger).await {
        Err(Error::Outdated) => return Ok(Action::requeue(Duration::ZERO)),
        Err(error) => return fail(error).await,
        Ok(()) => {}
    }
    apply::report_cluster(&client, &facts.cluster, status::of_cluster(&facts, &outcome)).await?;
    for index in &facts.indices {
        apply::report_index(&client, index, status::of_index(index, &facts, &ledger, &outcome)).await?;
    }
    let is_waiting = match &outcome {
        Ok(outcome) => outcome.failed.iter().any(|(_, error)| matches!(error, ApiError::Unavailable(_))),
        Err(hold) => *hold != Hold::Paused,
    };
    let has_orphans = ledger.indices.values().any(|claim| claim.abandoned_ms.is_some());
    Ok(Action::requeue(if is_waiting || has_orphans { RETRY } else { RECHECK }))
}

/// Ends a pass that cannot read or write its ledger, as when a quota allows no further ConfigMap.
async fn report_failure(
    client: &Client,
    namespace: &str,
    name: &str,
    now_ms: u64,
    error: Error,
) -> Result<Action, Error> {
    if let Some(facts) = observe::resources(client, namespace, name, now_ms).await?.filter(Facts::has_declared) {
        let problem = ("OperatorFailed", error.to_string());
        apply::report_cluster(client, &facts.cluster, status::declared(&facts, Some(problem.clone()))).await?;
        for index in &facts.indices {
            apply::report_index(client, index, status::of_neglected(index, now_ms, problem.clone())).await?;
        }
    }
    Err(error)
}

async fn carry_out(client: &Client, facts: &Facts, ledger: &ledger::Ledger) -> Result<Outcome, Hold> {
    if facts.cluster.spec.paused {
        return Err(Hold::Paused);
    }
    let (api, _) = reach(client, &facts.cluster).await?;
    let live = observe::live(&api, facts, ledger).await?;
    let steps = plan::plan(facts, ledger, &live);
    if steps.is_empty() {
        return Ok(Outcome { done: Vec::new(), failed: Vec::new(), live });
    }
    let (done, failed) = apply::apply(&api, steps).await;
    Ok(Outcome { done, failed, live: observe::live(&api, facts, ledger).await? })
}

type Clusters = kube::runtime::reflector::Store<PartialObjectMeta<SearchCluster>>;

/// Gives a status to an index whose cluster does not exist, and so has no passes.
async fn report_stray(index: Arc<Guarded>, context: Arc<(Client, Clusters)>) -> Result<Action, Error> {
    let (client, known) = &*context;
    if let (Ok(stray), Some(cluster)) = (&index.0, cluster_of(&index))
        && known.get(&cluster).is_none()
    {
        let clusters = Api::<SearchCluster>::namespaced(client.clone(), &stray.namespace().unwrap_or_default());
        if clusters.get_metadata_opt(&cluster.name).await?.is_none() {
            apply::report_index(client, stray, status::of_stray(stray, epoch_ms(SystemTime::now()))).await?;
        }
    }
    Ok(Action::requeue(RECHECK))
}
