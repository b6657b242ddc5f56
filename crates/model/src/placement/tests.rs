use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::*;
use crate::settings::IndexSettings;
use crate::{
    Catalog, ClusterId, ClusterRecord, Health, IndexDefaults, IndexId, Key, Liveness, NodeId, Profile, Record, Shard,
    Status,
};

const DEFAULT_DELAY_MS: u64 = 5 * 60 * 1000;

/// A cluster whose nodes follow their records one step at a time.
struct World {
    cluster: ClusterRecord,
    indices: Vec<IndexRecord>,
    now_ms: u64,
    copies_made: u128,
}

impl World {
    /// Nodes 0, 1, ..., each on a host of its own.
    fn of(nodes: u8) -> Self {
        let cluster = ClusterRecord::new(ClusterId(1), "logs", IndexDefaults::CLUSTER);
        let mut world = Self { cluster, indices: Vec::new(), now_ms: 0, copies_made: 0 };
        (0..nodes).for_each(|node| world.join(node, node));
        world
    }

    fn join(&mut self, node: u8, host: u8) {
        let http = ([127, 0, 0, 1], 9200).into();
        let profile = Profile { name: format!("logs-{node}"), host: format!("host-{host}"), transport: None, http };
        self.cluster.join(NodeId(node.into()), profile);
    }

    fn member(&mut self, node: u8) -> &mut crate::Member {
        self.cluster.members.get_mut(&NodeId(node.into())).unwrap()
    }

    fn state(&self) -> State {
        let mut state = State::new(self.cluster.clone());
        let mut catalog = Catalog::default();
        for index in &self.indices {
            catalog.add(&index.name, index.id).unwrap();
            state.apply(&Record::encode(Key::Index(index.id), 1, index).unwrap()).unwrap();
        }
        state.apply(&Record::encode(Key::Catalog, 1, &catalog).unwrap()).unwrap();
        state
    }

    fn create(&mut self, shards: u32, replicas: u32) {
        let id = IndexId(self.indices.len() as u128);
        let index = IndexRecord::new(id, format!("index-{}", id.0), settings(shards, replicas), 0);
        let placed = place(&self.state(), &index, self.now_ms, &mut counter(&mut self.copies_made));
        self.indices.push(placed.unwrap_or(index));
    }

    fn set_replicas(&mut self, index: usize, replicas: u32) {
        self.indices[index].settings = settings(self.indices[index].shards.len() as u32, replicas);
    }

    fn set_delay(&mut self, index: usize, delay: &str) {
        let change = vec![("unassigned.node_left.delayed_timeout".to_owned(), Some(delay.to_owned()))];
        self.indices[index].settings = self.indices[index].settings.changed(IndexDefaults::CLUSTER, &change).unwrap();
    }

    /// Runs placement as the operator does, checks what it changed, and returns whether it changed anything.
    fn place(&mut self) -> bool {
        let changed = place_all(&self.state(), self.now_ms, &mut counter(&mut self.copies_made));
        for index in &changed {
            let old = std::mem::replace(&mut self.indices[index.id.0 as usize], index.clone());
            old.shards.iter().zip(&index.shards).for_each(|(old, new)| self.check(old, new, wanted_copies(index)));
        }
        !changed.is_empty()
    }

    fn check(&self, old: &Shard, new: &Shard, wanted: usize) {
        let member = |node| &self.cluster.members[&node];
        for added in new.copies.iter().filter(|copy| old.copy(copy.id).is_none()) {
            assert!(member(added.node).is_up() && !member(added.node).draining);
            for other in new.copies.iter().filter(|other| other.id != added.id) {
                assert_ne!(other.node, added.node);
                let same_host = member(other.node).profile.host == member(added.node).profile.host;
                assert!(self.cluster.copies_may_share_host || !same_host);
            }
        }
        if old.term > 0 {
            assert_eq!((new.primary, new.term), (old.primary, old.term));
            assert!(new.primary_copy().is_some());
            // No loss is accepted.
            assert_eq!(new.blank_term, old.blank_term);
            assert!(new.copies.iter().all(|copy| !copy.in_sync || old.is_in_sync(copy.id)));
            let serving = |shard: &Shard| shard.copies.iter().filter(|c| c.in_sync && member(c.node).is_up()).count();
            assert!(serving(new) >= serving(old).min(wanted));
            let survives = |shard: &Shard| {
                shard.copies.iter().any(|copy| copy.in_sync && member(copy.node).liveness != Liveness::Gone)
            };
            assert_eq!(survives(new), survives(old));
        }
    }

