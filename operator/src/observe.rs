//! Reads the facts of one cluster, from the API server itself and not from a cache.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::future::try_join_all;
use futures::{TryFutureExt, try_join};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{self as core, Node, PersistentVolumeClaim};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::storage::v1::StorageClass;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::api::{DynamicObject, ListParams, ObjectMeta};
use kube::{Api, Client, ResourceExt};
use kubernetes::{ApiStore, Bytes, CLUSTER_LABEL, SearchCluster};
use model::{DiskReport, Key, State, Store};

use crate::disks;
use crate::error::Error;
use crate::manifests::{DIGEST_ANNOTATION, FRAME_ANNOTATION, Part, VOLUME};
use crate::observed::{Binding, Claim, Class, Disk, Observed, Pod, Seen, Set, Stage};
use crate::slot::{Pool, Slot};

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
    let mut reports = disks::ask(&pods.list(&ours).await?.items).await;
    // Then records: a member that is up in them, and has no pod afterwards, has really stopped.
    let mut state = read_state(&ApiStore::new(client, namespace, name)).await?;
    if let Some(state) = &mut state {
        state.disks =
            Arc::new(reports.values().filter_map(|it| it.usage.clone()).map(|usage| (usage.node, usage)).collect());
    }

    let part = async |part: Part| {
        let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &part.resource());
        let object = api.get_metadata_opt(&part.name(name)).await?;
        Ok(object.map(|object| (part, object.metadata)))
    };
    let sets = Api::<StatefulSet>::namespaced(client.clone(), namespace);
    let budgets = Api::<PodDisruptionBudget>::namespaced(client.clone(), namespace);
    let claims = Api::<PersistentVolumeClaim>::namespaced(client.clone(), namespace);
    let classes = Api::<StorageClass>::all(client.clone());
    let (parts, sets, may_evict, pods, claims, classes) = try_join!(
        try_join_all(Part::SINGLE.map(part)),
        sets.list(&all),
        budgets.get_opt(name).map_ok(|budget| budget.is_some_and(allows_eviction)),
        pods.list(&ours),
        // A claim that a person made or restored may lack the label.
        claims.list(&all),
        classes.list(&all).map_ok(|classes| classes.into_iter().map(class).collect()),
    )?;

    let mut observed = Observed { now_ms, state, classes, zones, may_evict, ..Observed::default() };
    for (part, metadata) in parts.into_iter().flatten() {
        observed.add_part(name, part, &metadata);
    }
    sets.into_iter().for_each(|set| observed.add_set(cluster, set));
    claims.into_iter().for_each(|claim| observed.add_claim(cluster, claim));
    for it in pods {
        if let Some(slot) = Slot::parse(name, &it.name_any()) {
            let report = it.uid().and_then(|uid| reports.remove(&uid));
            observed.pods.insert(slot, pod(client, report, it).await?);
        }
    }
    Ok(observed)
}

impl Observed {
    fn add_part(&mut self, cluster: &str, part: Part, metadata: &ObjectMeta) {
        if owner(metadata) == Some(cluster) {
            self.parts.insert(part, annotation(metadata, DIGEST_ANNOTATION));
        } else {
            self.foreign.push(format!("{} {}", part.resource().kind, part.name(cluster)));
        }
    }

    fn add_set(&mut self, cluster: &SearchCluster, set: StatefulSet) {
        let name = &cluster.name_any();
        let Some(pool) = Pool::parse(name, &set.name_any()) else { return };
        let is_ours = owner(&set.metadata) == Some(name);
        if is_ours || pool.nodes(&cluster.spec).is_some() {
            self.add_part(name, Part::StatefulSet(pool.clone()), &set.metadata);
        }
        if is_ours {
            self.sets.insert(pool, stateful_set(set));
        }
    }

    /// The pool `warm` of the cluster `logs` would use the claims of a cluster `logs-warm`, and the other way round.
    fn add_claim(&mut self, cluster: &SearchCluster, it: PersistentVolumeClaim) {
        let name = &cluster.name_any();
        let Some(slot) = Slot::parse(&format!("{VOLUME}-{name}"), &it.name_any()) else { return };
        let is_wanted = slot.pool.nodes(&cluster.spec).is_some();
        let mut members = self.state.iter().flat_map(|state| state.cluster.members.values());
        let is_in_use = members.any(|member| Slot::parse(name, &member.profile.name).as_ref() == Some(&slot));
        match owner(&it.metadata).map(|owner| owner == name) {
            Some(true) => drop(self.claims.insert(slot, claim(it, true))),
            None if is_wanted || is_in_use => drop(self.claims.insert(slot, claim(it, false))),
            Some(false) if is_wanted => self.foreign.push(format!("PersistentVolumeClaim {}", it.name_any())),
            _ => {}
        }
    }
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

fn entry<'a>(map: &'a Option<BTreeMap<String, String>>, key: &str) -> Option<&'a str> {
    map.as_ref()?.get(key).map(String::as_str)
}

fn owner(metadata: &ObjectMeta) -> Option<&str> {
    entry(&metadata.labels, CLUSTER_LABEL)
}

