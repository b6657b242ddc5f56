//! What the naive model leaves out: field types, exact scores, limits and refusals.

use serde_json::{Value, json};

use super::Index;

fn pots() -> Index {
    let mappings = json!({ "properties": {
        "text": { "type": "text" }, "flat": { "type": "text", "norms": false }, "memo": { "type": "text", "index": false },
        "clay": { "type": "keyword" }, "cm": { "type": "integer" }, "kg": { "type": "float" }, "addr": { "type": "ip" },
    } });
    let first = [
        json!({ "text": "a b a b a", "flat": "a a b", "memo": "x", "clay": "Grey Marl", "cm": 1, "kg": 0.1,
                "fired": true, "at": "2024-02-29T23:59:59.999Z", "addr": "10.0.0.9", "lid": { "cm": 2 } }),
        json!({ "text": "b c", "flat": "b", "clay": "red", "cm": [2, 9], "kg": 0.2, "fired": false,
                "at": "2024-03-01T00:00:00Z", "addr": "10.0.1.1" }),
    ];
    Index::new(mappings, &[&first, &[json!({ "text": "", "fired": true, "addr": "2001:db8::5", "late": "x y" })]])
}

#[test]
fn values_are_read_by_the_type_of_their_field() {
    let index = pots();
    for (query, ids) in [
        (json!({ "term": { "cm": "9" } }), &[1][..]),
        (json!({ "term": { "cm": 1.5 } }), &[]),
        (json!({ "term": { "kg": 0.1 } }), &[0]),
        (json!({ "term": { "at": "2024-02-29" } }), &[0]),
        (json!({ "term": { "fired": "false" } }), &[1]),
        (json!({ "term": { "text": "B" } }), &[]),
        (json!({ "terms": { "addr": ["2001:DB8::5", "10.0.0.0/24"] } }), &[0, 2]),
        (json!({ "terms": { "_id": [2, "0", "7"] } }), &[0, 2]),
        (json!({ "ids": { "values": ["1", "1"] } }), &[1]),
        (json!({ "term": { "_index": "po*" } }), &[0, 1, 2]),
        (json!({ "term": { "_index": "pans" } }), &[]),
        (json!({ "term": { "_routing": "r" } }), &[]),
        (json!({ "range": { "cm": { "gt": 2, "lt": 9 } } }), &[]),
        (json!({ "range": { "cm": { "from": 1, "include_lower": false } } }), &[1]),
        (json!({ "range": { "kg": { "lte": 0.1 } } }), &[0]),
        (json!({ "range": { "at": { "lt": "now/d" } } }), &[0]),
        (json!({ "range": { "at": { "gte": "1.3.2024", "format": "d.M.yyyy", "time_zone": "+01:00" } } }), &[0, 1]),
        (json!({ "range": { "addr": { "gt": "10.0.0.9", "lte": "255.255.255.255" } } }), &[1]),
        (json!({ "range": { "text": { "gt": "b" } } }), &[1]),
        (json!({ "range": { "fired": { "gt": false } } }), &[0, 2]),
        (json!({ "exists": { "field": "text" } }), &[0, 1, 2]),
        (json!({ "exists": { "field": "late" } }), &[2]),
        (json!({ "exists": { "field": "lid" } }), &[0]),
        (json!({ "exists": { "field": "l*" } }), &[0, 2]),
        (json!({ "match": { "clay": "Grey Marl" } }), &[0]),
        (json!({ "match": { "clay": { "query": "Red clay", "analyzer": "standard" } } }), &[1]),
        (json!({ "match": { "cm": { "query": "few", "lenient": true } } }), &[]),
        (json!({ "match": { "text": { "query": "C, b", "operator": "AND" } } }), &[1]),
        (json!({ "match": { "text": { "query": "?", "zero_terms_query": "all" } } }), &[0, 1, 2]),
        (json!({ "match_phrase": { "late": "x y" } }), &[2]),
        (json!({ "match_phrase": { "text": { "query": "c b", "slop": 1 } } }), &[]),
        (json!({ "match_phrase": { "text": { "query": "c b", "slop": 2 } } }), &[1]),
        (json!({ "bool": { "must_not": { "term": { "unmapped": 1 } } } }), &[0, 1, 2]),
    ] {
        assert_eq!(index.hits(&query).unwrap().iter().map(|hit| hit.0).collect::<Vec<_>>(), ids, "{query}");
    }
}

