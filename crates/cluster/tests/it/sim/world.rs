//! Hosts with a node each, a store, an operator and one index.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use model::settings::{IndexSettings, flatten};
use model::{
    ClusterId, ClusterRecord, CopyId, Health, IndexDefaults, IndexRecord, Key, NodeId, Shard, ShardCopy, State, Status,
    placement,
};
use ostraca_cluster::{Capacity, Cluster, Config, Environment, Maintenance, Membership};
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::audit::Auditor;
use super::clients::{Client, Op};
use super::disk::{Disk, Loss, Mount};
use super::executor::{Executor, Process, Scheduler, sleep_ms};
use super::history::{History, facts_in};
use super::network::{self, Network, Port};
use super::store::{self, Contents};

/// The host number of the operator.
pub(super) const OPERATOR: usize = 99;
const AUDITOR: usize = 98;
/// Far longer than healing should take.
const PATIENCE: Duration = Duration::from_secs(240);

#[derive(Clone, Copy)]
pub(super) struct Setup {
    pub(super) hosts: usize,
    pub(super) shards: u32,
    pub(super) replicas: u32,
    pub(super) refresh_interval: &'static str,
    pub(super) indexing_bytes: usize,
    pub(super) retained_log_bytes: u64,
}

impl Setup {
    /// Two copies of one shard, and a host without one.
    pub(super) const SPARE_HOST: Self = Self {
        hosts: 3,
        shards: 1,
        replicas: 1,
        refresh_interval: "5s",
        indexing_bytes: 96 << 20,
        retained_log_bytes: 256 << 20,
    };
    pub(super) const TWO_COPIES: Self = Self { hosts: 2, ..Self::SPARE_HOST };
    pub(super) const THREE_COPIES: Self = Self { replicas: 2, ..Self::SPARE_HOST };
}

pub(super) struct Host {
    pub(super) disk: Arc<Mutex<Disk>>,
    pub(super) process: Arc<Process>,
    /// Set once the node has started.
    node: Arc<Mutex<Option<Arc<Cluster>>>>,
}

pub(super) struct World {
    pub(super) executor: Arc<Executor>,
    pub(super) network: Arc<Network>,
    pub(super) store: Arc<Mutex<Contents>>,
    pub(super) hosts: Vec<Host>,
    pub(super) history: Arc<Mutex<History>>,
    pub(super) auditor: Arc<Auditor>,
    /// Pause it to take the operator away.
    pub(super) operator: Arc<Process>,
    pub(super) index: Arc<IndexRecord>,
    /// Whether each node that starts gets a client that sends random requests.
    pub(super) has_clients: bool,
    capacity: Capacity,
    server: Arc<Process>,
}

impl Drop for World {
    fn drop(&mut self) {
        (0..self.hosts.len()).for_each(|host| self.kill(host));
        self.network.close();
    }
}

impl World {
    /// A green cluster.
    pub(super) async fn new(executor: Arc<Executor>, setup: Setup) -> Self {
        let Setup { hosts, shards, replicas, refresh_interval, indexing_bytes, retained_log_bytes } = setup;
        let defaults = IndexDefaults { shards, replicas };
        let settings = flatten(&json!({"refresh_interval": refresh_interval, "gc_deletes": "1d"})).unwrap();
        let settings = IndexSettings::new(defaults, &settings).unwrap();
        let disks = (0..hosts).map(|_| Arc::default()).collect();
        let auditor = Auditor { store: Arc::default(), history: Arc::default(), disks, verified: Mutex::default() };
        let host = |disk| Host { disk, process: executor.process(), node: Arc::default() };
        let mut world = Self {
            network: Network::new(executor.process()),
            store: Arc::clone(&auditor.store),
            hosts: auditor.disks.iter().cloned().map(host).collect(),
            history: Arc::clone(&auditor.history),
            auditor: Arc::new(auditor),
            operator: executor.process(),
            index: Arc::new(IndexRecord::new(model::IndexId(0), "", settings.clone(), 0)),
            has_clients: false,
            capacity: Capacity { cores: 2, indexing_bytes, retained_log_bytes },
            server: executor.process(),
            executor,
        };
        let record = ClusterRecord::new(ClusterId::random(), "simulated", defaults);
        model::update(&world.store_of(OPERATOR), Key::Cluster, None, |_| Ok(Some(record.clone()))).await.unwrap();
        (0..hosts).for_each(|host| world.start(host));
        world
            .until("every node has joined", |world| world.is_agreed(|state| state.cluster.up().count() == hosts))
            .await;

        let mapping =
            mapping::Mapping::default().merge(&json!({"properties": {"value": {"type": "long"}}}), (&settings).into());
        let created =
            world.on(0, |node| async move { node.create_index("jars", settings, mapping.unwrap()).await }).await;
        world.index = Arc::clone(world.state().index(created.unwrap().index).unwrap());
        world.operator.spawn(operate(world.store_of(OPERATOR), Arc::clone(&world.executor)));
        let auditor = Arc::clone(&world.auditor);
        world.server.spawn(world.store.lock().changes(AUDITOR).map(move |_| auditor.check()).collect());
        world.await_green().await;
        world
    }

