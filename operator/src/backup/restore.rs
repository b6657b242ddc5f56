//! Decides whether a new cluster starts to restore, and from which snapshot. It does no I/O.

use kubernetes::{RestoreSpec, SearchClusterSpec};
use model::{Restore, State};

use super::repository::{Snapshot, Stage};
use super::{PAUSE_MS, Verdict};
use crate::manifests::Purpose;

pub(super) const DONE: &str = "Restored";
pub(super) const FAILED: &str = "RestoreFailed";

#[derive(Debug, PartialEq)]
pub(super) enum Next {
    Start,
    Say(Verdict),
}

pub(super) fn next(spec: &SearchClusterSpec, state: &State, now_ms: u64) -> Next {
    let ours = state.catalog.restores.values().filter(|it| it.repository == Purpose::Restore.repository());
    let wanted = spec.nodes + spec.pools.iter().map(|pool| pool.nodes).sum::<i32>();
    let up = state.cluster.up().count() as i32;
    Next::Say(match ours.max_by_key(|restore| restore.started_ms) {
        _ if !state.cluster.starts_from_backup => {
            Verdict::new(false, "NotNew", "spec.restore only fills a cluster that is founded with it, on empty volumes")
        }
        Some(Restore { snapshot, ended_ms: Some(_), failure: None, .. }) => {
            Verdict::new(true, DONE, format_args!("the cluster started from the snapshot {snapshot}"))
        }
        _ if !state.awaits_restore() => Verdict::new(true, DONE, "the cluster started from a snapshot"),
        Some(Restore { snapshot, ended_ms: None, .. }) => under_way(snapshot),
        Some(Restore { ended_ms: Some(ended_ms), failure: Some(why), .. }) if now_ms < ended_ms + PAUSE_MS => {
            Verdict::new(false, FAILED, format_args!("{why}; it is tried again every {} minutes", PAUSE_MS / 60_000))
        }
        // The first nodes to start would get every primary.
        _ if up < wanted => {
            Verdict::new(false, "WaitingForNodes", format_args!("{up} of {wanted} nodes are up")).busy()
        }
        _ => return Next::Start,
    })
}

pub(super) fn under_way(snapshot: &str) -> Verdict {
    Verdict::new(false, "Restoring", format_args!("restoring {snapshot}; see GET /_snapshot/_restores")).busy()
}

pub(super) fn choose<'a>(spec: &RestoreSpec, snapshots: &'a [Snapshot]) -> Result<&'a Snapshot, Verdict> {
    let mut newest_first = snapshots.iter().rev().filter(|snapshot| snapshot.state == Stage::Success);
    if let Some(name) = &spec.snapshot {
        return newest_first.find(|snapshot| snapshot.name == *name).ok_or_else(|| missing(&format!("named {name}")));
    }
    // A cluster that was founded again by mistake makes an empty one at once.
    let mut newest_first = newest_first.filter(|snapshot| snapshot.has_index());
    let newest = newest_first.next().ok_or_else(|| missing("with an index"))?;
    // One that a person took may hold a single index, or the last writes. Either guess could lose data unnoticed.
    if newest.mark().is_none()
        && let Some(scheduled) = newest_first.find(|snapshot| snapshot.mark().is_some())
    {
        let message = format!(
            "the newest snapshot, {}, was taken by hand and may lack indices, while the newest scheduled one is {}; \
             name one in spec.restore.snapshot",
            newest.name, scheduled.name
        );
        return Err(Verdict::new(false, "AmbiguousSnapshot", message));
    }
    Ok(newest)
}

fn missing(which: &str) -> Verdict {
    let message = format!("the store has no successful snapshot {which}; remove spec.restore to start empty");
    Verdict::new(false, "NoSnapshot", message)
}
