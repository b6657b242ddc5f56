//! This node's mirror of the state records.
//!
//! A record reaches the mirror from the store's watch, from this node's own swaps, or from the node that made a
//! swap. It is on disk before anything acts on it, and only a higher counter replaces it. A record that goes missing
//! from the store changes nothing here, unless the catalog no longer names it: it is [written
//! back](crate::write_back).

mod file_store;
mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use engine::disk::Dir;
use futures::StreamExt;
use model::{
    ClusterRecord, Document, Event, Failure, IndexRecord, Key, Kind, MappingRecord, Record, Shard, ShardId, State,
    Store,
};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};

pub use self::file_store::FileStore;
use self::files::RecordFiles;
use crate::Result;
use crate::tasks::Tasks;
use crate::turns::Turns;

/// How long a change waits for a store that is away.
const STORE_PATIENCE: Duration = Duration::from_secs(30);
/// How long a starting node waits for it, before it goes on with the records on its disk.
pub(crate) const START_PATIENCE: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct Records {
    store: Arc<dyn Store>,
    files: Mutex<RecordFiles>,
    state: watch::Sender<Arc<State>>,
    /// This node's changes to one record take turns, instead of racing each other at the store.
    turns: Turns<Key>,
    /// Told when the store may have lost something.
    doubt: Notify,
    /// Whether swaps wait, because it has.
    is_held: watch::Sender<bool>,
    tasks: Tasks,
}

impl Records {
    /// Starts from the disk and the store together. With a cluster's record on disk, the store may be away.
    pub(crate) async fn open(store: Arc<dyn Store>, dir: Dir, tasks: Tasks) -> Result<Arc<Self>> {
        let files = RecordFiles::open(dir, true)?;
        let (cluster, listed) = loop {
            let listed =
                timeout(START_PATIENCE, store.list()).await.map_err(|late| Kind::StoreUnavailable.because(late));
            let listed = listed.flatten().inspect_err(|failure| tracing::warn!("cannot list the state: {failure}"));
            let listed = listed.unwrap_or_default();
            match files.records().values().chain(&listed).find(|record| record.key == Key::Cluster) {
                Some(cluster) => break (cluster.decode()?, listed),
                None => tracing::info!("waiting for the cluster's record"),
            }
            sleep(2 * RETRY_PAUSE).await;
        };
        let mut state = State::new(cluster);
        files.records().values().try_for_each(|record| state.apply(record).map(drop))?;
        let state = watch::Sender::new(Arc::new(state));
        let records = Arc::new(Self {
            store,
            files: Mutex::new(files),
            state,
            turns: Turns::new(),
            doubt: Notify::new(),
            is_held: watch::Sender::new(true),
            tasks,
        });
        records.doubt.notify_one();
        records.accept(listed).await?;
        Ok(records)
    }

    pub(crate) fn state(&self) -> Arc<State> {
        Arc::clone(&self.state.borrow())
    }

    pub(crate) fn watch(&self) -> watch::Receiver<Arc<State>> {
        self.state.subscribe()
    }

    /// Waits until `find` finds something in the state.
    pub(crate) async fn until<T>(&self, mut find: impl FnMut(&State) -> Option<T>) -> T {
        let mut states = self.watch();
        loop {
            let state = Arc::clone(&states.borrow_and_update());
            if let Some(found) = find(&state) {
                return found;
            }
            states.changed().await.expect("`self` holds the sender");
        }
    }

    /// Follows the store.
    pub(crate) async fn follow(self: Arc<Self>) {
        loop {
            let (mut events, mut watched) = (self.store.watch(), BTreeMap::new());
            while let Some(event) = events.next().await {
                let is_progress = match &event {
                    Event::Changed(record) => {
                        watched.insert(record.key, record.counter).unwrap_or(0) + 1 == record.counter
                    }
                    Event::Removed(key) => {
                        watched.remove(key).is_some() && !self.state().keys_in_use().any(|it| it == *key)
                    }
                    Event::Listed(records) => {
                        watched = records.iter().map(|record| (record.key, record.counter)).collect();
                        false
                    }
                };
                if !is_progress {
                    self.doubt.notify_one();
                }
                if let Err(failure) = self.take(event).await {
                    tracing::error!("cannot follow the state: {failure}");
                    break;
                }
            }
            sleep(10 * RETRY_PAUSE).await;
        }
    }

