//! Measures the disk: for placement, and to stop writes before it is full and let them go on once there is room.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use engine::disk::Space;
use model::{CopyId, DiskUsage, Kind, Shard, ShardId, State};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use crate::copy::Copies;
use crate::local::Local;
use crate::transport::call;
use crate::{Cluster, Result};

const INTERVAL: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(1);

/// How long a copy that has stopped counts as a leftover. Its files take room for as long as they are open, which may
/// be after its directory is gone.
const LINGER: Duration = Duration::from_secs(30);

/// The bytes that a disk can take before it counts as full.
pub(crate) fn room(Space { total, available }: Space, state: &State) -> u64 {
    available.saturating_sub(state.cluster.settings.watermarks(total).flood)
}

pub(crate) async fn watch(local: Arc<Local>) {
    loop {
        if let Ok(is_full) = local.room().await.map(|room| room == 0)
            && local.is_full.swap(is_full, Ordering::Relaxed) != is_full
        {
            match is_full {
                true => tracing::warn!("the disk is nearly full, so writes are refused"),
                false => tracing::info!("the disk has room again"),
            }
        }
        sleep(INTERVAL).await;
    }
}

/// Refuses to add to a shard while the disk of any in-sync copy is full, since dropping that copy would trade away
/// the shard's safety.
pub(crate) fn check(local: &Local, state: &State, shard: &Shard) -> Result<()> {
    let mut nodes = shard.copies.iter().filter(|copy| copy.in_sync).map(|copy| copy.node);
    let Some(full) = nodes.find(|&node| local.has_full_disk(node)) else { return Ok(()) };
    let name = state.cluster.members.get(&full).map_or("", |member| &member.profile.name);
    Err(Kind::Rejected.because(format_args!(
        "the disk of node [{name}] is nearly full; delete indices or grow the volume, and send the request again"
    )))
}

#[derive(Clone, Serialize, Deserialize)]
struct MeasureDisk;

call!(MeasureDisk -> DiskUsage);

pub(crate) fn serve(copies: &Arc<Copies>) {
    copies.local.transport.serve_with(copies, |copies, MeasureDisk| async move { measure(&copies).await });
}

/// The copies that measurements have found, each with the time since which it has been missing.
#[derive(Default)]
pub(crate) struct Measured(BTreeMap<(ShardId, CopyId), Option<Instant>>);

impl Measured {
    /// Takes in the copies that run now, and returns those that have stopped of late.
    fn stopped(&mut self, running: &BTreeSet<(ShardId, CopyId)>, now: Instant) -> BTreeSet<(ShardId, CopyId)> {
        self.0.retain(|copy, since| !running.contains(copy) && now < *since.get_or_insert(now) + LINGER);
        let stopped = self.0.keys().copied().collect();
        self.0.extend(running.iter().map(|&copy| (copy, None)));
        stopped
    }
}

async fn measure(copies: &Copies) -> Result<DiskUsage> {
    let running = copies.all();
    // A shard that nobody searches shows less than it has flushed.
    let open = running.iter().filter_map(|copy| Some((copy.id, copy.store().ok()?)));
    let sizes = open.map(|(id, store)| (id, store.shown().bytes().max(store.durable().bytes()))).collect();
    let running: BTreeSet<_> = running.iter().map(|copy| (copy.shard, copy.id)).collect();
    let mut stopped = copies.local.measured.lock().stopped(&running, Instant::now());
    let local = Arc::clone(&copies.local);
    let read = move || {
        for (shard, copy) in local.dir.copies()? {
            if !running.contains(&(shard, copy)) && !engine::is_set_aside(&local.dir.copy(shard, copy))? {
                stopped.insert((shard, copy));
            }
        }
        let leftovers = stopped.into_iter().map(|(shard, _)| shard).collect();
        let Space { total, available } = local.dir.space()?;
        Ok(DiskUsage { node: local.id, total, available, copies: sizes, leftovers })
    };
    copies.local.tasks.blocking(read).await
}

impl Cluster {
    pub async fn disk_usage(&self) -> Result<DiskUsage> {
        measure(&self.copies).await
    }

    /// The size of this node's disk, and what is free of it.
    pub fn disk_space(&self) -> Result<Space> {
        self.local.dir.space()
    }

    /// The state, with the disk of every member that answers soon.
    pub async fn measured_state(&self) -> State {
        let replies = self.local.transport.broadcast(MeasureDisk, PATIENCE).await;
        let mut state = State::clone(&self.state());
        state.disks = Arc::new(replies.into_iter().filter_map(|(node, usage)| Some((node, usage.ok()?))).collect());
        state
    }
}

#[cfg(test)]
mod tests {
    use model::IndexId;

    use super::*;

    #[test]
    fn a_copy_counts_for_a_while_from_when_it_is_found_to_have_stopped() {
        let (mut measured, start, none) = (Measured::default(), Instant::now(), BTreeSet::new());
        let one = BTreeSet::from([(ShardId { index: IndexId(1), number: 0 }, CopyId(1))]);
        assert_eq!(measured.stopped(&one, start), none);
        assert_eq!(measured.stopped(&none, start + 2 * LINGER), one);
        assert_eq!(measured.stopped(&none, start + 2 * LINGER + LINGER / 2), one);
        assert_eq!(measured.stopped(&none, start + 3 * LINGER), none);
    }
}