    fn store_of(&self, host: usize) -> store::Client {
        store::Client { contents: Arc::clone(&self.store), server: Arc::clone(&self.server), host }
    }

    /// Starts a new process on a host, and does not wait for it.
    pub(super) fn start(&mut self, host: usize) {
        self.kill(host);
        self.network.links.lock().dark.remove(&host);
        let process = self.executor.process();
        self.hosts[host].process = Arc::clone(&process);
        let environment = Environment {
            disk: Arc::new(Mount { disk: Arc::clone(&self.hosts[host].disk), process: Arc::clone(&process) }),
            network: Arc::new(Port { network: Arc::clone(&self.network), host, process: Arc::clone(&process) }),
            scheduler: Arc::new(Scheduler(Arc::clone(&process))),
            capacity: self.capacity,
        };
        let (name, listen) = (host.to_string(), network::address(host));
        let membership = Membership::Joined { store: Arc::new(self.store_of(host)), listen, advertise: None };
        let config = Config {
            data_dir: "/data".into(),
            host: name.clone(),
            name,
            pool: model::DEFAULT_POOL.into(),
            http: listen,
            membership,
        };
        let (slot, client, own) = (Arc::clone(&self.hosts[host].node), self.clients(), Arc::clone(&process));
        let has_client = self.has_clients;
        process.spawn(async move {
            let started = async {
                let node = Cluster::open_in(environment, config).await?;
                node.start().await.map(|()| node)
            };
            match started.await {
                Ok(node) => {
                    *slot.lock() = Some(Arc::clone(&node));
                    // A node that starts without the store may never have heard of the index.
                    if has_client && node.state().indices().next().is_some() {
                        client(node).run(own).await;
                    }
                }
                Err(failure) => {
                    tracing::warn!(host, "cannot start: {failure}");
                    own.doom();
                }
            }
        });
    }

    /// As `kill -9` does.
    pub(super) fn kill(&self, host: usize) {
        self.hosts[host].process.kill();
        self.hosts[host].node.lock().take();
    }

    pub(super) fn cut_power(&self, host: usize, loss: Loss) {
        self.kill(host);
        self.hosts[host].disk.lock().lose_power(loss);
        self.network.links.lock().dark.insert(host);
    }

    pub(super) fn node(&self, host: usize) -> Option<Arc<Cluster>> {
        self.hosts[host].node.lock().clone().filter(|_| self.hosts[host].process.is_alive())
    }

    fn clients(&self) -> impl Fn(Arc<Cluster>) -> Client + use<> {
        let (index, auditor) = (Arc::clone(&self.index), Arc::clone(&self.auditor));
        move |node| Client::new(node, Arc::clone(&index), Arc::clone(&auditor))
    }

    /// A client of a node that has started. Its requests must run [on](Self::on) that host.
    pub(super) fn client(&self, host: usize) -> Client {
        self.clients()(self.node(host).expect("the node has started"))
    }

    /// Runs something in a host's process, which must outlive it.
    pub(super) async fn on<T: Send + 'static, F>(&self, host: usize, work: impl FnOnce(Arc<Cluster>) -> F) -> T
    where
        F: Future<Output = T> + Send + 'static,
    {
        self.until("the node has started", |world| world.node(host).is_some()).await;
        self.hosts[host].process.run(work(self.node(host).unwrap())).await.expect("the node lives")
    }

    /// The state in the store.
    pub(super) fn state(&self) -> Arc<State> {
        self.store.lock().state().expect("the store has the cluster's record")
    }

    /// The index's first shard, as the store has it.
    pub(super) fn shard(&self) -> Shard {
        self.state().index(self.index.id).unwrap().shards[0].clone()
    }

    /// Changes the first shard's record at once.
    pub(super) fn edit_shard(&self, edit: impl FnOnce(&mut Shard)) {
        self.store.lock().edit(Key::Index(self.index.id), |index: &mut IndexRecord| edit(&mut index.shards[0]));
    }

    pub(super) fn host_of(&self, node: NodeId) -> usize {
        self.state().cluster.members[&node].profile.name.parse().unwrap()
    }

    /// The host of the first shard's primary.
    pub(super) fn primary(&self) -> usize {
        self.host_of(self.shard().primary_copy().unwrap().node)
    }

    /// The first shard's copy on a host.
    pub(super) fn copy_on(&self, host: usize) -> Option<ShardCopy> {
        self.shard().copies.into_iter().rfind(|copy| self.host_of(copy.node) == host)
    }

    /// Cuts every link between a host and the others.
    pub(super) fn isolate(&self, host: usize) {
        let others = (0..self.hosts.len()).filter(|&other| other != host);
        self.network.links.lock().cut.extend(others.flat_map(|other| [(host, other), (other, host)]));
    }

