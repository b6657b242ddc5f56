//! An API server whose watches run late, whose swaps may land after their callers gave up, and which can be
//! restored from a backup.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures::stream::BoxStream;
use model::{Document, Event, Failure, Key, Kind, Record, State, Store, Stored, Version};
use parking_lot::Mutex;

use super::executor::{Process, chance, sleep_ms};

/// The longest that a swap is on its way, unless it is held.
const LATEST_LANDING_MS: u64 = 4000;

/// A swap whose caller has given up on it.
pub(super) struct Swap {
    pub(super) host: usize,
    expected: Option<Version>,
    pub(super) record: Record,
}

type Filter = Box<dyn Fn(&Swap) -> bool + Send>;

#[derive(Default)]
pub(super) struct Contents {
    records: BTreeMap<Key, Stored>,
    versions: u64,
    /// `records`, decoded.
    state: OnceCell<Option<Arc<State>>>,
    watchers: Vec<(usize, UnboundedSender<Event>)>,
    /// Whether it has been restored, and no index's record has been written since.
    pub(super) is_behind: bool,
    /// The hosts that cannot reach it.
    pub(super) cut: BTreeSet<usize>,
    /// The hosts whose watches deliver nothing for now.
    pub(super) frozen: BTreeSet<usize>,
    /// The hosts whose watches miss every change, until they [list again](Self::relist).
    pub(super) deaf: BTreeSet<usize>,
    /// The share of swaps whose callers do not learn the outcome.
    pub(super) flakiness: f64,
    /// How many of those are still on their way.
    in_flight: u32,
    /// The swaps that it accepts time out, and wait in `held`.
    pub(super) holds: Option<Filter>,
    pub(super) held: Vec<Swap>,
}

impl Contents {
    pub(super) fn list(&self) -> Vec<Record> {
        self.records.values().map(|stored| stored.record.clone()).collect()
    }

    /// `None` without a cluster's record.
    pub(super) fn state(&self) -> Option<Arc<State>> {
        let decode = || {
            let mut state = State::new(self.records.get(&Key::Cluster)?.record.decode().unwrap());
            for stored in self.records.values() {
                state.apply(&stored.record).unwrap();
            }
            Some(Arc::new(state))
        };
        self.state.get_or_init(decode).clone()
    }

    /// The state, unless it is that of a backup.
    pub(super) fn current_state(&self) -> Option<Arc<State>> {
        self.state().filter(|_| !self.is_behind)
    }

    /// Returns whether the swap wins.
    pub(super) fn land(&mut self, Swap { expected, record, .. }: Swap) -> bool {
        let wins = self.records.get(&record.key).map(|stored| &stored.version) == expected.as_ref();
        if wins {
            self.put(record);
        }
        wins
    }

    /// Changes a record at once, as the operator or some node might have.
    pub(super) fn edit<D: Document>(&mut self, key: Key, edit: impl FnOnce(&mut D)) {
        let record = &self.records[&key].record;
        let mut document = record.decode().unwrap();
        edit(&mut document);
        self.put(Record::encode(key, record.counter + 1, &document).unwrap());
    }

    /// Holds no more swaps. Some of those that were held land, and the others are lost.
    pub(super) fn release(&mut self) {
        self.holds = None;
        for swap in std::mem::take(&mut self.held).into_iter().filter(|_| chance(0.5)) {
            self.land(swap);
        }
    }

    /// Every change from now on, without delay.
    pub(super) fn changes(&mut self, host: usize) -> UnboundedReceiver<Event> {
        let (watcher, changes) = mpsc::unbounded();
        self.watchers.push((host, watcher));
        changes
    }

    pub(super) fn has_pending_swaps(&self) -> bool {
        self.in_flight > 0 || !self.held.is_empty()
    }

    /// Has a deaf watch start again from the records as they are.
    pub(super) fn relist(&mut self, host: usize) {
        let listed = Event::Listed(self.list());
        self.deaf.remove(&host);
        self.watchers.retain(|(own, watcher)| *own != host || watcher.unbounded_send(listed.clone()).is_ok());
    }

    /// Comes back with other records, and so ends every watch.
    pub(super) fn restore(&mut self, backup: Vec<Record>) {
        self.records = backup.into_iter().map(|record| (record.key, self.stamp(record))).collect();
        self.is_behind = true;
        self.tell(&Event::Listed(self.list()));
    }

    fn stamp(&mut self, record: Record) -> Stored {
        self.versions += 1;
        Stored { record, version: Version(self.versions.to_string()) }
    }

    fn put(&mut self, record: Record) {
        let stored = self.stamp(record.clone());
        self.records.insert(record.key, stored);
        self.is_behind &= !matches!(record.key, Key::Index(_));
        self.tell(&Event::Changed(record));
    }

    fn tell(&mut self, event: &Event) {
        if let (Event::Changed(record), Some(Some(state))) = (event, self.state.get_mut()) {
            Arc::make_mut(state).apply(record).unwrap();
        } else {
            self.state.take();
        }
        self.watchers
            .retain(|(host, watcher)| self.deaf.contains(host) || watcher.unbounded_send(event.clone()).is_ok());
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
        let swap = Swap { host: self.host, expected: expected.cloned(), record: record.clone() };
        let serve = |contents: &mut Contents| {
            if contents.holds.as_ref().is_some_and(|holds| holds(&swap)) {
                contents.held.push(swap);
                return Err(timed_out());
            }
            if !chance(contents.flakiness) {
                return Ok(contents.land(swap));
            }
            contents.in_flight += 1;
            let contents = Arc::clone(&self.contents);
            self.server.spawn(async move {
                sleep_ms(0..if chance(0.5) { 1 } else { LATEST_LANDING_MS }).await;
                let mut contents = contents.lock();
                contents.in_flight -= 1;
                if chance(0.7) {
                    contents.land(swap);
                }
            });
            Err(timed_out())
        };
        self.request(serve).await?
    }

    async fn delete(&self, key: Key) -> Result<(), Failure> {
        self.request(|contents| contents.records.remove(&key).iter().for_each(|_| contents.tell(&Event::Removed(key))))
            .await
    }

    fn watch(&self) -> BoxStream<'static, Event> {
        let mut contents = self.contents.lock();
        let changes = contents.changes(self.host);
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
