//! Pools, and scaling in where the nodes that stay cannot take the copies.

use std::collections::BTreeSet;
use std::sync::Arc;

use insta::assert_snapshot;
use kubernetes::{Phase, PoolStatus};
use model::DiskUsage;

use super::{BAD_IMAGE, World, green, hot, restarts, warm};

const TIERS: &str = "include._tier_preference";

impl World {
    /// Two nodes and two warm ones, which have the index because of this setting.
    fn warmed(setting: &str, value: &str, replicas: u32) -> Self {
        let mut world = Self::running(2, replicas);
        world.set_warm(Some(2));
        world.settle();
        assert_eq!(world.pools_in_use(), ["hot"]);
        world.allocate(setting, Some(value));
        assert!(restarts(&world.settle()).is_empty());
        assert_eq!((world.summary(), world.pools_in_use()), (green(4), vec!["warm"]));
        world
    }

    fn pools_in_use(&self) -> Vec<&str> {
        let pools = self.shards().flat_map(|shard| self.holders(shard)).map(|slot| slot.pool.tier());
        BTreeSet::from_iter(pools).into_iter().collect()
    }
}

#[test]
fn the_scale_subresource_counts_no_pool() {
    let status = World::warmed("require.pool", "warm", 1).status().clone();
    assert_eq!((status.nodes, status.replicas), (4, 2));
    assert_eq!(status.pools, [PoolStatus { name: "warm".to_owned(), nodes: 2, ready_nodes: 2 }]);
}

#[test]
fn a_roll_goes_through_all_pools_and_a_change_to_one_restarts_no_other() {
    let mut world = World::warmed("require.pool", "warm", 1);
    world.edit(|spec| spec.image = Some("ostraca:2".to_owned()));
    assert_eq!(restarts(&world.settle()), ["logs-warm-1", "logs-warm-0", "logs-1", "logs-0"]);
    world.edit(|spec| spec.pools[0].resources = serde_json::from_str(r#"{"limits": {"cpu": 1}}"#).unwrap());
    assert_eq!(restarts(&world.settle()), ["logs-warm-1", "logs-warm-0"]);
}

#[test]
fn a_pool_that_is_removed_is_emptied_first_and_keeps_its_claims() {
    let mut world = World::warmed(TIERS, "data_warm,data_hot", 1);
    world.edit(|spec| spec.pools[0].resources = serde_json::from_str(r#"{"limits": {"cpu": 1}}"#).unwrap());
    world.settle();
    world.set_warm(None);
    let steps = world.settle();
    assert!(restarts(&steps).is_empty() && !steps.contains(&"apply StatefulSet logs-warm".to_owned()));
    assert_eq!((world.summary(), world.pools_in_use()), (green(2), vec!["hot"]));
    assert!(world.status().pools.is_empty() && world.observed.claims.contains_key(&warm(1)));
}

#[test]
fn a_pool_stays_for_as_long_as_an_index_requires_it() {
    let mut world = World::warmed("require.pool", "warm", 1);
    world.set_warm(None);
    world.settle();
    assert_snapshot!(world.message(), @"scaling pool warm in to 0 is held back at 2 nodes: index index-0 keeps 2 copies of a shard, each on its own node; give the index another pool");

    world.reapply();
    world.settle();
    assert_eq!((world.summary().0, world.condition("Healthy").status.as_str()), (4, "True"));
    world.allocate("require.pool", None);
    world.settle();
    assert_eq!(world.summary(), green(2));
}

#[test]
fn a_bad_image_is_undone_in_a_pool_that_has_been_removed() {
    let mut world = World::warmed(TIERS, "data_warm,data_hot", 0);
    world.edit(|spec| spec.image = Some(BAD_IMAGE.to_owned()));
    assert_eq!(restarts(&world.settle()), ["logs-warm-1"]);
    world.edit(|spec| (spec.image, spec.pools) = (None, Vec::new()));
    world.settle();
    assert_eq!(world.summary(), green(2));
}

#[test]
fn a_pool_of_the_default_name_can_take_the_place_of_the_other_nodes() {
    let mut world = World::running(2, 1);
    world.set_warm(Some(2));
    world.edit(|spec| (spec.nodes, spec.pools[0].name) = (0, model::DEFAULT_POOL.to_owned()));
    world.settle();
    assert_eq!((world.summary(), world.status().replicas), (green(2), 0));
}

#[test]
fn scaling_in_is_held_back_while_the_disks_that_stay_are_full() {
    let mut world = World::running(2, 0);
    let node = world.node(&hot(0)).unwrap();
    let usage = DiskUsage { node, total: 10 << 30, available: 1200 << 20, copies: [].into(), leftovers: Vec::new() };
    world.observed.state.as_mut().unwrap().disks = Arc::new([(node, usage)].into());
    world.edit(|spec| spec.nodes = 1);
    world.settle();
    assert_eq!((world.summary().0, world.status().phase), (2, Phase::Blocked));
    assert!(world.message().starts_with("scaling in to 1 is held back at 2 nodes: no node that stays can take shard"));
    assert!(world.message().contains("low watermark"));

    world.observed.state.as_mut().unwrap().disks = Arc::default();
    world.settle();
    assert_eq!(world.summary(), green(1));
}

#[test]
fn scaling_out_is_not_done_until_the_shards_lie_evenly() {
    let mut world = World::running(2, 1);
    world.edit(|spec| spec.nodes = 5);
    let is_done = (0..1000).any(|_| world.round().is_empty() && world.condition("Progressing").status != "True");
    assert!(is_done, "it never ends");
    let held = |ordinal| world.shards().filter(|shard| world.holders(shard).contains(&&hot(ordinal))).count();
    assert_eq!([0, 1, 2, 3, 4].map(held), [2; 5]);
}
