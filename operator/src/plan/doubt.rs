//! Decides whether the records can be acted on.
//!
//! The disks outrank the API server, which may have been emptied or restored from a backup. Nodes notice that, and
//! write back the records whose counters are higher on their disks. A write of the operator's would meanwhile raise
//! the counter of a stale record, until it passed for the newer one. So while there is any doubt, the operator writes
//! no record, removes no pod and stops none that serves. It still keeps the objects that the pods need to start.

use kubernetes::Phase;
use model::{Edition, State};

use super::Note;
use crate::manifests::{PROBE_PORT, VOLUME};
use crate::observed::{Disk, Observed};
use crate::slot::Slot;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Doubt {
    /// This pod's disk has changes that the API server has lost.
    Behind(Slot),
    /// There is no cluster record, and this pod has yet to say whether its volume holds a cluster.
    Missing(Slot),
    /// This pod's member is up, but does not answer.
    Unheard(Slot),
    /// No node of the cluster answers, as before its first pod starts.
    NoWitness,
}

impl Doubt {
    /// Without a cluster record, `None` means that a cluster may be founded.
    pub(super) fn of(name: &str, observed: &Observed) -> Option<Self> {
        let disk = |slot: &Slot| observed.pods.get(slot).and_then(|pod| pod.disk.as_ref());
        let mut editions = observed.pods.keys().filter_map(|slot| match disk(slot)? {
            Disk::Holds(edition) => Some((slot, edition)),
            Disk::Blank => None,
        });
        let Some(state) = &observed.state else {
            let silent = || observed.volumes().find(|slot| disk(slot).is_none()).cloned().map(Self::Missing);
            return editions.next().map(|(slot, _)| Self::Behind(slot.clone())).or_else(silent);
        };
        let witnesses: Vec<_> = editions.filter(|(_, edition)| edition.cluster == state.cluster.id).collect();
        let may_run = |slot: &Slot| observed.pods.get(slot).is_some_and(|pod| pod.may_run());
        let running = state.cluster.up().filter_map(|(_, it)| Slot::parse(name, &it.profile.name)).filter(may_run);
        let unheard = running.filter(|slot| disk(slot).is_none()).min();
        behind(&witnesses, state).or(unheard.map(Self::Unheard)).or(witnesses.is_empty().then_some(Self::NoWitness))
    }

    /// Whether the records are known to be missing or stale, and not just unconfirmed.
    pub(super) fn is_loss(&self) -> bool {
        matches!(self, Self::Behind(_) | Self::Missing(_))
    }

    /// That no node answers needs no note: the status says why the pods do not run.
    pub(super) fn note(&self, name: &str) -> Option<Note> {
        let (reason, message) = match self {
            Self::Behind(slot) => (
                "RestoringRecords",
                format!(
                    "the StateRecords are missing or older than those on the volume of {pod}; the nodes are writing \
                     them back, and nothing is changed until they have",
                    pod = slot.pod_name(name)
                ),
            ),
            Self::Missing(slot) => (
                "RecordsMissing",
                format!(
                    "the cluster's StateRecord is missing; waiting for pod {pod} to say on port {PROBE_PORT} whether \
                     its volume holds a cluster. If that data is not wanted, delete the claim {VOLUME}-{pod}",
                    pod = slot.pod_name(name)
                ),
            ),
            Self::Unheard(slot) => (
                "NodeNotHeard",
                format!(
                    "pod {pod} does not answer the operator, so no copy is placed and no pod restarted or evicted; if \
                     that lasts, let the operator reach its port {PROBE_PORT}",
                    pod = slot.pod_name(name)
                ),
            ),
            Self::NoWitness => return None,
        };
        Some(Note::new(Phase::Degraded, reason, message))
    }
}

fn behind(witnesses: &[(&Slot, &Edition)], state: &State) -> Option<Doubt> {
    witnesses.iter().find(|(_, edition)| edition.is_ahead_of(state)).map(|&(slot, _)| Doubt::Behind(slot.clone()))
}
