//! Records and volumes that are lost. The world itself fails if a cluster is founded over a disk that holds one.

use insta::assert_snapshot;
use kubernetes::Phase;
use model::{Liveness, Status};

use super::{BAD_IMAGE, World, green, hot, restarts};

impl World {
    /// Passes and pods go on for a while, but no node does anything. Returns the steps that are not plain `apply`s.
    fn idle(&mut self) -> Vec<String> {
        let mut steps = Vec::new();
        for _ in 0..8 {
            steps.extend(self.pass());
            self.run_pods();
        }
        steps.retain(|step| !step.starts_with("apply "));
        steps
    }
}

#[test]
fn missing_records_are_left_to_the_nodes_that_run() {
    let mut world = World::running(3, 1);
    let id = world.observed.state.take().unwrap().cluster.id;
    world.edit(|spec| (spec.nodes, spec.image) = (2, Some("ostraca:2".to_owned())));
    assert_eq!(world.idle(), [""; 0]);
    assert_eq!(
        (world.summary(), world.condition("Ready").reason.as_str()),
        ((3, None, Phase::Degraded), "RestoringRecords")
    );
    assert_snapshot!(world.message(), @"the StateRecords are missing or older than those on the volume of logs-0; the nodes are writing them back, and nothing is changed until they have");

    world.settle();
    assert_eq!((world.summary(), world.state().cluster.id), (green(2), id));
}

#[test]
fn with_nothing_left_but_volumes_every_member_gets_its_pod_back() {
    let mut world = World::running(3, 0);
    let id = world.observed.state.take().unwrap().cluster.id;
    world.reapply();
    world.edit(|spec| spec.nodes = 1);
    world.pass();
    assert_snapshot!(world.message(), @"the cluster's StateRecord is missing; waiting for pod logs-0 to say on port 9600 whether its volume holds a cluster. If that data is not wanted, delete the claim data-logs-0");
    world.settle();
    assert_eq!((world.summary(), world.state().cluster.id, world.shards().count()), (green(1), id, 5));
}

#[test]
fn blank_disks_that_start_first_do_not_found_a_cluster() {
    let mut world = World::running(3, 2);
    let id = world.observed.state.take().unwrap().cluster.id;
    world.reapply();
    world.edit(|spec| spec.nodes = 2);
    (0..2).for_each(|ordinal| world.wipe(hot(ordinal)));
    world.unschedulable.insert(hot(2), "0/3 nodes are available: 3 Insufficient cpu.");
    world.settle();
    assert!(world.observed.state.is_none());
    assert_eq!(world.condition("Progressing").reason, "RecordsMissing");
    assert!(world.message().starts_with("pod logs-2 is Pending"));

    world.unschedulable.clear();
    world.settle();
    assert_eq!((world.state().cluster.id, world.status().health), (id, Some(Status::Green)));
}

#[test]
fn a_cluster_is_founded_once_every_volume_has_proved_blank() {
    let mut world = World::running(2, 1);
    let id = world.observed.state.take().unwrap().cluster.id;
    (0..2).for_each(|ordinal| world.wipe(hot(ordinal)));
    world.unreachable.push(hot(1));
    assert_eq!(world.idle(), [""; 0]);

    world.unreachable.clear();
    assert_eq!(world.idle(), ["create the cluster record"]);
    assert_ne!(world.state().cluster.id, id);
}

#[test]
fn a_bad_image_can_be_undone_while_the_records_are_missing() {
    let mut world = World::running(1, 0);
    world.edit(|spec| spec.image = Some(BAD_IMAGE.to_owned()));
    world.settle();
    world.observed.state = None;
    world.edit(|spec| spec.image = None);
    assert_eq!(restarts(&world.settle()), ["logs-0"]);
    assert_eq!((world.summary(), world.shards().count()), (green(1), 5));
}

#[test]
fn records_from_an_older_backup_are_not_acted_on() {
    for nodes_run in [true, false] {
        let mut world = World::running(1, 0);
        let backup = world.observed.state.clone();
        world.edit(|spec| spec.nodes = 3);
        world.settle();

        // By the backup, two nodes are empty and can go, and one has lost its volume.
        world.observed.state = backup;
        world.edit(|spec| (spec.nodes, spec.image) = (1, Some("ostraca:2".to_owned())));
        world.delete_pod(hot(0));
        let claim = world.observed.claims.remove(&hot(0)).unwrap();
        if !nodes_run {
            world.observed.pods.clear();
        }
        assert!(world.pass().iter().all(|step| step.starts_with("apply ")));
        world.observed.claims.insert(hot(0), claim);
        assert_eq!(world.idle(), [""; 0]);
        assert_eq!((world.observed.pods.len(), world.liveness("logs-0")), (3, vec![Liveness::Up]));

        world.settle();
        assert_eq!(world.summary(), green(1));
    }
}

#[test]
fn a_node_that_cannot_be_asked_holds_changes_back() {
    let mut world = World::running(3, 1);
    world.unreachable.push(hot(1));
    world.edit(|spec| (spec.nodes, spec.image) = (2, Some("ostraca:2".to_owned())));
    assert_eq!(world.idle(), [""; 0]);
    assert_snapshot!(world.message(), @"pod logs-1 does not answer the operator, so no copy is placed and no pod restarted or evicted; if that lasts, let the operator reach its port 9600");
    assert_eq!(world.condition("Ready").status, "True");
}

#[test]
fn a_pod_that_comes_back_with_an_empty_disk_accepts_no_loss() {
    for lose in [World::delete_volume, World::wipe] {
        let mut world = World::running(2, 0);
        let before: Vec<_> = world.shards().cloned().collect();
        lose(&mut world, hot(1));
        world.settle();
        world.observed.now_ms += 24 * 3_600_000;
        world.settle();

        assert_eq!(world.summary(), (2, Some(Status::Red), Phase::Blocked));
        assert!(world.message().contains("is lost: the disk of every in-sync copy is gone; GET /_cluster/allocation"));
        let lost: Vec<_> = world.shards().filter(|shard| shard.is_lost(&world.state().cluster)).collect();
        assert!(lost.len() == 2 && lost.iter().all(|shard| before.contains(shard)), "{lost:?}");
    }
}
