//! A disk in memory that loses, at a power loss, whatever POSIX lets it lose.

use std::any::Any;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use engine::disk::{File, FileSystem, OwnedBytes, Space};
use memchr::memmem;
use parking_lot::{Mutex, MutexGuard};

use super::executor::{Process, chance};

const SHARDS: &str = "/data/shards";
const CAPACITY: u64 = 1 << 30;
/// The unit in which unsynced bytes reach the disk or do not. Small, so that small writes tear too.
const SECTOR: usize = 48;

/// What a power loss takes of that which is not synced.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loss {
    Random,
    Total,
}

/// How far a write has got in a copy's log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Logged {
    No,
    Unsynced,
    Synced,
}

#[derive(Default)]
struct Inode {
    cached: Vec<u8>,
    durable: Vec<u8>,
    /// The first byte that was written since the last sync.
    dirty_from: Option<usize>,
    reserved: u64,
}

impl Inode {
    fn lose_power(&mut self, loss: Loss) {
        let (old, new) = (&self.durable, &self.cached);
        if loss == Loss::Random && old != new {
            let len = [old.len(), new.len(), fastrand::usize(old.len().min(new.len())..=old.len().max(new.len()))];
            let (dirty_from, keeps) = (self.dirty_from.unwrap_or(usize::MAX), [0.0, 0.7, 1.0][fastrand::usize(..3)]);
            let mut left = old.clone();
            left.resize(len[fastrand::usize(..3)], 0);
            for (at, (left, new)) in (0..).step_by(SECTOR).zip(left.chunks_mut(SECTOR).zip(new.chunks(SECTOR))) {
                if at + SECTOR > dirty_from && chance(keeps) {
                    left.iter_mut().zip(new).for_each(|(left, new)| *left = *new);
                }
            }
            self.durable = left;
        }
        (self.cached, self.dirty_from) = (self.durable.clone(), None);
    }
}

/// A file, or `None` for a directory.
type Entry = Option<Arc<Mutex<Inode>>>;

/// Entries by path. As text, paths compare several times faster.
type Names = BTreeMap<String, Entry>;

/// Names of one directory that change together, each to an entry or to nothing.
type Change = Vec<(String, Option<Entry>)>;

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The directory and the last part of a path. The root is empty.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap()
}

/// The paths of all that is within a directory, at any depth.
fn within(dir: &str) -> Range<String> {
    format!("{dir}/")..format!("{dir}0")
}

