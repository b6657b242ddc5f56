//! Records in a directory, one file each.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use engine::Error;
use engine::disk::Dir;
use model::{Key, Record};

/// Files that are given up when the disk is full. Only a change to the catalog may take the second, since deleting an
/// index is one, and shards that fail for want of room take new terms until the first is gone.
const RESERVES: [&str; 2] = ["reserve", "catalog-reserve"];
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
        let mut saved = self.dir.save(&name, record);
        for reserve in if record.key == Key::Catalog { &RESERVES[..] } else { &RESERVES[..1] } {
            let is_full = matches!(&saved, Err(Error::Io(error)) if error.kind() == ErrorKind::StorageFull);
            if is_full && self.dir.has(reserve)? {
                self.dir.remove(reserve)?;
                saved = self.dir.save(&name, record);
            }
        }
        saved?;
        self.records.insert(record.key, record.clone());
        // On a disk that is still full, the next change tries again.
        for reserve in RESERVES.into_iter().rev() {
            if !self.dir.has(reserve)? && self.dir.create(reserve).and_then(|it| it.reserve(RESERVE_BYTES)).is_err() {
                drop(self.dir.remove(reserve));
            }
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
