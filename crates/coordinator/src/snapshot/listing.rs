//! Lists, describes and deletes the snapshots of a repository.

use std::collections::BTreeSet;

use backup::{Ledger, Repository, SavedIndex, Snapshot};
use model::{Catalog, Kind, ShardId, wildcard};

use super::progress::{Cancel, Inquire};
use super::{PATIENCE, Progress, ShardProgress};
use crate::{Coordinator, Result, now_ms};

pub struct Status {
    pub snapshot: Snapshot,
    /// Those of an index that has failed are missing but for the failed ones, and so are all while another cluster
    /// takes it.
    pub shards: Vec<ShardProgress>,
}

/// The snapshots with these names or patterns, oldest first.
fn choose(repository: &str, ledger: Ledger, patterns: &str, ignore_unavailable: bool) -> Result<Vec<Snapshot>> {
    let is_name = |pattern: &&str| !pattern.contains('*') && !["_all", "_current"].contains(pattern);
    let missing = patterns.split(',').filter(is_name).find(|name| ledger.named(name).is_none());
    if let Some(name) = missing.filter(|_| !ignore_unavailable) {
        return Err(Kind::SnapshotMissing.because(format_args!("[{repository}:{name}] is missing")));
    }
    let matches = |pattern, snapshot: &Snapshot| match pattern {
        "_all" => true,
        "_current" => snapshot.is_running(),
        _ => wildcard::matches(pattern, &snapshot.name),
    };
    Ok(ledger.snapshots.into_iter().filter(|it| patterns.split(',').any(|pattern| matches(pattern, it))).collect())
}

impl Coordinator {
    pub async fn snapshots(&self, repository: &str, patterns: &str, ignore_unavailable: bool) -> Result<Vec<Snapshot>> {
        let ledger = self.settled_ledger(&self.repository(repository).await?).await?;
        Ok(choose(repository, ledger, patterns, ignore_unavailable)?.into_iter().map(|it| self.as_seen(it)).collect())
    }

    pub async fn snapshot_status(&self, name: &str, patterns: &str, ignore_unavailable: bool) -> Result<Vec<Status>> {
        let (repository, mut statuses) = (self.repository(name).await?, Vec::new());
        for mut snapshot in choose(name, self.settled_ledger(&repository).await?, patterns, ignore_unavailable)? {
            let mut shards = Vec::new();
            if self.is_ours_and_running(&snapshot) {
                match self.progress(snapshot.node, snapshot.id.0).await? {
                    Some(running) => shards = running,
                    None => snapshot = repository.ledger().await?.get(snapshot.id).cloned().unwrap_or(snapshot),
                }
            }
            if snapshot.has_contents() {
                shards
                    .extend(repository.contents(snapshot.id).await?.indices.iter().flat_map(|it| saved(&snapshot, it)));
            }
            shards.extend(snapshot.failures.iter().map(|failure| ShardProgress {
                index: failure.index.clone(),
                shard: ShardId { index: failure.index_id, number: failure.shard },
                progress: Progress::failed(),
            }));
            let snapshot = self.as_seen(snapshot);
            let seen: BTreeSet<_> = snapshot.indices.iter().collect();
            shards.retain(|shard| seen.contains(&shard.index));
            statuses.push(Status { snapshot, shards });
        }
        Ok(statuses)
    }

    /// One that is running is stopped. It returns once the files that only they needed are deleted.
    pub async fn delete_snapshots(&self, name: &str, patterns: &str) -> Result<()> {
        let repository = self.repository(name).await?;
        repository.check_writable()?;
        let chosen = choose(name, self.settled_ledger(&repository).await?, patterns, false)?;
        let ids: Vec<_> = chosen.iter().map(|snapshot| snapshot.id).collect();
        repository.delete(&ids).await?;
        for snapshot in &chosen {
            // One that does not hear of it finds out when it tries to end.
            if self.is_ours_and_running(snapshot) {
                drop(self.cluster.transport().call_within(snapshot.node, Cancel(snapshot.id.0), PATIENCE).await);
            }
        }
        let unswept = |why| Kind::Repository.because(format_args!("they are deleted, but their files are not: {why}"));
        repository.sweep().await.map(drop).map_err(unswept)
    }

    fn is_ours_and_running(&self, snapshot: &Snapshot) -> bool {
        snapshot.is_running() && snapshot.cluster == self.cluster.state().cluster.id
    }

    /// The ledger, in which this cluster's snapshots that nobody runs any more have failed. To be wrong about one costs
    /// only that snapshot.
    pub(super) async fn settled_ledger(&self, repository: &Repository) -> Result<Ledger> {
        let (ledger, mut dead) = (repository.ledger().await?, Vec::new());
        for snapshot in &ledger.snapshots {
            if self.is_ours_and_running(snapshot) && !repository.settings.readonly && self.is_dead(snapshot).await {
                dead.push(snapshot.id);
            }
        }
        if dead.is_empty() {
            return Ok(ledger);
        }
        repository.fail(&dead, "it was interrupted: no node is taking it any more", now_ms()).await
    }

    async fn is_dead(&self, Snapshot { id, node, .. }: &Snapshot) -> bool {
        !self.cluster.state().cluster.is_up(*node)
            || matches!(self.cluster.transport().call_within(*node, Inquire(id.0), PATIENCE).await, Ok(None))
    }

    /// Without the names that the caller may not see.
    pub(super) fn as_seen(&self, mut snapshot: Snapshot) -> Snapshot {
        let no_aliases = Catalog::default();
        snapshot.streams.retain(|name| self.permit.allows(&no_aliases, name));
        snapshot.indices.retain(|name| self.permit.allows(&no_aliases, name));
        snapshot.failures.retain(|failure| self.permit.allows(&no_aliases, &failure.index));
        snapshot.reason = snapshot.reason.map(|reason| self.discreet(reason));
        snapshot
    }
}

fn saved(snapshot: &Snapshot, index: &SavedIndex) -> Vec<ShardProgress> {
    let shards = index.record.shards().zip(&index.shards);
    let progress = |saved| Progress::of_saved(snapshot.id, saved);
    shards
        .map(|((shard, _), it)| ShardProgress { index: index.record.name.clone(), shard, progress: progress(it) })
        .collect()
}
