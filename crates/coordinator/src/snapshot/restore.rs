//! Runs a restore, and gives up those that nobody runs any more.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use backup::{SavedShard, Settings};
use cluster::{Maintenance, Restored};
use futures::future::try_join_all;
use model::{CopyId, Failure, IndexRecord, Kind, NodeId, Restore, RestoreId, ShardId, SnapshotId, State, Term};

use super::download::Download;
use super::plan::{self, Plan};
use super::progress::Job;
use super::{Progress, RestoreRequest, Running, lanes};
use crate::{Coordinator, Result, now_ms};

const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// What a restore has added.
pub struct Restoration {
    pub indices: Vec<String>,
    pub shards: usize,
}

pub struct RestoreStatus {
    pub restore: Restore,
    /// The bytes that have arrived, unless it has failed.
    pub moved: Option<u64>,
}

/// A restore that is in the catalog.
struct Restoring {
    coordinator: Coordinator,
    id: RestoreId,
    settings: Settings,
    snapshot: SnapshotId,
    sources: BTreeMap<ShardId, SavedShard>,
    job: Arc<Job>,
}

/// A copy that is to be made of a shard in the snapshot.
struct Primary {
    index: String,
    shard: ShardId,
    copy: CopyId,
    node: NodeId,
}

impl Coordinator {
    /// Returns once the names are reserved. They appear together, when every primary has all of its files.
    pub async fn restore_snapshot(
        &self,
        from: &str,
        name: &str,
        request: RestoreRequest,
    ) -> Result<Running<Restoration>> {
        let refusal =
            |why: &dyn std::fmt::Display| Kind::SnapshotRestore.because(format_args!("[{from}:{name}] {why}"));
        let repository = self.repository(from).await?;
        let ledger = self.settled_ledger(&repository).await?;
        let snapshot = ledger.named(name).ok_or_else(|| refusal(&"snapshot does not exist"))?;
        if !snapshot.has_contents() {
            return Err(refusal(&format_args!("a snapshot in the state [{}] cannot be restored", snapshot.stage)));
        }
        let contents = repository.contents(snapshot.id).await?;
        self.cluster.fresh_state().await?;
        let state = self.cluster.measured_state().await;
        let Plan { restored, sources } = plan::plan(&state, &self.permit, (snapshot, contents), &request, now_ms())?;
        self.check_templates(&state, &restored)?;

        let (id, bytes) = (RestoreId::random(), sources.values().flat_map(|it| &it.segments).map(|it| it.bytes).sum());
        let job = self.snapshots.board.add_job(id.0, restored.indices.iter().map(|(record, _)| record));
        let restore = Restore::new(from, name, self.cluster.node(), bytes, now_ms());
        self.cluster.begin_restore(id, &restore, &restored.catalog).await?;
        let (settings, snapshot) = (repository.settings, snapshot.id);
        let restoring = Restoring { coordinator: self.clone(), id, settings, snapshot, sources, job };
        Ok(Running(tokio::spawn(restoring.run(restored))))
    }

    /// Those that run and the last few that have ended, oldest first.
    pub async fn restores(&self) -> Vec<RestoreStatus> {
        let mut statuses = Vec::new();
        for (id, mut restore) in self.cluster.state().catalog.restores.clone() {
            let moved = if restore.is_running() {
                let shards = self.progress(restore.node, id.0).await.ok().flatten();
                shards.map(|shards| shards.iter().map(|shard| shard.progress.moved.bytes).sum())
            } else {
                restore.failure.is_none().then_some(restore.bytes)
            };
            restore.failure = restore.failure.map(|reason| self.discreet(reason));
            statuses.push(RestoreStatus { restore, moved });
        }
        statuses.sort_by_key(|status| status.restore.started_ms);
        statuses
    }

