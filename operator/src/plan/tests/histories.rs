//! Random histories of specs and failures. The world checks its laws at every step.

use std::collections::BTreeSet;

use kubernetes::{AntiAffinity, Bytes};
use proptest::prelude::*;

use super::{BAD_IMAGE, LINGER_MS, World, green, hot, warm};
use crate::plan::Step;
use crate::slot::Slot;

#[derive(Clone, Debug)]
enum Event {
    Scale(i32),
    Warm(Option<i32>),
    Image(&'static str),
    AntiAffinity(AntiAffinity),
    GrowVolumes,
    Pause(bool),
    UpgradeOperator,
    CreateIndex {
        replicas: u32,
    },
    RequirePool(Option<&'static str>),
    Drain(Slot),
    DeletePod(Slot),
    /// A pod is away for so long that its copies fall behind, and is ready again.
    Outage(Slot),
    LoseVolume(Slot),
    Reapply,
    LoseRecords,
    Wait,
    /// An operator dies after so many steps of a pass.
    Crash(usize),
    /// A second operator plans, and takes the steps of its last plan only now.
    Stall,
    Pass,
    RunPods,
    RunNodes,
    Rounds(usize),
}

fn any_event() -> impl Strategy<Value = Event> {
    let slot = || prop_oneof![2 => (0..4u32).prop_map(hot), 1 => (0..3u32).prop_map(warm)];
    let rules = vec![AntiAffinity::Required, AntiAffinity::Preferred];
    prop_oneof![
        4 => (1..5).prop_map(Event::Scale),
        3 => prop::option::of(0..4).prop_map(Event::Warm),
        3 => prop::sample::select(vec!["ostraca:2", "ostraca:3", BAD_IMAGE]).prop_map(Event::Image),
        1 => prop::sample::select(rules).prop_map(Event::AntiAffinity),
        1 => Just(Event::GrowVolumes),
        1 => prop::bool::weighted(0.3).prop_map(Event::Pause),
        1 => Just(Event::UpgradeOperator),
        1 => (0..3u32).prop_map(|replicas| Event::CreateIndex { replicas }),
        2 => prop::option::of(Just("warm")).prop_map(Event::RequirePool),
        10 => slot().prop_map(Event::Drain),
        3 => slot().prop_map(Event::DeletePod),
        6 => slot().prop_map(Event::Outage),
        2 => slot().prop_map(Event::LoseVolume),
        1 => Just(Event::Reapply),
        1 => Just(Event::LoseRecords),
        1 => Just(Event::Wait),
        2 => (0..3usize).prop_map(Event::Crash),
        3 => Just(Event::Stall),
        8 => Just(Event::Pass),
        8 => Just(Event::RunPods),
        8 => Just(Event::RunNodes),
        8 => (1..8usize).prop_map(Event::Rounds),
    ]
}

impl World {
    /// Three pods that share a host, at the moment when that is no longer allowed, and an index that lacks a copy.
    fn crowded() -> Self {
        let mut world = Self::new(3);
        world.edit(|spec| spec.anti_affinity = AntiAffinity::Preferred);
        world.settle();
        world.create_index(1);
        world.settle();
        world.edit(|spec| spec.anti_affinity = AntiAffinity::Required);
        world.set_replicas(2);
        world
    }

    fn undergo(&mut self, event: Event, stalled: &mut Vec<Step>) {
        match event {
            Event::Scale(nodes) => self.edit(|spec| spec.nodes = nodes),
            Event::Warm(nodes) => self.set_warm(nodes),
            Event::Image(image) => self.edit(|spec| spec.image = Some(image.to_owned())),
            Event::AntiAffinity(rule) => self.edit(|spec| spec.anti_affinity = rule),
            Event::GrowVolumes => self.edit(|spec| spec.storage.size = Bytes::new("20Gi")),
            Event::Pause(paused) => self.edit(|spec| spec.paused = paused),
            Event::UpgradeOperator => self.default_image = "ostraca:4",
            Event::CreateIndex { .. } | Event::RequirePool(_) | Event::LoseVolume(_)
                if self.observed.state.is_none() => {}
            Event::CreateIndex { replicas } => self.create_index(replicas),
            Event::RequirePool(pool) => self.allocate("require.pool", pool),
            Event::Drain(slot) => self.drain(&slot),
            Event::DeletePod(slot) => self.delete_pod(slot),
            Event::Outage(slot) => {
                self.delete_pod(slot);
                (0..2).for_each(|_| self.run_nodes());
                (0..2).for_each(|_| self.run_pods());
            }
            Event::LoseVolume(slot) if self.can_lose(&slot) => self.delete_volume(slot),
            Event::LoseVolume(_) => {}
            Event::LoseRecords => self.observed.state = None,
            Event::Reapply => self.reapply(),
            Event::Wait => self.observed.now_ms += LINGER_MS,
            Event::Crash(after) => self.decide().steps.into_iter().take(after).for_each(|step| self.take(step)),
            Event::Stall => {
                std::mem::replace(stalled, self.decide().steps).into_iter().for_each(|it| self.take_late(it))
            }
            Event::Pass => drop(self.pass()),
            Event::RunPods => self.run_pods(),
            Event::RunNodes => self.run_nodes(),
            Event::Rounds(rounds) => (0..rounds).for_each(|_| drop(self.round())),
        }
    }

    /// A cluster that is paused from its start has no budget.
    fn drain(&mut self, slot: &Slot) {
        self.pass();
        if !self.observed.parts.is_empty() {
            self.evict(slot);
        }
    }

    /// No operator can make up for the loss of the only volume with a shard.
    fn can_lose(&self, slot: &Slot) -> bool {
        self.shards().all(|shard| self.holders(shard) != [slot])
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        cases: std::env::var("PROPTEST_CASES").map_or(48, |cases| cases.parse().unwrap()),
        ..ProptestConfig::default()
    })]

    #[test]
    fn after_any_history_a_good_spec_brings_back_every_shard(
        starts_on_one_host in prop::bool::weighted(0.3),
        events in prop::collection::vec(any_event(), 0..70),
    ) {
        let world = if starts_on_one_host { World::crowded() } else { World::running(3, 1) };
        let (mut world, mut stalled) = (world, Vec::new());
        events.into_iter().for_each(|event| world.undergo(event, &mut stalled));
        world.settle();

        world.edit(|spec| (spec.nodes, spec.image, spec.paused) = (3, None, false));
        world.edit(|spec| (spec.anti_affinity, spec.pools) = (AntiAffinity::Required, Vec::new()));
        world.observed.classes.get_mut("standard").unwrap().can_expand = true;
        world.settle();
        world.allocate("require.pool", None);
        world.resize_volumes();
        world.settle();
        world.resize_volumes();
        world.settle();
        prop_assert_eq!(world.summary(), green(3), "{:?}", world.status().message);
        prop_assert_eq!((world.observed.pods.len(), world.observed.sets.len()), (3, 1));
        for hosts in world.shards().map(|shard| world.hosts_of(shard)) {
            prop_assert_eq!(hosts.len(), BTreeSet::from_iter(&hosts).len());
        }
    }
}
