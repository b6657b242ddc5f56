//! The file of a segment: sections, then a table of them, then a trailer with the format and a checksum of it all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tantivy::directory::OwnedBytes;

use crate::{Error, Result, disk};

/// A range of the file's bytes.
pub(super) type Section = Range<usize>;

pub(super) struct PackWriter {
    out: BufWriter<Summing>,
    len: usize,
}

struct Summing {
    file: File,
    checksum: crc32fast::Hasher,
}

impl Write for Summing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.checksum.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Write for PackWriter {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        self.len += bytes.len();
        Ok(bytes.len())
    }

    /// Does nothing: the writers of sections flush far more often than the file needs.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PackWriter {
    pub(super) fn new(file: File) -> Self {
        Self { out: BufWriter::with_capacity(256 << 10, Summing { file, checksum: crc32fast::Hasher::new() }), len: 0 }
    }

    pub(super) fn section<T, E>(&mut self, write: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<Section, E> {
        let start = self.len;
        write(self)?;
        Ok(start..self.len)
    }

    /// Ends the file, and returns its length. Nothing is fsynced.
    pub(super) fn finish(mut self, table: &impl Serialize) -> Result<u64> {
        let table = postcard::to_stdvec(table)?;
        self.write_all(&table)?;
        self.write_all([table.len() as u32, disk::FORMAT].map(u32::to_le_bytes).as_flattened())?;
        let Summing { mut file, checksum } = self.out.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.write_all(&checksum.finalize().to_le_bytes())?;
        Ok(self.len as u64 + 4)
    }
}

/// Maps a whole file.
pub(super) fn map(path: &Path) -> io::Result<OwnedBytes> {
    let file = File::open(path)?;
    // SAFETY: a segment's file is never written or truncated once it has its name, and the data directory is locked.
    #[allow(unsafe_code)]
    let map = unsafe { memmap2::Mmap::map(&file)? };
    Ok(OwnedBytes::new(map))
}

pub(super) fn verify(path: &Path, bytes: &[u8]) -> Result<()> {
    match bytes.split_last_chunk() {
        Some((body, checksum)) if crc32fast::hash(body) == u32::from_le_bytes(*checksum) => Ok(()),
        _ => Err(Error::damaged(format_args!("{} fails its checksum", path.display()))),
    }
}

pub(super) fn table<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    let short = || Error::damaged(format_args!("{} is too short", path.display()));
    let (body, trailer) = bytes.split_last_chunk::<12>().ok_or_else(short)?;
    let (words, _) = trailer.as_chunks();
    disk::check_format(path, u32::from_le_bytes(words[1]))?;
    let start = body.len().checked_sub(u32::from_le_bytes(words[0]) as usize).ok_or_else(short)?;
    Ok(postcard::from_bytes(&body[start..])?)
}
