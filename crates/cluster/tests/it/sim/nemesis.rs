//! Draws faults from the seed, and aims them where they hurt: at primaries and at copies that are joining, in the
//! middle of a write or of a change to the state, and one upon another.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use model::{ClusterRecord, IndexDefaults, IndexRecord, Key, Record, Shard, ShardCopy};
use tokio::time::timeout;

use self::Fault::*;
use super::disk::Loss;
use super::executor::{chance, sleep_ms};
use super::world::{OPERATOR, World};

/// The host number under which it follows the store.
const NEMESIS: usize = 97;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    CutPower,
    /// Dies and starts again, too soon for another copy to take over.
    Bounce,
    /// Dies in the middle of some change to its disk.
    LightFuse,
    Stop,
    Pause,
    CutAllPower,
    SlowDisk,
    FillDisk,
    FailSync,
    Wipe,
    Damage,
    Isolate,
    CutOneWay,
    /// Calls of one kind or their replies do not arrive, while heartbeats do.
    Stall,
    FlakyNetwork,
    CutFromStore,
    StoreAway,
    FreezeWatch,
    /// Its watch skips changes.
    DeafenWatch,
    FlakyStore,
    /// Swaps that add a copy time out, and may land much later.
    HoldJoins,
    /// The store goes back to a backup, or to nothing, under a healthy cluster.
    RestoreStore,
    /// Every host loses power, the store loses everything, and the hosts come back one by one.
    LoseEverything,
    /// A replica takes over from a primary that is alive, and does not hear of it.
    Depose,
    MarkDown,
    HandOver,
    /// The operator drops a replica, and so assigns another.
    Reassign,
    ChangeReplicas,
    PauseOperator,
}

/// Each with its weight.
const FAULTS: &[(usize, &[Fault])] = &[
    (4, &[Bounce, Depose]),
    (3, &[Kill, CutPower, Stall]),
    (2, &[LightFuse, Pause, SlowDisk, Isolate, CutOneWay, FlakyNetwork, FreezeWatch, FlakyStore, HoldJoins]),
    (2, &[MarkDown, HandOver, Reassign]),
    (1, &[Stop, CutAllPower, FillDisk, FailSync, Wipe, Damage, CutFromStore, StoreAway, DeafenWatch]),
    (1, &[RestoreStore, LoseEverything, ChangeReplicas, PauseOperator]),
];

pub(super) struct Nemesis<'a> {
    world: &'a mut World,
    backup: Vec<Record>,
    /// Whether a disk has lost data since the cluster was last green.
    has_harmed: bool,
}

impl<'a> Nemesis<'a> {
    pub(super) fn new(world: &'a mut World) -> Self {
        let backup = world.store.lock().list();
        Self { world, backup, has_harmed: false }
    }

    /// Injects some faults, and then ends them all.
    pub(super) async fn rage(mut self) {
        // Leaving most kinds out lets the others go deeper.
        let kinds = FAULTS.iter().flat_map(|&(weight, faults)| faults.iter().map(move |&fault| (weight, fault)));
        let chosen = kinds.filter(|_| chance(0.3)).flat_map(|(weight, fault)| std::iter::repeat_n(fault, weight));
        let faults: Vec<_> = chosen.chain([Kill]).collect();
        for _ in 0..fastrand::u32(3..11) {
            self.bide().await;
            self.inject(faults[fastrand::usize(..faults.len())]).await;
            self.world.auditor.recheck();
        }
        sleep_ms(0..2000).await;
        self.calm_down().await;
    }

    /// Waits for the moment of the next fault.
    async fn bide(&mut self) {
        if chance(0.15) {
            return sleep_ms(0..30).await;
        }
        sleep_ms(0..if chance(0.01) { 45_000 } else { 1500 }).await;
        self.relent();
        if chance(0.4) {
            let mut changes = self.world.store.lock().changes(NEMESIS).skip(fastrand::usize(..3));
            drop(timeout(Duration::from_secs(1), changes.next()).await);
        }
        if chance(0.6) {
            (0..self.world.hosts.len()).for_each(|host| self.pester(host, 1, 1));
        }
        sleep_ms(0..if chance(0.7) { 20 } else { 300 }).await;
    }

    /// Sends some more requests through a host, if its node runs.
    fn pester(&self, host: usize, requests: usize, within_ms: u64) {
        for _ in (0..requests).filter(|_| self.world.node(host).is_some()) {
            let client = self.world.client(host);
            self.world.hosts[host].process.spawn(async move {
                sleep_ms(0..within_ms).await;
                client.random_request().await;
            });
        }
    }

