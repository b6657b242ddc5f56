//! A primary's refreshes, flushes and merges, on a schedule and on request.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use engine::{Checkpoint, MergeGoal, Moment, ShardStore};
use futures::future::join_all;
use model::{Kind, State};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};

use super::Primary;
use super::progress::Progress;
use crate::Result;
use crate::copy::replica::Prefetch;

/// A shard that nobody has searched for this long stops refreshing.
pub(crate) const IDLE_AFTER: Duration = Duration::from_secs(30);
/// A shard is flushed when its log holds this much, which bounds the replay after a crash, or when writes pause.
const FLUSH_LOG_BYTES: u64 = 128 << 20;
const FLUSH_AFTER_PAUSE: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_secs(1);
/// How often a shard that nothing happens to looks for work all the same, such as tombstones that have expired.
const LONGEST_REST: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Maintenance {
    Refresh,
    Flush,
    ForceMerge {
        max_segments: Option<u32>,
        only_expunge_deletes: bool,
    },
    /// Waits until every write that began before the index's record had this counter has ended.
    Drain {
        counter: u64,
    },
}

impl Primary {
    pub(super) async fn upkeep(self: &Arc<Self>) -> Result<Infallible> {
        tokio::select! {
            biased;
            failed = self.keep_refreshing() => failed,
            failed = self.keep_sealing() => failed,
            failed = self.keep_flushing() => failed,
            failed = self.keep_merging() => failed,
        }
    }

    /// Returns the number of copies that the result holds for.
    pub(crate) async fn maintain(self: &Arc<Self>, task: Maintenance) -> Result<u32> {
        self.confirm_serving().await?;
        match task {
            Maintenance::Refresh => self.refresh().await?,
            Maintenance::Drain { counter } => self.drain(counter).await?,
            Maintenance::Flush => {
                self.flush().await?;
                let flushes = self.read(|progress| progress.flushes);
                self.request(|progress| progress.is_flushed_everywhere(flushes)).await?;
            }
            Maintenance::ForceMerge { max_segments, only_expunge_deletes } => {
                let goal = if only_expunge_deletes { MergeGoal::ExpungeDeletes } else { MergeGoal::Upkeep };
                self.flush().await?;
                self.merge_towards(max_segments.map_or(goal, MergeGoal::AtMost)).await?;
                self.await_followers().await?;
            }
        }
        Ok(self.read(|progress| progress.copies()))
    }

    /// Waits until the primary serves, and is sure of its term. One that has been replaced lacks its successor's
    /// writes, and would report success for work that leaves them out.
    async fn confirm_serving(&self) -> Result<()> {
        self.serving().await?;
        self.confirm().await?;
        Ok(())
    }

    pub(super) fn moment(&self) -> Result<Moment> {
        let (time_ms, remembered) = (self.tasks.now_ms(), self.settings(|settings| settings.gc_deletes())?);
        Ok(Moment { time_ms, deletes_since_ms: time_ms.saturating_sub(remembered.as_millis() as u64) })
    }

    async fn seal(&self) -> Result<Arc<Checkpoint>> {
        let writer = self.writer()?;
        // The next seal fails too, and so restarts the primary.
        self.copy.on_disk(move |_| writer.seal()).await.inspect_err(|_| self.seal_wanted.notify_one())
    }

    /// Seals for a request, and waits until the checkpoint is committed.
    async fn seal_committed(&self) -> Result<Arc<Checkpoint>> {
        let sealed = self.seal().await?;
        self.request(|progress| progress.is_committed(sealed.ops())).await?;
        Ok(sealed)
    }

    /// Returns when searches on every in-sync copy see all that was numbered before the call.
    pub(super) async fn refresh(&self) -> Result<()> {
        let _timing = self.copy.meter.begin(|activity| &mut activity.refreshes);
        self.show(self.seal_committed().await?).await?;
        self.await_followers().await
    }

