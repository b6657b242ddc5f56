//! Reads the facts of one cluster, from the API server itself and not from a cache.

use std::collections::BTreeMap;
use std::fmt::Debug;

use futures::future::try_join_all;
use futures::{TryFutureExt, try_join};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{self as core, PersistentVolumeClaim};
use k8s_openapi::api::storage::v1::StorageClass;
use kube::api::{DynamicObject, ListParams, ObjectMeta};
use kube::{Api, Client, Resource, ResourceExt};
use kubernetes::{ApiStore, Bytes, CLUSTER_LABEL, SearchCluster};
use model::{Key, State, Store};

use crate::disks;
use crate::error::Error;
use crate::manifests::{DIGEST_ANNOTATION, Part, VOLUME};
use crate::observed::{
    Binding, Claim, Class, Disk, Existing, Observed, Ordinal, Pod, Seen, Set, Stage, Volume, ordinal,
};

pub(crate) async fn observe(
    client: &Client,
    cluster: &SearchCluster,
    zones: BTreeMap<String, String>,
    now_ms: u64,
) -> Result<Observed, Error> {
    let (name, namespace) = (&cluster.name_any(), &cluster.namespace().unwrap_or_default());

    let pods = Api::<core::Pod>::namespaced(client.clone(), namespace);
    let (ours, all) = (ListParams::default().labels(&kubernetes::selector(name)), ListParams::default());

    // Disks come first: one that is ahead of the records that are read afterwards has something that they have lost.
    let mut disks = disks::ask(&pods.list(&ours).await?.items).await;
    // Then records: a member that is up in them, and has no pod afterwards, has really stopped.
    let state = read_state(&ApiStore::new(client, namespace, name)).await?;

    let part = async |part: Part| {
        let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &part.resource());
        let object = api.get_metadata_opt(&part.name(name)).await?;
        Ok(object.map(|object| (part, existing(name, &object.metadata))))
    };
    let sets = Api::<StatefulSet>::namespaced(client.clone(), namespace);
    let claims = Api::<PersistentVolumeClaim>::namespaced(client.clone(), namespace);
    let classes = Api::<StorageClass>::all(client.clone());
    let (parts, set, pods, claims, classes) = try_join!(
        try_join_all(Part::ALL.map(part)),
        sets.get_opt(name),
        pods.list(&ours),
        // A claim that a person made or restored may lack the label.
        claims.list(&all),
        classes.list(&all).map_ok(|classes| classes.into_iter().map(class).collect()),
    )?;

    let mut parts: BTreeMap<_, _> = parts.into_iter().flatten().collect();
    // The digest and the spec of the StatefulSet must come from one read.
    parts.remove(&Part::StatefulSet);
    parts.extend(set.as_ref().map(|set| (Part::StatefulSet, existing(name, &set.metadata))));
    Ok(Observed {
        now_ms,
        state,
        parts,
        set: set.map(stateful_set),
        pods: by_ordinal(name, pods, |it| pod(it.uid().and_then(|uid| disks.remove(&uid)), it)),
        claims: by_ordinal(&format!("{VOLUME}-{name}"), claims, |it| claim(name, it)),
        classes,
        zones,
    })
}

async fn read_state(store: &ApiStore) -> Result<Option<State>, Error> {
    let records = store.list().await?;
    let Some(cluster) = records.iter().find(|record| record.key == Key::Cluster) else { return Ok(None) };
    let mut state = State::new(cluster.decode()?);
    for record in records.iter().filter(|record| !matches!(record.key, Key::Mapping(_) | Key::Definition(_))) {
        state.apply(record)?;
    }
    Ok(Some(state))
}

fn by_ordinal<K: Resource + Debug, T>(
    prefix: &str,
    objects: impl IntoIterator<Item = K>,
    mut read: impl FnMut(K) -> T,
) -> BTreeMap<Ordinal, T> {
    objects.into_iter().filter_map(|object| Some((ordinal(prefix, &object.name_any())?, read(object)))).collect()
}

