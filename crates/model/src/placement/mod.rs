//! Chooses the node for each shard copy.
//!
//! [`place`] is pure. It never puts two copies of a shard on one node, nor on one host unless the cluster allows
//! that; a copy that fits nowhere stays unassigned, and [`why_unassigned`] gives the reason.
//!
//! It only assigns copies, drops them and names successors; nodes do the rest. So a move takes several calls: one
//! adds a copy, and a later one, which finds a copy too many, drops the costliest. No record says where a move
//! started, so a caller that crashes has nothing to recover.

mod balance;
mod layout;
mod repair;
#[cfg(test)]
mod tests;

use self::layout::{Layout, Standing};
use crate::{CopyId, IndexRecord, Shard, State};

/// How long the copies of a member that is down wait for it before they are replaced.
pub const REPLACE_AFTER_MS: u64 = 5 * 60 * 1000;

/// The record of `index`, which need not be in `state` yet, with its copies placed; or `None` if nothing is to
/// change. Applied to its own result it gives `None`.
pub fn place(
    state: &State,
    index: &IndexRecord,
    now_ms: u64,
    new_id: &mut dyn FnMut() -> CopyId,
) -> Option<IndexRecord> {
    let others = state.indices().map(|other| &**other).filter(|other| other.id != index.id);
    place_in(&mut Layout::new(&state.cluster, others.chain([index]), now_ms), index, new_id)
}

/// Places every index, each in view of the changes to those before it. Returns the records that change.
pub fn place_all(state: &State, now_ms: u64, new_id: &mut dyn FnMut() -> CopyId) -> Vec<IndexRecord> {
    let mut layout = Layout::new(&state.cluster, state.indices().map(|index| &**index), now_ms);
    state.indices().filter_map(|index| place_in(&mut layout, index, new_id)).collect()
}

fn place_in(layout: &mut Layout, index: &IndexRecord, new_id: &mut dyn FnMut() -> CopyId) -> Option<IndexRecord> {
    layout.focus_on(index);
    let mut shards = index.shards.clone();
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

/// Why a shard has fewer available copies than its index asks for, in plain words, if it has.
pub fn why_unassigned(state: &State, index: &IndexRecord, shard: &Shard) -> Option<String> {
    let cluster = &state.cluster;
    let wanted = wanted_copies(index);
    let absent = shard.copies.iter().filter(|copy| !copy.is_available(cluster));
    let primary_is_up = shard.primary_copy().is_some_and(|copy| copy.is_available(cluster));
    if primary_is_up && shard.copies.len() - absent.clone().count() >= wanted {
        return None;
    }

    let failed = absent.clone().find_map(|copy| Some((cluster.members.get(&copy.node)?, copy.failure.as_ref()?)));
    if let Some((member, failure)) = failed {
        return Some(format!("the copy on {} has failed: {failure}", member.profile.name));
    }

    // With the clock at zero, no member counts as overdue.
    let layout = Layout::new(cluster, [], 0);
    let awaited = absent
        .filter(|copy| layout.standing(copy.node) != Standing::Gone && (primary_is_up || copy.in_sync))
        .map(|copy| &cluster.members[&copy.node].profile.name)
        .next();
    let open = layout.open_nodes().count();
    let has_free_node = layout.open_nodes().any(|node| shard.copy_on(node).is_none());

    Some(if shard.term > 0 && !primary_is_up {
        match awaited {
            _ if shard.copies.iter().any(|copy| copy.in_sync && copy.is_available(cluster)) => {
                "the primary is down, and a replica is about to take over".to_owned()
            }
            Some(name) => format!("no in-sync copy is up; one is on {name}, which is down"),
            None => "the disk of every in-sync copy is gone".to_owned(),
        }
    } else if let Some(name) = awaited {
        let minutes = REPLACE_AFTER_MS / 60_000;
        format!("a copy is on {name}, which is down; after {minutes} minutes another node takes it, if one can")
    } else if open == 0 {
        "no node is up to take a copy".to_owned()
    } else if layout.candidates(shard).next().is_some() {
        "a copy is about to be placed".to_owned()
    } else if has_free_node {
        "every node without a copy shares its host with one, and two copies of a shard never share a host; \
         add a node on another host, or set spec.antiAffinity to Preferred"
            .to_owned()
    } else {
        format!(
            "{wanted} copies of a shard need {wanted} nodes, since a replica never sits with its primary, and only \
             {open} can take one; add nodes, or lower index.number_of_replicas"
        )
    })
}

fn wanted_copies(index: &IndexRecord) -> usize {
    1 + index.settings.number_of_replicas() as usize
}