    /// A committed checkpoint with every write that was acknowledged before the call. Searches need not see it.
    pub(crate) async fn capture(&self) -> Result<Arc<Checkpoint>> {
        self.confirm_serving().await?;
        self.seal_committed().await
    }

    /// Waits until every in-sync copy shows what this one does.
    pub(super) async fn await_followers(&self) -> Result<()> {
        let shown = self.store.shown().id();
        self.request(|progress| progress.is_shown_everywhere(shown)).await
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(self.searched.lock().elapsed() > IDLE_AFTER && self.settings(|settings| settings.may_idle())?)
    }

    /// Notes a search, and makes up for the refreshes that were left out without one.
    pub(crate) async fn wake(&self) -> Result<()> {
        if self.is_idle()? && self.store.log().end() > self.store.shown().ops() {
            self.refresh().await?;
        }
        *self.searched.lock() = Instant::now();
        Ok(())
    }

    /// Waits for a reason to work again, so that an idle shard costs no CPU.
    async fn rest(&self, has_work: impl Fn(&Progress) -> bool) -> Result<()> {
        timeout(LONGEST_REST, self.until(has_work)).await.unwrap_or(Ok(()))
    }

    async fn keep_refreshing(&self) -> Result<Infallible> {
        let mut last = Instant::now();
        loop {
            let shown = self.store.shown().ops();
            if self.store.log().end() == shown {
                self.rest(|progress| progress.appended > shown).await?;
                last = Instant::now();
            }
            let interval = |state: &State| state.index(self.copy.shard.index)?.settings.refresh_interval();
            let (due, now) = (last + self.copy.local.records.until(interval).await, Instant::now());
            if now < due {
                sleep(TICK.min(due - now)).await;
                continue;
            }
            last = now;
            if !self.is_idle()? && self.store.log().end() > self.store.shown().ops() {
                let _timing = self.copy.meter.begin(|activity| &mut activity.refreshes);
                self.show(self.seal().await?).await?;
            }
        }
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.writer.get().map_or(0, |writer| writer.buffered_bytes())
    }

    /// Frees the buffer soon, unless a seal for that is under way.
    pub(crate) fn request_seal(&self) {
        self.seal_wanted.notify_waiters();
    }

    /// Apart from flushing, which waits for commits: a shard that cannot commit must not keep the node's memory.
    async fn keep_sealing(&self) -> Result<Infallible> {
        loop {
            self.seal_wanted.notified().await;
            let _timing = self.copy.meter.begin(|activity| &mut activity.flushes);
            self.seal().await?;
            self.persist_wanted.notify_one();
        }
    }

    pub(crate) async fn flush(&self) -> Result<()> {
        let _timing = self.copy.meter.begin(|activity| &mut activity.flushes);
        self.persist(self.seal().await?).await
    }

    /// Makes a checkpoint durable once it is committed. Searches see it too, unless it would show them writes that
    /// the index's own refresh interval still hides.
    async fn persist(&self, checkpoint: Arc<Checkpoint>) -> Result<()> {
        self.until(|progress| progress.is_committed(checkpoint.ops())).await?;
        if self.settings(|settings| settings.may_idle())? || checkpoint.ops() == self.store.shown().ops() {
            self.show(Arc::clone(&checkpoint)).await?;
        }
        let (mut kept, now_ms) = (self.retention.lock().kept(Instant::now()), self.tasks.now_ms());
        kept.from = kept.from.min(self.read(|progress| progress.needed_from()));
        self.copy.on_disk(move |store| kept.persist(store, &checkpoint, now_ms)).await?;
        self.update(|progress| progress.flushes += 1);
        Ok(())
    }

