//! Restarts and drains. The world itself fails if either takes the last serving copy of a replicated shard.

use insta::assert_snapshot;
use kubernetes::Phase;
use model::{Key, Status};

use super::{BAD_IMAGE, NO_FREE_HOST, World, green, hot, restarts};
use crate::observed::{Binding, Stage};

impl World {
    fn new_image(&mut self) {
        self.edit(|spec| spec.image = Some("ostraca:2".to_owned()));
    }

    fn diary(&self) -> String {
        let kind = |is_warning| if is_warning { "Warning" } else { "Normal" };
        let lines = self.events.iter().map(|it| format!("{} {}: {}", kind(it.is_warning), it.reason, it.message));
        lines.collect::<Vec<_>>().join("\n")
    }
}

#[test]
fn events_tell_the_course_of_a_roll() {
    let mut world = World::running(2, 1);
    world.new_image();
    world.settle();
    assert_snapshot!(world.diary());
}

#[test]
fn a_new_index_is_no_event() {
    let mut world = World::running(2, 1);
    world.create_index(1);
    world.settle();
    assert_eq!(world.diary(), "");
}

#[test]
fn a_pod_that_is_handing_over_turns_health_red_only_for_a_shard_without_a_replica() {
    for (replicas, health) in [(1, Status::Yellow), (0, Status::Red)] {
        let mut world = World::running(2, replicas);
        world.observed.pods.get_mut(&hot(0)).unwrap().seen.terminating = true;
        world.pass();
        assert_eq!(world.status().health, Some(health));
    }
}

#[test]
fn each_reason_to_wait_has_a_name() {
    let mut world = World::running(2, 1);
    world.new_image();
    let reason = |world: &mut World| {
        world.pass();
        world.condition("Progressing").reason.clone()
    };
    assert_eq!([(); 3].map(|()| reason(&mut world)), ["ApplyingSpec", "Restarting", "WaitingForPod"]);
    (0..3).for_each(|_| world.run_nodes());
    (0..2).for_each(|_| world.run_pods());
    world.run_nodes();
    world.unreachable.push(hot(0));
    assert_eq!(reason(&mut world), "NodeNotHeard");
    world.unreachable.clear();
    let mut index = (**world.state().index_named("index-0").unwrap()).clone();
    let replica = index.shards[0].copies.iter().position(|copy| copy.node != world.node(&hot(0)).unwrap());
    index.shards[0].copies[replica.unwrap()].in_sync = false;
    world.write(Key::Index(index.id), &index);
    assert_eq!(reason(&mut world), "WaitingForCopies");
    world.run_nodes();
    assert_eq!([(); 2].map(|()| reason(&mut world)), ["WaitingForBudget", "Restarting"]);
}

#[test]
fn an_upgraded_operator_says_so_before_it_restarts_anything() {
    let mut world = World::running(3, 1);
    world.default_image = "ostraca:2";
    // Its status never reaches the API server.
    for _ in 0..3 {
        world.decide().steps.into_iter().for_each(|step| world.take(step));
    }
    assert_eq!(world.observed.pods.len(), 3);

    assert_eq!(world.pass(), [""; 0]);
    assert_snapshot!(world.condition("UpToDate").message, @"pods that are due for a restart: 3, since the operator was upgraded, and gives them another image or other settings; spec.paused holds that back");
    assert_eq!(restarts(&world.round()), ["logs-2"]);
    world.round();
    assert_eq!(world.condition("UpToDate").reason, "OperatorUpgraded");
    assert_eq!(restarts(&world.settle()), ["logs-1", "logs-0"]);
    assert_eq!(world.condition("UpToDate").status, "True");
}

#[test]
fn naming_the_image_that_runs_restarts_nothing_and_neither_does_an_upgrade_then() {
    let mut world = World::running(2, 1);
    world.edit(|spec| spec.image = Some("ostraca:1".to_owned()));
    assert_eq!(world.settle(), [""; 0]);
    world.default_image = "ostraca:2";
    assert_eq!(world.settle(), [""; 0]);
}

