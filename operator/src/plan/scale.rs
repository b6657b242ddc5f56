//! Decides how many pods each pool has. A pod goes only once its node is marked as draining and holds no copy.

use std::collections::{BTreeMap, BTreeSet};

use kubernetes::Phase;
use model::{ClusterRecord, IndexRecord, Shard, placement};

use super::doubt::Doubt;
use super::view::wanted_copies;
use super::{Draft, Note, View};
use crate::slot::{Pool, Slot};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size {
    /// The number of pods now.
    pub(super) pods: u32,
    /// The number that is to remain. The nodes past it drain.
    goal: u32,
}

/// It has every pool that is in the spec, or has left something behind.
#[derive(Debug)]
pub(super) struct Sizes(BTreeMap<Pool, Size>);

impl Sizes {
    pub(super) fn unchanged(view: &View) -> Self {
        Self::fixed(view, |pool| current(view, pool))
    }

    fn fixed(view: &View, pods: impl Fn(&Pool) -> u32) -> Self {
        let observed = view.observed;
        let slots = observed.pods.keys().chain(view.members.keys()).chain(observed.volumes());
        let traces = slots.map(|slot| &slot.pool).chain(observed.sets.keys()).cloned();
        let pools: BTreeSet<_> = Pool::all(view.spec).chain(traces).collect();
        let sized = |pool: Pool| {
            let pods = pods(&pool);
            (pool, Size { pods, goal: pods })
        };
        Self(pools.into_iter().map(sized).collect())
    }

    pub(super) fn pools(&self) -> impl Iterator<Item = (&Pool, &Size)> {
        self.0.iter()
    }

    pub(super) fn of(&self, pool: &Pool) -> Size {
        self.0.get(pool).copied().unwrap_or_default()
    }

    /// The pods that there should be now.
    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        self.pools().flat_map(|(pool, size)| (0..size.pods).map(|ordinal| pool.slot(ordinal)))
    }

    pub(super) fn has(&self, slot: &Slot) -> bool {
        slot.ordinal < self.of(&slot.pool).pods
    }

    pub(super) fn keeps(&self, slot: &Slot) -> bool {
        slot.ordinal < self.of(&slot.pool).goal
    }
}

pub(super) fn sizes(view: &View, draft: &mut Draft) -> Sizes {
    let asked = |pool: &Pool| pool.nodes(view.spec).unwrap_or(0);
    if let Some(doubt) = &view.doubt {
        let least = |pool: &Pool| current(view, pool).max(needed(view, pool)).max(to_be_heard(view, pool, doubt));
        return Sizes::fixed(view, |pool| asked(pool).max(least(pool)));
    }
    let mut sizes = Sizes::fixed(view, asked);
    // An index that only prefers a pool leaves it once all of that pool drains.
    let mut as_asked = (*view.state.cluster).clone();
    for (slot, (id, _)) in &view.members {
        as_asked.members.entry(*id).and_modify(|member| member.draining = !sizes.keeps(slot));
    }
    for pool in sizes.0.keys().cloned().collect::<Vec<_>>() {
        let (asked, needed) = (asked(&pool), needed(view, &pool));
        let floor = floor(view, &as_asked, &sizes, &pool).filter(|(floor, _)| *floor > asked);
        let goal = floor.as_ref().map_or(asked, |(floor, _)| *floor);
        let size = Size { pods: goal.max(needed), goal };
        draft.notes.extend(note(view, &pool, size, floor.map(|(_, why)| why)));
        sizes.0.insert(pool, size);
    }
    sizes
}

fn current(view: &View, pool: &Pool) -> u32 {
    match view.observed.sets.get(pool) {
        Some(set) => set.replicas,
        None => existing(view, pool),
    }
}

fn existing(view: &View, pool: &Pool) -> u32 {
    view.observed.pods.range(pool.slots_from(0)).next_back().map_or(0, |(slot, _)| slot.ordinal + 1)
}

/// A node that holds copies gets its pod back if it has none: the cluster may have been applied again, smaller.
fn needed(view: &View, pool: &Pool) -> u32 {
    let current = current(view, pool);
    let last = view.members.range(pool.slots_from(0)).rfind(|&(slot, &(id, member))| {
        view.copies_on(id) > 0 || (slot.ordinal < current && member.is_up() && !member.draining)
    });
    last.map_or(0, |(slot, _)| slot.ordinal + 1)
}

