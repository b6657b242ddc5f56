//! Decides how many pods there are. A pod goes only once its node is marked as draining and holds no copy.

use kubernetes::Phase;

use super::doubt::Doubt;
use super::{Draft, Note, View};

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    /// The number of pods now.
    pub(super) pods: u32,
    /// The number that is to remain. The nodes past it drain.
    pub(super) goal: u32,
}

pub(super) fn size(view: &View, draft: &mut Draft) -> Size {
    let observed = view.observed;
    let current = match &observed.set {
        Some(set) => set.replicas,
        None => observed.pods.last_key_value().map_or(0, |(ordinal, _)| ordinal + 1),
    };

    // A node that holds copies gets its pod back if it has none: the cluster may have been applied again, smaller.
    let needed = view.members.iter().rev().find(|&(&ordinal, &(id, member))| {
        view.copies_on(id) > 0 || (ordinal < current && member.is_up() && !member.draining)
    });
    let needed = needed.map_or(0, |(ordinal, _)| ordinal + 1);

    let asked = view.spec.nodes.unsigned_abs();
    if let Some(doubt) = view.doubt {
        let pods = asked.max(current).max(needed).max(to_be_heard(view, doubt));
        return Size { pods, goal: pods };
    }
    let (goal, obstacle) = match floor(view, current, needed) {
        Some((floor, why)) if floor > asked => (floor, Some(why)),
        _ => (asked, None),
    };
    let size = Size { pods: goal.max(needed), goal };

    if size.pods > goal {
        let copies: usize = view.members.range(goal..).map(|(_, &(id, _))| view.copies_on(id)).sum();
        let message = format!("scaling in to {goal}: {copies} shard copies are still on the nodes that will go");
        draft.notes.push(Note::new(Phase::Scaling, "Draining", message));
    } else if let Some(why) = obstacle {
        let message = format!("scaling in to {asked} is held back at {goal} nodes: {why}");
        draft.notes.push(Note::new(Phase::Blocked, "ScaleInHeldBack", message));
    } else if current > 0 && current != size.pods {
        draft.notes.push(Note::new(Phase::Scaling, "Resizing", format!("scaling from {current} to {goal} nodes")));
    }
    size
}

/// How many pods it takes to hear the disks that may hold what the records have lost.
fn to_be_heard(view: &View, doubt: Doubt) -> u32 {
    let last = match doubt {
        // A volume that was scaled away gets its pod back only once those before it have proved blank.
        Doubt::Missing(silent) => Some(silent),
        Doubt::Behind(_) => view.members.iter().rfind(|(_, (_, member))| !member.draining).map(|(&ordinal, _)| ordinal),
        Doubt::Unheard(_) | Doubt::NoWitness => None,
    };
    last.map_or(0, |ordinal| ordinal + 1)
}

/// The fewest nodes that can hold every copy, and why.
fn floor(view: &View, current: u32, needed: u32) -> Option<(u32, String)> {
    if let Some(why) = view.blind_spot() {
        return Some((current.max(needed), why));
    }
    let (copies, index) = view.shards().map(|(index, _, shard)| (view.redundancy(index, shard), &index.name)).max()?;
    let why = format!(
        "index {index} keeps {copies} copies of a shard, each on its own node; lower its number_of_replicas, or raise \
         spec.nodes"
    );
    Some((needed.min(copies as u32), why))
}
