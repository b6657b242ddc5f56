//! Work in the background, which ends with whatever it belongs to.

use std::sync::Arc;

use futures::FutureExt;
use model::{Failure, Kind};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::{Result, Scheduler, unavailable};

/// A group of tasks. Clones are the same group.
#[derive(Clone)]
pub(crate) struct Tasks {
    scheduler: Arc<dyn Scheduler>,
    cancel: CancellationToken,
    /// Shared by all groups of a node.
    tracker: TaskTracker,
}

impl Tasks {
    pub(crate) fn new(scheduler: Arc<dyn Scheduler>) -> Self {
        Self { scheduler, cancel: CancellationToken::new(), tracker: TaskTracker::new() }
    }

    /// A group that can be cancelled alone, and is cancelled with this one.
    pub(crate) fn child(&self) -> Self {
        Self { cancel: self.cancel.child_token(), ..self.clone() }
    }

    pub(crate) fn now_ms(&self) -> u64 {
        self.scheduler.now_ms()
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        // Each future that holds another and awaits it takes twice that one's size.
        let (group, task) = (self.clone(), task.boxed());
        let task = async move { drop(group.run(task.map(Ok)).await) };
        self.scheduler.spawn(self.tracker.track_future(task).boxed());
    }

    /// Starts work that blocks. Once it is started, it runs to its end whether or not anyone waits for it.
    pub(crate) fn blocking<T, F>(&self, work: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce() -> Result<T> + Send + 'static,
    {
        let (cancel, tracked, (done, result)) = (self.cancel.clone(), self.tracker.token(), oneshot::channel());
        self.scheduler.spawn_blocking(Box::new(move || {
            drop(done.send(if cancel.is_cancelled() { Err(stopped()) } else { work() }));
            drop(tracked);
        }));
        async { result.await.map_err(|_| Kind::Internal.because("a task failed unexpectedly: see the node's log"))? }
    }

    /// Runs `work` unless the group is cancelled first.
    pub(crate) async fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => Err(stopped()),
            result = work => result,
        }
    }

    pub(crate) fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Waits for the end of all of the node's tasks, and of its work that blocks.
    pub(crate) async fn ended(&self) {
        self.tracker.close();
        self.tracker.wait().await;
    }
}

fn stopped() -> Failure {
    unavailable("the shard copy or its node has stopped")
}
