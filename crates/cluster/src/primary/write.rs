//! A request's writes on their way through a primary.
//!
//! They are cut into batches. The next ones are analysed while one is numbered and logged and the one before is
//! indexed, so that even a single client keeps several cores busy.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use engine::{Applied, Attempt, Prepared, Request, Write, Writer, Written};
use futures::StreamExt;
use model::{Failure, Kind};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::queue::Batch;
use super::{Primary, deposed};
use crate::copy::Copies;
use crate::{Result, mappings};

/// Small enough for a batch's analysis to stay in a core's cache.
pub(super) const BATCH_BYTES: usize = 256 << 10;
/// Analysing so much takes less time than handing it to another thread, unless an index defines its own analyzers.
const TINY_BYTES: usize = 4 << 10;
const BATCHES_AHEAD: usize = 2;
/// A write that waits for a refresh causes one if none comes within its index's interval, or this.
const MAX_REFRESH_WAIT: Duration = Duration::from_secs(10);

/// When a write's reply comes, relative to searches seeing it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refresh {
    #[default]
    No,
    Now,
    WaitFor,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Committed {
    /// One for each write, in order.
    pub results: Vec<Result<Written, Failure>>,
    /// The documents that updates asked to have back, by their place among the writes.
    pub sources: Vec<(u32, Bytes)>,
    /// How many copies hold them.
    pub copies: u32,
}

/// A request, and what has become of its writes so far.
pub(super) struct Passage {
    pub(super) writer: Arc<Writer>,
    /// All of the node's, which share its memory.
    copies: Arc<Copies>,
    pub(super) request: Arc<Request>,
    pub(super) writes: Arc<[Write]>,
    pub(super) results: Vec<Option<Result<Written>>>,
    pub(super) sources: Vec<(u32, Bytes)>,
    pub(super) source_bytes: usize,
    /// Why no write may happen that has not happened already.
    block: Option<Failure>,
    /// As in the last batch's [`Applied`].
    ops: u64,
    appended: bool,
}

