//! Tells the cluster record what only the operator knows: the spec, zones, and the fate of pods and volumes.

use kubernetes::AntiAffinity;
use model::{ClusterRecord, Liveness, Member};

use super::View;
use super::scale::Sizes;
use crate::observed::{Binding, Pod};
use crate::slot::Slot;

/// How long a node that was scaled away stays on record, in case an index created at that moment put a copy on it.
pub(super) const LINGER_MS: u64 = 5 * 60 * 1000;

pub(super) fn revise(view: &View, record: &ClusterRecord, sizes: &Sizes) -> ClusterRecord {
    let mut record = record.clone();
    record.index_defaults = view.spec.index_defaults.into();
    record.copies_may_share_host = view.spec.anti_affinity == AntiAffinity::Preferred;
    // Only its founding sets this, so no cluster that has served is ever held for a restore.
    record.starts_from_backup =
        view.spec.restore.is_some() && (record.starts_from_backup || view.observed.state.is_none());

    for member in record.members.values_mut() {
        if let Some(zone) = view.observed.zones.get(&member.profile.host) {
            member.zone = Some(zone.clone());
        }
        if let Some(slot) = Slot::parse(view.name, &member.profile.name) {
            member.draining = !sizes.keeps(&slot);
            member.liveness = liveness(view, &slot, member.liveness);
        }
    }
    if view.blind_spot().is_none() {
        record.members.retain(|&id, member| view.copies_on(id) > 0 || !has_left(view, member));
    }
    record
}

fn liveness(view: &View, slot: &Slot, recorded: Liveness) -> Liveness {
    let may_run = view.observed.pods.get(slot).is_some_and(Pod::may_run);
    let has_volume = view.observed.claims.get(slot).is_some_and(|claim| claim.binding == Binding::Bound);
    match recorded {
        _ if may_run => recorded,
        _ if !has_volume => Liveness::Gone,
        Liveness::Up => Liveness::Down(view.observed.now_ms),
        Liveness::Down(_) | Liveness::Gone => recorded,
    }
}

fn has_left(view: &View, member: &Member) -> bool {
    match member.liveness {
        Liveness::Up => false,
        Liveness::Down(since) => member.draining && view.observed.now_ms.saturating_sub(since) >= LINGER_MS,
        Liveness::Gone => true,
    }
}
