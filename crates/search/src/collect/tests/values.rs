//! Hits whose values are not in a column of their own: they are in nested objects, or in the mapping.

use super::*;

#[test]
fn a_nested_sort_is_the_same_with_a_filter_that_leaves_every_object() {
    let mut rng = Rng::with_seed(1);
    let coats = json!({"type": "nested", "properties": {"depth": {"type": "long"}}});
    let parts = json!({"type": "nested", "properties": {"one": {"type": "long"}, "coats": coats}});
    let shards = [TestShard::new("pots", json!({"parts": parts}), |fixture, _| {
        for n in 0..200 {
            let coat = |rng: &mut Rng| json!({"depth": Value::from_iter((0..rng.usize(..3)).map(|_| rng.i8(..)))});
            let part = |rng: &mut Rng| json!({"one": rng.i8(..), "coats": Value::from_iter((0..rng.usize(..3)).map(|_| coat(rng)))});
            let parts = Value::from_iter((0..rng.usize(..3)).map(|_| part(&mut rng)));
            fixture.index(&n.to_string(), &json!({"n": n % 3, "parts": parts}));
        }
    })];
    for (field, path) in [("parts.one", "parts"), ("parts.coats.depth", "parts.coats")] {
        for (mode, order) in [("min", "asc"), ("max", "desc"), ("sum", "desc"), ("avg", "asc"), ("median", "asc")] {
            let hits = |nested: Value| {
                let sort = json!({field: {"mode": mode, "order": order, "nested": nested}});
                page(&shards, &json!({"query": {"terms": {"n": [1, 2]}}, "size": 200, "sort": sort}), None)
                    .unwrap()
                    .hits
            };
            let filtered = hits(json!({"path": path, "filter": {"match_all": {}}}));
            assert!(filtered[0]["sort"] != filtered[50]["sort"]);
            assert_eq!(hits(json!({"path": path})), filtered, "{field} {mode}");
        }
    }
}

/// Its first two documents were written before its constant was known.
fn in_kiln(name: &str) -> TestShard {
    TestShard::new(name, json!({"kiln": {"type": "constant_keyword"}}), |fixture, _| {
        fixture.index(&format!("{name}0"), &json!({}));
        fixture.refresh();
        fixture.index(&format!("{name}1"), &json!({}));
        fixture.index(&format!("{name}2"), &json!({"kiln": name}));
    })
}

#[test]
fn a_constant_holds_for_the_documents_from_before_it_was_known() {
    let shards = ["west", "east"].map(in_kiln);
    let search = |body: Value| page(&shards, &body, None).unwrap();
    for query in [
        json!({"term": {"kiln": "east"}}),
        json!({"terms": {"kiln": ["east", "north"]}}),
        json!({"match": {"kiln": "east"}}),
        json!({"match_phrase": {"kiln": "east"}}),
        json!({"query_string": {"query": "east"}}),
        json!({"wildcard": {"kiln": "*ast"}}),
        json!({"fuzzy": {"kiln": "eash"}}),
        json!({"range": {"kiln": {"lt": "f"}}}),
        json!({"bool": {"must": {"exists": {"field": "kiln"}}, "must_not": {"prefix": {"kiln": "w"}}}}),
    ] {
        assert_eq!(search(json!({"query": query})).ids(), ["east0", "east1", "east2"], "{query}");
    }
    let sorted = search(json!({"sort": "kiln", "size": 4, "fields": ["kiln"]}));
    assert_eq!(sorted.ids(), ["east0", "east1", "east2", "west0"]);
    assert_eq!([&sorted.hits[0]["sort"], &sorted.hits[0]["fields"]["kiln"]], [&json!(["east"]); 2]);
    assert_eq!(search(json!({"collapse": {"field": "kiln"}})).ids(), ["west0", "east0"]);
}
