//! Grafana's Elasticsearch data source: its checks, its view of logs, and all that its query editor offers.

use serde_json::{Value, json};

use super::caller::Caller;
use crate::harness::{Node, hits, ids};

const START: u64 = 1_709_294_400_000;
const MINUTE: u64 = 60_000;
const END: u64 = START + 4 * MINUTE - 1;

/// Event n comes 30 n seconds after the start, so the last of the dashboard's four minutes is empty.
fn node_with_logs() -> Node {
    let node = Node::start();
    let properties = json!({
        "@timestamp": {"type": "date"},
        "level": {"type": "keyword"},
        "place": {"type": "geo_point"},
        "spans": {"type": "nested", "properties": {"ms": {"type": "long"}}},
    });
    node.put("/logs-03.01", json!({"settings": {"number_of_shards": 2}, "mappings": {"properties": properties}})).ok();
    let event = |n: u64| {
        let (level, message) =
            if n.is_multiple_of(3) { ("error", "The kiln cracked") } else { ("info", "All is well") };
        let time = START + n * MINUTE / 2;
        json!({"@timestamp": time, "level": level, "message": message, "ms": 10 * n, "place": "50.4,7.7", "spans": [{"ms": n}]})
    };
    node.load("logs-03.01", (0..6).map(|n| (n, event(n))));
    node
}

/// One panel's search, over a day that has an index and one that has none.
#[track_caller]
fn search(node: &Node, query: &str, mut body: Value) -> Value {
    let header =
        json!({"search_type": "query_then_fetch", "ignore_unavailable": true, "index": "logs-02.29,logs-03.01"});
    body["query"] = json!({"bool": {"filter": [
        {"range": {"@timestamp": {"gte": START, "lte": END, "format": "epoch_millis"}}},
        {"query_string": {"analyze_wildcard": true, "query": query}},
    ]}});
    let path = "/_msearch?max_concurrent_shard_requests=5&ignore_throttled=false";
    let reply = Caller::new(node, "application/x-ndjson").post_lines(path, [header, body])["responses"][0].take();
    assert_eq!(reply.get("error"), None);
    reply
}

fn timeline(below: Value) -> Value {
    let bounds = json!({"min": START, "max": END});
    let histogram = json!({"field": "@timestamp", "fixed_interval": "60000ms", "min_doc_count": 0, "extended_bounds": bounds, "format": "epoch_millis"});
    json!({"date_histogram": histogram, "aggs": below})
}

#[track_caller]
fn aggregate(node: &Node, aggregation: Value) -> Value {
    search(node, "*", json!({"size": 0, "aggs": {"2": aggregation}}))["aggregations"]["2"].take()
}

fn each(result: &Value, pointer: &str) -> Value {
    result["buckets"].as_array().unwrap().iter().map(|bucket| json!(bucket.pointer(pointer))).collect()
}

#[test]
fn saving_the_data_source_finds_the_time_field() {
    let node = node_with_logs();
    let grafana = Caller::new(&node, "application/json");
    assert_eq!(grafana.get("/")["version"]["build_flavor"], "default");
    assert_eq!(grafana.get("/_cluster/health?wait_for_status=yellow")["status"], "green");
    assert_eq!(grafana.get("/logs-*/_field_caps?fields=@timestamp")["fields"]["@timestamp"]["date"]["type"], "date");
    assert_eq!(grafana.get("/logs-*/_field_caps?fields=*")["fields"]["ms"]["long"]["aggregatable"], true);
    assert_eq!(grafana.get("/logs-*/_mapping")["logs-03.01"]["mappings"]["properties"]["level"]["type"], "keyword");
    assert_eq!(grafana.status("GET", "/logs-02.29/_mapping"), 404);
}

#[test]
fn logs_come_newest_first_with_highlights_and_their_context() {
    let node = node_with_logs();
    let mut body = json!({
        "size": 500,
        "sort": [{"@timestamp": {"order": "desc", "unmapped_type": "boolean"}}, {"_doc": {"order": "desc"}}],
        "script_fields": {},
        "docvalue_fields": ["@timestamp"],
        "fields": [{"field": "@timestamp", "format": "strict_date_optional_time_nanos"}],
        "highlight": {"fields": {"*": {}}, "pre_tags": ["@HIGHLIGHT@"], "post_tags": ["@/HIGHLIGHT@"], "fragment_size": i32::MAX},
        "aggs": {"1": timeline(json!({}))},
    });
    let reply = search(&node, "Crack* AND level:error", body.clone());
    let newest = &hits(&reply)[0];
    assert_eq!(ids(hits(&reply)), ["3", "0"]);
    assert_eq!(newest["fields"]["@timestamp"][0], "2024-03-01T12:01:30.000Z");
    assert_eq!(newest["highlight"]["message"], json!(["The kiln @HIGHLIGHT@cracked@/HIGHLIGHT@"]));
    assert_eq!(each(&reply["aggregations"]["1"], "/doc_count"), json!([1, 1, 0, 0]));
    assert_eq!(each(&reply["aggregations"]["1"], "/key"), json!([0, 1, 2, 3].map(|n| START + n * MINUTE)));

    body["search_after"] = newest["sort"].clone();
    assert_eq!(ids(hits(&search(&node, "*", body))), ["2", "1", "0"]);
}

