//! Deletes the objects that no snapshot needs.
//!
//! Folders are listed before the ledger is read. So the snapshot of each had begun by then, and if that ledger does not
//! have it running, it adds nothing that counts. What that ledger does not keep of such a folder, no later one can: a
//! snapshot shares only what its bases have. A sweep may therefore take any time, or stop anywhere.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt, stream};
use model::SnapshotId;
use object_store::path::Path;
use object_store::{Error, ObjectMeta};

use crate::repository::{SEGMENTS, folder};
use crate::{Ledger, Repository, Result, Snapshot};

/// The most that S3 deletes in one request.
const BATCH: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Swept {
    pub objects: u64,
    pub bytes: u64,
}

/// Each snapshot that is in use, without a name; and each segment that is, by its owner.
type Needed = HashSet<(SnapshotId, Option<String>)>;

impl Repository {
    pub async fn sweep(&self) -> Result<Swept> {
        let folders = self.folders().await?;
        let (ledger, needed) = self.survey().await?;
        let mut swept = Swept::default();
        for id in folders.into_iter().filter(|&id| !ledger.get(id).is_some_and(Snapshot::is_running)) {
            let mut batches = self.store.list(Some(&folder(id))).try_chunks(BATCH);
            while let Some(mut batch) = batches.try_next().await.map_err(|error| self.failed(error.1))? {
                batch.retain(|object| !needed.contains(&(id, segment_of(&object.location))));
                swept.objects += batch.len() as u64;
                swept.bytes += batch.iter().map(|object| object.size).sum::<u64>();
                self.delete_objects(batch).await?;
            }
        }
        Ok(swept)
    }

    async fn survey(&self) -> Result<(Ledger, Needed)> {
        loop {
            // A swap, unlike a read, cannot succeed on the stale listing of a network file system.
            let ledger = self.update(|ledger| ledger.sweeps += 1).await?;
            match self.needed(&ledger).await {
                Ok(needed) => return Ok((ledger, needed)),
                // Another sweep has taken those contents, and a newer snapshot may have their segments.
                Err((id, _)) if !self.ledger().await?.in_use().contains(&id) => {}
                Err((id, failure)) => {
                    let name = ledger.get(id).map_or_else(|| id.to_string(), |snapshot| snapshot.name.clone());
                    return Err(failure.kind.because(format_args!("{failure}, so it is unknown what [{name}] needs")));
                }
            }
        }
    }

    async fn needed(&self, ledger: &Ledger) -> Result<Needed, (SnapshotId, model::Failure)> {
        let mut needed = Needed::new();
        for id in ledger.in_use() {
            let contents = self.contents(id).await.map_err(|failure| (id, failure))?;
            needed.extend(contents.segments().map(|it| (it.owner, Some(it.name.clone()))).chain([(id, None)]));
        }
        Ok(needed)
    }

    async fn delete_objects(&self, objects: Vec<ObjectMeta>) -> Result<()> {
        let mut deleted = self.store.delete_stream(stream::iter(objects).map(|object| Ok(object.location)).boxed());
        while let Some(outcome) = deleted.next().await {
            match outcome {
                Ok(_) | Err(Error::NotFound { .. }) => {}
                Err(error) => return Err(self.failed(error)),
            }
        }
        Ok(())
    }
}

/// The name of the segment that an object in a snapshot's folder is a part of.
fn segment_of(key: &Path) -> Option<String> {
    let mut steps = key.parts().skip(2);
    steps.next().filter(|step| step.as_ref() == SEGMENTS).and(steps.next()).map(|name| name.as_ref().to_owned())
}
