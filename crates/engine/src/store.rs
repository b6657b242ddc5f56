//! The directory of one shard copy.
//!
//! | entry | holds |
//! | --- | --- |
//! | `term` | the highest term that the copy has seen; written last when the copy is created |
//! | `checkpoint` | the [`Manifest`] of the durable checkpoint |
//! | `log/` | the operations since, and some before |
//! | `segments/` | the segments of every checkpoint that is held |

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use model::Term;
use parking_lot::{Mutex, MutexGuard, RwLock};
use tempfile::NamedTempFile;

use crate::{Batch, Checkpoint, Error, Log, Manifest, Result, Segment, SegmentFile, Terms, disk};

pub struct ShardStore {
    dir: PathBuf,
    log: Log,
    /// Held while the log changes, so that no change of an old term follows the first one of a new term.
    term: Mutex<Term>,
    segments: Mutex<HashMap<SegmentFile, Arc<Segment>>>,
    shown: RwLock<Arc<Checkpoint>>,
    durable: RwLock<Arc<Checkpoint>>,
    persisting: Mutex<()>,
}

impl ShardStore {
    /// Whether `dir` holds a copy whose creation was finished.
    pub fn exists(dir: &Path) -> bool {
        dir.join("term").exists()
    }

    /// Whether `dir` holds a copy that must be kept, because it has committed operations that its primary lacks.
    pub fn is_set_aside(dir: &Path) -> bool {
        dir.join("set-aside").exists()
    }

    /// Makes an empty copy.
    pub fn create(dir: &Path) -> Result<()> {
        disk::create_dir(&dir.join("segments"))?;
        Log::create(dir.join("log"))?;
        disk::save(&dir.join("checkpoint"), &Manifest::default())?;
        disk::save(&dir.join("term"), &Term::default())
    }

    /// Opens a copy at its durable checkpoint, and checks every file against its checksum.
    pub fn open(dir: &Path) -> Result<Self> {
        let missing = |name| Error::damaged(format_args!("{} is missing", dir.join(name).display()));
        let term = disk::load(&dir.join("term"))?.ok_or_else(|| missing("term"))?;
        let manifest: Manifest = disk::load(&dir.join("checkpoint"))?.ok_or_else(|| missing("checkpoint"))?;
        let segments_dir = dir.join("segments");
        let segments = manifest.files().map(|file| {
            Ok((file, Arc::new(Segment::open_verified(&segments_dir.join(file.name()), &segments_dir, file)?)))
        });
        let segments: HashMap<_, _> = segments.collect::<Result<_>>()?;
        let log = Log::open(dir.join("log"), manifest.summary.ops, manifest.summary.terms.clone())?;

        let named: Vec<_> = manifest.files().map(|file| file.name()).collect();
        for stray in disk::list(&segments_dir, |name| Some(name.to_owned()).filter(|name| !named.contains(name)))? {
            fs::remove_file(segments_dir.join(stray))?;
        }
        let checkpoint = assemble(&segments, manifest)?;
        Ok(Self {
            dir: dir.to_owned(),
            log,
            term: Mutex::new(term),
            segments: Mutex::new(segments),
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

    /// Takes `term` for this copy to lead, if it is higher than any that the copy has seen.
    pub fn lead(&self, term: Term) -> Result<bool> {
        let mut seen = self.term.lock();
        let is_new = term > *seen;
        self.raise_term(&mut seen, term)?;
        Ok(is_new)
    }

    /// Makes the log a prefix of the log of the primary of `term`, and returns its end. `None` refuses an old term.
    pub fn align(&self, term: Term, primary: &Terms) -> Result<Option<u64>> {
        let mut seen = self.term.lock();
        self.raise_term(&mut seen, term)?;
        if *seen != term {
            return Ok(None);
        }
        let end = self.log.align(primary, self.newest().ops())?;
        if end.is_none() {
            disk::save(&self.dir.join("set-aside"), &term)?;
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
            disk::save(&self.dir.join("term"), &term)?;
            *seen = term;
        }
        Ok(())
    }

    /// Shows a committed checkpoint to searches, unless a newer one is shown.
    pub fn show(&self, checkpoint: &Arc<Checkpoint>) {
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
            fs::File::open(self.segments_dir())?.sync_all()?;
            disk::save(&self.dir.join("checkpoint"), &checkpoint.manifest())?;
            *self.durable.write() = Arc::clone(checkpoint);
        }
        let durable = self.durable();
        self.log.skip_to(durable.ops(), &durable.summary.terms)?;
        self.log.trim(durable.ops().min(keep_from))
    }

    pub(crate) fn segments_dir(&self) -> PathBuf {
        self.dir.join("segments")
    }

    /// A segment that this copy has. Its file stays for as long as the result is held.
    pub fn segment(&self, file: SegmentFile) -> Option<Arc<Segment>> {
        self.segments.lock().get(&file).cloned()
    }

    pub(crate) fn adopt(&self, segment: Segment) -> Arc<Segment> {
        Arc::clone(self.segments.lock().entry(segment.file()).or_insert(Arc::new(segment)))
    }

    /// Starts to take in a segment of another copy.
    pub fn download(&self, file: SegmentFile) -> Result<Download> {
        Ok(Download { file, draft: NamedTempFile::new_in(self.segments_dir())? })
    }

    /// Verifies a finished download and opens it.
    pub fn receive(&self, Download { file, draft }: Download) -> Result<Arc<Segment>> {
        let segment = Segment::open_verified(draft.path(), &self.segments_dir(), file)?;
        // Under the lock, so that a sweep of an earlier download of this file cannot delete this one.
        let mut segments = self.segments.lock();
        if !segments.contains_key(&file) {
            draft.persist(self.segments_dir().join(file.name())).map_err(io::Error::from)?;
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
        let unheld: Vec<_> = segments.extract_if(|_, segment| Arc::strong_count(segment) == 1).collect();
        let removed = unheld.iter().try_for_each(|(file, _)| fs::remove_file(self.segments_dir().join(file.name())));
        // Unmapping frees the files' blocks, which is slow.
        drop(segments);
        Ok(removed?)
    }

    /// Whether [`sweep`](Self::sweep) has anything to do.
    pub fn needs_sweep(&self) -> bool {
        self.segments.lock().values().any(|segment| Arc::strong_count(segment) == 1)
    }
}

fn assemble(segments: &HashMap<SegmentFile, Arc<Segment>>, manifest: Manifest) -> Result<Arc<Checkpoint>> {
    let parts = manifest.segments.into_iter().map(|(file, dead)| {
        let segment = segments.get(&file).ok_or_else(|| Error::damaged(format_args!("{} is missing", file.name())))?;
        Ok((Arc::clone(segment), Arc::new(dead.into_iter().collect())))
    });
    Checkpoint::new(manifest.summary, parts.collect::<Result<_>>()?)
}

/// A segment's file on its way in. Dropped unfinished, it leaves nothing.
pub struct Download {
    file: SegmentFile,
    draft: NamedTempFile,
}

impl Download {
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.draft.write_all(bytes)?)
    }
}
