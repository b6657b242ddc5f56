//! The watermarks.

use super::*;

impl World {
    /// Node 0 holds an index with shards of these sizes, and nothing moves for the sake of balance.
    fn holding(sizes: &[u64]) -> Self {
        let mut world = settled(1, sizes.len() as u32, 0);
        world.sizes.extend(world.indices[0].shards().map(|(id, _)| id).zip(sizes.iter().copied()));
        world.set_for_cluster("cluster_concurrent_rebalance", "0");
        world
    }

    fn fill(&mut self, node: u8, mb: u64) {
        self.other_files.insert(NodeId(node.into()), mb);
    }

    fn sizes_on(&self, node: u8) -> Vec<u64> {
        let held = self.indices[0].shards().filter(|(_, shard)| shard.copy_on(NodeId(node.into())).is_some());
        held.map(|(id, _)| self.sizes[&id]).collect()
    }
}

#[test]
fn no_copy_goes_where_it_would_pass_the_low_watermark() {
    let mut world = World::holding(&[1000, 1000, 1000]);
    world.join(1, 1);
    world.fill(1, 6000);
    world.set_replicas(0, 1);
    assert_eq!((world.settle(), world.health().unassigned), (2, 1));
    let (index, shard) = (&world.indices[0], &world.indices[0].shards[2]);
    assert!(why_unassigned(&world.state(), index, shard, 0).unwrap().contains("past the low watermark"));
    assert_eq!(objections(&world.state(), index, shard, 0)[1].1, Some(Objection::LowWatermark));

    world.fill(1, 5500);
    assert_eq!((world.settle(), world.health().status), (1, Status::Green));
}

#[test]
fn a_new_shard_starts_on_a_filling_disk_only_if_there_is_no_other() {
    let mut world = World::of(2);
    world.fill(0, 8600);
    world.create(4, 0);
    assert_eq!(world.copies(), [0, 4]);

    world.fill(1, 9500);
    world.create(2, 1);
    assert_eq!(world.copies(), [2, 4]);
}

#[test]
fn a_disk_past_the_high_watermark_gives_up_the_smallest_copy_that_is_enough_or_else_the_largest() {
    for (excess, moved) in [(0, vec![]), (50, vec![100]), (300, vec![400]), (2050, vec![100, 2000])] {
        let mut world = World::holding(&[10, 100, 400, 2000]);
        world.join(1, 1);
        world.fill(0, 9000 - 2510 + excess);
        assert_eq!((world.settle() as usize, world.sizes_on(1)), (moved.len(), moved), "{excess}");
    }
}

#[test]
fn a_copy_that_is_yet_to_be_deleted_counts_as_gone() {
    let mut world = World::holding(&[400, 400]);
    world.join(1, 1);
    world.fill(0, 8500);
    let before = world.disk(NodeId(0));
    world.settle();
    let moved = world.indices[0].shards().find(|(_, shard)| shard.copy_on(NodeId(1)).is_some()).unwrap().0;
    let closed = DiskUsage { available: before.available, leftovers: vec![moved], ..world.disk(NodeId(0)) };
    let unexplained = DiskUsage { leftovers: Vec::new(), ..closed.clone() };
    for (disk, moves) in [(before, 0), (closed, 0), (unexplained, 1)] {
        let mut state = world.state();
        Arc::make_mut(&mut state.disks).insert(NodeId(0), disk);
        assert_eq!(place_all(&state, 0, &mut CopyId::random).len(), moves);
    }
}

#[test]
fn a_disk_that_hovers_at_the_high_watermark_causes_one_move() {
    let mut world = settled(2, 4, 0);
    world.sizes.extend(world.indices[0].shards().map(|(id, _)| (id, 200)));
    let before = world.copies_made;
    for round in 0..20 {
        world.fill(0, if round % 2 == 0 { 8650 } else { 8450 });
        world.place();
        world.act();
    }
    assert_eq!((world.copies_made - before, world.copies()), (1, vec![1, 3]));
}

#[test]
fn a_filling_disk_keeps_the_only_copy_in_its_zone() {
    let mut world = World::of(3);
    (0..3).for_each(|node| world.member(node).zone = Some(format!("zone-{}", node.min(1))));
    world.create(2, 1);
    world.settle();
    world.fill(0, 9500);
    assert_eq!(world.settle(), 0);

    world.join(3, 3);
    world.member(3).zone = Some("zone-0".to_owned());
    assert_eq!((world.settle(), world.copies()), (2, vec![0, 1, 1, 2]));
}
