//! Makes one shard's primary out of a snapshot, on the node that is to have it.

use std::sync::Arc;

use backup::{SavedShard, Settings};
use cluster::Call;
use engine::Manifest;
use futures::stream::{self, StreamExt, TryStreamExt};
use model::{CopyId, Failure, Kind, RestoreId, ShardId, SnapshotId, Term};
use serde::{Deserialize, Serialize};

use super::{CONCURRENT_PARTS, Pace, Progress, Snapshots, Tally};
use crate::{Result, blocking};

#[derive(Serialize, Deserialize)]
pub(super) struct Download {
    pub(super) settings: Settings,
    pub(super) snapshot: SnapshotId,
    pub(super) saved: SavedShard,
    pub(super) restore: RestoreId,
    pub(super) shard: ShardId,
    pub(super) copy: CopyId,
}

impl Call for Download {
    const NAME: &'static str = "snapshot/Download";
    const IS_CANCELLABLE: bool = true;
    /// The term in which the copy can lead.
    type Reply = Term;
}

pub(super) async fn serve(snapshots: Arc<Snapshots>, download: Download) -> Result<Term> {
    let Download { settings, snapshot, saved, restore, shard, copy } = download;
    let repository = snapshots.stores.open(&settings).await?;
    let damaged = |why: &dyn std::fmt::Display| Kind::Repository.because(format_args!("[{}] {why}", settings.name));
    let encoded = repository.checkpoint(snapshot, &saved.checkpoint).await?;
    let manifest: Manifest = postcard::from_bytes(&encoded).map_err(|error| damaged(&error))?;
    let files: Vec<_> = manifest.files().collect();
    if !files.iter().map(|it| (it.name(), it.bytes)).eq(saved.segments.iter().map(|it| (it.name.clone(), it.bytes))) {
        return Err(damaged(&"the shard's checkpoint does not have the segments that the snapshot lists"));
    }
    let seed = Arc::new(snapshots.cluster()?.seed(restore, shard, copy, manifest).await?);
    let transfer = snapshots.board.add_transfer(restore.0, shard, Progress::start(&saved.segments, |_| true));

    let mut pace = Pace::new(settings.restore_rate);
    for (file, segment) in files.into_iter().zip(&saved.segments) {
        let (snapshots, repository, starter, finisher) =
            (&snapshots, &repository, Arc::clone(&seed), Arc::clone(&seed));
        let mut download = blocking(move || Ok(starter.download(file)?)).await?;
        // A part gets its memory before any later one asks, or those could take it all and wait for it.
        let admitted = stream::iter(segment.parts()).then(|part| {
            let turn = pace.turn(part.end - part.start);
            async move {
                turn.await;
                (part, snapshots.parts.acquire().await)
            }
        });
        let gets =
            admitted.map(|(part, memory)| async move { Result::Ok((repository.part(segment, &part).await?, memory)) });
        let mut parts = gets.buffered(CONCURRENT_PARTS).boxed();
        while let Some((bytes, _memory)) = parts.try_next().await? {
            transfer.note(Tally { files: 0, bytes: bytes.len() as u64 });
            download = blocking(move || Ok(download.append(&bytes).map(|()| download)?)).await?;
        }
        match blocking(move || Ok(finisher.receive(download))).await? {
            Err(engine::Error::Damaged(_)) => {
                return Err(damaged(&format_args!("{} fails its checksum", segment.name)));
            }
            received => received.map_err(Failure::from)?,
        }
        transfer.note(Tally { files: 1, bytes: 0 });
    }
    blocking(move || Ok(seed.finish()?)).await
}
