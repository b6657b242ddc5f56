//! A Kubernetes cluster and its search nodes in miniature, for plans to act on.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kubernetes::{Bytes, SearchCluster, SearchClusterSpec, SearchClusterStatus};
use model::settings::IndexSettings;
use model::{
    ClusterRecord, CopyId, Document, Edition, IndexDefaults, IndexId, IndexRecord, Key, NodeId, Profile, Record, Shard,
    ShardCopy, State, placement,
};
use serde_json::{Value, json};

use super::{Step, plan};
use crate::manifests::{Manifest, Part};
use crate::observed::{
    Binding, Claim, Class, Disk, Existing, Observed, Ordinal, Pod, Seen, Set, Stage, Volume, ordinal,
};

pub(super) const BAD_IMAGE: &str = "ostraca:typo";

pub(super) struct World {
    pub(super) cluster: SearchCluster,
    pub(super) observed: Observed,
    pub(super) recheck: Option<Duration>,
    /// The scheduler's verdict on pods that it cannot place.
    pub(super) unschedulable: BTreeMap<Ordinal, &'static str>,
    /// The pods that run, but that the operator cannot ask.
    pub(super) unreachable: Vec<Ordinal>,
    /// The node on each volume.
    disks: BTreeMap<Ordinal, NodeId>,
    /// The state on each volume that holds one.
    mirrors: BTreeMap<Ordinal, State>,
    ids: u128,
}

impl World {
    pub(super) fn new(nodes: i32) -> Self {
        let mut cluster = SearchCluster::new("logs", serde_json::from_value(json!({"nodes": nodes})).unwrap());
        cluster.metadata.generation = Some(1);
        let observed = Observed { classes: [("standard".to_owned(), Class::default())].into(), ..Observed::default() };
        Self {
            cluster,
            observed,
            recheck: None,
            unschedulable: BTreeMap::new(),
            unreachable: Vec::new(),
            disks: BTreeMap::new(),
            mirrors: BTreeMap::new(),
            ids: 0,
        }
    }

    /// A settled cluster with one index of five shards.
    pub(super) fn running(nodes: i32, replicas: u32) -> Self {
        let mut world = Self::new(nodes);
        world.settle();
        world.create_index(replicas);
        world.settle();
        world
    }

    pub(super) fn edit(&mut self, change: impl FnOnce(&mut SearchClusterSpec)) {
        change(&mut self.cluster.spec);
        self.cluster.metadata.generation = self.cluster.metadata.generation.map(|generation| generation + 1);
    }

    pub(super) fn state(&self) -> &State {
        self.observed.state.as_ref().unwrap()
    }

    pub(super) fn status(&self) -> &SearchClusterStatus {
        self.cluster.status.as_ref().unwrap()
    }

    pub(super) fn condition(&self, kind: &str) -> &Condition {
        self.status().conditions.iter().find(|condition| condition.type_ == kind).unwrap()
    }

    pub(super) fn shards(&self) -> impl Iterator<Item = &Shard> {
        self.state().indices().flat_map(|index| &index.shards)
    }

    pub(super) fn write(&mut self, key: Key, document: &impl Document) {
        let state = self.observed.state.as_mut().unwrap();
        state.apply(&Record::encode(key, state.counter(key) + 1, document).unwrap()).unwrap();
    }

    fn new_id(&mut self) -> u128 {
        self.ids += 1;
        self.ids
    }

    pub(super) fn create_index(&mut self, replicas: u32) {
        let settings = IndexSettings::new(IndexDefaults { shards: 5, replicas }, &Vec::new()).unwrap();
        let name = format!("index-{}", self.state().indices().count());
        let index = IndexRecord::new(IndexId(self.new_id()), name, settings, 0);
        let index = placement::place(&self.state().clone(), &index, 0, &mut || CopyId(self.new_id())).unwrap_or(index);
        let mut catalog = (*self.state().catalog).clone();
        catalog.add(&index.name, index.id).unwrap();
        self.write(Key::Index(index.id), &index);
        self.write(Key::Catalog, &catalog);
    }

    pub(super) fn delete_pod(&mut self, ordinal: Ordinal) {
        self.observed.pods.remove(&ordinal);
    }

    pub(super) fn delete_volume(&mut self, ordinal: Ordinal) {
        self.delete_pod(ordinal);
        self.observed.claims.remove(&ordinal);
        self.wipe(ordinal);
    }