    /// Gives up the restores that this node has forgotten, and those of nodes that are down. It never returns.
    pub async fn watch_restores(self: Arc<Self>) {
        let mut states = self.cluster.watch();
        while states.wait_for(|state| state.catalog.restores.values().any(Restore::is_running)).await.is_ok() {
            let (state, me) = (self.cluster.state(), self.cluster.node());
            for (&id, restore) in &state.catalog.restores {
                let is_orphan = match restore.node == me {
                    true => self.snapshots.board.job(id.0).is_none(),
                    false => state.cluster.is_up(me) && !state.cluster.is_up(restore.node),
                };
                if restore.is_running() && is_orphan {
                    self.give_up(id, "it was interrupted: no node is running it any more").await;
                }
            }
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }

    async fn give_up(&self, id: RestoreId, why: &str) {
        if let Err(failure) = self.cluster.fail_restore(id, why).await {
            tracing::warn!("cannot give up a restore yet: {failure}");
        }
    }

    /// What a change of templates must keep true, a restore must too.
    fn check_templates(&self, state: &State, restored: &Restored) -> Result<()> {
        if restored.catalog.streams.is_empty() && restored.definitions.is_empty() {
            return Ok(());
        }
        self.templates(&plan::preview(state, restored)?)?.check_all().map_err(|why| {
            let hint = if restored.definitions.is_empty() { ": put one, or set [include_global_state]" } else { "" };
            Kind::SnapshotRestore.because(format_args!("after the restore, {}{hint}", self.discreet(why.reason)))
        })
    }
}

impl Restoring {
    async fn run(self, mut restored: Restored) -> Result<Restoration> {
        if let Err(failure) = self.complete(&mut restored).await {
            tracing::warn!(repository = self.settings.name, "cannot restore a snapshot: {failure}");
            self.coordinator.give_up(self.id, &failure.reason).await;
            // A swap that got no reply may have landed.
            let state = self.coordinator.cluster.state();
            if state.catalog.restores.get(&self.id).is_none_or(|it| it.is_running() || it.failure.is_some()) {
                return Err(Kind::SnapshotRestore.because(failure));
            }
        }
        tracing::info!(repository = self.settings.name, indices = restored.indices.len(), "restored a snapshot");
        let indices: Vec<_> = restored.indices.into_iter().map(|(record, _)| Arc::new(record)).collect();
        // The data is safe whether or not they serve in time.
        drop(self.coordinator.maintain_indices(&indices, Maintenance::Refresh).await);
        Ok(Restoration { indices: restored.catalog.indices.into_keys().collect(), shards: self.sources.len() })
    }

    async fn complete(&self, restored: &mut Restored) -> Result<()> {
        let cluster = &self.coordinator.cluster;
        let (primaries, mut states) = (primaries(restored), cluster.watch());
        let lanes: Vec<_> =
            lanes(primaries.iter().map(|it| (Some(it.node), it))).map(|lane| self.download_all(lane)).collect();
        let is_over = |state: &Arc<State>| !state.catalog.restores.get(&self.id).is_some_and(Restore::is_running);
        let given_up = async { drop(states.wait_for(is_over).await) };
        let terms: BTreeMap<_, _> = tokio::select! {
            terms = try_join_all(lanes) => terms?.into_iter().flatten().collect(),
            () = given_up => return Err(Kind::SnapshotRestore.because("it was given up, since its node seemed down")),
        };
        let state = cluster.state();
        if let Some(Primary { index, .. }) = primaries.iter().find(|primary| !state.cluster.is_up(primary.node)) {
            return Err(Kind::Unavailable.because(format_args!("the node that has got a shard of [{index}] is down")));
        }
        self.coordinator.check_templates(&state, restored)?;
        // With a term, a shard never starts over empty on another node.
        for (IndexRecord { id, shards, .. }, _) in &mut restored.indices {
            (0..).zip(shards).for_each(|(number, shard)| shard.term = terms[&ShardId { index: *id, number }]);
        }
        cluster.finish_restore(self.id, restored).await
    }

    async fn download_all(&self, lane: Vec<&Primary>) -> Result<Vec<(ShardId, Term)>> {
        let mut terms = Vec::new();
        for &Primary { ref index, shard, copy, node } in lane {
            let (settings, saved) = (self.settings.clone(), self.sources[&shard].clone());
            let done = Progress::start(&saved.segments, |_| true).done();
            let download = Download { settings, snapshot: self.snapshot, saved, restore: self.id, shard, copy };
            let blame =
                |why: Failure| why.kind.because(format_args!("cannot restore [{index}][{}]: {why}", shard.number));
            terms.push((shard, self.coordinator.cluster.transport().call(node, download).await.map_err(blame)?));
            self.job.note(shard, done);
        }
        Ok(terms)
    }
}

fn primaries(restored: &Restored) -> Vec<Primary> {
    let shards = restored.indices.iter().flat_map(|(index, _)| index.shards().map(move |shard| (index, shard)));
    let primaries = shards.filter_map(|(index, (id, shard))| {
        let copy = shard.primary_copy()?;
        Some(Primary { index: index.name.clone(), shard: id, copy: copy.id, node: copy.node })
    });
    primaries.collect()
}
