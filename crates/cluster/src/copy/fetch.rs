//! Copies a segment's file from one copy of a shard to another, a chunk at a time.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use engine::{Segment, SegmentFile};
use futures::future::{OptionFuture, join};
use serde::{Deserialize, Serialize};

use super::replica::{Link, STEP_TIMEOUT};
use super::{Copies, LocalCopy};
use crate::routing::Address;
use crate::transport::call;
use crate::{Result, unavailable};

const CHUNK_BYTES: u64 = 2 << 20;

#[derive(Serialize, Deserialize)]
struct Fetch {
    from: Address,
    file: SegmentFile,
    range: Range<usize>,
}

call!(Fetch -> Bytes);

pub(super) fn serve(copies: &Arc<Copies>) {
    copies.local.transport.serve_with(copies, |copies, Fetch { from, file, range }| async move {
        let chunk = copies.at(from)?.on_disk(move |store| store.read_file(file, range)).await?;
        chunk.ok_or_else(|| unavailable("the primary no longer has the segment"))
    });
}

/// A segment of this copy's, which it takes from the primary of `link` if it lacks it.
pub(super) async fn fetch(copy: &Arc<LocalCopy>, link: Link, file: SegmentFile) -> Result<Arc<Segment>> {
    let store = copy.store()?;
    if let Some(segment) = store.segment(file) {
        return Ok(segment);
    }
    let turn = copy.replica.fetching.of(file);
    let _turn = turn.lock().await;
    if let Some(segment) = store.segment(file) {
        return Ok(segment);
    }
    let (node, from) = (link.primary.0, Address { shard: copy.shard, copy: link.primary.1 });
    let mut download = copy.on_disk(move |store| store.download(file)).await?;
    let mut fetched = 0;
    while fetched < file.bytes {
        let rate = copy.recovery_rate();
        // Under a low limit smaller chunks keep the flow even, and let a new limit apply soon.
        let len = rate.map_or(CHUNK_BYTES, |rate| (rate / 4).clamp(1, CHUNK_BYTES)).min(file.bytes - fetched);
        let fetch = Fetch { from, file, range: fetched as usize..(fetched + len) as usize };
        let pace = OptionFuture::from(rate.map(|rate| copy.local.recovery_throttle.pass(len, rate)));
        let (chunk, _) = join(copy.local.transport.call_within(node, fetch, STEP_TIMEOUT), pace).await;
        let chunk = chunk?;
        download = copy.on_disk(move |_| download.append(&chunk).map(|()| download)).await?;
        fetched += len;
        copy.replica.recovery.lock().note_fetched(file, fetched);
    }
    // A file that arrives damaged is no fault of this copy's.
    copy.tasks.blocking(move || Ok(store.receive(download)?)).await
}
