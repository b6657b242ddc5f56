//! Disks that fail, fill up and rot.

use model::Kind;

use super::*;
use crate::sim::disk::Loss;

async fn await_replacement(world: &World, host: usize) {
    let (copy, dirs) = (world.copy_on(host).unwrap().id, world.copy_dirs(host));
    world.until("the copy is given up", |world| world.shard().copy(copy).is_none()).await;
    world.await_green().await;
    world.until("its files are deleted", |world| dirs.iter().all(|dir| !world.copy_dirs(host).contains(dir))).await;
}

#[test]
fn a_failed_fsync_fails_the_copy_and_not_the_write() {
    for strikes_primary in [true, false] {
        play(Setup::SPARE_HOST, async |world| {
            let [primary, replica, other] = world.roles();
            let (victim, survivor) = if strikes_primary { (primary, replica) } else { (replica, primary) };
            world.hosts[victim].disk.lock().fails_sync = true;
            let value = world.put(other, "jar").await;
            assert!(world.has_failed(victim) && !world.is_in_sync(victim));
            assert_eq!((world.primary(), world.logged(victim, value)), (survivor, Logged::Unsynced));
            await_replacement(world, victim).await;
        });
    }
}

#[test]
fn an_only_copy_whose_fsync_failed_writes_those_pages_again_when_it_restarts() {
    play(Setup { hosts: 1, replicas: 0, ..Setup::SPARE_HOST }, async |world| {
        world.put(0, "before").await;
        world.hosts[0].disk.lock().fails_sync = true;
        let (write, value) = world.send(0, Op::put("unsure")).await;
        assert_eq!(write.outcome().await.unwrap_err().kind, Kind::Unavailable);
        assert!(world.has_failed(0));

        world.restart(0).await;
        assert_eq!(world.get(0, "unsure").await, Some(value));
        world.cut_power(0, Loss::Total);
    });
}

#[test]
fn a_failed_fsync_after_a_restart_spares_the_segments_of_the_durable_checkpoint() {
    play(Setup { hosts: 1, replicas: 0, ..Setup::SPARE_HOST }, async |world| {
        world.put(0, "flushed").await;
        world.maintain(0, Maintenance::Flush).await;
        let durable = world.files(0, ".segment");
        world.restart(0).await;
        world.put(0, "logged").await;
        world.hosts[0].disk.lock().fails_sync = true;
        world.begin(0, |client| async move { client.maintain(Maintenance::Flush).await });
        world.until("the copy has failed", |world| world.has_failed(0)).await;
        assert_eq!(world.files(0, ".segment"), durable);
        world.kill(0);
    });
}

#[test]
fn a_failed_replica_that_opens_again_takes_over_if_no_other_copy_can() {
    play(Setup::TWO_COPIES, async |world| {
        let [primary, replica] = world.roles();
        let value = world.put(primary, "jar").await;
        world.kill(primary);
        *world.hosts[primary].disk.lock() = Default::default();
        world.hosts[replica].disk.lock().fails_sync = true;
        world.restart(replica).await;
        pass_seconds(5).await;
        assert!(world.has_failed(replica) && world.is_in_sync(replica) && world.primary() == primary);

        world.restart(replica).await;
        assert_eq!(world.get(replica, "jar").await, Some(value));
    });
}

#[test]
fn a_full_disk_refuses_writes_and_serves_reads_until_there_is_room() {
    for strikes_primary in [true, false] {
        play(Setup::SPARE_HOST, async |world| {
            let [primary, replica, other] = world.roles();
            let (full, before) = (if strikes_primary { primary } else { replica }, world.shard());
            let value = world.put(other, "before").await;
            world.maintain(other, Maintenance::Refresh).await;
            world.hosts[full].disk.lock().room = Some(0);
            pass_seconds(1).await;

            let refusal = world.apply(other, Op::put("refused")).await.unwrap_err();
            assert!(refusal.kind == Kind::Rejected && refusal.reason.contains(&format!("node [{full}]")), "{refusal}");
            assert_eq!(world.get(other, "before").await, Some(value));
            assert_eq!(world.visible(full).await, ["before"]);

            world.hosts[full].disk.lock().room = None;
            pass_seconds(1).await;
            world.put(other, "after").await;
            assert_eq!((world.get(other, "refused").await, world.shard()), (None, before));
        });
    }
}

#[test]
fn an_index_is_deleted_from_disks_without_a_free_byte() {
    play(Setup::TWO_COPIES, async |world| {
        world.put(0, "jar").await;
        world.hosts.iter().for_each(|host| host.disk.lock().room = Some(0));
        let index = world.index.id;
        assert_eq!(world.on(0, |node| async move { node.delete_indices(&[index]).await }).await, Ok(true));
        world.until("the data is gone", |world| (0..2).all(|host| world.copy_dirs(host).is_empty())).await;
    });
}

#[test]
fn an_index_is_deleted_from_a_full_disk_although_other_changes_have_used_up_the_reserve() {
    play(Setup::TWO_COPIES, async |world| {
        world.put(0, "jar").await;
        for _ in 0..3 {
            world.hosts[0].disk.lock().room = Some(0);
            world.edit_shard(|_| {});
            pass_seconds(1).await;
        }
        assert!(world.files(0, "/reserve").is_empty());
        world.hosts[0].disk.lock().room = Some(0);
        let index = world.index.id;
        assert_eq!(world.on(1, |node| async move { node.delete_indices(&[index]).await }).await, Ok(true));
        world.until("the data is gone", |world| world.copy_dirs(0).is_empty()).await;
    });
}

#[test]
fn an_in_sync_copy_that_is_damaged_or_missing_does_not_take_over() {
    for is_missing in [false, true] {
        play(Setup::SPARE_HOST, async |world| {
            let [primary, replica, other] = world.roles();
            world.put(other, "jar").await;
            world.maintain(other, Maintenance::Flush).await;
            pass_seconds(1).await;
            world.kill(replica);
            let (dir, segment) = (world.copy_dirs(replica).remove(0), world.files(replica, ".segment").remove(0));
            match is_missing {
                true => world.hosts[replica].disk.lock().erase(&dir),
                false => world.hosts[replica].disk.lock().damage(&segment),
            }
            world.kill(primary);

            world.start(replica);
            assert_eq!(world.apply(other, Op::put("refused")).await.unwrap_err().kind, Kind::Unavailable);
            assert!(world.is_in_sync(replica) && world.has_failed(replica) && world.primary() == primary);
            assert_eq!(world.files(replica, ".segment").contains(&segment), !is_missing);
            world.start(primary);
            await_replacement(world, replica).await;
        });
    }
}

#[test]
fn a_damaged_primary_is_replaced_by_its_replica_and_rebuilt_under_a_new_id() {
    play(Setup::TWO_COPIES, async |world| {
        let [primary, replica] = world.roles();
        world.put(primary, "jar").await;
        world.maintain(primary, Maintenance::Flush).await;
        world.kill(primary);
        let segment = world.files(primary, ".segment").remove(0);
        world.hosts[primary].disk.lock().damage(&segment);
        world.start(primary);
        await_replacement(world, primary).await;
        assert_eq!(world.primary(), replica);
    });
}
