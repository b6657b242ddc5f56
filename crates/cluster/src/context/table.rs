//! The contexts that one node holds pins for.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use bytes::Bytes;
use engine::Checkpoint;
use model::{ContextId, Kind, ShardId, State};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::Result;

/// A context, as a node needs it to hold a pin.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pin {
    pub(super) context: ContextId,
    pub(super) keep_alive: Duration,
    pub(super) request: Bytes,
    /// The time that it has left, if it is open already. The limit refuses only new contexts.
    pub(super) remaining: Option<Duration>,
}

struct Context {
    keep_alive: Duration,
    expires: Instant,
    request: Bytes,
    checkpoints: BTreeMap<ShardId, Arc<Checkpoint>>,
}

#[derive(Default)]
pub(crate) struct Contexts {
    open: Mutex<HashMap<ContextId, Context>>,
    pub(super) opened: AtomicU64,
    pub(super) rejected: AtomicU64,
    pub(super) expired: AtomicU64,
}

impl Contexts {
    /// Adds a context's pin on a shard. Its first pin on this node takes a slot.
    pub(crate) fn pin(&self, state: &State, pin: Pin, checkpoint: Option<(ShardId, Arc<Checkpoint>)>) -> Result<()> {
        let limit = state.cluster.settings.max_open_scroll_context();
        let mut open = self.open.lock();
        if pin.remaining.is_none() && open.len() >= limit as usize && !open.contains_key(&pin.context) {
            return Err(Kind::Rejected.because(format_args!(
                "Trying to create too many scroll contexts. Must be less than or equal to: [{limit}]. This limit can \
                 be set by changing the [search.max_open_scroll_context] setting."
            )));
        }
        let expires = Instant::now() + pin.remaining.unwrap_or(pin.keep_alive);
        let new =
            || Context { keep_alive: pin.keep_alive, expires, request: pin.request, checkpoints: BTreeMap::new() };
        open.entry(pin.context).or_insert_with(new).checkpoints.extend(checkpoint);
        Ok(())
    }

    /// The pins to pass on to another copy of a shard.
    pub(crate) fn pins_on(&self, shard: ShardId) -> Vec<(Pin, Arc<Checkpoint>)> {
        let open = self.open.lock();
        let pins = open.iter().filter_map(|(&context, Context { keep_alive, expires, request, checkpoints })| {
            let remaining = Some(expires.duration_since(Instant::now()));
            let pin = Pin { context, keep_alive: *keep_alive, request: request.clone(), remaining };
            Some((pin, Arc::clone(checkpoints.get(&shard)?)))
        });
        pins.collect()
    }

    fn with_live<T>(&self, id: ContextId, use_it: impl FnOnce(&mut Context) -> Option<T>) -> Option<T> {
        self.open.lock().get_mut(&id).filter(|context| context.expires > Instant::now()).and_then(use_it)
    }

    pub(super) fn request(&self, id: ContextId) -> Option<Bytes> {
        self.with_live(id, |context| Some(context.request.clone()))
    }

    pub(super) fn checkpoint(&self, id: ContextId, shard: ShardId) -> Option<Arc<Checkpoint>> {
        self.with_live(id, |context| context.checkpoints.get(&shard).cloned())
    }

    pub(super) fn renew(&self, id: ContextId, keep_alive: Option<Duration>) {
        self.with_live(id, |context| {
            context.keep_alive = keep_alive.unwrap_or(context.keep_alive);
            context.expires = Instant::now() + context.keep_alive;
            Some(())
        });
    }

    /// Closes some contexts or all, and returns those that were open.
    pub(super) fn close(&self, ids: Option<Vec<ContextId>>) -> Vec<ContextId> {
        let mut open = self.open.lock();
        let ids = ids.unwrap_or_else(|| open.keys().copied().collect());
        ids.into_iter().filter(|id| open.remove(id).is_some()).collect()
    }

    /// Closes the contexts that have expired, and counts them, and those on an index that is deleted.
    pub(super) fn expire(&self, state: &State) -> usize {
        let (mut open, now) = (self.open.lock(), Instant::now());
        open.retain(|_, context| {
            !context.checkpoints.keys().any(|shard| state.catalog.tombstones.contains(&shard.index))
        });
        open.extract_if(|_, context| context.expires <= now).count()
    }

    pub(super) fn len(&self) -> usize {
        self.open.lock().len()
    }

    /// Each pinned checkpoint once.
    pub(super) fn pinned(&self) -> BTreeMap<(ShardId, engine::CheckpointId), Arc<Checkpoint>> {
        let open = self.open.lock();
        let pins = open.values().flat_map(|context| &context.checkpoints);
        pins.map(|(&shard, checkpoint)| ((shard, checkpoint.id()), Arc::clone(checkpoint))).collect()
    }
}