/// The editor sends many numbers as strings.
#[test]
fn every_metric_of_the_editor_draws_its_line() {
    let node = node_with_logs();
    let top = json!({"size": "1", "metrics": [{"field": "ms"}], "sort": [{"@timestamp": "desc"}]});
    let moving = json!({"buckets_path": "1", "window": "2", "script": "MovingFunctions.max(values)"});
    let doubled = json!({"buckets_path": {"var1": "1"}, "script": "params.var1 * 2"});
    for (metric, pointer, expected) in [
        (json!({"avg": {"field": "ms"}}), "/value", json!([5.0, 25.0, 45.0, null])),
        (json!({"min": {"field": "ms", "missing": 0}}), "/value", json!([0.0, 20.0, 40.0, null])),
        (json!({"max": {"field": "ms"}}), "/value", json!([10.0, 30.0, 50.0, null])),
        (
            json!({"extended_stats": {"field": "ms", "sigma": "3"}}),
            "/std_deviation_bounds/upper",
            json!([20.0, 40.0, 60.0, null]),
        ),
        (
            json!({"percentiles": {"field": "ms", "percents": ["100"]}}),
            "/values/100.0",
            json!([10.0, 30.0, 50.0, null]),
        ),
        (json!({"cardinality": {"field": "level", "precision_threshold": "100"}}), "/value", json!([2, 2, 1, 0])),
        (json!({"top_metrics": top}), "/top/0/metrics/ms", json!([10, 30, 50, null])),
        (
            json!({"rate": {"field": "ms", "unit": "hour", "mode": "sum"}}),
            "/value",
            json!([600.0, 3000.0, 5400.0, 0.0]),
        ),
        (
            json!({"derivative": {"buckets_path": "1", "unit": "1m"}}),
            "/normalized_value",
            json!([null, 40.0, 40.0, null]),
        ),
        (json!({"cumulative_sum": {"buckets_path": "_count"}}), "/value", json!([2.0, 4.0, 6.0, 6.0])),
        (json!({"serial_diff": {"buckets_path": "1", "lag": "2"}}), "/value", json!([null, null, 80.0, null])),
        (json!({"moving_fn": moving}), "/value", json!([null, 10.0, 50.0, null])),
        (json!({"bucket_script": doubled}), "/value", json!([20.0, 100.0, 180.0, null])),
    ] {
        let result = aggregate(&node, timeline(json!({"1": {"sum": {"field": "ms"}}, "3": metric})));
        assert_eq!(each(&result, &format!("/3{pointer}")), expected, "{metric}");
    }
}

#[test]
fn every_grouping_of_the_editor_has_its_buckets() {
    let node = node_with_logs();
    let below = json!({"1": {"max": {"field": "ms"}}, "3": timeline(json!({}))});
    let terms = |order: Value| json!({"terms": {"field": "level", "size": 500, "order": order, "min_doc_count": 1}, "aggs": below});
    for (grouping, keys) in [
        (terms(json!({"_key": "asc"})), json!(["error", "info"])),
        (terms(json!({"1": "asc"})), json!(["error", "info"])),
        (terms(json!({"_count": "desc"})), json!(["info", "error"])),
        (json!({"histogram": {"field": "ms", "interval": 25, "min_doc_count": 0}}), json!([0.0, 25.0, 50.0])),
        (json!({"geohash_grid": {"field": "place", "precision": 3}}), json!(["u0v"])),
    ] {
        assert_eq!(each(&aggregate(&node, grouping.clone()), "/key"), keys, "{grouping}");
    }
    let errors = json!({"query_string": {"query": "level:error", "analyze_wildcard": true}});
    let filtered = aggregate(&node, json!({"filters": {"filters": {"level:error": errors}}, "aggs": below}));
    assert_eq!(each(&filtered["buckets"]["level:error"]["3"], "/doc_count"), json!([1, 1, 0, 0]));
    let nested = aggregate(&node, json!({"nested": {"path": "spans"}, "aggs": {"1": {"sum": {"field": "spans.ms"}}}}));
    assert_eq!(nested["1"]["value"], 15.0);
}
