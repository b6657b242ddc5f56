//! Keeps the copies of every shard in step.
//!
//! A [`Cluster`] is one node's view of, and part in, the whole. It mirrors the state records, runs the shard copies
//! that they assign to it, and takes any shard's writes to that shard's primary. A node that runs alone differs
//! only in its [`Store`], and in placing its copies itself.
//!
//! No rule of safety depends on a clock: time-outs only decide when to try a swap, and the swap decides.

mod activity;
mod admin;
mod capture;
mod context;
mod copy;
mod data_dir;
mod definitions;
mod environment;
mod janitor;
mod local;
mod mappings;
mod membership;
mod primary;
mod records;
mod report;
mod routing;
mod seeding;
mod space;
mod stats;
mod tasks;
mod transport;
mod turns;
mod write_back;

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use engine::disk::Dir;
pub use engine::{Condition, Found, Outcome, Stamp, Update, Write, Written};
use mapping::Mapping;
use model::{ClusterId, ClusterRecord, Failure, IndexDefaults, IndexId, Key, Kind, NodeId, Profile, State, Store};
use tokio::sync::watch;

pub use self::activity::{Activity, Meter, Tally, Timing};
pub use self::admin::Created;
pub use self::capture::Capture;
pub use self::context::{Context, ContextKind, ContextReport, ContextStats, Which};
use self::copy::Copies;
pub use self::copy::Recovery;
use self::data_dir::DataDir;
pub use self::data_dir::is_blank;
pub use self::environment::{Answer, Answering, Capacity, Environment, Network, Scheduler};
use self::local::Local;
pub use self::primary::{Committed, Maintenance, Refresh};
pub use self::records::FileStore;
use self::records::Records;
pub use self::report::{CopyReport, LogSize, SegmentReport};
pub use self::seeding::Restored;
pub use self::stats::CopyStats;
use self::tasks::Tasks;
pub use self::transport::{Call, PeerTls, Transport};

type Result<T, E = Failure> = std::result::Result<T, E>;

/// How long a planned stop waits for other nodes to take over, and then for its last flush.
const STOP_STEP_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Config {
    pub data_dir: PathBuf,
    pub name: String,
    /// The machine that the node runs on. Copies of a shard avoid sharing one.
    pub host: String,
    pub pool: String,
    pub http: SocketAddr,
    pub membership: Membership,
}

pub enum Membership {
    /// A cluster of one, with its store in the data directory.
    Alone,
    Joined {
        store: Arc<dyn Store>,
        listen: SocketAddr,
        /// The address that other nodes reach this one at, if it is not the one in `listen`.
        advertise: Option<IpAddr>,
    },
}

pub struct Cluster {
    local: Arc<Local>,
    copies: Arc<Copies>,
}

impl Cluster {
    /// Locks the data directory and reads the state, waiting for the cluster's record if there is none yet.
    pub async fn open(config: Config) -> Result<Arc<Self>> {
        Self::open_in(Environment::native(None), config).await
    }

    /// As [`open`](Self::open), with TLS between nodes, or on a machine that is simulated.
    pub async fn open_in(environment: Environment, config: Config) -> Result<Arc<Self>> {
        let Environment { disk, network, scheduler, capacity } = environment;
        let Config { data_dir, name, host, pool, mut http, membership } = config;
        let dir = DataDir::open(Dir::new(disk, data_dir), matches!(membership, Membership::Alone))?;
        let (store, transport) = match membership {
            Membership::Alone => (own_store(&dir).await?, None),
            Membership::Joined { store, listen, advertise } => {
                let address = transport::bind(&*network, listen, advertise).await?;
                if http.ip().is_unspecified() {
                    http.set_ip(address.ip());
                }
                (store, Some(address))
            }
        };
        let tasks = Tasks::new(scheduler);
        let records = Records::open(store, dir.state(), tasks.clone()).await?;
        let local = Local::new(dir, Profile { name, host, pool, transport, http }, records, network, tasks, capacity);
        let cluster = Self { copies: Copies::new(&local), local };
        cluster.serve_calls();
        Ok(Arc::new(cluster))
    }