fn apply(names: &mut Names, change: &Change) {
    for (path, entry) in change {
        match entry {
            Some(entry) => drop(names.insert(path.clone(), entry.clone())),
            None => {
                names.remove(path);
                names.extract_if(within(path), |_, _| true).for_each(drop);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Disk {
    names: Names,
    durable_names: Names,
    unsynced: Vec<Change>,
    /// The process dies at the start of this many-th change from now.
    pub(super) fuse: Option<u32>,
    /// The next sync of a file in a shard fails, and its pages count as clean without being written.
    pub(super) fails_sync: bool,
    /// The bytes that may still be written, if another program has filled the disk.
    pub(super) room: Option<u64>,
    /// Whether a copy on it has ever been given a reason to fail.
    pub(super) may_fail: bool,
}

impl Disk {
    pub(super) fn lose_power(&mut self, loss: Loss) {
        for change in self.unsynced.drain(..).filter(|_| loss == Loss::Random && chance(0.5)) {
            apply(&mut self.durable_names, &change);
        }
        self.names.clear();
        for (path, entry) in &self.durable_names {
            if self.exists(split(path).0) {
                entry.iter().for_each(|inode| inode.lock().lose_power(loss));
                self.names.insert(path.clone(), entry.clone());
            }
        }
        self.durable_names = self.names.clone();
    }

    /// The paths that end so.
    pub(super) fn find(&self, suffix: &str) -> Vec<String> {
        self.names.keys().filter(|path| path.ends_with(suffix)).cloned().collect()
    }

    /// The directories of its shard copies.
    pub(super) fn copies(&self) -> impl Iterator<Item = &str> {
        self.children(SHARDS)
    }

    /// Looks for some bytes in the log of the copy in `dir`.
    pub(super) fn logged(&self, dir: &str, bytes: &[u8]) -> Logged {
        let (log, finder) = (within(&format!("{dir}/log")), memmem::Finder::new(bytes));
        let holds = |names: &Names, content: fn(&Inode) -> &[u8]| {
            let mut files = names.range(log.clone()).filter_map(|(_, entry)| entry.as_ref());
            files.any(|inode| finder.find(content(&inode.lock())).is_some())
        };
        match (holds(&self.names, |inode| &inode.cached), holds(&self.durable_names, |inode| &inode.durable)) {
            (false, _) => Logged::No,
            (true, false) => Logged::Unsynced,
            (true, true) => Logged::Synced,
        }
    }

    /// Removes a directory behind its node's back.
    pub(super) fn erase(&mut self, dir: &str) {
        let change = vec![(dir.to_owned(), None)];
        apply(&mut self.names, &change);
        apply(&mut self.durable_names, &change);
    }

    /// Flips one bit of a file.
    pub(super) fn damage(&mut self, path: &str) {
        self.may_fail = true;
        let inode = &mut *self.names[path].as_ref().unwrap().lock();
        let at = fastrand::usize(..inode.cached.len().max(1));
        inode.cached.get_mut(at).into_iter().chain(inode.durable.get_mut(at)).for_each(|byte| *byte ^= 4);
    }

    fn change(&mut self, change: Change) {
        apply(&mut self.names, &change);
        self.unsynced.push(change);
    }

    fn exists(&self, path: &str) -> bool {
        path.len() <= 1 || self.names.contains_key(path)
    }

    fn children(&self, dir: &str) -> impl Iterator<Item = &str> {
        self.names.range(within(dir)).map(|(path, _)| path.as_str()).filter(move |path| split(path).0 == dir)
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        self.names.get(text(path)).cloned().ok_or(ErrorKind::NotFound.into())
    }

    fn take_room(&mut self, bytes: u64) -> io::Result<()> {
        self.room = self.room.map(|room| room.checked_sub(bytes).ok_or(ErrorKind::StorageFull)).transpose()?;
        Ok(())
    }
}

/// A disk as one process sees it. Once the process is dead, nothing that it does arrives.
#[derive(Clone)]
pub(super) struct Mount {
    pub(super) disk: Arc<Mutex<Disk>>,
    pub(super) process: Arc<Process>,
}

impl Mount {
    fn reading(&self) -> io::Result<MutexGuard<'_, Disk>> {
        if self.process.is_alive() { Ok(self.disk.lock()) } else { Err(io::Error::other("the process is dead")) }
    }

    fn changing(&self) -> io::Result<MutexGuard<'_, Disk>> {
        let mut disk = self.reading()?;
        if disk.fuse.take_if(|left| std::mem::replace(left, left.saturating_sub(1)) == 0).is_some() {
            self.process.doom();
        }
        drop(disk);
        self.reading()
    }

    fn handle(&self, path: &Path, entry: Entry) -> io::Result<Arc<dyn File>> {
        let inode = entry.ok_or(ErrorKind::IsADirectory)?;
        Ok(Arc::new(Handle { mount: self.clone(), inode, is_in_shard: text(path).starts_with(SHARDS) }))
    }
}

impl FileSystem for Mount {
    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        let mut disk = self.changing()?;
        disk.entry(path.parent().unwrap())?;
        if disk.entry(path).is_err() {
            disk.take_room(1)?;
            disk.change(vec![(text(path).to_owned(), Some(Some(Arc::default())))]);
        }
        let entry = disk.entry(path)?;
        entry.iter().for_each(|inode| inode.lock().cached.clear());
        self.handle(path, entry)
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        self.handle(path, self.reading()?.entry(path)?)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut disk = self.changing()?;
        let entry = disk.entry(from)?;
        disk.change(vec![(text(from).to_owned(), None), (text(to).to_owned(), Some(entry))]);
        Ok(())
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        let mut disk = self.changing()?;
        let freed = disk.entry(path)?.map_or(0, |inode| {
            let inode = inode.lock();
            inode.reserved + inode.cached.len() as u64
        });
        disk.room = disk.room.map(|room| room + freed);
        disk.change(vec![(text(path).to_owned(), None)]);
        Ok(())
    }

    fn exists(&self, path: &Path) -> io::Result<bool> {
        Ok(self.reading()?.exists(text(path)))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        let mut disk = self.changing()?;
        disk.take_room(1)?;
        disk.change(vec![(text(path).to_owned(), Some(None))]);
        Ok(())
    }

    fn remove_dir_all(&self, path: &Path) -> io::Result<()> {
        let inner: Vec<_> = self.reading()?.names.range(within(text(path))).map(|(path, _)| path.clone()).collect();
        inner.iter().rev().map(Path::new).chain([path]).try_for_each(|path| self.remove_file(path))
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        let disk = self.reading()?;
        disk.entry(dir)?;
        Ok(disk.children(text(dir)).map(|path| split(path).1.to_owned()).collect())
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        let disk = &mut *self.changing()?;
        for change in disk.unsynced.extract_if(.., |change| split(&change[0].0).0 == text(dir).trim_end_matches('/')) {
            apply(&mut disk.durable_names, &change);
        }
        Ok(())
    }

    fn space(&self, _: &Path) -> io::Result<Space> {
        Ok(Space { total: CAPACITY, available: self.reading()?.room.unwrap_or(CAPACITY) })
    }

    fn lock(&self, _: &Path) -> io::Result<Box<dyn Any + Send>> {
        Ok(Box::new(()))
    }
}

struct Handle {
    mount: Mount,
    inode: Arc<Mutex<Inode>>,
    is_in_shard: bool,
}

impl File for Handle {
    fn size(&self) -> io::Result<u64> {
        Ok(self.inode.lock().cached.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let inode = self.inode.lock();
        let range = offset as usize..offset as usize + buffer.len();
        buffer.copy_from_slice(inode.cached.get(range).ok_or(ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let (mut disk, inode) = (self.mount.changing()?, &mut *self.inode.lock());
        let (start, end) = (offset as usize, offset as usize + bytes.len());
        disk.take_room(end.saturating_sub(inode.cached.len()) as u64)?;
        inode.cached.resize(inode.cached.len().max(end), 0);
        inode.cached[start..end].copy_from_slice(bytes);
        inode.dirty_from = Some(inode.dirty_from.map_or(start, |earlier| earlier.min(start)));
        Ok(())
    }

    fn truncate(&self, len: u64) -> io::Result<()> {
        drop(self.mount.changing()?);
        self.inode.lock().cached.resize(len as usize, 0);
        Ok(())
    }

    fn reserve(&self, len: u64) -> io::Result<()> {
        self.mount.changing()?.take_room(len)?;
        self.inode.lock().reserved = len;
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let (mut disk, inode) = (self.mount.changing()?, &mut *self.inode.lock());
        let dirty_from = inode.dirty_from.take().map_or(inode.cached.len(), |from| from.min(inode.cached.len()));
        if self.is_in_shard && std::mem::take(&mut disk.fails_sync) {
            disk.may_fail = true;
            return Err(io::Error::other("input/output error"));
        }
        inode.durable.resize(inode.cached.len(), 0);
        inode.durable[dirty_from..].copy_from_slice(&inode.cached[dirty_from..]);
        Ok(())
    }

    fn map(&self) -> io::Result<OwnedBytes> {
        Ok(OwnedBytes::new(self.inode.lock().cached.clone()))
    }
}
