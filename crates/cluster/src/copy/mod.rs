//! The shard copies that this node runs.

mod fetch;
mod life;
mod recovery;
mod registry;
pub(crate) mod replica;
mod role;
mod scrub;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use engine::{Checkpoint, ShardStore};
use model::{CopyId, ShardId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout_at};

pub use self::recovery::Recovery;
pub(crate) use self::recovery::Throttle;
pub(crate) use self::registry::Copies;
use self::replica::Replica;
pub(crate) use self::scrub::keep_scrubbing;
use crate::local::Local;
use crate::primary::{IDLE_AFTER, Primary};
use crate::routing::{self, Address};
use crate::tasks::Tasks;
use crate::transport::call;
use crate::{Meter, Result, unavailable};

/// How long a request waits for a copy that is starting, if no other copy can serve it instead.
const START_PATIENCE: Duration = Duration::from_secs(30);
/// If another can, requests wait only while the copy is this young.
const QUICK_START: Duration = Duration::from_secs(2);

/// Tells a primary that its shard is being searched. If it was idle, it refreshes before it replies.
#[derive(Serialize, Deserialize)]
struct Searched(Address);

call!(Searched -> ());

pub(crate) fn serve(copies: &Arc<Copies>) {
    let transport = &copies.local.transport;
    transport.serve_with(copies, |copies, Searched(to)| async move { copies.primary(to).await?.wake().await });
    fetch::serve(copies);
    registry::serve(copies);
    replica::serve(copies);
}

#[derive(Default)]
struct Status {
    store: Option<Arc<ShardStore>>,
    primary: Option<Arc<Primary>>,
    /// Whether what it shows was current at some time since it opened. A durable checkpoint may be far behind.
    has_shown: bool,
}

pub(crate) struct LocalCopy {
    pub(crate) shard: ShardId,
    pub(crate) id: CopyId,
    pub(crate) local: Arc<Local>,
    pub(crate) tasks: Tasks,
    pub(crate) meter: Meter,
    status: watch::Sender<Status>,
    started: Instant,
    failure: OnceLock<String>,
    replica: Replica,
    /// When the primary last heard that this copy is searched.
    searched: Mutex<Option<Instant>>,
    /// Told of whatever may change its condition. The task that runs its life rests until then.
    stirred: Notify,
}

impl LocalCopy {
    /// `is_inherited` says that an earlier process may have run this copy.
    fn start(local: &Arc<Local>, Address { shard, copy: id }: Address, is_inherited: bool) -> Arc<Self> {
        let copy = Arc::new(Self {
            shard,
            id,
            local: Arc::clone(local),
            tasks: local.tasks.child(),
            meter: local.meter.sibling(),
            status: watch::Sender::default(),
            started: Instant::now(),
            failure: OnceLock::new(),
            replica: Replica::new(local.tasks.now_ms()),
            searched: Mutex::default(),
            stirred: Notify::new(),
        });
        copy.tasks.spawn(life::run(Arc::clone(&copy), is_inherited));
        copy
    }

    fn stop(&self) {
        self.tasks.cancel();
        self.resign();
    }

    pub(crate) fn store(&self) -> Result<Arc<ShardStore>> {
        if let Some(failure) = self.failure.get() {
            return Err(unavailable(failure));
        }
        self.status.borrow().store.clone().ok_or_else(|| unavailable("the shard copy is not open yet"))
    }

    /// Its primary, which may still be starting.
    pub(crate) fn primary(&self) -> Option<Arc<Primary>> {
        self.status.borrow().primary.clone()
    }

    /// Stops being the primary. If the record still names this copy, it takes a new term.
    pub(crate) fn resign(&self) {
        self.status.send_modify(|status| status.primary.take().iter().for_each(|primary| primary.stop()));
        self.stirred.notify_one();
    }

    pub(crate) fn recovery(&self) -> Recovery {
        self.replica.recovery.lock().summary()
    }

    /// The limit on the bytes that it takes in each second, which holds only while it is not in sync.
    fn recovery_rate(&self) -> Option<u64> {
        let state = self.local.state();
        let is_recovering = state.shard(self.shard).is_some_and(|shard| !shard.is_in_sync(self.id));
        state.cluster.settings.recovery_rate().filter(|_| is_recovering)
    }

    fn fail(&self, why: &str) {
        if self.failure.set(why.to_owned()).is_ok() {
            tracing::error!(shard = %self.shard, "the copy has failed: {why}");
            self.stirred.notify_one();
        }
    }

    /// Starts work on the copy's files, off the async threads. Any damage that it finds fails the copy.
    pub(crate) fn on_disk<T, F>(self: &Arc<Self>, work: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&Arc<ShardStore>) -> Result<T, engine::Error> + Send + 'static,
    {
        let copy = Arc::clone(self);
        self.tasks.blocking(move || {
            let done = work(&copy.store()?).inspect_err(|error| copy.notice(error));
            copy.stirred.notify_one();
            Ok(done?)
        })
    }

    pub(crate) fn notice(&self, error: &engine::Error) {
        if let engine::Error::Damaged(_) = error {
            self.fail(&error.to_string());
        }
    }

    /// Shows a committed checkpoint to searches.
    pub(crate) fn show(&self, checkpoint: &Arc<Checkpoint>) -> Result<()> {
        self.store()?.show(checkpoint);
        self.stirred.notify_one();
        self.status.send_if_modified(|status| !std::mem::replace(&mut status.has_shown, true));
        Ok(())
    }

    /// Waits for something that a starting copy is about to have.
    async fn started<T>(&self, deadline: Instant, find: impl Fn(&Status) -> Option<T>) -> Result<T> {
        let mut status = self.status.subscribe();
        let found =
            async { status.wait_for(|status| find(status).is_some()).await.ok().and_then(|status| find(&status)) };
        timeout_at(deadline, found).await.ok().flatten().ok_or_else(|| unavailable("the shard copy has not started"))
    }

    /// The checkpoint for a search.
    pub(crate) async fn searchable(&self) -> Result<Arc<Checkpoint>> {
        if !self.status.borrow().has_shown {
            let state = self.local.state();
            let mut serving = state.shard(self.shard).into_iter().flat_map(|shard| shard.serving(&state.cluster));
            let has_deputy = serving.any(|copy| copy.id != self.id);
            let is_needed = self.primary().is_some() || !has_deputy;
            let deadline = if is_needed { Instant::now() + START_PATIENCE } else { self.started + QUICK_START };
            self.started(deadline, |status| status.has_shown.then_some(())).await?;
        }
        let store = self.store()?;
        self.stirred.notify_one();
        let unheard = self.searched.lock().map_or(Duration::MAX, |told| told.elapsed());
        if unheard > IDLE_AFTER / 3 {
            self.report_search(unheard > IDLE_AFTER * 2 / 3 && store.log().end() > store.shown().ops()).await?;
        }
        Ok(store.shown())
    }

    /// Keeps the shard refreshing. If it `may_be_idle`, waits until it is not. A primary that is away stops no search.
    async fn report_search(&self, may_be_idle: bool) -> Result<()> {
        let Some(leader) = routing::leader(&self.local, &self.local.state(), self.shard)? else { return Ok(()) };
        let (transport, now) = (self.local.transport.clone(), Instant::now());
        let report =
            async move { drop(transport.call_within(leader.node, Searched(leader.address), IDLE_AFTER / 3).await) };
        if may_be_idle {
            report.await
        } else {
            self.tasks.spawn(report)
        }
        *self.searched.lock() = Some(now);
        Ok(())
    }
}
