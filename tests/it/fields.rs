//! What `fields` shows of a hit beyond its mapped values.

use serde_json::json;

use crate::harness::Node;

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

#[test]
fn fields_shows_what_is_not_mapped_on_request() {
    let node = Node::start();
    node.put("/pots", json!({"mappings": {"dynamic": false, "properties": {"n": {"type": "long"}}}})).ok();
    node.put("/pots/_doc/1?refresh=true", json!({"n": "1", "o": [{"a": "2"}, {"a": 3, "b": null}]})).ok();
    let reply = node.search("pots", json!({"fields": [{"field": "*", "include_unmapped": true}]}));
    assert_eq!(reply["hits"]["hits"][0]["fields"], json!({"n": [1], "o.a": ["2", 3]}));
}
