//! Moves copies off the disks that are past the high watermark.
//!
//! A disk gives up one copy at a time and is measured again, so it gives up no more than it must. No move brings two
//! copies of a shard into one zone or onto one host: a full disk stops writes, but loses none.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::Layout;
use crate::{CopyId, DiskUsage, NodeId, Shard, ShardCopy, State};

/// The copy that is to leave each such disk next: the smallest that is enough, or else the largest.
pub(super) fn choose(layout: &mut Layout, state: &State) -> BTreeSet<CopyId> {
    let excesses: BTreeMap<NodeId, u64> =
        state.disks.values().filter_map(|disk| Some((disk.node, excess(layout, state, disk)?))).collect();
    let is_pressed = |copy: &&ShardCopy| excesses.contains_key(&copy.node);

    let mut movable = BTreeMap::<NodeId, Vec<(u64, CopyId)>>::new();
    for index in state.indices() {
        if index.shards.iter().any(|shard| shard.copies.iter().any(|copy| is_pressed(&copy))) {
            layout.focus_on(index);
            for shard in &index.shards {
                for copy in shard.copies.iter().filter(is_pressed).filter(|it| target(layout, shard, it).is_some()) {
                    movable.entry(copy.node).or_default().push((layout.size(shard), copy.id));
                }
            }
        }
    }
    let next = |(node, copies): (NodeId, Vec<(u64, CopyId)>)| {
        let enough = copies.iter().filter(|&&(size, _)| size >= excesses[&node]).min();
        enough.or(copies.iter().max()).map(|&(_, copy)| copy)
    };
    movable.into_iter().filter_map(next).collect()
}

/// Starts to move a copy that was chosen, unless an earlier move has taken its only place.
pub(super) fn relieve(layout: &Layout, shard: &mut Shard, chosen: CopyId, new_id: &mut dyn FnMut() -> CopyId) {
    if let Some(node) = shard.copy(chosen).and_then(|copy| target(layout, shard, copy)) {
        shard.assign(new_id(), node);
    }
}

/// The bytes by which a disk will be past the watermark once its node has deleted what it has lost. `None` if it will
/// not be, or while a move that may settle that is under way.
fn excess(layout: &Layout, state: &State, disk: &DiskUsage) -> Option<u64> {
    let high = state.cluster.settings.watermarks(disk.total).high;
    if disk.available >= high || layout.node(disk.node)?.moving > 0 {
        return None;
    }
    let shards = state.indices().flat_map(|index| &index.shards);
    let assigned: BTreeSet<_> = shards.filter_map(|shard| Some(shard.copy_on(disk.node)?.id)).collect();
    let dropped = disk.copies.iter().filter(|(copy, _)| !assigned.contains(copy)).map(|(_, &size)| size);
    let closed = disk.leftovers.iter().filter_map(|&shard| Some(layout.size(state.shard(shard)?)));
    (high - disk.available).checked_sub(dropped.chain(closed).sum()).filter(|&excess| excess > 0)
}

fn target(layout: &Layout, shard: &Shard, source: &ShardCopy) -> Option<NodeId> {
    if layout.is_restless(shard) || !shard.copies.iter().all(|copy| layout.is_sound(copy)) {
        return None;
    }
    let cost = layout.cost_instead_of(source, shard);
    let here = cost(layout.node(source.node)?);
    let ready = layout.candidates(shard).filter(|node| !layout.is_busy(node) && cost(node).closeness <= here.closeness);
    ready.min_by_key(|node| cost(node)).map(|node| node.id)
}
