//! A primary's work for one other copy: feeding it the log and the checkpoints, and keeping its place in the
//! in-sync set true.
//!
//! Catching up and keeping up are the same loop, which reads the log from wherever the copy has got to. With one
//! call in flight at a time, batches that arrive meanwhile share the next call and its fsync.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use engine::Checkpoint;
use model::{CopyId, NodeId};
use tokio::time::{Instant, sleep, timeout};

use super::Primary;
use super::progress::{self, Move};
use crate::copy::replica::{APPEND_BYTES, Align, Append, Install, Link, Purpose, STEP_TIMEOUT, recover_pins};
use crate::routing::Address;
use crate::{Call, Result};

/// How long a copy whose node is up may fail before the shard goes on without it.
const FAILURE_GRACE: Duration = Duration::from_secs(5);
/// How many pins one message passes on.
const PIN_BATCH: usize = 1000;
const RETRY_PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(super) struct Follower {
    pub(super) primary: Arc<Primary>,
    pub(super) copy: CopyId,
    pub(super) node: NodeId,
}

impl Follower {
    /// Runs for as long as the copy is assigned. `in_sync` is what the record says of it now.
    pub(super) async fn run(self, in_sync: bool) {
        let Self { primary, copy, .. } = &self;
        self.update(|follower| follower.is_awaited = in_sync);
        // A copy's id is never assigned again, so no swap can bring it back into the set.
        let unassigned = primary
            .copy
            .local
            .records
            .until(|state| primary.record(state).is_some_and(|shard| shard.copy(*copy).is_none()).then_some(()));
        tokio::select! {
            biased;
            () = unassigned => {}
            () = self.feed() => unreachable!("it never ends"),
            () = self.keep_place(in_sync) => unreachable!("it never ends"),
            () = self.recover_pins(), if in_sync => unreachable!("it never ends"),
        }
        primary.update(|progress| {
            progress.set_awaited(*copy, false);
            progress.followers.remove(copy);
        });
    }

    /// Tries once, and never ends.
    async fn recover_pins(&self) {
        if let Err(failure) = recover_pins(&self.primary.copy, self.node, self.link()).await {
            tracing::debug!(shard = %self.primary.copy.shard, copy = %self.copy, "cannot take its pins: {failure}");
        }
        std::future::pending().await
    }

    pub(super) fn link(&self) -> Link {
        let own = &self.primary.copy;
        Link {
            to: Address { shard: own.shard, copy: self.copy },
            term: self.primary.term,
            primary: (own.local.id, own.id),
        }
    }

    fn update(&self, change: impl FnOnce(&mut progress::Follower)) {
        self.primary.update(|progress| change(progress.followers.entry(self.copy).or_default()));
    }

    fn read<T>(&self, read: impl FnOnce(&progress::Follower) -> T) -> T {
        read(&self.primary.progress.borrow().followers[&self.copy])
    }

    async fn step<C: Call>(&self, call: C) -> Result<C::Reply> {
        self.primary.copy.local.transport.call_within(self.node, call, STEP_TIMEOUT).await
    }

    /// Has no time-out of its own, since the copy may have much to fetch; each of its fetches has one.
    pub(super) async fn install(&self, checkpoint: &Checkpoint, purpose: Purpose) -> Result<()> {
        self.primary.copy.local.transport.call(self.node, Install(self.link(), checkpoint.manifest(), purpose)).await
    }

    /// Aligns the copy and feeds it, and starts over after each failure and each time that it asks to be aligned.
    async fn feed(&self) {
        let mut failing_since = None;
        loop {
            self.update(|follower| {
                (follower.has_caught_up, follower.has_segments, follower.shown) = (false, false, None)
            });
            let before = self.read(|follower| follower.greetings);
            let greeted = |since| self.primary.until(move |progress| progress.followers[&self.copy].greetings > since);
            let failure = match self.step(Align(self.link(), self.primary.terms.clone())).await {
                Err(failure) => failure,
                Ok(end) => tokio::select! {
                    biased;
                    Err(failure) = self.feed_log(end) => failure,
                    Err(failure) = self.feed_shown() => failure,
                    Err(failure) = self.feed_persisted() => failure,
                    () = self.note_recovery(&mut failing_since) => unreachable!("it never ends"),
                    _ = greeted(self.read(|follower| follower.greetings)) => continue,
                },
            };
            self.primary.update(|progress| progress.leave_behind(self.copy));
            let is_broken = failing_since.get_or_insert_with(Instant::now).elapsed() > FAILURE_GRACE;
            if is_broken && !self.read(|follower| follower.is_broken) {
                tracing::warn!(shard = %self.primary.copy.shard, copy = %self.copy, "cannot replicate: {failure}");
                self.update(|follower| follower.is_broken = true);
            }
            drop(timeout(if is_broken { FAILURE_GRACE } else { RETRY_PAUSE }, greeted(before)).await);
        }
    }

