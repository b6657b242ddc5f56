//! Chooses the node for each shard copy.
//!
//! [`place`] is pure. It never puts two copies of a shard on one node, nor on one host unless the cluster allows
//! that; a copy that fits nowhere stays unassigned, and [`why_unassigned`] gives the reason.
//!
//! A copy goes to a node of its index's [pool](pool_of) whose disk has room for it. Among those it avoids the zones of
//! its shard's other copies, and then takes the node with the fewest.
//!
//! It only assigns copies, drops them and names successors; nodes do the rest. So a move takes several calls: one
//! adds a copy, and a later one, which finds a copy too many, drops the costliest. No record says where a move
//! started, so a caller that crashes has nothing to recover.
//!
//! It never accepts a loss: once a shard has taken a term, its primary stays, and no copy enters its in-sync set.

mod balance;
mod explain;
mod layout;
mod node;
mod pool;
mod relief;
mod repair;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use self::explain::{Objection, delay_left, objections, why_leaving, why_unassigned};
use self::layout::Layout;
pub(crate) use self::pool::pool_for;
pub use self::pool::pool_of;
use crate::{CopyId, IndexRecord, State};

/// The record of `index`, which need not be in `state` yet, with its copies placed; or `None` if nothing is to
/// change. Applied to its own result it gives `None`.
pub fn place(
    state: &State,
    index: &IndexRecord,
    now_ms: u64,
    new_id: &mut dyn FnMut() -> CopyId,
) -> Option<IndexRecord> {
    let others = state.indices().map(|other| &**other).filter(|other| other.id != index.id);
    place_in(&mut Layout::new(state, others.chain([index]), now_ms), index, &BTreeSet::new(), new_id)
}

/// Places every index, each in view of the changes to those before it, and moves copies off the disks that are
/// filling. Returns the records that change.
pub fn place_all(state: &State, now_ms: u64, new_id: &mut dyn FnMut() -> CopyId) -> Vec<IndexRecord> {
    let mut layout = Layout::new(state, state.indices().map(|index| &**index), now_ms);
    let leaving = relief::choose(&mut layout, state);
    state.indices().filter_map(|index| place_in(&mut layout, index, &leaving, new_id)).collect()
}

fn place_in(
    layout: &mut Layout,
    index: &IndexRecord,
    leaving: &BTreeSet<CopyId>,
    new_id: &mut dyn FnMut() -> CopyId,
) -> Option<IndexRecord> {
    layout.focus_on(index);
    let mut shards = index.shards.clone();
    for shard in &mut shards {
        if let Some(copy) = shard.copies.iter().map(|copy| copy.id).find(|copy| leaving.contains(copy)) {
            layout.edit(shard, |layout, shard| relief::relieve(layout, shard, copy, new_id));
        }
    }
    loop {
        let mut repaired = false;
        for shard in &mut shards {
            repaired |= layout.edit(shard, |layout, shard| repair::repair(layout, shard, new_id));
        }
        if !repaired && !balance::balance(layout, &mut shards, new_id) {
            break;
        }
    }
    (shards != index.shards).then(|| {
        let mut placed = index.clone();
        placed.shards = shards;
        placed
    })
}

fn wanted_copies(index: &IndexRecord) -> usize {
    1 + index.settings.number_of_replicas() as usize
}
