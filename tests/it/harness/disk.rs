//! A tmpfs that is small enough to fill.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::process::Command;

use tempfile::TempDir;

use super::Node;

/// Dropping it unmounts it.
pub(crate) struct SmallDisk(TempDir);

impl SmallDisk {
    pub(crate) fn mount() -> Self {
        let point = TempDir::new().unwrap();
        let mounted = Command::new("mount").args(["-t", "tmpfs", "-o", "size=32m", "tmpfs"]).arg(point.path()).status();
        assert!(mounted.unwrap().success(), "cannot mount a tmpfs");
        Self(point)
    }

    pub(crate) fn start_node(&self) -> Node {
        Node::in_directory(self.directory(), &[])
    }

    pub(crate) fn directory(&self) -> TempDir {
        TempDir::new_in(self.0.path()).unwrap()
    }

    /// Takes every byte that is left, as another program might.
    pub(crate) fn fill(&self) {
        let mut file = File::options().create(true).append(true).open(self.0.path().join("filler")).unwrap();
        let error = std::iter::repeat_with(|| file.write_all(&[7; 4096])).find_map(Result::err).unwrap();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
    }

    pub(crate) fn free(&self) {
        fs::remove_file(self.0.path().join("filler")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg(self.0.path()).status();
    }
}
