//! What comes back from a snapshot.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Shelf, describe, documents, prefixed, restore, take, take_while_counting, verify_counted};
use crate::harness::{Ledger, noise};

#[test]
fn another_cluster_gets_the_documents_and_all_that_is_around_them() {
    let shelf = Shelf::new();
    let old = shelf.node();
    let analysis = json!({"analyzer": {"stems": {"tokenizer": "standard", "filter": ["porter_stem"]}}});
    let pots = json!({
        "settings": {"number_of_shards": 3, "analysis": analysis, "default_pipeline": "stamp"},
        "mappings": {"properties": {"note": {"type": "text", "analyzer": "stems"}, "lids": {"type": "nested"}}},
        "aliases": {"small": {"filter": {"range": {"size": {"lt": 5}}}}},
    });
    let defined = [
        ("/_ingest/pipeline/stamp", json!({"processors": [{"set": {"field": "seen", "value": true}}]})),
        (
            "/_ilm/policy/year",
            json!({"policy": {"phases": {"delete": {"min_age": "365d", "actions": {"delete": {}}}}}}),
        ),
        ("/_component_template/base", json!({"template": {"settings": {"index.lifecycle.name": "year"}}})),
        ("/_index_template/digs", json!({"index_patterns": ["*digs"], "data_stream": {}, "composed_of": ["base"]})),
        ("/_template/old", json!({"index_patterns": ["old-*"]})),
        ("/pots", pots),
    ];
    defined.iter().for_each(|(path, body)| drop(old.put(path, body.clone()).ok()));
    old.load("pots", (0..20).map(|size| (size, json!({"size": size, "note": "painted", "lids": [{"n": size}]}))));
    old.put("/pots/_doc/3", json!({"size": 3})).ok();
    old.delete("/pots/_doc/4").ok();
    for _ in 0..2 {
        old.post("/digs/_doc", json!({"@timestamp": 1})).ok();
        old.post("/digs/_rollover", json!({})).ok();
    }
    old.load("shut", [(1, json!({}))]);
    old.send("POST", "/shut/_close", "").ok();
    assert_eq!(take(&old, "s")["data_streams"], json!(["digs"]));

    let new = shelf.node();
    assert!(restore(&new, "s", json!({})).refused(500).contains("[digs] would no longer match a template"));
    let restored = restore(&new, "s", json!({"include_global_state": true})).ok();
    assert_eq!(restored["snapshot"]["shards"], json!({"total": 7, "failed": 0, "successful": 7}));
    for path in defined.iter().map(|(path, _)| *path).chain(["/_data_stream/digs"]) {
        let path = format!("{path}?filter_path=-**.uuid,-**.index_uuid,-**.modified_date");
        assert_eq!(new.get(&path).ok(), old.get(&path).ok());
    }
    ["pots", "digs"].into_iter().for_each(|index| assert_eq!(documents(&new, index), documents(&old, index)));
    assert_eq!(new.count("small", json!({"match": {"note": "painting"}})), 3);
    assert_eq!(new.count("pots", json!({"nested": {"path": "lids", "query": {"term": {"lids.n": 7}}}})), 1);
    assert_eq!(documents(&new, "shut").len(), 1);

    let mut renamed = prefixed("old-");
    (renamed["indices"], renamed["index_settings"]) = ("digs".into(), json!({"refresh_interval": "7s"}));
    renamed["ignore_index_settings"] = "index.lifecycle.*".into();
    restore(&new, "s", renamed).ok();
    assert_eq!(documents(&new, "old-digs"), documents(&old, "digs"));
    let settings = new.get("/old-digs/_settings").ok().to_string();
    assert!(settings.contains(".ds-old-digs-") && settings.contains("7s") && !settings.contains("year"), "{settings}");
    new.post("/old-digs/_rollover", json!({})).ok();
    new.post("/old-digs/_doc?refresh", json!({"@timestamp": 2})).ok();
    assert_eq!((documents(&new, "old-digs").len(), documents(&new, "digs").len()), (3, 2));
}

#[test]
fn a_snapshot_under_load_has_the_writes_up_to_some_moment_after_it_began() {
    let shelf = Shelf::new();
    let node = shelf.node();
    node.put("/counted", json!({"settings": {"refresh_interval": -1}})).ok();
    let acknowledged = take_while_counting(&node, &node, "s");
    assert_eq!(node.count("counted", json!({"match_all": {}})), 0, "a snapshot is no refresh");
    restore(&node, "s", prefixed("old-")).ok();
    let count = verify_counted(&node, "old-counted", acknowledged);
    assert_eq!(node.count("old-counted", json!({"range": {"number": {"lt": count}}})), count, "there is a gap");
}