    /// Each shard's nodes take one step. Returns whether any did.
    fn act(&mut self) -> bool {
        let before = self.indices.clone();
        for shard in self.indices.iter_mut().flat_map(|index| &mut index.shards) {
            let up = |copy: &&crate::ShardCopy| self.cluster.is_up(copy.node);
            let Some(primary) = shard.primary_copy().filter(up).map(|copy| copy.id) else {
                let heir = shard.copies.iter().filter(up).find(|copy| copy.in_sync).map(|copy| copy.id);
                heir.map(|heir| shard.promote(heir, shard.term));
                continue;
            };
            let successor = shard.successor.and_then(|id| shard.copy(id)).filter(up).filter(|copy| copy.in_sync);
            if shard.term == 0 {
                shard.promote(primary, 0);
            } else if let Some(successor) = successor {
                shard.promote(successor.id, shard.term);
            } else if let Some(copy) = shard.copies.iter().find(|copy| copy.in_sync != up(copy)) {
                shard.set_in_sync(primary, shard.term, copy.id, !copy.in_sync);
            }
        }
        self.indices != before
    }

    /// Runs until nothing changes, and returns how many copies were made on the way.
    fn settle(&mut self) -> u128 {
        let before = self.copies_made;
        assert!((0..1000).any(|_| !(self.place() | self.act())), "placement flaps");
        self.copies_made - before
    }

    fn health(&self) -> Health {
        Health::of(&self.cluster, &self.indices)
    }

    /// The copies and the primaries on each member.
    fn loads(&self, indices: &[IndexRecord]) -> (Vec<usize>, Vec<usize>) {
        let shards = || indices.iter().flat_map(|index| &index.shards);
        let load = |&node| {
            let copies = shards().filter_map(|shard| shard.copy_on(node).map(|copy| shard.primary == Some(copy.id)));
            (copies.clone().count(), copies.filter(|&primary| primary).count())
        };
        self.cluster.members.keys().map(load).unzip()
    }

    fn copies(&self) -> Vec<usize> {
        self.loads(&self.indices).0
    }

    fn primaries(&self) -> Vec<usize> {
        self.loads(&self.indices).1
    }

    fn why(&self) -> Option<String> {
        why_unassigned(&self.state(), &self.indices[0], &self.indices[0].shards[0], self.now_ms)
    }
}

fn settings(shards: u32, replicas: u32) -> IndexSettings {
    IndexSettings::new(IndexDefaults { shards, replicas }, &Vec::new()).unwrap()
}

fn counter(count: &mut u128) -> impl FnMut() -> CopyId {
    || {
        *count += 1;
        CopyId(*count)
    }
}

fn spread(loads: &[usize]) -> usize {
    loads.iter().max().unwrap() - loads.iter().min().unwrap()
}

fn settled(nodes: u8, shards: u32, replicas: u32) -> World {
    let mut world = World::of(nodes);
    world.create(shards, replicas);
    world.settle();
    world
}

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

#[derive(Clone, Debug)]
enum Step {
    Join { node: u8, host: u8 },
    Down(u8),
    Gone(u8),
    Drain(u8, bool),
    Create { shards: u32, replicas: u32 },
    SetReplicas { index: usize, replicas: u32 },
    SetDelay { index: usize, delay: &'static str },
    Wait,
    Place,
    Act,
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (0..6u8, 0..5u8).prop_map(|(node, host)| Step::Join { node, host }),
        1 => (0..6u8).prop_map(Step::Down),
        1 => (0..6u8).prop_map(Step::Gone),
        1 => (0..6u8, any::<bool>()).prop_map(|(node, draining)| Step::Drain(node, draining)),
        2 => (1..6u32, 0..3u32).prop_map(|(shards, replicas)| Step::Create { shards, replicas }),
        1 => (0..4usize, 0..3u32).prop_map(|(index, replicas)| Step::SetReplicas { index, replicas }),
        1 => (0..4usize, prop::sample::select(vec!["0", "1m"])).prop_map(|(index, delay)| Step::SetDelay { index, delay }),
        1 => Just(Step::Wait),
        5 => Just(Step::Place),
        5 => Just(Step::Act),
    ]
}

impl World {
    fn take(&mut self, step: Step) {
        let liveness = |node: u8| self.cluster.members.get(&NodeId(node.into())).map(|member| member.liveness);
        match step {
            Step::Join { node, host } if liveness(node) != Some(Liveness::Gone) => {
                self.join(node, host);
                self.member(node).zone = Some(format!("zone-{}", host % 3));
            }
            Step::Down(node) => self.cluster.mark_down(NodeId(node.into()), self.now_ms),
            Step::Gone(node) if liveness(node).is_some() => self.member(node).liveness = Liveness::Gone,
            Step::Drain(node, draining) if liveness(node).is_some() => self.member(node).draining = draining,
            Step::Create { shards, replicas } => self.create(shards, replicas),
            Step::SetReplicas { index, replicas } if index < self.indices.len() => self.set_replicas(index, replicas),
            Step::SetDelay { index, delay } if index < self.indices.len() => self.set_delay(index, delay),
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
        steps in prop::collection::vec(any_step(), 0..40),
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
                prop_assert!(
                    shard.copies.len() <= wanted_copies(index) || !state.cluster.is_up(shard.primary_copy().unwrap().node)
                );
            }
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