    async fn note_recovery(&self, failing_since: &mut Option<Instant>) {
        drop(self.primary.until(|progress| progress.followers[&self.copy].is_current()).await);
        *failing_since = None;
        self.update(|follower| follower.is_broken = false);
        std::future::pending().await
    }

    async fn feed_log(&self, mut end: u64) -> Result<Infallible> {
        let primary = &self.primary;
        loop {
            let (appended, round) = primary.read(|progress| (progress.appended, progress.round));
            let batches = if end < appended {
                primary.read_log(move |store| store.log().read(end, APPEND_BYTES)).await?
            } else {
                Some(Vec::new())
            };
            if batches.is_none() {
                self.persist().await?;
            }
            end = self.step(Append(self.link(), batches.unwrap_or_default())).await?;
            self.update(|follower| {
                (follower.durable, follower.round) = (Some(end), round);
                follower.has_caught_up |= end >= appended;
            });
            primary.until(|progress| progress.appended > end || progress.round > round).await?;
        }
    }

    async fn feed_shown(&self) -> Result<Infallible> {
        let primary = &self.primary;
        primary.until(|progress| progress.shown.is_some()).await?;
        let mut shown = self.show().await?;
        // From here on new pins are passed on as they are made. Without the older ones, the copy cannot replace another.
        self.update(|follower| follower.has_segments = true);
        for (checkpoint, pins) in primary.copy.local.contexts.pins_on(primary.copy.shard) {
            for pins in pins.chunks(PIN_BATCH) {
                self.install(&checkpoint, Purpose::Pin(pins.to_vec())).await?;
            }
        }
        loop {
            self.update(|follower| follower.shown = shown);
            primary.until(|progress| progress.shown > shown).await?;
            shown = self.show().await?;
        }
    }

    async fn show(&self) -> Result<Option<engine::CheckpointId>> {
        let checkpoint = self.primary.store.shown();
        self.install(&checkpoint, Purpose::Show).await.map(|()| Some(checkpoint.id()))
    }

    async fn feed_persisted(&self) -> Result<Infallible> {
        loop {
            let flushes = self.primary.read(|progress| progress.flushes);
            self.persist().await?;
            self.update(|follower| follower.flushes = flushes);
            self.primary.until(|progress| progress.flushes > flushes).await?;
        }
    }

    async fn persist(&self) -> Result<()> {
        let kept = self.primary.retention.lock().kept(Instant::now());
        self.install(&self.primary.store.durable(), Purpose::Persist(kept)).await
    }

    /// Swaps the copy into the in-sync set when it has caught up, and out of it when it cannot keep up.
    async fn keep_place(&self, in_sync: bool) {
        let (primary, local) = (&self.primary, &self.primary.copy.local);
        let (mut states, mut progress) = (local.records.watch(), primary.progress.subscribe());
        let (mut recorded, mut was_available) = (Some(in_sync), true);
        loop {
            let state = Arc::clone(&states.borrow_and_update());
            let assigned = primary.record(&state).and_then(|shard| shard.copy(self.copy));
            let is_available = assigned.is_some_and(|copy| copy.is_available(&state.cluster));
            if !std::mem::replace(&mut was_available, is_available) && is_available {
                // While the shard was idle, it may have restarted unnoticed and lost the pins. So it is fed anew.
                self.update(|follower| (follower.shown, follower.greetings) = (None, follower.greetings + 1));
            }
            let next = progress.borrow_and_update().next_move(self.copy, is_available, recorded);
            match next.filter(|_| assigned.is_some() && state.cluster.is_up(local.id)) {
                Some(Move::Await(is_awaited)) => primary.update(|progress| progress.set_awaited(self.copy, is_awaited)),
                Some(Move::Record(in_sync)) => recorded = self.record(in_sync).await,
                None => tokio::select! {
                    biased;
                    _ = states.changed() => {}
                    _ = progress.changed() => {}
                },
            }
        }
    }

    /// What the record says of the copy after the swap, if that is known.
    async fn record(&self, in_sync: bool) -> Option<bool> {
        let (own, term) = (&self.primary.copy, self.primary.term);
        match own
            .local
            .records
            .change_shard(own.shard, |shard| shard.set_in_sync(own.id, term, self.copy, in_sync))
            .await
        {
            Ok(true) => {
                tracing::debug!(shard = %own.shard, copy = %self.copy, in_sync, "changed the in-sync set");
                return Some(in_sync);
            }
            // The term is over or the copy is unassigned, and the state now says so.
            Ok(false) => {}
            Err(failure) => tracing::warn!(shard = %own.shard, "cannot change the in-sync set: {failure}"),
        }
        sleep(RETRY_PAUSE).await;
        None
    }
}