/// The places of each batch's writes. A batch ends with the write that fills it.
fn batches(writes: &[Write]) -> Vec<Range<usize>> {
    let (mut batches, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (end, write) in (1..).zip(writes) {
        bytes += write.bytes();
        if bytes >= BATCH_BYTES || end == writes.len() {
            batches.push(start..end);
            (start, bytes) = (end, 0);
        }
    }
    batches
}

impl Primary {
    pub(crate) async fn write(
        self: &Arc<Self>,
        writes: Arc<[Write]>,
        attempt: Attempt,
        refresh: Refresh,
        copies: &Arc<Copies>,
    ) -> Result<Committed> {
        // A retry may have been applied already, and must be reported so.
        if !attempt.is_retry {
            self.check_space()?;
        }
        let writer = self.serving().await?;
        let (_under_way, block) = self.admit(attempt).await?;
        let mut passage = Passage {
            writer,
            block,
            copies: Arc::clone(copies),
            request: Arc::new(Request::new(attempt)),
            results: vec![None; writes.len()],
            writes,
            sources: Vec::new(),
            source_bytes: 0,
            ops: 0,
            appended: false,
        };
        let started = Instant::now();
        let outcome = self.pass(&mut passage).await;
        self.copy.meter.note_writes(passage.results.iter().flatten(), started.elapsed());
        let Passage { results, sources, ops, appended, .. } = passage;
        // If some writes have happened, they must be reported: here, or by the retry that `Unavailable` brings.
        let stopped_by = match outcome {
            Err(failure) if failure.kind == Kind::Unavailable || results.iter().all(Option::is_none) => {
                return Err(failure);
            }
            outcome => outcome.err(),
        };
        let or_stopped = |result: Option<_>| result.or_else(|| stopped_by.clone().map(Err));
        let results = results.into_iter().map(|it| or_stopped(it).expect("each write was decided")).collect();
        if !appended {
            self.confirm().await?;
        }
        self.request(|progress| progress.is_committed(ops)).await?;
        self.make_visible(ops, refresh).await?;
        Ok(Committed { results, sources, copies: self.read(|progress| progress.copies()) })
    }

    async fn pass(self: &Arc<Self>, passage: &mut Passage) -> Result<()> {
        let writes = &Arc::clone(&passage.writes);
        let ahead = futures::stream::iter(batches(writes)).map(|items: Range<usize>| async move {
            let batch = &writes[items.clone()];
            // An update cannot be analysed before the writes ahead of it are numbered.
            if batch.iter().any(|write| write.update.is_some()) {
                return (items, None);
            }
            let batch = if batch.len() == writes.len() { Arc::clone(writes) } else { batch.into() };
            (items, Some(self.prepare(batch).await))
        });
        let mut ahead = ahead.buffered(BATCHES_AHEAD);
        while let Some((items, prepared)) = ahead.next().await {
            let places = items.start as u32..items.end as u32;
            let Some(prepared) = prepared else {
                self.pass_updates(passage, places).await?;
                continue;
            };
            let results = self.number(passage, prepared?, places).await?;
            passage.results[items].iter_mut().zip(results).for_each(|(slot, result)| *slot = Some(result));
        }
        Ok(())
    }

    pub(super) async fn prepare(&self, writes: Arc<[Write]>) -> Result<Prepared> {
        let local = Arc::clone(&self.copy.local);
        let mapping = local.mapping(self.copy.shard.index)?;
        let limit = self.settings(|settings| settings.nested_objects_limit())?;
        let is_tiny =
            writes.iter().map(Write::bytes).sum::<usize>() <= TINY_BYTES && !mapping.mapping.has_own_analysis();
        let prepare = move || Ok(Prepared::new(writes, mapping).limit_objects(limit));
        if is_tiny {
            return prepare();
        }
        // A task of its own, so that it never holds a turn while its request is waiting for something else.
        let (done, prepared) = oneshot::channel();
        self.tasks.spawn(async move {
            let _turn = local.indexing_turns.acquire().await;
            drop(done.send(local.tasks.blocking(prepare).await));
        });
        prepared.await.map_err(|_| deposed())?
    }

    /// Adds the fields that a batch needs to the mapping, and analyses it again.
    async fn with_fields(&self, prepared: Prepared) -> Result<Prepared> {
        if prepared.needing_fields().next().is_none() {
            return Ok(prepared);
        }
        let refused = mappings::grow(&self.copy.local, self.copy.shard.index, &prepared).await?;
        let mut prepared = self.prepare(prepared.into_writes()).await?;
        refused.into_iter().for_each(|(item, failure)| prepared.refuse(item, failure));
        Ok(prepared)
    }

    /// Returns once the batch is logged. Its indexing goes on.
    pub(super) async fn number(
        self: &Arc<Self>,
        passage: &mut Passage,
        prepared: Prepared,
        items: impl IntoIterator<Item = u32> + Send,
    ) -> Result<Vec<Result<Written>>> {
        let prepared = match &passage.block {
            Some(block) => prepared.refuse_all(block),
            None => self.with_fields(prepared).await?,
        };
        passage.copies.make_room().await;
        let (items, request) = (items.into_iter().collect(), Arc::clone(&passage.request));
        let batch = Batch { prepared, items, request, now: self.moment()? };
        let Applied { results, ops, appended } = self.log(&passage.writer, batch).await?;
        (passage.ops, passage.appended) = (ops, appended);
        Ok(results)
    }

    async fn make_visible(&self, ops: u64, refresh: Refresh) -> Result<()> {
        let patience = match refresh {
            Refresh::No => return Ok(()),
            Refresh::Now => Duration::ZERO,
            Refresh::WaitFor => self.settings(|settings| settings.refresh_interval())?.unwrap_or_default(),
        };
        let is_shown = || self.store.shown().ops() >= ops;
        if !patience.is_zero() {
            drop(timeout(patience.min(MAX_REFRESH_WAIT), self.until(|_| is_shown())).await);
        }
        if is_shown() { self.await_followers().await } else { self.refresh().await }
    }
}
