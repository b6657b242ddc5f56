//! Logs that differ, and their alignment.

use futures::future::join_all;

use super::*;
use crate::sim::disk::Loss;
use crate::sim::network::is_named;

/// Writes `contested` until the replica has fsynced a write that the primary has not, and returns its value.
async fn outrun_primary(world: &World, primary: usize, replica: usize) -> u64 {
    // The replica cannot take over, so the primary's log will prevail.
    world.store.lock().cut.insert(replica);
    *world.hosts[primary].process.slow.lock() = true;
    for _ in 0..50 {
        let (write, value) = world.send(primary, Op::put("contested")).await;
        world.until_instant("the replica has it", |world| world.logged(replica, value) == Logged::Synced).await;
        if world.logged(primary, value) == Logged::Unsynced {
            return value;
        }
        write.outcome().await.unwrap();
    }
    panic!("the primary always fsyncs first");
}

#[test]
fn a_replica_gives_up_a_write_that_its_primary_lost_with_the_power() {
    play(Setup::TWO_COPIES, async |world| {
        let [primary, replica] = world.roles();
        let lost = outrun_primary(world, primary, replica).await;
        world.cut_power(primary, Loss::Total);
        world.restart(primary).await;
        let value = world.put(primary, "contested").await;
        assert!(world.is_in_sync(replica));
        assert_eq!((world.logged(replica, lost), world.logged(replica, value)), (Logged::No, Logged::Synced));

        world.store.lock().cut.clear();
        world.kill(primary);
        assert_eq!(world.get(replica, "contested").await, Some(value));
    });
}

#[test]
fn an_unsynced_write_that_is_read_after_a_kill_survives_a_power_loss() {
    play(Setup::TWO_COPIES, async |world| {
        let [primary, replica] = world.roles();
        let value = outrun_primary(world, primary, replica).await;
        world.restart(primary).await;
        assert_eq!(world.get(primary, "contested").await, Some(value));
        world.cut_power(primary, Loss::Total);
        world.restart(primary).await;
        assert_eq!(world.get(primary, "contested").await, Some(value));
        assert_eq!(world.primary(), primary);
    });
}

#[test]
fn old_messages_change_nothing_before_or_after_their_receiver_restarts() {
    play(Setup::THREE_COPIES, async |world| {
        let [first, second, third] = world.roles();
        world.network.links.lock().recorded = Some(Vec::new());
        world.leave_behind(third).await;
        world.start(third);
        for primary in [first, second] {
            world.promote(primary).await;
            world.await_green().await;
            world.put(third, "old").await;
            world.maintain(third, Maintenance::Flush).await;
            world.get(third, "old").await;
        }
        // Until it is aligned again, it greets the primary.
        world.stall(third, "Align");
        world.restart(third).await;
        pass_seconds(1).await;
        world.unstall();
        pass_seconds(1).await;
        let mut calls = world.network.links.lock().recorded.take().unwrap();
        calls.retain(|(_, call)| !is_named(call, "Heartbeat"));
        for name in ["Align", "Greet", "Append", "Install", "Apply"] {
            assert!(calls.iter().any(|(_, call)| is_named(call, name)), "no {name} was sent");
        }

        let copies = world.shard().copies;
        for restarts in [false, true] {
            let value = world.put(first, &format!("new-{restarts}")).await;
            world.maintain(first, Maintenance::Refresh).await;
            let shown = world.visible(first).await;
            if restarts {
                world.stall(third, "Align");
                world.restart(third).await;
                pass_seconds(1).await;
            }
            fastrand::shuffle(&mut calls);
            for calls in calls.chunks(4) {
                let deliveries = calls.iter().map(|(to, call)| world.network.deliver(*to, call.clone()));
                drop(timeout(Duration::from_millis(100), join_all(deliveries.collect::<Vec<_>>())).await);
            }
            assert!([first, second, third].iter().all(|&host| world.logged(host, value) == Logged::Synced));
            world.unstall();
            assert_eq!(world.visible(first).await, shown);
            world.get(first, "old").await;
            assert_eq!(world.shard().copies, copies);
        }
    });
}

