//! Contexts: a *pin* on one checkpoint of each of some shards, with the request that reads them.
//!
//! A pin only keeps files. The primary chooses the checkpoint and passes the pin on, so that a position in it
//! means the same on every copy.

mod table;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use engine::Checkpoint;
use futures::future::join_all;
use model::{ContextId, Failure, Kind, ShardId};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

pub(crate) use self::table::{Contexts, Pin};
use crate::copy::Copies;
use crate::local::Local;
use crate::routing::{self, Address};
use crate::transport::call;
use crate::{Cluster, Result};

const EXPIRY_INTERVAL: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(5);

/// The contexts of one node.
#[derive(Clone, Copy, Debug)]
pub struct ContextStats {
    /// Those that it holds a pin for.
    pub open: u64,
    pub limit: u64,
    /// Those that were opened through it.
    pub opened_total: u64,
    /// Those that were asked for through it, and refused by any node's limit.
    pub rejected_total: u64,
    pub expired_total: u64,
    /// The size of the segments that only pins still keep.
    pub pinned_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct PinShard(Address, Pin);

#[derive(Clone, Serialize, Deserialize)]
struct Recall(ContextId);

#[derive(Clone, Serialize, Deserialize)]
struct Renew(ContextId, Option<Duration>);

#[derive(Clone, Serialize, Deserialize)]
struct Close(Option<Vec<ContextId>>);

call!(PinShard -> (), Recall -> Option<Bytes>, Renew -> (), Close -> Vec<ContextId>);

pub(crate) fn serve(copies: &Arc<Copies>) {
    let (local, transport) = (&copies.local, &copies.local.transport);
    transport.serve_with(copies, |copies, PinShard(to, pin)| async move { copies.primary(to).await?.pin(pin).await });
    transport.serve_with(local, |local, Recall(id)| async move { Ok(local.contexts.request(id)) });
    transport.serve_with(local, |local, Renew(id, keep_alive)| async move {
        local.contexts.renew(id, keep_alive);
        Ok(())
    });
    transport.serve_with(local, |local, Close(ids)| async move { Ok(local.contexts.close(ids)) });
}

pub(crate) async fn expire(local: Arc<Local>) {
    loop {
        sleep(EXPIRY_INTERVAL).await;
        local.contexts.expired.fetch_add(local.contexts.expire(&local.state()) as u64, Ordering::Relaxed);
    }
}

fn missing(id: ContextId) -> Failure {
    Kind::ContextMissing.because(format_args!("No search context found for id [{id}]"))
}

impl Cluster {
    /// Pins what searches see of each shard now. If any node's limit refuses it, nothing stays pinned.
    pub async fn open_context(
        &self,
        id: ContextId,
        shards: &[ShardId],
        keep_alive: Duration,
        request: Bytes,
    ) -> Result<()> {
        let (local, deadline) = (&self.local, Instant::now() + routing::PATIENCE);
        let pin = Pin { context: id, keep_alive, request, remaining: None };
        let pinned = if shards.is_empty() {
            local.contexts.pin(&local.state(), pin, None)
        } else {
            let pin_shard =
                |&shard| routing::call_primary(local, shard, deadline, |to, _, _| PinShard(to, pin.clone()));
            join_all(shards.iter().map(pin_shard).collect::<Vec<_>>()).await.into_iter().collect()
        };
        match &pinned {
            Ok(()) => drop(local.contexts.opened.fetch_add(1, Ordering::Relaxed)),
            Err(failure) => {
                local.contexts.rejected.fetch_add(u64::from(failure.kind == Kind::Rejected), Ordering::Relaxed);
                self.close_contexts(Some(vec![id])).await;
            }
        }
        pinned
    }

    /// The request that a context was opened with, from whichever node holds it.
    pub async fn context_request(&self, id: ContextId) -> Result<Bytes> {
        if let Some(request) = self.local.contexts.request(id) {
            return Ok(request);
        }
        let replies = self.local.transport.broadcast(Recall(id), PATIENCE).await;
        replies.into_iter().find_map(|(_, request)| request.ok()?).ok_or_else(|| missing(id))
    }

    /// This node's pin of a context on a shard. After [`Kind::ContextMissing`], try the next reader.
    pub fn pinned(&self, id: ContextId, shard: ShardId) -> Result<Arc<Checkpoint>> {
        self.local.contexts.checkpoint(id, shard).ok_or_else(|| missing(id))
    }

    /// Restarts a context's keep-alive on every node, with a new length if one is given. It does not wait for them.
    pub fn renew_context(&self, id: ContextId, keep_alive: Option<Duration>) {
        self.local.contexts.renew(id, keep_alive);
        if !self.local.is_alone() {
            let transport = self.local.transport.clone();
            self.local.tasks.spawn(async move { drop(transport.broadcast(Renew(id, keep_alive), PATIENCE).await) });
        }
    }

    /// Closes some contexts or all, and returns those that were open.
    pub async fn close_contexts(&self, ids: Option<Vec<ContextId>>) -> Vec<ContextId> {
        let replies = self.local.transport.broadcast(Close(ids), PATIENCE).await;
        let closed: BTreeSet<_> = replies.into_iter().filter_map(|(_, closed)| closed.ok()).flatten().collect();
        closed.into_iter().collect()
    }

    pub fn context_stats(&self) -> ContextStats {
        let contexts = &self.local.contexts;
        let files =
            |checkpoint: Arc<Checkpoint>| checkpoint.segments().iter().map(|view| view.file()).collect::<Vec<_>>();
        let mut pinned: HashSet<_> = contexts.pinned().into_values().flat_map(files).collect();
        for file in self.copies.all().iter().filter_map(|copy| Some(copy.store().ok()?.shown())).flat_map(files) {
            pinned.remove(&file);
        }
        ContextStats {
            open: contexts.len() as u64,
            limit: self.state().cluster.settings.max_open_scroll_context().into(),
            opened_total: contexts.opened.load(Ordering::Relaxed),
            rejected_total: contexts.rejected.load(Ordering::Relaxed),
            expired_total: contexts.expired.load(Ordering::Relaxed),
            pinned_bytes: pinned.iter().map(|file| file.bytes).sum(),
        }
    }
}
