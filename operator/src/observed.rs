//! What a plan is made from: the facts of one cluster, without the Kubernetes objects that they were read off.

use std::collections::BTreeMap;

use model::{Edition, State};

use crate::manifests::Part;
use crate::secrets::Faults;
use crate::slot::{Pool, Slot};

#[derive(Clone, Debug, Default)]
pub(crate) struct Observed {
    pub(crate) now_ms: u64,
    /// `None` if there is no cluster record. It was read after the pods' disks, and before anything else here.
    pub(crate) state: Option<State>,
    /// For each of the cluster's objects, the digest of the manifest that was last applied.
    pub(crate) parts: BTreeMap<Part, String>,
    /// The kinds and names of objects that belong to something else, and bear a name that the cluster needs.
    pub(crate) foreign: Vec<String>,
    pub(crate) secret_faults: Faults,
    pub(crate) sets: BTreeMap<Pool, Set>,
    pub(crate) pods: BTreeMap<Slot, Pod>,
    pub(crate) claims: BTreeMap<Slot, Claim>,
    pub(crate) classes: BTreeMap<String, Class>,
    /// The zone of each host that has one.
    pub(crate) zones: BTreeMap<String, String>,
    /// Whether Kubernetes, by the disruption budget as it stands, would let a pod be evicted.
    pub(crate) may_evict: bool,
}

impl Observed {
    /// The pods whose volumes exist, whether or not the pods do.
    pub(crate) fn volumes(&self) -> impl Iterator<Item = &Slot> {
        self.claims.iter().filter(|(_, claim)| claim.binding == Binding::Bound).map(|(slot, _)| slot)
    }
}

/// An object as it was seen. A deletion holds only if it still is.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Seen {
    pub(crate) name: String,
    pub(crate) uid: Option<String>,
    pub(crate) version: Option<String>,
    pub(crate) terminating: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Set {
    pub(crate) seen: Seen,
    pub(crate) replicas: u32,
    /// The revision that new pods get; `None` until its controller has seen its latest spec.
    pub(crate) revision: Option<String>,
    /// The digest of its fields that cannot be changed.
    pub(crate) frame: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Pod {
    pub(crate) seen: Seen,
    /// Seconds since the Unix epoch.
    pub(crate) created: i64,
    pub(crate) revision: Option<String>,
    /// The digest of the template that it was made from.
    pub(crate) digest: String,
    pub(crate) stage: Stage,
    /// `None` if its node did not answer.
    pub(crate) disk: Option<Disk>,
}

/// What a node says of its volume.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Disk {
    Blank,
    Holds(Edition),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stage {
    /// On no host; with the scheduler's reason once it has given up.
    Unscheduled(Option<String>),
    Starting,
    /// Its image cannot be had, in the kubelet's words.
    NoImage(String),
    /// A container cannot be created, as for want of a Secret, in the kubelet's words.
    NoContainer(String),
    /// Its container keeps ending, last for this reason.
    Crashing(String),
    Ready,
    /// Its host, which has this name, has stopped reporting or is gone. The node may run on all the same.
    HostLost(String),
    /// It has ended for good.
    Ended,
}

impl Stage {
    /// Whether its containers cannot run as they are.
    pub(crate) fn is_stuck(&self) -> bool {
        matches!(self, Self::NoImage(_) | Self::NoContainer(_) | Self::Crashing(_))
    }
}

impl Pod {
    /// Goes only by facts that cannot lag behind a node that has just joined, as a kubelet's report of readiness can.
    pub(crate) fn may_run(&self) -> bool {
        !matches!(self.stage, Stage::Unscheduled(_) | Stage::Ended)
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.stage == Stage::Ready && !self.seen.terminating
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(crate) seen: Seen,
    pub(crate) class: Option<String>,
    /// The bytes that it asks for, and those that its volume has.
    pub(crate) requested: Option<u128>,
    pub(crate) capacity: Option<u128>,
    /// Why its volume does not grow, in the words of its driver.
    pub(crate) resize_error: Option<String>,
    pub(crate) binding: Binding,
    /// Whether the StatefulSet made it, and not a person.
    pub(crate) is_ours: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binding {
    /// It has never had a volume, and is to be filled from none.
    Empty,
    Bound,
    /// Its volume no longer exists.
    Lost,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Class {
    pub(crate) can_expand: bool,
}
