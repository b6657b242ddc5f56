//! Jobs that are interrupted, and repositories that are damaged.

use std::fs;

use serde_json::json;

use super::{Shelf, describe, documents, last_restore, prefixed, register_slow, restore, take};
use crate::harness::{Node, wait_until};

/// Has the snapshot `first`, and a document in `pots` that it lacks.
fn with_a_snapshot(shelf: &Shelf) -> Node {
    let node = shelf.node();
    register_slow(&node);
    node.load("pots", [(1, json!({"n": 1}))]);
    take(&node, "first");
    node.load("pots", [(2, json!({"n": 2}))]);
    node
}

fn begin_slowly(node: &Node, name: &str) {
    assert_eq!(node.put(&format!("/_snapshot/slow/{name}"), json!({})).ok(), json!({"accepted": true}));
    wait_until("it uploads", || describe(node, &format!("{name}/_status"))["shards_stats"]["started"] == 1);
}

fn copies_on(node: &Node) -> usize {
    fs::read_dir(node.data_dir().join("shards")).unwrap().count()
}

#[test]
fn a_snapshot_that_is_interrupted_fails_and_harms_no_other() {
    let shelf = Shelf::new();
    let mut node = with_a_snapshot(&shelf);
    begin_slowly(&node, "cut");
    let status = describe(&node, "_status");
    let counts =
        ["processed", "incremental", "total"].map(|part| status["stats"][part]["file_count"].as_u64().unwrap());
    assert_eq!((&status["state"], counts), (&json!("STARTED"), [0, 1, 2]));
    assert_eq!(describe(&node, "_current")["state"], "IN_PROGRESS");
    node.kill();
    node.restart();

    let cut = describe(&node, "cut");
    assert!(cut["state"] == "FAILED" && cut["reason"].as_str().unwrap().contains("interrupted"), "{cut}");
    assert!(restore(&node, "cut", prefixed("cut-")).refused(500).contains("[FAILED]"));
    take(&node, "second");
    node.delete("/_snapshot/r/cut").ok();
    for (name, count) in [("first", 1), ("second", 2)] {
        restore(&node, name, prefixed(name)).ok();
        assert_eq!(documents(&node, &format!("{name}pots")).len(), count);
    }
}

#[test]
fn what_a_running_snapshot_builds_on_outlives_its_deletion() {
    let shelf = Shelf::new();
    let node = with_a_snapshot(&shelf);
    begin_slowly(&node, "running");
    node.delete("/_snapshot/r/first").ok();
    assert_eq!(shelf.files("/segments/").len(), 1);
    node.delete("/_snapshot/r/running").ok();
    wait_until("nothing is left", || shelf.files("/snapshots/").is_empty());
    node.get("/_snapshot/r/running").refused(404);
}

#[test]
fn an_index_that_is_deleted_meanwhile_makes_a_snapshot_partial() {
    let shelf = Shelf::new();
    let node = with_a_snapshot(&shelf);
    node.create_index("tiles", 1, 0);
    begin_slowly(&node, "some");
    node.delete("/pots").ok();
    wait_until("it ends", || describe(&node, "some")["state"] == "PARTIAL");
    let some = describe(&node, "some");
    assert_eq!((&some["failures"][0]["index"], &some["shards"]["successful"]), (&json!("pots"), &json!(1)));
    node.delete("/tiles").ok();
    assert!(restore(&node, "some", json!({})).refused(500).contains("[pots] wasn't fully snapshotted"));
    assert_eq!(restore(&node, "some", json!({"indices": "-pots"})).ok()["snapshot"]["indices"], json!(["tiles"]));
}

#[test]
fn a_stream_or_an_alias_that_lacks_an_index_does_not_pass_for_whole() {
    let shelf = Shelf::new();
    let node = shelf.node();
    register_slow(&node);
    node.post("/logs-dig-north/_doc", json!({"@timestamp": "2030-01-01"})).ok();
    node.put("/logs-dig-north/_alias/digs", json!({})).ok();
    let rolled = node.post("/logs-dig-north/_rollover", json!({})).ok();
    let [old, new] = ["old_index", "new_index"].map(|key| rolled[key].as_str().unwrap());
    begin_slowly(&node, "some");
    node.delete(&format!("/{old}")).ok();
    wait_until("it ends", || describe(&node, "some")["state"] == "PARTIAL");
    node.delete("/_data_stream/logs-dig-north").ok();

    for indices in ["logs-dig-north", "logs-*", "digs"] {
        let error = restore(&node, "some", json!({"indices": indices})).refused(500);
        assert!(error.contains(&format!("[{old}] wasn't fully snapshotted")), "{indices}: {error}");
    }
    let restored = restore(&node, "some", json!({"indices": format!("logs-*,-{old}")})).ok();
    assert_eq!(restored["snapshot"]["indices"], json!([new]));
    node.get("/_data_stream/logs-dig-north").ok();
}

#[test]
fn a_restore_from_damaged_files_leaves_nothing() {
    let shelf = Shelf::new();
    let old = with_a_snapshot(&shelf);
    old.load("tiles", [(1, json!({}))]);
    old.put("/_ingest/pipeline/stamp", json!({"processors": []})).ok();
    old.delete("/_snapshot/r/first").ok();
    take(&old, "s");

    let new = shelf.node();
    for file in shelf.files("/snapshots/") {
        let whole = fs::read(&file).unwrap();
        let mut flipped = whole.clone();
        flipped[whole.len() * 3 / 4] ^= 1;
        fs::write(&file, flipped).unwrap();
        let error = restore(&new, "s", json!({"include_global_state": true})).refused(500);
        assert!(error.contains("fails its checksum"), "{file:?}: {error}");
        fs::remove_file(&file).unwrap();
        assert!(restore(&new, "s", json!({})).refused(500).contains("is missing"));
        fs::write(&file, whole).unwrap();
    }
    assert_eq!((new.get("/_all").ok(), new.get("/_ingest/pipeline").status), (json!({}), 404));
    wait_until("the files are deleted", || copies_on(&new) == 0);
    restore(&new, "s", json!({})).ok();
    assert_eq!(documents(&new, "pots"), documents(&old, "pots"));
}

#[test]
fn a_restore_that_is_interrupted_leaves_nothing_and_frees_its_names() {
    let shelf = Shelf::new();
    let mut node = with_a_snapshot(&shelf);
    node.delete("/pots").ok();
    wait_until("the files are deleted", || copies_on(&node) == 0);
    node.post("/_snapshot/slow/first/_restore", json!({})).ok();
    wait_until("the restore has made a directory", || copies_on(&node) == 1);
    assert_eq!(last_restore(&node)["state"], "IN_PROGRESS");
    node.get("/pots").refused(404);
    assert!(node.put("/pots/_doc/9", json!({})).refused(503).contains("is being restored"));
    node.kill();
    node.restart();

    wait_until("it is given up", || last_restore(&node)["state"] == "FAILED");
    wait_until("the files are deleted", || copies_on(&node) == 0);
    restore(&node, "first", json!({})).ok();
    let done = last_restore(&node);
    assert!(done["state"] == "SUCCESS" && done["recovered_in_bytes"].as_u64() > Some(0), "{done}");
    assert_eq!(documents(&node, "pots").len(), 1);
}