fn entry<'a>(map: &'a Option<BTreeMap<String, String>>, key: &str) -> Option<&'a str> {
    map.as_ref()?.get(key).map(String::as_str)
}

fn existing(cluster: &str, metadata: &ObjectMeta) -> Existing {
    if entry(&metadata.labels, CLUSTER_LABEL) == Some(cluster) {
        Existing::Ours(entry(&metadata.annotations, DIGEST_ANNOTATION).unwrap_or_default().to_owned())
    } else {
        Existing::Foreign
    }
}

fn seen(metadata: ObjectMeta) -> Seen {
    Seen {
        name: metadata.name.unwrap_or_default(),
        uid: metadata.uid,
        version: metadata.resource_version,
        terminating: metadata.deletion_timestamp.is_some(),
    }
}

fn stateful_set(set: StatefulSet) -> Set {
    let spec = set.spec.unwrap_or_default();
    let status = set.status.filter(|status| status.observed_generation == set.metadata.generation);
    Set {
        seen: seen(set.metadata),
        replicas: spec.replicas.unwrap_or_default().unsigned_abs(),
        revision: status.and_then(|status| status.update_revision),
        volume: spec.volume_claim_templates.iter().flatten().next().map(volume).unwrap_or_default(),
    }
}

fn pod(disk: Option<Disk>, pod: core::Pod) -> Pod {
    let revision = entry(&pod.metadata.labels, "controller-revision-hash").map(str::to_owned);
    let created = pod.metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second());
    Pod { stage: stage(&pod), created, revision, disk, seen: seen(pod.metadata) }
}

fn stage(pod: &core::Pod) -> Stage {
    let status = pod.status.clone().unwrap_or_default();
    let condition = |kind| status.conditions.iter().flatten().find(|condition| condition.type_ == kind);
    if matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")) {
        return Stage::Ended;
    }
    if pod.spec.as_ref().is_none_or(|spec| spec.node_name.is_none()) {
        // The sentences after the first are about preemption and devices.
        let verdict = condition("PodScheduled").and_then(|condition| condition.message.as_ref()?.split(". ").next());
        return Stage::Unscheduled(verdict.map(str::to_owned));
    }
    if condition("Ready").is_some_and(|condition| condition.status == "True") {
        return Stage::Ready;
    }
    status.container_statuses.iter().flatten().find_map(trouble).unwrap_or(Stage::Starting)
}

fn trouble(container: &core::ContainerStatus) -> Option<Stage> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    match waiting.reason.as_deref()? {
        reason if reason.contains("Image") => Some(Stage::NoImage(format!("{reason} for {}", container.image))),
        "CrashLoopBackOff" | "RunContainerError" => {
            let ended = container.last_state.as_ref().and_then(|state| state.terminated.as_ref());
            Some(Stage::Crashing(ended.and_then(|ended| ended.reason.clone()).unwrap_or_else(|| "Error".to_owned())))
        }
        _ => None,
    }
}

fn claim(cluster: &str, claim: PersistentVolumeClaim) -> Claim {
    let spec = claim.spec.as_ref();
    let binding = if claim.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Lost")) {
        Binding::Lost
    } else if spec.is_some_and(|spec| spec.volume_name.is_some() || spec.data_source_ref.is_some()) {
        Binding::Bound
    } else {
        Binding::Empty
    };
    let is_ours = entry(&claim.metadata.labels, CLUSTER_LABEL) == Some(cluster);
    Claim { volume: volume(&claim), binding, is_ours, seen: seen(claim.metadata) }
}

fn volume(claim: &PersistentVolumeClaim) -> Volume {
    let spec = claim.spec.clone().unwrap_or_default();
    let size = spec.resources.and_then(|resources| resources.requests?.remove("storage")).unwrap_or_default();
    Volume::new(&Bytes(size), spec.storage_class_name)
}

fn class(class: StorageClass) -> (String, Class) {
    (class.name_any(), Class { can_expand: class.allow_volume_expansion == Some(true) })
}
