//! What a primary does to its shard copy.
//!
//! A batch of writes passes four stages, and batches in different stages run at once:
//!
//! 1. [`Prepared::new`] parses and analyses it, under no lock.
//! 2. [`Writer::write`] checks versions, numbers it and logs it. That is all that a reply waits for, bar the fsync.
//! 3. [`Writer::index`] adds it to the buffer, in the order of the numbers.
//! 4. [`Writer::seal`] turns the buffer into a segment, and so makes a checkpoint.
//!
//! Locks are taken in the order of the fields of [`Writer`].

mod memory;
mod merge;
mod number;
mod prepare;
mod recent;
mod request;

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use mapping::{Analysis, Analyzed};
use model::{OnPanic, Term};
use parking_lot::{Mutex, RwLock};

pub use self::memory::Memory;
use self::memory::Share;
pub use self::merge::Merge;
pub use self::number::Applied;
pub use self::prepare::{Prepared, VersionedMapping};
use self::recent::Recent;
pub use self::request::{Earlier, Request};
use crate::buffer::Buffer;
use crate::checkpoint::Summary;
use crate::log::{Batch, StoredMapping};
use crate::{Checkpoint, CheckpointId, Error, Result, ShardStore};

/// While the log is replayed, it is read in steps of this size, and the buffer is sealed when it passes the next.
const REPLAY_STEP_BYTES: usize = 4 << 20;
const REPLAY_BUFFER_BYTES: usize = 32 << 20;

/// The time, as far as the engine needs it. Both are milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub time_ms: u64,
    /// The versions of deletes before this may be forgotten.
    pub deletes_since_ms: u64,
}

pub struct Writer {
    store: Arc<ShardStore>,
    term: Term,
    memory: Memory,
    /// Held to make the next checkpoint.
    sealing: Mutex<()>,
    numbering: Mutex<Numbering>,
    buffer: Mutex<(Buffer, Share)>,
    unindexed: Mutex<VecDeque<Unindexed>>,
    /// Copies of what the locks above guard, for callers that must not wait for them.
    sealed: RwLock<Arc<Checkpoint>>,
    buffered_bytes: AtomicUsize,
    /// Whether a panic may have left logged operations out of `numbering` or the buffer. Only a replay mends that.
    is_interrupted: AtomicBool,
}

/// What version checks and gets see: every numbered operation is in `recent`, `being_sealed` or `sealed`.
struct Numbering {
    ops: u64,
    /// The mapping of the last batch.
    mapping: Option<StoredMapping>,
    recent: Recent,
    memory: Share,
    being_sealed: Option<Arc<Recent>>,
    sealed: Arc<Checkpoint>,
}

/// A logged batch, with the number in `analyzed` of each operation's document.
struct Unindexed {
    batch: Batch,
    analyzed: Analyzed,
    documents: Vec<Option<usize>>,
}

impl Writer {
    /// Takes over a copy as the primary of `term`: replays its log, and seals a first checkpoint of that term.
    pub fn open(store: Arc<ShardStore>, term: Term, memory: Memory) -> Result<Self> {
        let sealed = store.newest();
        let numbering = Numbering {
            ops: sealed.ops(),
            mapping: sealed.summary.mapping.clone(),
            recent: Recent::default(),
            memory: memory.share(),
            being_sealed: None,
            sealed: Arc::clone(&sealed),
        };
        let writer = Self {
            store,
            term,
            sealing: Mutex::new(()),
            numbering: Mutex::new(numbering),
            buffer: Mutex::new((Buffer::default(), memory.share())),
            unindexed: Mutex::default(),
            sealed: RwLock::new(sealed),
            buffered_bytes: AtomicUsize::new(0),
            is_interrupted: AtomicBool::new(false),
            memory,
        };
        if writer.sealed().ops() != writer.store.log().end() {
            writer.replay()?;
        }
        writer.seal()?;
        Ok(writer)
    }

