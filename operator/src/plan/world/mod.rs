//! A Kubernetes cluster and its search nodes in miniature, for plans to act on.
//!
//! It fails by itself if a step breaks a law (`steps`), or if the operator never settles.

mod nodes;
mod pods;
mod steps;

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kubernetes::{SearchCluster, SearchClusterSpec, SearchClusterStatus};
use model::{Edition, NodeId, Shard, State};
use serde_json::{Value, json};

use super::{Event, Plan, Step, plan, transitions};
use crate::observed::{Class, Disk, Observed, Seen};
use crate::slot::{Ordinal, Pool, Slot};

pub(super) const BAD_IMAGE: &str = "ostraca:typo";

pub(super) struct World {
    pub(super) cluster: SearchCluster,
    pub(super) observed: Observed,
    pub(super) default_image: &'static str,
    pub(super) recheck: Option<Duration>,
    pub(super) events: Vec<Event>,
    /// The scheduler's verdict on pods that it cannot place.
    pub(super) unschedulable: BTreeMap<Slot, &'static str>,
    /// The pods that run, but that the operator cannot ask.
    pub(super) unreachable: Vec<Slot>,
    /// The spec of each StatefulSet.
    specs: BTreeMap<Pool, Value>,
    /// The disruption budget's `minAvailable`.
    budget: Option<usize>,
    /// The host that each pod last ran on, and whether the pod lets no other share it.
    hosts: BTreeMap<Slot, (u32, bool)>,
    /// The node on each volume.
    disks: BTreeMap<Slot, NodeId>,
    /// The state on each volume that holds one.
    mirrors: BTreeMap<Slot, State>,
    ids: u128,
}

pub(super) fn hot(ordinal: Ordinal) -> Slot {
    Pool(None).slot(ordinal)
}

pub(super) fn warm(ordinal: Ordinal) -> Slot {
    Pool(Some("warm".to_owned())).slot(ordinal)
}

impl World {
    pub(super) fn new(nodes: i32) -> Self {
        let mut cluster = SearchCluster::new("logs", serde_json::from_value(json!({"nodes": nodes})).unwrap());
        (cluster.metadata.generation, cluster.metadata.namespace) = (Some(1), Some("shop".to_owned()));
        let observed = Observed { classes: [("standard".to_owned(), Class::default())].into(), ..Observed::default() };
        Self {
            cluster,
            observed,
            default_image: "ostraca:1",
            recheck: None,
            events: Vec::new(),
            unschedulable: BTreeMap::new(),
            unreachable: Vec::new(),
            specs: BTreeMap::new(),
            budget: None,
            hosts: BTreeMap::new(),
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
        world.events.clear();
        world
    }

    pub(super) fn edit(&mut self, change: impl FnOnce(&mut SearchClusterSpec)) {
        change(&mut self.cluster.spec);
        self.cluster.metadata.generation = self.cluster.metadata.generation.map(|generation| generation + 1);
    }

    /// Gives the pool `warm` this many nodes, or removes it from the spec.
    pub(super) fn set_warm(&mut self, nodes: Option<i32>) {
        let pool = |nodes| serde_json::from_value(json!({"name": "warm", "nodes": nodes})).unwrap();
        self.edit(|spec| spec.pools = nodes.map(pool).into_iter().collect());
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

    /// None while the records are lost.
    pub(super) fn shards(&self) -> impl Iterator<Item = &Shard> {
        self.observed.state.iter().flat_map(State::indices).flat_map(|index| &index.shards)
    }

    fn new_id(&mut self) -> u128 {
        self.ids += 1;
        self.ids
    }

    fn new_object(&mut self, name: String) -> Seen {
        Seen { name, uid: Some(self.new_id().to_string()), ..Seen::default() }
    }

    /// Deletes the `SearchCluster` and all that it owns, and applies it again.
    pub(super) fn reapply(&mut self) {
        (self.cluster.status, self.budget) = (None, None);
        self.observed.parts.clear();
        self.observed.pods.clear();
        self.observed.sets.clear();
    }

    /// The first half of a pass: it observes and plans.
    pub(super) fn decide(&mut self) -> Plan {
        for (slot, pod) in &mut self.observed.pods {
            let disk = self.mirrors.get(slot).map_or(Disk::Blank, |mirror| Disk::Holds(Edition::of(mirror)));
            pod.disk = Some(disk).filter(|_| pod.is_ready() && !self.unreachable.contains(slot));
        }
        self.observed.may_evict = self.may_evict();
        let (cluster, observed, image) = (self.cluster.clone(), self.observed.clone(), self.default_image);
        plan(&cluster, &observed, image, &mut || self.new_id())
    }

    /// One pass of the operator. Returns its steps.
    pub(super) fn pass(&mut self) -> Vec<String> {
        let plan = self.decide();
        let steps = plan.steps.iter().map(Step::to_string).collect();
        self.events.extend(plan.steps.iter().filter_map(Step::event));
        self.events.extend(transitions(self.cluster.status.as_ref(), &plan.status));
        (self.cluster.status, self.recheck) = (Some(plan.status), plan.recheck);
        plan.steps.into_iter().for_each(|step| self.take(step));
        steps
    }

    /// Runs everything until nothing changes, after which the operator writes nothing. Returns its steps.
    pub(super) fn settle(&mut self) -> Vec<String> {
        let mut steps = Vec::new();
        for _ in 0..500 {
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
        let records = self.observed.state.as_ref().map(Edition::of);
        let stages: Vec<_> = self.observed.pods.iter().map(|(slot, pod)| (slot.clone(), pod.stage.clone())).collect();
        (records, stages, self.cluster.status.clone(), self.events.len())
    }
}