    /// Empties a volume behind the back of Kubernetes.
    pub(super) fn wipe(&mut self, ordinal: Ordinal) {
        self.disks.remove(&ordinal);
        self.mirrors.remove(&ordinal);
    }

    /// Deletes the `SearchCluster` and all that it owns, and applies it again.
    pub(super) fn reapply(&mut self) {
        self.cluster.status = None;
        self.observed.parts.clear();
        self.observed.pods.clear();
        self.observed.set = None;
    }

    /// One pass of the operator. Returns its steps.
    pub(super) fn pass(&mut self) -> Vec<String> {
        for (ordinal, pod) in &mut self.observed.pods {
            let disk = self.mirrors.get(ordinal).map_or(Disk::Blank, |mirror| Disk::Holds(Edition::of(mirror)));
            pod.disk = Some(disk).filter(|_| pod.is_ready() && !self.unreachable.contains(ordinal));
        }
        let (cluster, observed) = (self.cluster.clone(), self.observed.clone());
        let plan = plan(&cluster, &observed, "ostraca:1", &mut || self.new_id());
        (self.cluster.status, self.recheck) = (Some(plan.status), plan.recheck);
        let steps = plan.steps.iter().map(Step::to_string).collect();
        plan.steps.into_iter().for_each(|step| self.take(step));
        steps
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::WriteCluster { record, .. } => {
                assert!(self.observed.state.is_some() || self.mirrors.is_empty(), "a cluster was founded over another");
                self.observed.state.get_or_insert_with(|| State::new(record.clone()));
                self.write(Key::Cluster, &record);
            }
            Step::WriteIndex { record, .. } => self.write(Key::Index(record.id), &record),
            Step::Apply(manifest) => self.apply(manifest),
            Step::OrphanPods(_) => {
                self.observed.set = None;
                self.observed.parts.remove(&Part::StatefulSet);
            }
            Step::GrowClaim(claim, size) => {
                let claim = self.observed.claims.get_mut(&ordinal("data-logs", &claim.name).unwrap()).unwrap();
                claim.volume.bytes = size.count();
            }
            Step::DeleteEmptyClaim(claim) => {
                let ordinal = ordinal("data-logs", &claim.name).unwrap();
                assert!(!self.disks.contains_key(&ordinal), "a claim with data was deleted");
                self.observed.claims.remove(&ordinal);
            }
            Step::ReplacePod(pod) => self.delete_pod(ordinal("logs", &pod.name).unwrap()),
        }
    }

    fn apply(&mut self, Manifest { part, name, digest, object }: Manifest) {
        self.observed.parts.insert(part, Existing::Ours(digest));
        if part != Part::StatefulSet {
            return;
        }
        let (spec, text) = (&object["spec"], |value: &Value| value.as_str().map(str::to_owned));
        let claim = &spec["volumeClaimTemplates"][0];
        let volume = Volume::new(
            &Bytes::new(claim["spec"]["resources"]["requests"]["storage"].as_str().unwrap()),
            text(&claim["spec"]["storageClassName"]),
        );
        assert!(self.observed.set.as_ref().is_none_or(|set| set.volume == volume), "claim templates are immutable");

        let replicas = spec["replicas"].as_u64().unwrap() as u32;
        for (ordinal, _) in self.observed.pods.split_off(&replicas) {
            let holds_copies = |&node| self.shards().any(|shard| shard.copy_on(node).is_some());
            assert!(!self.disks.get(&ordinal).is_some_and(holds_copies), "a node with copies was removed");
        }
        let revision = Some(spec["template"].to_string());
        self.observed.set = Some(Set { seen: seen(name), replicas, revision, volume });
    }

    /// Each missing pod is made, and each other one comes a step nearer to serving.
    pub(super) fn run_pods(&mut self) {
        let Some(set) = self.observed.set.clone() else { return };
        for ordinal in 0..set.replicas {
            let created = self.new_id() as i64;
            let class = set.volume.class.clone().or(Some("standard".to_owned()));
            let claim = self.observed.claims.entry(ordinal).or_insert_with(|| Claim {
                seen: seen(format!("data-logs-{ordinal}")),
                volume: Volume { class, ..set.volume.clone() },
                binding: Binding::Empty,
                is_ours: true,
            });
            let has_class = self.observed.classes.contains_key(claim.volume.class.as_ref().unwrap());
            let new = || Pod {
                seen: seen(format!("logs-{ordinal}")),
                created,
                revision: set.revision.clone(),
                stage: Stage::Unscheduled(None),
                disk: None,
            };
            let pod = self.observed.pods.entry(ordinal).or_insert_with(new);
            pod.stage = match (&pod.stage, self.unschedulable.get(&ordinal)) {
                (Stage::Unscheduled(_), Some(&verdict)) => Stage::Unscheduled(Some(verdict.to_owned())),
                (Stage::Unscheduled(_), None) if !has_class => Stage::Unscheduled(None),
                (Stage::Unscheduled(_), None) => {
                    claim.binding = Binding::Bound;
                    Stage::Starting
                }
                _ if pod.revision.as_ref().unwrap().contains(BAD_IMAGE) => Stage::NoImage("ErrImagePull".to_owned()),
                _ => Stage::Ready,
            };
        }
    }

    /// Nodes write back what is lost, join, and notice those that have stopped. Then each shard takes one step.
    pub(super) fn run_nodes(&mut self) {
        let running: Vec<_> = self.observed.pods.iter().filter(|(_, pod)| pod.is_ready()).map(|(&n, _)| n).collect();
        for mirror in running.iter().filter_map(|ordinal| self.mirrors.get(ordinal)) {
            if self.observed.state.as_ref().is_none_or(|state| Edition::of(mirror).is_ahead_of(state)) {
                self.observed.state = Some(mirror.clone());
            }
        }
        let Some(state) = self.observed.state.clone() else { return };
        let mut cluster = (*state.cluster).clone();
        state.cluster.members.keys().for_each(|&node| cluster.mark_down(node, self.observed.now_ms));
        for &ordinal in &running {
            let (name, host, id) = (format!("logs-{ordinal}"), format!("host-{ordinal}"), NodeId(self.new_id()));
            let profile = Profile {
                name,
                host,
                pool: model::DEFAULT_POOL.into(),
                transport: None,
                http: ([10, 0, 0, 1], 9200).into(),
            };
            cluster.join(*self.disks.entry(ordinal).or_insert(id), profile);
        }
        if running.is_empty() {
            return;
        }
        self.write(Key::Cluster, &cluster);
        for mut index in state.indices().map(|index| (**index).clone()) {
            index.shards.iter_mut().for_each(|shard| advance(shard, &cluster));
            self.write(Key::Index(index.id), &index);
        }
        let state = self.state().clone();
        self.mirrors.extend(running.into_iter().map(|ordinal| (ordinal, state.clone())));
    }

    /// Runs everything until nothing changes. Returns the operator's steps.
    pub(super) fn settle(&mut self) -> Vec<String> {
        let mut steps = Vec::new();
        for _ in 0..300 {
            let before = self.fingerprint();
            let taken = self.pass();
            self.run_pods();
            self.run_nodes();
            if taken.is_empty() && self.fingerprint() == before {
                return steps;
            }
            steps.extend(taken);
        }
        panic!("the operator never settles; lately: {:?}", steps.last_chunk::<6>());
    }

    fn fingerprint(&self) -> impl PartialEq + use<> {
        let records = self
            .observed
            .state
            .as_ref()
            .map(|state| (state.cluster.clone(), state.indices().cloned().collect::<Vec<_>>()));
        let stages: Vec<_> = self.observed.pods.iter().map(|(&ordinal, pod)| (ordinal, pod.stage.clone())).collect();
        (records, stages, self.cluster.status.clone())
    }
}

fn seen(name: String) -> Seen {
    Seen { name, ..Seen::default() }
}

fn advance(shard: &mut Shard, cluster: &ClusterRecord) {
    let is_up = |copy: &ShardCopy| cluster.is_up(copy.node);
    let serves = |copy: &&ShardCopy| copy.in_sync && is_up(copy);
    let heir = match shard.primary_copy().filter(serves) {
        None => shard.copies.iter().find(serves),
        Some(primary) if shard.term == 0 => Some(primary),
        Some(_) => shard.successor.and_then(|id| shard.copy(id)).filter(serves),
    };
    if let Some(heir) = heir {
        shard.promote(heir.id, shard.term);
    } else if let Some(primary) = shard.primary_copy().filter(serves)
        && let Some(copy) = shard.copies.iter().find(|copy| copy.in_sync != is_up(copy))
    {
        shard.set_in_sync(primary.id, shard.term, copy.id, !copy.in_sync);
    }
}