#[test]
fn only_the_revision_of_a_pod_restarts_it() {
    let mut world = World::running(2, 1);
    world.observed.pods.values_mut().for_each(|pod| pod.digest = "what a webhook left".to_owned());
    assert_eq!(world.settle(), [""; 0]);

    let mut world = World::running(2, 1);
    world.observed.sets.values_mut().for_each(|set| set.revision.as_mut().unwrap().push_str("restartedAt"));
    world.pass();
    assert_eq!(world.condition("UpToDate").reason, "RestartRequested");
    assert_eq!(restarts(&world.settle()), ["logs-1", "logs-0"]);
}

#[test]
fn a_pause_holds_everything_but_the_budget() {
    let mut world = World::running(3, 1);
    world.edit(|spec| (spec.paused, spec.nodes) = (true, 4));
    world.new_image();
    assert_eq!(world.settle(), [""; 0]);
    assert_eq!((world.summary().2, world.condition("Ready").status.as_str()), (Phase::Paused, "True"));
    assert_eq!(world.condition("UpToDate").reason, "SpecChanged");

    world.delete_pod(hot(0));
    world.run_nodes();
    assert_eq!(world.settle(), ["apply PodDisruptionBudget logs"; 2]);

    world.edit(|spec| spec.paused = false);
    assert_eq!(restarts(&world.settle()).len(), 3);
    assert_eq!(world.summary(), green(4));
}

#[test]
fn copies_that_fit_nowhere_hold_back_no_restart() {
    for (nodes, replicas) in [(1, 1), (2, 5)] {
        let mut world = World::running(nodes, replicas);
        world.new_image();
        assert_eq!(restarts(&world.settle()).len(), nodes as usize);
    }
}

#[test]
fn a_drain_waits_until_the_copies_of_the_last_one_have_caught_up() {
    let mut world = World::running(3, 1);
    assert!(world.evict(&hot(0)));
    assert!(!world.evict(&hot(1)));
    (0..2).for_each(|_| world.run_nodes());
    world.pass();
    (0..2).for_each(|_| world.run_pods());
    assert!(world.observed.pods.values().all(|pod| pod.is_ready()) && !world.evict(&hot(1)));
    world.settle();
    assert!(world.evict(&hot(1)));
}

#[test]
fn a_restart_and_a_drain_share_one_budget() {
    let mut world = World::running(3, 1);
    world.new_image();
    world.pass();
    let steps = world.decide().steps;
    assert_eq!(steps[0].to_string(), "restart pod logs-2");
    assert!(world.evict(&hot(0)));
    steps.into_iter().for_each(|step| world.take_late(step));
    assert!(world.observed.pods.contains_key(&hot(2)));
}

#[test]
fn a_node_that_does_not_answer_closes_the_budget() {
    let mut world = World::running(3, 1);
    world.unreachable.push(hot(1));
    world.pass();
    assert!(!world.may_evict());
}

#[test]
fn a_replica_that_is_about_to_be_placed_closes_the_budget() {
    let mut world = World::running(2, 1);
    world.delete_volume(hot(1));
    (0..2).for_each(|_| world.run_pods());
    world.run_nodes();
    world.pass();
    assert!(world.observed.pods.values().all(|pod| pod.is_ready()) && !world.may_evict());
}

#[test]
fn status_names_the_command_that_replaces_a_node_on_a_lost_host() {
    let lose_host = |replicas| {
        let mut world = World::running(3, replicas);
        world.observed.pods.get_mut(&hot(1)).unwrap().stage = Stage::HostLost("host-1".to_owned());
        world.settle();
        world
    };
    assert_snapshot!(lose_host(0).message(), @"pod logs-1 is on the host host-1, which is not ready; if it is lost, replace the node with `kubectl delete -n shop pvc/data-logs-1 pod/logs-1 --force`, which gives up the only in-sync copy of a shard of index index-0");

    let mut world = lose_host(1);
    assert!(world.message().ends_with("--force`") && world.diary().contains("Warning HostLost"));
    world.delete_volume(hot(1));
    world.settle();
    assert_eq!(world.summary(), green(3));
}

