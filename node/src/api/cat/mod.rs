//! The `_cat` tables, for people at a terminal. Each gathers its rows and declares its columns.

mod aliases;
mod cluster;
mod contexts;
mod empty;
mod indices;
mod nodes;
mod recovery;
mod segments;
mod shards;
mod snapshots;
mod table;
mod tasks;
mod templates;

use std::collections::{BTreeSet, HashMap};

use ::cluster::CopyStats;
use model::CopyId;

pub(super) use self::aliases::aliases;
pub(super) use self::cluster::{count, health};
pub(super) use self::contexts::contexts;
pub(super) use self::empty::{fielddata, pending_tasks, plugins};
pub(super) use self::indices::indices;
pub(super) use self::nodes::{allocation, master, nodeattrs, nodes, thread_pool};
pub(super) use self::recovery::recovery;
pub(super) use self::segments::segments;
pub(super) use self::shards::shards;
pub(super) use self::snapshots::{repositories, snapshots};
pub(super) use self::tasks::tasks;
pub(super) use self::templates::{component_templates, templates};
use super::nodes::ip;
use crate::Node;
use crate::http::Params;

pub(super) async fn list(_: Params<()>) -> String {
    let paths = super::routes().into_iter().flat_map(|route| route.paths()).filter(|path| path.starts_with("/_cat/"));
    paths.map(|path| format!("{path}\n")).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The statistics of the copies on the members that answer.
pub(super) async fn stats_by_copy(node: &Node) -> HashMap<CopyId, CopyStats> {
    node.coordinator.cluster().copy_stats().await.into_iter().map(|stats| (stats.copy, stats)).collect()
}
