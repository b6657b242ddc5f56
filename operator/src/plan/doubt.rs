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
use crate::observed::{Disk, Observed, Ordinal, ordinal};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Doubt {
    /// This pod's disk has changes that the API server has lost.
    Behind(Ordinal),
    /// There is no cluster record, and this pod has yet to say whether its volume holds a cluster.
    Missing(Ordinal),
    /// This pod's member is up, but does not answer.
    Unheard(Ordinal),
    /// No node of the cluster answers, as before its first pod starts.
    NoWitness,
}

impl Doubt {
    /// Without a cluster record, `None` means that a cluster may be founded.
    pub(super) fn of(name: &str, observed: &Observed) -> Option<Self> {
        let disk = |ordinal| observed.pods.get(&ordinal).and_then(|pod| pod.disk.as_ref());
        let editions = observed.pods.keys().filter_map(|&ordinal| match disk(ordinal)? {
            Disk::Holds(edition) => Some((ordinal, edition)),
            Disk::Blank => None,
        });
        let Some(state) = &observed.state else {
            let silent = || observed.volumes().find(|&ordinal| disk(ordinal).is_none());
            return editions.map(|(ordinal, _)| Self::Behind(ordinal)).next().or_else(|| silent().map(Self::Missing));
        };
        let witnesses: Vec<_> = editions.filter(|(_, edition)| edition.cluster == state.cluster.id).collect();
        let may_run = |ordinal: &Ordinal| observed.pods.get(ordinal).is_some_and(|pod| pod.may_run());
        let running = state.cluster.up().filter_map(|(_, member)| ordinal(name, &member.profile.name)).filter(may_run);
        let unheard = running.filter(|&ordinal| disk(ordinal).is_none()).min();
        behind(&witnesses, state).or(unheard.map(Self::Unheard)).or(witnesses.is_empty().then_some(Self::NoWitness))
    }

    /// Whether the records are known to be missing or stale, and not just unconfirmed.
    pub(super) fn is_loss(self) -> bool {
        matches!(self, Self::Behind(_) | Self::Missing(_))
    }

    /// That no node answers needs no note: the status says why the pods do not run.
    pub(super) fn note(self, name: &str) -> Option<Note> {
        let (reason, message) = match self {
            Self::Behind(ordinal) => (
                "RestoringRecords",
                format!(
                    "the StateRecords are missing or older than those on the volume of {name}-{ordinal}; the nodes are \
                     writing them back, and nothing is changed until they have"
                ),
            ),
            Self::Missing(ordinal) => (
                "RecordsMissing",
                format!(
                    "the cluster's StateRecord is missing; waiting for pod {name}-{ordinal} to say on port {PROBE_PORT} \
                     whether its volume holds a cluster. If that data is not wanted, delete the claim \
                     {VOLUME}-{name}-{ordinal}"
                ),
            ),
            Self::Unheard(ordinal) => (
                "NodeNotHeard",
                format!(
                    "pod {name}-{ordinal} does not answer the operator, so no copy is placed and no pod restarted; if \
                     that lasts, let the operator reach its port {PROBE_PORT}"
                ),
            ),
            Self::NoWitness => return None,
        };
        Some(Note::new(Phase::Degraded, reason, message))
    }
}

fn behind(witnesses: &[(Ordinal, &Edition)], state: &State) -> Option<Doubt> {
    witnesses.iter().find(|(_, edition)| edition.is_ahead_of(state)).map(|&(ordinal, _)| Doubt::Behind(ordinal))
}
