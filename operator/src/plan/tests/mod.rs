//! Founding, scaling, images and volumes, in a simulated [`World`].

mod histories;
mod losses;
mod pools;
mod restarts;

use insta::{assert_debug_snapshot, assert_snapshot};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kubernetes::{AntiAffinity, Bytes, Phase};
use model::{IndexId, Key, Liveness, Status};

use super::members::LINGER_MS;
use super::world::{BAD_IMAGE, World, hot, warm};
use crate::manifests::Part;
use crate::observed::Stage;

const NO_FREE_HOST: &str = "0/1 nodes are available: 1 node(s) didn't match pod anti-affinity rules.";

impl World {
    fn summary(&self) -> (i32, Option<Status>, Phase) {
        (self.status().ready_nodes, self.status().health, self.status().phase)
    }

    fn round(&mut self) -> Vec<String> {
        let steps = self.pass();
        self.run_pods();
        self.run_nodes();
        steps
    }

    /// The driver's part in growing volumes.
    fn resize_volumes(&mut self) {
        self.observed.claims.values_mut().for_each(|claim| claim.capacity = claim.requested);
    }

    fn message(&self) -> &str {
        self.status().message.as_deref().unwrap()
    }

    fn liveness(&self, pod: &str) -> Vec<Liveness> {
        let members = self.state().cluster.members.values();
        members.filter(|member| member.profile.name == pod).map(|member| member.liveness).collect()
    }
}

fn green(nodes: i32) -> (i32, Option<Status>, Phase) {
    (nodes, Some(Status::Green), Phase::Ready)
}

fn restarts(steps: &[String]) -> Vec<&str> {
    steps.iter().filter_map(|step| step.strip_prefix("replace pod ").or(step.strip_prefix("restart pod "))).collect()
}