/// The figures are OpenSearch 3.5's, for the same documents.
#[test]
fn scores_are_2_2_times_those_of_opensearch() {
    let index = pots();
    for (query, theirs) in [
        (json!({ "match": { "text": "a" } }), 0.453_460_8),
        (json!({ "match": { "flat": "a" } }), 0.504_107_06),
        (json!({ "term": { "fired": true } }), 0.213_638),
        (json!({ "match_phrase": { "text": "a b a" } }), 0.874_925_2),
        (json!({ "match_phrase": { "text": { "query": "a b", "slop": 3 } } }), 0.488_309_23),
        (json!({ "match_phrase": { "text": { "query": "a a", "slop": 3 } } }), 0.536_135_9),
    ] {
        let (_, score) = index.hits(&query).unwrap()[0];
        assert!((score / theirs - 2.2).abs() < 1e-5, "{query}: {score}");
    }
}

#[test]
fn what_cannot_be_answered_is_refused_with_its_cause() {
    let index = pots();
    let deep = (0..30).fold(json!({ "match_all": {} }), |inner, _| json!({ "bool": { "must": inner } }));
    let wide: Value = vec![json!({ "match_all": {} }); 1025].into();
    for (query, cause) in [
        (json!({}), "exactly one key"),
        (json!({ "span_term": { "text": "a" } }), "unsupported query [span_term]"),
        (json!({ "match_all": [] }), "must be an object"),
        (json!({ "match": { "text": { "query": "a", "fuzziness": "some" } } }), "[fuzziness]"),
        (json!({ "match": { "text": { "query": "a", "slop": 1 } } }), "does not support [slop]"),
        (json!({ "function_score": { "script_score": {} } }), "[script_score]"),
        (json!({ "function_score": { "field_value_factor": { "field": "cm" } } }), "[missing]"),
        (
            json!({ "function_score": { "field_value_factor": { "field": "kg", "modifier": "ln", "missing": 1 } } }),
            "below 0",
        ),
        (json!({ "function_score": { "functions": vec![json!({ "weight": 1 }); 1025] } }), "too many clauses"),
        (json!({ "function_score": { "exp": { "at": { "scale": "2km" } } } }), "[scale]"),
        (json!({ "terms_set": { "clay": { "terms": [], "minimum_should_match_script": {} } } }), "_script]"),
        (json!({ "regexp": { "clay": { "value": "a{20}", "max_determinized_states": 9 } } }), "more than 9 states"),
        (json!({ "regexp": { "clay": "a".repeat(1001) } }), "index.max_regex_length"),
        (json!({ "wildcard": { "clay": "a".repeat(10_001) } }), "at most 10000 characters"),
        (
            json!({ "simple_query_string": { "query": "a + b | ".repeat(99), "fields": ["text"] } }),
            "more than 120 times",
        ),
        (json!({ "simple_query_string": { "query": "(".repeat(31) + &")".repeat(31) } }), "deeper than 30"),
        (json!({ "wrapper": { "query": "{}" } }), "Base64"),
        (json!({ "match": { "text": { "query": "a", "boost": -1 } } }), "[boost]"),
        (json!({ "match": { "memo": "x" } }), "not indexed"),
        (json!({ "match": { "text": "a ".repeat(1025) } }), "too many clauses"),
        (json!({ "term": { "text": "a", "clay": "b" } }), "multiple fields"),
        (json!({ "term": { "text": null } }), "[value]"),
        (json!({ "term": { "cm": 1e12 } }), "out of range"),
        (json!({ "term": { "_seq_no": 1 } }), "[_seq_no]"),
        (json!({ "terms": { "clay": { "index": "other", "id": "1", "path": "p" } } }), "lookup"),
        (json!({ "terms": { "cm": vec![1; 65_537] } }), "index.max_terms_count"),
        (json!({ "range": { "at": { "gte": "now-1q" } } }), "[q] is not a unit"),
        (json!({ "range": { "at": { "time_zone": "Mars/Crater" } } }), "Mars/Crater"),
        (json!({ "range": { "cm": { "above": 1 } } }), "[above]"),
        (json!({ "bool": { "should": wide } }), "too many clauses"),
        (deep, "deeper than 30"),
    ] {
        let error = index.hits(&query).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn fields_without_values_count_as_no_clauses() {
    let fields = Value::from_iter((0..900).map(|number| (format!("f{number}"), json!({ "type": "text" }))));
    let index = Index::new(json!({ "properties": fields }), &[&[json!({ "f7": "a b" }), json!({ "f8": "b" })]]);
    assert_eq!(index.hits(&json!({ "query_string": { "query": "a AND b AND f*:*" } })).unwrap().len(), 1);
    assert_eq!(index.hits(&json!({ "multi_match": { "query": "a b" } })).unwrap().len(), 2);
}

#[test]
fn a_rewritten_query_shows_the_terms_of_its_patterns() {
    let (index, query) = (pots(), crate::Query::parse(&json!({ "fuzzy": { "clay": "rod" } })).unwrap());
    let shown = [false, true].map(|rewrite| query.describe(&index.shard(), rewrite).unwrap());
    assert_eq!(shown, ["clay:rod~1", "(clay:red)^0.6666666"]);
}

#[test]
fn the_deepest_queries_fit_the_stack() {
    let words = json!({ "simple_query_string": { "query": "a + b | ".repeat(60) + "c", "fields": ["text", "flat"] } });
    let wrap = |inner, _| json!({ "function_score": { "query": inner, "weight": 1, "min_score": 0 } });
    assert_eq!(pots().hits(&(0..29).fold(words, wrap)).unwrap().len(), 2);
}

#[test]
fn a_random_score_follows_from_its_seed() {
    let index = Index::new(json!({}), &[&vec![json!({}); 200]]);
    let scores = |seed| index.hits(&json!({ "function_score": { "random_score": { "seed": seed } } })).unwrap();
    assert!(scores(1) == scores(1) && scores(1) != scores(2));
    let low = scores(1).iter().filter(|hit| hit.1 < 0.5).count();
    assert!((70..130).contains(&low) && scores(1).iter().all(|hit| (0.0..1.0).contains(&hit.1)));
}

#[test]
fn a_query_finds_nothing_more_after_its_deadline() {
    let index = pots();
    let query = index.prepare(&json!({ "match": { "text": "a b" } }), true).unwrap();
    let count = |query: &crate::Prepared| query.count(&index.checkpoint.segments()[0]);
    assert_eq!((count(&query), query.is_late()), (2, false));
    let query = query.until(&crate::Halt::new(Some(std::time::Instant::now())));
    assert_eq!((count(&query), query.is_late()), (0, true));
}

#[test]
fn nanoseconds_and_unsigned_longs_compare_exactly() {
    let mappings = json!({ "properties": { "at": { "type": "date_nanos" }, "u": { "type": "unsigned_long" } } });
    let documents = [
        json!({ "at": "2024-01-01T23:59:59.999999999Z", "u": 0 }),
        json!({ "at": "1704153600000.000001", "u": u64::MAX - 1 }),
        json!({ "at": "2024-01-02T00:00:00.000000002Z", "u": u64::MAX }),
    ];
    let index = Index::new(mappings, &[&documents]);
    for (query, ids) in [
        (json!({ "term": { "at": "2024-01-01" } }), &[0][..]),
        (json!({ "term": { "at": "2024-01-02T00:00:00.000000001Z" } }), &[1]),
        (json!({ "range": { "at": { "lte": "2024-01-01||/d" } } }), &[0]),
        (json!({ "range": { "at": { "gt": "2024-01-01T00:00:00.000000001Z||+1d" } } }), &[2]),
        (json!({ "range": { "at": { "gte": "1500-01-01", "lt": "3000-01-01" } } }), &[0, 1, 2]),
        (json!({ "range": { "at": { "gte": "3000-01-01" } } }), &[]),
        (json!({ "term": { "u": u64::MAX - 1 } }), &[1]),
        (json!({ "range": { "u": { "gt": 0, "lt": u64::MAX } } }), &[1]),
    ] {
        let found: Vec<_> = index.hits(&query).unwrap().into_iter().map(|(id, _)| id).collect();
        assert_eq!(found, ids, "{query}");
    }
}
