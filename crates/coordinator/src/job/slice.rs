//! The loop of a job: one scroll, whose next page is read while the last one is written.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use model::{Kind, memory};
use search::Request;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::Job;
use super::progress::{Counts, Progress};
use crate::{Coordinator, Reply, Result};

/// A step that a node has no room for is tried again after this long, which doubles each time.
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_RETRIES: u32 = 8;

pub(super) struct Slice<'a> {
    pub(super) coordinator: &'a Arc<Coordinator>,
    pub(super) job: &'a Job,
    pub(super) progress: &'a Progress,
    pub(super) number: usize,
    /// The most documents to write.
    pub(super) limit: u64,
    pub(super) cancel: &'a CancellationToken,
}

impl Slice<'_> {
    pub(super) async fn run(self, mut request: Request) -> Result<()> {
        let Job { scope, keep_alive, proceeds_on_conflict, .. } = self.job;
        if !proceeds_on_conflict && self.job.script.is_none() {
            request.size = u64::from(request.size).min(self.limit) as u32;
        }
        let open = || self.coordinator.open_scroll(scope, request.clone(), *keep_alive);
        let first_page = self.read(open).await?;
        let scroll = first_page.scroll_id.clone();
        let outcome = self.write_pages(first_page).await;
        self.coordinator.clear_scrolls(scroll.as_slice()).await;
        self.count(|counts| counts.is_cancelled = self.cancel.is_cancelled());
        outcome
    }

    async fn write_pages(&self, mut page: Reply) -> Result<()> {
        let mut unread = page.total.map_or(0, |total| total.value);
        self.count(|counts| counts.total = unread.min(self.limit));
        while let Some(id) =
            page.summary.scroll_id.take().filter(|_| !page.hits.is_empty() && !self.cancel.is_cancelled())
        {
            let (began, pace) = (Instant::now(), self.progress.time_for(page.hits.len()));
            let longest = self.coordinator.cluster.state().cluster.settings.max_keep_alive();
            let keep_alive = Some(self.job.keep_alive.saturating_add(pace).min(longest));
            let read = || self.coordinator.scroll(id.clone(), keep_alive);
            let next = self.read(read);
            let (goes_on, next) = tokio::join!(self.write(&page.hits), next);
            if !goes_on? {
                break;
            }
            let written = std::mem::replace(&mut page, next?).hits.len();
            unread = unread.saturating_sub(written as u64);
            if !page.hits.is_empty() {
                self.throttle(began, pace, written).await;
            } else if unread > 0 {
                // The opening id moves on even if its page is then rejected, so that a retry of it finds the next.
                return Err(Kind::Unavailable.because(format_args!("the scroll ended {unread} documents early")));
            }
        }
        Ok(())
    }

    /// Returns whether the slice goes on.
    async fn write(&self, mut hits: &[Bytes]) -> Result<bool> {
        let room = || self.limit - self.count(|counts| counts.written());
        // Conflicts and no-ops do not count towards the limit, so a page may take more than one batch to reach it.
        while !hits.is_empty() {
            let batch;
            (batch, hits) = hits.split_at(room().min(hits.len() as u64) as usize);
            let write = || async move {
                let operation = |hit| self.job.change.operation(hit, self.job.script.as_ref()).transpose();
                let mut operations = batch.iter().filter_map(operation).collect::<Result<Vec<_>>>()?;
                operations.iter_mut().for_each(|operation| operation.pipeline.clone_from(&self.job.pipeline));
                self.coordinator.write(operations, &self.job.write).await
            };
            let items = self.retrying(|counts| &mut counts.bulk_retries, write).await?;
            self.count(|counts| counts.noops += (batch.len() - items.len()) as u64);
            if !self.count(|counts| counts.record(items, self.job.proceeds_on_conflict)) || room() == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Waits until a batch has taken its time. A new rate may shorten that, but the scroll would not outlive more.
    async fn throttle(&self, began: Instant, pace: Duration, documents: usize) {
        let (mut rates, waiting_since) = (self.progress.watch_rate(), Instant::now());
        loop {
            let until = began + pace.min(self.progress.time_for(documents));
            if until <= Instant::now() {
                break;
            }
            self.count(|counts| counts.throttled_until = Some(until));
            tokio::select! {
                () = sleep_until(until) => break,
                () = self.cancel.cancelled() => break,
                _ = rates.changed() => {}
            }
        }
        self.count(|counts| {
            counts.throttled += counts.throttled_until.take().map_or(Duration::ZERO, |_| waiting_since.elapsed());
        });
    }

    /// Waits for room on the heap first, since a page of large documents holds far more than its job's budget counts.
    async fn read<F: Future<Output = Result<Reply>>>(&self, page: impl Fn() -> F) -> Result<Reply> {
        let page = || async {
            memory::check_room(0)?;
            page().await
        };
        self.retrying(|counts| &mut counts.search_retries, page).await
    }

    /// Takes a step again while it is rejected.
    async fn retrying<T, F: Future<Output = Result<T>>>(
        &self,
        retries: fn(&mut Counts) -> &mut u64,
        step: impl Fn() -> F,
    ) -> Result<T> {
        for retry in 0..MAX_RETRIES {
            let rejection = match step().await {
                Err(failure) if failure.kind == Kind::Rejected => failure,
                outcome => return outcome,
            };
            self.count(|counts| *retries(counts) += 1);
            self.cancel.run_until_cancelled(sleep(FIRST_BACKOFF * (1 << retry))).await.ok_or(rejection)?;
        }
        step().await
    }

    fn count<T>(&self, change: impl FnOnce(&mut Counts) -> T) -> T {
        self.progress.of_slice(self.number, change)
    }
}
