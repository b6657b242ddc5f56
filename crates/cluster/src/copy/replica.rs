//! What a copy does for its primary: it logs batches, and switches to checkpoints whose files it fetches.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use engine::{Batch, Manifest, Segment, SegmentFile, Terms};
use model::{NodeId, Term};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Copies, LocalCopy};
use crate::context::Pin;
use crate::routing::{self, Address};
use crate::transport::call;
use crate::{Result, unavailable};

const CHUNK_BYTES: u64 = 2 << 20;
/// A copy or primary that takes longer over one step counts as making no progress.
pub(crate) const STEP_TIMEOUT: Duration = Duration::from_secs(30);

/// Heads each message from a primary.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) to: Address,
    pub(crate) term: Term,
    pub(crate) primary: (NodeId, model::CopyId),
}

/// Cuts the log back to where it agrees with the primary's. The reply is the log's end.
#[derive(Serialize, Deserialize)]
pub(crate) struct Align(pub(crate) Link, pub(crate) Terms);

/// The reply is the log's end, all of it fsynced. Without batches, it only confirms the term.
#[derive(Serialize, Deserialize)]
pub(crate) struct Append(pub(crate) Link, pub(crate) Vec<Batch>);

/// A committed checkpoint, and what to do with it once its files are here.
#[derive(Serialize, Deserialize)]
pub(crate) struct Install(pub(crate) Link, pub(crate) Manifest, pub(crate) Purpose);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Show,
    Persist,
    Pin(Pin),
}

/// A merged segment, which a checkpoint is about to name.
#[derive(Serialize, Deserialize)]
pub(crate) struct Prefetch(pub(crate) Link, pub(crate) SegmentFile);

#[derive(Serialize, Deserialize)]
struct Fetch {
    from: Address,
    file: SegmentFile,
    offset: u64,
}

/// From a copy that is not aligned in the current term: it is new, or has restarted.
#[derive(Serialize, Deserialize)]
struct Greet {
    to: Address,
    copy: model::CopyId,
}

call!(Align -> u64, Append -> u64, Install -> (), Prefetch -> (), Fetch -> Bytes, Greet -> ());

pub(super) fn serve(copies: &Arc<Copies>) {
    let transport = &copies.local.transport;
    transport.serve_with(copies, |copies, Align(link, terms)| async move {
        align(&copies.at(link.to)?, link.term, terms).await
    });
    transport.serve_with(copies, |copies, Append(link, batches)| async move {
        let end = aligned(&copies, link)?.on_disk(move |store| store.replicate(link.term, &batches)).await?;
        end.ok_or_else(|| superseded(link.term))
    });
    transport.serve_with(copies, |copies, Install(link, manifest, purpose)| async move {
        install(&aligned(&copies, link)?, link, manifest, purpose).await
    });
    transport.serve_with(copies, |copies, Prefetch(link, file)| async move {
        let copy = aligned(&copies, link)?;
        *copy.replica.prefetched.lock() = Some(fetch(&copy, link, file).await?);
        Ok(())
    });
    transport.serve_with(copies, |copies, Fetch { from, file, offset }| async move {
        let read = move |segment: Arc<Segment>| {
            let rest = segment.bytes().get(offset as usize..)?;
            Some(Bytes::copy_from_slice(&rest[..rest.len().min(CHUNK_BYTES as usize)]))
        };
        let chunk = copies.at(from)?.on_disk(move |store| Ok(store.segment(file).and_then(read))).await?;
        chunk.ok_or_else(|| unavailable("the primary no longer has the segment"))
    });
    transport.serve_with(copies, |copies, Greet { to, copy }| async move {
        copies.at(to)?.primary().inspect(|primary| primary.greeted_by(copy));
        Ok(())
    });
}

#[derive(Default)]
pub(super) struct Replica {
    aligned: AtomicU64,
    /// Held so that it is not swept before a checkpoint names it.
    prefetched: Mutex<Option<Arc<Segment>>>,
    /// Installs that need the same file take turns, so that it is fetched once.
    fetching: Mutex<HashMap<SegmentFile, Arc<tokio::sync::Mutex<()>>>>,
}

impl Replica {
    /// The last term that this process has been aligned in.
    pub(super) fn aligned(&self) -> Term {
        self.aligned.load(Ordering::Acquire)
    }
}

pub(super) fn greet(copy: &LocalCopy) {
    if let Ok(Some(leader)) = routing::leader(&copy.local, &copy.local.state(), copy.shard) {
        let (transport, greet) = (copy.local.transport.clone(), Greet { to: leader.address, copy: copy.id });
        // It is sent again for as long as the copy is not aligned.
        copy.tasks.spawn(async move { drop(transport.call_within(leader.node, greet, STEP_TIMEOUT).await) });
    }
}

fn superseded(term: Term) -> model::Failure {
    unavailable(format_args!("the copy is not aligned in term {term}"))
}

fn aligned(copies: &Copies, link: Link) -> Result<Arc<LocalCopy>> {
    Some(copies.at(link.to)?).filter(|copy| copy.replica.aligned() == link.term).ok_or_else(|| superseded(link.term))
}

async fn align(copy: &Arc<LocalCopy>, term: Term, terms: Terms) -> Result<u64> {
    let end = copy.on_disk(move |store| store.align(term, &terms)).await?.ok_or_else(|| superseded(term))?;
    copy.replica.aligned.fetch_max(term, Ordering::AcqRel);
    Ok(end)
}

async fn install(copy: &Arc<LocalCopy>, link: Link, manifest: Manifest, purpose: Purpose) -> Result<()> {
    let mut segments = Vec::new();
    for file in manifest.files() {
        segments.push(fetch(copy, link, file).await?);
    }
    let checkpoint = copy.on_disk(move |store| store.assemble(manifest)).await?;
    match purpose {
        Purpose::Show => copy.show(&checkpoint),
        Purpose::Pin(pin) => copy.local.contexts.pin(&copy.local.state(), pin, Some((copy.shard, checkpoint))),
        Purpose::Persist => {
            copy.on_disk(move |store| store.persist(&checkpoint, u64::MAX)).await?;
            copy.replica.prefetched.lock().take_if(|early| segments.iter().any(|named| Arc::ptr_eq(named, early)));
            Ok(())
        }
    }
}

async fn fetch(copy: &Arc<LocalCopy>, link: Link, file: SegmentFile) -> Result<Arc<Segment>> {
    let store = copy.store()?;
    if let Some(segment) = store.segment(file) {
        return Ok(segment);
    }
    let turn = {
        let mut fetching = copy.replica.fetching.lock();
        fetching.retain(|_, turn| Arc::strong_count(turn) > 1);
        Arc::clone(fetching.entry(file).or_default())
    };
    let _turn = turn.lock().await;
    if let Some(segment) = store.segment(file) {
        return Ok(segment);
    }
    let (node, from) = (link.primary.0, Address { shard: copy.shard, copy: link.primary.1 });
    let mut download = copy.on_disk(move |store| store.download(file)).await?;
    for offset in (0..file.bytes).step_by(CHUNK_BYTES as usize) {
        let chunk = copy.local.transport.call_within(node, Fetch { from, file, offset }, STEP_TIMEOUT).await?;
        download = copy.on_disk(move |_| download.append(&chunk).map(|()| download)).await?;
    }
    // A file that arrives damaged is no fault of this copy's.
    copy.tasks.blocking(move || Ok(store.receive(download)?)).await
}
