//! What each node holds, and what one more copy would cost there.

use std::collections::BTreeMap;
use std::time::Duration;

use super::wanted_copies;
use crate::{ClusterRecord, IndexRecord, Liveness, Member, NodeId, Shard, ShardCopy};

/// How fit a member is to hold copies, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// Up, and takes new copies.
    Open,
    /// Down, and expected back.
    Down,
    Draining,
    /// Down for so long that its copies of the index at hand are replaced.
    Overdue,
    Gone,
}

impl Standing {
    fn of(member: &Member) -> Self {
        match member.liveness {
            Liveness::Gone => Self::Gone,
            _ if member.draining => Self::Draining,
            Liveness::Down(_) => Self::Down,
            Liveness::Up => Self::Open,
        }
    }

    pub(super) fn keeps_copies(self) -> bool {
        self <= Self::Down
    }
}

/// What a copy shares on some node, the gravest first. Every count leaves out the copy itself.
///
/// Each field is the copy's part in a sum over pairs of copies. Trading a copy for a cheaper one therefore lowers
/// the sums of the whole cluster, which is why balancing ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    copies_on_host: usize,
    copies_in_zone: usize,
    load: Load,
}

/// A number of copies or primaries on a node. The index at hand is balanced first; the cluster breaks ties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Load {
    of_index: i32,
    of_cluster: i32,
}

impl Load {
    fn plus(self, count: i32) -> Self {
        Self { of_index: self.of_index + count, of_cluster: self.of_cluster + count }
    }
}

struct Node {
    /// Its standing for the index at hand, and for one that waits for it without end.
    standing: Standing,
    patient_standing: Standing,
    down_for: Option<Duration>,
    /// Hosts and zones are numbered, since they are compared far more often than there are nodes.
    host: usize,
    zone: Option<usize>,
    copies: Load,
    primaries: Load,
    /// Copies here that are catching up.
    recovering: i32,
    /// Copies here whose shard is not at rest.
    restless: i32,
}

/// The members and their loads, from the point of view of one index at a time.
pub(super) struct Layout {
    nodes: BTreeMap<NodeId, Node>,
    copies_may_share_host: bool,
    /// How many copies each shard of the index at hand should have.
    pub(super) wanted: usize,
}

