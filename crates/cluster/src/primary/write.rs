//! A request's writes on their way through a primary.
//!
//! They are cut into batches. The next ones are analysed while one is numbered and logged and the one before is
//! indexed, so that even a single client keeps several cores busy.

use std::sync::Arc;
use std::time::Duration;

use engine::{Applied, Attempt, Prepared, Write, Writer, Written};
use futures::StreamExt;
use model::{Failure, Kind};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{Primary, deposed};
use crate::{Result, mappings};

/// Small enough for a batch's analysis to stay in a core's cache.
const BATCH_BYTES: usize = 256 << 10;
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
    /// How many copies hold them.
    pub copies: u32,
}

/// Cuts writes into batches. A retry must cut them at the same places.
fn batches(writes: Arc<[Write]>) -> Vec<Arc<[Write]>> {
    let mut bytes = 0;
    let has_room = |write: &Write, _: &Write| {
        bytes += write.source.as_ref().map_or(0, |source| source.len()) + write.id.len();
        let has_room = bytes < BATCH_BYTES;
        bytes *= usize::from(has_room);
        has_room
    };
    let batches: Vec<_> = writes.chunk_by(has_room).collect();
    if batches.len() == 1 { vec![writes] } else { batches.into_iter().map(Arc::from).collect() }
}

impl Primary {
    pub(crate) async fn write(
        self: &Arc<Self>,
        writes: Arc<[Write]>,
        attempt: Attempt,
        refresh: Refresh,
    ) -> Result<Committed> {
        // A retry may have been applied already, and must be reported so.
        if !attempt.is_retry {
            self.check_space()?;
        }
        let writer = self.serving().await?;
        let count = writes.len();
        let (mut results, mut ops, mut appended) = (Vec::with_capacity(count), 0, false);
        let mut prepared =
            futures::stream::iter(batches(writes)).map(|batch| self.prepare(batch)).buffered(BATCHES_AHEAD);
        let mut attempt = attempt;
        while let Some(batch) = prepared.next().await {
            match async { self.number(&writer, self.with_fields(batch?).await?, attempt).await }.await {
                Ok(applied) => {
                    results.extend(applied.results);
                    (ops, appended) = (applied.ops, applied.appended);
                }
                Err(failure) if results.is_empty() || failure.kind == Kind::Unavailable => return Err(failure),
                // The earlier batches have happened, so they must be reported.
                Err(failure) => {
                    results.resize(count, Err(failure));
                    break;
                }
            }
            attempt.request = attempt.request.wrapping_add(1);
        }
        if !appended {
            self.confirm().await?;
        }
        self.request(|progress| progress.is_committed(ops)).await?;
        self.make_visible(ops, refresh).await?;
        Ok(Committed { results, copies: self.read(|progress| progress.copies()) })
    }

    async fn prepare(&self, writes: Arc<[Write]>) -> Result<Prepared> {
        let local = Arc::clone(&self.copy.local);
        let mapping = local.mapping(self.copy.shard.index)?;
        let limit = self.settings(|settings| settings.nested_objects_limit())?;
        // A task of its own, so that it never holds a turn while its request is waiting for something else.
        let (done, prepared) = oneshot::channel();
        self.tasks.spawn(async move {
            let _turn = local.indexing_turns.acquire().await;
            drop(
                done.send(local.tasks.blocking(move || Ok(Prepared::new(writes, mapping).limit_objects(limit))).await),
            );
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
    async fn number(self: &Arc<Self>, writer: &Arc<Writer>, prepared: Prepared, attempt: Attempt) -> Result<Applied> {
        let turn = Arc::clone(&self.copy.local.indexing_turns).acquire_owned().await;
        let (primary, writer, now) = (Arc::clone(self), Arc::clone(writer), self.moment()?);
        let (logged, applied) = oneshot::channel();
        let work = self.copy.on_disk(move |_| {
            let applied = writer.write(prepared, attempt, now)?;
            if let Some(applied) = &applied {
                primary.update(|progress| progress.appended = progress.appended.max(applied.ops));
            }
            drop(logged.send(applied));
            writer.index();
            drop(turn);
            Ok(())
        });
        match applied.await {
            Ok(applied) => applied.ok_or_else(deposed),
            Err(_) => work.await.and(Err(deposed())),
        }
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
