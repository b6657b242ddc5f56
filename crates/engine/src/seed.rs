//! Makes a shard copy out of the checkpoint of another index, whose segments arrive as files.

use std::io;

use model::Term;

use crate::disk::Dir;
use crate::{Download, Log, Manifest, Result, SegmentFile, layout};

/// A copy's directory on its way to being one. No [`ShardStore`](crate::ShardStore) exists there until it is finished.
pub struct Seed {
    dir: Dir,
    manifest: Manifest,
}

impl Seed {
    pub fn new(dir: Dir, mut manifest: Manifest) -> Result<Self> {
        // Its version counts the changes of another record, so the first write must log the mapping anew.
        manifest.summary.mapping = None;
        dir.join(layout::SEGMENTS).make()?;
        Log::create(&dir.join(layout::LOG), manifest.summary.ops)?;
        Ok(Self { dir, manifest })
    }

    pub fn download(&self, file: SegmentFile) -> Result<Download> {
        Download::new(self.dir.join(layout::SEGMENTS), file)
    }

    /// Verifies a finished download, and makes it durable.
    pub fn receive(&self, download: Download) -> Result<()> {
        let segment = download.verify()?;
        download.keep()?;
        // The fault of this disk must not pass for damage to what was sent.
        Ok(segment.sync().map_err(io::Error::other)?)
    }

    /// To be called once every segment is received. Returns the first term that the copy may lead.
    pub fn finish(&self) -> Result<Term> {
        let term = self.manifest.id().term;
        self.dir.join(layout::SEGMENTS).sync()?;
        self.dir.save(layout::CHECKPOINT, &self.manifest)?;
        self.dir.save(layout::TERM, &term)?;
        Ok(term + 1)
    }
}
