//! Contexts: a *pin* on one checkpoint of each of some shards, with the request that reads them.
//!
//! A pin only keeps files. The primary chooses the checkpoint and passes the pin on, so that a position in it
//! means the same on every copy.

mod report;
mod table;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use engine::Checkpoint;
use futures::future::join_all;
use model::{ContextId, Failure, Kind, ShardId, State};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

pub use self::report::{ContextReport, ContextStats};
pub(crate) use self::table::{Contexts, Pin};
use crate::copy::Copies;
use crate::local::Local;
use crate::routing::{self, Address};
use crate::transport::call;
use crate::{Cluster, Result};

const EXPIRY_INTERVAL: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Context {
    pub id: ContextId,
    pub kind: ContextKind,
    /// Since the Unix epoch.
    pub opened_ms: u64,
    pub keep_alive: Duration,
    /// Only its opener reads it.
    pub request: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ContextKind {
    Scroll,
    PointInTime,
}

/// Some contexts.
#[derive(Clone, Serialize, Deserialize)]
pub enum Which {
    These(Vec<ContextId>),
    All(ContextKind),
}

impl ContextKind {
    /// The setting that says how many a node may hold pins for, and its value.
    fn limit(self, state: &State) -> (&'static str, u64) {
        let settings = &state.cluster.settings;
        match self {
            Self::Scroll => ("search.max_open_scroll_context", settings.max_open_scroll_context().into()),
            Self::PointInTime => ("search.max_open_pit_context", settings.max_open_pit_context().into()),
        }
    }
}

impl fmt::Display for ContextKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Scroll { "scroll" } else { "pit" })
    }
}

#[derive(Serialize, Deserialize)]
struct PinShard(Address, Pin);

#[derive(Clone, Serialize, Deserialize)]
struct Recall(ContextId);

#[derive(Clone, Serialize, Deserialize)]
struct Renew(ContextId, Option<Duration>);

#[derive(Clone, Serialize, Deserialize)]
struct Close(Which);

call!(PinShard -> (), Recall -> Option<Context>, Renew -> (), Close -> Vec<ContextId>);

pub(crate) fn serve(copies: &Arc<Copies>) {
    let (local, transport) = (&copies.local, &copies.local.transport);
    transport.serve_with(copies, |copies, PinShard(to, pin)| async move { copies.primary(to).await?.pin(pin).await });
    transport.serve_with(copies, |copies, report::ListContexts| async move { Ok(report::list(&copies)) });
    transport.serve_with(local, |local, Recall(id)| async move { Ok(local.contexts.get(id)) });
    transport.serve_with(local, |local, Renew(id, keep_alive)| async move {
        local.contexts.renew(id, keep_alive);
        Ok(())
    });
    transport.serve_with(local, |local, Close(which)| async move { Ok(local.contexts.close(which)) });
}

pub(crate) async fn expire(local: Arc<Local>) {
    loop {
        sleep(EXPIRY_INTERVAL).await;
        local.contexts.expire(&local.state());
    }
}

impl Context {
    pub fn missing(id: ContextId) -> Failure {
        Kind::ContextMissing.because(format_args!("No search context found for id [{id}]"))
    }
}

impl Cluster {
    /// Pins what searches see of each shard now. If any node's limit refuses it, nothing stays pinned.
    pub async fn open_context(&self, context: Context, shards: &[ShardId]) -> Result<()> {
        let (local, deadline) = (&self.local, Instant::now() + routing::PATIENCE);
        let (id, kind, pin) = (context.id, context.kind, Pin { context, remaining: None });
        let pinned = if shards.is_empty() {
            local.contexts.pin(&local.state(), pin, None)
        } else {
            let pin_shard =
                |&shard| routing::call_primary(local, shard, deadline, |to, _, _| PinShard(to, pin.clone()));
            join_all(shards.iter().map(pin_shard).collect::<Vec<_>>()).await.into_iter().collect()
        };
        local.contexts.with_stats(kind, |stats| match &pinned {
            Ok(()) => stats.opened_total += 1,
            Err(failure) => stats.rejected_total += u64::from(failure.kind == Kind::Rejected),
        });
        if pinned.is_err() {
            self.close_contexts(Which::These(vec![id])).await;
        }
        pinned
    }

    /// An open context, from whichever node holds it.
    pub async fn context(&self, kind: ContextKind, id: ContextId) -> Result<Context> {
        let mut context = self.local.contexts.get(id);
        if context.is_none() {
            let replies = self.local.transport.broadcast(Recall(id), PATIENCE).await;
            context = replies.into_iter().find_map(|(_, context)| context.ok()?);
        }
        context.filter(|context| context.kind == kind).ok_or_else(|| Context::missing(id))
    }

    /// This node's pin of a context on a shard. After [`Kind::ContextMissing`], try the next reader.
    pub fn pinned(&self, id: ContextId, shard: ShardId) -> Result<Arc<Checkpoint>> {
        self.local.contexts.checkpoint(id, shard).ok_or_else(|| Context::missing(id))
    }

    /// Restarts a context's keep-alive on every node, with a new length if one is given. It does not wait for them.
    pub fn renew_context(&self, id: ContextId, keep_alive: Option<Duration>) {
        self.local.contexts.renew(id, keep_alive);
        if !self.local.is_alone() {
            let transport = self.local.transport.clone();
            self.local.tasks.spawn(async move { drop(transport.broadcast(Renew(id, keep_alive), PATIENCE).await) });
        }
    }

    /// Returns those that were open.
    pub async fn close_contexts(&self, which: Which) -> Vec<ContextId> {
        let replies = self.local.transport.broadcast(Close(which), PATIENCE).await;
        let closed: BTreeSet<_> = replies.into_iter().filter_map(|(_, closed)| closed.ok()).flatten().collect();
        closed.into_iter().collect()
    }
}
