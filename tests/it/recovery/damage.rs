//! A byte that flips on the disk.

use std::fs;
use std::os::unix::fs::FileExt;

use serde_json::json;

use super::{assert_pots, create_pots, explain, flush, follow_advice, pots, trio_with_pots};
use crate::harness::{Client, Node, wait_until};

/// Flips a bit near the end of the largest file in a node's directories of this name. In a log that is in the last
/// batch, where damage looks most like a write that a crash has torn.
fn damage(node: &Node, directory: &str) {
    let files = node.files().into_iter().filter(|file| file.parent().unwrap().ends_with(directory));
    let file = files.max_by_key(|file| file.metadata().unwrap().len()).unwrap();
    let bytes = fs::read(&file).unwrap();
    let at = bytes.len() - 500;
    fs::File::options().write(true).open(file).unwrap().write_all_at(&[bytes[at] ^ 4], at as u64).unwrap();
}

/// Leaves 100 pots in a segment, and 100 more only in the log.
fn fill(client: &Client) {
    client.load("pots", pots(0..100));
    flush(client, "pots");
    (100..200).step_by(20).for_each(|start| client.load("pots", pots(start..start + 20)));
}

#[test]
fn a_damaged_only_copy_is_never_served_and_is_kept_until_the_loss_is_accepted() {
    for directory in ["segments", "log"] {
        let mut node = Node::start();
        create_pots(&node, 0);
        fill(&node);
        node.kill();
        damage(&node, directory);
        node.restart();
        wait_until("the shard is red", || node.get("/_cluster/health").body["status"] == "red");
        node.get("/pots/_search").refused(503);
        node.put("/pots/_doc/0?timeout=100ms", json!({})).refused(503);

        let explanation = explain(&node);
        assert_eq!(explanation["unassigned_info"]["reason"], "ALLOCATION_FAILED");
        assert!(explanation["allocate_explanation"].as_str().unwrap().contains("fails its checksum"), "{explanation}");
        assert!(node.files().iter().any(|file| file.parent().unwrap().ends_with("segments")));
        follow_advice(&node, &explanation);
        node.load("pots", pots(0..3));
        assert_pots(&node, 3);
    }
}

#[test]
fn a_running_node_finds_damage_that_nothing_has_read() {
    let (sound, damaged) = (Node::start(), Node::start());
    for node in [&sound, &damaged] {
        // So slow that a segment takes several steps.
        node.put("/_cluster/settings", json!({"persistent": {"indices.scrub.max_bytes_per_sec": "4kb"}})).ok();
        create_pots(node, 0);
        fill(node);
    }
    damage(&damaged, "segments");
    wait_until("the shard is red", || damaged.get("/_cluster/health").body["status"] == "red");
    damaged.get("/pots/_search").refused(503);
    assert!(explain(&damaged)["allocate_explanation"].as_str().unwrap().contains("fails its checksum"));
    assert_pots(&sound, 200);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_damaged_copy_is_never_served_and_is_replaced_from_the_other() {
    for (directory, of_primary) in [("segments", true), ("log", true), ("segments", false), ("log", false)] {
        let mut trio = trio_with_pots(1);
        fill(&trio.nodes[0]);
        let (primary, replica) = (trio.primary_of("pots"), trio.replica_of("pots"));
        let (damaged, sound) = if of_primary { (primary, replica) } else { (replica, primary) };
        // With every node dead at once, the damaged copy is still in sync when it starts.
        trio.nodes.iter_mut().for_each(Node::kill);
        damage(&trio.nodes[damaged], directory);
        trio.restart_all();

        wait_until("the damage is found", || trio.nodes[damaged].log().contains("fails its checksum"));
        trio.nodes.iter().cycle().take(6).for_each(|node| assert_pots(node, 200));
        wait_until("the damaged copy is given up", || {
            let state = trio.stored_state().unwrap();
            state.index_named("pots").unwrap().shards[0].copies.len() == 1
        });
        trio.place_until_green();
        trio.nodes[sound].kill();
        assert_pots(&trio.nodes[damaged], 200);
    }
}
