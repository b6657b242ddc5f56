//! Checks the segments of an open copy against their checksums, a little at a time.

use std::ops::Bound;

use crate::{Error, Result, SegmentFile, ShardStore};

/// The CRC-32 of any bytes that end in their own CRC-32, as a segment's file does.
const RESIDUE: u32 = 0x2144_df1c;

/// One pass over a copy's segments. It holds none of them, so it keeps no file from being deleted.
#[derive(Default)]
pub struct Scrub {
    file: Option<SegmentFile>,
    checked: usize,
    checksum: crc32fast::Hasher,
}

impl Scrub {
    /// Reads at most `max_bytes` more, and returns how many it did. `None` ends the pass.
    pub fn step(&mut self, store: &ShardStore, max_bytes: usize) -> Result<Option<usize>> {
        let from = match self.file {
            None => Bound::Unbounded,
            Some(file) if self.checked as u64 == file.bytes => Bound::Excluded(file),
            Some(file) => Bound::Included(file),
        };
        let Some(segment) = store.segment_from(from) else { return Ok(None) };
        let file = segment.file();
        if self.file != Some(file) {
            *self = Self { file: Some(file), ..Self::default() };
        }
        let rest = &segment.bytes()[self.checked..];
        let len = rest.len().min(max_bytes);
        self.checksum.update(&rest[..len]);
        self.checked += len;
        if len == rest.len() && self.checksum.clone().finalize() != RESIDUE {
            return Err(Error::damaged(format_args!("{} fails its checksum", store.segments_dir().join(&file.name()))));
        }
        Ok(Some(len))
    }
}
