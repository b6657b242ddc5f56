//! The batches that wait to be numbered and logged.
//!
//! Handing work to another thread costs more than logging one document. So whoever has the turn takes the waiting
//! batches of other requests along.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use engine::{Applied, Moment, Prepared, Request, Writer};
use model::{Kind, OnPanic};
use parking_lot::Mutex;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, oneshot};

use super::write::BATCH_BYTES;
use super::{Primary, deposed};
use crate::Result;

#[derive(Default)]
pub(super) struct Queue {
    waiting: Mutex<VecDeque<(Batch, Reply)>>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

pub(super) struct Batch {
    pub(super) prepared: Prepared,
    /// The places of its writes in their request.
    pub(super) items: Vec<u32>,
    pub(super) request: Arc<Request>,
    pub(super) now: Moment,
}

type Reply = oneshot::Sender<Result<Applied>>;

/// The shard's turn to number, and one of the node's to index.
type Turns = (OwnedMutexGuard<()>, OwnedSemaphorePermit);

/// A batch that nobody waits for any more leaves the queue, and so never happens.
struct Place<'a> {
    queue: &'a Queue,
    logged: oneshot::Receiver<Result<Applied>>,
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        if !self.logged.is_terminated() {
            self.logged.close();
            self.queue.waiting.lock().retain(|(_, reply)| !reply.is_closed());
        }
    }
}

impl Queue {
    /// The first batches, up to about the size of a full one.
    fn take(&self) -> Vec<(Batch, Reply)> {
        let (mut waiting, mut taken, mut bytes) = (self.waiting.lock(), Vec::new(), 0);
        while let Some((batch, reply)) = waiting.pop_front_if(|_| bytes < BATCH_BYTES / 2) {
            bytes += batch.prepared.bytes();
            taken.push((batch, reply));
        }
        taken
    }
}

impl Primary {
    /// Returns once the batch is logged. Its indexing goes on.
    pub(super) async fn log(self: &Arc<Self>, writer: &Arc<Writer>, batch: Batch) -> Result<Applied> {
        let (reply, logged) = oneshot::channel();
        self.queue.waiting.lock().push_back((batch, reply));
        let mut place = Place { queue: &self.queue, logged };
        let logged = loop {
            tokio::select! {
                biased;
                logged = &mut place.logged => break logged,
                turns = self.turns() => match self.queue.take() {
                    group if group.is_empty() => {
                        drop(turns);
                        break (&mut place.logged).await;
                    }
                    group => self.start_logging(Arc::clone(writer), group, turns),
                },
            }
        };
        logged.map_err(|_| deposed())?
    }

    async fn turns(&self) -> Turns {
        let numbering = Arc::clone(&self.queue.turn).lock_owned().await;
        (numbering, Arc::clone(&self.copy.local.indexing_turns).acquire_owned().await.expect("it is never closed"))
    }

    fn start_logging(self: &Arc<Self>, writer: Arc<Writer>, group: Vec<(Batch, Reply)>, (numbering, indexing): Turns) {
        let primary = Arc::clone(self);
        drop(self.copy.on_disk(move |_| {
            // The seal fails, and so restarts the primary.
            let _watch = OnPanic(|| primary.seal_wanted.notify_one());
            let write = |Batch { prepared, items, request, now }| {
                // A panic fails the batch that caused it, and no other.
                let written =
                    catch_unwind(AssertUnwindSafe(|| writer.write(prepared, items, &request, now))).map_err(|_| {
                        primary.seal_wanted.notify_one();
                        Kind::Internal.because("the write failed unexpectedly: see the node's log")
                    })?;
                written.inspect_err(|error| primary.copy.notice(error))?.ok_or_else(deposed)
            };
            let outcomes = Vec::from_iter(group.into_iter().map(|(batch, reply)| (write(batch), reply)));
            if let Some(ops) = outcomes.iter().filter_map(|(applied, _)| Some(applied.as_ref().ok()?.ops)).max() {
                primary.update(|progress| progress.appended = progress.appended.max(ops));
            }
            outcomes.into_iter().for_each(|(applied, reply)| drop(reply.send(applied)));
            drop(numbering);
            writer.index();
            drop(indexing);
            Ok(())
        }));
    }
}
