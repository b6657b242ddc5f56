//! A file that gets its name only when it is whole.

use std::io::{self, Write};
use std::sync::Arc;

use super::{Dir, File};

/// Dropped before it is [named](Self::name), it leaves nothing. A crash leaves a file that ends in `.draft`.
pub(crate) struct Draft {
    dir: Dir,
    name: Option<String>,
    file: Arc<dyn File>,
    len: u64,
}

impl Draft {
    pub(crate) fn new(dir: &Dir) -> io::Result<Self> {
        let name = format!("{:x}.draft", model::random::next());
        Ok(Self { file: dir.create(&name)?, dir: dir.clone(), name: Some(name), len: 0 })
    }

    pub(crate) fn file(&self) -> &dyn File {
        &*self.file
    }

    /// Nothing is synced.
    pub(crate) fn name(mut self, name: &str) -> io::Result<()> {
        self.name.iter().try_for_each(|draft| self.dir.rename(draft, name))?;
        self.name = None;
        Ok(())
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_at(bytes, self.len)?;
        self.len += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // What stays is removed when the copy next opens.
        drop(self.name.take().map(|name| self.dir.remove(&name)));
    }
}
