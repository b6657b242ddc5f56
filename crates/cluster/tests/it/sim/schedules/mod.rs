//! Schedules that chance would rarely find. Each steers the simulation, and asserts that it got where it meant to.

mod contexts;
mod definitions;
mod disks;
mod failover;
mod forks;
mod joining;
mod logs;
mod memory;
mod requests;
mod state;
mod updates;

use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use model::{Failure, Shard, ShardId};
use ostraca_cluster::{Maintenance, Written};
use tokio::time::{sleep, timeout};

use super::clients::{Client, Op};
use super::disk::Logged;
use super::executor::Executor;
use super::history::{facts_in, marker};
use super::world::{Setup, World};

const SEEDS: u64 = 3;
/// More seconds than a log keeps flushed writes for retries.
const PAST_RETENTION: u64 = 160;

/// Plays a schedule from a few seeds. Afterwards, the index must survive with every fact, unless it was deleted.
fn play(setup: Setup, schedule: impl AsyncFn(&mut World)) {
    for seed in 0..SEEDS {
        println!("seed {seed}");
        Executor::run(seed, async |executor| {
            let mut world = World::new(executor, setup).await;
            // A node that has just started lists the store, whatever its watch does.
            pass_seconds(3).await;
            schedule(&mut world).await;
            if world.state().index(world.index.id).is_some() {
                world.assert_survives().await;
            }
        });
    }
}

async fn pass_seconds(seconds: u64) {
    sleep(Duration::from_secs(seconds)).await;
}

/// A request that is under way. Its outcome is `None` if its node dies.
struct Pending<T>(Shared<BoxFuture<'static, Option<Result<T, Failure>>>>);

impl<T: Clone> Pending<T> {
    /// Whether it still has no outcome after a while.
    async fn hangs(&self) -> bool {
        timeout(Duration::from_secs(2), self.0.clone()).await.is_err()
    }

    async fn outcome(self) -> Result<T, Failure> {
        timeout(Duration::from_secs(240), self.0).await.expect("it ends").expect("its node lives")
    }
}

impl World {
    /// The hosts of the primary, of the replicas, and then the others.
    fn roles<const N: usize>(&self) -> [usize; N] {
        let mut hosts: Vec<_> = (0..self.hosts.len()).collect();
        hosts.sort_by_key(|&host| (host != self.primary(), self.copy_on(host).is_none()));
        hosts.try_into().unwrap()
    }

    fn shard_id(&self) -> ShardId {
        ShardId { index: self.index.id, number: 0 }
    }

    /// The shard as a node sees it.
    fn view_of(&self, host: usize) -> Shard {
        self.node(host).unwrap().state().shard(self.shard_id()).unwrap().clone()
    }

    fn is_in_sync(&self, host: usize) -> bool {
        self.copy_on(host).is_some_and(|copy| copy.in_sync)
    }

    fn has_failed(&self, host: usize) -> bool {
        self.copy_on(host).is_some_and(|copy| copy.failure.is_some())
    }

    fn copy_dirs(&self, host: usize) -> Vec<String> {
        self.hosts[host].disk.lock().copies().map(str::to_owned).collect()
    }

    fn files(&self, host: usize, suffix: &str) -> Vec<String> {
        self.hosts[host].disk.lock().find(suffix)
    }

    /// How far the write with this value has got in the log of the one copy on a host.
    fn logged(&self, host: usize, value: u64) -> Logged {
        let [dir] = &self.copy_dirs(host)[..] else { panic!("host {host} has not one copy") };
        self.hosts[host].disk.lock().logged(dir, marker(value).as_bytes())
    }

    /// As [`until`](Self::until), for something that lasts only a moment.
    async fn until_instant(&self, what: &str, is_reached: impl Fn(&Self) -> bool) {
        let reached = async {
            while !is_reached(self) {
                sleep(Duration::from_millis(1)).await;
            }
        };
        timeout(Duration::from_secs(20), reached).await.unwrap_or_else(|_| panic!("gave up waiting until {what}"));
    }

    async fn await_primary(&self, host: usize) {
        self.until("the copy is the primary", |world| world.primary() == host).await;
    }

    async fn restart(&mut self, host: usize) {
        self.start(host);
        self.until_instant("the node has started", |world| world.node(host).is_some()).await;
    }

    fn stall(&self, host: usize, call: &'static str) {
        self.network.links.lock().stalled.insert((host, call));
    }

    fn unstall(&self) {
        self.network.links.lock().stalled.clear();
    }

    /// Has the copy on a host take over, as it would if it suspected the primary.
    async fn promote(&self, host: usize) {
        let copy = self.copy_on(host).unwrap().id;
        self.edit_shard(|shard| assert!(shard.promote(copy, shard.term)));
        self.until("its node knows", |world| world.view_of(host).term == world.shard().term).await;
    }

    /// Kills a replica's node, and returns the value of a write that its copy has missed.
    async fn leave_behind(&self, host: usize) -> u64 {
        self.kill(host);
        let missed = self.put(self.primary(), "missed").await;
        assert!(!self.is_in_sync(host));
        missed
    }

    fn begin<T, F>(&self, host: usize, request: impl FnOnce(Client) -> F) -> Pending<T>
    where
        T: Clone + Send + 'static,
        F: Future<Output = Result<T, Failure>> + Send + 'static,
    {
        Pending(self.hosts[host].process.run(request(self.client(host))).boxed().shared())
    }

    /// Sends a write, and returns it with its value.
    async fn send(&self, host: usize, op: Op) -> (Pending<Written>, u64) {
        let pending = self.begin(host, |client| async move { client.apply(op).await });
        sleep(Duration::from_millis(1)).await;
        (pending, self.history.lock().last_value())
    }

    async fn apply(&self, host: usize, op: Op) -> Result<Written, Failure> {
        self.send(host, op).await.0.outcome().await
    }

    /// Has a write acknowledged, and returns its value.
    async fn put(&self, host: usize, id: &str) -> u64 {
        let (pending, value) = self.send(host, Op::put(id)).await;
        pending.outcome().await.unwrap();
        value
    }

    fn begin_get(&self, host: usize, id: &'static str) -> Pending<Option<u64>> {
        self.begin(host, |client| async move { Ok(client.get(id).await?.and_then(|fact| fact.value)) })
    }

    async fn get(&self, host: usize, id: &'static str) -> Option<u64> {
        self.begin_get(host, id).outcome().await.unwrap()
    }

    async fn maintain(&self, host: usize, task: Maintenance) {
        self.begin(host, |client| async move { client.maintain(task).await }).outcome().await.unwrap();
    }

    /// The ids that a search sees on a host's own copy.
    async fn visible(&self, host: usize) -> Vec<String> {
        let shard = self.shard_id();
        let checkpoint = self.on(host, |node| async move { node.checkpoint(shard).await }).await.unwrap();
        facts_in(&checkpoint).into_iter().map(|fact| fact.id).collect()
    }
}
