//! Compare-and-swap on the ledger, from the one condition that both S3 and a file system offer: that a key is new.
//!
//! Whoever has read generation N may create N + 1. Old generations are deleted, so a slow writer may create one a second
//! time. That one is not the highest, and nobody reads it.

use futures::TryStreamExt;
use model::SnapshotId;
use object_store::path::Path;
use object_store::{ObjectStoreExt, PutMode};

use crate::repository::SNAPSHOTS;
use crate::{Ledger, Repository, Result, ShardFailure, Snapshot};

const LEDGER: &str = "ledger";
/// How many generations stay, so that a reader seldom finds the one that it has listed gone.
const KEPT: u64 = 4;
const ATTEMPTS: usize = 100;

fn key(generation: u64) -> Path {
    Path::from(LEDGER).join(format!("{generation:020}"))
}

impl Repository {
    pub async fn ledger(&self) -> Result<Ledger> {
        Ok(self.latest().await?.1)
    }

    /// Enters a snapshot, with its bases. Like the changes below, returns the ledger that has the change.
    pub async fn begin(&self, snapshot: &Snapshot) -> Result<Ledger> {
        self.try_update(|ledger| ledger.begin(snapshot)).await
    }

    /// Ends a snapshot whose contents are written, unless it has been deleted or given up.
    pub async fn finish(&self, id: SnapshotId, failures: &[ShardFailure], now_ms: u64) -> Result<Ledger> {
        self.try_update(|ledger| ledger.finish(id, failures, now_ms)).await
    }

    /// Gives up those of the snapshots that have not ended.
    pub async fn fail(&self, ids: &[SnapshotId], why: &str, now_ms: u64) -> Result<Ledger> {
        self.update(|ledger| ids.iter().for_each(|&id| ledger.fail(id, why, now_ms))).await
    }

    /// Takes snapshots out of the ledger. Their objects stay until a [sweep](Self::sweep).
    pub async fn delete(&self, ids: &[SnapshotId]) -> Result<Ledger> {
        self.update(|ledger| ledger.snapshots.retain(|snapshot| !ids.contains(&snapshot.id))).await
    }

    pub(crate) async fn update(&self, change: impl Fn(&mut Ledger) + Sync) -> Result<Ledger> {
        let change = |ledger: &mut Ledger| {
            change(ledger);
            Ok(())
        };
        self.try_update(change).await
    }

    /// `change` may be called again, on its own result too.
    async fn try_update(&self, change: impl Fn(&mut Ledger) -> Result<()> + Sync) -> Result<Ledger> {
        self.check_writable()?;
        for _ in 0..ATTEMPTS {
            let (generation, ledger) = self.latest().await?;
            let mut next = ledger.clone();
            change(&mut next)?;
            if next == ledger || self.swap(generation + 1, &next).await? {
                return Ok(next);
            }
        }
        Err(self.fault("its ledger keeps changing: try again"))
    }

    /// Returns whether it has surely landed.
    async fn swap(&self, generation: u64, ledger: &Ledger) -> Result<bool> {
        if !self.put_json(&key(generation), ledger, PutMode::Create).await? {
            return Ok(false);
        }
        let generations = self.generations().await?;
        if generations.last() != Some(&generation) {
            return Ok(false);
        }
        for old in generations.into_iter().filter(|old| old + KEPT <= generation) {
            // The next swap tries again.
            drop(self.store.delete(&key(old)).await);
        }
        Ok(true)
    }

    /// The highest generation, with its number.
    async fn latest(&self) -> Result<(u64, Ledger)> {
        // A first snapshot may begin between the two listings, so the ledger is missing only on a second look.
        let mut has_data = false;
        for _ in 0..ATTEMPTS {
            match self.generations().await?.pop() {
                Some(generation) => {
                    if let Some(ledger) = self.get_json(&key(generation)).await? {
                        return Ok((generation, ledger));
                    }
                }
                // A new ledger would have all of it swept.
                None if has_data => return Err(self.fault("it holds snapshots, but its ledger is missing")),
                None if self.folders().await?.is_empty() => return Ok((0, Ledger::default())),
                None => has_data = true,
            }
        }
        Err(self.fault("its ledger is listed, but cannot be read"))
    }

    /// In order.
    async fn generations(&self) -> Result<Vec<u64>> {
        let listed = self.store.list(Some(&Path::from(LEDGER))).try_collect::<Vec<_>>().await;
        let keys = listed.map_err(|error| self.failed(error))?.into_iter().map(|object| object.location);
        let own = |found: Path| found.filename()?.parse().ok().filter(|&generation| key(generation) == found);
        let mut generations: Vec<_> = keys.filter_map(own).collect();
        generations.sort();
        Ok(generations)
    }

    /// The snapshots that have written anything which is still there.
    pub(crate) async fn folders(&self) -> Result<Vec<SnapshotId>> {
        let listed = self.store.list_with_delimiter(Some(&Path::from(SNAPSHOTS))).await;
        let folders = listed.map_err(|error| self.failed(error))?.common_prefixes;
        Ok(folders.iter().filter_map(|it| it.filename().filter(|name| name.len() == 32)?.parse().ok()).collect())
    }
}
