//! A family for each other part of a search: its order, what it shows of a hit, and suggestions.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Check::{Bm25, Estimate, Exact, Unscored};
use super::Family;
use super::queries::{matching, misspelt, slow_span};
use crate::data::DataSet;
use crate::data::traces::place;
use crate::queries::{self, any, window, words_of};

#[rustfmt::skip]
pub(super) const FAMILIES: &[Family] = &[
    ("sort-time", Exact, queries::sort_by_time),
    ("sort-number", Exact, queries::sort_by_number),
    ("sort-keyword", Exact, |data, rng| sorted(data, rng, json!(["request_id"]))),
    ("sort-two-keys", Exact, |data, rng| sorted(data, rng, json!(["service", {"bytes": "desc"}]))),
    ("sort-missing", Exact, |data, rng| sorted(data, rng, json!([{"retries": {"missing": 0}}, "@timestamp"]))),
    ("sort-mode", Exact, |data, rng| sorted(data, rng, json!([{"tags": {"mode": "max"}}, "request_id"]))),
    ("sort-nested", Exact, |data, rng| {
        let sort = json!([{"spans.micros": {"order": "desc", "mode": "sum", "nested": {"path": "spans"}}}]);
        sorted_in_full(data, rng, sort)
    }),
    ("sort-distance", Exact, |data, rng| {
        let [x, y] = place(any(data, rng));
        let sort = json!([{"_geo_distance": {"place": [x + 3.0, y], "unit": "km"}}]);
        sorted_in_full(data, rng, sort)
    }),
    ("collapse", Exact, |data, rng| {
        with(sorted(data, rng, json!([{"bytes": "desc"}, "request_id"])), "collapse", json!({"field": "user"}))
    }),
    ("collapse-inner-hits", Exact, |data, rng| {
        let latest = json!({"name": "latest", "size": 2, "sort": [{"@timestamp": "desc"}, "request_id"]});
        let search = sorted(data, rng, json!([{"bytes": "desc"}, "request_id"]));
        with(search, "collapse", json!({"field": "user", "inner_hits": latest}))
    }),
    ("nested-inner-hits", Exact, |data, rng| {
        let inner_hits = json!({"sort": ["spans.micros"]});
        json!({"query": {"nested": {"path": "spans", "query": slow_span(data, rng), "inner_hits": inner_hits}}})
    }),

    ("rescore", Unscored, |data, rng| {
        let words = words_of(any(data, rng), 3, rng);
        let rescore = json!({"window_size": 100, "query": {"rescore_query": {"match_phrase": {"message": words}}}});
        json!({"query": {"match": {"message": words}}, "rescore": rescore})
    }),
    ("post-filter", Bm25, |data, rng| {
        let search = json!({"query": matching(data, rng, 2), "aggs": {"a": {"terms": {"field": "service"}}}});
        with(search, "post_filter", json!({"term": {"service": any(data, rng).category}}))
    }),
    ("min-score", Exact, |data, rng| {
        let part = |filter, boost| json!({"constant_score": {"filter": filter, "boost": boost}});
        let should = [part(matching(data, rng, 1), 2), part(matching(data, rng, 1), 1), part(matching(data, rng, 1), 1)];
        json!({"query": {"bool": {"should": should}}, "min_score": 2})
    }),
    ("named-queries", Bm25, |data, rng| {
        let should = ["a", "b"].map(|name| json!({"bool": {"must": matching(data, rng, 1), "_name": name}}));
        json!({"query": {"bool": {"should": should}}})
    }),
    ("highlight", Bm25, |data, rng| json!({"query": matching(data, rng, 2), "highlight": {"fields": {"message": {}}}})),
    ("highlight-phrase", Bm25, |data, rng| {
        with(queries::phrase(data, rng), "highlight", json!({"fields": {"message": {"number_of_fragments": 0}}}))
    }),
    ("fields", Exact, |data, rng| with(listing(data, rng), "fields", json!(["@timestamp", "user", "bytes", "tags"]))),
    ("docvalue-fields", Exact, |data, rng| {
        with(listing(data, rng), "docvalue_fields", json!(["@timestamp", "user", "bytes", "tags"]))
    }),

    // Its scores are `f32`.
    ("suggest-term", Estimate(1e-6), |data, rng| {
        json!({"size": 0, "suggest": {"s": {"text": misspelt(data, rng), "term": {"field": "user"}}}})
    }),
    ("suggest-completion", Exact, |data, rng| {
        let name = &any(data, rng).owner;
        json!({"suggest": {"s": {"prefix": name[..rng.usize(2..=name.len())], "completion": {"field": "completion"}}}})
    }),
];

fn with(mut search: Value, key: &str, value: Value) -> Value {
    search[key] = value;
    search
}

fn sorted(data: &DataSet, rng: &mut Rng, sort: Value) -> Value {
    json!({"query": window(data, 0.1..0.5, rng), "sort": sort})
}

/// For the sorts in which OpenSearch misses some of the best hits, unless it counts every match.
fn sorted_in_full(data: &DataSet, rng: &mut Rng, sort: Value) -> Value {
    with(sorted(data, rng, sort), "track_total_hits", json!(true))
}

/// A hundred hits.
fn listing(data: &DataSet, rng: &mut Rng) -> Value {
    with(sorted(data, rng, json!(["@timestamp"])), "size", 100.into())
}
