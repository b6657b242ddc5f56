//! Records in a directory, one file each.

use std::collections::BTreeMap;
use std::path::PathBuf;

use engine::{Error, disk};
use model::{Key, Record};

pub(super) struct RecordFiles {
    dir: PathBuf,
    records: BTreeMap<Key, Record>,
}

impl RecordFiles {
    pub(super) fn open(dir: PathBuf) -> Result<Self, Error> {
        disk::create_dir(&dir)?;
        let mut records = BTreeMap::new();
        for key in disk::list(&dir, |name| name.parse::<Key>().ok())? {
            records.extend(disk::load(&dir.join(key.to_string()))?.map(|record| (key, record)));
        }
        Ok(Self { dir, records })
    }

    pub(super) fn records(&self) -> &BTreeMap<Key, Record> {
        &self.records
    }

    pub(super) fn put(&mut self, record: &Record) -> Result<(), Error> {
        disk::save(&self.dir.join(record.key.to_string()), record)?;
        self.records.insert(record.key, record.clone());
        Ok(())
    }

    pub(super) fn remove(&mut self, key: Key) -> Result<(), Error> {
        if self.records.contains_key(&key) {
            std::fs::remove_file(self.dir.join(key.to_string()))?;
            self.records.remove(&key);
        }
        Ok(())
    }
}
