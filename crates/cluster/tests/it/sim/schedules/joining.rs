//! A copy's way into the in-sync set.

use model::{CopyId, IndexRecord, Kind};

use super::*;
use crate::sim::store::Swap;

/// Longer than a node goes on trying one change.
const PAST_PATIENCE: u64 = 35;

/// Takes a replica out of the set and starts it again, up to the swap that adds it, which times out.
async fn hold_join(world: &mut World, joiner: usize) {
    world.leave_behind(joiner).await;
    let copy = world.copy_on(joiner).unwrap().id;
    let adds = move |swap: &Swap| swap.record.decode().is_ok_and(|it: IndexRecord| it.shards[0].is_in_sync(copy));
    world.store.lock().holds = Some(Box::new(adds));
    world.start(joiner);
    world.until_instant("the swap is held", |world| !world.store.lock().held.is_empty()).await;
}

/// Lands the first held swap of a host, and returns whether it wins.
fn land(world: &World, host: usize) -> bool {
    let mut store = world.store.lock();
    let first = store.held.iter().position(|swap| swap.host == host).unwrap();
    let swap = store.held.remove(first);
    store.land(swap)
}

#[test]
fn a_joiner_is_awaited_while_the_swap_that_adds_it_may_still_land() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, joiner, other] = world.roles();
        hold_join(world, joiner).await;
        pass_seconds(PAST_PATIENCE).await;
        assert!(world.store.lock().held.len() > 1 && !world.is_in_sync(joiner), "a re-read has shown no change");

        world.stall(joiner, "Append");
        let (write, value) = world.send(other, Op::put("meanwhile")).await;
        assert!(write.hangs().await);
        world.unstall();
        write.outcome().await.unwrap();

        assert!(land(world, primary));
        world.store.lock().holds = None;
        world.kill(primary);
        world.await_primary(joiner).await;
        assert_eq!(world.get(other, "meanwhile").await, Some(value));
    });
}

#[test]
fn writes_go_on_without_a_dead_joiner_only_once_the_swap_that_adds_it_cannot_land() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, joiner, other] = world.roles();
        hold_join(world, joiner).await;
        world.kill(joiner);
        let value = world.put(other, "without").await;
        assert_eq!(world.logged(joiner, value), Logged::No);
        assert!(!land(world, primary));
    });
}

#[test]
fn a_joiner_that_is_added_while_the_primarys_watch_is_frozen_has_every_later_write() {
    for hears_reply in [true, false] {
        play(Setup::SPARE_HOST, async |world| {
            let [primary, joiner, other] = world.roles();
            hold_join(world, joiner).await;
            world.store.lock().frozen.insert(primary);
            if !hears_reply {
                world.store.lock().cut.insert(primary);
                assert!(land(world, primary));
            }
            world.store.lock().holds = None;
            world.until("the joiner is in sync", |world| world.is_in_sync(joiner)).await;

            let value = world.put(other, "later").await;
            assert_eq!(world.view_of(primary).is_in_sync(world.copy_on(joiner).unwrap().id), hears_reply);
            world.kill(primary);
            world.await_primary(joiner).await;
            assert_eq!(world.get(other, "later").await, Some(value));
        });
    }
}

#[test]
fn of_two_primaries_that_add_one_joiner_only_the_new_one_succeeds() {
    play(Setup::THREE_COPIES, async |world| {
        let [old, new, joiner] = world.roles();
        hold_join(world, joiner).await;
        world.store.lock().cut.insert(old);
        world.promote(new).await;
        world.until("both have tried", |world| world.store.lock().held.iter().any(|swap| swap.host == new)).await;
        let value = world.put(new, "later").await;
        assert!(world.view_of(old).term < world.shard().term);

        assert!(!land(world, old));
        assert!(land(world, new));
        assert_eq!(world.logged(joiner, value), Logged::Synced);
    });
}

#[test]
fn a_replaced_primary_that_tries_its_swap_again_adds_no_joiner() {
    play(Setup::THREE_COPIES, async |world| {
        let [old, new, joiner] = world.roles();
        hold_join(world, joiner).await;
        world.store.lock().cut.insert(old);
        world.store.lock().frozen.insert(old);
        world.stall(joiner, "Align");
        world.promote(new).await;
        let value = world.put(new, "later").await;

        world.store.lock().holds = None;
        world.store.lock().cut.clear();
        world.until("its swap has met the new term", |world| world.view_of(old).term == world.shard().term).await;
        assert_eq!((world.logged(joiner, value), world.is_in_sync(joiner)), (Logged::No, false));
    });
}

#[test]
fn a_copy_that_is_assigned_to_the_same_node_again_does_not_pass_for_the_old_one() {
    for primary_skips in [true, false] {
        play(Setup::TWO_COPIES, async |world| {
            let [primary, replica] = world.roles();
            let (skipping, late) = if primary_skips { (primary, replica) } else { (replica, primary) };
            let (old, new) = (world.copy_on(replica).unwrap(), CopyId::random());
            let before = world.put(primary, "before").await;
            world.store.lock().deaf.insert(skipping);
            world.store.lock().frozen.insert(late);
            world.edit_shard(|shard| assert!(shard.unassign(old.id)));
            world.edit_shard(|shard| shard.assign(new, old.node));
            world.put(primary, "unaware").await;

            world.store.lock().relist(skipping);
            pass_seconds(1).await;
            let (write, value) = world.send(primary, Op::put("between")).await;
            pass_seconds(1).await;
            assert!(world.view_of(skipping).copy(new).is_some() && world.view_of(late).is_in_sync(old.id));
            assert!(!world.shard().is_in_sync(new));

            world.store.lock().frozen.clear();
            write.outcome().await.unwrap();
            world.await_green().await;
            world.until("the old copy is deleted", |world| world.copy_dirs(replica).len() == 1).await;
            world.kill(primary);
            assert_eq!(world.get(replica, "before").await, Some(before));
            assert_eq!(world.get(replica, "between").await, Some(value));
            assert_eq!(world.shard().primary, Some(new));
        });
    }
}

#[test]
fn a_copy_that_missed_writes_never_takes_over() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, replica, other] = world.roles();
        world.leave_behind(replica).await;
        world.kill(primary);
        world.start(replica);
        assert_eq!(world.apply(other, Op::put("refused")).await.unwrap_err().kind, Kind::Unavailable);
        assert_eq!(world.primary(), primary);
    });
}

#[test]
fn a_dropped_copy_stays_on_its_disk_until_its_replacement_is_in_sync() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, replica, other] = world.roles();
        world.put(primary, "kept").await;
        let (dropped, node) = (world.copy_on(replica).unwrap().id, world.node(other).unwrap().node());
        world.stall(other, "Align");
        world.edit_shard(|shard| {
            shard.unassign(dropped);
            shard.assign(CopyId::random(), node);
        });
        pass_seconds(20).await;
        assert_eq!((world.is_in_sync(other), world.copy_dirs(replica).len()), (false, 1));

        world.unstall();
        world.until("the dropped copy is deleted", |world| world.copy_dirs(replica).is_empty()).await;
        assert!(world.is_in_sync(other));
    });
}
