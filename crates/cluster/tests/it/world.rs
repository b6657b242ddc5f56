//! A cluster whose nodes can crash and whose store can be cut off.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use cluster::{Cluster, Condition, Config, FileStore, Maintenance, Membership, Refresh, Write, Written};
use futures::stream::BoxStream;
use model::settings::IndexSettings;
use model::{
    ClusterId, ClusterRecord, CopyId, Event, Failure, Health, IndexDefaults, IndexRecord, Key, Kind, Record, ShardId,
    Status, Store, Stored, Version, placement,
};
use ostraca_cluster as cluster;
use tokio::time::{Instant, sleep};

pub(crate) struct FaultyStore {
    inner: FileStore,
    pub(crate) is_away: AtomicBool,
    /// Every other swap lands, but its caller hears that the store is away.
    pub(crate) loses_replies: AtomicBool,
    lost_last_reply: AtomicBool,
}

impl FaultyStore {
    fn reach(&self) -> Result<&FileStore, Failure> {
        if self.is_away.load(Ordering::SeqCst) { Err(Kind::StoreUnavailable.because("away")) } else { Ok(&self.inner) }
    }
}

#[async_trait]
impl Store for FaultyStore {
    async fn read(&self, key: Key) -> Result<Option<Stored>, Failure> {
        self.reach()?.read(key).await
    }

    async fn list(&self) -> Result<Vec<Record>, Failure> {
        self.reach()?.list().await
    }

    async fn swap(&self, expected: Option<&Version>, record: &Record) -> Result<bool, Failure> {
        let won = self.reach()?.swap(expected, record).await?;
        let is_lost =
            self.loses_replies.load(Ordering::SeqCst) && !self.lost_last_reply.fetch_xor(true, Ordering::SeqCst);
        if is_lost { Err(Kind::StoreUnavailable.because("timed out")) } else { Ok(won) }
    }

    async fn delete(&self, key: Key) -> Result<(), Failure> {
        self.reach()?.delete(key).await
    }

    fn watch(&self) -> BoxStream<'static, Event> {
        self.inner.watch()
    }
}

/// One index of one shard, on nodes that are numbered from 0.
pub(crate) struct World {
    dir: tempfile::TempDir,
    pub(crate) store: Arc<FaultyStore>,
    nodes: BTreeMap<usize, Arc<Cluster>>,
    pub(crate) shard: ShardId,
}

pub(crate) async fn eventually<T>(what: &str, mut find: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = find().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(20)).await;
    }
}