    async fn take(self: &Arc<Self>, event: Event) -> Result<()> {
        match event {
            Event::Changed(record) => self.accept(vec![record]).await,
            Event::Removed(key) => self.forget_if_unnamed(move |other| other == key).await,
            Event::Listed(records) => {
                let listed: BTreeSet<_> = records.iter().map(|record| record.key).collect();
                self.accept(records).await?;
                self.forget_if_unnamed(move |key| !listed.contains(&key)).await
            }
        }
    }

    /// Takes in records that the store holds or has held, all in one step.
    pub(crate) async fn accept(self: &Arc<Self>, mut records: Vec<Record>) -> Result<()> {
        let state = self.state();
        if let Some(record) = records.iter().find(|record| record.key == Key::Cluster) {
            check_cluster(&state, &record.decode()?)?;
        }
        records.retain(|record| record.counter > state.counter(record.key));
        if records.is_empty() {
            return Ok(());
        }
        // The catalog goes to disk after what it names.
        records.sort_by_key(|record| record.key == Key::Catalog);
        self.change(move |files, state| {
            for record in &records {
                if state.apply(record)? {
                    files.put(record)?;
                }
            }
            Ok(())
        })
        .await
    }

    async fn forget_if_unnamed(self: &Arc<Self>, is_missing: impl Fn(Key) -> bool + Send + 'static) -> Result<()> {
        self.change(move |files, state| {
            let in_use: BTreeSet<_> = state.keys_in_use().collect();
            let unnamed = files.records().keys().filter(|&&key| is_missing(key) && !in_use.contains(&key));
            for key in unnamed.copied().collect::<Vec<_>>() {
                files.remove(key)?;
                state.forget(key);
            }
            Ok(())
        })
        .await
    }

    async fn change(
        self: &Arc<Self>,
        change: impl FnOnce(&mut RecordFiles, &mut State) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let this = Arc::clone(self);
        self.tasks
            .blocking(move || {
                let mut files = this.files.lock();
                let mut state = State::clone(&this.state());
                change(&mut files, &mut state)?;
                this.state.send_replace(Arc::new(state));
                Ok(())
            })
            .await
    }

    /// The mirror's values of some records.
    pub(crate) async fn known(self: &Arc<Self>, keys: Vec<Key>) -> Result<Vec<Record>> {
        let this = Arc::clone(self);
        let find = move || {
            let files = this.files.lock();
            Ok(keys.iter().filter_map(|key| files.records().get(key)).cloned().collect())
        };
        self.tasks.blocking(find).await
    }

    /// The records in use, with the catalog last.
    pub(crate) async fn in_use(self: &Arc<Self>) -> Result<Vec<Record>> {
        self.known(self.state().keys_in_use().collect()).await
    }

    /// Waits for a sign that the store may have lost something.
    pub(crate) async fn doubted(&self) {
        self.doubt.notified().await;
    }

    /// The records in use whose value here the store has lost.
    pub(crate) async fn lost(self: &Arc<Self>) -> Result<Vec<Key>> {
        let own = self.in_use().await?;
        let stored: BTreeMap<_, _> = self.store.list().await?.into_iter().map(|it| (it.key, it)).collect();
        // An index may have been deleted meanwhile.
        self.accept(stored.values().cloned().collect()).await?;
        let in_use: BTreeSet<_> = self.state().keys_in_use().collect();
        let is_lost = |it: &&Record| it.outranks(stored.get(&it.key)) && in_use.contains(&it.key);
        Ok(own.iter().filter(is_lost).map(|record| record.key).collect())
    }

    /// Makes every swap but those on the cluster's record wait, or lets them go on.
    pub(crate) fn hold_swaps(&self, is_held: bool) {
        self.is_held.send_replace(is_held);
    }

    /// Gives the store this node's value of a record, if it has lost that.
    pub(crate) async fn write_back(self: &Arc<Self>, key: Key) -> Result<()> {
        while let Some(mut own) = self.known(vec![key]).await?.pop() {
            let (stored, version) = self.store.read(key).await?.map(|it| (it.record, it.version)).unzip();
            if !own.outranks(stored.as_ref()) {
                break;
            }
            // Someone may have built another value with this counter on the older one.
            own.counter += u64::from(stored.is_some_and(|stored| stored.counter == own.counter));
            if self.store.swap(version.as_ref(), &own).await? {
                return self.accept(vec![own]).await;
            }
        }
        Ok(())
    }

