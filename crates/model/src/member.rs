//! The record of the cluster itself: its identity, settings and members.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::settings::ClusterSettings;
use crate::{ClusterId, Document, NodeId, Unknown};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClusterRecord {
    pub id: ClusterId,
    pub name: String,
    pub index_defaults: IndexDefaults,
    /// Whether two copies of a shard may sit on one host. They never share a node.
    pub copies_may_share_host: bool,
    /// Whether it was founded to be filled from a backup. See [`State::awaits_restore`](crate::State::awaits_restore).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub starts_from_backup: bool,
    pub settings: ClusterSettings,
    pub members: BTreeMap<NodeId, Member>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Document for ClusterRecord {}

/// What a new index gets when its request does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexDefaults {
    pub shards: u32,
    pub replicas: u32,
}

impl IndexDefaults {
    pub const ALONE: Self = Self { shards: 1, replicas: 0 };
    pub const CLUSTER: Self = Self { shards: 5, replicas: 1 };
}

/// The pool of a node, and of an index, that names none.
pub const DEFAULT_POOL: &str = "hot";

/// The name in the certificate by which every node shows that it belongs to its cluster.
pub const PEER_NAME: &str = "node.ostraca.internal";

fn default_pool() -> String {
    DEFAULT_POOL.to_owned()
}

/// What a node says of itself when it joins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// The name of its pod.
    pub name: String,
    /// The machine that it runs on.
    pub host: String,
    /// The group of nodes that it belongs to. Each index lives in one.
    #[serde(default = "default_pool")]
    pub pool: String,
    /// Where other nodes reach it. A node that runs alone listens for none.
    pub transport: Option<SocketAddr>,
    pub http: SocketAddr,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub profile: Profile,
    /// The zone of its host, which only the operator can read.
    pub zone: Option<String>,
    pub liveness: Liveness,
    /// Whether its copies are being moved away, so that it can be removed.
    pub draining: bool,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Liveness {
    Up,
    /// It stopped or fell silent, at this time in milliseconds since the Unix epoch. Its disk may come back.
    Down(u64),
    /// Its disk no longer exists.
    Gone,
}

impl Member {
    pub fn is_up(&self) -> bool {
        self.liveness == Liveness::Up
    }

    /// How long it has been down, if it is.
    pub(crate) fn down_for(&self, now_ms: u64) -> Option<Duration> {
        let Liveness::Down(since) = self.liveness else { return None };
        Some(Duration::from_millis(now_ms.saturating_sub(since)))
    }
}

impl ClusterRecord {
    pub fn new(id: ClusterId, name: impl Into<String>, index_defaults: IndexDefaults) -> Self {
        Self {
            id,
            name: name.into(),
            index_defaults,
            copies_may_share_host: false,
            starts_from_backup: false,
            settings: ClusterSettings::default(),
            members: BTreeMap::new(),
            unknown: Unknown::new(),
        }
    }

    pub fn is_up(&self, node: NodeId) -> bool {
        self.members.get(&node).is_some_and(Member::is_up)
    }

    /// The members that are up, by rising id.
    pub fn up(&self) -> impl Iterator<Item = (NodeId, &Member)> {
        self.members.iter().filter(|(_, member)| member.is_up()).map(|(id, member)| (*id, member))
    }

    /// The members that are neither gone nor being emptied. Those that are down count.
    pub(crate) fn staying(&self) -> impl Iterator<Item = &Member> + Clone {
        self.members.values().filter(|member| member.liveness != Liveness::Gone && !member.draining)
    }

    /// Adds a node, or marks it up again. Another member of its name is gone: the pod has a new disk.
    pub fn join(&mut self, node: NodeId, profile: Profile) {
        for member in self.members.values_mut().filter(|member| member.profile.name == profile.name) {
            member.liveness = Liveness::Gone;
        }
        let newcomer = || Member {
            profile: profile.clone(),
            zone: None,
            liveness: Liveness::Up,
            draining: false,
            unknown: Unknown::new(),
        };
        let member = self.members.entry(node).or_insert_with(newcomer);
        member.liveness = Liveness::Up;
        member.profile = profile;
    }

    /// Marks a member down, unless it is down or gone already.
    pub fn mark_down(&mut self, node: NodeId, now_ms: u64) {
        if let Some(member) = self.members.get_mut(&node).filter(|member| member.is_up()) {
            member.liveness = Liveness::Down(now_ms);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(name: &str) -> Profile {
        Profile {
            name: name.into(),
            host: "h".into(),
            pool: default_pool(),
            transport: None,
            http: ([127, 0, 0, 1], 9200).into(),
        }
    }

    #[test]
    fn a_new_disk_under_an_old_name_is_a_new_member() {
        let mut cluster = ClusterRecord::new(ClusterId(1), "logs", IndexDefaults::CLUSTER);
        cluster.join(NodeId(1), profile("logs-0"));
        cluster.mark_down(NodeId(1), 5);
        cluster.join(NodeId(1), profile("logs-0"));
        assert!(cluster.is_up(NodeId(1)));

        cluster.join(NodeId(2), profile("logs-0"));
        cluster.mark_down(NodeId(1), 9);
        assert_eq!(cluster.members[&NodeId(1)].liveness, Liveness::Gone);
        assert!(cluster.is_up(NodeId(2)));
    }
}