#[test]
fn an_old_primary_drops_its_own_tail_although_the_new_one_has_trimmed_past_it() {
    play(Setup::SPARE_HOST, async |world| {
        let [old, new, _] = world.roles();
        world.put(old, "shared").await;
        world.isolate(old);
        let (_, tail) = world.send(old, Op::put("tail")).await;
        world.until("it is fsynced", |world| world.logged(old, tail) == Logged::Synced).await;
        world.cut_power(old, Loss::Total);
        // It will refuse the call that is still on its way.
        world.await_primary(new).await;
        let instead = world.put(new, "instead").await;
        world.put(new, "beyond").await;
        pass_seconds(PAST_RETENTION).await;
        assert_eq!((world.logged(new, instead), world.logged(old, tail)), (Logged::No, Logged::Synced));

        let copy = world.copy_on(old).unwrap().id;
        world.heal();
        world.await_green().await;
        world.kill(new);
        assert_eq!((world.get(old, "tail").await, world.get(old, "instead").await), (None, Some(instead)));
        assert_eq!(world.shard().primary, Some(copy));
    });
}

#[test]
fn a_copy_takes_no_checkpoint_of_the_new_primary_from_the_old_one() {
    play(Setup::THREE_COPIES, async |world| {
        let [old, new, third] = world.roles();
        world.stall(new, "Append");
        let (_, tail) = world.send(old, Op::put("tail")).await;
        world.until("one replica has it", |world| world.logged(third, tail) == Logged::Synced).await;
        world.kill(third);
        world.store.lock().cut.extend([old, third]);
        world.promote(new).await;
        world.put(new, "instead").await;
        world.maintain(new, Maintenance::Refresh).await;

        world.network.links.lock().cut.extend([(new, third), (third, new)]);
        world.network.links.lock().recorded = Some(Vec::new());
        world.restart(third).await;
        pass_seconds(10).await;
        let calls = world.network.links.lock().recorded.take().unwrap();
        assert!(calls.iter().any(|(to, call)| *to == third && is_named(call, "Install")));
        assert_eq!((world.logged(third, tail), world.files(third, ".segment")), (Logged::Synced, Vec::new()));
    });
}

#[test]
fn a_cut_log_stays_cut_through_a_power_loss() {
    play(Setup::THREE_COPIES, async |world| {
        let [first, second, third] = world.roles();
        world.stall(second, "Append");
        let (_, cut) = world.send(first, Op::put("cut")).await;
        world.until("one replica has it", |world| world.logged(third, cut) == Logged::Synced).await;
        world.store.lock().cut.insert(third);
        world.stall(third, "Append");
        world.kill(first);

        world.until_instant("the log is cut", |world| world.logged(third, cut) == Logged::No).await;
        world.cut_power(third, Loss::Total);
        assert_eq!(world.primary(), second);
        world.kill(second);
        world.end_faults();
        world.restart(third).await;
        assert_eq!(world.get(third, "cut").await, None);
        assert_eq!(world.primary(), third);
    });
}

#[test]
fn a_write_that_one_copy_lacks_is_neither_acknowledged_nor_shown_nor_flushed() {
    play(Setup::TWO_COPIES, async |world| {
        let [primary, replica] = world.roles();
        world.put(primary, "shared").await;
        world.maintain(primary, Maintenance::Refresh).await;
        world.store.lock().cut.extend([primary, replica]);
        world.kill(replica);
        let (write, lonely) = world.send(primary, Op::put("lonely")).await;
        assert!(write.hangs().await && world.begin_get(primary, "lonely").hangs().await);
        // Long enough for a refresh and a flush.
        pass_seconds(40).await;
        assert_eq!(world.logged(primary, lonely), Logged::Synced);
        assert_eq!(world.visible(primary).await, ["shared"]);
        world.kill(primary);

        let copy = world.copy_on(primary).unwrap().id;
        world.end_faults();
        world.restart(replica).await;
        world.put(replica, "instead").await;
        world.start(primary);
        world.await_green().await;
        world.kill(replica);
        assert_eq!(world.get(primary, "lonely").await, None);
        assert_eq!(world.shard().primary, Some(copy));
    });
}
