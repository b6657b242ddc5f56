//! Takes and restores snapshots.
//!
//! The node that gets the request runs the job, and asks the node of each primary to move that shard's files. A job
//! lives in its node's memory alone. What others need to clear up after it is in the repository's ledger for a
//! snapshot, and in the catalog for a restore.

mod download;
mod listing;
mod plan;
mod progress;
mod repositories;
mod restore;
mod take;
mod upload;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use backup::{PART_BYTES, Stores};
use cluster::{Call, Cluster};
use model::{IndexPrivilege, Kind, NodeId};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

pub use self::listing::Status;
pub use self::plan::{Renaming, RestoreRequest};
pub use self::progress::{Progress, ShardProgress, Step, Tally};
pub use self::restore::{Restoration, RestoreStatus};
pub use self::take::SnapshotRequest;
use crate::{Coordinator, Result};

/// How long a question to another node may take.
const PATIENCE: Duration = Duration::from_secs(10);
/// How many parts of one shard travel at a time.
const CONCURRENT_PARTS: usize = 3;

/// One node's share in all snapshots and restores.
pub(crate) struct Snapshots {
    cluster: Weak<Cluster>,
    stores: Stores,
    board: progress::Board,
    /// One for each part that is in memory.
    parts: Semaphore,
}

/// A job that has begun. It goes on whether or not anybody waits for it.
pub struct Running<T>(JoinHandle<Result<T>>);

impl Snapshots {
    pub(crate) fn new(cluster: &Arc<Cluster>, stores: Stores) -> Arc<Self> {
        let parts = Semaphore::new((model::memory::scaled(32 << 20) / PART_BYTES as usize).max(1));
        let this = Arc::new(Self { cluster: Arc::downgrade(cluster), stores, board: Default::default(), parts });
        this.serve(cluster, upload::serve);
        this.serve(cluster, download::serve);
        this.serve(cluster, repositories::serve);
        progress::serve(&this, cluster);
        this
    }

    fn serve<C: Call, F>(self: &Arc<Self>, cluster: &Cluster, handler: fn(Arc<Self>, C) -> F)
    where
        F: Future<Output = Result<C::Reply>> + Send + 'static,
    {
        let this = Arc::clone(self);
        cluster.transport().serve(move |call| handler(Arc::clone(&this), call));
    }

    fn cluster(&self) -> Result<Arc<Cluster>> {
        self.cluster.upgrade().ok_or_else(|| Kind::Unavailable.because("the node has stopped"))
    }
}

impl<T> Running<T> {
    pub async fn outcome(self) -> Result<T> {
        self.0.await.map_err(|error| Kind::Internal.because(error))?
    }
}

impl Coordinator {
    /// The reason of a failure may name any index, so only a caller who may see them all gets it.
    fn discreet(&self, reason: String) -> String {
        let sees_all = self.permit.caller().is_none_or(|it| it.has_on(IndexPrivilege::ViewIndexMetadata, "*"));
        if sees_all { reason } else { "the reason is shown to those who may see every index".to_owned() }
    }
}

/// Spaces out the parts of one shard. A node works on one shard of a job at a time, so the rate holds for the node.
struct Pace {
    started: Instant,
    /// Bytes a second, or 0.
    rate: u64,
    bytes: u64,
}

impl Pace {
    fn new(rate: u64) -> Self {
        Self { started: Instant::now(), rate, bytes: 0 }
    }

    /// Ends when so many bytes more may have passed.
    fn turn(&mut self, bytes: u64) -> impl Future<Output = ()> + use<> {
        self.bytes += bytes;
        let seconds = if self.rate == 0 { 0.0 } else { self.bytes as f64 / self.rate as f64 };
        sleep_until(self.started + Duration::from_secs_f64(seconds))
    }
}

/// The work of each node.
fn lanes<T>(work: impl IntoIterator<Item = (Option<NodeId>, T)>) -> impl Iterator<Item = Vec<T>> {
    let mut lanes = BTreeMap::<_, Vec<_>>::new();
    work.into_iter().for_each(|(node, item)| lanes.entry(node).or_default().push(item));
    lanes.into_values()
}
