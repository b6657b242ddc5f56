//! A shard copy for the one term in which it is the primary.
//!
//! An operation is *committed* when the primary and every copy that it awaits have fsynced it. Nothing leaves a
//! primary before the operations that it rests on are committed: no reply, no conflict and no checkpoint. A
//! primary whose term is over therefore gives no wrong answer, since its successor refuses it.

mod blocks;
mod follower;
mod progress;
mod queue;
mod retention;
mod sendings;
mod update;
mod upkeep;
mod write;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use engine::{Checkpoint, Found, ShardStore, Terms, Writer};
use futures::future::join_all;
use model::settings::IndexSettings;
use model::{CopyId, Failure, Kind, Shard, State, Term};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};

use self::follower::Follower;
use self::progress::Progress;
use self::queue::Queue;
pub(crate) use self::retention::Kept;
use self::retention::Retention;
use self::sendings::Sendings;
pub(crate) use self::upkeep::IDLE_AFTER;
pub use self::upkeep::Maintenance;
pub use self::write::{Committed, Refresh};
use crate::context::Pin;
use crate::copy::LocalCopy;
use crate::copy::replica::{Purpose, STEP_TIMEOUT};
use crate::tasks::Tasks;
use crate::{Result, space, unavailable};

/// How long a request waits for a commit. It is that long only if a copy has failed while the store is away.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(60);
/// After its writer has failed, for want of disk space say, a primary waits this long before it starts again.
const RESTART_PAUSE: Duration = Duration::from_secs(2);

pub(crate) struct Primary {
    copy: Arc<LocalCopy>,
    store: Arc<ShardStore>,
    term: Term,
    terms: Terms,
    /// The record with which the term began.
    assignment: Shard,
    tasks: Tasks,
    progress: watch::Sender<Progress>,
    /// Set once the log is replayed.
    writer: OnceLock<Arc<Writer>>,
    queue: Queue,
    retention: Mutex<Retention>,
    pub(crate) sendings: Sendings,
    searched: Mutex<Instant>,
    seal_wanted: Notify,
    persist_wanted: Notify,
    merging: tokio::sync::Mutex<()>,
    /// Updates that have lost a race for their document take turns.
    racing: tokio::sync::Mutex<()>,
    /// Shared by the writes that are under way.
    writing: tokio::sync::RwLock<()>,
}

impl Primary {
    /// The copy has written the record's term to its disk.
    pub(crate) fn new(copy: &Arc<LocalCopy>, record: &Shard) -> Result<Arc<Self>> {
        let store = copy.store()?;
        let in_sync = record.copies.iter().filter(|other| other.in_sync && other.id != copy.id).map(|other| other.id);
        let horizon = store.horizon_ms().map(|ms| Duration::from_millis(copy.tasks.now_ms().saturating_sub(ms)));
        Ok(Arc::new(Self {
            copy: Arc::clone(copy),
            term: record.term,
            terms: store.terms_leading(record.term),
            assignment: record.clone(),
            tasks: copy.tasks.child(),
            progress: watch::Sender::new(Progress::new(store.log().end(), in_sync)),
            retention: Mutex::new(Retention::new(store.log().start(), horizon, Instant::now())),
            sendings: Sendings::default(),
            store,
            writer: OnceLock::new(),
            queue: Queue::default(),
            searched: Mutex::new(Instant::now()),
            seal_wanted: Notify::new(),
            persist_wanted: Notify::new(),
            merging: tokio::sync::Mutex::default(),
            racing: tokio::sync::Mutex::default(),
            writing: tokio::sync::RwLock::default(),
        }))
    }

    pub(crate) fn start(self: Arc<Self>) {
        self.clone().spawn_vital(async move {
            let serve = async {
                let (term, memory) = (self.term, self.copy.local.indexing_memory.clone());
                let writer = self.read_log(move |store| Writer::open(Arc::clone(store), term, memory)).await?;
                self.writer.get_or_init(|| Arc::new(writer));
                self.show(self.writer()?.sealed()).await?;
                self.upkeep().await
            };
            let failure = tokio::select! {
                biased;
                Err(failure) = serve => failure,
                Err(failure) = self.sync_log() => failure,
                Err(failure) = self.keep_marking() => failure,
                () = self.enlist_followers() => return,
            };
            // The index may just have been deleted.
            if self.record(&self.copy.local.state()).is_some() {
                tracing::warn!(shard = %self.copy.shard, "the primary starts again: {failure}");
            }
            sleep(RESTART_PAUSE).await;
            self.copy.resign();
        });
    }

