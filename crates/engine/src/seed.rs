//! Makes a shard copy out of the checkpoint of another index, whose segments arrive as files.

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

    /// Makes a finished download durable, and verifies it. Only a fault in what was sent counts as damage.
    pub fn receive(&self, download: Download) -> Result<()> {
        download.sync()?;
        download.verify()?;
        download.keep()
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

#[cfg(test)]
mod tests {
    use std::any::Any;
    use std::path::Path;
    use std::sync::Arc;
    use std::{fs, io};

    use super::*;
    use crate::Error;
    use crate::disk::{File, FileSystem, Space};

    /// Each file is `/dev/null`, which refuses an fsync.
    struct Unsyncable;

    impl FileSystem for Unsyncable {
        fn create(&self, _: &Path) -> io::Result<Arc<dyn File>> {
            Ok(Arc::new(fs::File::open("/dev/null")?))
        }

        fn remove_file(&self, _: &Path) -> io::Result<()> {
            Ok(())
        }

        fn open(&self, _: &Path) -> io::Result<Arc<dyn File>> {
            unreachable!()
        }

        fn rename(&self, _: &Path, _: &Path) -> io::Result<()> {
            unreachable!("the file must get no name")
        }

        fn exists(&self, _: &Path) -> io::Result<bool> {
            unreachable!()
        }

        fn create_dir(&self, _: &Path) -> io::Result<()> {
            unreachable!()
        }

        fn remove_dir_all(&self, _: &Path) -> io::Result<()> {
            unreachable!()
        }

        fn list(&self, _: &Path) -> io::Result<Vec<String>> {
            unreachable!()
        }

        fn sync_dir(&self, _: &Path) -> io::Result<()> {
            unreachable!()
        }

        fn space(&self, _: &Path) -> io::Result<Space> {
            unreachable!()
        }

        fn lock(&self, _: &Path) -> io::Result<Box<dyn Any + Send>> {
            unreachable!()
        }
    }

    #[test]
    fn a_failed_fsync_of_a_download_is_the_disks_own_error() {
        let seed = Seed { dir: Dir::new(Arc::new(Unsyncable), "copy"), manifest: Manifest::default() };
        let download = seed.download(SegmentFile::named("1.segment", 0).unwrap()).unwrap();
        let refusal = fs::File::open("/dev/null").unwrap().sync_data().unwrap_err();
        let outcome = seed.receive(download);
        assert!(matches!(&outcome, Err(Error::Io(io)) if io.raw_os_error() == refusal.raw_os_error()), "{outcome:?}");
    }
}
