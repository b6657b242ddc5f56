//! Changes of primary, planned and not.

use model::{Key, Kind};
use ostraca_cluster::Condition;

use super::*;
use crate::sim::disk::Loss;

/// Runs `events` while each of some hosts writes without a pause. No write may fail.
async fn under_load(world: &World, hosts: &[usize], events: impl Future<Output = ()>) {
    let load = async |client: Client| loop {
        client.apply(Op::unique()).await?;
    };
    let loads: Vec<Pending<()>> = hosts.iter().map(|&host| world.begin(host, load)).collect();
    events.await;
    let acknowledged = world.history.lock().acknowledged;
    world.until("writes go on", |world| world.history.lock().acknowledged > acknowledged + 3).await;
    for (load, &host) in loads.iter().zip(hosts) {
        assert_eq!(load.0.clone().now_or_never(), None);
        world.kill(host);
    }
}

#[test]
fn a_primary_hands_over_to_its_successor_only_once_that_is_in_sync_and_no_write_fails() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, successor, other] = world.roles();
        world.leave_behind(successor).await;
        world.stall(successor, "Append");
        world.restart(successor).await;
        world.operator.pause(true);
        let (copy, term) = (world.copy_on(successor).unwrap().id, world.shard().term);
        world.edit_shard(|shard| shard.successor = Some(copy));
        pass_seconds(3).await;
        assert_eq!(world.primary(), primary);

        world.unstall();
        under_load(world, &[primary, other], world.await_primary(successor)).await;
        assert_eq!((world.shard().term, world.shard().successor), (term + 1, None));
    });
}

#[test]
fn a_planned_stop_leaves_no_primary_behind_and_no_write_fails() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, replica, other] = world.roles();
        let stop = async {
            world.on(primary, |node| async move { node.stop().await }).await;
            assert_eq!(world.primary(), replica);
            world.kill(primary);
        };
        under_load(world, &[other], stop).await;
    });
}

#[test]
fn the_last_of_three_nodes_goes_on_without_the_operator() {
    play(Setup::THREE_COPIES, async |world| {
        let [primary, dead, last] = world.roles();
        let value = world.put(primary, "before").await;
        world.operator.pause(true);
        for host in [primary, dead] {
            world.cut_power(host, Loss::Total);
            *world.hosts[host].disk.lock() = Default::default();
        }
        world.put(last, "after").await;
        assert_eq!((world.primary(), world.state().cluster.up().count()), (last, 1));
        assert_eq!(world.get(last, "before").await, Some(value));
    });
}

#[test]
fn a_replaced_primary_that_has_not_heard_of_it_answers_no_get() {
    play(Setup::TWO_COPIES, async |world| {
        let [old, new] = world.roles();
        world.put(old, "jar").await;
        world.store.lock().cut.insert(old);
        world.promote(new).await;
        let stamp = world.apply(new, Op::put("jar")).await.unwrap().stamp;

        let get = world.begin_get(old, "jar");
        assert!(get.hangs().await);
        assert!(world.view_of(old).term < stamp.term);
        world.store.lock().cut.clear();
        get.outcome().await.unwrap();
    });
}

#[test]
fn a_primary_that_is_cut_off_and_replaced_reports_no_refresh_and_no_conflict() {
    play(Setup::TWO_COPIES, async |world| {
        let [old, new] = world.roles();
        world.put(old, "jar").await;
        world.maintain(old, Maintenance::Refresh).await;
        world.store.lock().cut.insert(old);
        world.isolate(old);
        world.await_primary(new).await;
        let stamp = world.apply(new, Op::put("jar")).await.unwrap().stamp;

        let refresh = world.begin(old, |client| async move { client.maintain(Maintenance::Refresh).await });
        let unchanged = Condition::SeqNo { seq_no: stamp.seq_no, term: stamp.term };
        let (update, _) = world.send(old, Op::put("jar").provided(unchanged)).await;
        assert!(refresh.hangs().await && update.hangs().await);
        assert!(world.view_of(old).term < stamp.term);
        world.end_faults();
        refresh.outcome().await.unwrap();
        update.outcome().await.unwrap();
    });
}

