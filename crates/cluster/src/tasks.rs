//! Work in the background, which ends with whatever it belongs to.

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::{Result, unavailable};

/// A group of tasks. Clones are the same group.
#[derive(Clone, Default)]
pub(crate) struct Tasks {
    cancel: CancellationToken,
    /// Shared by all groups of a node.
    tracker: TaskTracker,
}

impl Tasks {
    /// A group that can be cancelled alone, and is cancelled with this one.
    pub(crate) fn child(&self) -> Self {
        Self { cancel: self.cancel.child_token(), tracker: self.tracker.clone() }
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(self.cancel.clone().run_until_cancelled_owned(task));
    }

    /// Starts work that blocks. Once it is started, it runs to its end whether or not anyone waits for it.
    pub(crate) fn blocking<T, F>(&self, work: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce() -> Result<T> + Send + 'static,
    {
        let cancel = self.cancel.clone();
        let started = self.tracker.spawn_blocking(move || if cancel.is_cancelled() { Err(stopped()) } else { work() });
        async { started.await.map_err(|panic| model::Kind::Internal.because(panic))? }
    }

    /// Runs `work` unless the group is cancelled first.
    pub(crate) async fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.cancel.run_until_cancelled(work).await.unwrap_or_else(|| Err(stopped()))
    }

    pub(crate) fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Cancels the node's tasks, and waits for them and for all work that blocks.
    pub(crate) async fn halt(&self) {
        self.cancel();
        self.tracker.close();
        self.tracker.wait().await;
    }
}

fn stopped() -> model::Failure {
    unavailable("the shard copy or its node has stopped")
}
