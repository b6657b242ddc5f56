//! What each node holds, and what one more copy would cost there.

use std::collections::{BTreeMap, HashMap};

use super::node::{Load, Node, Room, Standing};
use super::{pool_of, wanted_copies};
use crate::{ClusterRecord, CopyId, IndexRecord, Liveness, NodeId, Shard, ShardCopy, State};

/// What a copy shares on some node, the gravest first. Every count leaves out the copy itself.
///
/// Each field is the copy's part in a sum over pairs of copies. Trading a copy for a cheaper one therefore lowers
/// the sums of the whole cluster, which is why balancing ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    pub(super) closeness: Closeness,
    pub(super) load: Load,
}

/// The copies of its own shard that would fail together with a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Closeness {
    on_host: usize,
    in_zone: usize,
}

/// The members and their loads, from the point of view of one index at a time.
pub(super) struct Layout<'a> {
    cluster: &'a ClusterRecord,
    now_ms: u64,
    /// By rising id.
    nodes: Vec<Node>,
    sizes: HashMap<CopyId, u64>,
    /// The shards that have a copy too many.
    moves: i32,
    max_moves: u32,
    max_recoveries: u32,
    /// How many copies each shard of the index at hand should have.
    pub(super) wanted: usize,
}

impl<'a> Layout<'a> {
    /// Counts the copies of `indices`, which need not be those of `state`.
    pub(super) fn new<'i>(state: &'a State, indices: impl IntoIterator<Item = &'i IndexRecord>, now_ms: u64) -> Self {
        let (cluster, settings) = (&*state.cluster, &state.cluster.settings);
        let mut numbers = BTreeMap::new();
        let mut number = |name| {
            let next = numbers.len();
            *numbers.entry(name).or_insert(next)
        };
        let room = |id| state.disks.get(&id).map(|disk| Room::new(disk.available, settings.watermarks(disk.total)));
        let members = cluster.members.iter().filter(|(_, member)| member.liveness != Liveness::Gone);
        let nodes = members.map(|(&id, member)| Node {
            id,
            standing: Standing::Open,
            down_for: member.down_for(now_ms),
            host: number(&member.profile.host),
            zone: member.zone.as_ref().map(&mut number),
            room: room(id).unwrap_or_default(),
            copies: Load::default(),
            primaries: Load::default(),
            recovering: 0,
            restless: 0,
            moving: 0,
        });
        let mut layout = Self {
            cluster,
            now_ms,
            nodes: nodes.collect(),
            sizes: HashMap::new(),
            moves: 0,
            max_moves: settings.concurrent_rebalance(),
            max_recoveries: settings.concurrent_recoveries(),
            wanted: 0,
        };
        for index in indices {
            let size = |copy: &ShardCopy| Some((copy.id, *state.disks.get(&copy.node)?.copies.get(&copy.id)?));
            layout.sizes.extend(index.shards.iter().flat_map(|shard| &shard.copies).filter_map(size));
            layout.wanted = wanted_copies(index);
            index.shards.iter().for_each(|shard| layout.count(shard, 1));
        }
        layout
    }

    /// Makes `index`, which is counted already, the index at hand.
    pub(super) fn focus_on(&mut self, index: &IndexRecord) {
        self.wanted = wanted_copies(index);
        index.shards.iter().for_each(|shard| self.count(shard, -1));
        let (pool, delay) = (pool_of(self.cluster, index), index.settings.node_left_delay());
        let members = self.cluster.members.values().filter(|member| member.liveness != Liveness::Gone);
        for (node, member) in self.nodes.iter_mut().zip(members) {
            node.standing = Standing::of(member, node.down_for, pool, delay);
            (node.copies.of_index, node.primaries.of_index) = (0, 0);
        }
        index.shards.iter().for_each(|shard| self.count(shard, 1));
    }

    /// Lets `change` edit a shard of the index at hand, and returns whether it did. Meanwhile no load counts that
    /// shard, so the nodes that hold it compare fairly with those that might.
    pub(super) fn edit(&mut self, shard: &mut Shard, change: impl FnOnce(&Self, &mut Shard)) -> bool {
        let before = shard.clone();
        self.count(shard, -1);
        change(self, shard);
        self.count(shard, 1);
        *shard != before
    }

    fn count(&mut self, shard: &Shard, sign: i32) {
        let restless = self.is_restless(shard);
        let moving = sign * i32::from(restless && shard.copies.len() > self.wanted);
        let (leader, size) = (shard.successor.or(shard.primary), self.size(shard));
        self.moves += moving;
        for copy in &shard.copies {
            let Some(position) = self.position(copy.node) else { continue };
            let node = &mut self.nodes[position];
            node.copies = node.copies.plus(sign);
            node.primaries = node.primaries.plus(sign * i32::from(leader == Some(copy.id)));
            node.recovering += sign * i32::from(restless && !copy.in_sync);
            node.restless += sign * i32::from(restless);
            node.moving += moving;
            let to_come = size - self.sizes.get(&copy.id).unwrap_or(&0);
            node.room.promise(i128::from(sign) * i128::from(to_come));
        }
    }

    fn position(&self, node: NodeId) -> Option<usize> {
        self.nodes.binary_search_by_key(&node, |node| node.id).ok()
    }

    /// `None` if it is gone.
    pub(super) fn node(&self, node: NodeId) -> Option<&Node> {
        Some(&self.nodes[self.position(node)?])
    }

    /// The bytes that a copy of a shard takes, as far as they were measured.
    pub(super) fn size(&self, shard: &Shard) -> u64 {
        shard.copies.iter().filter_map(|copy| self.sizes.get(&copy.id)).copied().max().unwrap_or(0)
    }

    /// Whether a shard is starting, recovering, moving or handing over. One without a primary does none of that.
    pub(super) fn is_restless(&self, shard: &Shard) -> bool {
        self.has_primary(shard)
            && (shard.term == 0
                || shard.successor.is_some()
                || shard.copies.len() > self.wanted
                || shard.copies.iter().any(|copy| !copy.in_sync && self.is_available(copy)))
    }

    pub(super) fn has_primary(&self, shard: &Shard) -> bool {
        shard.primary_copy().is_some_and(|copy| self.is_available(copy))
    }

    pub(super) fn is_available(&self, copy: &ShardCopy) -> bool {
        copy.failure.is_none() && self.is_up(copy.node)
    }

    pub(super) fn is_up(&self, node: NodeId) -> bool {
        self.node(node).is_some_and(|node| node.down_for.is_none())
    }

    /// Whether a copy works, on a member that is up and keeps it.
    pub(super) fn is_sound(&self, copy: &ShardCopy) -> bool {
        copy.failure.is_none() && self.standing(copy.node) == Standing::Open
    }

    /// Whether a copy works, on a member that is up and stays in the cluster.
    pub(super) fn may_lead(&self, copy: &ShardCopy) -> bool {
        self.is_available(copy) && self.standing(copy.node) <= Standing::OtherPool
    }

    pub(super) fn standing(&self, node: NodeId) -> Standing {
        self.node(node).map_or(Standing::Gone, |node| node.standing)
    }

    /// Whether a move to a node has to wait. A copy that is missing never does.
    pub(super) fn is_busy(&self, node: &Node) -> bool {
        node.recovering.unsigned_abs() >= self.max_recoveries
    }

    pub(super) fn may_rebalance(&self) -> bool {
        self.moves.unsigned_abs() < self.max_moves
    }

    pub(super) fn copies(&self, node: NodeId) -> Load {
        self.node(node).map_or_else(Load::default, |node| node.copies)
    }

    pub(super) fn primaries(&self, node: NodeId) -> Load {
        self.node(node).map_or_else(Load::default, |node| node.primaries)
    }

    pub(super) fn open_nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.standing == Standing::Open)
    }

    /// Whether copies of one shard on these two nodes would break the rule on hosts.
    pub(super) fn clash(&self, a: NodeId, b: NodeId) -> bool {
        let host = |node| self.node(node).map(|node| node.host);
        !self.cluster.copies_may_share_host && host(a) == host(b)
    }

    /// The nodes that might take another copy of a shard if they had room. A copy that is overdue keeps none from its
    /// host.
    pub(super) fn vacancies<'s>(&'s self, shard: &Shard) -> impl Iterator<Item = &'s Node> + use<'s> {
        let holders = shard.copies.iter().filter_map(|copy| self.node(copy.node));
        let taken: Vec<_> = holders.filter(|node| node.standing < Standing::Overdue).collect();
        let may_share = self.cluster.copies_may_share_host;
        self.nodes.iter().filter(move |node| {
            node.standing == Standing::Open
                && taken.iter().all(|other| other.id != node.id && (may_share || other.host != node.host))
        })
    }

    /// The nodes that may take another copy of a shard.
    pub(super) fn candidates<'s>(&'s self, shard: &Shard) -> impl Iterator<Item = &'s Node> + use<'s> {
        let size = self.size(shard);
        let shunned: Vec<_> = shard.setbacks.iter().filter(|it| it.holds_at(self.now_ms)).map(|it| it.node).collect();
        self.vacancies(shard).filter(move |node| node.room.holds(size) && !shunned.contains(&node.id))
    }

    /// The cost of a copy on any node, beside those of `others` that stay where they are.
    pub(super) fn cost_beside<'c>(&self, others: impl Iterator<Item = &'c ShardCopy>) -> impl Fn(&Node) -> Cost {
        let others: Vec<_> =
            others.filter_map(|copy| self.node(copy.node)).filter(|node| node.standing.keeps_copies()).collect();
        move |node: &Node| Cost {
            closeness: Closeness {
                on_host: others.iter().filter(|other| other.host == node.host).count(),
                in_zone: others.iter().filter(|other| node.zone.is_some() && other.zone == node.zone).count(),
            },
            load: node.copies,
        }
    }

    /// The cost of a copy in the place of `copy`, on any node.
    pub(super) fn cost_instead_of(&self, copy: &ShardCopy, shard: &Shard) -> impl Fn(&Node) -> Cost {
        self.cost_beside(shard.copies.iter().filter(|other| other.id != copy.id))
    }

    /// The replica that is fittest to become the primary.
    pub(super) fn best_successor<'s>(&self, shard: &'s Shard) -> Option<&'s ShardCopy> {
        let replicas = shard.copies.iter().filter(|copy| shard.primary != Some(copy.id) && self.may_lead(copy));
        replicas.min_by_key(|copy| (self.standing(copy.node), self.primaries(copy.node), !copy.in_sync))
    }
}
