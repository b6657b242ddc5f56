//! Requests as people write them by hand.

use std::io::{Read, Write};

use serde_json::json;

use crate::harness::Node;

#[test]
fn a_url_may_hold_a_comparison_unescaped() {
    let node = Node::start();
    let mut stream = node.connect();
    write!(stream, "GET /_cluster/health?wait_for_nodes=>=1 HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
        .unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with("HTTP/1.1 200") && reply.contains(r#""number_of_nodes":1"#), "{reply}");
}

#[test]
fn a_key_that_is_repeated_is_refused_and_deletes_nothing() {
    let node = Node::start();
    node.load("pots", (0..4).map(|n| (n, json!({"n": n}))));
    node.refresh("pots");
    let body = r#"{"query": {"bool": {"must": {"term": {"n": 1}}, "must": {"exists": {"field": "n"}}}}}"#;
    for path in ["/pots/_search", "/pots/_count", "/pots/_delete_by_query?refresh"] {
        assert!(node.send("POST", path, body).refused(400).contains("duplicate field [must]"));
    }
    assert_eq!(node.count("pots", json!({"match_all": {}})), 4);
}

#[test]
fn a_pattern_that_excludes_a_hidden_index_keeps_it_from_a_deletion() {
    let node = Node::start();
    for name in [".a-keep", ".a-drop"] {
        node.put(&format!("/{name}"), json!({"settings": {"hidden": true}})).ok();
    }
    node.delete("/.a-*,-*keep").ok();
    assert_eq!(["/.a-keep", "/.a-drop"].map(|path| node.get(path).status), [200, 404]);
}

#[test]
fn a_type_in_a_path_means_nothing_and_no_api_is_taken_for_one() {
    let node = Node::start();
    node.post("/system/events", json!({"n": 1})).ok();
    node.put("/system/events/two", json!({"n": 2})).ok();
    assert_eq!(node.get("/system/_source/two").ok(), json!({"n": 2}));
    for (method, path) in
        [("POST", "/system/_shrunk"), ("POST", "/system/events/_search"), ("POST", "/_x/y"), ("PUT", "/system/events")]
    {
        assert!(node.send(method, path, "{}").refused(400).contains("no handler"), "{path}");
    }
    node.refresh("system");
    assert_eq!(node.count("system", json!({"match_all": {}})), 2);
}