pub(crate) fn put(id: impl ToString, n: u64, condition: Condition) -> Write {
    Write { id: id.to_string(), routing: None, source: Some(format!(r#"{{"n":{n}}}"#).into()), condition }
}

pub(crate) async fn write(node: &Cluster, shard: ShardId, writes: Vec<Write>) -> Vec<Written> {
    let committed = node.write(shard, writes, Refresh::No, Instant::now() + Duration::from_secs(60)).await.unwrap();
    committed.results.into_iter().map(Result::unwrap).collect()
}

impl World {
    pub(crate) async fn new(nodes: usize, replicas: u32) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let inner = FileStore::open(engine::disk::Dir::native(dir.path().join("store"))).unwrap();
        let defaults = IndexDefaults { shards: 1, replicas };
        let record = ClusterRecord::new(ClusterId::random(), "test", defaults);
        model::update(&inner, Key::Cluster, None, |_| Ok(Some(record.clone()))).await.unwrap();
        let store =
            FaultyStore { inner, is_away: false.into(), loses_replies: false.into(), lost_last_reply: false.into() };
        let shard = ShardId { index: model::IndexId(0), number: 0 };
        let mut world = Self { dir, store: Arc::new(store), nodes: BTreeMap::new(), shard };
        for n in 0..nodes {
            world.start(n).await;
        }
        let settings = IndexSettings::new(defaults, &Vec::new()).unwrap();
        let created = world.node(nodes - 1).create_index("jars", settings, Default::default()).await.unwrap();
        world.shard.index = created.index;
        world.await_health(Status::Green).await;
        world
    }

    pub(crate) async fn start(&mut self, n: usize) {
        let membership =
            Membership::Joined { store: self.store.clone(), listen: ([127, 0, 0, 1], 0).into(), advertise: None };
        let (name, http) = (n.to_string(), ([127, 0, 0, 1], 0).into());
        let config = Config { data_dir: self.dir.path().join(&name), host: name.clone(), name, http, membership };
        let node = Cluster::open(config).await.unwrap();
        node.start().await.unwrap();
        self.nodes.insert(n, node);
    }

    pub(crate) async fn crash(&mut self, n: usize) {
        self.nodes.remove(&n).unwrap().halt().await;
    }

    pub(crate) fn node(&self, n: usize) -> Arc<Cluster> {
        Arc::clone(&self.nodes[&n])
    }

    /// Any node that runs.
    pub(crate) fn any(&self) -> Arc<Cluster> {
        Arc::clone(self.nodes.values().next().unwrap())
    }

    pub(crate) async fn record(&self) -> IndexRecord {
        self.store.inner.read(Key::Index(self.shard.index)).await.unwrap().unwrap().record.decode().unwrap()
    }

    /// The nodes of the shard's copies, the primary's first.
    pub(crate) async fn holders(&self) -> Vec<usize> {
        let (mut shard, state) = (self.record().await.shards.remove(0), self.any().state());
        shard.copies.sort_by_key(|copy| shard.primary != Some(copy.id));
        shard.copies.iter().map(|copy| state.cluster.members[&copy.node].profile.name.parse().unwrap()).collect()
    }

    /// The directories of the shard copies on a node's disk.
    pub(crate) fn copy_dirs(&self, n: usize) -> Vec<PathBuf> {
        let shards = self.dir.path().join(n.to_string()).join("shards");
        shards.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// Does what the operator would.
    pub(crate) async fn place(&self) {
        let state = self.any().state();
        let place = |index: Option<_>| Ok(placement::place(&state, &index.unwrap(), 0, &mut CopyId::random));
        model::update(&self.store.inner, Key::Index(self.shard.index), None, place).await.unwrap();
    }

    /// Waits until every node that runs sees the status.
    pub(crate) async fn await_health(&self, status: Status) {
        let sees_it = |node: &Arc<Cluster>| {
            let state = node.state();
            state.cluster.up().count() == self.nodes.len()
                && Health::of(&state.cluster, state.index(self.shard.index).map(Arc::as_ref)).status == status
        };
        eventually(&format!("health is {status}"), async || self.nodes.values().all(sees_it).then_some(())).await;
    }

    /// Creates the documents with these numbers as ids.
    pub(crate) async fn create(&self, ids: std::ops::Range<u64>) {
        write(&self.any(), self.shard, ids.map(|n| put(n, n, Condition::Absent)).collect()).await;
    }

    pub(crate) async fn maintain(&self, task: Maintenance) {
        self.any().maintain(self.shard, task).await.unwrap();
    }

    /// Checks that after a refresh each in-sync copy shows exactly these documents, in the same places.
    pub(crate) async fn assert_holds(&self, ids: std::ops::Range<u64>) {
        self.maintain(Maintenance::Refresh).await;
        let shard = self.record().await.shards.remove(0);
        let mut seen = Vec::new();
        for node in self.nodes.values().filter(|node| shard.copy_on(node.node()).is_some_and(|copy| copy.in_sync)) {
            seen.push(documents(&node.checkpoint(self.shard).await.unwrap()));
        }
        assert!(seen.iter().all(|documents| *documents == seen[0]));
        seen[0].sort_unstable();
        assert_eq!(seen[0], ids.collect::<Vec<_>>());
    }
}

/// The ids of the live documents, in the order of their positions.
pub(crate) fn documents(checkpoint: &engine::Checkpoint) -> Vec<u64> {
    let live = |view: &engine::SegmentView| {
        (0..view.max_doc())
            .filter(|&doc| view.is_live(doc))
            .map(|doc| view.id(doc).parse().unwrap())
            .collect::<Vec<_>>()
    };
    checkpoint.segments().iter().flat_map(live).collect()
}
