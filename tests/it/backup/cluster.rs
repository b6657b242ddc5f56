//! Clusters of three nodes, and a real S3 server.

use std::fs;

use serde_json::json;

use super::{Shelf, describe, documents, prefixed, register, restore, take, take_while_counting, verify_counted};
use crate::harness::{Ledger, S3, Trio, wait_until};

#[test]
#[ignore = "needs KUBECONFIG and weed"]
fn a_cluster_that_is_destroyed_comes_back_from_s3() {
    let (s3, mut ledger) = (S3::start(), Ledger::new("pots"));
    let mut repository = json!({"type": "s3", "settings": s3.settings()});
    repository["settings"]["base_path"] = "shop/two words+one".into();
    let old = Trio::with_flags(&[&s3.flag()]);
    let [first, second, _] = &old.nodes;
    first.put("/_snapshot/r", repository.clone()).ok();

    s3.give_keys("wrong", "incorrect/horse");
    let mut wrong = repository.clone();
    wrong["settings"]["client"] = "wrong".into();
    let refusal = first.put("/_snapshot/wrong", wrong).refused(500);
    assert!(refusal.contains("SignatureDoesNotMatch"), "{refusal}");

    first.create_index("pots", 3, 1);
    first.create_index("counted", 2, 1);
    let mut acknowledged = 0;
    let failures = ledger.write_during(&old.clients(), |progress| {
        progress.await_bulks(20);
        take(first, "early");
        acknowledged = take_while_counting(first, second, "busy");
        first.delete("/_snapshot/r/early").ok();
    });
    assert_eq!(failures, [""; 0]);
    take(second, "last");
    let before = ["pots", "counted"].map(|index| documents(first, index));
    let records =
        old.nodes.iter().flat_map(|node| node.files()).filter(|file| file.parent().unwrap().ends_with("state"));
    let records = records.map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned());
    for text in records
        .chain(old.nodes.iter().map(|node| node.log()))
        .chain([refusal, first.get("/_snapshot").ok().to_string()])
    {
        assert!(![S3::ACCESS_KEY, S3::SECRET_KEY, "incorrect/horse"].iter().any(|key| text.contains(key)), "{text}");
    }
    let directories = old.nodes.each_ref().map(|node| node.data_dir().to_owned());
    drop(old);
    assert!(!directories.iter().any(|directory| directory.exists()));

    let mut new = Trio::with_flags(&[&s3.flag()]);
    let node = new.nodes[0].client();
    node.put("/_snapshot/r", repository).ok();
    restore(&node, "last", json!({})).ok();
    restore(&node, "busy", prefixed("busy-")).ok();
    assert_eq!(["pots", "counted"].map(|index| documents(&node, index)), before);
    ledger.verify(&node);
    verify_counted(&node, "busy-counted", acknowledged);

    // The replicas have it too.
    new.await_green();
    let lost = new.primary_of("pots");
    new.nodes[lost].kill();
    let survivors = new.clients_but(lost);
    wait_until("the others have taken over", || survivors[0].get("/_cluster/health").body["number_of_nodes"] == 2);
    assert_eq!(ledger.write_during(&survivors, |progress| progress.await_bulks(5)), [""; 0]);
    ledger.verify(&survivors[0]);
    survivors[0].delete("/_snapshot/r/*").ok();
    assert_eq!(survivors[0].send("POST", "/_snapshot/r/_cleanup", "").ok()["results"]["deleted_blobs"], 0);
}

#[test]
#[ignore = "needs KUBECONFIG"]
fn a_snapshot_goes_on_from_the_replica_when_the_primary_dies() {
    let shelf = Shelf::new();
    let mut trio = Trio::with_flags(&[&shelf.flag()]);
    trio.nodes[0].load("pots", (0..100).map(|n| (n, json!({"n": n}))));
    trio.await_green();
    let lost = trio.primary_of("pots");
    let node = trio.clients_but(lost).remove(0);
    register(&node, "r", json!({}));
    take(&node, "trial");
    let bytes = describe(&node, "trial/_status")["stats"]["total"]["size_in_bytes"].as_u64().unwrap();
    node.delete("/_snapshot/r/trial").ok();
    register(&node, "r", json!({"max_snapshot_bytes_per_sec": format!("{}b", bytes / 4)}));

    node.put("/_snapshot/r/s", json!({})).ok();
    wait_until("it uploads", || describe(&node, "s/_status")["shards_stats"]["started"] == 1);
    trio.nodes[lost].kill();
    wait_until("it ends", || describe(&node, "s")["state"] != "IN_PROGRESS");
    assert_eq!(describe(&node, "s")["state"], "SUCCESS");
    restore(&node, "s", prefixed("old-")).ok();
    assert_eq!(documents(&node, "old-pots"), documents(&node, "pots"));
}
