//! Carries out a request: finds the shards that it concerns, asks them, and puts their answers together.
//!
//! Any node coordinates any request. Nothing here knows of HTTP.

mod aliases;
mod blocks;
pub mod bulk;
mod create;
mod date_math;
mod get;
mod health;
mod id;
mod indices;
pub mod job;
pub mod lifecycle;
mod name;
mod operation;
mod paths;
mod permit;
mod pipelines;
mod queries;
mod reach;
mod rollover;
mod search;
pub mod snapshot;
mod stream;
mod target;
pub mod task;
pub mod template;
mod update;
mod word_lists;
mod write;

use std::sync::Arc;

use cluster::Cluster;
use model::{Failure, State};
use serde::Serialize;
use tokio::time::Instant;

pub use aliases::{AliasAction, AliasNames};
pub use create::Creation;
pub use date_math::resolve_name;
pub use get::Lookup;
pub use health::{ActiveShards, HealthGoal, HealthReport, NodeCount, ShardCounts};
pub use operation::{Action, Operation, VersionType, Versioning};
pub use permit::Permit;
pub use pipelines::{Ingested, PipelineStats, Simulated};
pub use queries::Validated;
pub use rollover::{Rolled, Rollover};
pub use search::{Hits, Partial, Pit, PitId, Reply, Scope, ScrollId, SearchLoad, ShardFailure, Summary, Total};
pub use stream::{BackingChange, StreamReport};
pub use target::{AliasUse, Expand, Matches, Target, TargetOptions};
pub use update::UpdateOptions;
pub use word_lists::{Reloaded, WordLists};
pub use write::{Applied, Item, WriteOptions};

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// The stack of each thread that works on requests. Their nesting is limited, but the limits multiply, as for a deep
/// pattern in a deep query in a deep aggregation; and an overflow ends the process. Only what is used takes memory.
pub const STACK_BYTES: usize = 16 << 20;

/// One node's way to the whole cluster, within one [`Permit`].
#[derive(Clone)]
pub struct Coordinator {
    pub(crate) cluster: Arc<Cluster>,
    permit: Permit,
    ids: Arc<id::Generator>,
    word_lists: WordLists,
    pipelines: Arc<pipelines::Pipelines>,
    searches: Arc<search::Searches>,
    snapshots: Arc<snapshot::Snapshots>,
    tasks: Arc<task::Registry>,
    jobs: Arc<job::Room>,
    templates: Arc<template::Cache>,
    creating: Arc<create::Turns>,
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
    pub fn new(cluster: Arc<Cluster>, word_lists: WordLists, stores: backup::Stores) -> Arc<Self> {
        let searches = search::Searches::new(&cluster);
        let snapshots = snapshot::Snapshots::new(&cluster, stores);
        let tasks = task::Registry::new(&cluster);
        Arc::new(Self {
            cluster,
            searches,
            snapshots,
            tasks,
            word_lists,
            jobs: Arc::new(job::Room::new()),
            permit: Permit::default(),
            pipelines: Arc::default(),
            ids: Arc::new(id::Generator::new()),
            templates: Arc::default(),
            creating: Arc::default(),
        })
    }

    /// The same coordinator, which does only what `permit` allows.
    pub fn within(&self, permit: Permit) -> Arc<Self> {
        Arc::new(Self { permit, ..self.clone() })
    }

    pub fn permit(&self) -> &Permit {
        &self.permit
    }

    pub fn cluster(&self) -> &Arc<Cluster> {
        &self.cluster
    }

    /// A state in which one of `names` is unknown only if the store does not know it either.
    pub(crate) async fn state_knowing(&self, names: &[&str]) -> Result<Arc<State>> {
        let state = self.cluster.state();
        if names.iter().all(|name| resolve_name(name).map_or(true, |name| state.catalog.has(&name))) {
            return Ok(state);
        }
        self.cluster.fresh_state().await
    }

    /// Has each thread that searches, runs pipelines or seals do a chore when it is next free.
    pub fn on_each_thread(&self, chore: fn()) {
        let pools = self.pipelines.threads().into_iter().chain([self.searches.threads()]);
        pools.for_each(|threads| threads.spawn_broadcast(move |_| chore()));
        rayon::spawn_broadcast(move |_| chore());
    }

    /// Waits for a state that `wanted` accepts. Returns whether one came before the deadline.
    async fn await_state(&self, deadline: Instant, mut wanted: impl FnMut(&State) -> bool) -> bool {
        let mut states = self.cluster.watch();
        let found = tokio::time::timeout_at(deadline, states.wait_for(|state| wanted(state))).await;
        matches!(found, Ok(Ok(_)))
    }
}

/// Milliseconds since the Unix epoch.
fn now_ms() -> u64 {
    model::units::epoch_ms(std::time::SystemTime::now())
}

/// Runs work that reads files or takes long, off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| model::Kind::Internal.because(error))?
}
