//! What a copy does for its primary: it logs batches, and switches to checkpoints whose files it fetches.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use engine::{Batch, Manifest, Segment, SegmentFile, Terms};
use model::{NodeId, Term};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::fetch::fetch;
use super::recovery::Tracker;
use super::{Copies, LocalCopy};
use crate::context::Pin;
use crate::primary::Kept;
use crate::routing::{self, Address};
use crate::transport::call;
use crate::turns::Turns;
use crate::{Result, unavailable};

/// An [`Append`] takes batches until they reach this size.
pub(crate) const APPEND_BYTES: usize = 4 << 20;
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
    /// And trim the log.
    Persist(Kept),
    Pin(Vec<Pin>),
}

/// A merged segment, which a checkpoint is about to name.
#[derive(Serialize, Deserialize)]
pub(crate) struct Prefetch(pub(crate) Link, pub(crate) SegmentFile);

/// Asks a copy for its pins, by checkpoint.
#[derive(Serialize, Deserialize)]
struct Pinned(Address);

/// From a copy that is not aligned in the current term: it is new, or has restarted.
#[derive(Serialize, Deserialize)]
struct Greet {
    to: Address,
    copy: model::CopyId,
}

call!(Align -> u64, Append -> u64, Install -> (), Prefetch -> (), Greet -> ());
call!(Pinned -> Vec<(Manifest, Vec<Pin>)>);

pub(super) fn serve(copies: &Arc<Copies>) {
    let transport = &copies.local.transport;
    transport.serve_with(copies, |copies, Align(link, terms)| async move {
        align(&copies.at(link.to)?, link.term, terms).await
    });
    transport.serve_with(copies, |copies, Append(link, batches)| async move {
        append(&aligned(&copies, link)?, link, batches).await
    });
    transport.serve_with(copies, |copies, Install(link, manifest, purpose)| async move {
        install(&aligned(&copies, link)?, link, manifest, purpose).await
    });
    transport.serve_with(copies, |copies, Prefetch(link, file)| async move {
        let copy = aligned(&copies, link)?;
        *copy.replica.prefetched.lock() = Some(fetch(&copy, link, file).await?);
        Ok(())
    });
    transport.serve_with(copies, |copies, Pinned(at)| async move {
        let pins = copies.at(at)?.local.contexts.pins_on(at.shard).into_iter();
        Ok(pins.map(|(checkpoint, pins)| (checkpoint.manifest(), pins)).collect())
    });
    transport.serve_with(copies, |copies, Greet { to, copy }| async move {
        copies.at(to)?.primary().inspect(|primary| primary.greeted_by(copy));
        Ok(())
    });
}

pub(super) struct Replica {
    pub(super) recovery: Mutex<Tracker>,
    aligned: AtomicU64,
    /// Held so that it is not swept before a checkpoint names it.
    prefetched: Mutex<Option<Arc<Segment>>>,
    /// Installs that need the same file take turns, so that it is fetched once.
    pub(super) fetching: Turns<SegmentFile>,
}

impl Replica {
    pub(super) fn new(now_ms: u64) -> Self {
        let recovery = Mutex::new(Tracker::new(now_ms));
        Self { recovery, aligned: AtomicU64::new(0), prefetched: Mutex::default(), fetching: Turns::new() }
    }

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

async fn append(copy: &Arc<LocalCopy>, link: Link, batches: Vec<Batch>) -> Result<u64> {
    copy.replica.recovery.lock().note_log(link.primary.0, batches.iter().map(Batch::operations).sum());
    let bytes = batches.iter().map(Batch::bytes).sum();
    let end = copy.on_disk(move |store| store.replicate(link.term, &batches)).await?;
    // Commits wait for a copy at the end of its recovery, when its batches are small again.
    if let Some(rate) = copy.recovery_rate().filter(|_| bytes >= APPEND_BYTES as u64) {
        drop(timeout(STEP_TIMEOUT / 2, copy.local.recovery_throttle.pass(bytes, rate)).await);
    }
    end.ok_or_else(|| superseded(link.term))
}

async fn install(copy: &Arc<LocalCopy>, link: Link, manifest: Manifest, purpose: Purpose) -> Result<()> {
    // A replaced primary may pass on its successor's checkpoint, with which this log is not aligned.
    if manifest.id().term > link.term {
        return Err(superseded(manifest.id().term));
    }
    let (store, told_ms) = (copy.store()?, copy.tasks.now_ms());
    manifest.files().for_each(|file| copy.replica.recovery.lock().note_needed(file, store.segment(file).is_some()));
    let mut segments = Vec::new();
    for file in manifest.files() {
        segments.push(fetch(copy, link, file).await?);
    }
    let checkpoint = copy.on_disk(move |store| store.assemble(manifest)).await?;
    match purpose {
        Purpose::Show => copy.show(&checkpoint),
        Purpose::Pin(pins) => {
            let (contexts, state) = (&copy.local.contexts, copy.local.state());
            pins.into_iter().try_for_each(|pin| contexts.pin(&state, pin, Some((copy.shard, Arc::clone(&checkpoint)))))
        }
        Purpose::Persist(kept) => {
            copy.on_disk(move |store| kept.persist(store, &checkpoint, told_ms)).await?;
            copy.replica.prefetched.lock().take_if(|early| segments.iter().any(|named| Arc::ptr_eq(named, early)));
            Ok(())
        }
    }
}

/// For a primary that has restarted and leads again at once, and so has had nobody to pass it the pins: takes those of
/// the copy on `node` that `link` leads to.
pub(crate) async fn recover_pins(copy: &Arc<LocalCopy>, node: NodeId, link: Link) -> Result<()> {
    if copy.replica.aligned() > 0 {
        return Ok(());
    }
    let back = Link { primary: (node, link.to.copy), ..link };
    for (manifest, mut pins) in copy.local.transport.call_within(node, Pinned(link.to), STEP_TIMEOUT).await? {
        pins.retain(|pin| !copy.local.contexts.has(pin, copy.shard));
        if !pins.is_empty() {
            install(copy, back, manifest, Purpose::Pin(pins)).await?;
        }
    }
    Ok(())
}
