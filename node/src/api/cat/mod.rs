//! The `_cat` tables, for people at a terminal. Each gathers its rows and declares its columns.

mod aliases;
mod cluster;
mod contexts;
mod indices;
mod recovery;
mod shards;
mod table;
mod tasks;

use std::collections::HashMap;
use std::net::IpAddr;

use ::cluster::CopyStats;
use model::{CopyId, Profile};

pub(super) use self::aliases::aliases;
pub(super) use self::cluster::{count, health, nodes};
pub(super) use self::contexts::contexts;
pub(super) use self::indices::indices;
pub(super) use self::recovery::recovery;
pub(super) use self::shards::shards;
pub(super) use self::tasks::tasks;
use crate::Node;
use crate::http::Params;

pub(super) async fn list(_: Params<()>) -> &'static str {
    "/_cat/aliases\n/_cat/contexts\n/_cat/count\n/_cat/health\n/_cat/indices\n/_cat/nodes\n/_cat/recovery\n/_cat/shards\n/_cat/tasks\n"
}

/// The statistics of the copies on the members that answer.
async fn stats_by_copy(node: &Node) -> HashMap<CopyId, CopyStats> {
    node.coordinator.cluster().copy_stats().await.into_iter().map(|stats| (stats.copy, stats)).collect()
}

/// Where a node is reached.
fn ip(profile: &Profile) -> IpAddr {
    profile.transport.unwrap_or(profile.http).ip()
}
