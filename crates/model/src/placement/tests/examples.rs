//! Hosts, zones, balance, absence and drains.

use super::*;

#[test]
fn a_new_index_is_even_from_the_start() {
    for (nodes, shards, replicas) in (1..=6).flat_map(|n| (1..=8).flat_map(move |s| (0..3).map(move |r| (n, s, r)))) {
        let mut world = World::of(nodes);
        world.create(shards, replicas);
        assert!(spread(&world.copies()) <= 1 && spread(&world.primaries()) <= 1, "{nodes} {shards} {replicas}");
        assert_eq!(world.settle(), 0);
    }
}

#[test]
fn replicas_that_fit_nowhere_wait_for_the_next_node() {
    let mut world = settled(1, 5, 1);
    assert_eq!((world.health().status, world.health().unassigned), (Status::Yellow, 5));
    assert!(world.why().unwrap().starts_with("2 copies of a shard need 2 nodes"));

    world.join(1, 1);
    assert_eq!(world.settle(), 5);
    assert_eq!((world.copies(), world.primaries(), world.why()), (vec![5, 5], vec![3, 2], None));
}

#[test]
fn a_node_on_which_copies_keep_failing_gets_the_next_ever_later_and_not_while_another_can_take_it() {
    let fail = |world: &mut World| {
        let (shard, now_ms) = (&mut world.indices[0].shards[0], world.now_ms);
        let (primary, replica) = (shard.primary.unwrap(), shard.copies[1].id);
        shard.set_in_sync(primary, shard.term, replica, false);
        assert!(shard.set_failure(replica, Some("no disk".into())) && shard.give_up(replica, now_ms));
        while !world.place() {
            world.now_ms += 1000;
        }
        (world.now_ms - now_ms) / 1000
    };
    let mut world = settled(2, 1, 1);
    assert_eq!([(); 10].map(|()| fail(&mut world)), [0, 0, 10, 20, 40, 80, 160, 320, 600, 600]);

    let mut stuck = world.indices[0].clone();
    let (shard, bad) = (&mut stuck.shards[0], world.indices[0].shards[0].copies[1].clone());
    assert!(shard.set_failure(bad.id, Some("no disk".into())) && shard.give_up(bad.id, world.now_ms));
    let why = why_unassigned(&world.state(), &stuck, &stuck.shards[0], world.now_ms).unwrap();
    assert!(why.starts_with("11 copies in a row have failed on logs-1 (no disk)"), "{why}");

    world.join(2, 2);
    assert_eq!((fail(&mut world), world.settle(), world.copies()), (0, 0, vec![1, 0, 1]));
}

#[test]
fn copies_share_a_host_only_when_the_cluster_allows_it() {
    let mut world = settled(1, 2, 1);
    world.join(1, 0);
    world.settle();
    assert_eq!(world.health().status, Status::Yellow);
    assert!(world.why().unwrap().contains("spec.antiAffinity"));

    world.cluster.copies_may_share_host = true;
    world.settle();
    assert_eq!(world.health().status, Status::Green);
}

#[test]
fn copies_move_apart_once_zones_are_known() {
    let mut world = settled(4, 6, 1);
    (0..4).for_each(|node| world.member(node).zone = Some(format!("zone-{}", node / 2)));
    world.settle();
    for shard in &world.indices[0].shards {
        assert_eq!(shard.copies.iter().map(|copy| copy.node.0 / 2).collect::<BTreeSet<_>>().len(), 2);
    }
    assert_eq!(world.copies(), [3, 3, 3, 3]);
}

#[test]
fn indices_of_one_shard_spread_over_old_and_new_nodes() {
    let mut world = World::of(2);
    (0..6).for_each(|_| world.create(1, 0));
    assert_eq!(world.copies(), [3, 3]);
    world.join(2, 2);
    assert_eq!((world.settle(), world.copies()), (2, vec![2, 2, 2]));
}

#[test]
fn a_new_node_gets_its_share_in_the_fewest_moves_and_one_at_a_time() {
    let mut world = settled(3, 6, 1);
    world.join(3, 3);
    world.place();
    assert_eq!(world.copies(), [4, 4, 4, 1]);
    assert_eq!((world.settle(), world.copies()), (2, vec![3, 3, 3, 3]));
}

#[test]
fn the_copies_of_a_member_that_is_down_wait_five_minutes() {
    let mut world = settled(3, 3, 1);
    world.cluster.mark_down(NodeId(0), 0);
    world.now_ms = DEFAULT_DELAY_MS - 1;
    assert_eq!(world.settle(), 0);
    assert!(world.why().unwrap().starts_with("a copy is on logs-0, which is down"));

    world.now_ms += 1;
    assert_eq!((world.settle(), world.copies()), (2, vec![0, 3, 3]));
}

