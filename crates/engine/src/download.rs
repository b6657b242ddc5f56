//! A segment that arrives as a file, from another copy or from a snapshot.

use std::io::Write;

use crate::disk::{Dir, Draft};
use crate::{Result, Segment, SegmentFile};

/// Dropped unfinished, it leaves nothing.
pub struct Download {
    dir: Dir,
    file: SegmentFile,
    draft: Draft,
}

impl Download {
    pub(crate) fn new(dir: Dir, file: SegmentFile) -> Result<Self> {
        Ok(Self { draft: Draft::new(&dir)?, dir, file })
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.draft.write_all(bytes)?)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        Ok(self.draft.file().sync()?)
    }

    /// Opens what has arrived, if it passes its checksum. The caller then [keeps](Self::keep) the file.
    pub(crate) fn verify(&self) -> Result<Segment> {
        Segment::open_verified(&self.dir, self.file, self.draft.file().map()?)
    }

    /// Gives the file its name. Nothing is synced.
    pub(crate) fn keep(self) -> Result<()> {
        Ok(self.draft.name(&self.file.name())?)
    }
}
