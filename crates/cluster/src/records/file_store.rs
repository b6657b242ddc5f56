//! The [`Store`] of a cluster that lives in one process.

use std::sync::Arc;

use async_trait::async_trait;
use engine::disk::Dir;
use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedSender};
use futures::stream::BoxStream;
use model::{Event, Key, Kind, Record, Store, Stored, Version};
use parking_lot::Mutex;

use super::files::RecordFiles;
use crate::Result;

pub struct FileStore(Arc<Mutex<Inner>>);

struct Inner {
    files: RecordFiles,
    watchers: Vec<UnboundedSender<Event>>,
}

impl Inner {
    fn list(&self) -> Vec<Record> {
        self.files.records().values().cloned().collect()
    }

    fn tell(&mut self, event: &Event) {
        self.watchers.retain(|watcher| watcher.unbounded_send(event.clone()).is_ok());
    }
}

/// A record's counter serves as its version, since nothing restores this store behind its user's back.
fn version(record: &Record) -> Version {
    Version(record.counter.to_string())
}

impl FileStore {
    pub fn open(dir: Dir) -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(Inner { files: RecordFiles::open(dir, false)?, watchers: Vec::new() }))))
    }

    async fn with<T: Send + 'static>(&self, work: impl FnOnce(&mut Inner) -> Result<T> + Send + 'static) -> Result<T> {
        let inner = Arc::clone(&self.0);
        tokio::task::spawn_blocking(move || work(&mut inner.lock()))
            .await
            .map_err(|error| Kind::Internal.because(error))?
    }
}

#[async_trait]
impl Store for FileStore {
    async fn read(&self, key: Key) -> Result<Option<Stored>> {
        let record = self.with(move |inner| Ok(inner.files.records().get(&key).cloned())).await?;
        Ok(record.map(|record| Stored { version: version(&record), record }))
    }

    async fn list(&self) -> Result<Vec<Record>> {
        self.with(|inner| Ok(inner.list())).await
    }

    async fn swap(&self, expected: Option<&Version>, record: &Record) -> Result<bool> {
        let (expected, record) = (expected.cloned(), record.clone());
        self.with(move |inner| {
            let wins = inner.files.records().get(&record.key).map(version) == expected;
            if wins {
                inner.files.put(&record)?;
                inner.tell(&Event::Changed(record));
            }
            Ok(wins)
        })
        .await
    }

    async fn delete(&self, key: Key) -> Result<()> {
        self.with(move |inner| {
            inner.files.remove(key)?;
            inner.tell(&Event::Removed(key));
            Ok(())
        })
        .await
    }

    fn watch(&self) -> BoxStream<'static, Event> {
        let (watcher, changes) = mpsc::unbounded();
        let mut inner = self.0.lock();
        inner.watchers.push(watcher);
        futures::stream::iter([Event::Listed(inner.list())]).chain(changes).boxed()
    }
}