#[test]
fn a_replaced_primary_does_not_take_its_cut_log_for_damage() {
    play(Setup::TWO_COPIES, async |world| {
        let [old, new] = world.roles();
        world.stall(new, "Append");
        let (_, cut) = world.send(old, Op::put("cut")).await;
        world.until("it is logged", |world| world.logged(old, cut) == Logged::Synced).await;
        world.store.lock().frozen.insert(old);
        let copies = world.shard().copies;
        world.promote(new).await;
        world.until("the log is cut", |world| world.logged(old, cut) == Logged::No).await;

        assert!(world.begin_get(old, "cut").hangs().await);
        assert_eq!(world.shard().copies, copies);
    });
}

/// Leaves a shard with a stale copy and a dead primary, and returns the hosts of those and the spare one.
async fn lose_the_last_copy(world: &mut World) -> [usize; 3] {
    let [primary, stale, other] = world.roles();
    world.put(primary, "early").await;
    world.leave_behind(stale).await;
    assert_eq!(accept_loss(world, other, true).await.unwrap_err().kind, Kind::IllegalArgument);
    world.kill(primary);
    *world.hosts[primary].disk.lock() = Default::default();
    world.restart(stale).await;
    assert_eq!(world.apply(other, Op::put("refused")).await.unwrap_err().kind, Kind::Unavailable);
    [primary, stale, other]
}

async fn accept_loss(world: &World, host: usize, empty: bool) -> Result<bool, Failure> {
    let shard = world.shard_id();
    world.on(host, |node| async move { node.accept_loss(shard, node.node(), empty).await }).await
}

#[test]
fn accepting_a_loss_goes_on_from_a_stale_copy() {
    play(Setup::SPARE_HOST, async |world| {
        let [_, stale, other] = lose_the_last_copy(world).await;
        assert_eq!(accept_loss(world, other, false).await.unwrap_err().kind, Kind::IllegalArgument);
        world.auditor.forget();
        assert_eq!(accept_loss(world, stale, false).await, Ok(true));
        world.put(other, "later").await;
        world.maintain(other, Maintenance::Refresh).await;
        assert_eq!(world.visible(stale).await, ["early", "later"]);
    });
}

#[test]
fn accepting_a_loss_goes_on_from_an_empty_copy_even_if_the_swap_times_out() {
    play(Setup::SPARE_HOST, async |world| {
        let [_, _, other] = lose_the_last_copy(world).await;
        world.auditor.forget();
        world.store.lock().holds = Some(Box::new(|swap| matches!(swap.record.key, Key::Index(_))));
        let land = async {
            world.until_instant("the swap is held", |world| !world.store.lock().held.is_empty()).await;
            let mut store = world.store.lock();
            let swap = store.held.remove(0);
            store.holds = None;
            assert!(store.land(swap));
        };
        assert_eq!(futures::join!(accept_loss(world, other, true), land).0, Ok(true));
        world.put(other, "later").await;
        world.maintain(other, Maintenance::Refresh).await;
        assert_eq!(world.visible(other).await, ["later"]);
    });
}

#[test]
fn accepting_a_loss_goes_on_from_a_copy_that_has_a_checkpoint_but_not_yet_the_log() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, stale, other] = world.roles();
        let missed = world.leave_behind(stale).await;
        world.maintain(primary, Maintenance::Flush).await;
        world.stall(stale, "Append");
        world.restart(stale).await;
        pass_seconds(2).await;
        assert_eq!((world.logged(stale, missed), world.files(stale, ".segment").len()), (Logged::No, 1));
        world.kill(primary);
        pass_seconds(3).await;

        world.auditor.forget();
        assert_eq!(accept_loss(world, stale, false).await, Ok(true));
        // Until then the audit would look for the write in a log.
        pass_seconds(PAST_RETENTION).await;
        assert_eq!(world.get(other, "missed").await, Some(missed));
    });
}
