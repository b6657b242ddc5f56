//! Puts one shard into a snapshot, on the node of its primary.

use std::collections::BTreeMap;
use std::sync::Arc;

use backup::{SavedSegment, SavedShard, Settings};
use cluster::Call;
use futures::stream::{self, StreamExt, TryStreamExt};
use model::{Kind, Record, ShardId, SnapshotId};
use serde::{Deserialize, Serialize};

use super::{CONCURRENT_PARTS, Pace, Progress, Snapshots, Tally};
use crate::{Result, now_ms};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Upload {
    pub(super) settings: Settings,
    pub(super) snapshot: SnapshotId,
    pub(super) shard: ShardId,
    /// The owner of each segment that it need not upload, by name.
    pub(super) known: BTreeMap<String, SnapshotId>,
}

impl Call for Upload {
    const NAME: &'static str = "snapshot/Upload";
    const IS_CANCELLABLE: bool = true;
    /// With a mapping record that fits it.
    type Reply = (SavedShard, Record);
}

pub(super) async fn serve(snapshots: Arc<Snapshots>, upload: Upload) -> Result<(SavedShard, Record)> {
    let Upload { settings, snapshot, shard, known } = upload;
    let (started_ms, repository) = (now_ms(), snapshots.stores.open(&settings).await?);
    let capture = snapshots.cluster()?.capture(shard).await?;
    let manifest = capture.checkpoint.manifest();
    let saved =
        |name: String, bytes| SavedSegment { owner: known.get(&name).copied().unwrap_or(snapshot), name, bytes };
    let segments: Vec<_> = manifest.files().map(|file| saved(file.name(), file.bytes)).collect();
    let transfer =
        snapshots.board.add_transfer(snapshot.0, shard, Progress::start(&segments, |it| it.owner == snapshot));

    let mut pace = Pace::new(settings.snapshot_rate);
    for (file, segment) in manifest.files().zip(&segments) {
        if segment.owner != snapshot {
            continue;
        }
        let (snapshots, repository, capture, transfer) = (&snapshots, &repository, &capture, &transfer);
        let puts = stream::iter(segment.parts()).map(|part| {
            let turn = pace.turn(part.end - part.start);
            async move {
                turn.await;
                let _memory = snapshots.parts.acquire().await;
                repository.put_part(segment, &part, capture.read(file, part.clone()).await?).await?;
                transfer.note(Tally { files: 0, bytes: part.end - part.start });
                Result::Ok(())
            }
        });
        puts.buffer_unordered(CONCURRENT_PARTS).try_collect::<()>().await?;
        transfer.note(Tally { files: 1, bytes: 0 });
    }
    let encoded = postcard::to_stdvec(&manifest).map_err(|error| Kind::Internal.because(error))?;
    let checkpoint = repository.put_checkpoint(snapshot, encoded).await?;
    Ok((SavedShard { checkpoint, segments, started_ms, ended_ms: now_ms() }, capture.mapping))
}
