//! What a node has acknowledged is still there after it stops, however it stops.

use serde_json::json;

use crate::harness::{Ledger, Node};

/// Writes, lets `stop` end the node in the middle of it, and checks what is there after a restart.
fn interrupt_writes(node: &mut Node, ledger: &mut Ledger, stop: impl FnOnce(&mut Node)) {
    let mut was_unbroken = false;
    let failures = ledger.write_during(&[node.client()], |progress| {
        progress.await_bulks(40);
        was_unbroken = progress.is_unbroken();
        stop(node);
    });
    assert!(was_unbroken, "writes failed before the stop: {failures:?}");
    node.restart();
    ledger.verify(node);
}

#[test]
fn acknowledged_writes_survive_one_kill_after_another() {
    let (mut node, mut ledger) = (Node::start(), Ledger::new("ledger"));
    node.create_index("ledger", 3, 0);
    for _ in 0..4 {
        interrupt_writes(&mut node, &mut ledger, Node::kill);
    }
}

#[test]
fn acknowledged_writes_survive_a_kill_that_follows_a_flush_or_a_merge() {
    let (mut node, mut ledger) = (Node::start(), Ledger::new("ledger"));
    for maintenance in ["_flush", "_forcemerge?max_num_segments=1", "_flush"] {
        interrupt_writes(&mut node, &mut ledger, |node| {
            node.send("POST", &format!("/ledger/{maintenance}"), "").ok();
            node.kill();
        });
    }
}

#[test]
fn sigterm_under_writes_exits_cleanly_and_keeps_them() {
    let (mut node, mut ledger) = (Node::start(), Ledger::new("ledger"));
    node.create_index("ledger", 2, 0);
    for _ in 0..2 {
        interrupt_writes(&mut node, &mut ledger, Node::terminate);
    }
}

#[test]
fn indices_settings_and_mappings_survive_a_kill() {
    let mut node = Node::start();
    node.put("/kept", json!({"mappings": {"properties": {"from": {"type": "ip"}}}})).ok();
    node.put("/kept/_doc/1", json!({"from": "192.0.2.1", "at": "2020-02-29"})).ok();
    node.put("/kept/_settings", json!({"max_result_window": 7})).ok();
    node.put("/_cluster/settings", json!({"persistent": {"search.max_open_scroll_context": 9}})).ok();
    node.put("/dropped/_doc/1", json!({})).ok();
    node.delete("/dropped").ok();
    let describe =
        |node: &Node| ["/kept/_mapping", "/kept/_settings", "/_cluster/settings"].map(|it| node.get(it).ok());
    let before = describe(&node);

    node.kill();
    node.restart();
    assert_eq!(describe(&node), before);
    assert_eq!(node.count("kept", json!({"term": {"from": "192.0.2.1"}})), 1);
    node.get("/dropped/_count").refused(404);
}

#[test]
fn an_index_that_is_made_again_does_not_get_its_old_documents_back() {
    let mut node = Node::start();
    node.load("pots", [("old", json!({"n": 1}))]);
    node.delete("/pots").ok();
    node.load("pots", [("new", json!({"n": "one"}))]);

    node.kill();
    node.restart();
    assert_eq!(node.get("/pots/_doc/old").status, 404);
    assert_eq!(node.get("/pots/_doc/new").ok()["_source"], json!({"n": "one"}));
}

#[test]
fn versions_and_sequence_numbers_go_on_after_a_restart() {
    for stop in [Node::kill, Node::terminate] {
        let mut node = Node::start();
        node.put("/pots/_doc/deleted", json!({})).ok();
        node.delete("/pots/_doc/deleted").ok();
        let last = node.put("/pots/_doc/kept", json!({})).ok();

        stop(&mut node);
        node.restart();
        let path = format!("/pots/_doc/kept?if_seq_no={}&if_primary_term={}", last["_seq_no"], last["_primary_term"]);
        let next = node.put(&path, json!({})).ok();
        assert_eq!((&next["_version"], &next["_seq_no"]), (&json!(2), &json!(3)));
        assert_eq!(node.put("/pots/_doc/deleted", json!({})).ok()["_version"], 3);
    }
}
