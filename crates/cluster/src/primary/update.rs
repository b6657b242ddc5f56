//! A batch that holds updates, which passes a primary in rounds.
//!
//! A round reads the documents under no lock, and writes each result on the condition that its document is still
//! the one that was read. An update that loses that race joins the next round. A round ends before an update would
//! depend on another write of the same round, so the writes to one id keep their order.
//!
//! An update that writes nothing still ends with its round being numbered, so its reply waits for what it has read.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use engine::{Earlier, Found, Outcome, Resolved, Update, Write, Writer, Written};
use model::{Failure, Kind};

use super::Primary;
use super::write::{BATCH_BYTES, Passage};
use crate::Result;

/// An update that loses this many races reports the conflict.
const MAX_RACES: u32 = 100;
/// Once a request has this much of one shard's documents to return, its updates that ask for more are refused.
const MAX_RETURNED_BYTES: usize = 64 << 20;

/// A write that is not decided yet.
#[derive(Clone, Copy)]
struct Waiting {
    item: u32,
    races: u32,
}

#[derive(Default)]
struct Round {
    steps: Vec<Step>,
    /// Of the steps without a result, in order.
    writes: Vec<Write>,
}

struct Step {
    waiting: Waiting,
    /// Of an update that has nothing to write.
    result: Option<Result<Written>>,
    /// The document after an update.
    source: Option<Bytes>,
}

impl Primary {
    pub(super) async fn pass_updates(self: &Arc<Self>, passage: &mut Passage, items: Range<u32>) -> Result<()> {
        let mut queue: VecDeque<_> = items.map(|item| Waiting { item, races: 0 }).collect();
        while let Some(first) = queue.front() {
            // Were all who lose a race to run again at once, all but one would lose again.
            let _in_line = if first.races > 0 { Some(self.racing.lock().await) } else { None };
            let (writer, writes) = (Arc::clone(&passage.writer), Arc::clone(&passage.writes));
            let may_return = passage.source_bytes < MAX_RETURNED_BYTES;
            let (state, id) = (self.copy.local.state(), self.copy.shard.index);
            let index = Arc::clone(state.index(id).ok_or_else(|| Failure::no_such_index(id))?);
            let now_ms = self.tasks.now_ms();
            let turn = Arc::clone(&self.copy.local.indexing_turns).acquire_owned().await;
            let read = self.read_log(move |_| {
                let _turn = turn;
                let resolve = |write: &Write, update: &_, current| write.resolve(update, current, &index.name, now_ms);
                Ok((Round::take(&mut queue, &writes, &writer, may_return, resolve)?, queue))
            });
            let round;
            (round, queue) = read.await?;

            let items: Vec<_> = round.steps.iter().filter(|it| it.result.is_none()).map(|it| it.waiting.item).collect();
            let prepared = self.prepare(round.writes.into()).await?;
            let mut results = self.number(passage, prepared, items).await?;
            for step in round.steps.into_iter().rev() {
                if let Some(again) = passage.settle(step, || results.pop().expect("each write has a result")) {
                    queue.push_front(again);
                }
            }
        }
        Ok(())
    }
}

impl Round {
    /// Takes the next writes off the queue, at least one, and resolves the updates among them.
    fn take(
        queue: &mut VecDeque<Waiting>,
        writes: &[Write],
        writer: &Writer,
        may_return: bool,
        resolve: impl Fn(&Write, &Update, Option<Found>) -> Result<Resolved>,
    ) -> Result<Self, engine::Error> {
        let (mut round, mut bytes, mut is_updated) = (Self::default(), 0, HashMap::new());
        while let Some(&waiting) = queue.front().filter(|_| bytes < BATCH_BYTES) {
            let write = &writes[waiting.item as usize];
            let is_update = write.update.is_some();
            if is_updated.insert(write.id.as_str(), is_update).is_some_and(|was_update| was_update || is_update) {
                break;
            }
            queue.pop_front();
            bytes += write.bytes();
            let resolved = match &write.update {
                None => Ok(Resolved::Write(write.clone())),
                Some(update) if update.returns_source && !may_return => Err(Kind::TooLarge.because(format_args!(
                    "the updates of one request may return at most {} MB of each shard's documents",
                    MAX_RETURNED_BYTES >> 20
                ))),
                Some(update) => {
                    let (current, _) = writer.get(&write.id)?;
                    bytes += current.as_ref().map_or(0, |found| found.source.len());
                    resolve(write, update, current)
                }
            };
            round.add(waiting, resolved);
        }
        Ok(round)
    }

    fn add(&mut self, waiting: Waiting, resolved: Result<Resolved>) {
        let (result, source) = match resolved {
            Ok(Resolved::Write(write)) => {
                let source = write.source.clone();
                self.writes.push(write);
                (None, source)
            }
            Ok(Resolved::Noop(found)) => {
                let (stamp, source) = found.map(|found| (found.stamp, found.source)).unzip();
                (Some(Ok(Written { outcome: Outcome::Noop, stamp: stamp.unwrap_or_default() })), source)
            }
            Err(failure) => (Some(Err(failure)), None),
        };
        self.steps.push(Step { waiting, result, source });
    }
}

impl Passage {
    /// Records the result of a step, unless it is an update that must run again.
    fn settle(&mut self, step: Step, numbered: impl FnOnce() -> Result<Written>) -> Option<Waiting> {
        let Step { waiting: Waiting { item, races }, result, mut source } = step;
        let was_numbered = result.is_none();
        let mut result = result.unwrap_or_else(numbered);
        let write = &self.writes[item as usize];
        if let Some(update) = &write.update {
            let fault = result.as_ref().err().map(|failure| failure.kind);
            let has_raced = was_numbered && fault == Some(Kind::VersionConflict);
            match self.request.earlier(&write.id, item) {
                Some(Earlier::Applied(written, logged)) => (result, source) = (Ok(written), logged),
                // The write that followed shows whether there was a document for this one to leave alone.
                Some(Earlier::PassedOver(next)) if has_raced || fault.is_none_or(|it| it == Kind::DocumentMissing) => {
                    let existed = matches!(next.outcome, Outcome::Updated | Outcome::Deleted);
                    result =
                        if existed { Ok(Written { outcome: Outcome::Noop, ..next }) } else { Err(write.missing()) };
                    source = None;
                }
                None if has_raced && races < MAX_RACES => return Some(Waiting { item, races: races + 1 }),
                _ => {}
            }
            if let Some(source) = source.filter(|_| update.returns_source && result.is_ok()) {
                self.source_bytes += source.len();
                self.sources.push((item, source));
            }
        }
        self.results[item as usize] = Some(result);
        None
    }
}
