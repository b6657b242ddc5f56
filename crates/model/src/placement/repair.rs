//! Gives one shard the number of copies that it should have, on members that can keep them.

use super::layout::Layout;
use super::node::{Node, Standing};
use crate::{CopyId, Shard, ShardCopy};

pub(super) fn repair(layout: &Layout, shard: &mut Shard, new_id: &mut dyn FnMut() -> CopyId) {
    drop_replicas(shard, |copy| layout.standing(copy.node) == Standing::Gone);
    // A primary that has failed stays, since a new one might land on the same disk and fail without end.
    if shard.term == 0 && !shard.primary_copy().is_some_and(|copy| layout.is_up(copy.node)) {
        start(layout, shard, new_id);
    }
    // Without a primary no new copy could catch up, and any old one may prove to be the last.
    if layout.has_primary(shard) {
        fill(layout, shard, new_id);
        shard.successor = shard.successor.filter(|&id| shard.copy(id).is_some_and(|copy| layout.may_lead(copy)));
        trim(layout, shard);
        if shard.primary_copy().is_some_and(|copy| layout.standing(copy.node) == Standing::Draining) {
            hand_over(layout, shard);
        }
    }
}

/// Places a shard that has never taken a write, afresh if it was waiting for a node that is not up.
fn start(layout: &Layout, shard: &mut Shard, new_id: &mut dyn FnMut() -> CopyId) {
    if let Some(primary) = shard.primary {
        shard.unassign(primary);
    }
    let mut draft = Shard::default();
    while draft.copies.len() < layout.wanted
        && let Some(node) = cheapest_node(layout, &draft)
    {
        draft.assign(new_id(), node.id);
    }
    // An empty shard takes no room, and on a full disk its writes are refused with a better reason than its absence.
    if draft.copies.is_empty()
        && let Some(node) = layout.vacancies(&draft).min_by_key(|node| (node.room.is_crowded, node.copies))
    {
        draft.assign(new_id(), node.id);
    }
    // The first copy to be assigned is the primary.
    draft.copies.sort_by_key(|copy| layout.primaries(copy.node));
    draft.copies.iter().for_each(|copy| shard.assign(copy.id, copy.node));
}

fn fill(layout: &Layout, shard: &mut Shard, new_id: &mut dyn FnMut() -> CopyId) {
    let count = |shard: &Shard, worst| shard.copies.iter().filter(|copy| layout.standing(copy.node) <= worst).count();
    while count(shard, Standing::Down) < layout.wanted
        && let Some(node) = cheapest_node(layout, shard)
    {
        let is_a_move = count(shard, Standing::Draining) >= layout.wanted;
        if is_a_move && layout.is_busy(node) {
            return;
        }
        drop_replicas(shard, |overdue| layout.clash(overdue.node, node.id));
        shard.assign(new_id(), node.id);
    }
}

/// Drops the costliest copies past the wanted number, each as soon as the others can do without it.
fn trim(layout: &Layout, shard: &mut Shard) {
    while shard.copies.len() > layout.wanted {
        let unfitness = |copy: &&ShardCopy| {
            let cost = layout.node(copy.node).map(|node| {
                let cost = layout.cost_instead_of(copy, shard)(node);
                (cost.closeness, node.room.is_crowded, cost.load)
            });
            (layout.standing(copy.node), copy.failure.is_some(), cost, !copy.in_sync, shard.primary != Some(copy.id))
        };
        let Some(worst) = shard.copies.iter().max_by_key(unfitness) else { return };
        if shard.primary == Some(worst.id) {
            return hand_over(layout, shard);
        }
        let serving =
            shard.copies.iter().filter(|copy| copy.id != worst.id && copy.in_sync && layout.is_available(copy));
        if worst.in_sync && serving.count() < layout.wanted {
            return;
        }
        shard.unassign(worst.id);
    }
}

fn hand_over(layout: &Layout, shard: &mut Shard) {
    shard.successor = shard.successor.or_else(|| layout.best_successor(shard).map(|copy| copy.id));
}

fn cheapest_node<'a>(layout: &'a Layout, shard: &Shard) -> Option<&'a Node> {
    let cost = layout.cost_beside(shard.copies.iter());
    layout.candidates(shard).min_by_key(|node| cost(node))
}

fn drop_replicas(shard: &mut Shard, unwanted: impl Fn(&ShardCopy) -> bool) {
    while let Some(copy) = shard.copies.iter().find(|copy| shard.primary != Some(copy.id) && unwanted(copy)) {
        shard.unassign(copy.id);
    }
}
