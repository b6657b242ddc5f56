//! Takes a request for a shard to the copy that must serve it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use engine::{Attempt, Checkpoint, Condition, Found, Write};
use model::{CopyId, Failure, Kind, NodeId, ShardId, State, Term};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout, timeout_at};

use crate::copy::Copies;
use crate::local::Local;
use crate::transport::call;
use crate::{Call, Cluster, Committed, Maintenance, Refresh, Result, space, unavailable};

/// How long a request without a time-out of its own waits for a primary.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);
/// How long after its first sending a request may be sent again.
pub(crate) const RETRY_WINDOW: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// A shard copy, as the receiver of a message. A node ignores a message for a copy that it does not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Address {
    pub(crate) shard: ShardId,
    pub(crate) copy: CopyId,
}

#[derive(Serialize, Deserialize)]
struct Apply {
    to: Address,
    /// No other term takes it. A call that was held up for long could otherwise arrive when its retry has been
    /// applied, and has left the log.
    term: Term,
    writes: Arc<[Write]>,
    attempt: Attempt,
    /// How long ago the first attempt was sent.
    age: Duration,
    refresh: Refresh,
}

#[derive(Serialize, Deserialize)]
struct Get {
    to: Address,
    id: String,
    realtime: bool,
}

#[derive(Serialize, Deserialize)]
struct Maintain {
    to: Address,
    task: Maintenance,
}

call!(Apply -> Committed, Get -> Option<Found>, Maintain -> u32);

pub(crate) fn serve(copies: &Arc<Copies>) {
    let transport = &copies.local.transport;
    transport.serve_with(copies, |copies, Apply { to, term, writes, attempt, age, refresh }| async move {
        let primary = copies.primary(to).await?;
        if primary.term() != term {
            return Err(unavailable(format_args!("the copy is not the primary of term {term}")));
        }
        let arrived = Instant::now();
        let write = async {
            // A generated id is recognised without the log.
            let needs_log = attempt.is_retry && writes.iter().any(|it| it.condition != Condition::GeneratedId);
            if needs_log && !primary.recalls(age + arrived.elapsed()) {
                let lost = unavailable("the write may have happened: its reply was lost, and has left the shard's log");
                return Ok(Committed { results: vec![Err(lost); writes.len()], sources: Vec::new(), copies: 0 });
            }
            primary.write(writes, attempt, refresh, &copies).await
        };
        primary.sendings.run(attempt, age, write).await
    });
    transport.serve_with(copies, |copies, Get { to, id, realtime }| async move {
        let (copy, started) = (copies.at(to)?, Instant::now());
        let found = copies.primary(to).await?.get(id, realtime).await?;
        copy.meter.note_get(found.is_some(), started.elapsed());
        Ok(found)
    });
    transport.serve_with(copies, |copies, Maintain { to, task }| async move {
        copies.primary(to).await?.maintain(task).await
    });
}

/// The primary of one term.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Leader {
    pub(crate) node: NodeId,
    pub(crate) address: Address,
    term: Term,
}

/// `None` while the shard has no primary to call.
pub(crate) fn leader(local: &Local, state: &State, id: ShardId) -> Result<Option<Leader>> {
    let shard = state.shard(id).ok_or_else(|| Failure::no_such_index(id.index))?;
    let primary = shard.primary_copy().filter(|copy| {
        shard.term > shard.blank_term
            && copy.failure.is_none()
            && (copy.node == local.id || state.cluster.is_up(copy.node))
    });
    Ok(primary.map(|copy| Leader { node: copy.node, address: Address { shard: id, copy: copy.id }, term: shard.term }))
}

async fn await_leader(local: &Local, shard: ShardId, deadline: Instant) -> Result<Leader> {
    let found = local.records.until(|state| leader(local, state, shard).transpose());
    timeout_at(deadline, found).await.unwrap_or_else(|_| {
        let name = local.state().index(shard.index).map_or_else(|| shard.index.to_string(), |index| index.name.clone());
        Err(unavailable(format_args!("[{name}][{}] primary shard is not active", shard.number)))
    })
}