    fn replay(&self) -> Result<()> {
        let mut mapping = self.sealed().summary.mapping.as_ref().map(prepare::decode_mapping).transpose()?;
        let mut ops = self.sealed().ops();
        while ops != self.store.log().end() {
            let batches = self.store.log().read(ops, REPLAY_STEP_BYTES)?.filter(|batches| !batches.is_empty());
            for batch in batches.ok_or_else(|| Error::damaged(format_args!("the log lacks operation {ops}")))? {
                let (preface, operations) = batch.decode()?;
                mapping = preface.mapping.as_ref().map(prepare::decode_mapping).transpose()?.or(mapping);
                let mapping = mapping.as_ref().ok_or_else(|| Error::damaged("the log lacks a mapping"))?;
                let mut analyzed = Analyzed::default();
                let mut analyze = |source, routing| match mapping.analyze(source, routing, &mut analyzed) {
                    Ok(Analysis::Complete) => Ok(analyzed.len() - 1),
                    _ => Err(Error::damaged("a logged document does not fit its mapping")),
                };
                let logged = operations.iter().map(|numbered| &numbered.operation);
                let documents = logged.map(|it| it.source.map(|source| analyze(source, it.routing)).transpose());
                let documents = documents.collect::<Result<_>>()?;
                self.numbering.lock().record(&batch, &preface, &operations);
                ops = batch.end();
                self.unindexed.lock().push_back(Unindexed { batch, analyzed, documents });
            }
            self.index();
            if self.buffered_bytes() > REPLAY_BUFFER_BYTES {
                self.seal()?;
            }
        }
        Ok(())
    }

    /// Adds every logged batch to the buffer.
    pub fn index(&self) {
        self.index_into(&mut self.buffer.lock());
    }

    fn index_into(&self, (buffer, memory): &mut (Buffer, Share)) {
        let _watch = self.watch_for_panics();
        let waiting = mem::take(&mut *self.unindexed.lock());
        for Unindexed { batch, analyzed, documents } in waiting {
            let (preface, operations) = batch.decode().expect("it was encoded or decoded before");
            for (numbered, document) in operations.iter().zip(documents) {
                let id = numbered.operation.id;
                match numbered.operation.source.zip(document) {
                    Some((source, n)) => buffer.add(id, numbered.stamp, source, &analyzed, n),
                    None => buffer.add_tombstone(id, numbered.stamp, preface.time_ms),
                }
            }
            let bytes = buffer.heap_bytes();
            memory.set(bytes);
            self.buffered_bytes.store(bytes, Ordering::Relaxed);
        }
    }

    /// To be dropped before the lock that guards the work, so that the lock's next holder knows.
    fn watch_for_panics(&self) -> OnPanic<impl FnMut()> {
        OnPanic(|| self.is_interrupted.store(true, Ordering::Relaxed))
    }

    fn check_intact(&self) -> Result<()> {
        if self.is_interrupted.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// The memory that a seal would start to free.
    pub fn buffered_bytes(&self) -> usize {
        self.buffered_bytes.load(Ordering::Relaxed)
    }

    /// The newest checkpoint. Its operations need not be committed.
    pub fn sealed(&self) -> Arc<Checkpoint> {
        Arc::clone(&self.sealed.read())
    }

    /// Makes a checkpoint of every operation that is numbered by now, while writes go on.
    ///
    /// After an error the writer seals nothing more, and must be opened again.
    pub fn seal(&self) -> Result<Arc<Checkpoint>> {
        let _turn = self.sealing.lock();
        self.index();
        let mut numbering = self.numbering.lock();
        self.check_intact()?;
        if numbering.being_sealed.is_some() {
            return Err(Error::SealFailed);
        }
        let before = Arc::clone(&numbering.sealed);
        if numbering.ops == before.ops() && before.id().term == self.term {
            return Ok(before);
        }
        let (buffer, _buffer_memory) = {
            let mut buffer = self.buffer.lock();
            self.index_into(&mut buffer);
            self.check_intact()?;
            self.buffered_bytes.store(0, Ordering::Relaxed);
            (mem::take(&mut buffer.0), self.memory.start_seal(&mut buffer.1))
        };
        let recent = Arc::new(mem::take(&mut numbering.recent));
        let _recent_memory = self.memory.start_seal(&mut numbering.memory);
        numbering.being_sealed = Some(Arc::clone(&recent));
        let (ops, mapping) = (numbering.ops, numbering.mapping.clone());
        drop(numbering);

        let mut parts = before.parts();
        if ops > before.ops() {
            parts.push((self.store.adopt(buffer.seal(&self.store.segments_dir())?), Arc::default()));
            recent.kill(&mut parts);
        }
        let summary = Summary { id: self.id_after(&before), ops, terms: self.store.log().terms_up_to(ops), mapping };
        let sealed = Checkpoint::new(summary, parts);
        let mut numbering = self.numbering.lock();
        numbering.being_sealed = None;
        self.publish(&mut numbering, &sealed);
        Ok(sealed)
    }

    fn id_after(&self, before: &Checkpoint) -> CheckpointId {
        CheckpointId { term: self.term, number: before.id().number + 1 }
    }

    fn publish(&self, numbering: &mut Numbering, checkpoint: &Arc<Checkpoint>) {
        numbering.sealed = Arc::clone(checkpoint);
        *self.sealed.write() = Arc::clone(checkpoint);
    }
}

#[cfg(test)]
mod tests;