#[test]
fn a_restored_index_takes_writes_and_keeps_them_through_a_crash() {
    let shelf = Shelf::new();
    let (old, mut ledger) = (shelf.node(), Ledger::new("pots"));
    // The mapping's first version after the restore has the number of the last one before it.
    old.put("/plain", json!({"mappings": {"properties": {"n": {"type": "long"}}}})).ok();
    old.load("plain", [(1, json!({"n": 1}))]);
    old.create_index("pots", 2, 0);
    ledger.write_during(&[old.client()], |progress| progress.await_bulks(20));
    old.put("/plain/_mapping", json!({"properties": {"m": {"type": "long"}}})).ok();
    take(&old, "s");

    let mut new = shelf.node();
    restore(&new, "s", json!({})).ok();
    ledger.verify(&new);
    let found = new.get("/plain/_doc/1").ok();
    let condition = format!("if_seq_no={}&if_primary_term={}", found["_seq_no"], found["_primary_term"]);
    let written = new.put(&format!("/plain/_doc/1?{condition}"), json!({"m": 2})).ok();
    assert_eq!((&written["_version"], &written["_seq_no"]), (&json!(2), &json!(1)));
    assert!(written["_primary_term"].as_u64() > found["_primary_term"].as_u64());
    assert_eq!(ledger.write_during(&[new.client()], |progress| progress.await_bulks(10)), [""; 0]);
    new.kill();
    new.restart();
    ledger.verify(&new);
    new.refresh("plain");
    assert_eq!(new.count("plain", json!({"term": {"m": 2}})), 1);
}

#[test]
fn a_snapshot_uploads_only_new_segments_also_in_a_restored_cluster() {
    let shelf = Shelf::new();
    let old = shelf.node();
    let files = |node, name: &str| {
        take(node, name);
        let stats = describe(node, &format!("{name}/_status"))["stats"].take();
        ["incremental", "total"].map(|part| stats[part]["file_count"].as_u64().unwrap())
    };
    old.load("pots", (0..100).map(|n| (n, json!({"n": n}))));
    assert_eq!([files(&old, "a"), files(&old, "b")], [[1, 1], [0, 1]]);
    old.load("pots", [(100, json!({}))]);
    assert_eq!(files(&old, "c"), [1, 2]);
    let new = shelf.node();
    restore(&new, "c", json!({})).ok();
    assert_eq!(files(&new, "d"), [0, 2]);
    assert_eq!(shelf.files("/segments/").len(), 2);
}

#[test]
fn a_segment_of_several_parts_comes_back_whole() {
    let (shelf, mut rng) = (Shelf::new(), Rng::with_seed(1));
    let node = shelf.node();
    node.put("/noise", json!({"mappings": {"dynamic": false}})).ok();
    node.load("noise", (0..18).map(|id| (id, json!({"noise": noise(&mut rng, 1 << 20)}))));
    node.send("POST", "/noise/_forcemerge?max_num_segments=1", "").ok();
    take(&node, "s");
    assert_eq!(shelf.files("/segments/").len(), 3);
    restore(&node, "s", prefixed("old-")).ok();
    assert!(documents(&node, "old-noise") == documents(&node, "noise"));
}

#[test]
fn each_snapshot_restores_its_own_moment_whatever_is_written_merged_or_deleted_later() {
    for seed in 0..2 {
        let (shelf, mut rng, mut kept) = (Shelf::new(), Rng::with_seed(seed), Vec::new());
        let node = shelf.node();
        node.create_index("pots", 2, 0);
        for step in 0..12 {
            node.load("pots", (0..10).map(|_| (rng.u8(..40), json!({"step": step}))));
            node.delete(&format!("/pots/_doc/{}", rng.u8(..40)));
            if rng.u8(..4) == 0 {
                node.send("POST", "/pots/_forcemerge?max_num_segments=1", "").ok();
            }
            take(&node, &format!("s{step}"));
            kept.push((format!("s{step}"), documents(&node, "pots")));
            if rng.bool() {
                node.delete(&format!("/_snapshot/r/{}", kept.remove(rng.usize(..kept.len())).0)).ok();
            }
        }
        assert!((2..12).contains(&kept.len()), "seed {seed} tries nothing");
        for (name, moment) in kept {
            restore(&node, &name, prefixed(&name)).ok();
            assert_eq!(documents(&node, &format!("{name}pots")), moment, "seed {seed}, {name}");
        }
        node.delete("/_snapshot/r/*").ok();
        assert_eq!(node.get("/_snapshot/r/_all").ok()["snapshots"], Value::Array(Vec::new()));
        assert_eq!(shelf.files("/snapshots/").len(), 0);
    }
}
