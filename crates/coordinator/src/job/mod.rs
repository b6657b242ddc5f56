//! Deletes, rewrites or copies the documents that a query matches.
//!
//! Each slice of a job scrolls over a snapshot, and turns each page into a bulk. A document is deleted or rewritten
//! only if it is still as the snapshot saw it. Nothing is undone when a later batch fails, or the job is cancelled.

mod change;
mod progress;
mod room;
mod slice;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use cluster::Maintenance;
use futures::future::join_all;
use model::{IndexPrivilege, IndexRecord, Kind};
use script::Script;
use search::Request;
use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;

pub use self::change::{Change, Copy, Routing};
use self::progress::Progress;
pub use self::progress::{Rate, Report};
pub(crate) use self::room::Room;
use self::slice::Slice;
use crate::task::{Origin, Running, TaskId};
use crate::{Coordinator, Result, Scope, Target, WriteOptions};

/// Each slice holds a scroll and two pages.
const MAX_SLICES: u32 = 128;
const MAX_AUTO_SLICES: u32 = 20;

pub struct Job {
    pub scope: Scope,
    /// Its `size` is that of a batch.
    pub request: Request,
    pub change: Change,
    /// It runs on each document that is rewritten or copied.
    pub script: Option<Script>,
    /// It runs after the script, in the place of an index's default pipeline.
    pub pipeline: Option<Arc<str>>,
    /// The most documents to write.
    pub max_docs: Option<u64>,
    /// Whether a version conflict is only counted. Otherwise its batch is the last of its slice.
    pub proceeds_on_conflict: bool,
    pub slicing: Slicing,
    pub rate: Rate,
    /// Whether to refresh what was written to, at the end.
    pub refresh: bool,
    /// How long one batch may take.
    pub keep_alive: Duration,
    pub write: WriteOptions,
}

pub enum Slicing {
    /// So many slices run side by side.
    Count(NonZeroU32),
    /// As many as the smallest index has shards.
    Auto,
    /// The job is this one `slice` of a search.
    Only(Value),
}

/// A job that has passed its checks, and shows among the tasks.
pub struct Started {
    coordinator: Arc<Coordinator>,
    job: Job,
    /// One for each slice.
    requests: Vec<Request>,
    progress: Arc<Progress>,
    task: Running,
    _room: OwnedSemaphorePermit,
}

impl Coordinator {
    pub async fn start_job(self: &Arc<Self>, job: Job, origin: Origin) -> Result<Started> {
        let sources = self.resolve(&job.scope.target).await?;
        if let Change::Copy(copy) = &job.change {
            self.check_copy(copy, &sources)?;
        }
        let slices = job.slices(&sources)?;
        let mut request = job.request.clone();
        job.change.prepare(&mut request, slices.len())?;
        request.check_for_scroll()?;
        let _room = self.jobs.take(&request, slices.len())?;
        let of_slice = |slice: &Option<Value>| {
            let mut request = request.clone();
            slice.as_ref().map_or(Ok(()), |slice| request.set("slice", slice))?;
            Ok(request)
        };
        let requests = slices.iter().map(of_slice).collect::<Result<_>>()?;
        let ids = slices.iter().map(|slice| slice.as_ref()?["id"].as_u64());
        let progress = Arc::new(Progress::new(job.change.describe(&job.scope.target), ids, job.rate));
        let task = self.tasks.start(job.change.action(), origin, progress.clone());
        Ok(Started { coordinator: Arc::clone(self), job, requests, progress, task, _room })
    }
}

impl Job {
    /// The `slice` of each search.
    fn slices(&self, sources: &[Arc<IndexRecord>]) -> Result<Vec<Option<Value>>> {
        let max_docs = self.max_docs.map_or(u32::MAX, |max| u32::try_from(max).unwrap_or(u32::MAX));
        let count = match &self.slicing {
            Slicing::Only(slice) => return Ok(vec![Some(slice.clone())]),
            Slicing::Count(count) => count.get(),
            Slicing::Auto => {
                let fewest = sources.iter().map(|index| index.shards().count() as u32).min();
                fewest.unwrap_or(1).min(MAX_AUTO_SLICES).min(max_docs)
            }
        };
        if count > MAX_SLICES.min(max_docs) {
            let reason = format!("[slices] may be at most {MAX_SLICES}, and at most [max_docs]");
            return Err(Kind::IllegalArgument.because(reason));
        }
        Ok((0..count).map(|id| (count > 1).then(|| json!({"id": id, "max": count}))).collect())
    }
}

impl Started {
    /// Runs the job to its end.
    pub async fn finish(self) -> Result<Report> {
        self.run(self.job.change.unreported()).await
    }

    /// Runs the job in the background. Its task keeps the report.
    pub fn detach(self) -> TaskId {
        let id = self.task.id();
        tokio::spawn(async move {
            let report = self.run(&[]).await;
            // Whoever sees it end may start another.
            drop(self._room);
            self.task.leave(report.map(|report| report.json.to_string()));
        });
        id
    }

    async fn run(&self, unreported: &[&str]) -> Result<Report> {
        let Self { coordinator, job, requests, progress, task, .. } = self;
        let count = requests.len() as u64;
        let slices = (0..).zip(requests).map(|(number, request): (u64, _)| {
            let limit = job.max_docs.map_or(u64::MAX, |max| max / count + u64::from(number < max % count));
            let cancel = task.cancellation();
            Slice { coordinator, job, progress, number: number as usize, limit, cancel }.run(request.clone())
        });
        join_all(slices).await.into_iter().collect::<Result<()>>()?;
        // Whoever may write may ask for a refresh with it, and need not be able to read there.
        let coordinator = coordinator.within(coordinator.permit.needing(&[IndexPrivilege::CreateDoc]));
        for index in progress.indices().into_iter().filter(|_| job.refresh) {
            coordinator.maintain(&Target::new(&*index), Maintenance::Refresh).await?;
        }
        Ok(progress.report(unreported))
    }
}
