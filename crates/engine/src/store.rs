//! One shard copy: its term, its log, its checkpoints and the segments that they hold, in [one directory](layout).

use std::collections::BTreeMap;
use std::ops::{Bound, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use model::Term;
use parking_lot::{Mutex, MutexGuard, RwLock};

use crate::disk::Dir;
use crate::fork::{self, Mark};
use crate::log::Reign;
use crate::{Batch, Checkpoint, Download, Error, Log, Manifest, Result, Segment, SegmentFile, Terms, layout};

pub struct ShardStore {
    dir: Dir,
    log: Log,
    /// Held while the log changes, so that no change of an old term follows the first one of a new term.
    term: Mutex<Term>,
    /// Tells the terms that this process leads from those of any other.
    tag: u32,
    /// The operations that the [`Mark`] on disk covers.
    marked: Mutex<u64>,
    /// 0 if there is none. It changes under `persisting`.
    horizon_ms: AtomicU64,
    segments: Mutex<BTreeMap<SegmentFile, Arc<Segment>>>,
    /// Those that an earlier process left, but that no durable checkpoint names. The first to be shown may.
    spare: Mutex<Vec<Arc<Segment>>>,
    shown: RwLock<Arc<Checkpoint>>,
    durable: RwLock<Arc<Checkpoint>>,
    persisting: Mutex<()>,
}

impl ShardStore {
    /// Whether `dir` holds a copy whose creation was finished.
    pub fn exists(dir: &Dir) -> Result<bool> {
        Ok(dir.has(layout::TERM)?)
    }

    /// Makes an empty copy.
    pub fn create(dir: &Dir) -> Result<()> {
        dir.join(layout::SEGMENTS).make()?;
        Log::create(&dir.join(layout::LOG), 0)?;
        dir.save(layout::CHECKPOINT, &Manifest::default())?;
        dir.save(layout::TERM, &Term::default())
    }

    /// Opens a copy at its durable checkpoint, and checks every file against its checksum.
    pub fn open(dir: &Dir) -> Result<Self> {
        dir.settle()?;
        let missing = |name| Error::damaged(format_args!("{dir}/{name} is missing"));
        let term = dir.load(layout::TERM)?.ok_or_else(|| missing(layout::TERM))?;
        let manifest: Manifest = dir.load(layout::CHECKPOINT)?.ok_or_else(|| missing(layout::CHECKPOINT))?;
        let segments_dir = dir.join(layout::SEGMENTS);
        let segments = manifest.files().map(|file| {
            let bytes = segments_dir.open(&file.name())?.map()?;
            Ok((file, Arc::new(Segment::open_verified(&segments_dir, file, bytes)?.known_synced())))
        });
        let mut segments: BTreeMap<_, _> = segments.collect::<Result<_>>()?;
        let log = Log::open(dir.join(layout::LOG), manifest.summary.ops, manifest.summary.terms.clone())?;

        let spare = open_spare(&segments_dir, &manifest)?;
        segments.extend(spare.iter().map(|segment| (segment.file(), Arc::clone(segment))));
        let checkpoint = assemble(&segments, manifest)?;
        Ok(Self {
            dir: dir.clone(),
            log,
            term: Mutex::new(term),
            tag: model::random::next() as u32,
            marked: Mutex::new(Mark::load(dir)?.ops),
            horizon_ms: AtomicU64::new(dir.load(layout::HORIZON)?.unwrap_or(0)),
            segments: Mutex::new(segments),
            spare: Mutex::new(spare),
            shown: RwLock::new(Arc::clone(&checkpoint)),
            durable: RwLock::new(checkpoint),
            persisting: Mutex::new(()),
        })
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    /// The checkpoint that searches see.
    pub fn shown(&self) -> Arc<Checkpoint> {
        Arc::clone(&self.shown.read())
    }

    /// The checkpoint that the copy would open with.
    pub fn durable(&self) -> Arc<Checkpoint> {
        Arc::clone(&self.durable.read())
    }

    /// The newer of the shown and the durable checkpoint.
    pub(crate) fn newest(&self) -> Arc<Checkpoint> {
        let (shown, durable) = (self.shown(), self.durable());
        if durable.succeeds(&shown) { durable } else { shown }
    }

    /// The highest term that the copy has seen.
    pub fn term(&self) -> Term {
        *self.term.lock()
    }

    /// Takes `term` for this copy to lead, if it is higher than any that the copy has seen.
    pub fn lead(&self, term: Term) -> Result<bool> {
        let mut seen = self.term.lock();
        let is_new = term > *seen;
        self.raise_term(&mut seen, term)?;
        // A copy that leads because a loss was accepted may have been catching up, its log behind its checkpoint.
        let newest = self.newest();
        if is_new && newest.ops() > self.log.end() {
            self.persist(&newest, newest.ops())?;
        }
        Ok(is_new)
    }

    pub(crate) fn reign(&self, term: Term) -> Reign {
        Reign::new(term, self.tag)
    }

    /// The table of terms with which this copy leads `term`.
    pub fn terms_leading(&self, term: Term) -> Terms {
        self.log.terms_leading(self.reign(term))
    }

    /// Notes durably that the first `ops` operations are committed, so that they are never cut.
    pub fn mark_committed(&self, ops: u64) -> Result<()> {
        let mut marked = self.marked.lock();
        if ops > *marked {
            Mark { ops, terms: self.log.terms_up_to(ops) }.save(&self.dir)?;
            *marked = ops;
        }
        Ok(())
    }

    /// Makes the log a prefix of the log of the primary of `term`, and returns its end. `None` refuses an old term.
    pub fn align(&self, term: Term, primary: &Terms) -> Result<Option<u64>> {
        let mut seen = self.term.lock();
        self.raise_term(&mut seen, term)?;
        if *seen != term {
            return Ok(None);
        }
        let end = self.log.align(primary, self.newest().ops().max(*self.marked.lock()))?;
        if end.is_none() {
            fork::set_aside(&self.dir)?;
            return Err(Error::damaged("it holds committed operations that its primary lacks, and is set aside"));
        }
        Ok(end)
    }

    /// Appends those batches of the primary of `term` that the log goes on with, and fsyncs.
    ///
    /// Returns the log's end. `None` refuses an old term.
    pub fn replicate(&self, term: Term, batches: &[Batch]) -> Result<Option<u64>> {
        let Some(_term) = self.in_term(term) else { return Ok(None) };
        batches.iter().try_for_each(|batch| self.log.append(batch).map(drop))?;
        self.log.sync().map(Some)
    }

    /// Keeps the copy in `term`, if it still is.
    pub(crate) fn in_term(&self, term: Term) -> Option<MutexGuard<'_, Term>> {
        Some(self.term.lock()).filter(|seen| **seen == term)
    }

    fn raise_term(&self, seen: &mut Term, term: Term) -> Result<()> {
        if term > *seen {
            self.dir.save(layout::TERM, &term)?;
            *seen = term;
        }
        Ok(())
    }

    /// Shows a committed checkpoint to searches, unless a newer one is shown.
    pub fn show(&self, checkpoint: &Arc<Checkpoint>) {
        self.spare.lock().clear();
        let mut shown = self.shown.write();
        if checkpoint.succeeds(&shown) {
            *shown = Arc::clone(checkpoint);
        }
    }

    /// Makes a committed checkpoint durable, and trims the log up to it but not past `keep_from`.
    pub fn persist(&self, checkpoint: &Arc<Checkpoint>, keep_from: u64) -> Result<()> {
        let _turn = self.persisting.lock();
        if checkpoint.succeeds(&self.durable()) {
            checkpoint.segments().iter().try_for_each(|view| view.sync())?;
            self.segments_dir().sync()?;
            self.dir.save(layout::CHECKPOINT, &checkpoint.manifest())?;
            *self.durable.write() = Arc::clone(checkpoint);
        }
        let durable = self.durable();
        self.log.trim(durable.ops().min(keep_from), &durable.summary.terms)
    }

    /// The time before which requests may have left no trace in the log, in milliseconds since the Unix epoch.
    pub fn horizon_ms(&self) -> Option<u64> {
        Some(self.horizon_ms.load(Ordering::Acquire)).filter(|&ms| ms > 0)
    }

    /// Notes durably that the log is about to lose operations as recent as `ms`.
    pub fn raise_horizon(&self, ms: u64) -> Result<()> {
        let _turn = self.persisting.lock();
        if Some(ms) > self.horizon_ms() {
            self.dir.save(layout::HORIZON, &ms)?;
            self.horizon_ms.store(ms, Ordering::Release);
        }
        Ok(())
    }

    pub(crate) fn segments_dir(&self) -> Dir {
        self.dir.join(layout::SEGMENTS)
    }

    /// A segment that this copy has. Its file stays for as long as the result is held.
    pub fn segment(&self, file: SegmentFile) -> Option<Arc<Segment>> {
        self.segments.lock().get(&file).cloned()
    }

    /// Part of a segment's file, to pass on; or `None` if the copy lacks it.
    ///
    /// Reading the start checks the whole file, so that damage is found on the copy that has it.
    pub fn read_file(&self, file: SegmentFile, range: Range<usize>) -> Result<Option<Bytes>> {
        let Some(segment) = self.segment(file) else { return Ok(None) };
        if range.start == 0 {
            segment.verify()?;
        }
        Ok(segment.bytes().get(range).map(Bytes::copy_from_slice))
    }

    /// The first segment from a bound on, in the order of their names.
    pub(crate) fn segment_from(&self, from: Bound<SegmentFile>) -> Option<Arc<Segment>> {
        self.segments.lock().range((from, Bound::Unbounded)).next().map(|(_, segment)| Arc::clone(segment))
    }

    pub(crate) fn adopt(&self, segment: Segment) -> Arc<Segment> {
        Arc::clone(self.segments.lock().entry(segment.file()).or_insert(Arc::new(segment)))
    }

    /// Starts to take in a segment of another copy.
    pub fn download(&self, file: SegmentFile) -> Result<Download> {
        Download::new(self.segments_dir(), file)
    }

    /// Verifies a finished download and opens it.
    pub fn receive(&self, download: Download) -> Result<Arc<Segment>> {
        let segment = download.verify()?;
        let file = segment.file();
        // Under the lock, so that a sweep of an earlier download of this file cannot delete this one.
        let mut segments = self.segments.lock();
        if !segments.contains_key(&file) {
            download.keep()?;
        }
        Ok(Arc::clone(segments.entry(file).or_insert(Arc::new(segment))))
    }

    /// The checkpoint that a manifest describes. The caller holds all of its segments.
    pub fn assemble(&self, manifest: Manifest) -> Result<Arc<Checkpoint>> {
        let held = [self.shown(), self.durable()].into_iter().find(|held| held.id() == manifest.id());
        held.map_or_else(|| assemble(&self.segments.lock().clone(), manifest), Ok)
    }

    /// Deletes the files of the segments that nothing holds.
    pub fn sweep(&self) -> Result<()> {
        let mut segments = self.segments.lock();
        let unheld: Vec<_> = segments.extract_if(.., |_, segment| Arc::strong_count(segment) == 1).collect();
        let removed = unheld.iter().try_for_each(|(file, _)| self.segments_dir().remove(&file.name()));
        // Unmapping frees the files' blocks, which is slow.
        drop(segments);
        Ok(removed?)
    }

    /// Whether a search has met damage in one of its segments.
    pub fn is_damaged(&self) -> bool {
        self.segments.lock().values().any(|segment| segment.is_damaged())
    }

    /// Whether it has segments that searches no longer see, or not yet.
    pub fn has_old_segments(&self) -> bool {
        let shown = self.shown().segments().len();
        self.segments.lock().len() > shown
    }

    /// Whether [`sweep`](Self::sweep) has anything to do.
    pub fn needs_sweep(&self) -> bool {
        self.segments.lock().values().any(|segment| Arc::strong_count(segment) == 1)
    }
}

/// Opens the whole segments in `dir` that `manifest` does not name, and deletes any other file that it does not.
fn open_spare(dir: &Dir, manifest: &Manifest) -> Result<Vec<Arc<Segment>>> {
    let named: Vec<_> = manifest.files().map(|file| file.name()).collect();
    let mut spare = Vec::new();
    for stray in dir.list(|name| Some(name.to_owned()).filter(|name| !named.contains(name)))? {
        let bytes = dir.open(&stray)?.map()?;
        let file = SegmentFile::named(&stray, bytes.len() as u64);
        match file.and_then(|file| Segment::open_verified(dir, file, bytes).ok()) {
            Some(whole) => spare.push(Arc::new(whole)),
            None => dir.remove(&stray)?,
        }
    }
    Ok(spare)
}

fn assemble(segments: &BTreeMap<SegmentFile, Arc<Segment>>, manifest: Manifest) -> Result<Arc<Checkpoint>> {
    let parts = manifest.segments.into_iter().map(|(file, dead)| {
        let segment = segments.get(&file).ok_or_else(|| Error::damaged(format_args!("{} is missing", file.name())))?;
        Ok((Arc::clone(segment), Arc::new(dead.into_iter().collect())))
    });
    Ok(Checkpoint::new(manifest.summary, parts.collect::<Result<_>>()?))
}