    /// Starts a task without which writes would wait for ever. If it panics, the primary starts again.
    fn spawn_vital(&self, task: impl Future<Output = ()> + Send + 'static) {
        let (copy, task) = (Arc::clone(&self.copy), Box::pin(task));
        self.tasks.spawn(async move {
            let _watch = model::OnPanic(|| copy.resign());
            task.await;
        });
    }

    pub(crate) fn stop(&self) {
        self.tasks.cancel();
    }

    pub(crate) fn term(&self) -> Term {
        self.term
    }

    pub(crate) fn terms(&self) -> &Terms {
        &self.terms
    }

    /// Whether the log still holds whatever a request did that was first sent this long ago.
    pub(crate) fn recalls(&self, age: Duration) -> bool {
        self.retention.lock().reaches(age, Instant::now())
    }

    /// The shard's record, if it still has this primary.
    fn record<'a>(&self, state: &'a State) -> Option<&'a Shard> {
        state.shard(self.copy.shard).filter(|shard| shard.is_led_by(self.copy.id, self.term))
    }

    fn settings<T>(&self, read: impl FnOnce(&IndexSettings) -> T) -> Result<T> {
        let state = self.copy.local.state();
        let index = self.copy.shard.index;
        Ok(read(&state.index(index).ok_or_else(|| Failure::no_such_index(index))?.settings))
    }

    fn check_space(&self) -> Result<()> {
        let state = self.copy.local.state();
        self.record(&state).map_or(Ok(()), |shard| space::check(&self.copy.local, &state, shard))
    }

    fn writer(&self) -> Result<Arc<Writer>> {
        self.writer.get().cloned().ok_or_else(|| unavailable("the primary is replaying its log"))
    }

    /// Does work that reads the log. The next primary may cut that at any time, which must not pass for damage.
    async fn read_log<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<ShardStore>) -> Result<T, engine::Error> + Send + 'static,
    ) -> Result<T> {
        let term = self.term;
        let read = self.copy.on_disk(move |store| match work(store) {
            Err(_) if store.term() > term => Ok(None),
            result => result.map(Some),
        });
        read.await?.ok_or_else(deposed)
    }

    fn read<T>(&self, read: impl FnOnce(&Progress) -> T) -> T {
        read(&self.progress.borrow())
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) {
        self.progress.send_modify(|progress| {
            change(progress);
            progress.advance();
        });
    }

    /// Waits for progress, unless the term ends first.
    async fn until(&self, is_reached: impl Fn(&Progress) -> bool) -> Result<()> {
        let mut progress = self.progress.subscribe();
        self.tasks.run(async { progress.wait_for(is_reached).await.map(drop).map_err(unavailable) }).await
    }

    /// As [`until`](Self::until), for a request, which does not wait for ever.
    async fn request(&self, is_reached: impl Fn(&Progress) -> bool) -> Result<()> {
        let late = |_| unavailable(format_args!("the shard's copies have not answered for {COMMIT_TIMEOUT:?}"));
        timeout(COMMIT_TIMEOUT, self.until(is_reached)).await.map_err(late)?
    }

    /// The writer, once the whole log is replayed, committed and shown.
    async fn serving(&self) -> Result<Arc<Writer>> {
        self.request(|progress| progress.shown.is_some()).await?;
        self.writer()
    }

    async fn sync_log(&self) -> Result<Infallible> {
        loop {
            let durable = self.copy.on_disk(|store| store.log().sync()).await?;
            self.update(|progress| progress.durable = durable);
            self.until(|progress| progress.appended > durable).await?;
        }
    }

    async fn keep_marking(&self) -> Result<Infallible> {
        loop {
            self.until(|progress| progress.unmarked().is_some()).await?;
            if let Some(ops) = self.read(Progress::unmarked) {
                self.copy.on_disk(move |store| store.mark_committed(ops)).await?;
                self.update(|progress| progress.note_marked(ops));
            }
        }
    }

    /// Starts a [`Follower`] for each copy that the term begins with, and for each that is assigned later.
    async fn enlist_followers(self: &Arc<Self>) {
        let mut enlisted = BTreeSet::from([self.copy.id]);
        let mut copies = self.assignment.copies.clone();
        loop {
            for copy in copies.iter().filter(|copy| enlisted.insert(copy.id)) {
                self.spawn_vital(
                    Follower { primary: Arc::clone(self), copy: copy.id, node: copy.node }.run(copy.in_sync),
                );
            }
            let is_news = |shard: &&Shard| shard.copies.iter().any(|copy| !enlisted.contains(&copy.id));
            copies =
                self.copy.local.records.until(|state| Some(self.record(state).filter(is_news)?.copies.clone())).await;
        }
    }

    /// The followers that answer, and have fetched a checkpoint since they were aligned.
    fn followers(self: &Arc<Self>) -> Vec<Follower> {
        let state = self.copy.local.state();
        let assigned = self.record(&state).into_iter().flat_map(|shard| &shard.copies);
        let answers =
            |id| self.read(|progress| progress.followers.get(id).is_some_and(|it| it.has_segments && !it.is_broken));
        let answering = assigned.filter(|copy| copy.is_available(&state.cluster) && answers(&copy.id));
        answering.map(|copy| Follower { primary: Arc::clone(self), copy: copy.id, node: copy.node }).collect()
    }

    pub(crate) fn greeted_by(&self, copy: CopyId) {
        self.update(|progress| {
            progress.followers.get_mut(&copy).into_iter().for_each(|follower| follower.greetings += 1)
        });
    }

    /// Shows a checkpoint here once it is committed. The followers switch soon after.
    async fn show(&self, checkpoint: Arc<Checkpoint>) -> Result<()> {
        self.until(|progress| progress.is_committed(checkpoint.ops())).await?;
        self.copy.show(&checkpoint)?;
        self.update(|progress| progress.shown = progress.shown.max(Some(checkpoint.id())));
        Ok(())
    }

    /// Returns once every awaited copy has confirmed, since the call, that it knows of no later term.
    pub(crate) async fn confirm(&self) -> Result<()> {
        let mut round = 0;
        self.update(|progress| {
            progress.round += 1;
            round = progress.round;
        });
        self.request(|progress| progress.is_confirmed(round)).await
    }

    pub(crate) async fn get(&self, id: String, realtime: bool) -> Result<Option<Found>> {
        let writer = self.serving().await?;
        if !realtime {
            return self.copy.on_disk(move |store| store.shown().get(&id)).await;
        }
        let (found, ops) = self.read_log(move |_| writer.get(&id)).await?;
        self.confirm().await?;
        self.request(|progress| progress.is_committed(ops)).await?;
        Ok(found)
    }

    /// Pins what searches see now, on every copy that answers. Only a copy's refusal is an error.
    pub(crate) async fn pin(self: &Arc<Self>, pin: Pin) -> Result<()> {
        self.check_space()?;
        self.serving().await?;
        self.wake().await?;
        let (local, checkpoint) = (&self.copy.local, self.store.shown());
        local.contexts.pin(&local.state(), pin.clone(), Some((self.copy.shard, Arc::clone(&checkpoint))))?;
        let followers = self.followers();
        let installs = followers
            .iter()
            .map(|follower| timeout(STEP_TIMEOUT, follower.install(&checkpoint, Purpose::Pin(vec![pin.clone()]))));
        let mut failures = join_all(installs).await.into_iter().flatten().filter_map(Result::err);
        failures.find(|failure| failure.kind == Kind::Rejected).map_or(Ok(()), Err)
    }
}

fn deposed() -> Failure {
    unavailable("the copy is no longer the shard's primary")
}
