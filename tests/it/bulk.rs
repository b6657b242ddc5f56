//! Writes in bulk and in parallel: each stands or falls alone.

use std::collections::BTreeSet;
use std::thread;

use serde_json::{Value, json};

use crate::harness::{Node, hits, ids};

fn items(reply: &Value) -> Vec<&Value> {
    reply["items"].as_array().unwrap().iter().map(|item| &item["index"]).collect()
}

#[test]
fn a_bad_document_fails_alone_and_leaves_nothing_behind() {
    let mut node = Node::start();
    let properties = json!({"count": {"type": "byte"}, "day": {"type": "date"}, "origin": {"type": "ip"}});
    node.put("/pots", json!({"settings": {"number_of_shards": 3}, "mappings": {"properties": properties}})).ok();
    let bad = [
        (r#"{"tag":"bad","stray":1,"count":"many"}"#, "count"),
        (r#"{"tag":"bad","count":128}"#, "count"),
        (r#"{"tag":"bad","count":{"inner":1}}"#, "count"),
        (r#"{"tag":"bad","day":"2021-02-30"}"#, "day"),
        (r#"{"tag":"bad","origin":"192.0.2"}"#, "origin"),
        (r#"{"tag":"bad","count":"#, ""),
        (r#"["bad"]"#, ""),
    ];
    let sources = bad.iter().flat_map(|(source, _)| [r#"{"tag":"good","count":1}"#, source]);
    let body: String =
        sources.enumerate().map(|(id, it)| format!("{{\"index\":{{\"_id\":\"{id}\"}}}}\n{it}\n")).collect();

    let reply = node.send("POST", "/pots/_bulk", &body).ok();
    assert_eq!((&reply["errors"], items(&reply).len()), (&json!(true), 2 * bad.len()));
    for (pair, (source, field)) in items(&reply).chunks(2).zip(bad) {
        assert_eq!((&pair[0]["status"], &pair[1]["status"]), (&json!(201), &json!(400)), "{source}: {pair:?}");
        let reason = pair[1]["error"]["reason"].as_str().unwrap();
        assert!(!reason.is_empty() && reason.contains(field), "{source}: {reason}");
    }

    node.kill();
    node.restart();
    node.refresh("pots");
    assert_eq!(node.count("pots", json!({"match_all": {}})), bad.len());
    assert_eq!(node.count("pots", json!({"match": {"tag": "good"}})), bad.len());
    assert_eq!(node.get("/pots/_mapping").ok()["pots"]["mappings"]["properties"].get("stray"), None);
}

#[test]
fn a_failed_overwrite_keeps_the_old_document() {
    let node = Node::start();
    node.load("pots", [("a", json!({"count": 1}))]);
    node.put("/pots/_doc/a?refresh=true", json!({"count": "many"})).refused(400);
    assert_eq!(node.get("/pots/_doc/a").ok()["_version"], 1);
    assert_eq!(ids(hits(&node.search("pots", json!({"query": {"term": {"count": 1}}})))), ["a"]);
}

#[test]
fn generated_ids_are_distinct_and_find_their_documents() {
    let node = Node::start();
    node.create_index("pots", 4, 0);
    let body: String = (0..200).map(|n| format!("{{\"index\":{{}}}}\n{{\"n\":{n}}}\n")).collect();
    let reply = node.send("POST", "/pots/_bulk", &body).ok();
    let generated: Vec<_> = items(&reply).iter().map(|item| item["_id"].as_str().unwrap()).collect();
    assert_eq!(BTreeSet::from_iter(&generated).len(), 200);
    for (n, id) in generated.iter().enumerate() {
        assert_eq!(node.get(&format!("/pots/_doc/{id}")).ok()["_source"], json!({"n": n}));
    }
}

#[test]
fn clients_that_race_to_create_an_index_and_its_fields_all_succeed() {
    let node = Node::start();
    thread::scope(|scope| {
        for n in 0..8 {
            let client = node.client();
            scope.spawn(move || client.load("pots", [(n, json!({"shared": n, format!("own_{n}"): true}))]));
        }
    });
    assert_eq!(node.count("pots", json!({"exists": {"field": "shared"}})), 8);
    for n in 0..8 {
        assert_eq!(node.count("pots", json!({"term": {format!("own_{n}"): true}})), 1);
    }
}

#[test]
fn of_clients_that_race_to_create_one_document_exactly_one_wins() {
    let node = Node::start();
    node.create_index("pots", 1, 0);
    let mut statuses = thread::scope(|scope| {
        let racers = [(); 8].map(|()| scope.spawn(|| node.put("/pots/_create/a", json!({})).status));
        racers.map(|racer| racer.join().unwrap())
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 409, 409, 409, 409, 409, 409, 409]);
}
