//! How far a job has got. Its own node knows the shards that wait or have ended, and their nodes know the others.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use backup::{SavedSegment, SavedShard};
use cluster::{Call, Cluster};
use model::{IndexRecord, NodeId, ShardId, SnapshotId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{PATIENCE, Snapshots};
use crate::{Coordinator, Result, now_ms};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    #[default]
    Waiting,
    Moving,
    Done,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub files: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub step: Step,
    pub total: Tally,
    /// What has to be moved, and what has been.
    pub needed: Tally,
    pub moved: Tally,
    /// Milliseconds since the Unix epoch.
    pub started_ms: u64,
    pub elapsed_ms: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShardProgress {
    pub index: String,
    pub shard: ShardId,
    pub progress: Progress,
}

impl Tally {
    fn of<'a>(segments: impl Iterator<Item = &'a SavedSegment>) -> Self {
        segments.map(|segment| Self { files: 1, bytes: segment.bytes }).sum()
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, it| Self { files: sum.files + it.files, bytes: sum.bytes + it.bytes })
    }
}

impl Progress {
    /// At the start of moving those of a shard's segments that are needed.
    pub(super) fn start(segments: &[SavedSegment], is_needed: impl Fn(&SavedSegment) -> bool) -> Self {
        let (total, needed) = (Tally::of(segments.iter()), Tally::of(segments.iter().filter(|it| is_needed(it))));
        Self { step: Step::Moving, total, needed, started_ms: now_ms(), ..Self::default() }
    }

    pub(super) fn done(self) -> Self {
        Self { step: Step::Done, moved: self.needed, ..self }
    }

    pub(super) fn of_saved(snapshot: SnapshotId, saved: &SavedShard) -> Self {
        let (started_ms, elapsed_ms) = (saved.started_ms, saved.ended_ms.saturating_sub(saved.started_ms));
        Self { started_ms, elapsed_ms, ..Self::start(&saved.segments, |segment| segment.owner == snapshot).done() }
    }

    pub(super) fn failed() -> Self {
        Self { step: Step::Failed, ..Self::default() }
    }
}

/// A snapshot or a restore that this node runs. It counts as running for as long as it is held.
pub(super) struct Job {
    id: u128,
    shards: Mutex<BTreeMap<ShardId, (String, Progress)>>,
    pub(super) cancel: CancellationToken,
}

/// One shard's files on their way to or from this node.
pub(super) struct Transfer {
    job: u128,
    shard: ShardId,
    progress: Mutex<Progress>,
}

impl Job {
    pub(super) fn note(&self, shard: ShardId, progress: Progress) {
        self.shards.lock().entry(shard).and_modify(|(_, noted)| *noted = progress);
    }
}

impl Transfer {
    pub(super) fn note(&self, moved: Tally) {
        let mut progress = self.progress.lock();
        progress.moved = [progress.moved, moved].into_iter().sum();
    }
}

#[derive(Default)]
pub(super) struct Board {
    jobs: Held<Job>,
    transfers: Held<Transfer>,
}

/// Lists things without keeping them.
struct Held<T>(Mutex<Vec<Weak<T>>>);

impl<T> Default for Held<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Held<T> {
    fn add(&self, item: T) -> Arc<T> {
        let (item, mut list) = (Arc::new(item), self.0.lock());
        list.retain(|other| other.strong_count() > 0);
        list.push(Arc::downgrade(&item));
        item
    }

    fn all(&self) -> Vec<Arc<T>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }
}

impl Board {
    pub(super) fn add_job<'a>(&self, id: u128, indices: impl Iterator<Item = &'a IndexRecord>) -> Arc<Job> {
        let waiting =
            |index: &'a IndexRecord| index.shards().map(|(id, _)| (id, (index.name.clone(), Progress::default())));
        self.jobs.add(Job {
            id,
            shards: Mutex::new(indices.flat_map(waiting).collect()),
            cancel: CancellationToken::new(),
        })
    }

    pub(super) fn add_transfer(&self, job: u128, shard: ShardId, progress: Progress) -> Arc<Transfer> {
        self.transfers.add(Transfer { job, shard, progress: Mutex::new(progress) })
    }

    pub(super) fn job(&self, id: u128) -> Option<Arc<Job>> {
        self.jobs.all().into_iter().find(|job| job.id == id)
    }
}

/// Asks a node for the shards of a job. The reply is `None` if it does not run that.
#[derive(Serialize, Deserialize)]
pub(super) struct Inquire(pub(super) u128);

#[derive(Clone, Serialize, Deserialize)]
struct Transfers(u128);

#[derive(Serialize, Deserialize)]
pub(super) struct Cancel(pub(super) u128);

impl Call for Inquire {
    const NAME: &'static str = "snapshot/Inquire";
    type Reply = Option<Vec<ShardProgress>>;
}

impl Call for Transfers {
    const NAME: &'static str = "snapshot/Transfers";
    type Reply = Vec<(ShardId, Progress)>;
}

impl Call for Cancel {
    const NAME: &'static str = "snapshot/Cancel";
    type Reply = ();
}

pub(super) fn serve(snapshots: &Arc<Snapshots>, cluster: &Cluster) {
    snapshots.serve(cluster, |snapshots, Inquire(id)| async move {
        let shard = |(shard, (index, progress))| ShardProgress { index, shard, progress };
        Ok(snapshots.board.job(id).map(|job| job.shards.lock().clone().into_iter().map(shard).collect()))
    });
    snapshots.serve(cluster, |snapshots, Transfers(id)| async move {
        let transfers = snapshots.board.transfers.all().into_iter().filter(|transfer| transfer.job == id);
        let timed =
            |progress: Progress| Progress { elapsed_ms: now_ms().saturating_sub(progress.started_ms), ..progress };
        Ok(transfers.map(|transfer| (transfer.shard, timed(*transfer.progress.lock()))).collect())
    });
    snapshots.serve(cluster, |snapshots, Cancel(id)| async move {
        snapshots.board.job(id).inspect(|job| job.cancel.cancel());
        Ok(())
    });
}

impl Coordinator {
    /// `None` if `node` does not run the job, or no longer.
    pub(super) async fn progress(&self, node: NodeId, job: u128) -> Result<Option<Vec<ShardProgress>>> {
        let transport = self.cluster.transport();
        let replies = transport.broadcast(Transfers(job), PATIENCE).await;
        let moving: BTreeMap<_, _> = replies.into_iter().filter_map(|(_, reply)| reply.ok()).flatten().collect();
        let mut shards = transport.call_within(node, Inquire(job), PATIENCE).await?;
        for shard in shards.iter_mut().flatten().filter(|shard| shard.progress.step == Step::Waiting) {
            shard.progress = moving.get(&shard.shard).copied().unwrap_or_default();
        }
        Ok(shards)
    }
}
