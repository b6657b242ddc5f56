//! The latest operations of a shard copy: all that its durable checkpoint does not hold, and some that it does.
//!
//! Operations are numbered from 0 without gaps, so a *position* in the log is also a count of operations. An append
//! is not durable until [`Log::sync`] says so. Once an fsync has failed the log refuses everything, since the kernel
//! may have dropped the pages and a second fsync would not say so.

mod batch;
mod file;
mod terms;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashSet;
use parking_lot::{Mutex, MutexGuard};

pub use self::batch::Batch;
pub(crate) use self::batch::{Extent, Head, Numbered, Operation, Preface, StoredMapping};
use self::file::{Frame, LogFile};
pub(crate) use self::terms::Reign;
pub use self::terms::Terms;
use crate::disk::Dir;
use crate::{Error, Result};

/// A file is closed at this size, so that trimming can delete it.
const FILE_BYTES: u64 = 32 << 20;

pub struct Log {
    dir: Dir,
    /// Held across an fsync, which `files` is not. Callers that wait for it find their work done.
    syncing: Mutex<()>,
    files: Mutex<Files>,
    /// Follows `files`, for callers that must not wait for the disk.
    end: AtomicU64,
}

struct Files {
    /// Never empty. All but the last are durable.
    list: Vec<LogFile>,
    durable: u64,
    terms: Terms,
    requests: HashSet<u128>,
    failed: bool,
}

impl Files {
    fn last(&mut self) -> &mut LogFile {
        self.list.last_mut().expect("a log has a file")
    }

    fn end(&self) -> u64 {
        self.list.last().map_or(0, LogFile::end)
    }

    fn frames_from(&self, seq_no: u64) -> impl Iterator<Item = (&LogFile, &Frame)> {
        self.list.iter().flat_map(move |file| file.frames_from(seq_no).iter().map(move |frame| (file, frame)))
    }

    /// Passes on the result of a step after which the files' state is unknown if it failed.
    fn vital<T>(&mut self, result: io::Result<T>) -> Result<T> {
        self.failed |= result.is_err();
        result.map_err(|error| Error::damaged(format_args!("the log cannot be made durable: {error}")))
    }

    /// Notes that the operations before `end` have been fsynced.
    fn set_durable(&mut self, end: u64) {
        self.durable = end;
        self.last().mark(end);
    }

    fn index_requests(&mut self) {
        self.requests = self.frames_from(0).map(|(_, frame)| frame.head.request).collect();
    }
}

impl Log {
    /// Makes an empty log whose first operation will have the number `first`.
    pub(crate) fn create(dir: &Dir, first: u64) -> Result<()> {
        dir.make()?;
        LogFile::create(dir, first)?;
        Ok(dir.sync()?)
    }

    /// Opens the log beside a checkpoint of `ops` operations, whose table of terms is `terms`.
    ///
    /// Only on a copy that is catching up can the log end before the checkpoint does.
    pub(crate) fn open(dir: Dir, ops: u64, mut terms: Terms) -> Result<Self> {
        dir.sync()?;
        let firsts = LogFile::list(&dir)?;
        // A restart of the log that was cut short leaves older files before a gap.
        let from = firsts.iter().rposition(|&first| first <= ops);
        let from = from.ok_or_else(|| Error::damaged(format_args!("the log lacks operation {ops}")))?;
        let mut list: Vec<LogFile> = Vec::new();
        for (n, &first) in firsts.iter().enumerate() {
            let file = LogFile::open(&dir, first, n + 1 == firsts.len())?;
            if let Some(end) = list.last().map(LogFile::end).filter(|&end| end != first) {
                if n > from {
                    return Err(Error::damaged(format_args!("the log lacks operation {end}")));
                }
                list.drain(..).try_for_each(|stale| stale.remove())?;
            }
            list.push(file);
        }
        let mut files =
            Files { list, durable: 0, terms: Terms::default(), requests: HashSet::default(), failed: false };
        files.frames_from(ops).for_each(|(_, frame)| terms.extend(frame.head.reign, frame.head.first));
        let end = files.end();
        files.set_durable(end);
        terms.truncate(files.end());
        files.terms = terms;
        files.index_requests();
        Ok(Self { dir, syncing: Mutex::new(()), end: files.end().into(), files: Mutex::new(files) })
    }

