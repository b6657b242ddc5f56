//! A client's search as a task: it can be listed and cancelled, and is logged if it was slow.
//!
//! To cancel a search is to drop its future, as when its client leaves. That drops its calls, which stops the work of
//! each node. A quick search pays for its place among the tasks and no more: nothing is described until someone asks.

use std::sync::Arc;
use std::time::Instant;

use cluster::Cluster;
use model::{IndexRecord, Kind, State};
use parking_lot::Mutex;
use search::Aggregations;

use super::local::Job;
use crate::task::{Origin, Work};
use crate::{Coordinator, Result};

/// A description shows so many indices, and so many characters of a shape.
const MAX_NAMED: usize = 10;
const MAX_SHAPE: usize = 2000;

tokio::task_local! {
    static WATCHED: Arc<Watched>;
}

struct Watched {
    cluster: Arc<Cluster>,
    /// `None` until the search is planned.
    subject: Mutex<Option<(Arc<Job>, Arc<Aggregations>)>>,
}

/// Writes to the slow log, however its search ends.
struct Stopwatch<'a> {
    watched: &'a Watched,
    origin: &'a Origin,
    started: Instant,
    outcome: &'static str,
}

impl Coordinator {
    /// Runs a search, a count or a page of a scroll as a task.
    pub async fn watch<T>(
        &self,
        action: &'static str,
        origin: &Origin,
        search: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let watched = Arc::new(Watched { cluster: self.cluster.clone(), subject: Mutex::default() });
        let task = self.tasks.start(action, origin.clone(), watched.clone());
        let mut stopwatch = Stopwatch { watched: &watched, origin, started: Instant::now(), outcome: "client_left" };
        let outcome = tokio::select! {
            biased;
            outcome = WATCHED.scope(watched.clone(), search) => outcome,
            () = task.cancellation().cancelled() => Err(Kind::Cancelled.because("the search was cancelled by user request")),
        };
        // The reason of a failure may quote a value.
        stopwatch.outcome = outcome.as_ref().map_or_else(|failure| failure.kind.class().1, |_| "answered");
        outcome
    }
}

/// Says what the search that is being polled works on, if that is watched.
pub(super) fn note(job: &Arc<Job>, aggregations: &Arc<Aggregations>) {
    WATCHED.try_with(|watched| *watched.subject.lock() = Some((job.clone(), aggregations.clone()))).ok();
}

impl Work for Watched {
    fn description(&self) -> String {
        let Some((job, aggregations)) = self.subject.lock().clone() else { return String::new() };
        let state = self.cluster.state();
        let names: Vec<_> = indices(&job, &state).map(|index| index.name.as_str()).collect();
        let (named, others) = names.split_at(names.len().min(MAX_NAMED));
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        format!("indices[{}{others}] {:.MAX_SHAPE$}", named.join(","), job.plan.shape(&aggregations))
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        let Self { watched, origin, started, outcome } = *self;
        let (took, state) = (started.elapsed(), watched.cluster.state());
        let level = |job: &Job| indices(job, &state).find_map(|index| index.settings.slow_log_level(took));
        let level = watched.subject.lock().as_ref().and_then(|(job, _)| level(job));
        if let Some(threshold) = level {
            let (took_ms, user, opaque_id) =
                (took.as_millis() as u64, origin.user.as_deref(), origin.opaque_id.as_deref());
            let search = watched.description();
            tracing::warn!(target: "slowlog", threshold, took_ms, outcome, user, opaque_id, search, "a slow search");
        }
    }
}

fn indices<'a>(job: &'a Job, state: &'a State) -> impl Iterator<Item = &'a Arc<IndexRecord>> {
    job.view.indices().filter_map(|id| state.index(id))
}