/// How many pods it takes to hear the disks that may hold what the records have lost.
fn to_be_heard(view: &View, pool: &Pool, doubt: &Doubt) -> u32 {
    let mut members = view.members.range(pool.slots_from(0));
    let last = match doubt {
        // A volume that was scaled away gets its pod back only once those before it have proved blank.
        Doubt::Missing(silent) => Some(silent).filter(|slot| slot.pool == *pool),
        Doubt::Behind(_) => members.rfind(|(_, (_, member))| !member.draining).map(|(slot, _)| slot),
        Doubt::Unheard(_) | Doubt::NoWitness => None,
    };
    last.map_or(0, |slot| slot.ordinal + 1)
}

/// The fewest nodes with which a pool can hold every copy that belongs there, and why.
fn floor(view: &View, cluster: &ClusterRecord, sizes: &Sizes, pool: &Pool) -> Option<(u32, String)> {
    let needed = needed(view, pool);
    if let Some(why) = view.blind_spot() {
        return Some((current(view, pool).max(needed), why));
    }
    let indices = view.state.indices().filter(|index| placement::pool_of(cluster, index) == pool.tier());
    let shards = indices.flat_map(|index| index.shards.iter().map(move |shard| (index, shard)));
    let (copies, index) = shards.map(|(index, shard)| (view.redundancy(index, shard) as u32, &index.name)).max()?;
    let twins = sizes.pools().filter(|(other, _)| *other != pool && other.tier() == pool.tier());
    let fix = match pool.0 {
        Some(_) if pool.nodes(view.spec).unwrap_or(0) == 0 => "give the index another pool".to_owned(),
        _ => format!("lower its number_of_replicas, or raise {}", pool.size_field()),
    };
    let why = format!("index {index} keeps {copies} copies of a shard, each on its own node; {fix}");
    Some((needed.min(copies.saturating_sub(twins.map(|(_, size)| size.goal).sum())), why))
}

fn note(view: &View, pool: &Pool, Size { pods, goal }: Size, obstacle: Option<String>) -> Option<Note> {
    let scaling = pool.0.as_ref().map_or_else(|| "scaling".to_owned(), |name| format!("scaling pool {name}"));
    let held_back = |at: u32, why: String| {
        let asked = pool.nodes(view.spec).unwrap_or(0);
        Note::new(
            Phase::Blocked,
            "ScaleInHeldBack",
            format!("{scaling} in to {asked} is held back at {at} nodes: {why}"),
        )
    };
    let before = current(view, pool).max(existing(view, pool));
    if pods > goal {
        let leaving: BTreeSet<_> = view.members.range(pool.slots_from(goal)).map(|(_, &(id, _))| id).collect();
        let mut shards = view.shards().filter(|(.., shard)| shard.copies.iter().any(|it| leaving.contains(&it.node)));
        if let Some(why) = shards.find_map(|(index, number, shard)| why_stuck(view, index, number, shard)) {
            return Some(held_back(pods, why));
        }
        let copies: usize = leaving.iter().map(|&id| view.copies_on(id)).sum();
        let message = format!("{scaling} in to {goal}: {copies} shard copies are still on the nodes that will go");
        Some(Note::new(Phase::Scaling, "Draining", message))
    } else if let Some(why) = obstacle {
        Some(held_back(goal, why))
    } else {
        let message = format!("{scaling} from {before} to {goal} nodes");
        (before != pods && !view.observed.sets.is_empty()).then(|| Note::new(Phase::Scaling, "Resizing", message))
    }
}

/// Why no node can take over a copy that is to move, though every node that stays is up.
fn why_stuck(view: &View, index: &IndexRecord, number: usize, shard: &Shard) -> Option<String> {
    let members = &view.state.cluster.members;
    let is_draining = |node| members.get(&node).is_some_and(|member| member.draining);
    let staying = shard.copies.iter().filter(|copy| !is_draining(copy.node)).count();
    if staying == shard.copies.len()
        || staying >= wanted_copies(index)
        || view.members.values().any(|(_, member)| !member.is_up() && !member.draining)
    {
        return None;
    }
    let objections = placement::objections(view.state, index, shard, view.observed.now_ms);
    let objections = objections.into_iter().filter(|&(node, _)| !is_draining(node));
    let reasons: BTreeSet<_> = objections.map(|(_, it)| Some(it?.explanation())).collect::<Option<_>>()?;
    let reasons = Vec::from_iter(reasons).join("; or ");
    Some(format!("no node that stays can take shard {number} of index {} ({reasons})", index.name))
}
