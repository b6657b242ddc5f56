//! Carries out a plan.

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::api::{ApiResource, DeleteParams, DynamicObject, EvictParams, Patch, PatchParams, Preconditions};
use kube::runtime::events::{self, EventType, Recorder};
use kube::{Api, Client, Resource, ResourceExt};
use kubernetes::{ApiStore, SearchCluster, SearchClusterStatus};
use model::{Document, Key, Record, Store};
use serde_json::json;

use crate::conditions::patch_status;
use crate::error::Error;
use crate::observed::Seen;
use crate::plan::{Event, Step, transitions};
use crate::reach::store;

const MANAGER: &str = "ostraca-operator";

/// The most that the API server takes in the note of an event.
const MAX_NOTE_BYTES: usize = 1024;

/// Returns the first failure, and goes on past any that later steps do not rely on.
///
/// A step whose object has changed is skipped: that change starts another pass.
pub(crate) async fn apply(client: &Client, cluster: &SearchCluster, steps: Vec<Step>) -> Result<(), Error> {
    let namespace = &cluster.namespace().unwrap_or_default();
    let target = Target { client, namespace, store: store(client, cluster) };
    let mut outcome = Ok(());
    for step in steps {
        match target.take(&step).await {
            Ok(()) => {
                tracing::info!("{step}");
                publish(client, cluster, step.event()).await;
            }
            Err(Error::Outdated) => tracing::debug!("too late to {step}"),
            Err(error) if matches!(step, Step::Apply(_)) || matches!(error, Error::Unreachable(_)) => {
                return outcome.and(Err(error));
            }
            Err(error) => outcome = outcome.and(Err(error)),
        }
    }
    outcome
}

/// Writes the status if it has changed, unless the cluster has too: another controller has a condition there.
pub(crate) async fn report(client: &Client, cluster: &SearchCluster, status: SearchClusterStatus) -> Result<(), Error> {
    if cluster.status.as_ref() != Some(&status) && patch_status(client, cluster, json!(status)).await? {
        publish(client, cluster, transitions(cluster.status.as_ref(), &status)).await;
    }
    Ok(())
}

/// An event that is lost is no reason to stop.
async fn publish(client: &Client, cluster: &SearchCluster, events: impl IntoIterator<Item = Event>) {
    for Event { is_warning, reason, mut message } in events {
        message.truncate(message.floor_char_boundary(MAX_NOTE_BYTES));
        let type_ = if is_warning { EventType::Warning } else { EventType::Normal };
        let event = events::Event { type_, reason, note: Some(message), action: "Reconcile".into(), secondary: None };
        // A recorder that was kept would fold events of one reason into the first, whatever they say.
        let recorder = Recorder::new(client.clone(), MANAGER.into());
        if let Err(error) = recorder.publish(&event, &cluster.object_ref(&())).await {
            tracing::warn!(%error, "cannot publish an event");
        }
    }
}

struct Target<'a> {
    client: &'a Client,
    namespace: &'a str,
    store: ApiStore,
}

impl Target<'_> {
    async fn take(&self, step: &Step) -> Result<(), Error> {
        match step {
            Step::WriteCluster { counter, record } => self.write(Key::Cluster, *counter, record).await,
            Step::WriteIndex { counter, record } => self.write(Key::Index(record.id), *counter, record).await,
            Step::Apply(manifest) => {
                let (params, patch) = (PatchParams::apply(MANAGER).force(), Patch::Apply(&manifest.object));
                self.api(&manifest.part.resource()).patch(&manifest.name, &params, &patch).await?;
                Ok(())
            }
            Step::GrowClaim(claim, size) => {
                let patch = Patch::Merge(json!({
                    "metadata": {"resourceVersion": claim.version},
                    "spec": {"resources": {"requests": {"storage": size}}},
                }));
                let claims = self.api(&ApiResource::erase::<PersistentVolumeClaim>(&()));
                claims.patch(&claim.name, &PatchParams::default(), &patch).await?;
                Ok(())
            }
            Step::OrphanPods(set, successor) => {
                let (mut trial, name) = (successor.object.clone(), format!("trial-{}", model::random::next() as u32));
                trial["metadata"]["name"] = json!(name);
                let (params, patch) = (PatchParams::apply(MANAGER).dry_run(), Patch::Apply(trial));
                self.api(&successor.part.resource()).patch(&name, &params, &patch).await?;
                self.delete(ApiResource::erase::<StatefulSet>(&()), set, DeleteParams::orphan()).await
            }
            Step::DeleteEmptySet(set) => {
                self.delete(ApiResource::erase::<StatefulSet>(&()), set, DeleteParams::foreground()).await
            }
            Step::EvictPod(pod) => self.evict(pod).await,
            Step::DeleteEmptyClaim(claim) => {
                self.delete(ApiResource::erase::<PersistentVolumeClaim>(&()), claim, DeleteParams::default()).await
            }
            Step::ReplacePod(pod) => self.delete(ApiResource::erase::<Pod>(&()), pod, DeleteParams::default()).await,
        }
    }

    fn api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), self.namespace, resource)
    }

    /// Writes a record if it still has the counter at which it was observed, 0 being that of no record.
    async fn write(&self, key: Key, counter: u64, document: &impl Document) -> Result<(), Error> {
        let stored = self.store.read(key).await?;
        let unchanged = stored.as_ref().map_or(0, |stored| stored.record.counter) == counter;
        let (version, record) = (stored.map(|stored| stored.version), Record::encode(key, counter + 1, document)?);
        if unchanged && self.store.swap(version.as_ref(), &record).await? { Ok(()) } else { Err(Error::Outdated) }
    }

    async fn delete(&self, resource: ApiResource, seen: &Seen, params: DeleteParams) -> Result<(), Error> {
        match self.api(&resource).delete(&seen.name, &if_unchanged(seen, params)).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Err(Error::Outdated),
            outcome => Ok(outcome.map(drop)?),
        }
    }

    async fn evict(&self, pod: &Seen) -> Result<(), Error> {
        let delete_options = Some(if_unchanged(pod, DeleteParams::default()));
        let params = EvictParams { delete_options, ..EvictParams::default() };
        match Api::<Pod>::namespaced(self.client.clone(), self.namespace).evict(&pod.name, &params).await {
            // 429: something else has used up the budget.
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 429) => Err(Error::Outdated),
            outcome => Ok(outcome.map(drop)?),
        }
    }
}

fn if_unchanged(seen: &Seen, params: DeleteParams) -> DeleteParams {
    params.preconditions(Preconditions { uid: seen.uid.clone(), resource_version: seen.version.clone() })
}
