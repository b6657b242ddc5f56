//! Explaining a copy that has no node, and accepting the loss of a shard.

use serde_json::{Value, json};

use super::{assert_pots, create_pots, explain, follow_advice, pots, trio_with_pots};
use crate::harness::{Client, Node, Reply, Trio, wait_until};

const EXPLAIN: &str = "/_cluster/allocation/explain";

fn allocate(kind: &str, node: &str, accept: bool) -> Value {
    json!({format!("allocate_{kind}_primary"): {"index": "pots", "shard": 0, "node": node, "accept_data_loss": accept}})
}

fn reroute(client: &Client, command: Value) -> Reply {
    client.post("/_cluster/reroute", json!({"commands": [command]}))
}

/// Gives a node an empty disk, and checks that neither that nor placement ends the shard's being red.
fn lose_disk(trio: &mut Trio, victim: usize) -> Value {
    trio.nodes[victim].wipe();
    trio.nodes[victim].restart();
    let node = &trio.nodes[victim];
    wait_until("all are up", || node.get("/_cluster/health").body["number_of_nodes"] == 3);
    trio.place();
    node.put("/pots/_doc/0?timeout=1s", json!({})).refused(503);
    node.get("/pots/_search").refused(503);
    let explanation = explain(node);
    assert_eq!(json!([explanation["primary"], explanation["can_allocate"]]), json!([true, "no_valid_shard_copy"]));
    assert_eq!(explanation["unassigned_info"]["details"], "the disk of every in-sync copy is gone");
    explanation
}

#[test]
fn a_copy_is_explained_whether_or_not_it_has_a_node() {
    let node = Node::start();
    assert!(node.get(EXPLAIN).refused(400).contains("no unassigned shard copy"));
    create_pots(&node, 1);

    let replica = explain(&node);
    assert_eq!(replica, node.post(EXPLAIN, json!({"index": "pots", "shard": 0, "primary": false})).ok());
    assert_eq!(json!([replica["current_state"], replica["can_allocate"]]), json!(["unassigned", "no"]));
    assert!(replica["allocate_explanation"].as_str().unwrap().starts_with("2 copies of a shard need 2 nodes"));
    assert_eq!(replica["node_allocation_decisions"][0]["deciders"][0]["decider"], "same_shard");

    let primary = node.post(EXPLAIN, json!({"index": "pots", "shard": 0, "primary": true})).ok();
    assert_eq!(json!([primary["current_state"], primary["current_node"]["name"]]), json!(["started", "ostraca"]));

    node.post(EXPLAIN, json!({"index": "jars", "shard": 0, "primary": true})).refused(404);
    for (question, named) in [
        (json!({"index": "pots"}), "[shard]"),
        (json!({"index": "pots", "shard": 1, "primary": true}), "no shard [1]"),
        (json!({"index": "pots", "shard": 0, "primary": false, "current_node": "ostraca"}), "no replica"),
        (json!({"colour": "red"}), "colour"),
    ] {
        assert!(node.post(EXPLAIN, question).refused(400).contains(named), "{named}");
    }
}

#[test]
fn reroute_refuses_other_commands_and_a_shard_that_has_lost_nothing() {
    let node = Node::start();
    create_pots(&node, 0);
    node.load("pots", pots(0..3));
    for (command, named) in [
        (json!({"move": {"index": "pots", "shard": 0, "from_node": "a", "to_node": "b"}}), "`move`"),
        (json!({"cancel": {}}), "`cancel`"),
        (json!({"allocate_replica": {}}), "`allocate_replica`"),
        (allocate("empty", "kiln", true), "no node [kiln]"),
        (allocate("empty", "ostraca", true), "an in-sync copy is available"),
        (allocate("stale", "ostraca", true), "an in-sync copy is available"),
    ] {
        assert!(reroute(&node, command).refused(400).contains(named), "{named}");
    }
    node.send("POST", "/_cluster/reroute?retry_failed=true&metric=none", "").ok();
    assert_pots(&node, 3);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_stale_copy_takes_over_only_when_the_loss_is_accepted() {
    let mut trio = trio_with_pots(1);
    let (primary, replica) = (trio.primary_of("pots"), trio.replica_of("pots"));
    let (stale, other) = (format!("trio-{replica}"), format!("trio-{primary}"));
    trio.nodes[primary].load("pots", pots(0..30));
    trio.nodes[replica].kill();
    trio.nodes[primary].load("pots", pots(30..40));
    trio.nodes[primary].kill();
    trio.nodes[replica].restart();
    let client = trio.nodes[replica].client();
    wait_until("the shard is red", || client.get("/_cluster/health").body["status"] == "red");
    assert!(explain(&client)["allocate_explanation"].as_str().unwrap().contains("Bring that node back"));

    let explanation = lose_disk(&mut trio, primary);
    let choice = json!({"commands": [allocate("stale", &stale, true)]});
    let expected = json!([{"node_name": stale, "node_is_up": true, "operations": 30, "reroute": choice}]);
    assert_eq!(explanation["stale_copies"], expected);

    assert!(reroute(&client, allocate("stale", &stale, false)).refused(400).contains("[accept_data_loss]"));
    assert!(reroute(&client, allocate("stale", &other, true)).refused(400).contains("no usable copy"));
    let both = [allocate("empty", &other, true), allocate("stale", &stale, true)];
    client.post("/_cluster/reroute", json!({"commands": both})).refused(400);
    client.post("/_cluster/reroute?dry_run", choice).ok();
    assert_eq!(client.get("/_cluster/health").ok()["status"], "red");

    follow_advice(&client, &explanation);
    assert_pots(&client, 30);
    client.load("pots", pots(30..35));
    trio.place_until_green();
    trio.nodes[replica].kill();
    assert_pots(&trio.nodes[primary], 35);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_shard_with_no_copy_left_starts_empty_only_when_the_loss_is_accepted() {
    let mut trio = trio_with_pots(0);
    let primary = trio.primary_of("pots");
    trio.nodes[primary].load("pots", pots(0..30));
    trio.nodes[primary].kill();
    let explanation = lose_disk(&mut trio, primary);
    assert_eq!(explanation["stale_copies"], json!([]));

    let client = trio.nodes[primary].client();
    assert!(reroute(&client, allocate("empty", "trio-0", false)).refused(400).contains("[accept_data_loss]"));
    client.post("/_cluster/reroute", explanation["empty_primary"]["reroute"].clone()).ok();
    trio.await_green();
    assert_pots(&client, 0);
    client.load("pots", pots(0..5));
    trio.nodes.iter_mut().for_each(Node::kill);
    trio.restart_all();
    trio.await_green();
    assert_pots(&trio.nodes[0], 5);
}