    fn files(&self) -> Result<MutexGuard<'_, Files>> {
        let files = self.files.lock();
        if files.failed { Err(Error::damaged("an earlier fsync of the log failed")) } else { Ok(files) }
    }

    /// The number of the next operation. It never blocks.
    pub fn end(&self) -> u64 {
        self.end.load(Ordering::Acquire)
    }

    /// The number of the first operation that it still holds.
    pub fn start(&self) -> u64 {
        self.files.lock().list[0].first
    }

    /// The size of the operations from `seq_no` on.
    pub fn bytes_from(&self, seq_no: u64) -> u64 {
        let files = self.files.lock();
        let rest = |file: &LogFile| file.frames_from(seq_no).first().map(|frame| file.len() - frame.body_offset());
        files.list.iter().filter_map(rest).sum()
    }

    /// The table of terms of a primary that takes over this log.
    pub(crate) fn terms_leading(&self, reign: Reign) -> Terms {
        let files = self.files.lock();
        let mut terms = files.terms.clone();
        terms.extend(reign, files.end());
        terms
    }

    /// The table of terms of the first `ops` operations.
    pub(crate) fn terms_up_to(&self, ops: u64) -> Terms {
        let mut terms = self.files.lock().terms.clone();
        terms.truncate(ops);
        terms
    }

    /// Appends a batch if it starts at the log's end, and returns whether it did.
    pub(crate) fn append(&self, batch: &Batch) -> Result<bool> {
        let mut files = self.files()?;
        if batch.head.first != files.end() {
            return Ok(false);
        }
        if files.last().len() >= FILE_BYTES {
            self.start_file(&mut files, batch.head.first)?;
        }
        let durable = files.durable;
        files.last().append(batch, durable)?;
        files.terms.extend(batch.head.reign, batch.head.first);
        files.requests.insert(batch.head.request);
        self.end.store(batch.end(), Ordering::Release);
        Ok(true)
    }

    fn start_file(&self, files: &mut Files, first: u64) -> Result<()> {
        let closed = files.last().cut(first);
        files.vital(closed)?;
        let file = LogFile::create(&self.dir, first)?;
        files.vital(self.dir.sync())?;
        files.list.push(file);
        files.durable = first;
        self.end.store(first, Ordering::Release);
        Ok(())
    }

    /// Makes every appended operation durable, and returns how many are. Concurrent callers share an fsync.
    pub fn sync(&self) -> Result<u64> {
        let _turn = self.syncing.lock();
        let mut files = self.files()?;
        let end = files.end();
        if files.durable < end {
            let handle = Arc::clone(&files.last().handle);
            let synced = MutexGuard::unlocked(&mut files, || handle.sync());
            files.vital(synced)?;
            let durable = files.durable.max(end);
            files.set_durable(durable);
        }
        Ok(files.durable)
    }

    /// The batches from `seq_no` on, until they reach `max_bytes`; or `None` if the log no longer holds `seq_no`.
    pub fn read(&self, seq_no: u64, max_bytes: usize) -> Result<Option<Vec<Batch>>> {
        let files = self.files()?;
        if seq_no < files.list[0].first {
            return Ok(None);
        }
        let mut bytes = 0;
        let fitting = files.frames_from(seq_no).take_while(|(_, frame)| {
            let fits = bytes < max_bytes;
            bytes += frame.body_len as usize;
            fits
        });
        let frames: Vec<_> = fitting.map(|(file, frame)| (Arc::clone(&file.handle), *frame)).collect();
        drop(files);
        frames.iter().map(|(handle, frame)| frame.read(&**handle)).collect::<Result<_>>().map(Some)
    }

    /// The bytes of one operation, which had this [checksum](Extent::checksum) when they were appended.
    pub(crate) fn read_operation(&self, seq_no: u64, extent: Extent, checksum: u32) -> Result<Vec<u8>> {
        let files = self.files()?;
        let (file, frame) = files.frames_from(seq_no).next().ok_or_else(|| Error::damaged("the log ends early"))?;
        let mut bytes = vec![0; extent.len as usize];
        file.handle.read_at(&mut bytes, frame.body_offset() + u64::from(extent.start))?;
        if crc32fast::hash(&bytes) != checksum {
            return Err(Error::damaged(format_args!("operation {seq_no} in the log fails its checksum")));
        }
        Ok(bytes)
    }

    /// The batches that earlier attempts of a request have left in the log, from `seq_no` on.
    pub(crate) fn batches_of(&self, request: u128, seq_no: u64) -> Result<Vec<Batch>> {
        let files = self.files()?;
        if !files.requests.contains(&request) {
            return Ok(Vec::new());
        }
        let frames = files.frames_from(seq_no).filter(|(_, frame)| frame.head.request == request);
        frames.map(|(file, frame)| frame.read(&*file.handle)).collect()
    }

    /// Durably cuts off the operations whose terms differ from a primary's, and returns the new end.
    ///
    /// The first `committed` operations are never cut: if they differ, nothing is, and the result is `None`.
    pub(crate) fn align(&self, primary: &Terms, committed: u64) -> Result<Option<u64>> {
        let _turn = self.syncing.lock();
        let mut files = self.files()?;
        let end = files.terms.agreement(primary, files.end());
        if end < committed.min(files.end()) {
            return Ok(None);
        }
        while files.last().first > end {
            let removed = files.last().remove();
            files.vital(removed)?;
            files.list.pop();
        }
        let cut = files.last().cut(end);
        files.vital(cut)?;
        let durable = files.end();
        files.set_durable(durable);
        files.terms.truncate(end);
        self.end.store(files.end(), Ordering::Release);
        Ok(Some(files.durable))
    }

    /// Lets go of the operations before `seq_no`, which a durable checkpoint with these `terms` holds.
    ///
    /// Only whole files are deleted. A log that ends earlier starts again at `seq_no`.
    pub(crate) fn trim(&self, seq_no: u64, terms: &Terms) -> Result<()> {
        let mut files = self.files()?;
        let end = files.end();
        if end <= seq_no && files.last().first < seq_no {
            self.start_file(&mut files, seq_no)?;
        }
        if end < seq_no {
            files.terms = terms.clone();
            files.terms.truncate(seq_no);
        }
        let count = files.list.partition_point(|file| file.first <= seq_no).saturating_sub(1);
        let stale: Vec<_> = files.list.drain(..count).collect();
        if count > 0 {
            files.index_requests();
        }
        drop(files);
        Ok(stale.iter().try_for_each(LogFile::remove)?)
    }
}

#[cfg(test)]
mod tests;
