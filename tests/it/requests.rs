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
fn analysis_names_the_kind_of_each_token_and_goes_on_across_texts() {
    let node = Node::start();
    node.put("/pots", json!({})).ok();
    let reply = node.post("/pots/_analyze", json!({"text": ["🚲 3.5", "Jug 東のホテル 서울 々"]})).ok();
    let tokens = reply["tokens"].as_array().unwrap().iter();
    let tokens: Vec<_> = tokens.map(|token| json!([token["type"], token["start_offset"], token["position"]])).collect();
    let expected = json!([
        ["<EMOJI>", 0, 0],
        ["<NUM>", 3, 1],
        ["<ALPHANUM>", 7, 102],
        ["<IDEOGRAPHIC>", 11, 103],
        ["<HIRAGANA>", 12, 104],
        ["<KATAKANA>", 13, 105],
        ["<HANGUL>", 17, 106],
        ["<ALPHANUM>", 20, 107],
    ]);
    assert_eq!(json!(tokens), expected);
}

/// Elasticsearch's clients rely on this. OpenSearch gives an empty list.
#[test]
fn the_name_of_an_index_is_not_found_among_the_data_streams() {
    let node = Node::start();
    node.create_index("pots", 1, 0);
    node.get("/_data_stream/pots?expand_wildcards=all").refused(404);
}

/// As in Elasticsearch 8. OpenSearch shows neither.
#[test]
fn a_hit_shows_its_index_and_version_as_fields() {
    let node = Node::start();
    for colour in ["red", "blue"] {
        node.put("/pots/_doc/1?refresh", json!({"colour": colour})).ok();
    }
    let reply = node.send("POST", "/pots/_search", r#"{"fields": ["_index", "_version"]}"#).ok();
    assert_eq!(reply["hits"]["hits"][0]["fields"], json!({"_index": ["pots"], "_version": [2]}));
}
