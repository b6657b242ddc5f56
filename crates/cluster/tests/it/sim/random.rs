//! Random faults under random requests.
//!
//! `OSTRACA_SEEDS=A..B` chooses the seeds. With one seed, `RUST_LOG=debug` shows what happened.

use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use model::{IndexDefaults, IndexRecord, Key, Record};
use tracing_subscriber::EnvFilter;

use super::executor::{Executor, chance, sleep_ms};
use super::store::LATEST_LANDING_MS;
use super::world::{OPERATOR, World};

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    CutPower,
    /// Dies in the middle of some change to its disk.
    LightFuse,
    Stop,
    Pause,
    SlowDisk,
    FillDisk,
    FailSync,
    Wipe,
    Damage,
    Isolate,
    CutOneWay,
    FlakyNetwork,
    CutFromStore,
    StoreAway,
    FreezeWatch,
    FlakyStore,
    RestoreStore,
    CutAllPower,
    HandOver,
    ChangeReplicas,
    PauseOperator,
}

use Fault::*;

/// Each as often as it stands here.
const FAULTS: &[Fault] = &[
    Kill,
    Kill,
    Kill,
    CutPower,
    CutPower,
    CutPower,
    LightFuse,
    LightFuse,
    Stop,
    Pause,
    Pause,
    SlowDisk,
    SlowDisk,
    FillDisk,
    FailSync,
    Wipe,
    Damage,
    Isolate,
    Isolate,
    CutOneWay,
    CutOneWay,
    FlakyNetwork,
    FlakyNetwork,
    CutFromStore,
    StoreAway,
    FreezeWatch,
    FreezeWatch,
    FlakyStore,
    FlakyStore,
    RestoreStore,
    CutAllPower,
    HandOver,
    HandOver,
    ChangeReplicas,
    PauseOperator,
];

struct Nemesis {
    world: World,
    backup: Vec<Record>,
}

impl Nemesis {
    async fn inject(&mut self, fault: Fault) {
        let world = &mut self.world;
        let hosts = 0..world.hosts.len();
        let (host, other) = (fastrand::usize(hosts.clone()), fastrand::usize(hosts.clone()));
        tracing::info!(at = ?world.executor.elapsed(), ?fault, host, other);
        let (disk, process) = (Arc::clone(&world.hosts[host].disk), Arc::clone(&world.hosts[host].process));
        match fault {
            Kill => world.kill(host),
            CutPower => world.cut_power(host),
            LightFuse => disk.lock().fuse = Some(fastrand::u32(..40)),
            Stop => {
                let Some(node) = world.node(host) else { return };
                process.pause(false);
                process.run(async move { node.stop().await }).await;
                world.kill(host);
            }
            Pause => process.pause(true),
            SlowDisk => *process.slow.lock() = true,
            FillDisk => disk.lock().room = Some(fastrand::u64(..2000)),
            FailSync => disk.lock().fails_sync = true,
            Wipe | Damage => self.harm_disk(host, matches!(fault, Wipe)).await,
            Isolate => {
                let others = hosts.filter(|&other| other != host);
                world.network.links.lock().cut.extend(others.flat_map(|other| [(host, other), (other, host)]));
            }
            CutOneWay => world.network.links.lock().cut.extend((host != other).then_some((host, other))),
            FlakyNetwork => world.network.links.lock().flakiness = 0.1,
            CutFromStore => drop(world.store.lock().cut.insert(host)),
            StoreAway => world.store.lock().cut.extend(hosts.chain([OPERATOR])),
            FreezeWatch => drop(world.store.lock().frozen.insert(host)),
            FlakyStore => world.store.lock().flakiness = 0.5,
            RestoreStore => self.restore_store().await,
            CutAllPower => hosts.for_each(|host| world.cut_power(host)),
            HandOver => {
                let choose = |index: &mut IndexRecord| {
                    let shard = &mut index.shards[0];
                    shard.successor =
                        fastrand::choice(&shard.copies).map(|copy| copy.id).filter(|&id| Some(id) != shard.primary);
                };
                self.edit_index(choose).await;
            }
            ChangeReplicas => {
                let changes = vec![("number_of_replicas".to_owned(), Some(fastrand::u32(1..3).to_string()))];
                self.edit_index(|index| {
                    index.settings = index.settings.changed(IndexDefaults::CLUSTER, &changes).unwrap()
                })
                .await;
            }
            PauseOperator => world.operator.pause(true),
        }
    }

    async fn edit_index(&self, edit: impl Fn(&mut IndexRecord)) {
        let edited = |index: Option<IndexRecord>| {
            let mut index = index.unwrap();
            edit(&mut index);
            Ok(Some(index))
        };
        drop(model::update(&self.world.store_of(OPERATOR), Key::Index(self.world.index.id), None, edited).await);
    }

    /// Destroys or damages a disk, if no shard depends on it alone. Nobody could mend that.
    async fn harm_disk(&self, host: usize, wipes: bool) {
        let world = &self.world;
        world.kill(host);
        if world.store.lock().flakiness > 0.0 || chance(0.2) {
            world.store.lock().flakiness = 0.0;
            sleep_ms(LATEST_LANDING_MS..LATEST_LANDING_MS + 1).await;
        }
        // A copy that was harmed earlier may still count as in sync, so every other one must be open and sound.
        let state = world.state();
        let others: Vec<_> = (0..world.hosts.len()).filter_map(|other| world.node(other)).collect();
        let sound: Vec<_> = others.iter().flat_map(|node| node.local_copy_stats()).map(|stats| stats.copy).collect();
        let is_safe = |shard: &model::Shard| {
            let mut elsewhere =
                shard.copies.iter().filter(|copy| state.cluster.members[&copy.node].profile.name != host.to_string());
            elsewhere.clone().any(|copy| copy.in_sync)
                && elsewhere.all(|copy| !copy.in_sync || sound.contains(&copy.id))
        };
        let has_pending_fault = world.hosts.iter().any(|host| host.disk.lock().fails_sync);
        if has_pending_fault || !state.index(world.index.id).unwrap().shards.iter().all(is_safe) {
            return;
        }
        let mut disk = world.hosts[host].disk.lock();
        if wipes {
            *disk = Default::default();
        } else if let Some(path) =
            fastrand::choice(disk.find(|name| name.ends_with(".segment") || name == "checkpoint"))
        {
            disk.damage(&path);
        }
    }

