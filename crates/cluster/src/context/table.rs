//! The contexts that one node holds pins for.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use engine::{Checkpoint, CheckpointId};
use model::{ContextId, Kind, ShardId, State, memory};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{Context, ContextKind, ContextStats, Which};
use crate::Result;

/// What the requests of a node's contexts may take together. One that is larger is open alone.
const REQUEST_BYTES: usize = 256 << 20;

/// A context, as a node needs it to hold a pin.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pin {
    pub(super) context: Context,
    /// The time that it has left, if it is open already. The limit refuses only new contexts.
    pub(super) remaining: Option<Duration>,
}

pub(super) struct Entry {
    pub(super) context: Context,
    pub(super) expires: Instant,
    /// By ascending shard.
    pub(super) checkpoints: Vec<(ShardId, Arc<Checkpoint>)>,
}

#[derive(Default)]
pub(crate) struct Contexts(Mutex<Table>);

#[derive(Default)]
struct Table {
    entries: HashMap<ContextId, Entry>,
    /// For each [`ContextKind`].
    stats: [ContextStats; 2],
    request_bytes: usize,
}

impl Contexts {
    /// Adds a context's pin on a shard. Its first pin on this node takes a slot.
    pub(crate) fn pin(&self, state: &State, pin: Pin, checkpoint: Option<(ShardId, Arc<Checkpoint>)>) -> Result<()> {
        let Pin { context, remaining } = pin;
        let Table { entries, stats, request_bytes } = &mut *self.0.lock();
        if !entries.contains_key(&context.id) {
            let (open, (setting, limit)) = (&mut stats[context.kind as usize].open, context.kind.limit(state));
            if remaining.is_none() && *open >= limit {
                return Err(Kind::Rejected.because(format_args!(
                    "Trying to create too many {} contexts. Must be less than or equal to: [{limit}]. This limit can \
                     be set by changing the [{setting}] setting.",
                    context.kind
                )));
            }
            let (bytes, budget) = (*request_bytes + context.request.len(), memory::scaled(REQUEST_BYTES));
            if remaining.is_none() && !entries.is_empty() && bytes > budget {
                return Err(Kind::Rejected.because(format_args!(
                    "the requests of this node's scrolls and points in time would pass the {} MB that \
                     [--memory-limit] leaves them; clear those that are no longer needed",
                    budget >> 20
                )));
            }
            (*open, *request_bytes) = (*open + 1, bytes);
        }
        let expires = Instant::now() + remaining.unwrap_or(context.keep_alive);
        let entry = entries.entry(context.id).or_insert(Entry { context, expires, checkpoints: Vec::new() });
        if let Some((shard, checkpoint)) = checkpoint {
            match entry.place_of(shard) {
                Ok(place) => entry.checkpoints[place].1 = checkpoint,
                Err(place) => entry.checkpoints.insert(place, (shard, checkpoint)),
            }
        }
        Ok(())
    }

    /// The pins to pass on to another copy of a shard, by checkpoint.
    pub(crate) fn pins_on(&self, shard: ShardId) -> Vec<(Arc<Checkpoint>, Vec<Pin>)> {
        let mut pins = BTreeMap::<CheckpointId, (_, Vec<_>)>::new();
        self.for_each(|entry| {
            if let Some(checkpoint) = entry.checkpoint(shard) {
                let remaining = Some(entry.expires.duration_since(Instant::now()));
                let (_, pins) = pins.entry(checkpoint.id()).or_insert_with(|| (Arc::clone(checkpoint), Vec::new()));
                pins.push(Pin { context: entry.context.clone(), remaining });
            }
        });
        pins.into_values().collect()
    }

    pub(crate) fn has(&self, pin: &Pin, shard: ShardId) -> bool {
        self.checkpoint(pin.context.id, shard).is_some()
    }

    pub(super) fn for_each(&self, visit: impl FnMut(&Entry)) {
        self.0.lock().entries.values().for_each(visit);
    }

    fn with_live<T>(&self, id: ContextId, use_it: impl FnOnce(&mut Entry) -> Option<T>) -> Option<T> {
        self.0.lock().entries.get_mut(&id).filter(|entry| entry.expires > Instant::now()).and_then(use_it)
    }

    pub(super) fn get(&self, id: ContextId) -> Option<Context> {
        self.with_live(id, |entry| Some(entry.context.clone()))
    }

    pub(super) fn checkpoint(&self, id: ContextId, shard: ShardId) -> Option<Arc<Checkpoint>> {
        self.with_live(id, |entry| entry.checkpoint(shard).cloned())
    }

    pub(super) fn renew(&self, id: ContextId, keep_alive: Option<Duration>) {
        self.with_live(id, |Entry { context, expires, .. }| {
            context.keep_alive = match (keep_alive, context.kind) {
                (None, _) => context.keep_alive,
                (Some(asked), ContextKind::Scroll) => asked,
                // Several clients may share it, and each counts on the time that it asked for.
                (Some(asked), ContextKind::PointInTime) => asked.max(context.keep_alive),
            };
            *expires = Instant::now() + context.keep_alive;
            Some(())
        });
    }

    /// Returns those that were open.
    pub(super) fn close(&self, which: Which) -> Vec<ContextId> {
        let Table { entries, stats, request_bytes } = &mut *self.0.lock();
        let closed: Vec<_> = match which {
            Which::These(ids) => ids.iter().filter_map(|id| entries.remove_entry(id)).collect(),
            Which::All(kind) => entries.extract_if(|_, entry| entry.context.kind == kind).collect(),
        };
        for (_, entry) in &closed {
            let stats = &mut stats[entry.context.kind as usize];
            (stats.open, stats.cleared_total) = (stats.open - 1, stats.cleared_total + 1);
            *request_bytes -= entry.context.request.len();
        }
        closed.into_iter().map(|(id, _)| id).collect()
    }

    /// Closes the contexts that have expired, and those on an index that is deleted.
    pub(super) fn expire(&self, state: &State) {
        let (Table { entries, stats, request_bytes }, now) = (&mut *self.0.lock(), Instant::now());
        let is_deleted = |(shard, _): &(ShardId, _)| state.catalog.tombstones.contains(&shard.index);
        for (_, entry) in entries.extract_if(|_, it| it.expires <= now || it.checkpoints.iter().any(is_deleted)) {
            let stats = &mut stats[entry.context.kind as usize];
            stats.open -= 1;
            *request_bytes -= entry.context.request.len();
            *if entry.expires <= now { &mut stats.expired_total } else { &mut stats.cleared_total } += 1;
        }
    }

    pub(super) fn with_stats<T>(&self, kind: ContextKind, use_them: impl FnOnce(&mut ContextStats) -> T) -> T {
        use_them(&mut self.0.lock().stats[kind as usize])
    }
}

impl Entry {
    fn place_of(&self, shard: ShardId) -> std::result::Result<usize, usize> {
        self.checkpoints.binary_search_by_key(&shard, |(shard, _)| *shard)
    }

    fn checkpoint(&self, shard: ShardId) -> Option<&Arc<Checkpoint>> {
        Some(&self.checkpoints[self.place_of(shard).ok()?].1)
    }
}
