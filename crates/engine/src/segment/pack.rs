//! The file of a segment: sections, then a table of them, then a trailer with the format and a checksum of it all.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk::{self, Draft};
use crate::{Error, Result};

/// A range of the file's bytes.
pub(super) type Section = Range<usize>;

pub(super) struct PackWriter {
    out: BufWriter<Summing>,
    len: usize,
}

struct Summing {
    file: Draft,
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
    pub(super) fn new(file: Draft) -> Self {
        Self { out: BufWriter::with_capacity(128 << 10, Summing { file, checksum: crc32fast::Hasher::new() }), len: 0 }
    }

    pub(super) fn section<T, E>(&mut self, write: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<Section, E> {
        let start = self.len;
        write(self)?;
        Ok(start..self.len)
    }

    /// Ends the file with `table`, and then with as many `extras` as there are. Nothing is fsynced.
    pub(super) fn finish(mut self, table: &impl Serialize, extras: &[impl Serialize]) -> Result<Draft> {
        let table =
            extras.iter().try_fold(postcard::to_stdvec(table)?, |bytes, extra| postcard::to_extend(extra, bytes))?;
        self.write_all(&table)?;
        self.write_all([table.len() as u32, disk::FORMAT].map(u32::to_le_bytes).as_flattened())?;
        let Summing { mut file, checksum } = self.out.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.write_all(&checksum.finalize().to_le_bytes())?;
        Ok(file)
    }
}

pub(super) fn verify(name: impl Display, bytes: &[u8]) -> Result<()> {
    match bytes.split_last_chunk() {
        Some((body, checksum)) if crc32fast::hash(body) == u32::from_le_bytes(*checksum) => Ok(()),
        _ => Err(Error::damaged(format_args!("{name} fails its checksum"))),
    }
}

pub(super) fn table<T: DeserializeOwned, E: DeserializeOwned>(name: impl Display, bytes: &[u8]) -> Result<(T, Vec<E>)> {
    let short = || Error::damaged(format_args!("{name} is too short"));
    let (body, trailer) = bytes.split_last_chunk::<12>().ok_or_else(short)?;
    let (words, _) = trailer.as_chunks();
    disk::check_format(&name, u32::from_le_bytes(words[1]))?;
    let start = body.len().checked_sub(u32::from_le_bytes(words[0]) as usize).ok_or_else(short)?;
    let (table, mut rest) = postcard::take_from_bytes(&body[start..])?;
    let mut extras = Vec::new();
    while !rest.is_empty() {
        let (extra, after) = postcard::take_from_bytes(rest)?;
        extras.push(extra);
        rest = after;
    }
    Ok((table, extras))
}
