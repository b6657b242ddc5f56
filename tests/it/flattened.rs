//! OpenSearch has no `flattened` type to record, so a key of one is held against a keyword with the same values.

use serde_json::{Value, json};

use crate::harness::Node;

/// The same labels twice: flattened under `flat`, and as keywords under `plain`.
fn node_with_labels() -> Node {
    let node = Node::start();
    let keywords = json!([{"all": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}]);
    let mappings = json!({"dynamic_templates": keywords, "properties": {"flat": {"type": "flattened"}}});
    node.put("/pots", json!({"settings": {"number_of_shards": 2}, "mappings": mappings})).ok();
    let mut random = fastrand::Rng::with_seed(1);
    for batch in 0..3 {
        let documents = (0..20).map(|n| {
            let mut values =
                || Vec::from_iter((0..random.usize(..3)).map(|_| ["", "a", "ab", "b", "c"][random.usize(..5)]));
            let labels = json!({"j": values(), "k": values(), "kk": values(), "l": {"m": values()}});
            (batch * 20 + n, json!({"flat": labels, "plain": labels}))
        });
        node.load("pots", documents);
        node.refresh("pots");
    }
    node
}

#[test]
fn a_key_answers_as_a_keyword_does() {
    let node = node_with_labels();
    let queries = [
        json!({"match_all": {}}),
        json!({"term": {"@": "a"}}),
        json!({"term": {"@": {"value": "AB", "case_insensitive": true}}}),
        json!({"terms": {"@": ["", "c"]}}),
        json!({"match": {"@": "b"}}),
        json!({"prefix": {"@": "a"}}),
        json!({"range": {"@": {"gt": "a"}}}),
        json!({"range": {"@": {"lte": "ab"}}}),
        json!({"exists": {"field": "@"}}),
        json!({"query_string": {"query": "@:a* AND NOT @:ab"}}),
        json!({"query_string": {"query": "@:*"}}),
        json!({"multi_match": {"query": "c", "fields": ["@"]}}),
    ];
    for (query, key) in queries.iter().flat_map(|query| ["k", "l.m"].map(|key| (query, key))) {
        let aggregations = json!({
            "all": {"terms": {"field": "@", "min_doc_count": 0, "missing": "aa"}},
            "some": {"terms": {"field": "@", "include": "a.*"}},
            "pages": {"composite": {"sources": [{"v": {"terms": {"field": "@"}}}], "after": {"v": "a"}}},
            "distinct": {"cardinality": {"field": "@"}},
            "count": {"value_count": {"field": "@"}},
            "none": {"missing": {"field": "@"}},
        });
        let request = json!({"query": query, "aggs": aggregations, "size": 60, "sort": ["_id"], "_source": false});
        let [flat, plain] = ["flat", "plain"].map(|object| {
            let name = format!("{object}.{key}");
            ["fields", "docvalue_fields"].map(|option| {
                let mut request = request.clone();
                request[option] = json!(["@"]);
                let reply = node.send("POST", "/pots/_search", &request.to_string().replace('@', &name)).ok();
                assert_ne!(reply["hits"]["total"]["value"], 0, "{query}");
                json!([reply["hits"], reply["aggregations"]]).to_string().replace(&name, "@")
            })
        });
        assert_eq!(flat, plain, "{query} on {key}");
    }
}

#[test]
fn the_field_holds_the_values_of_all_keys_and_maps_none() {
    let node = Node::start();
    let mappings = json!({"properties": {"flat": {"type": "flattened", "depth_limit": 2}}});
    node.put("/pots", json!({"mappings": mappings})).ok();
    let labels = json!({"a": 1.50, "b": [{"c": true}, null]});
    node.put("/pots/_doc/1?refresh=true", json!({"flat": labels, "flat.d": "x"})).ok();
    for unfit in [json!("text"), json!({"a": {"b": {"c": 1}}}), json!({"a\0b": 1})] {
        node.put("/pots/_doc/2", json!({"flat": unfit})).refused(400);
    }
    let terms = [("flat", "true"), ("flat.b.c", "true"), ("flat.a", "true"), ("flat.d", "x")];
    assert_eq!(terms.map(|(name, value)| node.count("pots", json!({"term": {name: value}}))), [1, 1, 0, 1]);
    assert_eq!(node.get("/pots/_mapping").ok()["pots"]["mappings"], mappings);
    let fields: &Value = &node.search("pots", json!({"fields": ["*"]}))["hits"]["hits"][0]["fields"];
    assert_eq!(*fields, json!({"flat": [labels, {"d": "x"}]}));
    node.post("/pots/_search", json!({"sort": ["flat.a"]})).refused(400);
}