    fn victim(&self) -> usize {
        let shard = self.world.shard();
        let aimed = match fastrand::u8(..10) {
            0..4 => shard.primary_copy(),
            4..7 => shard.copies.iter().find(|copy| !copy.in_sync),
            _ => None,
        };
        aimed.map_or_else(|| fastrand::usize(..self.world.hosts.len()), |copy| self.world.host_of(copy.node))
    }

    async fn inject(&mut self, fault: Fault) {
        let (host, world) = (self.victim(), &mut *self.world);
        let (hosts, other) = (0..world.hosts.len(), fastrand::usize(..world.hosts.len()));
        tracing::info!(at = ?world.executor.elapsed(), ?fault, host, other);
        let (disk, process) = (Arc::clone(&world.hosts[host].disk), Arc::clone(&world.hosts[host].process));
        match fault {
            Kill => world.kill(host),
            CutPower => world.cut_power(host, Loss::Random),
            Bounce => {
                if chance(0.6) {
                    world.cut_power(host, Loss::Random);
                }
                world.start(host);
            }
            LightFuse => disk.lock().fuse = Some(fastrand::u32(..if chance(0.5) { 8 } else { 40 })),
            Stop => {
                let Some(node) = world.node(host) else { return };
                process.pause(false);
                process.run(async move { node.stop().await }).await;
                world.kill(host);
            }
            Pause => process.pause(true),
            CutAllPower => hosts.for_each(|host| world.cut_power(host, Loss::Random)),
            SlowDisk => *process.slow.lock() = true,
            FillDisk => disk.lock().room = Some(fastrand::u64(..2000)),
            FailSync => disk.lock().fails_sync = true,
            Wipe | Damage => self.harm_disk(host, matches!(fault, Wipe)),
            Isolate => world.isolate(host),
            CutOneWay => world.network.links.lock().cut.extend((host != other).then_some((host, other))),
            Stall => {
                let call = ["Append", "Append", "Align", "Install", "Fetch"][fastrand::usize(..5)];
                let links = &mut *world.network.links.lock();
                if chance(0.7) { &mut links.stalled } else { &mut links.unanswered }.insert((other, call));
            }
            FlakyNetwork => world.network.links.lock().flakiness = 0.1,
            CutFromStore => drop(world.store.lock().cut.insert(host)),
            StoreAway => world.store.lock().cut.extend(hosts.chain([OPERATOR])),
            FreezeWatch => drop(world.store.lock().frozen.insert(host)),
            DeafenWatch => drop(world.store.lock().deaf.insert(host)),
            FlakyStore => world.store.lock().flakiness = 0.5,
            HoldJoins => self.hold_joins(),
            RestoreStore => self.restore_store().await,
            LoseEverything => self.lose_everything().await,
            Depose => self.depose(),
            MarkDown => {
                let (node, now_ms) = (world.node(host).map(|node| node.node()), world.executor.now_ms());
                let mark = |cluster: &mut ClusterRecord| node.into_iter().for_each(|it| cluster.mark_down(it, now_ms));
                world.store.lock().edit(Key::Cluster, mark);
            }
            HandOver => world.edit_shard(|shard| {
                let successor = any_replica(shard, |copy| !copy.in_sync).or_else(|| any_replica(shard, |_| true));
                shard.successor = successor.map(|copy| copy.id);
            }),
            Reassign => {
                let shard = world.shard();
                if let Some(copy) = any_replica(&shard, |copy| self.can_spare(&shard, copy)) {
                    self.world.edit_shard(|shard| assert!(shard.unassign(copy.id)));
                }
            }
            ChangeReplicas => world.store.lock().edit(Key::Index(world.index.id), |index: &mut IndexRecord| {
                let changes = vec![("number_of_replicas".to_owned(), Some(fastrand::u32(1..3).to_string()))];
                index.settings = index.settings.changed(IndexDefaults::CLUSTER, &changes).unwrap();
            }),
            PauseOperator => world.operator.pause(true),
        }
    }

    fn depose(&self) {
        let (world, shard) = (&*self.world, self.world.shard());
        // Only a node that runs takes over, and only with a copy that it has opened.
        let Some(usurper) = any_replica(&shard, |copy| copy.in_sync && self.is_sound(copy)) else { return };
        let primary = world.primary();
        world.store.lock().frozen.insert(primary);
        if chance(0.3) {
            world.network.links.lock().stalled.insert((primary, "Align"));
        }
        world.edit_shard(|shard| _ = shard.promote(usurper.id, shard.term));
        // Both go on taking requests.
        for host in [primary, world.primary()] {
            self.pester(host, 3, 400);
        }
    }

