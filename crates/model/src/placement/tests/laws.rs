//! What holds of every history.

use proptest::prelude::*;

use super::*;

#[derive(Clone, Debug)]
enum Step {
    Join { node: u8, host: u8 },
    Down(u8),
    Gone(u8),
    Drain(u8, bool),
    Create { shards: u32, replicas: u32 },
    SetReplicas { index: usize, replicas: u32 },
    SetDelay { index: usize, delay: &'static str },
    RequirePool { index: usize, pool: &'static str },
    PreferWarm { index: usize },
    Grow { index: usize, mb: u64 },
    Fill { node: u8, mb: u64 },
    Wait,
    Place,
    Act,
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (0..8u8, 0..7u8).prop_map(|(node, host)| Step::Join { node, host }),
        1 => (0..8u8).prop_map(Step::Down),
        1 => (0..8u8).prop_map(Step::Gone),
        1 => (0..8u8, any::<bool>()).prop_map(|(node, draining)| Step::Drain(node, draining)),
        2 => (1..6u32, 0..3u32).prop_map(|(shards, replicas)| Step::Create { shards, replicas }),
        1 => (0..4usize, 0..3u32).prop_map(|(index, replicas)| Step::SetReplicas { index, replicas }),
        1 => (0..4usize, prop::sample::select(vec!["0", "1m"])).prop_map(|(index, delay)| Step::SetDelay { index, delay }),
        1 => (0..4usize, prop::sample::select(vec!["hot", "warm", "none"])).prop_map(|(index, pool)| Step::RequirePool { index, pool }),
        1 => (0..4usize).prop_map(|index| Step::PreferWarm { index }),
        2 => (0..4usize, 0..4000u64).prop_map(|(index, mb)| Step::Grow { index, mb }),
        2 => (0..8u8, 6000..DISK_MB).prop_map(|(node, mb)| Step::Fill { node, mb }),
        1 => Just(Step::Wait),
        5 => Just(Step::Place),
        5 => Just(Step::Act),
    ]
}

/// Histories in which nodes crowd onto two hosts, so that a copy often has nowhere to go but beside another.
fn crowded_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        2 => (0..5u8, 0..2u8).prop_map(|(node, host)| Step::Join { node, host }),
        1 => (0..5u8).prop_map(Step::Down),
        1 => Just(Step::Wait),
        6 => any_step(),
    ]
}

impl World {
    fn take(&mut self, step: Step) {
        let liveness = |node: u8| self.cluster.members.get(&NodeId(node.into())).map(|member| member.liveness);
        match step {
            Step::Join { node, host } if liveness(node) != Some(Liveness::Gone) => {
                self.join_pool(node, host, if node < 5 { DEFAULT_POOL } else { "warm" });
                self.member(node).zone = Some(format!("zone-{}", host % 3));
            }
            Step::Down(node) => self.cluster.mark_down(NodeId(node.into()), self.now_ms),
            Step::Gone(node) if liveness(node).is_some() => self.member(node).liveness = Liveness::Gone,
            Step::Drain(node, draining) if liveness(node).is_some() => self.member(node).draining = draining,
            Step::Create { shards, replicas } => self.create(shards, replicas),
            Step::SetReplicas { index, replicas } if index < self.indices.len() => self.set_replicas(index, replicas),
            Step::SetDelay { index, delay } if index < self.indices.len() => self.set_delay(index, delay),
            Step::RequirePool { index, pool } if index < self.indices.len() => self.require_pool(index, pool),
            Step::PreferWarm { index } if index < self.indices.len() => self.prefer_tiers(index, "data_warm,data_hot"),
            Step::Grow { index, mb } if index < self.indices.len() => {
                self.sizes.extend(self.indices[index].shards().map(|(id, _)| (id, mb / u64::from(id.number + 1))));
            }
            Step::Fill { node, mb } => drop(self.other_files.insert(NodeId(node.into()), mb)),
            Step::Wait => self.now_ms += DEFAULT_DELAY_MS,
            Step::Place => drop(self.place()),
            Step::Act => drop(self.act()),
            _ => {}
        }
    }

