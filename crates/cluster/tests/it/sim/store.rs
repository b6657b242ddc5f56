//! An API server whose watches run late, whose swaps may land after their callers gave up, and which can be
//! restored from a backup.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedSender};
use futures::stream::BoxStream;
use model::{Event, Failure, Key, Kind, Record, State, Store, Stored, Version};
use parking_lot::Mutex;

use super::executor::{Process, chance, sleep_ms};

/// The longest that a swap can be on its way.
pub(super) const LATEST_LANDING_MS: u64 = 4000;

#[derive(Default)]
pub(super) struct Contents {
    records: BTreeMap<Key, Stored>,
    versions: u64,
    watchers: Vec<UnboundedSender<Event>>,
    /// The hosts that cannot reach it.
    pub(super) cut: BTreeSet<usize>,
    /// The hosts whose watches deliver nothing for now.
    pub(super) frozen: BTreeSet<usize>,
    /// The share of swaps whose callers do not learn the outcome.
    pub(super) flakiness: f64,
    /// While it is `Some`, swaps that [`holds`](Self::holds) accepts time out and wait here.
    pub(super) held: Option<Vec<(Option<Version>, Record)>>,
    pub(super) holds: Option<Box<dyn Fn(&Record) -> bool + Send>>,
}

impl Contents {
    pub(super) fn list(&self) -> Vec<Record> {
        self.records.values().map(|stored| stored.record.clone()).collect()
    }

    /// `None` without a cluster's record.
    pub(super) fn state(&self) -> Option<State> {
        let mut state = State::new(self.records.get(&Key::Cluster)?.record.decode().unwrap());
        for stored in self.records.values() {
            state.apply(&stored.record).unwrap();
        }
        Some(state)
    }

    pub(super) fn swap(&mut self, expected: Option<&Version>, record: Record) -> bool {
        let wins = self.records.get(&record.key).map(|stored| &stored.version) == expected;
        if wins {
            self.put(record.clone());
            self.tell(&Event::Changed(record));
        }
        wins
    }

    /// Comes back with other records, and so ends every watch.
    pub(super) fn restore(&mut self, backup: Vec<Record>) {
        self.records.clear();
        backup.into_iter().for_each(|record| self.put(record));
        self.tell(&Event::Listed(self.list()));
    }

    fn put(&mut self, record: Record) {
        self.versions += 1;
        self.records.insert(record.key, Stored { record, version: Version(self.versions.to_string()) });
    }

    fn tell(&mut self, event: &Event) {
        self.watchers.retain(|watcher| watcher.unbounded_send(event.clone()).is_ok());
    }
}

/// One host's way to the store.
#[derive(Clone)]
pub(super) struct Client {
    pub(super) contents: Arc<Mutex<Contents>>,
    /// The server's, which owns swaps in flight.
    pub(super) server: Arc<Process>,
    pub(super) host: usize,
}

fn timed_out() -> Failure {
    Kind::StoreUnavailable.because("timed out")
}

impl Client {
    async fn request<T>(&self, serve: impl FnOnce(&mut Contents) -> T) -> Result<T, Failure> {
        sleep_ms(0..5).await;
        if self.contents.lock().cut.contains(&self.host) {
            sleep_ms(0..3000).await;
            return Err(timed_out());
        }
        let reply = serve(&mut self.contents.lock());
        sleep_ms(0..5).await;
        Ok(reply)
    }
}

#[async_trait]
impl Store for Client {
    async fn read(&self, key: Key) -> Result<Option<Stored>, Failure> {
        self.request(|contents| contents.records.get(&key).cloned()).await
    }

    async fn list(&self) -> Result<Vec<Record>, Failure> {
        self.request(|contents| contents.list()).await
    }

    async fn swap(&self, expected: Option<&Version>, record: &Record) -> Result<bool, Failure> {
        let (expected, record) = (expected.cloned(), record.clone());
        let swap = |contents: &mut Contents| {
            if let Some(held) =
                contents.held.as_mut().filter(|_| contents.holds.as_ref().is_some_and(|holds| holds(&record)))
            {
                held.push((expected, record));
                return Err(timed_out());
            }
            if !chance(contents.flakiness) {
                return Ok(contents.swap(expected.as_ref(), record));
            }
            let contents = Arc::clone(&self.contents);
            self.server.spawn(async move {
                sleep_ms(0..if chance(0.5) { 1 } else { LATEST_LANDING_MS }).await;
                if chance(0.7) {
                    contents.lock().swap(expected.as_ref(), record);
                }
            });
            Err(timed_out())
        };
        self.request(swap).await?
    }

    async fn delete(&self, key: Key) -> Result<(), Failure> {
        self.request(|contents| contents.records.remove(&key).iter().for_each(|_| contents.tell(&Event::Removed(key))))
            .await
    }

    fn watch(&self) -> BoxStream<'static, Event> {
        let (watcher, changes) = mpsc::unbounded();
        let mut contents = self.contents.lock();
        contents.watchers.push(watcher);
        let client = self.clone();
        let deliver = move |event| {
            let client = client.clone();
            async move {
                sleep_ms(0..20).await;
                let is_stuck =
                    |contents: &Contents| contents.cut.contains(&client.host) || contents.frozen.contains(&client.host);
                while is_stuck(&client.contents.lock()) {
                    sleep_ms(100..500).await;
                }
                event
            }
        };
        futures::stream::iter([Event::Listed(contents.list())]).chain(changes).then(deliver).boxed()
    }
}
