//! Carries out a request: finds the shards that it concerns, asks them, and puts their answers together.
//!
//! Any node coordinates any request. Nothing here knows of HTTP.

mod aliases;
pub mod bulk;
mod get;
mod health;
mod id;
mod indices;
pub mod job;
mod name;
mod named_templates;
mod operation;
mod pipelines;
mod queries;
mod reach;
mod search;
mod target;
pub mod task;
mod update;
mod word_lists;
mod write;

use std::sync::Arc;

use cluster::Cluster;
use model::{Failure, State};
use serde::Serialize;
use tokio::time::Instant;

pub use aliases::{AliasAction, AliasNames};
pub use get::Lookup;
pub use health::{ActiveShards, HealthGoal, HealthReport, NodeCount, ShardCounts};
pub use operation::{Action, Operation, VersionType, Versioning};
pub use pipelines::{Ingested, PipelineStats, Simulated};
pub use queries::Validated;
pub use search::{Hits, Partial, Pit, PitId, Reply, Scope, ScrollId, SearchLoad, ShardFailure, Summary, Total};
pub use target::{AliasUse, Expand, Target, TargetOptions};
pub use update::UpdateOptions;
pub use word_lists::{Reloaded, WordLists};
pub use write::{Applied, Item, WriteOptions};

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// One node's way to the whole cluster.
pub struct Coordinator {
    pub(crate) cluster: Arc<Cluster>,
    ids: id::Generator,
    word_lists: WordLists,
    pipelines: pipelines::Pipelines,
    searches: Arc<search::Searches>,
    tasks: Arc<task::Registry>,
    /// Held while this node creates an index, so that racing first writes create it once.
    creating: tokio::sync::Mutex<()>,
}

/// How many shards, or copies of shards, a request concerned, and how many of them did their part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ShardSummary {
    pub total: u32,
    pub successful: u32,
    pub failed: u32,
}

impl Coordinator {
    /// Call it before the cluster starts: it registers the calls that other nodes' coordinators make.
    pub fn new(cluster: Arc<Cluster>, word_lists: WordLists) -> Arc<Self> {
        let searches = search::Searches::new(&cluster);
        let tasks = task::Registry::new(&cluster);
        Arc::new(Self {
            cluster,
            searches,
            tasks,
            word_lists,
            pipelines: pipelines::Pipelines::default(),
            ids: id::Generator::new(),
            creating: tokio::sync::Mutex::new(()),
        })
    }

    pub fn cluster(&self) -> &Arc<Cluster> {
        &self.cluster
    }

    /// Waits for a state that `wanted` accepts. Returns whether one came before the deadline.
    async fn await_state(&self, deadline: Instant, mut wanted: impl FnMut(&State) -> bool) -> bool {
        let mut states = self.cluster.watch();
        let found = tokio::time::timeout_at(deadline, states.wait_for(|state| wanted(state))).await;
        matches!(found, Ok(Ok(_)))
    }
}
