//! Directories, and small files in them that change atomically and survive a power loss.

mod draft;
mod file_system;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::draft::Draft;
pub use self::file_system::{File, FileSystem, Native, OwnedBytes, Space};
use crate::{Error, Result};

/// The version of everything that a node stores: these files, logs and segments.
pub(crate) const FORMAT: u32 = 2;

pub(crate) fn check_format(file: impl fmt::Display, format: u32) -> Result<()> {
    if format != FORMAT { Err(Error::OtherFormat { file: file.to_string(), format }) } else { Ok(()) }
}

pub(crate) fn read_all(file: &dyn File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.size()? as usize];
    file.read_at(&mut bytes, 0)?;
    Ok(bytes)
}

/// A directory on some file system. It need not exist.
#[derive(Clone)]
pub struct Dir {
    fs: Arc<dyn FileSystem>,
    path: PathBuf,
}

impl fmt::Display for Dir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

impl Dir {
    pub fn new(fs: Arc<dyn FileSystem>, path: impl Into<PathBuf>) -> Self {
        Self { fs, path: path.into() }
    }

    pub fn native(path: impl Into<PathBuf>) -> Self {
        Self::new(Arc::new(Native), path)
    }

    pub fn join(&self, name: &str) -> Self {
        Self::new(Arc::clone(&self.fs), self.path.join(name))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Creates the directory and any missing parents, durably.
    pub fn make(&self) -> io::Result<()> {
        if !self.fs.exists(&self.path)? {
            self.parent().iter().try_for_each(Self::make)?;
            self.fs.create_dir(&self.path)?;
            self.parent().iter().try_for_each(Self::sync)?;
        }
        Ok(())
    }

    fn parent(&self) -> Option<Self> {
        Some(Self::new(Arc::clone(&self.fs), std::path::absolute(&self.path).ok()?.parent()?))
    }

    /// Makes durable what a killed process may have left unsynced: the directory's own name, and those in it.
    pub fn settle(&self) -> io::Result<()> {
        self.parent().iter().chain([self]).try_for_each(Self::sync)
    }

    /// Makes the names in the directory durable.
    pub fn sync(&self) -> io::Result<()> {
        self.fs.sync_dir(&self.path)
    }

    /// The entries whose names `parse` accepts, in order.
    pub fn list<T: Ord>(&self, parse: impl Fn(&str) -> Option<T>) -> io::Result<Vec<T>> {
        let mut found: Vec<_> = self.fs.list(&self.path)?.iter().filter_map(|name| parse(name)).collect();
        found.sort();
        Ok(found)
    }

    pub fn has(&self, name: &str) -> io::Result<bool> {
        self.fs.exists(&self.path.join(name))
    }

    pub fn create(&self, name: &str) -> io::Result<Arc<dyn File>> {
        self.fs.create(&self.path.join(name))
    }

    pub(crate) fn open(&self, name: &str) -> io::Result<Arc<dyn File>> {
        self.fs.open(&self.path.join(name))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.fs.rename(&self.path.join(from), &self.path.join(to))
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        self.fs.remove_file(&self.path.join(name))
    }

    pub fn remove_all(&self) -> io::Result<()> {
        self.fs.remove_dir_all(&self.path)?;
        self.parent().iter().try_for_each(Self::sync)
    }

    pub fn space(&self) -> io::Result<Space> {
        self.fs.space(&self.path)
    }

    /// Fails with [`io::ErrorKind::WouldBlock`] while another process holds the lock.
    pub fn lock(&self) -> io::Result<Box<dyn Any + Send>> {
        self.fs.lock(&self.path.join("lock"))
    }

    /// Replaces a file with a checksum, the format and `value`. Callers take turns for one name.
    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let body = postcard::to_extend(value, FORMAT.to_le_bytes().to_vec())?;
        let draft = format!("{name}.draft");
        let file = self.create(&draft)?;
        file.write_at(&[&crc32fast::hash(&body).to_le_bytes(), body.as_slice()].concat(), 0)?;
        file.sync()?;
        self.rename(&draft, name)?;
        Ok(self.sync()?)
    }

    /// Reads what [`save`](Self::save) wrote, or `None` if there is no such file.
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let bytes = match self.open(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => read_all(&*file?)?,
        };
        let (format, value) = bytes
            .split_first_chunk()
            .filter(|(checksum, body)| u32::from_le_bytes(**checksum) == crc32fast::hash(body))
            .and_then(|(_, body)| body.split_first_chunk())
            .ok_or_else(|| Error::damaged(format_args!("{self}/{name} fails its checksum")))?;
        check_format(self.join(name), u32::from_le_bytes(*format))?;
        Ok(Some(postcard::from_bytes(value)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_byte_is_noticed() {
        let temp = tempfile::tempdir().unwrap();
        let (dir, path) = (Dir::native(temp.path()), temp.path().join("term"));
        assert_eq!(dir.load::<u64>("term").unwrap(), None);
        dir.save("term", &300u64).unwrap();
        assert_eq!(dir.load::<u64>("term").unwrap(), Some(300));

        let bytes = std::fs::read(&path).unwrap();
        for at in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1;
            std::fs::write(&path, flipped).unwrap();
            assert!(matches!(dir.load::<u64>("term"), Err(Error::Damaged(_))));
        }
    }
}
