//! Runs ingest pipelines on the node that received a write, before anything is routed.
//!
//! A document passes its pipelines once, so a write that is sent again after a failover carries the same bytes. A
//! request without pipelines only has the settings of its indices looked up.

mod library;
mod manage;
mod passage;
mod workers;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use model::{Kind, Section, State};
use rayon::prelude::*;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use self::library::Library;
pub use self::library::PipelineStats;
pub use self::manage::Simulated;
use self::passage::{IndexPipelines, Passage, Passed};
use self::workers::Workers;
use crate::write::SetAside;
use crate::{Coordinator, Operation, Result, WriteOptions};

/// The most that pipelines may make of one request's documents.
const MAX_OUTPUT_BYTES: usize = 256 << 20;

/// The name that turns a default pipeline off.
const NONE: &str = "_none";

#[derive(Default)]
pub(crate) struct Pipelines {
    library: Library,
    workers: Workers,
}

impl Pipelines {
    pub(crate) fn threads(&self) -> Option<&rayon::ThreadPool> {
        self.workers.started()
    }
}

/// Operations that have passed their pipelines.
#[derive(Default)]
pub struct Ingested {
    pub(crate) operations: Vec<Operation>,
    /// Those that were dropped or have failed.
    pub(crate) ended: SetAside,
    /// For each item, if the request asks, the pipelines that ran.
    pub(crate) executed: Vec<Vec<Arc<str>>>,
    /// `None` if no pipeline ran.
    pub took: Option<Duration>,
    _memory: Option<OwnedSemaphorePermit>,
}

impl Coordinator {
    /// The first half of [`write`](Self::write), which stores nothing.
    pub async fn ingest(self: &Arc<Self>, operations: Vec<Operation>, options: &WriteOptions) -> Result<Ingested> {
        let Some(state) = self.state_with_pipelines(&operations).await? else {
            return Ok(Ingested { operations, ..Ingested::default() });
        };
        let (started, workers) = (Instant::now(), &self.pipelines.workers);
        let turn = workers.turn(started + options.timeout).await?;
        let (coordinator, lists) = (Arc::clone(self), options.lists_pipelines);
        let (mut ingested, bytes) = workers.run(move || coordinator.pass(&state, operations, lists)).await?;
        ingested.took = Some(started.elapsed());
        ingested._memory = Some(workers.admit(turn, bytes, started + options.timeout).await?);
        Ok(ingested)
    }

    /// The state to run the pipelines of some operations in, unless they have none.
    ///
    /// Like an index, a pipeline or a template is called missing only after the store has been read.
    async fn state_with_pipelines(&self, operations: &[Operation]) -> Result<Option<Arc<State>>> {
        let (mut indices, mut requested) = (BTreeSet::new(), BTreeSet::new());
        for run in operations.chunk_by(|a, b| a.index == b.index && a.pipeline == b.pipeline) {
            indices.insert(&*run[0].index);
            requested.extend(run[0].pipeline.as_deref().filter(|name| *name != NONE));
        }
        let indices = Vec::from_iter(indices);
        // Pipelines may send every document on to an index that exists, which needs no store.
        let state = self.state_knowing(&indices).await.unwrap_or_else(|_| self.cluster.state());
        let of_indices: Vec<_> = indices.iter().map(|index| self.index_pipelines(&state, index)).collect();
        let names: Vec<_> = of_indices.iter().flat_map(IndexPipelines::names).chain(requested).collect();
        if names.iter().any(|name| state.definition(Section::Pipeline, name).is_none()) {
            return self.cluster.fresh_state().await.map(Some);
        }
        Ok((!names.is_empty()).then_some(state))
    }

    /// Also returns the bytes of the new sources.
    fn pass(&self, state: &State, mut operations: Vec<Operation>, lists: bool) -> Result<(Ingested, usize)> {
        let (passage, bytes) = (Passage::new(self, state), AtomicUsize::new(0));
        let pass = |operation: &mut Operation| {
            let mut executed = Vec::new();
            let passed = passage.pass(operation, lists.then_some(&mut executed));
            let made = if let Ok(Passed::Kept { bytes }) = passed { bytes } else { 0 };
            if bytes.fetch_add(made, Ordering::Relaxed) + made > model::memory::scaled(MAX_OUTPUT_BYTES) {
                let limit = model::memory::scaled(MAX_OUTPUT_BYTES) >> 20;
                return Err(Kind::TooLarge.because(format_args!("pipelines make more than {limit} MB of this request")));
            }
            Ok((passed, executed))
        };
        let outcomes: Vec<_> = operations.par_iter_mut().with_min_len(16).map(pass).collect::<Result<_>>()?;

        let mut ingested = Ingested { operations: Vec::with_capacity(operations.len()), ..Ingested::default() };
        for (position, (operation, (passed, executed))) in operations.into_iter().zip(outcomes).enumerate() {
            ingested.executed.extend(lists.then_some(executed));
            match passed {
                Ok(Passed::Kept { .. }) => ingested.operations.push(operation),
                Ok(Passed::Dropped) => ingested.ended.push(position, operation, None),
                Err(failure) => ingested.ended.push(position, operation, Some(failure)),
            }
        }
        Ok((ingested, bytes.into_inner()))
    }
}
