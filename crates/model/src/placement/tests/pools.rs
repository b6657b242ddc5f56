//! Hot and warm pools.

use super::*;

/// Nodes 0 and 1 are hot, and hold an index of four shards with one replica. The others are warm.
fn with_warm_nodes(count: u8) -> World {
    let mut world = World::of(2);
    (2..2 + count).for_each(|node| world.join_pool(node, node, "warm"));
    world.create(4, 1);
    world.settle();
    world
}

/// Whether every copy of an index is in its pool.
fn is_in_pool(cluster: &ClusterRecord, index: &IndexRecord) -> bool {
    let pool = pool_of(cluster, index);
    let mut copies = index.shards.iter().flat_map(|shard| &shard.copies);
    copies.all(|copy| cluster.members.get(&copy.node).is_some_and(|member| member.profile.pool == pool))
}

#[test]
fn an_index_lives_in_the_hot_pool_until_it_names_another() {
    let mut world = with_warm_nodes(2);
    assert_eq!(world.copies(), [4, 4, 0, 0]);

    world.require_pool(0, "warm");
    assert!(!is_in_pool(&world.cluster, &world.indices[0]));
    assert_eq!((world.settle(), world.copies(), world.primaries()), (8, vec![0, 0, 4, 4], vec![0, 0, 2, 2]));
    assert!(is_in_pool(&world.cluster, &world.indices[0]));

    world.require_pool(0, "");
    assert_eq!((world.settle(), world.copies()), (8, vec![4, 4, 0, 0]));
}

#[test]
fn copies_that_their_pool_cannot_hold_stay_where_they_are() {
    let mut world = with_warm_nodes(1);
    world.require_pool(0, "cold");
    assert_eq!(world.settle(), 0);
    let (index, shard) = (&world.indices[0], &world.indices[0].shards[0]);
    assert_eq!(why_leaving(&world.state(), index, &shard.copies[0]), Some(Objection::OtherPool));
    assert_eq!(objections(&world.state(), index, shard, 0)[2], (NodeId(2), Some(Objection::OtherPool)));

    world.require_pool(0, "warm");
    assert_eq!((world.settle(), world.copies()[2], world.health().status), (4, 4, Status::Green));
}

#[test]
fn a_missing_copy_is_explained_by_its_pool() {
    let mut world = with_warm_nodes(1);
    world.set_replicas(0, 2);
    assert!(world.why().unwrap().contains("only 2 of the pool [hot] can take one"));
    world.require_pool(0, "cold");
    assert_eq!(world.why().unwrap(), "no node of the pool [cold] is up to take a copy");
}

#[test]
fn an_index_follows_the_first_of_its_tiers_that_has_a_member() {
    let mut world = with_warm_nodes(2);
    world.prefer_tiers(0, "data_cold,data_warm,data_hot");
    world.settle();
    assert_eq!(world.copies(), [0, 0, 4, 4]);

    (2..4).for_each(|node| world.cluster.mark_down(NodeId(node), 0));
    assert_eq!(pool_of(&world.cluster, &world.indices[0]), "warm");

    for node in 2..4 {
        world.join_pool(node, node, "warm");
        world.member(node).draining = true;
    }
    assert_eq!((world.settle(), world.copies()), (8, vec![4, 4, 0, 0]));
}

#[test]
fn without_hot_nodes_an_index_that_requires_no_pool_takes_another() {
    let mut world = with_warm_nodes(2);
    (0..2).for_each(|node| world.member(node).draining = true);
    assert_eq!((world.settle(), world.copies()), (8, vec![0, 0, 4, 4]));
}
