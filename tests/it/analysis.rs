//! `_analyze`, and word lists in files: what an index was built with never changes, and what searches use can be
//! reloaded.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::Node;

fn index(updateable: bool, parameter: &str) -> Value {
    json!({
        "settings": {"analysis": {
            "filter": {"alike": {"type": "synonym_graph", "synonyms_path": "alike.txt", "updateable": updateable}},
            "analyzer": {"wide": {"tokenizer": "standard", "filter": ["lowercase", "alike"]}},
        }},
        "mappings": {"properties": {"name": {"type": "text", parameter: "wide"}}},
    })
}

fn node_with_synonyms(rules: &str) -> (Node, TempDir) {
    let lists = TempDir::new().unwrap();
    fs::write(lists.path().join("alike.txt"), rules).unwrap();
    (Node::with_flags(&["--analysis-dir", lists.path().to_str().unwrap()]), lists)
}

#[test]
fn a_replay_uses_the_synonyms_of_the_first_time() {
    let (mut node, lists) = node_with_synonyms("jug, ewer");
    node.put("/pots", index(false, "analyzer")).ok();
    node.put("/pots/_doc/1", json!({"name": "Jug"})).ok();
    fs::write(lists.path().join("alike.txt"), "jug, pitcher").unwrap();
    node.send("POST", "/pots/_reload_search_analyzers", "").ok();
    node.kill();
    node.restart();
    node.put("/pots/_doc/2?refresh=true", json!({"name": "Jug"})).ok();
    assert_eq!(["ewer", "pitcher"].map(|word| node.count("pots", json!({"term": {"name": word}}))), [2, 0]);
}

#[test]
fn searches_use_reloaded_synonyms_and_keep_them_if_the_next_are_broken() {
    let (mut node, lists) = node_with_synonyms("jug, ewer");
    assert!(node.put("/pots", index(true, "analyzer")).body.to_string().contains("[updateable]"));
    node.put("/pots", index(true, "search_analyzer")).ok();
    node.put("/pots/_doc/1?refresh=true", json!({"name": "Jug"})).ok();
    let found = |node: &Node| ["ewer", "water pot"].map(|text| node.count("pots", json!({"match": {"name": text}})));
    fs::write(lists.path().join("alike.txt"), "# now\njug, water pot\n").unwrap();
    assert_eq!(found(&node), [1, 0]);

    let reply = node.send("POST", "/pots/_reload_search_analyzers", "").ok();
    assert_eq!(reply["reload_details"][0]["reloaded_analyzers"], json!(["wide"]));
    assert_eq!(found(&node), [0, 1]);

    fs::write(lists.path().join("alike.txt"), "a => b => c").unwrap();
    node.send("POST", "/pots/_reload_search_analyzers", "").refused(400);
    node.kill();
    node.restart();
    assert_eq!(found(&node), [0, 1]);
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
