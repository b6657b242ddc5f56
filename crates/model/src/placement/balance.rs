//! Evens out the copies and primaries of an index whose shards need no repair.
//!
//! A move or a hand-over starts only where every node that it touches is calm, and makes them restless. So few run
//! at once, none changes the loads by which another was chosen, and each ends in the gain that it promised.

use std::cmp::Reverse;

use super::layout::Layout;
use super::node::Node;
use crate::{CopyId, Shard, ShardCopy};

/// Returns whether it started anything.
pub(super) fn balance(layout: &mut Layout, shards: &mut [Shard], new_id: &mut dyn FnMut() -> CopyId) -> bool {
    let mut started = false;

    // The fullest nodes give first, and give replicas first, which takes the fewest moves and hand-overs.
    let mut sources = Vec::new();
    for (number, shard) in shards.iter().enumerate() {
        let rank = |copy: &ShardCopy| (Reverse(layout.copies(copy.node)), shard.primary == Some(copy.id));
        sources.extend(shard.copies.iter().map(|copy| (rank(copy), number, copy.id)));
    }
    sources.sort_by_key(|&(rank, ..)| rank);
    for (_, number, copy) in sources {
        if layout.may_rebalance() && is_free_to_change(layout, &shards[number]) {
            started |= layout.edit(&mut shards[number], |layout, shard| start_move(layout, shard, copy, new_id));
        }
    }

    let mut shards: Vec<_> = shards.iter_mut().collect();
    shards.sort_by_key(|shard| Reverse(shard.primary_copy().map(|copy| layout.primaries(copy.node))));
    for shard in shards {
        if is_free_to_change(layout, shard) {
            started |= layout.edit(shard, start_hand_over);
        }
    }
    started
}

fn is_free_to_change(layout: &Layout, shard: &Shard) -> bool {
    shard.copies.iter().all(|copy| layout.is_sound(copy) && layout.node(copy.node).is_some_and(Node::is_calm))
}

fn start_move(layout: &Layout, shard: &mut Shard, source: CopyId, new_id: &mut dyn FnMut() -> CopyId) {
    let target = shard.copy(source).and_then(|source| {
        let cost = layout.cost_instead_of(source, shard);
        let here = cost(layout.node(source.node)?);
        let cheapest = layout.candidates(shard).min_by_key(|node| (cost(node), !node.is_calm()))?;
        (cost(cheapest) < here && cheapest.is_calm()).then_some(cheapest.id)
    });
    if let Some(node) = target {
        shard.assign(new_id(), node);
    }
}

fn start_hand_over(layout: &Layout, shard: &mut Shard) {
    if let Some(primary) = shard.primary_copy()
        && let Some(successor) = layout.best_successor(shard)
        && layout.primaries(successor.node) < layout.primaries(primary.node)
    {
        shard.successor = Some(successor.id);
    }
}