    fn hold_joins(&self) {
        let in_sync = |index: &IndexRecord| index.shards[0].copies.iter().filter(|copy| copy.in_sync).count();
        let all = self.world.shard().copies.len();
        let adds = move |record: &Record| record.decode().is_ok_and(|index| in_sync(&index) >= all);
        self.world.store.lock().holds = Some(Box::new(move |swap| adds(&swap.record)));
    }

    /// Whether its node runs and has it open. A copy that was harmed may count as in sync for a while.
    fn is_sound(&self, copy: &ShardCopy) -> bool {
        let node = self.world.node(self.world.host_of(copy.node));
        node.is_some_and(|node| node.local_copy_stats().iter().any(|stats| stats.copy == copy.id))
    }

    /// Whether a shard would keep its data without one copy. Nobody could mend the loss of the last.
    fn can_spare(&self, shard: &Shard, spared: &ShardCopy) -> bool {
        let others: Vec<_> = shard.copies.iter().filter(|copy| copy.in_sync && copy.id != spared.id).collect();
        !others.is_empty()
            && others.iter().all(|copy| self.is_sound(copy))
            && !self.world.store.lock().has_pending_swaps()
            && self.world.hosts.iter().all(|host| !host.disk.lock().fails_sync)
    }

    fn harm_disk(&mut self, host: usize, wipes: bool) {
        self.world.kill(host);
        let state = self.world.state();
        let is_safe = |shard: &Shard| {
            let mut here = shard.copies.iter().filter(|copy| self.world.host_of(copy.node) == host);
            here.all(|copy| self.can_spare(shard, copy))
        };
        if !state.index(self.world.index.id).unwrap().shards.iter().all(is_safe) {
            return;
        }
        self.has_harmed = true;
        let mut disk = self.world.hosts[host].disk.lock();
        if wipes {
            *disk = Default::default();
        } else if let Some(path) = fastrand::choice([disk.find(".segment"), disk.find("/checkpoint")].concat()) {
            disk.damage(&path);
        }
    }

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
        self.world.store.lock().is_behind = false;
    }

    async fn lose_everything(&mut self) {
        // The newest record might have been on a wiped disk alone.
        if self.has_harmed {
            return;
        }
        let mut hosts: Vec<_> = (0..self.world.hosts.len()).collect();
        hosts.iter().for_each(|&host| self.world.cut_power(host, Loss::Random));
        self.world.end_faults();
        self.world.store.lock().restore(Vec::new());
        fastrand::shuffle(&mut hosts);
        for host in hosts {
            self.world.start(host);
            sleep_ms(0..if chance(0.15) { 13_000 } else { 1000 }).await;
        }
        let is_back = |world: &World| world.store.lock().list().len() == 4;
        self.world.until("the records are written back", is_back).await;
    }

    /// Heals, and does what an administrator would about a shard whose last copy has failed an fsync.
    async fn calm_down(&mut self) {
        self.world.heal();
        for _ in 0..120 {
            sleep_ms(500..501).await;
            let state = self.world.state();
            let copies: Vec<_> = state.indices().flat_map(|index| &index.shards).flat_map(|it| &it.copies).collect();
            // A copy that has failed may not have said so yet.
            if self.world.is_green() && copies.iter().all(|copy| self.is_sound(copy)) {
                break;
            }
            for failed in copies.iter().filter(|copy| copy.in_sync && copy.failure.is_some()) {
                self.world.start(self.world.host_of(failed.node));
            }
        }
        self.world.await_green().await;
        self.has_harmed = false;
    }

    /// Undoes some of the faults.
    fn relent(&mut self) {
        let world = &mut *self.world;
        if chance(0.15) {
            return world.heal();
        }
        let (mut links, mut store) = (world.network.links.lock(), world.store.lock());
        links.cut.retain(|_| chance(0.7));
        links.stalled.retain(|_| chance(0.6));
        links.unanswered.retain(|_| chance(0.6));
        store.cut.retain(|_| chance(0.6));
        store.frozen.retain(|_| chance(0.7));
        if chance(0.2) {
            store.release();
        }
        drop((links, store));
        for host in 0..world.hosts.len() {
            if chance(0.4) {
                world.hosts[host].process.pause(false);
            }
            if !world.hosts[host].process.is_alive() && chance(0.6) {
                if chance(0.3) {
                    world.cut_power(host, Loss::Random);
                }
                tracing::info!(at = ?world.executor.elapsed(), host, "starting");
                world.start(host);
            }
        }
    }
}

fn any_replica(shard: &Shard, accept: impl Fn(&ShardCopy) -> bool) -> Option<ShardCopy> {
    let replicas: Vec<_> = shard.copies.iter().filter(|copy| shard.primary != Some(copy.id) && accept(copy)).collect();
    fastrand::choice(replicas).cloned()
}
