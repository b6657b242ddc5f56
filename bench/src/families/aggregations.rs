//! A family for each kind of aggregation. Each runs over a tenth to a half of the documents.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Check::{Estimate, Exact};
use super::Family;
use crate::data::DataSet;
use crate::queries::{self, window};

/// A family of one aggregation, which is the same in every search.
macro_rules! family {
    ($name:literal, $check:expr, $aggregation:tt) => {
        (concat!("agg-", $name), $check, |data, rng| over_a_window(data, rng, json!($aggregation)))
    };
}

#[rustfmt::skip]
pub(super) const FAMILIES: &[Family] = &[
    ("agg-terms-avg", Exact, queries::terms_aggregation),
    family!("terms-many", Exact, {"terms": {"field": "user"}}),
    family!("terms-unique", Exact, {"terms": {"field": "request_id"}}),
    family!("terms-number", Exact, {"terms": {"field": "status"}}),
    family!("terms-array", Exact, {"terms": {"field": "tags"}}),
    family!("terms-terms", Exact, {"terms": {"field": "service"}, "aggs": {"b": {"terms": {"field": "host"}}}}),
    family!("terms-by-metric", Exact,
        {"terms": {"field": "host", "order": {"b": "desc"}}, "aggs": {"b": {"sum": {"field": "bytes"}}}}),
    family!("multi-terms", Exact, {"multi_terms": {"terms": [{"field": "service"}, {"field": "method"}]}}),
    family!("composite", Exact, {"composite": {"size": 100, "sources": [
        {"service": {"terms": {"field": "service"}}}, {"host": {"terms": {"field": "host"}}}]}}),

    family!("histogram", Exact, {"histogram": {"field": "duration_ms", "interval": 20}}),
    ("agg-date-histogram", Exact, queries::date_histogram),
    family!("date-histogram-zone", Exact,
        {"date_histogram": {"field": "@timestamp", "calendar_interval": "day", "time_zone": "America/New_York"}}),
    family!("range", Exact, {"range": {"field": "bytes", "ranges": [{"to": 1e3}, {"from": 1e3, "to": 1e5}, {"from": 1e5}]}}),
    family!("date-range", Exact,
        {"date_range": {"field": "@timestamp", "ranges": [{"to": "2025-01-03"}, {"from": "2025-01-03"}]}}),
    family!("filter", Exact, {"filter": {"term": {"level": "error"}}, "aggs": {"b": {"avg": {"field": "bytes"}}}}),
    family!("filters", Exact,
        {"filters": {"filters": {"slow": {"range": {"duration_ms": {"gte": 200}}}, "get": {"term": {"method": "GET"}}}}}),
    family!("missing", Exact, {"missing": {"field": "retries"}}),
    family!("global", Exact, {"global": {}, "aggs": {"b": {"avg": {"field": "bytes"}}}}),
    family!("nested", Exact, {"nested": {"path": "spans"}, "aggs": {"b": {"terms": {"field": "spans.service"}}}}),
    family!("reverse-nested", Exact, {"nested": {"path": "spans"},
        "aggs": {"b": {"terms": {"field": "spans.service"}, "aggs": {"c": {"reverse_nested": {}}}}}}),
    family!("geohash-grid", Exact, {"geohash_grid": {"field": "place", "precision": 3}}),

    family!("max", Exact, {"max": {"field": "bytes"}}),
    family!("value-count", Exact, {"value_count": {"field": "tags"}}),
    family!("stats", Exact, {"stats": {"field": "bytes"}}),
    family!("extended-stats", Exact, {"extended_stats": {"field": "duration_ms"}}),
    family!("percentiles", Estimate(0.1), {"percentiles": {"field": "duration_ms", "percents": [50, 90, 99]}}),
    family!("cardinality", Estimate(0.04), {"cardinality": {"field": "user"}}),
    family!("cardinality-number", Estimate(0.04), {"cardinality": {"field": "bytes"}}),
    family!("top-hits", Exact, {"terms": {"field": "service"},
        "aggs": {"b": {"top_hits": {"size": 2, "sort": [{"bytes": "desc"}, "request_id"]}}}}),
    family!("top-metrics", Exact, {"top_metrics": {"metrics": {"field": "duration_ms"}, "sort": {"bytes": "desc"}}}),

    family!("pipeline-series", Exact, {"histogram": {"field": "duration_ms", "interval": 20}, "aggs": {
        "b": {"sum": {"field": "bytes"}},
        "c": {"derivative": {"buckets_path": "b"}},
        "d": {"cumulative_sum": {"buckets_path": "b"}}}}),
    family!("pipeline-sort", Exact, {"terms": {"field": "host", "size": 200}, "aggs": {
        "b": {"sum": {"field": "bytes"}},
        "c": {"bucket_sort": {"sort": [{"b": "desc"}], "size": 5}}}}),
];

fn over_a_window(data: &DataSet, rng: &mut Rng, aggregation: Value) -> Value {
    json!({"size": 0, "query": window(data, 0.1..0.5, rng), "aggs": {"a": aggregation}})
}
