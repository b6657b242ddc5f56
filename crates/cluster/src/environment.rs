//! Everything that a node takes from the machine under it, so that a simulation can stand in for the machine.
//!
//! Time-outs come from tokio's clock, which a simulation pauses, and ids from [`model::random`].

use std::io;
use std::net::SocketAddr;
use std::num::NonZero;
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use engine::disk::{FileSystem, Native};
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::{Semaphore, watch};

use crate::transport::{PeerTls, Tcp};

pub struct Environment {
    pub disk: Arc<dyn FileSystem>,
    pub network: Arc<dyn Network>,
    pub scheduler: Arc<dyn Scheduler>,
    pub capacity: Capacity,
}

/// How much of the machine a node uses.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub cores: usize,
    /// Past this, the largest buffer of the node is flushed. Writes wait once buffers and seals hold twice as much.
    pub indexing_bytes: usize,
    /// The most log that a shard keeps to recognise requests that are sent again.
    pub retained_log_bytes: u64,
}

impl Environment {
    pub fn native(tls: Option<watch::Receiver<PeerTls>>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let capacity =
            Capacity { cores, indexing_bytes: model::memory::scaled(96 << 20), retained_log_bytes: 256 << 20 };
        let scheduler = Arc::new(Tokio::new(cores));
        Self { disk: Arc::new(Native), network: Arc::new(Tcp::new(tls)), scheduler, capacity }
    }
}

/// Turns a call into its reply.
pub type Answer = Arc<dyn Fn(Vec<u8>) -> Answering + Send + Sync>;

pub struct Answering {
    pub reply: BoxFuture<'static, Vec<u8>>,
    /// Whether to drop it once the caller has left.
    pub is_cancellable: bool,
}

/// Carries calls between nodes. A call may arrive late, more than once, or without its reply getting back.
#[async_trait]
pub trait Network: Send + Sync + 'static {
    /// Takes a port, and returns the address with that port.
    async fn bind(&self, address: SocketAddr) -> io::Result<SocketAddr>;

    /// Answers the calls to the bound port, for as long as the future lives.
    async fn serve(&self, answer: Answer);

    async fn exchange(&self, address: SocketAddr, call: Vec<u8>) -> io::Result<Vec<u8>>;
}

pub trait Scheduler: Send + Sync + 'static {
    fn spawn(&self, task: BoxFuture<'static, ()>);

    fn spawn_blocking(&self, work: Box<dyn FnOnce() + Send>);

    /// Milliseconds since the Unix epoch.
    fn now_ms(&self) -> u64;
}

/// Hundreds of shards may have work at once. They take turns, so that they leave threads for everything else.
struct Tokio {
    threads: Arc<Semaphore>,
}

impl Tokio {
    /// Most of the threads wait for the disk.
    fn new(cores: usize) -> Self {
        Self { threads: Arc::new(Semaphore::new(8 * cores.max(2))) }
    }
}

impl Scheduler for Tokio {
    fn spawn(&self, task: BoxFuture<'static, ()>) {
        tokio::spawn(task);
    }

    fn spawn_blocking(&self, work: Box<dyn FnOnce() + Send>) {
        let start = |turn| {
            tokio::task::spawn_blocking(move || {
                work();
                drop(turn);
            });
        };
        match Arc::clone(&self.threads).try_acquire_owned() {
            Ok(turn) => start(Ok(turn)),
            Err(_) => drop(tokio::spawn(Arc::clone(&self.threads).acquire_owned().map(start))),
        }
    }

    fn now_ms(&self) -> u64 {
        model::units::epoch_ms(SystemTime::now())
    }
}
