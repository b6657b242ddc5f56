//! Many small indices, as daily logs make them.

use serde_json::{Value, json};

use crate::harness::Node;

#[test]
fn a_search_skips_the_days_outside_its_range_and_answers_as_if_it_had_not() {
    let node = Node::start();
    for day in 1..=8 {
        let line =
            |hour| (hour, json!({"time": format!("2025-03-0{day}T1{hour}:00:00Z"), "day": day, "text": "a jar"}));
        node.load(&format!("logs-{day}"), (0..3).map(line));
    }
    node.refresh("logs-*");
    let search = |parameters: &str, body: &Value| node.post(&format!("/logs-*/_search?{parameters}"), body.clone());
    let days = json!({"range": {"time": {"gte": "2025-03-03T12:00:00Z", "lt": "2025-03-05"}}});
    let aggs = json!({
        "all": {"global": {}, "aggs": {"days": {"cardinality": {"field": "day"}}}},
        "empty_too": {"terms": {"field": "day", "min_doc_count": 0}},
    });
    for (query, skipped, total) in [
        (json!({"bool": {"must": {"match": {"text": "jar"}}, "filter": days}}), 6, 4),
        (json!({"constant_score": {"filter": {"range": {"time": {"gte": "2026"}}}}}), 8, 0),
        (json!({"bool": {"should": [days, {"term": {"day": 8}}]}}), 0, 7),
        (json!({"bool": {"must_not": days}}), 0, 20),
    ] {
        let body = json!({"query": query, "aggs": aggs, "sort": "time"});
        let (skipping, whole) = (search("", &body).ok(), search("pre_filter_shard_size=128", &body).ok());
        assert_eq!(skipping["_shards"], json!({"total": 8, "successful": 8, "skipped": skipped, "failed": 0}));
        assert_eq!((&whole["_shards"]["skipped"], &whole["hits"]["total"]["value"]), (&json!(0), &json!(total)));
        assert_eq!((&skipping["hits"], &skipping["aggregations"]), (&whole["hits"], &whole["aggregations"]));
    }

    // As in OpenSearch, only a range of dates that matches nothing hides a fault in the clauses beside it.
    for (range, status) in [(json!({"day": {"gte": 9}}), 400), (json!({"time": {"gte": "2026"}}), 200)] {
        let unfit = json!({"query": {"bool": {"filter": [{"range": range}, {"term": {"day": "Monday"}}]}}});
        assert_eq!([search("", &unfit).status, search("pre_filter_shard_size=128", &unfit).status], [status; 2]);
    }
}
