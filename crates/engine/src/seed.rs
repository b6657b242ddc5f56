//! Makes a shard copy out of the checkpoint of another index, whose segments arrive as files.

use model::Term;

use crate::disk::{Dir, Draft};
use crate::{Download, Log, Manifest, Result, Segment, SegmentFile};

/// A copy's directory on its way to being one. No [`ShardStore`](crate::ShardStore) exists there until it is finished.
pub struct Seed {
    dir: Dir,
    manifest: Manifest,
}

impl Seed {
    pub fn new(dir: Dir, mut manifest: Manifest) -> Result<Self> {
        // Its version counts the changes of another record, so the first write must log the mapping anew.
        manifest.summary.mapping = None;
        dir.join("segments").make()?;
        Log::create_at(&dir.join("log"), manifest.summary.ops)?;
        Ok(Self { dir, manifest })
    }

    pub fn download(&self, file: SegmentFile) -> Result<Download> {
        Ok(Download { file, draft: Draft::new(&self.dir.join("segments"))? })
    }

    /// Verifies a finished download, and makes it durable.
    pub fn receive(&self, Download { file, draft }: Download) -> Result<()> {
        let segment = Segment::open_verified(&self.dir.join("segments"), file, draft.file().map()?)?;
        draft.name(&file.name())?;
        segment.sync()
    }

    /// To be called once every segment is received. Returns the first term that the copy may lead.
    pub fn finish(&self) -> Result<Term> {
        let term = self.manifest.id().term;
        self.dir.join("segments").sync()?;
        self.dir.save("checkpoint", &self.manifest)?;
        self.dir.save("term", &term)?;
        Ok(term + 1)
    }
}
