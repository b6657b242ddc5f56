//! A store that is away, or has lost records.

use model::{ClusterRecord, CopyId, Key, Kind};

use super::*;
use crate::sim::disk::Loss;

/// Moves the shard's primary to the replica's host, and its old copy to the spare host.
async fn move_away(world: &World) {
    let [former, replica, other] = world.roles();
    let (dropped, node) = (world.copy_on(former).unwrap().id, world.node(other).unwrap().node());
    world.promote(replica).await;
    world.edit_shard(|shard| {
        shard.unassign(dropped);
        shard.assign(CopyId::random(), node);
    });
    world.until("the old copy is deleted", |world| world.copy_dirs(former).is_empty()).await;
    world.put(other, "moved").await;
}

#[test]
fn a_former_primary_that_restarts_against_a_stale_record_does_not_start_empty() {
    play(Setup::SPARE_HOST, async |world| {
        let ([former, ..], backup) = (world.roles::<3>(), world.store.lock().list());
        move_away(world).await;
        (0..3).for_each(|host| world.kill(host));
        world.store.lock().restore(backup);

        world.restart(former).await;
        assert_eq!(world.apply(former, Op::put("refused")).await.unwrap_err().kind, Kind::Unavailable);
        assert_eq!(world.primary(), former, "the store is still stale");
        assert!(world.copy_dirs(former).is_empty());
    });
}

#[test]
fn a_backup_from_before_a_move_deletes_nothing_and_is_overwritten() {
    play(Setup::SPARE_HOST, async |world| {
        let backup = world.store.lock().list();
        move_away(world).await;
        let (moved, dirs) = (world.shard(), [0, 1, 2].map(|host| world.copy_dirs(host)));
        world.store.lock().restore(backup);
        assert_ne!(world.shard(), moved);

        world.put(0, "meanwhile").await;
        pass_seconds(20).await;
        assert_eq!((world.shard(), [0, 1, 2].map(|host| world.copy_dirs(host))), (moved, dirs));
    });
}

#[test]
fn a_node_with_an_empty_disk_that_finds_an_empty_store_waits_for_the_others() {
    play(Setup::SPARE_HOST, async |world| {
        let ([primary, _, _], id) = (world.roles(), world.state().cluster.id);
        let value = world.put(primary, "jar").await;
        (0..3).for_each(|host| world.cut_power(host, Loss::Random));
        *world.hosts[primary].disk.lock() = Default::default();
        world.store.lock().restore(Vec::new());

        world.start(primary);
        pass_seconds(20).await;
        assert!(world.node(primary).is_none() && world.store.lock().list().is_empty());
        world.heal();
        world.await_green().await;
        assert_eq!((world.state().cluster.id, world.get(primary, "jar").await), (id, Some(value)));
    });
}

#[test]
fn a_stale_node_that_starts_first_hears_the_others_before_it_writes_the_state_back() {
    play(Setup::TWO_COPIES, async |world| {
        let [primary, stale] = world.roles();
        let missed = world.leave_behind(stale).await;
        world.kill(primary);
        world.store.lock().restore(Vec::new());

        world.restart(stale).await;
        pass_seconds(30).await;
        assert!(world.view_of(stale).copies.iter().all(|copy| copy.in_sync));
        assert!(world.store.lock().list().iter().all(|record| record.key == Key::Cluster));
        world.start(primary);
        assert_eq!(world.get(stale, "missed").await, Some(missed));
    });
}

#[test]
fn lost_records_do_not_wait_for_a_node_that_was_emptied_and_scaled_away() {
    for (is_draining, is_empty) in [(true, true), (true, false), (false, true)] {
        play(if is_empty { Setup::SPARE_HOST } else { Setup::TWO_COPIES }, async |world| {
            let host = if is_empty { world.roles::<3>()[2] } else { world.roles::<2>()[1] };
            let node = world.node(host).unwrap().node();
            world.kill(host);
            world.store.lock().edit(Key::Cluster, |cluster: &mut ClusterRecord| {
                cluster.members.get_mut(&node).unwrap().draining = is_draining;
            });
            pass_seconds(10).await;
            world.store.lock().restore(Vec::new());

            pass_seconds(30).await;
            let is_back = world.store.lock().list().iter().any(|record| record.key == Key::Catalog);
            assert_eq!(is_back, is_draining && is_empty);
        });
    }
}

#[test]
fn a_stale_node_that_starts_first_on_a_backup_waits_for_the_others_before_it_leads() {
    for was_primary in [true, false] {
        play(Setup::SPARE_HOST, async |world| {
            let ([primary, replica, other], backup) = (world.roles(), world.store.lock().list());
            let stale = if was_primary { primary } else { replica };
            world.kill(stale);
            let missed = world.put(other, "missed").await;
            (0..3).for_each(|host| world.kill(host));
            world.store.lock().restore(backup);

            world.restart(stale).await;
            let early = world.begin_get(stale, "missed");
            pass_seconds(15).await;
            assert_eq!(world.shard().term, 1);
            world.heal();
            assert_eq!(early.outcome().await.unwrap(), Some(missed));
        });
    }
}