#[test]
fn status_names_that_command_also_for_a_pod_that_is_pending_without_its_volume() {
    let verdicts = [
        (Binding::Bound, "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) had volume node affinity conflict"),
        (Binding::Lost, "0/3 nodes are available: persistentvolumeclaim bound to non-existent persistentvolume"),
    ];
    for (binding, verdict) in verdicts {
        let mut world = World::running(3, 1);
        world.delete_pod(hot(1));
        world.unschedulable.insert(hot(1), verdict);
        world.observed.claims.get_mut(&hot(1)).unwrap().binding = binding;
        world.settle();
        assert!(world.message().contains("`kubectl delete -n shop pvc/data-logs-1 pod/logs-1 --force`"), "{verdict}");
    }
}

#[test]
fn no_restart_or_drain_lets_a_deleted_claim_take_the_only_copy_of_a_shard() {
    let mut world = World::running(2, 0);
    world.observed.claims.get_mut(&hot(1)).unwrap().seen.terminating = true;
    world.new_image();
    assert!(restarts(&world.settle()).is_empty() && !world.may_evict());
    assert_snapshot!(world.message(), @"claim data-logs-1 is being deleted, and goes when pod logs-1 stops: it has the only in-sync copy of a shard, so give index index-0 a replica. Meanwhile, 2 of 2 pods run an outdated spec: waiting, since claim data-logs-1 is being deleted, and index index-0 needs it");

    world.observed.pods.get_mut(&hot(1)).unwrap().stage = Stage::Crashing("OOMKilled".to_owned());
    assert!(restarts(&world.pass()).is_empty() && world.condition("Progressing").reason == "VolumeBeingDeleted");

    world.set_replicas(1);
    assert_eq!(restarts(&world.settle()), ["logs-1", "logs-0"]);
}

#[test]
fn the_budget_follows_the_shards_while_a_name_is_taken() {
    let mut world = World::running(3, 1);
    world.observed.foreign.push("StatefulSet logs-warm".to_owned());
    world.unreachable.push(hot(1));
    world.pass();
    assert!(!world.may_evict());
}

#[test]
fn a_pod_that_stumbles_does_not_get_the_image_on_which_another_is_stuck() {
    let mut world = World::running(3, 1);
    world.edit(|spec| spec.image = Some(BAD_IMAGE.to_owned()));
    assert_eq!(restarts(&world.settle()), ["logs-2"]);
    world.observed.pods.get_mut(&hot(1)).unwrap().stage = Stage::Starting;
    assert!(restarts(&world.settle()).is_empty());
}

#[test]
fn no_restart_frees_a_host_for_a_pod_that_is_one_too_many() {
    let mut world = World::running(3, 1);
    world.unschedulable.insert(hot(3), NO_FREE_HOST);
    world.edit(|spec| spec.nodes = 4);
    world.settle();
    world.new_image();
    assert_eq!(restarts(&world.settle()), ["logs-3"]);
    assert_eq!(world.condition("Progressing").reason, "Unschedulable");

    world.edit(|spec| spec.nodes = 3);
    assert_eq!(restarts(&world.settle()), ["logs-2", "logs-1", "logs-0"]);
}

#[test]
fn without_records_the_command_that_replaces_a_node_comes_with_a_warning() {
    let mut world = World::running(3, 1);
    world.observed.state = None;
    world.observed.pods.get_mut(&hot(1)).unwrap().stage = Stage::HostLost("host-1".to_owned());
    world.pass();
    assert!(world.condition("Ready").message.contains("--force`, which may give up"), "{:?}", world.status());
}

#[test]
fn no_pod_restarts_onto_a_secret_that_it_could_not_mount() {
    let mut world = World::running(1, 0);
    world.observed.secret_faults.mounted.push("the Secret own does not exist".to_owned());
    world.edit(|spec| spec.http.secret_name = Some("own".to_owned()));
    assert_eq!(world.settle(), [""; 0]);
    assert_eq!(world.condition("Progressing").reason, "BadSecret");

    world.observed.secret_faults.mounted.clear();
    assert_eq!(restarts(&world.settle()), ["logs-0"]);
}