#[test]
fn each_index_waits_as_long_as_its_setting_says() {
    let mut world = World::of(3);
    (0..2).for_each(|_| world.create(3, 1));
    world.settle();
    world.set_delay(0, "10s");
    world.cluster.mark_down(NodeId(0), 0);
    world.now_ms = 9_000;
    assert_eq!(world.settle(), 0);
    assert!(world.why().unwrap().contains("for 10s (index.unassigned.node_left.delayed_timeout)"));
    let (index, copy) = (&world.indices[0], world.indices[0].shards[0].copy_on(NodeId(0)).unwrap());
    assert_eq!(delay_left(&world.cluster, index, copy, world.now_ms).unwrap().as_millis(), 1000);

    world.now_ms = 10_000;
    assert_eq!((world.settle(), world.loads(&world.indices[..1]).0), (2, vec![0, 3, 3]));
    world.set_delay(1, "0");
    assert_eq!((world.settle(), world.copies()), (2, vec![0, 6, 6]));
}

#[test]
fn an_overdue_copy_that_fits_nowhere_else_is_explained_by_both_causes() {
    let mut world = settled(2, 1, 1);
    world.cluster.mark_down(NodeId(1), 0);
    world.now_ms = DEFAULT_DELAY_MS;
    world.settle();
    assert!(world.why().unwrap().starts_with("a copy is on logs-1, which is down; 2 copies of a shard need 2 nodes"));
}

#[test]
fn each_node_has_its_reason_not_to_take_a_copy() {
    let mut world = settled(1, 1, 2);
    [(1, 0), (2, 2), (3, 3)].into_iter().for_each(|(node, host)| world.join(node, host));
    world.member(2).draining = true;
    let found = objections(&world.state(), &world.indices[0], &world.indices[0].shards[0], 0);
    let expected = [Some(Objection::HasCopy), Some(Objection::SharesHost), Some(Objection::Draining), None];
    assert_eq!(found, (0..).map(NodeId).zip(expected).collect::<Vec<_>>());
}

#[test]
fn a_stale_copy_is_kept_but_never_takes_the_place_of_a_lost_one() {
    let mut world = settled(2, 1, 1);
    world.cluster.mark_down(NodeId(1), 0);
    world.settle();
    // Node 0 comes back with an empty disk, and node 1 with what it had.
    let profile = world.member(0).profile.clone();
    world.cluster.join(NodeId(9), profile);
    world.join(1, 1);
    world.now_ms = u64::MAX;
    let before = world.indices.clone();
    world.settle();
    assert_eq!((&world.indices, world.health().status), (&before, Status::Red));
    assert_eq!(world.why().unwrap(), "the disk of every in-sync copy is gone");
}

#[test]
fn the_copies_of_a_member_that_is_gone_are_replaced_at_once() {
    let mut world = settled(3, 3, 1);
    world.member(0).liveness = Liveness::Gone;
    assert_eq!((world.settle(), world.copies()), (2, vec![0, 3, 3]));
}

#[test]
fn a_shard_whose_only_copy_is_away_never_starts_empty() {
    let mut world = settled(2, 1, 0);
    world.cluster.mark_down(NodeId(0), 0);
    world.now_ms = u64::MAX;
    assert_eq!(world.settle(), 0);
    assert_eq!(world.why().unwrap(), "no in-sync copy is up; one is on logs-0, which is down");

    world.member(0).liveness = Liveness::Gone;
    assert_eq!((world.settle(), world.health().status), (0, Status::Red));
}

#[test]
fn a_drain_moves_a_few_copies_at_a_time_and_keeps_those_that_fit_nowhere() {
    let mut world = settled(3, 12, 1);
    world.member(2).draining = true;
    world.place();
    assert_eq!(world.copies(), [10, 10, 8]);
    world.settle();
    assert_eq!(world.copies(), [12, 12, 0]);

    world.member(1).draining = true;
    world.settle();
    assert_eq!((world.copies(), world.primaries()), (vec![12, 12, 0], vec![12, 0, 0]));
}

#[test]
fn no_copy_is_dropped_in_favour_of_one_that_has_failed() {
    let mut world = settled(2, 1, 1);
    let shard = &mut world.indices[0].shards[0];
    shard.set_failure(shard.primary.unwrap(), Some("bad checksum".to_owned()));
    assert_eq!(world.why().unwrap(), "the copy on logs-0 has failed: bad checksum");
    world.set_replicas(0, 0);
    assert!(!world.place());
}

#[test]
fn copies_follow_the_number_of_replicas() {
    let mut world = settled(3, 3, 0);
    for (replicas, copies) in [(2, [3, 3, 3]), (1, [2, 2, 2]), (0, [1, 1, 1])] {
        world.set_replicas(0, replicas);
        world.settle();
        assert_eq!(world.copies(), copies);
    }
}

#[test]
fn balancing_starts_no_more_moves_than_the_cluster_allows() {
    for (limit, moves) in [("0", 0), ("2", 2), ("-1", 4)] {
        let mut world = settled(4, 8, 0);
        world.set_for_cluster("cluster_concurrent_rebalance", limit);
        (4..8).for_each(|node| world.join(node, node));
        world.place();
        assert_eq!(world.copies()[4..].iter().sum::<usize>(), moves);
    }
}

#[test]
fn a_drain_sends_a_node_no_more_copies_at_once_than_the_cluster_allows() {
    let mut world = settled(2, 12, 0);
    world.set_for_cluster("node_concurrent_recoveries", "5");
    world.member(1).draining = true;
    world.place();
    assert_eq!(world.copies(), [11, 6]);
}