    fn after(steps: Vec<Step>, copies_may_share_host: bool) -> Self {
        let mut world = Self::of(3);
        world.cluster.copies_may_share_host = copies_may_share_host;
        steps.into_iter().for_each(|step| world.take(step));
        world
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    /// [`World::check`] holds the laws of safety, and [`World::settle`] that of convergence.
    #[test]
    fn every_history_stays_safe_and_ends_with_every_copy_that_fits(
        steps in prop::collection::vec(any_step(), 0..60),
        share: bool,
    ) {
        let mut world = World::after(steps, share);
        world.take(Step::Wait);
        world.settle();
        let state = world.state();
        for index in &world.indices {
            for shard in &index.shards {
                let why = why_unassigned(&state, index, shard, world.now_ms);
                prop_assert!(why.is_none_or(|why| !why.contains("about to")));
                let can_move = objections(&state, index, shard, world.now_ms).iter().any(|(_, why)| why.is_none());
                let is_misplaced = |copy| why_leaving(&state, index, copy) == Some(Objection::OtherPool);
                prop_assert!(!can_move || shard.is_stranded(&state.cluster) || !shard.copies.iter().any(is_misplaced));
                prop_assert!(
                    shard.copies.len() <= wanted_copies(index) || !state.cluster.is_up(shard.primary_copy().unwrap().node)
                );
            }
        }
    }

    /// [`World::check`] holds the law, of each copy that is placed.
    #[test]
    fn no_copy_joins_another_on_its_host(replicas in 1..3u32, steps in prop::collection::vec(crowded_step(), 0..30)) {
        let mut world = World::of(0);
        (0..4).for_each(|node| world.join(node, node % 2));
        world.create(3, replicas);
        for step in steps {
            world.take(step);
            world.settle();
        }
    }

    #[test]
    fn placing_twice_is_placing_once(steps in prop::collection::vec(any_step(), 0..40), share: bool) {
        let mut world = World::after(steps, share);
        let state = world.state();
        let new_id = &mut counter(&mut world.copies_made);
        for placed in world.indices.iter().filter_map(|index| place(&state, index, world.now_ms, new_id)).collect::<Vec<_>>() {
            prop_assert_eq!(place(&state, &placed, world.now_ms, new_id), None);
        }
    }

    #[test]
    fn losing_any_zone_loses_no_shard(
        zones in prop::collection::vec(0..3u8, 2..8),
        indices in prop::collection::vec((1..7u32, 1..3u32), 1..4),
        lost in 0..3u8,
    ) {
        prop_assume!(zones.iter().any(|&zone| zone != lost));
        // The indices are there before most of the nodes are, and before any zone is known.
        let mut world = World::of(2);
        indices.iter().for_each(|&(shards, replicas)| world.create(shards, replicas));
        for (node, zone) in (0..).zip(&zones) {
            world.settle();
            world.join(node, node);
            world.member(node).zone = Some(format!("zone-{zone}"));
        }
        world.settle();

        (0..).zip(&zones).filter(|(_, zone)| **zone == lost).for_each(|(node, _)| world.member(node).liveness = Liveness::Gone);
        prop_assert!(world.indices.iter().flat_map(|index| &index.shards).all(|shard| !shard.is_lost(&world.cluster)));
    }

    #[test]
    fn a_new_node_costs_little_more_than_the_moves_that_fill_it(
        nodes in 3..8u8,
        indices in prop::collection::vec((1..9u32, 0..3u32), 1..5),
    ) {
        let mut world = World::of(nodes);
        indices.iter().for_each(|&(shards, replicas)| world.create(shards, replicas));
        world.settle();
        world.join(nodes, nodes);
        let moves = world.settle() as usize;
        prop_assert!(moves <= world.copies()[nodes as usize] + indices.len(), "{moves} for {:?}", world.copies());
    }

    #[test]
    fn each_index_and_the_whole_cluster_end_up_even(
        before in 1..4u8,
        after in 3..7u8,
        indices in prop::collection::vec((1..7u32, 0..3u32), 1..4),
    ) {
        let mut world = World::of(before);
        indices.iter().for_each(|&(shards, replicas)| world.create(shards, replicas));
        world.settle();
        (before..after).for_each(|node| world.join(node, node));
        world.settle();

        prop_assert_eq!(world.health().status, Status::Green);
        prop_assert!(spread(&world.copies()) <= 1);
        for index in world.indices.chunks(1) {
            let (copies, primaries) = world.loads(index);
            prop_assert!(spread(&copies) <= 1);
            // No hand-over is left that would even out the primaries.
            let led: BTreeMap<_, _> = world.cluster.members.keys().zip(primaries).collect();
            for shard in &index[0].shards {
                let here = led[&shard.primary_copy().unwrap().node];
                prop_assert!(shard.copies.iter().all(|copy| here <= led[&copy.node] + 1));
            }
        }
    }
}
