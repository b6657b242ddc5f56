//! What a plan is made from: the facts of one cluster, without the Kubernetes objects that they were read off.

use std::collections::BTreeMap;

use kubernetes::Bytes;
use model::{Edition, State};

use crate::manifests::Part;

/// A pod's number in its StatefulSet.
pub(crate) type Ordinal = u32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Observed {
    pub(crate) now_ms: u64,
    /// `None` if there is no cluster record. It was read after the pods' disks, and before anything else here.
    pub(crate) state: Option<State>,
    /// The objects that bear the names of the cluster's parts.
    pub(crate) parts: BTreeMap<Part, Existing>,
    pub(crate) set: Option<Set>,
    pub(crate) pods: BTreeMap<Ordinal, Pod>,
    pub(crate) claims: BTreeMap<Ordinal, Claim>,
    pub(crate) classes: BTreeMap<String, Class>,
    /// The zone of each host that has one.
    pub(crate) zones: BTreeMap<String, String>,
}

impl Observed {
    /// The pods whose volumes exist, whether or not the pods do.
    pub(crate) fn volumes(&self) -> impl Iterator<Item = Ordinal> {
        self.claims.iter().filter(|(_, claim)| claim.binding == Binding::Bound).map(|(&ordinal, _)| ordinal)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Existing {
    /// With the digest of the manifest that was last applied.
    Ours(String),
    Foreign,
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
    pub(crate) volume: Volume,
}

/// What a claim, or the template of claims, asks for.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Volume {
    pub(crate) bytes: Option<u128>,
    pub(crate) class: Option<String>,
}

impl Volume {
    pub(crate) fn new(size: &Bytes, class: Option<String>) -> Self {
        Self { bytes: size.count(), class }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pod {
    pub(crate) seen: Seen,
    /// Seconds since the Unix epoch.
    pub(crate) created: i64,
    pub(crate) revision: Option<String>,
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
    /// Its container keeps ending, last for this reason.
    Crashing(String),
    Ready,
    /// It has ended for good.
    Ended,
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
    pub(crate) volume: Volume,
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

/// The ordinal in `name`, if that is `prefix`, a dash and a number as a StatefulSet writes it.
pub(crate) fn ordinal(prefix: &str, name: &str) -> Option<Ordinal> {
    let digits = name.strip_prefix(prefix)?.strip_prefix('-')?;
    digits.parse::<u16>().ok().map(Ordinal::from).filter(|ordinal| ordinal.to_string() == digits)
}