impl Layout {
    pub(super) fn new<'a>(
        cluster: &ClusterRecord,
        indices: impl IntoIterator<Item = &'a IndexRecord>,
        now_ms: u64,
    ) -> Self {
        let mut numbers = BTreeMap::new();
        let mut number = |name| {
            let next = numbers.len();
            *numbers.entry(name).or_insert(next)
        };
        let members = cluster.members.iter().filter(|(_, member)| member.liveness != Liveness::Gone);
        let nodes = members.map(|(&id, member)| {
            let node = Node {
                standing: Standing::of(member),
                patient_standing: Standing::of(member),
                down_for: member.down_for(now_ms),
                host: number(&member.profile.host),
                zone: member.zone.as_ref().map(&mut number),
                copies: Load::default(),
                primaries: Load::default(),
                recovering: 0,
                restless: 0,
            };
            (id, node)
        });
        let mut layout =
            Self { nodes: nodes.collect(), copies_may_share_host: cluster.copies_may_share_host, wanted: 0 };
        for index in indices {
            layout.wanted = wanted_copies(index);
            index.shards.iter().for_each(|shard| layout.count(shard, 1));
        }
        layout
    }

    /// Makes `index`, which is counted already, the index at hand.
    pub(super) fn focus_on(&mut self, index: &IndexRecord) {
        self.wanted = wanted_copies(index);
        index.shards.iter().for_each(|shard| self.count(shard, -1));
        let delay = index.settings.node_left_delay();
        for node in self.nodes.values_mut() {
            node.standing = if node.down_for >= Some(delay) { Standing::Overdue } else { node.patient_standing };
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
        let leader = shard.successor.or(shard.primary);
        for copy in &shard.copies {
            let Some(node) = self.nodes.get_mut(&copy.node) else { continue };
            node.copies = node.copies.plus(sign);
            node.primaries = node.primaries.plus(sign * i32::from(leader == Some(copy.id)));
            node.recovering += sign * i32::from(restless && !copy.in_sync);
            node.restless += sign * i32::from(restless);
        }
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
        self.nodes.get(&node).is_some_and(|node| node.down_for.is_none())
    }

    /// Whether a copy works, on a member that is up and stays.
    pub(super) fn is_sound(&self, copy: &ShardCopy) -> bool {
        copy.failure.is_none() && self.standing(copy.node) == Standing::Open
    }

    pub(super) fn standing(&self, node: NodeId) -> Standing {
        self.nodes.get(&node).map_or(Standing::Gone, |node| node.standing)
    }

    /// Whether every shard on a node is at rest.
    pub(super) fn is_calm(&self, node: NodeId) -> bool {
        self.nodes.get(&node).is_some_and(|node| node.restless == 0)
    }

    pub(super) fn recovering(&self, node: NodeId) -> i32 {
        self.nodes.get(&node).map_or(0, |node| node.recovering)
    }

    pub(super) fn copies(&self, node: NodeId) -> Load {
        self.nodes.get(&node).map_or_else(Load::default, |node| node.copies)
    }

    pub(super) fn primaries(&self, node: NodeId) -> Load {
        self.nodes.get(&node).map_or_else(Load::default, |node| node.primaries)
    }

    pub(super) fn open_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.nodes.iter().filter(|(_, node)| node.standing == Standing::Open).map(|(&id, _)| id)
    }

    /// Whether copies of one shard on these two nodes would break the rule on hosts.
    pub(super) fn clash(&self, a: NodeId, b: NodeId) -> bool {
        let host = |node| self.nodes.get(&node).map(|node| node.host);
        !self.copies_may_share_host && host(a) == host(b)
    }

    /// The nodes that may take another copy of a shard. A copy that is overdue keeps none from its host.
    pub(super) fn candidates(&self, shard: &Shard) -> impl Iterator<Item = NodeId> {
        let present = shard.copies.iter().filter(|copy| self.standing(copy.node) < Standing::Overdue);
        let taken: Vec<_> = present.map(|copy| (copy.node, self.nodes[&copy.node].host)).collect();
        let allowed = move |id: NodeId, node: &Node| {
            node.standing == Standing::Open
                && taken.iter().all(|&(other, host)| other != id && (self.copies_may_share_host || host != node.host))
        };
        self.nodes.iter().filter(move |(id, node)| allowed(**id, node)).map(|(&id, _)| id)
    }

    /// The cost of a copy on any node, beside those of `others` that stay where they are.
    pub(super) fn cost_beside<'a>(&self, others: impl Iterator<Item = &'a ShardCopy>) -> impl Fn(NodeId) -> Cost {
        let others: Vec<_> =
            others.filter_map(|copy| self.nodes.get(&copy.node)).filter(|node| node.standing.keeps_copies()).collect();
        move |node| {
            let node = &self.nodes[&node];
            Cost {
                copies_on_host: others.iter().filter(|other| other.host == node.host).count(),
                copies_in_zone: others.iter().filter(|other| node.zone.is_some() && other.zone == node.zone).count(),
                load: node.copies,
            }
        }
    }

    /// The cost of a copy in the place of `copy`, on any node.
    pub(super) fn cost_instead_of(&self, copy: &ShardCopy, shard: &Shard) -> impl Fn(NodeId) -> Cost {
        self.cost_beside(shard.copies.iter().filter(|other| other.id != copy.id))
    }

    /// The replica that is fittest to become the primary.
    pub(super) fn best_successor<'a>(&self, shard: &'a Shard) -> Option<&'a ShardCopy> {
        let replicas = shard.copies.iter().filter(|copy| shard.primary != Some(copy.id));
        replicas.filter(|copy| self.is_sound(copy)).min_by_key(|copy| (self.primaries(copy.node), !copy.in_sync))
    }
}