    /// Empties the store or takes it back to the start, once every node has its records.
    async fn restore_store(&mut self) {
        self.calm_down().await;
        let latest = self.world.store.lock().list();
        self.world.store.lock().restore(if chance(0.5) { self.backup.clone() } else { Vec::new() });
        if chance(0.3) {
            (0..self.world.hosts.len()).for_each(|host| self.world.start(host));
        }
        let is_back = |world: &World| {
            let state = world.store.lock().state();
            state.is_some_and(|state| latest.iter().all(|record| state.counter(record.key) >= record.counter))
        };
        self.world.until("the records are written back", is_back).await;
    }

    /// Heals, and does what an administrator would about a shard whose last copy has failed an fsync.
    async fn calm_down(&mut self) {
        let world = &mut self.world;
        world.heal();
        for _ in 0..10 {
            sleep_ms(1000..1001).await;
            if world.is_green() {
                return;
            }
            let state = world.state();
            let copies = state.indices().flat_map(|index| &index.shards).flat_map(|shard| &shard.copies);
            for failed in copies.filter(|copy| copy.in_sync && copy.failure.is_some()) {
                world.start(state.cluster.members[&failed.node].profile.name.parse().unwrap());
            }
        }
        world.await_green().await;
    }

    /// Undoes some of the faults.
    fn relent(&mut self) {
        let world = &mut self.world;
        if chance(0.15) {
            return world.heal();
        }
        world.network.links.lock().cut.retain(|_| chance(0.7));
        world.store.lock().cut.retain(|_| chance(0.6));
        for host in 0..world.hosts.len() {
            if chance(0.4) {
                world.hosts[host].process.pause(false);
            }
            if !world.hosts[host].process.is_alive() && chance(0.6) {
                if chance(0.3) {
                    world.cut_power(host);
                }
                tracing::info!(at = ?world.executor.elapsed(), host, "starting");
                world.start(host);
            }
        }
    }
}

/// Returns the number of acknowledged writes, and the state at the end.
fn simulate(seed: u64) -> (u64, Vec<Record>) {
    Executor::run(seed, async |executor| {
        let defaults = IndexDefaults { shards: if chance(0.2) { 2 } else { 1 }, replicas: fastrand::u32(1..3) };
        let mut world = World::new(executor, if chance(0.2) { 4 } else { 3 }, defaults).await;
        world.has_clients = true;
        world.hosts.iter().enumerate().for_each(|(n, host)| host.process.spawn(world.client(n).run()));
        let backup = world.store.lock().list();
        let mut nemesis = Nemesis { world, backup };
        // Leaving some kinds out lets the others go deeper.
        let faults: Vec<_> = FAULTS.iter().filter(|_| chance(0.5)).chain([&Kill]).collect();
        for _ in 0..fastrand::u32(3..12) {
            sleep_ms(0..if chance(0.4) { 100 } else { 3000 }).await;
            nemesis.relent();
            nemesis.inject(*faults[fastrand::usize(..faults.len())]).await;
        }
        sleep_ms(0..4000).await;
        nemesis.calm_down().await;
        let mut world = nemesis.world;
        world.assert_heals().await;

        // What was acknowledged must also be on the disks.
        world.has_clients = false;
        (0..world.hosts.len()).for_each(|host| world.cut_power(host));
        world.assert_heals().await;
        let acknowledged = world.history.lock().acknowledged;
        (acknowledged, world.store.lock().list())
    })
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("OSTRACA_SEEDS") else { return 0..200 };
    let (first, end) = text.split_once("..").expect("OSTRACA_SEEDS looks like 0..1000");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_schedule_of_faults_loses_an_acknowledged_write() {
    let seeds = seeds();
    let (next, acknowledged) = (AtomicU64::new(seeds.start), AtomicU64::new(0));
    let work = || {
        let logs = tracing_subscriber::fmt()
            .with_env_filter(EnvFilter::from_env("RUST_LOG").add_directive("tantivy=off".parse().unwrap()));
        let _logs =
            (seeds.clone().count() == 1).then(|| tracing::subscriber::set_default(logs.without_time().finish()));
        let own =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|seed| seeds.contains(seed));
        let fails = |&seed: &u64| catch_unwind(|| acknowledged.fetch_add(simulate(seed).0, Ordering::Relaxed)).is_err();
        own.filter(fails).take(3).collect::<Vec<_>>()
    };
    let failed: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..std::thread::available_parallelism().unwrap().get()).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    let acknowledged = acknowledged.into_inner();
    println!("seeds {seeds:?} pass, with {acknowledged} acknowledged writes");
    assert!(acknowledged > 2 * seeds.count() as u64, "the clients got nothing done");
}

#[test]
fn a_seed_runs_the_same_every_time() {
    for seed in 0..5 {
        assert_eq!(simulate(seed), simulate(seed));
    }
}
