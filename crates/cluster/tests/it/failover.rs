use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use model::{Kind, Status};
use ostraca_cluster::{Condition, Outcome, Refresh};
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use crate::world::{World, eventually, put, write};

/// Creates documents 0, 1, 2 and so on through one node. A write that is applied twice would fail as a conflict.
struct Load {
    stop: Arc<AtomicBool>,
    task: JoinHandle<u64>,
}

impl Load {
    fn start(world: &World, n: usize) -> Self {
        let (node, shard, stop) = (world.node(n), world.shard, Arc::new(AtomicBool::new(false)));
        let is_stopped = Arc::clone(&stop);
        let task = tokio::spawn(async move {
            let mut next = 0;
            while next == 0 || !is_stopped.load(Ordering::SeqCst) {
                let written =
                    write(&node, shard, (next..next + 5).map(|n| put(n, n, Condition::Absent)).collect()).await;
                assert!(written.iter().all(|it| it.outcome == Outcome::Created && it.stamp.version == 1));
                next += 5;
            }
            next
        });
        Self { stop, task }
    }

    async fn finish(self) -> u64 {
        self.stop.store(true, Ordering::SeqCst);
        self.task.await.unwrap()
    }
}

async fn bystander(world: &World) -> usize {
    let holders = world.holders().await;
    (0..3).find(|n| !holders.contains(n)).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn crashes_of_either_copy_under_load_lose_and_repeat_nothing() {
    let mut world = World::new(3, 1).await;
    let load = Load::start(&world, bystander(&world).await);
    for round in 0..4 {
        world.store.loses_replies.store(round >= 2, Ordering::SeqCst);
        let victim = world.holders().await[round % 2];
        world.crash(victim).await;
        world.await_health(Status::Yellow).await;
        world.start(victim).await;
        world.await_health(Status::Green).await;
    }
    let count = load.finish().await;
    world.assert_holds(0..count).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_planned_stop_leaves_no_primary_behind() {
    let mut world = World::new(3, 1).await;
    let load = Load::start(&world, bystander(&world).await);
    let [primary, replica] = world.holders().await[..] else { panic!("two copies") };
    world.node(primary).stop().await;
    assert_eq!(world.holders().await[0], replica);
    world.crash(primary).await;
    let count = load.finish().await;
    world.assert_holds(0..count).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_that_missed_writes_never_takes_over() {
    let mut world = World::new(3, 1).await;
    let [primary, replica] = world.holders().await[..] else { panic!("two copies") };
    world.crash(replica).await;
    world.create(0..10).await;
    world.crash(primary).await;
    world.start(replica).await;
    world.await_health(Status::Red).await;

    let soon = Instant::now() + Duration::from_secs(1);
    let refused = world.any().write(world.shard, vec![put(99, 0, Condition::None)], Refresh::No, soon).await;
    assert_eq!(refused.unwrap_err().kind, Kind::Unavailable);

    world.start(primary).await;
    world.await_health(Status::Green).await;
    world.assert_holds(0..10).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_that_one_copy_lacks_is_not_acknowledged_and_is_cut_when_its_primary_returns() {
    let mut world = World::new(2, 1).await;
    let [primary, replica] = world.holders().await[..] else { panic!("two copies") };
    world.create(0..5).await;

    world.store.is_away.store(true, Ordering::SeqCst);
    world.create(5..10).await;
    world.crash(replica).await;
    let (node, shard) = (world.node(primary), world.shard);
    let lonely = write(&node, shard, vec![put(99, 0, Condition::None)]);
    assert!(timeout(Duration::from_secs(1), lonely).await.is_err());
    assert!(timeout(Duration::from_millis(300), node.get(shard, "99", true)).await.is_err());
    world.crash(primary).await;

    world.store.is_away.store(false, Ordering::SeqCst);
    world.start(replica).await;
    world.create(10..15).await;
    world.start(primary).await;
    world.await_health(Status::Green).await;
    world.crash(replica).await;
    eventually("the old primary leads again", async || (world.holders().await[0] == primary).then_some(())).await;
    world.assert_holds(0..15).await;
}
