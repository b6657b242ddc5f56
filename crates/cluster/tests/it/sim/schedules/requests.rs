//! Writes that race each other, a failover, or a change to their index.

use model::Kind;
use ostraca_cluster::{Condition, Outcome};
use serde_json::json;

use super::*;
use crate::sim::disk::Loss;
use crate::sim::network::is_named;

const NO_REFRESH: Setup = Setup { refresh_interval: "-1", ..Setup::SPARE_HOST };

#[test]
fn the_loser_of_a_race_is_told_only_once_the_winner_is_committed() {
    for (creates, winner_is_lost) in [(true, false), (false, false), (true, true), (false, true)] {
        play(Setup::SPARE_HOST, async |world| {
            let [primary, replica, other] = world.roles();
            let stamp = world.apply(primary, Op::put("old")).await.unwrap().stamp;
            let op = match creates {
                true => Op::put("new").provided(Condition::Absent),
                false => Op::put("old").provided(Condition::SeqNo { seq_no: stamp.seq_no, term: stamp.term }),
            };
            world.stall(replica, "Append");
            let (first, value) = world.send(primary, op.clone()).await;
            world.until("the first is numbered", |world| world.logged(primary, value) == Logged::Synced).await;
            let (second, _) = world.send(other, op).await;
            assert!(first.hangs().await && second.hangs().await);

            if winner_is_lost {
                world.kill(primary);
                second.outcome().await.unwrap();
            } else {
                world.unstall();
                first.outcome().await.unwrap();
                assert_eq!(second.outcome().await.unwrap_err().kind, Kind::VersionConflict);
            }
        });
    }
}

#[test]
fn bulks_in_flight_when_the_primary_dies_are_reported_once_and_stored_once() {
    play(NO_REFRESH, async |world| {
        let [primary, replica, other] = world.roles();
        let mut bulks = Vec::new();
        let mut send = async |name: &str| {
            let conditions = [Condition::None, Condition::Absent, Condition::GeneratedId];
            let ops = (0..3).map(|n| Op::put(format_args!("{name}-{n}")).provided(conditions[n])).collect();
            bulks.push(world.begin(other, |client| async move { client.bulk(ops).await }));
            sleep(Duration::from_millis(100)).await;
            world.history.lock().last_value()
        };
        world.network.links.lock().unanswered.insert((primary, "Apply"));
        let replicated = send("replicated").await;
        world.stall(replica, "Append");
        let logged = send("logged").await;
        world.stall(primary, "Apply");
        let unsent = send("unsent").await;
        let reached = [replicated, logged, unsent].map(|value| [primary, replica].map(|it| world.logged(it, value)));
        assert_eq!(reached, [[Logged::Synced; 2], [Logged::Synced, Logged::No], [Logged::No; 2]]);
        assert_eq!(world.history.lock().acknowledged, 0);

        world.kill(primary);
        for bulk in bulks {
            for written in bulk.outcome().await.unwrap().into_iter().map(Result::unwrap) {
                assert_eq!((written.outcome, written.stamp.version), (Outcome::Created, 1));
            }
        }
        world.maintain(other, Maintenance::Refresh).await;
        assert_eq!(world.visible(replica).await.len(), 9);
    });
}

#[test]
fn a_write_that_arrives_after_its_retry_has_left_the_log_is_not_applied_again() {
    play(Setup::SPARE_HOST, async |world| {
        let [first, second, other] = world.roles();
        world.stall(first, "Apply");
        let (write, value) = world.send(other, Op::put("jar")).await;
        world.promote(second).await;
        let stamp = write.outcome().await.unwrap().stamp;
        pass_seconds(PAST_RETENTION).await;
        world.promote(first).await;
        assert_eq!(world.logged(first, value), Logged::No);

        world.unstall();
        pass_seconds(1).await;
        assert_eq!(world.apply(other, Op::put("next")).await.unwrap().stamp.seq_no, stamp.seq_no + 1);
    });
}

#[test]
fn a_retry_from_before_the_start_of_the_log_is_refused_and_not_applied_again() {
    play(Setup { replicas: 0, retained_log_bytes: 1, ..Setup::SPARE_HOST }, async |world| {
        let [only, other, _] = world.roles();
        world.network.links.lock().unanswered.insert((only, "Apply"));
        let (write, value) = world.send(other, Op::put("jar")).await;
        pass_seconds(2).await;
        world.maintain(only, Maintenance::Flush).await;
        assert_eq!(world.logged(only, value), Logged::No);

        // That ends the call, but not the term.
        world.hosts[only].process.pause(true);
        pass_seconds(15).await;
        world.end_faults();
        assert!(write.outcome().await.unwrap_err().reason.contains("may have happened"));
        assert_eq!(world.apply(other, Op::put("jar")).await.unwrap().stamp.version, 2);
    });
}

#[test]
fn the_next_primary_also_refuses_a_retry_from_before_the_start_of_the_log() {
    for fails_over in [true, false] {
        let replicas = u32::from(fails_over);
        play(Setup { replicas, retained_log_bytes: 1, ..Setup::SPARE_HOST }, async |world| {
            let [primary, _, other] = world.roles();
            world.network.links.lock().unanswered.insert((primary, "Apply"));
            let (write, value) = world.send(other, Op::put("jar")).await;
            pass_seconds(2).await;
            world.maintain(primary, Maintenance::Flush).await;
            assert_eq!(world.logged(primary, value), Logged::No);

            world.kill(primary);
            world.until("it is marked down", |world| world.state().cluster.up().count() == 2).await;
            pass_seconds(2).await;
            world.heal();
            assert!(write.outcome().await.unwrap_err().reason.contains("may have happened"));
            assert_eq!(world.apply(other, Op::put("jar")).await.unwrap().stamp.version, 2);
        });
    }
}

