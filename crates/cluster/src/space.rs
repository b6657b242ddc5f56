//! Stops writes before the disk is full, and lets them go on once there is room again.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use engine::disk::Space;
use model::{Kind, Shard, State};
use tokio::time::sleep;

use crate::Result;
use crate::local::Local;

const INTERVAL: Duration = Duration::from_millis(500);

/// The bytes that a disk can take before it counts as full. A twentieth stays free, within bounds that suit both a
/// small volume and a laptop's large and crowded disk.
pub(crate) fn room(Space { total, available }: Space) -> u64 {
    available.saturating_sub((total / 20).clamp(64 << 20, 2 << 30).min(total / 4))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stays_free_is_a_twentieth_within_bounds() {
        const MB: u64 = 1 << 20;
        for (total, kept) in [(100, 25), (1000, 64), (10_000, 500), (1_000_000, 2048)] {
            assert_eq!(room(Space { total: total * MB, available: kept * MB + 1 }), 1);
        }
    }
}
