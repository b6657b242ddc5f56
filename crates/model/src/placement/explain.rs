//! Says in plain words why placement leaves a shard without a copy, or moves one.

use std::collections::BTreeSet;
use std::time::Duration;

use super::layout::Layout;
use super::node::Standing;
use super::{pool_of, wanted_copies};
use crate::units::format_time;
use crate::{ClusterRecord, IndexRecord, NodeId, Shard, ShardCopy, State};

/// Why a shard has fewer available copies than its index asks for, if it has.
pub fn why_unassigned(state: &State, index: &IndexRecord, shard: &Shard, now_ms: u64) -> Option<String> {
    let cluster = &state.cluster;
    let name = |copy: &ShardCopy| cluster.members.get(&copy.node).map_or("a former node", |it| &it.profile.name);
    let absent = || shard.copies.iter().filter(|copy| !copy.is_available(cluster));
    let primary_is_up = shard.primary_copy().is_some_and(|copy| copy.is_available(cluster));
    if primary_is_up && shard.copies.len() - absent().count() >= wanted_copies(index) {
        return None;
    }

    let mut layout = Layout::new(state, [index], now_ms);
    layout.focus_on(index);
    let on_disk = || absent().filter(|copy| layout.standing(copy.node) != Standing::Gone);
    let failure = |copy: &ShardCopy| Some(format!("the copy on {} has failed: {}", name(copy), copy.failure.as_ref()?));
    Some(if shard.is_stranded(cluster) {
        let in_sync = || on_disk().filter(|copy| copy.in_sync);
        match in_sync().find(|copy| copy.failure.is_none()) {
            Some(copy) => format!("no in-sync copy is up; one is on {}, which is down", name(copy)),
            None => in_sync().find_map(failure).unwrap_or_else(|| "the disk of every in-sync copy is gone".to_owned()),
        }
    } else if let Some(failure) = on_disk().find_map(failure) {
        failure
    } else if shard.term > 0 && !primary_is_up {
        "the primary is down, and a replica is about to take over".to_owned()
    } else if let Some(copy) = absent().find(|copy| delay_left(cluster, index, copy, now_ms).is_some()) {
        format!(
            "a copy is on {}, which is down; once it has been for {} (index.unassigned.node_left.delayed_timeout), \
             another node takes the copy, if one can",
            name(copy),
            format_time(index.settings.node_left_delay())
        )
    } else {
        let down = on_disk().next().map(|copy| format!("a copy is on {}, which is down; ", name(copy)));
        down.unwrap_or_default() + &why_not_placed(&layout, cluster, index, shard, now_ms)
    })
}

fn why_not_placed(layout: &Layout, cluster: &ClusterRecord, index: &IndexRecord, shard: &Shard, now_ms: u64) -> String {
    let (wanted, open) = (layout.wanted, layout.open_nodes().count());
    let pool = pool_of(cluster, index);
    let of_pool = match cluster.up().all(|(_, member)| member.profile.pool == pool) {
        true => String::new(),
        false => format!(" of the pool [{pool}]"),
    };
    if open == 0 {
        format!("no node{of_pool} is up to take a copy")
    } else if layout.candidates(shard).next().is_some() {
        "a copy is about to be placed; if that lasts, see whether the operator runs".to_owned()
    } else if let Some(setback) = layout.vacancies(shard).find_map(|node| shard.setback_on(node.id, now_ms)) {
        let (name, count, why) = (&cluster.members[&setback.node].profile.name, setback.count, &setback.why);
        format!("{count} copies in a row have failed on {name} ({why}); repair or replace its disk, or add a node")
    } else if layout.vacancies(shard).next().is_some() {
        "a copy would leave the disk of any node that could take it past the low watermark; delete indices, grow the \
         volumes or add nodes"
            .to_owned()
    } else if layout.open_nodes().any(|node| shard.copy_on(node.id).is_none()) {
        "every node without a copy shares its host with one, and two copies of a shard never share a host; \
         add a node on another host, or set spec.antiAffinity to Preferred"
            .to_owned()
    } else {
        format!(
            "{wanted} copies of a shard need {wanted} nodes, since a replica never sits with its primary, and only \
             {open}{of_pool} can take one; add nodes, or lower index.number_of_replicas"
        )
    }
}

/// How much longer a copy waits for its node, which is down, before it is replaced.
pub fn delay_left(cluster: &ClusterRecord, index: &IndexRecord, copy: &ShardCopy, now_ms: u64) -> Option<Duration> {
    let member = cluster.members.get(&copy.node)?;
    let waited =
        member.down_for(now_ms).filter(|_| !member.draining && member.profile.pool == pool_of(cluster, index))?;
    index.settings.node_left_delay().checked_sub(waited).filter(|left| !left.is_zero())
}

/// Why a node that is up cannot take another copy of a shard, or keep the one that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    HasCopy,
    Draining,
    OtherPool,
    SharesHost,
    KeepsFailing,
    LowWatermark,
    HighWatermark,
}

impl Objection {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::HasCopy => "the node has a copy of this shard already",
            Self::Draining => "the node is being emptied, so that it can be removed",
            Self::OtherPool => "the node is not in the pool of this index",
            Self::SharesHost => "another node on its host has a copy of this shard",
            Self::KeepsFailing => "copies of this shard keep failing on the node, which gets the next after a pause",
            Self::LowWatermark => "with this copy the node's disk would be past the low watermark",
            Self::HighWatermark => "the node's disk is past the high watermark",
        }
    }
}

/// Every node that is up, with what keeps another copy of a shard from it, if anything does.
pub fn objections(state: &State, index: &IndexRecord, shard: &Shard, now_ms: u64) -> Vec<(NodeId, Option<Objection>)> {
    let mut layout = Layout::new(state, [index], now_ms);
    layout.focus_on(index);
    let candidates: BTreeSet<_> = layout.candidates(shard).map(|node| node.id).collect();
    let vacancies: BTreeSet<_> = layout.vacancies(shard).map(|node| node.id).collect();
    let objection = |node| match layout.standing(node) {
        _ if candidates.contains(&node) => None,
        _ if vacancies.contains(&node) && shard.setback_on(node, now_ms).is_some() => Some(Objection::KeepsFailing),
        _ if vacancies.contains(&node) => Some(Objection::LowWatermark),
        _ if shard.copy_on(node).is_some() => Some(Objection::HasCopy),
        Standing::Draining => Some(Objection::Draining),
        Standing::OtherPool => Some(Objection::OtherPool),
        _ => Some(Objection::SharesHost),
    };
    state.cluster.up().map(|(node, _)| (node, objection(node))).collect()
}

/// Why a copy is to leave its node once another can take it, if it is.
pub fn why_leaving(state: &State, index: &IndexRecord, copy: &ShardCopy) -> Option<Objection> {
    let member = state.cluster.members.get(&copy.node)?;
    if member.draining {
        Some(Objection::Draining)
    } else if member.profile.pool != pool_of(&state.cluster, index) {
        Some(Objection::OtherPool)
    } else {
        let disk = state.disks.get(&copy.node)?;
        (disk.available < state.cluster.settings.watermarks(disk.total).high).then_some(Objection::HighWatermark)
    }
}