#[test]
fn a_write_that_arrives_after_its_retry_was_refused_is_not_applied() {
    play(Setup { replicas: 0, ..Setup::SPARE_HOST }, async |world| {
        let [only, other, _] = world.roles();
        world.put(other, "jar").await;
        world.network.links.lock().recorded = Some(Vec::new());
        world.network.links.lock().unanswered.insert((only, "Apply"));
        let (create, _) = world.send(other, Op::put("jar").provided(Condition::Absent)).await;
        let calls = world.network.links.lock().recorded.take().unwrap();
        let (_, first) = calls.into_iter().find(|(_, call)| is_named(call, "Apply")).unwrap();

        // That ends the call, but not the term.
        world.hosts[only].process.pause(true);
        pass_seconds(15).await;
        world.end_faults();
        assert_eq!(create.outcome().await.unwrap_err().kind, Kind::VersionConflict);
        assert_eq!(world.apply(other, Op::delete("jar")).await.unwrap().stamp.term, 1);
        world.network.deliver(only, first).await.unwrap();
        assert_eq!(world.get(other, "jar").await, None);
    });
}

#[test]
fn a_flush_returns_once_every_in_sync_copy_has_followed_it() {
    play(NO_REFRESH, async |world| {
        let [_, replica, other] = world.roles();
        world.put(other, "jar").await;
        world.maintain(other, Maintenance::Flush).await;
        world.cut_power(replica, Loss::Total);
        assert_eq!(world.files(replica, ".segment").len(), 1);
    });
}

#[test]
fn a_write_survives_a_failover_although_the_mapping_would_refuse_it_by_now() {
    play(NO_REFRESH, async |world| {
        let ([primary, replica, other], index) = (world.roles(), world.index.id);
        let set_dynamic = async |dynamic: &str| {
            let update = json!({"dynamic": dynamic});
            world.on(other, |node| async move { node.change_mapping(index, &update).await }).await.unwrap()
        };
        let unmapped = |id| Op::put(id).with_text("unmapped", "clay");
        set_dynamic("false").await;
        world.apply(other, unmapped("early")).await.unwrap();
        set_dynamic("strict").await;
        assert!(world.files(primary, ".segment").is_empty());

        world.kill(primary);
        assert!(world.apply(other, unmapped("late")).await.unwrap_err().reason.contains("strict"));
        assert_eq!(world.visible(replica).await, ["early"]);
    });
}

#[test]
fn a_flushed_delete_refuses_an_older_version_after_a_failover() {
    play(Setup::SPARE_HOST, async |world| {
        let [primary, replica, other] = world.roles();
        let external = |version| Condition::External { version, or_equal: false };
        world.apply(other, Op::put("jar").provided(external(5))).await.unwrap();
        world.apply(other, Op::delete("jar").provided(external(10))).await.unwrap();
        let later = world.put(other, "later").await;
        world.maintain(other, crate::sim::clients::MERGE).await;
        pass_seconds(PAST_RETENTION).await;
        assert_eq!(world.logged(replica, later), Logged::No, "only the checkpoint knows of the delete");

        world.kill(primary);
        let late = world.apply(other, Op::put("jar").provided(external(9))).await;
        assert_eq!((late.unwrap_err().kind, world.primary()), (Kind::VersionConflict, replica));
        world.apply(other, Op::put("jar").provided(external(11))).await.unwrap();
    });
}

#[test]
fn once_an_index_is_deleted_through_one_node_no_other_writes_to_it() {
    play(Setup::SPARE_HOST, async |world| {
        let ([primary, replica, other], index) = (world.roles(), world.index.id);
        world.store.lock().frozen.extend([primary, replica, other]);
        world.stall(replica, "Append");
        let (in_flight, value) = world.send(primary, Op::put("in flight")).await;
        world.until("it is logged", |world| world.logged(primary, value) == Logged::Synced).await;

        assert_eq!(world.on(other, |node| async move { node.delete_indices(&[index]).await }).await, Ok(true));
        assert!(world.is_agreed(|state| state.index_named("jars").is_none()));
        assert_eq!(world.apply(replica, Op::put("late")).await.unwrap_err().kind, Kind::IndexNotFound);
        assert_eq!(in_flight.outcome().await.unwrap_err().kind, Kind::IndexNotFound);
    });
}

#[test]
fn a_node_that_was_down_deletes_a_deleted_index_when_it_returns() {
    play(Setup::TWO_COPIES, async |world| {
        let ([primary, replica], index) = (world.roles(), world.index.id);
        world.leave_behind(replica).await;
        assert_eq!(world.on(primary, |node| async move { node.delete_indices(&[index]).await }).await, Ok(true));
        pass_seconds(10).await;
        assert_eq!((world.copy_dirs(replica).len(), world.state().catalog.tombstones.len()), (1, 1));

        world.start(replica);
        world.until("the tombstone is cleared", |world| world.state().catalog.tombstones.is_empty()).await;
        assert!(world.copy_dirs(primary).is_empty() && world.copy_dirs(replica).is_empty());
    });
}