    pub(super) async fn until(&self, what: &str, is_reached: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !is_reached(self) {
            assert!(Instant::now() < deadline, "gave up waiting until {what}: {:#?}", self.store.lock().list());
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// Whether every node runs, and has a state that `accept` takes.
    pub(super) fn is_agreed(&self, accept: impl Fn(&State) -> bool) -> bool {
        (0..self.hosts.len()).all(|host| self.node(host).is_some_and(|node| accept(&node.state())))
    }

    /// Whether every node runs and has the store's records, and every copy is in sync and where it should be.
    pub(super) fn is_green(&self) -> bool {
        let Some(state) = self.store.lock().state() else { return false };
        let keys = [Key::Cluster, Key::Catalog, Key::Index(self.index.id), Key::Mapping(self.index.id)];
        let health = Health::of(&state.cluster, state.indices().map(Arc::as_ref));
        self.is_agreed(|own| keys.iter().all(|&key| own.counter(key) == state.counter(key)))
            && (health.status, health.initializing, state.cluster.up().count()) == (Status::Green, 0, self.hosts.len())
            && self.shard().successor.is_none()
            && placement::place_all(&state, self.executor.now_ms(), &mut || CopyId(0)).is_empty()
    }

    pub(super) async fn await_green(&self) {
        self.until("the cluster is green", Self::is_green).await;
    }

    /// Ends every fault, and starts every node that does not run.
    pub(super) fn heal(&mut self) {
        self.end_faults();
        for host in 0..self.hosts.len() {
            if !self.hosts[host].process.is_alive() {
                self.start(host);
            }
        }
    }

    pub(super) fn end_faults(&self) {
        let (mut links, mut store) = (self.network.links.lock(), self.store.lock());
        links.cut.clear();
        links.stalled.clear();
        links.unanswered.clear();
        store.cut.clear();
        store.frozen.clear();
        store.deaf.clone().into_iter().for_each(|host| store.relist(host));
        store.release();
        (links.flakiness, store.flakiness) = (0.0, 0.0);
        self.operator.pause(false);
        for Host { disk, process, .. } in &self.hosts {
            let mut disk = disk.lock();
            (disk.fuse, disk.fails_sync, disk.room, *process.slow.lock()) = (None, false, None, false);
            process.pause(false);
        }
    }

    /// Checks that the cluster heals with every fact, and does so again from its disks alone.
    pub(super) async fn assert_survives(&mut self) {
        self.assert_heals().await;
        self.has_clients = false;
        (0..self.hosts.len()).for_each(|host| self.cut_power(host, Loss::Random));
        self.assert_heals().await;
    }

    /// Heals, and checks that the cluster turns green, takes a write, and shows every fact alike on every copy.
    async fn assert_heals(&mut self) {
        self.auditor.recheck();
        self.heal();
        for _ in 0..20 {
            self.await_green().await;
            if self.has_converged().await {
                return;
            }
            sleep(Duration::from_secs(1)).await;
        }
        panic!("the copies do not converge");
    }

    /// `false` if a request failed or the state changed meanwhile, as the last ripples of a fault may cause.
    async fn has_converged(&self) -> bool {
        let (records, client) = (self.store.lock().list(), self.client(0));
        let before: Vec<_> = self.index.shards().map(|(shard, _)| self.history.lock().all_newest(shard)).collect();
        let refresh =
            |_| async move { client.apply(Op::unique()).await.and(client.maintain(Maintenance::Refresh).await) };
        if self.on(0, refresh).await.is_err() {
            return false;
        }
        for ((shard, _), before) in self.index.shards().zip(before) {
            let mut copies = Vec::new();
            for host in (0..self.hosts.len()).filter(|&host| self.holds(host, shard)) {
                let Ok(checkpoint) = self.on(host, |node| async move { node.checkpoint(shard).await }).await else {
                    return false;
                };
                copies.push((checkpoint.id(), facts_in(&checkpoint)));
            }
            if self.store.lock().list() != records || copies.iter().any(|(id, _)| *id != copies[0].0) {
                return false;
            }
            assert!(copies.iter().all(|copy| *copy == copies[0]), "copies of one checkpoint differ: {copies:#?}");
            self.history.lock().check_search(shard, &before, copies.remove(0).1);
        }
        true
    }

    fn holds(&self, host: usize, shard: model::ShardId) -> bool {
        self.node(host).is_some_and(|node| self.state().shard(shard).unwrap().copy_on(node.node()).is_some())
    }
}

/// Places copies as the operator does, which leaves a store alone while it is behind the nodes' disks.
async fn operate(store: store::Client, executor: Arc<Executor>) {
    loop {
        sleep_ms(500..1500).await;
        let Some(state) = store.contents.lock().current_state() else { continue };
        for changed in placement::place_all(&state, executor.now_ms(), &mut CopyId::random) {
            let place = |index: Option<_>| {
                Ok(index.and_then(|index| placement::place(&state, &index, executor.now_ms(), &mut CopyId::random)))
            };
            drop(model::update(&store, Key::Index(changed.id), None, place).await);
        }
    }
}