    fn serve_calls(&self) {
        let Self { local, copies } = self;
        admin::serve(local);
        membership::serve(local);
        janitor::serve(local);
        write_back::serve(local);
        copy::serve(copies);
        routing::serve(copies);
        context::serve(copies);
        space::serve(copies);
        stats::serve(copies);
        report::serve(copies);
    }

    /// Joins the cluster and starts this node's copies. Every handler must be [served](Transport::serve) by now.
    pub async fn start(&self) -> Result<()> {
        let Self { local, copies } = self;
        local.tasks.spawn(Arc::clone(&local.records).follow());
        local.tasks.spawn(write_back::run(Arc::clone(local)));
        local.tasks.spawn(space::watch(Arc::clone(local)));
        local.tasks.spawn(local.transport.clone().listen());
        membership::join(local).await?;
        if !local.is_alone() {
            write_back::compare(local, local.state().cluster.up().map(|(node, _)| node)).await?;
            local.tasks.spawn(membership::watch_peers(Arc::clone(local)));
        }
        copies.start();
        local.tasks.spawn(copy::keep_scrubbing(Arc::clone(copies)));
        local.tasks.spawn(janitor::run(Arc::clone(local)));
        local.tasks.spawn(context::expire(Arc::clone(local)));
        Ok(())
    }

    /// Prepares a planned stop: other nodes take over this one's primaries, and those that stay are flushed.
    ///
    /// Requests that are under way here still finish afterwards.
    pub async fn stop(&self) {
        if !self.local.is_alone()
            && tokio::time::timeout(STOP_STEP_TIMEOUT, membership::leave(&self.local)).await.is_err()
        {
            tracing::warn!("stopping before other nodes have taken over");
        }
        let primaries = self.copies.primaries();
        let flushes = futures::future::join_all(primaries.iter().map(|primary| primary.flush()));
        if tokio::time::timeout(STOP_STEP_TIMEOUT, flushes).await.is_err() {
            tracing::warn!("stopping before every shard is flushed; the next start replays their logs");
        }
    }

    /// Ends all work at once, as a crash would, and unlocks the data directory.
    pub async fn halt(&self) {
        self.abandon();
        self.local.tasks.ended().await;
        self.local.dir.unlock();
    }

    fn abandon(&self) {
        self.local.tasks.cancel();
        self.local.transport.forget_handlers();
        self.copies.stop();
    }

    pub fn node(&self) -> NodeId {
        self.local.id
    }

    /// The state as this node last saw it.
    pub fn state(&self) -> Arc<State> {
        self.local.state()
    }

    pub fn watch(&self) -> watch::Receiver<Arc<State>> {
        self.local.records.watch()
    }

    /// The state with every index that the store's catalog names right now.
    pub async fn fresh_state(&self) -> Result<Arc<State>> {
        self.local.records.read_catalog().await
    }

    pub fn mapping(&self, index: IndexId) -> Result<Arc<Mapping>> {
        Ok(self.local.mapping(index)?.mapping)
    }

    /// The memory of the documents that this node's primaries have not yet written to segments.
    pub fn indexing_bytes(&self) -> usize {
        self.local.indexing_memory.buffering() + self.local.indexing_memory.sealing()
    }

    pub fn transport(&self) -> &Transport {
        &self.local.transport
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.abandon();
    }
}

/// The store of a node that runs alone, which founds its own cluster.
async fn own_store(dir: &DataDir) -> Result<Arc<dyn Store>> {
    let store = FileStore::open(dir.store())?;
    let founded = ClusterRecord::new(ClusterId::random(), "ostraca", IndexDefaults::ALONE);
    model::update(&store, Key::Cluster, None, |existing| Ok(existing.is_none().then(|| founded.clone()))).await?;
    Ok(Arc::new(store))
}

fn unavailable(reason: impl ToString) -> Failure {
    Kind::Unavailable.because(reason)
}
