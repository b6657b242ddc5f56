use std::fs;

use model::Status;
use ostraca_cluster::Maintenance;

use crate::world::{World, eventually};

const MERGE: Maintenance = Maintenance::ForceMerge { max_segments: Some(1), only_expunge_deletes: false };

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_that_is_behind_the_trimmed_log_catches_up_from_a_checkpoint() {
    let mut world = World::new(2, 1).await;
    let [primary, replica] = world.holders().await[..] else { panic!("two copies") };
    world.create(0..10).await;
    world.crash(replica).await;
    world.create(10..20).await;
    // A new primary keeps no log for a copy that it has never heard from.
    world.crash(primary).await;
    world.start(primary).await;
    world.create(20..30).await;
    world.maintain(MERGE).await;
    world.create(30..40).await;

    world.start(replica).await;
    world.await_health(Status::Green).await;
    world.assert_holds(0..40).await;
    world.crash(primary).await;
    world.crash(replica).await;
    world.start(replica).await;
    world.await_health(Status::Yellow).await;
    world.assert_holds(0..40).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_damaged_or_missing_copy_is_rebuilt_under_a_new_id() {
    let flip: fn(&std::path::Path) = |copy| {
        let segment = copy.join("segments").read_dir().unwrap().next().unwrap().unwrap().path();
        let mut bytes = fs::read(&segment).unwrap();
        bytes[9] ^= 1;
        fs::remove_file(&segment).unwrap();
        fs::write(&segment, bytes).unwrap();
    };
    for harm in [flip, |copy| fs::remove_dir_all(copy).unwrap()] {
        let mut world = World::new(2, 1).await;
        world.create(0..10).await;
        world.maintain(Maintenance::Flush).await;
        let [primary, replica] = world.holders().await[..] else { panic!("two copies") };
        world.crash(primary).await;
        world.crash(replica).await;
        let harmed = world.copy_dirs(primary).remove(0);
        harm(&harmed);

        world.start(primary).await;
        world.start(replica).await;
        eventually("the copy is given up", async || (world.holders().await == [replica]).then_some(())).await;
        world.await_health(Status::Yellow).await;
        world.place().await;
        world.await_health(Status::Green).await;
        world.assert_holds(0..10).await;
        eventually("its files are deleted", async || (!harmed.exists()).then_some(())).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_was_down_deletes_a_deleted_index_when_it_returns() {
    let mut world = World::new(2, 1).await;
    world.create(0..10).await;
    world.crash(1).await;
    world.await_health(Status::Yellow).await;
    assert!(world.any().delete_indices(&[world.shard.index]).await.unwrap());
    assert_eq!(world.copy_dirs(1).len(), 1);

    world.start(1).await;
    eventually("the tombstone is cleared", async || world.any().state().catalog.tombstones.is_empty().then_some(()))
        .await;
    assert!(world.copy_dirs(0).is_empty() && world.copy_dirs(1).is_empty());
}