    /// Reads the catalog from the store, and the records that it names and the mirror lacks.
    pub(crate) async fn read_catalog(self: &Arc<Self>) -> Result<Arc<State>> {
        let Some(catalog) = self.store.read(Key::Catalog).await? else { return Ok(self.state()) };
        let mut state = State::clone(&self.state());
        state.apply(&catalog.record)?;
        let mut records = vec![catalog.record];
        for key in state.named_keys().filter(|&key| state.counter(key) == 0).collect::<Vec<_>>() {
            records.extend(self.store.read(key).await?.map(|stored| stored.record));
        }
        self.accept(records).await?;
        Ok(self.state())
    }

    /// Changes a record as [`model::update`] does, and mirrors its value afterwards.
    ///
    /// While the store is away it tries again for a while, so `decide` may meet its own earlier result.
    pub(crate) async fn update<D: Document>(
        self: &Arc<Self>,
        key: Key,
        mut decide: impl FnMut(Option<D>) -> Result<Option<D>> + Send,
    ) -> Result<()> {
        let deadline = Instant::now() + STORE_PATIENCE;
        let turn = self.turns.of(key);
        loop {
            let attempt = async {
                let _turn = turn.lock().await;
                drop(self.is_held.subscribe().wait_for(|&is_held| !is_held || key == Key::Cluster).await);
                let known = self.known(vec![key]).await?;
                let latest = model::update(&*self.store, key, known.first(), &mut decide).await?;
                self.accept(latest.into_iter().collect()).await
            };
            match tokio::time::timeout_at(deadline, attempt).await {
                Ok(Err(failure))
                    if failure.kind == Kind::StoreUnavailable && Instant::now() + RETRY_PAUSE < deadline =>
                {
                    self.doubt.notify_one();
                    sleep(RETRY_PAUSE).await;
                }
                Ok(result) => return result,
                Err(_) => {
                    return Err(Kind::StoreUnavailable.because(format_args!("timed out changing the record [{key}]")));
                }
            }
        }
    }

    /// Writes a record under a new key. If there is one, an earlier try has landed without a reply.
    pub(crate) async fn create<D: Document>(self: &Arc<Self>, key: Key, document: &D) -> Result<()> {
        self.update(key, |written: Option<D>| Ok(written.is_none().then(|| document.clone()))).await
    }

    /// Writes the records of an index that the catalog has yet to name.
    pub(crate) async fn create_index(self: &Arc<Self>, index: &IndexRecord, mapping: &MappingRecord) -> Result<()> {
        tokio::try_join!(self.create(Key::Mapping(index.id), mapping), self.create(Key::Index(index.id), index))?;
        Ok(())
    }

    /// Edits a record that exists. An edit that changes nothing swaps nothing.
    pub(crate) async fn edit<D: Document>(
        self: &Arc<Self>,
        key: Key,
        mut edit: impl FnMut(&mut D) -> Result<()> + Send,
    ) -> Result<()> {
        self.update(key, |current: Option<D>| {
            let current = current.ok_or_else(|| missing(key))?;
            let mut next = current.clone();
            edit(&mut next)?;
            Ok((next != current).then_some(next))
        })
        .await
    }

    /// Makes one of the changes of a [`Shard`], and returns whether its conditions held.
    ///
    /// If they did, the record's counter has risen even if nothing else has, so no earlier swap can land any more.
    pub(crate) async fn change_shard(
        self: &Arc<Self>,
        id: ShardId,
        change: impl Fn(&mut Shard) -> bool + Sync,
    ) -> Result<bool> {
        let mut held = false;
        let decide = |mut index: Option<IndexRecord>| {
            held = index.as_mut().and_then(|index| index.shards.get_mut(id.number as usize)).is_some_and(&change);
            Ok(index.filter(|_| held))
        };
        self.update(Key::Index(id.index), decide).await?;
        Ok(held)
    }

    pub(crate) async fn delete(&self, key: Key) -> Result<()> {
        self.store.delete(key).await
    }
}

fn missing(key: Key) -> Failure {
    key.index()
        .map_or_else(|| Kind::Internal.because(format_args!("the record [{key}] is missing")), Failure::no_such_index)
}

fn check_cluster(state: &State, stored: &ClusterRecord) -> Result<()> {
    if stored.id == state.cluster.id {
        return Ok(());
    }
    let (own, other) = (state.cluster.id, stored.id);
    Err(Kind::Internal
        .because(format_args!("this node's data belongs to cluster {own}, but the store holds cluster {other}")))
}
