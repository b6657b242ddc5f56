//! Updates, where Ostraca promises more than Elasticsearch does.

use std::thread;

use serde_json::{Value, json};

use crate::harness::Node;

fn update_lines(updates: impl IntoIterator<Item = (impl ToString, Value)>) -> String {
    let lines = |(id, body): (String, Value)| format!("{}\n{body}\n", json!({"update": {"_id": id}}));
    updates.into_iter().map(|(id, body)| lines((id.to_string(), body))).collect()
}

#[test]
fn clients_that_race_to_update_the_same_documents_all_succeed_and_lose_nothing() {
    let node = Node::start();
    node.put("/pots", json!({"mappings": {"dynamic": false}})).ok();
    thread::scope(|scope| {
        for racer in 0..6 {
            let client = node.client();
            scope.spawn(move || {
                for round in 0..5 {
                    let body =
                        json!({"doc": {format!("by_{racer}"): {round.to_string(): true}}, "doc_as_upsert": true});
                    let bulk = update_lines((0..20).map(|id| (id, body.clone())));
                    assert_eq!(client.send("POST", "/pots/_bulk", &bulk).ok()["errors"], false);
                }
            });
        }
    });
    let rounds = Value::from_iter((0..5).map(|round| (round.to_string(), true)));
    let expected = Value::from_iter((0..6).map(|racer| (format!("by_{racer}"), rounds.clone())));
    for id in 0..20 {
        let found = node.get(&format!("/pots/_doc/{id}")).ok();
        assert_eq!((&found["_version"], &found["_source"]), (&json!(30), &expected));
    }
}

#[test]
fn short_updates_of_long_documents_keep_their_order_and_survive_a_crash() {
    let mut node = Node::start();
    node.put("/pots", json!({"mappings": {"dynamic": false}})).ok();
    let glaze = "x".repeat(100_000);
    node.load("pots", (0..7).map(|id| (id, json!({"glaze": glaze}))));
    let bulk = update_lines((0..21).map(|n| (n % 7, json!({"doc": {"n": n}, "_source": "n"}))));
    let reply = node.send("POST", "/pots/_bulk", &bulk).ok();
    for n in 0..21 {
        let item = &reply["items"][n]["update"];
        assert_eq!((&item["_version"], &item["get"]["_source"]), (&json!(2 + n / 7), &json!({"n": n})));
    }
    node.kill();
    node.restart();
    assert_eq!(node.get("/pots/_source/6").ok(), json!({"glaze": glaze, "n": 20}));
}

#[test]
fn a_counter_counts_every_update_although_clients_race() {
    let node = Node::start();
    let increment = json!({"script": "ctx._source.n += 1", "upsert": {"n": 1}});
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..10).for_each(|_| drop(node.post("/pots/_update/a", increment.clone()).ok())));
        }
    });
    assert_eq!(node.get("/pots/_source/a").ok(), json!({"n": 80}));
}