fn annotation(metadata: &ObjectMeta, key: &str) -> String {
    entry(&metadata.annotations, key).unwrap_or_default().to_owned()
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
    let status = set.status.filter(|status| status.observed_generation == set.metadata.generation);
    Set {
        replicas: set.spec.and_then(|spec| spec.replicas).unwrap_or_default().unsigned_abs(),
        revision: status.and_then(|status| status.update_revision),
        frame: annotation(&set.metadata, FRAME_ANNOTATION),
        seen: seen(set.metadata),
    }
}

fn allows_eviction(budget: PodDisruptionBudget) -> bool {
    let status = budget.status.filter(|status| status.observed_generation == budget.metadata.generation);
    status.is_some_and(|status| status.disruptions_allowed > 0)
}

async fn pod(client: &Client, report: Option<DiskReport>, pod: core::Pod) -> Result<Pod, Error> {
    let mut stage = stage(&pod);
    let is_silent = !matches!(stage, Stage::Ready | Stage::Ended) && report.is_none();
    if let Some(host) = pod.spec.and_then(|spec| spec.node_name).filter(|_| is_silent)
        && !is_reporting(client, &host).await?
    {
        stage = Stage::HostLost(host);
    }
    Ok(Pod {
        stage,
        created: pod.metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second()),
        revision: entry(&pod.metadata.labels, "controller-revision-hash").map(str::to_owned),
        digest: annotation(&pod.metadata, DIGEST_ANNOTATION),
        disk: report.map(|report| report.records.map_or(Disk::Blank, Disk::Holds)),
        seen: seen(pod.metadata),
    })
}

async fn is_reporting(client: &Client, host: &str) -> Result<bool, Error> {
    let host = Api::<Node>::all(client.clone()).get_opt(host).await?;
    let conditions = host.and_then(|host| host.status?.conditions).unwrap_or_default();
    Ok(conditions.iter().any(|condition| condition.type_ == "Ready" && condition.status == "True"))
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
    status
        .init_container_statuses
        .iter()
        .chain(&status.container_statuses)
        .flatten()
        .find_map(trouble)
        .unwrap_or(Stage::Starting)
}

fn trouble(container: &core::ContainerStatus) -> Option<Stage> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    match waiting.reason.as_deref()? {
        reason if reason.contains("Image") => Some(Stage::NoImage(format!("{reason} for {}", container.image))),
        reason if reason.starts_with("CreateContainer") => {
            Some(Stage::NoContainer(waiting.message.as_deref().unwrap_or(reason).to_owned()))
        }
        "CrashLoopBackOff" | "RunContainerError" => {
            let ended = container.last_state.as_ref().and_then(|state| state.terminated.as_ref());
            Some(Stage::Crashing(ended.and_then(|ended| ended.reason.clone()).unwrap_or_else(|| "Error".to_owned())))
        }
        _ => None,
    }
}

fn claim(claim: PersistentVolumeClaim, is_ours: bool) -> Claim {
    let (spec, status) = (claim.spec.unwrap_or_default(), claim.status.unwrap_or_default());
    let binding = if status.phase.as_deref() == Some("Lost") {
        Binding::Lost
    } else if spec.volume_name.is_some() || spec.data_source_ref.is_some() {
        Binding::Bound
    } else {
        Binding::Empty
    };
    let bytes = |amounts: Option<BTreeMap<String, Quantity>>| Bytes(amounts?.remove("storage")?).count();
    let failure = status.conditions.into_iter().flatten().find(|condition| condition.type_.ends_with("ResizeError"));
    Claim {
        seen: seen(claim.metadata),
        class: spec.storage_class_name,
        requested: bytes(spec.resources.and_then(|resources| resources.requests)),
        capacity: bytes(status.capacity),
        resize_error: failure.map(|condition| condition.message.unwrap_or(condition.type_)),
        binding,
        is_ours,
    }
}

fn class(class: StorageClass) -> (String, Class) {
    (class.name_any(), Class { can_expand: class.allow_volume_expansion == Some(true) })
}

#[cfg(test)]
mod tests {
    use model::{ClusterId, ClusterRecord, IndexDefaults, NodeId, Profile};
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_container_that_cannot_be_created_is_not_merely_starting() {
        let waiting = json!({"reason": "CreateContainerConfigError", "message": "secret \"keys\" not found"});
        let status = json!({"phase": "Pending", "containerStatuses": [{"state": {"waiting": waiting}}]});
        let pod = from_value(json!({"spec": {"nodeName": "host", "containers": []}, "status": status})).unwrap();
        assert_eq!(stage(&pod), Stage::NoContainer("secret \"keys\" not found".to_owned()));
    }

    #[test]
    fn a_restored_claim_without_the_label_stays_its_members_after_the_pool_has_left_the_spec() {
        let mut record = ClusterRecord::new(ClusterId(1), "logs", IndexDefaults::CLUSTER);
        let (name, http) = ("logs-warm-0".to_owned(), ([10, 0, 0, 1], 9200).into());
        record.join(NodeId(1), Profile { name, host: "host".into(), pool: "warm".into(), transport: None, http });
        let mut observed = Observed { state: Some(State::new(record)), ..Observed::default() };
        let cluster = SearchCluster::new("logs", from_value(json!({"nodes": 1})).unwrap());
        for name in ["data-logs-warm-0", "data-logs-other-0"] {
            observed.add_claim(&cluster, from_value(json!({"metadata": {"name": name}})).unwrap());
        }
        assert_eq!(Vec::from_iter(observed.claims.values().map(|claim| &claim.seen.name)), ["data-logs-warm-0"]);
    }
}