    async fn keep_flushing(&self) -> Result<Infallible> {
        let (mut end, mut written, mut trimmed_to) = (0, Instant::now(), self.retention.lock().start());
        // The log's sizes, and the operations at which they were measured.
        let (mut unflushed_bytes, mut kept_bytes, mut measured_at) = (0, 0, (0, 0, 0));
        loop {
            let pause = async {
                if trimmed_to == end {
                    self.rest(|progress| progress.appended > end).await?;
                }
                sleep(TICK).await;
                Ok(false)
            };
            let is_wanted: Result<bool> = tokio::select! {
                biased;
                () = self.persist_wanted.notified() => Ok(true),
                paused = pause => paused,
            };
            if is_wanted? {
                self.persist(self.writer()?.sealed()).await?;
            }
            self.sendings.forget_old();
            if end != self.store.log().end() {
                (end, written) = (self.store.log().end(), Instant::now());
            }
            if trimmed_to == end {
                continue;
            }
            let (durable, kept_from) = (self.store.durable().ops(), self.retention.lock().start());
            // Hundreds of shards may only be waiting for their logs to age, and would keep every thread alive.
            if measured_at != (durable, kept_from, end) {
                let measure =
                    move |store: &Arc<ShardStore>| Ok([durable, kept_from].map(|from| store.log().bytes_from(from)));
                [unflushed_bytes, kept_bytes] = self.copy.on_disk(measure).await?;
                measured_at = (durable, kept_from, end);
            }
            let excess = kept_bytes as f64 / self.copy.local.capacity.retained_log_bytes as f64;
            let excess = if self.sendings.has_retry() { 0.0 } else { excess };
            let retained = self.retention.lock().advance(end, Instant::now(), excess);
            let is_untidy = end > durable || retained == end;
            if (is_untidy && written.elapsed() > FLUSH_AFTER_PAUSE) || unflushed_bytes > FLUSH_LOG_BYTES {
                self.flush().await?;
                trimmed_to = retained;
            }
        }
    }

    /// A failed merge harms nothing, so the primary goes on.
    async fn keep_merging(self: &Arc<Self>) -> Result<Infallible> {
        let checkpoints = |progress: &Progress| (progress.shown, progress.flushes);
        loop {
            sleep(TICK).await;
            let before = self.read(checkpoints);
            match self.merge_towards(MergeGoal::Upkeep).await {
                Ok(()) => self.rest(|progress| checkpoints(progress) != before).await?,
                Err(failure) => {
                    tracing::warn!(shard = %self.copy.shard, "cannot merge: {failure}");
                    sleep(30 * TICK).await;
                }
            }
        }
    }

    async fn merge_towards(self: &Arc<Self>, goal: MergeGoal) -> Result<()> {
        let writer = self.writer()?;
        let _own_turn = self.merging.lock().await;
        // Only what is sealed by now must reach the goal, or a forced merge would chase a running load for ever.
        for _ in 0..=writer.sealed().segments().len() {
            let now = self.moment()?;
            let Some(bytes) = writer.next_merge_bytes(goal, now) else { break };
            // Its postings are written twice.
            if self.copy.local.room().await? < 2 * bytes {
                return Err(Kind::Rejected.because(format_args!("the disk has no room to merge {bytes} bytes")));
            }
            let node_turn = self.copy.local.merging_turns.acquire().await;
            let _timing = self.copy.meter.begin(|activity| &mut activity.merges);
            let merger = Arc::clone(&writer);
            let Some(merge) = self.copy.on_disk(move |_| merger.merge(goal, now)).await? else { break };
            drop(node_turn);
            self.copy.meter.note(|activity| activity.merged_bytes += bytes);
            if let Some(file) = merge.output().map(|segment| segment.file()) {
                // A follower that misses it fetches it with the checkpoint.
                let transport = &self.copy.local.transport;
                join_all(self.followers().iter().map(|it| transport.call(it.node, Prefetch(it.link(), file)))).await;
            }
            let merger = Arc::clone(&writer);
            self.persist(self.copy.on_disk(move |_| merger.finish_merge(merge)).await?).await?;
        }
        Ok(())
    }
}
