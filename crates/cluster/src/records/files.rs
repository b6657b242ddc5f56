//! Records in a directory, one file each.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use engine::Error;
use engine::disk::Dir;
use model::{Key, Record};

/// A file that is given up when the disk is full, since deleting an index takes a change to a record first.
const RESERVE: &str = "reserve";
const RESERVE_BYTES: u64 = 2 << 20;

pub(super) struct RecordFiles {
    dir: Dir,
    records: BTreeMap<Key, Record>,
}

impl RecordFiles {
    /// A damaged file is an error, unless its record `is_a_copy` that can be had again.
    pub(super) fn open(dir: Dir, is_a_copy: bool) -> Result<Self, Error> {
        dir.make()?;
        dir.settle()?;
        let mut records = BTreeMap::new();
        for key in dir.list(|name| name.parse::<Key>().ok())? {
            match dir.load(&key.to_string()) {
                Err(Error::Damaged(why)) if is_a_copy => tracing::warn!("taking a record from the store again: {why}"),
                loaded => records.extend(loaded?.map(|record| (key, record))),
            }
        }
        Ok(Self { dir, records })
    }

    pub(super) fn records(&self) -> &BTreeMap<Key, Record> {
        &self.records
    }

    pub(super) fn put(&mut self, record: &Record) -> Result<(), Error> {
        let name = record.key.to_string();
        match self.dir.save(&name, record) {
            Err(Error::Io(error)) if error.kind() == ErrorKind::StorageFull && self.dir.has(RESERVE)? => {
                self.dir.remove(RESERVE)?;
                self.dir.save(&name, record)?;
            }
            saved => saved?,
        }
        self.records.insert(record.key, record.clone());
        // On a disk that is still full, the next change tries again.
        if !self.dir.has(RESERVE)? && self.dir.create(RESERVE).and_then(|file| file.reserve(RESERVE_BYTES)).is_err() {
            drop(self.dir.remove(RESERVE));
        }
        Ok(())
    }

    pub(super) fn remove(&mut self, key: Key) -> Result<(), Error> {
        if self.records.contains_key(&key) {
            self.dir.remove(&key.to_string())?;
            self.records.remove(&key);
        }
        Ok(())
    }
}