/// Calls a shard's primary, and calls again through failovers until `deadline`. `call` is told the term, and if it
/// is a retry.
pub(crate) async fn call_primary<C: Call>(
    local: &Local,
    shard: ShardId,
    mut deadline: Instant,
    call: impl Fn(Address, Term, bool) -> C,
) -> Result<C::Reply> {
    let mut is_retry = false;
    loop {
        let called = await_leader(local, shard, deadline).await?;
        deadline = deadline.min(Instant::now() + RETRY_WINDOW);
        let replaced = || {
            let is_led =
                |state: &State| state.shard(shard).is_some_and(|it| it.is_led_by(called.address.copy, called.term));
            local.records.until(move |state| (!is_led(state)).then_some(()))
        };
        let failure = tokio::select! {
            biased;
            reply = local.transport.call(called.node, call(called.address, called.term, is_retry)) => match reply {
                Err(failure) if failure.kind == Kind::Unavailable => failure,
                settled => return settled,
            },
            () = replaced() => unavailable("the shard's primary has changed"),
        };
        if Instant::now() >= deadline {
            return Err(failure);
        }
        tracing::debug!(%shard, "calling the primary again: {failure}");
        local.call_failed.notify_waiters();
        is_retry = true;
        drop(timeout(RETRY_PAUSE, replaced()).await);
    }
}

impl Cluster {
    /// Waits until each of the shards has a primary, and refuses if one of them has no room.
    pub async fn await_primaries(&self, shards: &[ShardId], deadline: Instant) -> Result<()> {
        for &shard in shards {
            let state = self.state();
            state.shard(shard).map_or(Ok(()), |shard| space::check(&self.local, &state, shard))?;
            await_leader(&self.local, shard, deadline).await?;
        }
        Ok(())
    }

    /// Applies writes to a shard in their order, and returns once they are committed.
    ///
    /// If the primary fails meanwhile they are sent to the next one, which applies none of them twice.
    pub async fn write(
        &self,
        shard: ShardId,
        writes: Vec<Write>,
        refresh: Refresh,
        deadline: Instant,
    ) -> Result<Committed> {
        let (writes, request) = (Arc::<[Write]>::from(writes), model::random::next());
        let first_sent = OnceLock::new();
        let apply = |to, term, is_retry| Apply {
            to,
            term,
            writes: Arc::clone(&writes),
            attempt: Attempt { request, is_retry },
            age: first_sent.get_or_init(Instant::now).elapsed(),
            refresh,
        };
        call_primary(&self.local, shard, deadline, apply).await
    }

    /// A document after every acknowledged write or, if not `realtime`, as searches see it.
    pub async fn get(&self, shard: ShardId, id: &str, realtime: bool) -> Result<Option<Found>> {
        call_primary(&self.local, shard, Instant::now() + PATIENCE, |to, _, _| Get { to, id: id.to_owned(), realtime })
            .await
    }

    /// Returns the number of copies that the result holds for.
    pub async fn maintain(&self, shard: ShardId, task: Maintenance) -> Result<u32> {
        call_primary(&self.local, shard, Instant::now() + PATIENCE, |to, _, _| Maintain { to, task }).await
    }

    /// Calls the node of a shard's primary. If another takes over meanwhile, the call is dropped and made there.
    pub async fn call_primary<C: Call + Clone + Sync>(&self, shard: ShardId, call: C) -> Result<C::Reply> {
        call_primary(&self.local, shard, Instant::now() + PATIENCE, |_, _, _| call.clone()).await
    }

    /// The nodes that can search a shard, in a random order so that searches use all copies. Any that has
    /// stopped answering comes last.
    pub fn readers(&self, shard: ShardId) -> Vec<NodeId> {
        let state = self.state();
        let copies = state.shard(shard).into_iter().flat_map(|shard| &shard.copies);
        let mut nodes: Vec<_> =
            copies.filter(|copy| copy.in_sync && copy.failure.is_none()).map(|copy| copy.node).collect();
        nodes.retain(|&node| node == self.local.id || state.cluster.is_up(node));
        fastrand::shuffle(&mut nodes);
        nodes.sort_by_cached_key(|&node| self.is_suspected(node));
        nodes
    }

    /// Whether a node has missed its last heartbeat, or is marked down.
    pub fn is_suspected(&self, node: NodeId) -> bool {
        !self.state().cluster.is_up(node) || self.local.peers.lock().suspected.contains(&node)
    }

    /// What a search sees of this node's copy of a shard. After [`Kind::Unavailable`], try the next reader.
    pub async fn checkpoint(&self, shard: ShardId) -> Result<Arc<Checkpoint>> {
        self.copies.of(shard)?.searchable().await
    }
}