#[test]
fn lost_records_wait_for_every_in_sync_copy_until_its_node_returns_or_is_replaced() {
    for returns in [true, false] {
        play(Setup::TWO_COPIES, async |world| {
            let [primary, stale] = world.roles();
            let missed = world.leave_behind(stale).await;
            world.kill(primary);
            world.store.lock().restore(Vec::new());

            world.restart(stale).await;
            pass_seconds(120).await;
            assert_eq!(world.apply(stale, Op::put("refused")).await.unwrap_err().kind, Kind::Unavailable);
            let keys: Vec<_> = world.store.lock().list().iter().map(|record| record.key).collect();
            assert_eq!(keys, [Key::Cluster, Key::Catalog]);

            if !returns {
                *world.hosts[primary].disk.lock() = Default::default();
                world.auditor.forget();
            }
            world.start(primary);
            assert_eq!(world.get(stale, "missed").await, returns.then_some(missed));
        });
    }
}

#[test]
fn a_copy_that_a_backup_has_in_sync_does_not_take_over_while_a_member_knows_better() {
    play(Setup::SPARE_HOST, async |world| {
        let ([primary, stale, other], backup) = (world.roles(), world.store.lock().list());
        world.store.lock().deaf.insert(stale);
        world.hosts[stale].process.pause(true);
        world.stall(stale, "Append");
        world.put(other, "missed").await;
        pass_seconds(1).await;
        world.kill(primary);
        world.store.lock().restore(backup);
        world.store.lock().relist(stale);
        assert!(world.is_in_sync(stale) && world.view_of(stale).copies.iter().all(|copy| copy.in_sync));

        world.hosts[stale].process.pause(false);
        assert_eq!(world.apply(stale, Op::put("refused")).await.unwrap_err().kind, Kind::Unavailable);
        assert_eq!(world.primary(), primary);
    });
}

#[test]
fn while_the_store_is_away_a_shard_serves_and_its_replica_restarts() {
    play(Setup::SPARE_HOST, async |world| {
        let ([_, replica, other], before) = (world.roles(), world.shard());
        world.store.lock().cut.extend(0..3);
        let value = world.put(other, "first").await;
        let needs_field = Op::put("refused").with_text("new", "clay");
        assert_eq!(world.apply(other, needs_field).await.unwrap_err().kind, Kind::StoreUnavailable);

        world.cut_power(replica, Loss::Random);
        let (write, _) = world.send(other, Op::put("second")).await;
        assert!(write.hangs().await);
        world.restart(replica).await;
        write.outcome().await.unwrap();
        assert_eq!(world.get(replica, "first").await, Some(value));
        world.maintain(replica, Maintenance::Refresh).await;
        assert_eq!(world.visible(replica).await, ["first", "second"]);
        assert_eq!(world.shard(), before);
    });
}

#[test]
fn a_primary_that_restarts_while_the_store_is_away_takes_writes_once_it_is_back() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, replica, other] = world.roles();
        world.put(other, "first").await;
        world.maintain(other, Maintenance::Refresh).await;
        world.store.lock().cut.extend(0..3);
        world.restart(primary).await;
        let (write, _) = world.send(other, Op::put("second")).await;
        assert!(write.hangs().await);
        assert_eq!(world.visible(replica).await, ["first"]);

        world.store.lock().cut.clear();
        assert!(write.outcome().await.unwrap().stamp.term > 1);
    });
}

#[test]
fn an_only_copy_that_restarts_while_the_store_is_away_goes_on_in_its_term() {
    play(Setup { replicas: 0, ..Setup::SPARE_HOST }, async |world| {
        let [only, other, _] = world.roles();
        let first = world.put(other, "first").await;
        world.store.lock().cut.extend(0..3);
        world.cut_power(only, Loss::Random);
        world.start(only);
        assert_eq!(world.get(other, "first").await, Some(first));
        assert_eq!(world.apply(other, Op::put("second")).await.unwrap().stamp.term, 1);
        assert_eq!(world.visible(only).await[0], "first");
    });
}

#[test]
fn an_only_copy_whose_writer_fails_does_not_go_on_in_its_term_beside_that_writer() {
    play(Setup { replicas: 0, ..Setup::SPARE_HOST }, async |world| {
        let [only, other, _] = world.roles();
        world.put(other, "first").await;
        world.store.lock().cut.extend(0..3);
        world.hosts[only].disk.lock().room = Some(0);
        pass_seconds(6).await;
        world.hosts[only].disk.lock().room = None;
        pass_seconds(10).await;
        let (write, _) = world.send(other, Op::put("second")).await;
        assert!(write.hangs().await);

        world.store.lock().cut.clear();
        assert!(write.outcome().await.unwrap().stamp.term > 1);
    });
}

#[test]
fn a_copy_that_is_missing_does_not_start_empty_though_its_nodes_record_has_it_out_of_sync() {
    play(Setup::TWO_COPIES, async |world| {
        let [primary, replica] = world.roles();
        let missed = world.leave_behind(replica).await;
        world.stall(replica, "Append");
        world.restart(replica).await;
        world.until("it knows that it is out", |world| world.view_of(replica) == world.shard()).await;
        world.store.lock().cut.insert(replica);
        world.unstall();
        world.until("it is in sync", |world| world.is_in_sync(replica)).await;
        assert_ne!(world.view_of(replica), world.shard());

        (0..2).for_each(|host| world.kill(host));
        let dir = world.copy_dirs(replica).remove(0);
        world.hosts[replica].disk.lock().erase(&dir);
        world.restart(replica).await;
        pass_seconds(5).await;
        world.store.lock().cut.clear();
        world.until("it has failed", |world| world.has_failed(replica)).await;
        assert_eq!(world.primary(), primary);
        world.restart(primary).await;
        assert_eq!(world.get(primary, "missed").await, Some(missed));
    });
}