#[test]
fn a_new_cluster_gets_its_record_and_then_its_objects() {
    let mut world = World::new(3);
    assert_debug_snapshot!(world.pass(), @r#"
    [
        "create the cluster record",
        "apply PodDisruptionBudget logs",
        "apply ServiceAccount logs-nodes",
        "apply Role logs-nodes",
        "apply RoleBinding logs-nodes",
        "apply Service logs",
        "apply Service logs-nodes",
        "apply StatefulSet logs",
    ]
    "#);
    assert_eq!(world.summary(), (0, None, Phase::Starting));
    assert!(world.settle().iter().all(|step| step == "apply PodDisruptionBudget logs"));
    assert_snapshot!(serde_saphyr::to_string(world.status()).unwrap());
}

#[test]
fn only_a_cluster_that_is_founded_with_a_restore_waits_for_it() {
    let restore = || serde_json::from_str(r#"{"store": {"claimName": "nas"}}"#).ok();
    let (mut new, mut old) = (World::new(1), World::running(1, 0));
    for world in [&mut new, &mut old] {
        world.edit(|spec| spec.restore = restore());
        world.settle();
    }
    assert_eq!([&new, &old].map(|world| world.state().awaits_restore()), [true, false]);
    new.edit(|spec| spec.restore = None);
    new.settle();
    assert!(!new.state().awaits_restore());
}

#[test]
fn the_record_follows_the_spec_and_the_zones_of_hosts() {
    let mut world = World::running(1, 0);
    world.edit(|spec| (spec.index_defaults.shards, spec.anti_affinity) = (2, AntiAffinity::Preferred));
    world.observed.zones.insert("host-0".to_owned(), "north".to_owned());
    world.settle();
    let record = &world.state().cluster;
    assert_eq!((record.index_defaults.shards, record.copies_may_share_host), (2, true));
    assert_eq!(record.members.values().next().unwrap().zone.as_deref(), Some("north"));
    assert_eq!(world.condition("Ready").observed_generation, Some(2));
}

#[test]
fn one_node_is_ready_and_yellow_until_a_second_takes_the_replicas() {
    let mut world = World::running(1, 1);
    assert_eq!(world.summary(), (1, Some(Status::Yellow), Phase::Ready));
    assert_eq!(world.condition("Ready").status, "True");
    assert_snapshot!(world.message(), @"unassigned replicas: 5; for shard 0 of index index-0, 2 copies of a shard need 2 nodes, since a replica never sits with its primary, and only 1 can take one; add nodes, or lower index.number_of_replicas");

    world.edit(|spec| spec.nodes = 2);
    assert!(restarts(&world.settle()).is_empty());
    assert_eq!(world.summary(), green(2));
}

#[test]
fn ready_waits_for_every_primary() {
    let mut world = World::running(2, 1);
    world.create_index(1);
    world.pass();
    assert_eq!(world.condition("Ready").reason, "PrimaryNotServing");
}

#[test]
fn a_pod_that_is_not_ready_shows_in_status_but_only_a_missing_one_marks_its_member_down() {
    let mut world = World::running(2, 0);
    world.observed.pods.get_mut(&hot(0)).unwrap().stage = Stage::Starting;
    assert_eq!(world.pass(), ["apply PodDisruptionBudget logs"]);
    assert_eq!(world.summary(), (1, Some(Status::Red), Phase::Degraded));

    world.delete_pod(hot(0));
    world.pass();
    assert_eq!(world.liveness("logs-0"), [Liveness::Down(0)]);
}

#[test]
fn a_member_whose_volume_is_deleted_is_gone_and_its_copies_are_made_anew() {
    let mut world = World::running(3, 1);
    world.delete_volume(hot(1));
    world.pass();
    assert_eq!(world.liveness("logs-1"), [Liveness::Gone]);
    world.settle();
    assert_eq!((world.summary(), world.liveness("logs-1")), (green(3), vec![Liveness::Up]));
}

#[test]
fn a_pass_is_due_when_a_copy_has_waited_long_enough_for_its_node() {
    let mut world = World::running(3, 1);
    assert_eq!(world.recheck, None);
    world.delete_pod(hot(1));
    world.run_nodes();
    world.observed.now_ms += 290_000;
    world.pass();
    assert_eq!(world.recheck, Some(std::time::Duration::from_secs(10)));
}

#[test]
fn scaling_in_drains_a_node_before_removing_it() {
    let mut world = World::running(3, 0);
    world.edit(|spec| spec.nodes = 1);
    assert_eq!(world.pass(), ["update the cluster record"]);
    assert_snapshot!(world.message(), @"scaling in to 1: 3 shard copies are still on the nodes that will go");
    world.settle();
    assert_eq!(world.summary(), green(1));

    world.observed.now_ms += LINGER_MS;
    world.settle();
    assert_eq!((world.state().cluster.members.len(), world.observed.claims.len()), (1, 3));
}

#[test]
fn a_size_that_cannot_hold_every_copy_is_held_back() {
    let mut world = World::running(3, 1);
    world.edit(|spec| spec.nodes = 1);
    world.settle();
    assert_eq!(world.summary(), (2, Some(Status::Green), Phase::Blocked));
    assert_snapshot!(world.message(), @"scaling in to 1 is held back at 2 nodes: index index-0 keeps 2 copies of a shard, each on its own node; lower its number_of_replicas, or raise spec.nodes");
}

#[test]
fn no_pod_goes_while_the_record_of_an_index_is_missing() {
    let mut world = World::running(3, 0);
    let mut catalog = (*world.state().catalog).clone();
    catalog.add("lost", IndexId(999)).unwrap();
    world.write(Key::Catalog, &catalog);
    world.edit(|spec| (spec.nodes, spec.image) = (1, Some("ostraca:2".to_owned())));
    assert!(restarts(&world.settle()).is_empty());
    assert_eq!(world.summary(), (3, Some(Status::Red), Phase::Blocked));
}

#[test]
fn a_cluster_that_is_applied_again_keeps_its_data_even_if_it_is_smaller() {
    let mut world = World::running(3, 0);
    let id = world.state().cluster.id;
    world.reapply();
    world.edit(|spec| spec.nodes = 1);
    world.settle();
    assert_eq!((world.summary(), world.state().cluster.id, world.shards().count()), (green(1), id, 5));
}

#[test]
fn a_new_image_restarts_one_pod_at_a_time_and_no_shard_goes_dark() {
    let mut world = World::running(3, 1);
    world.edit(|spec| spec.image = Some("ostraca:2".to_owned()));
    let mut steps = Vec::new();
    for _ in 0..60 {
        steps.extend(world.round());
        let cluster = &world.state().cluster;
        assert!(cluster.up().count() >= 2 && world.status().phase != Phase::Degraded);
        assert!(world.shards().all(|shard| shard.copies.iter().any(|copy| copy.in_sync && cluster.is_up(copy.node))));
    }
    assert_eq!((restarts(&steps), world.summary()), (vec!["logs-2", "logs-1", "logs-0"], green(3)));
}

#[test]
fn a_bad_image_stops_at_the_first_pod_and_the_old_spec_repairs_it() {
    let mut world = World::running(3, 1);
    world.edit(|spec| spec.image = Some(BAD_IMAGE.to_owned()));
    assert_eq!(restarts(&world.settle()), ["logs-2"]);
    assert_eq!((world.status().phase, world.condition("Ready").reason.as_str()), (Phase::Blocked, "NoImage"));

    world.edit(|spec| spec.image = None);
    assert_eq!(restarts(&world.settle()), ["logs-2"]);
    assert_eq!(world.summary(), green(3));
}

#[test]
fn the_budget_allows_no_eviction_while_a_copy_catches_up() {
    let mut world = World::running(2, 1);
    let open = world.observed.parts[&Part::DisruptionBudget].clone();
    world.delete_pod(hot(1));
    world.run_nodes();
    assert_eq!(world.pass(), ["apply PodDisruptionBudget logs"]);
    world.settle();
    assert_eq!(world.observed.parts[&Part::DisruptionBudget], open);
}

#[test]
fn status_names_the_fix_for_a_pending_pod() {
    let advice = |verdict| {
        let mut world = World::new(2);
        world.unschedulable.insert(hot(1), verdict);
        world.settle();
        assert_eq!((world.status().phase, world.condition("Ready").status.as_str()), (Phase::Blocked, "False"));
        world.message().to_owned()
    };
    let verdicts = [
        NO_FREE_HOST,
        "0/3 nodes are available: 3 Insufficient cpu.",
        "0/3 nodes are available: 3 Insufficient memory.",
        "0/3 nodes are available: 3 node(s) didn't find available persistent volumes to bind.",
        "0/3 nodes are available: 1 node(s) were unschedulable, 2 node(s) had volume node affinity conflict.",
        "0/1 nodes are available: 1 node(s) had untolerated taint(s).",
    ];
    assert_snapshot!(verdicts.map(advice).join("\n"));
}

#[test]
fn pods_that_never_fitted_do_not_hold_back_the_change_that_makes_room_for_them() {
    let mut world = World::new(2);
    world.unschedulable.insert(hot(1), NO_FREE_HOST);
    world.settle();
    world.edit(|spec| spec.anti_affinity = AntiAffinity::Preferred);
    world.unschedulable.insert(hot(1), "1 node(s) didn't satisfy existing pods anti-affinity rules");
    assert_eq!(restarts(&world.settle()), ["logs-1", "logs-0", "logs-1"]);
}

#[test]
fn correcting_the_storage_class_replaces_only_claims_that_never_had_a_volume() {
    let mut world = World::running(1, 0);
    world.edit(|spec| (spec.nodes, spec.storage.class_name) = (2, Some("fsat".to_owned())));
    world.settle();
    assert_snapshot!(world.condition("Ready").message, @r#"pod logs-1 is Pending: there is no StorageClass "fsat": set spec.storage.className to one of: standard"#);
    assert_eq!(world.condition("Progressing").reason, "StorageClassDiffers");

    world.edit(|spec| spec.storage.class_name = Some("standard".to_owned()));
    assert_eq!(restarts(&world.settle()), ["logs-1"]);
    assert_eq!(world.summary(), green(2));
}

#[test]
fn volumes_grow_without_a_restart_if_their_class_allows_it() {
    let mut world = World::running(2, 1);
    world.edit(|spec| spec.storage.size = Bytes::new("20Gi"));
    assert_eq!(world.settle(), ["delete StatefulSet logs and keep its pods", "apply StatefulSet logs"]);
    assert_eq!(world.condition("Progressing").reason, "VolumeCannotGrow");
    assert!(world.events.iter().all(|event| event.reason != "Settled"));

    world.observed.classes.get_mut("standard").unwrap().can_expand = true;
    assert_eq!(world.settle(), ["grow claim data-logs-0 to 20Gi", "grow claim data-logs-1 to 20Gi"]);
    assert_eq!(world.condition("Progressing").reason, "GrowingVolumes");

    world.observed.claims.get_mut(&hot(1)).unwrap().resize_error = Some("over quota".to_owned());
    world.settle();
    assert_snapshot!(world.message(), @"claim data-logs-1 fails to grow to 20Gi: over quota. Meanwhile, claim data-logs-0 is growing to 20Gi; if that lasts, see `kubectl describe pvc data-logs-0`");
    world.resize_volumes();
    assert_eq!((world.settle().len(), world.summary()), (0, green(2)));
}

#[test]
fn the_condition_of_another_controller_is_kept() {
    let mut world = World::running(1, 0);
    let other = Condition { type_: "Declared".to_owned(), ..world.condition("Ready").clone() };
    world.cluster.status.as_mut().unwrap().conditions.insert(1, other);
    let before = world.status().clone();
    world.pass();
    assert_eq!(*world.status(), before);
}

#[test]
fn an_object_of_someone_else_is_never_taken_over() {
    let mut world = World::new(1);
    world.observed.foreign.push("Service logs".to_owned());
    assert_eq!(world.settle(), ["create the cluster record"]);
    assert_snapshot!(world.message(), @"the Service logs belongs to something else: delete it, or give this cluster another name");
}
