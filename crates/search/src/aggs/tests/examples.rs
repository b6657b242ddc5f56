//! What the model leaves out: estimates, indices that differ, bounds, limits and refusals.

use serde_json::{Value, json};

use super::{TestShard, search};
use crate::Error;
use crate::aggs::Result;

/// An index with the field `v`, and a segment of one document for each value.
fn shard(name: &str, kind: &str, values: Value) -> TestShard {
    TestShard::new(name, &[("v", kind)], |fixture| {
        for (n, value) in values.as_array().unwrap().iter().enumerate() {
            fixture.index(&n.to_string(), &json!({"v": value}));
            fixture.refresh();
        }
    })
}

fn unmapped() -> TestShard {
    TestShard::new("unmapped", &[], |fixture| fixture.index("1", &json!({})))
}

fn limited(shards: &[TestShard], aggregation: Value, max_buckets: u32) -> Result<Value> {
    Ok(search(shards, &json!({"match_all": {}}), &json!({"a": aggregation}), max_buckets, false)?["a"].take())
}

fn run(shards: &[TestShard], aggregation: Value) -> Value {
    limited(shards, aggregation, 65_535).unwrap()
}

/// Each bucket's `label` and count.
fn counts(result: &Value, label: &str) -> Value {
    result["buckets"].as_array().unwrap().iter().map(|bucket| json!([bucket[label], bucket["doc_count"]])).collect()
}

#[test]
fn terms_that_shards_left_out_are_within_the_error_bound() {
    let shards = [shard("i", "keyword", json!(["a", "a", "a", "b"])), shard("i", "keyword", json!(["b", "b", "a"]))];
    let options = json!({"field": "v", "size": 1, "shard_size": 1, "show_term_doc_count_error": true});
    let bucket = json!({"key": "a", "doc_count": 3, "doc_count_error_upper_bound": 2});
    assert_eq!(
        run(&shards, json!({"terms": options})),
        json!({"doc_count_error_upper_bound": 5, "sum_other_doc_count": 4, "buckets": [bucket]})
    );
    let rarest = json!({"terms": {"field": "v", "size": 1, "shard_size": 1, "order": {"_count": "asc"}}});
    assert_eq!(run(&shards, rarest)["doc_count_error_upper_bound"], -1);
}

#[test]
fn buckets_dropped_before_their_children_ran_still_count_as_others() {
    let shards = [shard("i", "long", json!([[1, 50_000], [1, 50_000], [1, 7], [90_000, 8]]))];
    let sum = json!({"sum": {"field": "v"}});
    let inner = json!({"terms": {"field": "v", "size": 1, "exclude": [1]}, "aggs": {"sum": sum}});
    let result = run(&shards, json!({"terms": {"field": "v", "size": 1}, "aggs": {"inner": inner}}));
    assert_eq!((counts(&result, "key"), &result["sum_other_doc_count"]), (json!([[1, 3]]), &json!(5)));
    let inner = &result["buckets"][0]["inner"];
    assert_eq!(inner["buckets"], json!([{"key": 50_000, "doc_count": 2, "sum": {"value": 100_002.0}}]));
    assert_eq!(inner["sum_other_doc_count"], 1);
}

#[test]
fn nested_terms_do_not_make_every_combination_of_many_values() {
    let shards = [shard("i", "long", json!([(0..260).collect::<Vec<_>>()]))];
    let terms = json!({"field": "v", "size": 1});
    let nested = (0..5).fold(json!({"max": {"field": "v"}}), |a, _| json!({"terms": terms, "aggs": {"a": a}}));
    let result = run(&shards, nested);
    assert_eq!(result.pointer(&"/buckets/0/a".repeat(5)), Some(&json!({"value": 259.0})));
}

#[test]
fn keys_merge_across_indices_whose_types_differ() {
    let shards = [unmapped(), shard("a", "long", json!([1, 2])), shard("b", "double", json!([1.0, 2.5]))];
    let result = run(&shards, json!({"terms": {"field": "v", "missing": 2}}));
    assert_eq!(counts(&result, "key"), json!([[1.0, 2], [2.0, 2], [2.5, 1]]));
    let result = run(&shards, json!({"terms": {"field": "_index"}}));
    assert_eq!(counts(&result, "key"), json!([["a", 2], ["b", 2], ["unmapped", 1]]));

    let shards = [shard("a", "long", json!([1])), shard("b", "keyword", json!(["x"]))];
    assert!(matches!(limited(&shards, json!({"terms": {"field": "v"}}), 10), Err(Error::IllegalArgument(_))));
    assert_eq!(run(&shards, json!({"value_count": {"field": "v"}})), json!({"value": 2}));
}

#[test]
fn keys_are_shown_as_their_type_is_written() {
    let keys = |kind, values, label| counts(&run(&[shard("i", kind, values)], json!({"terms": {"field": "v"}})), label);
    assert_eq!(keys("ip", json!(["10.0.0.10", "10.0.0.9"]), "key"), json!([["10.0.0.9", 1], ["10.0.0.10", 1]]));
    assert_eq!(keys("boolean", json!([true]), "key_as_string"), json!([["true", 1]]));
    assert_eq!(keys("date", json!([1]), "key_as_string"), json!([["1970-01-01T00:00:00.001Z", 1]]));
    assert_eq!(keys("long", json!([i64::MAX, i64::MIN]), "key"), json!([[i64::MIN, 1], [i64::MAX, 1]]));
}

#[test]
fn a_missing_fraction_is_not_cut_to_fit_a_whole_field() {
    let shards = [shard("i", "long", json!([1, null]))];
    assert_eq!(run(&shards, json!({"sum": {"field": "v", "missing": 1.5}})), json!({"value": 2.5}));
}

#[test]
fn small_values_are_not_lost_beside_large_ones() {
    let shards = [shard("i", "double", json!([1e17, 1.0])), shard("i", "double", json!([1.0, -1e17]))];
    assert_eq!(run(&shards, json!({"sum": {"field": "v"}})), json!({"value": 2.0}));
}

#[test]
fn extended_stats_gives_both_variances() {
    let result = run(&[shard("i", "long", json!([1, 5]))], json!({"extended_stats": {"field": "v", "sigma": 3}}));
    assert_eq!((&result["variance"], &result["variance_sampling"]), (&json!(4.0), &json!(8.0)));
    assert_eq!(result["std_deviation_bounds"]["lower"], -3.0);
    let of_one = run(&[shard("i", "long", json!([1]))], json!({"extended_stats": {"field": "v"}}));
    assert_eq!((&of_one["variance"], &of_one["variance_sampling"]), (&json!(0.0), &json!("NaN")));
}

#[test]
fn empty_buckets_have_typed_children_and_meta() {
    let children = json!({"t": {"terms": {"field": "v"}, "meta": {"x": 1}}});
    let aggs = json!({"h": {"histogram": {"field": "v", "interval": 1}, "aggs": children}});
    let reply = search(&[shard("i", "long", json!([0, 2]))], &json!({"match_all": {}}), &aggs, 10, true).unwrap();
    let empty = json!({"meta": {"x": 1}, "doc_count_error_upper_bound": 0, "sum_other_doc_count": 0, "buckets": []});
    assert_eq!(reply["histogram#h"]["buckets"][1], json!({"key": 1.0, "doc_count": 0, "lterms#t": empty}));
}

#[test]
fn bounds_widen_and_narrow_a_date_histogram() {
    let shards = [unmapped(), shard("i", "date", json!(["2023-12-28T12:00", "2023-12-30T12:00"]))];
    let days = |option: &str, bounds: Value| {
        let options = json!({"field": "v", "calendar_interval": "day", "format": "MM-dd||date", option: bounds});
        counts(&run(&shards, json!({"date_histogram": options})), "key_as_string")
    };
    let widened = json!([["12-28", 1], ["12-29", 0], ["12-30", 1], ["12-31", 0]]);
    assert_eq!(days("extended_bounds", json!({"min": "2023-12-29", "max": "now-1h"})), widened);
    assert_eq!(days("hard_bounds", json!({"min": 0, "max": "2023-12-30"})), json!([["12-28", 1]]));
}

#[test]
fn keyed_buckets_are_named_as_java_writes_numbers() {
    let options = json!({"field": "v", "interval": 1e7, "keyed": true});
    let result = run(&[shard("i", "long", json!([1, 10_000_000]))], json!({"histogram": options}));
    assert_eq!(result["buckets"].as_object().unwrap().keys().collect::<Vec<_>>(), ["0.0", "1.0E7"]);
}

#[test]
fn only_buckets_that_are_shown_count_towards_the_limit() {
    let shards = [shard("i", "long", json!([0, 1, 2, 4]))];
    let fits = |aggregation: &Value, limit| match limited(&shards, aggregation.clone(), limit) {
        Err(Error::TooManyBuckets(_)) => false,
        result => result.map(|_| true).unwrap(),
    };
    let histogram = json!({"histogram": {"field": "v", "interval": 1}});
    let nested = json!({"terms": {"field": "v", "size": 1}, "aggs": {"h": histogram}});
    assert_eq!(
        [fits(&histogram, 4), fits(&histogram, 5), fits(&nested, 1), fits(&nested, 2)],
        [false, true, false, true]
    );
    let endless = json!({"field": "v", "fixed_interval": "1ms", "extended_bounds": {"max": 1i64 << 60}});
    assert!(!fits(&json!({"date_histogram": endless}), 1000));
}

#[test]
fn a_composite_below_a_filter_sees_only_its_documents() {
    let composite = json!({"composite": {"sources": [{"v": {"terms": {"field": "v"}}}]}});
    let filtered = json!({"filter": {"term": {"v": 2}}, "aggs": {"c": composite}});
    let result = run(&[shard("i", "long", json!([1, [2, 2, 3], 4]))], filtered);
    assert_eq!(counts(&result["c"], "key"), json!([[{"v": 2}, 1], [{"v": 3}, 1]]));
}

#[test]
fn no_shards_give_empty_results() {
    assert_eq!(run(&[], json!({"max": {"field": "v"}})), json!({"value": null}));
    let options = json!({"field": "v", "fixed_interval": "1d", "extended_bounds": {"min": "now-1d", "max": "now"}});
    assert_eq!(run(&[], json!({"date_histogram": options})), json!({"buckets": []}));
}

#[test]
fn a_refusal_names_its_cause() {
    let shards = [TestShard::new("i", &[("k", "keyword"), ("t", "text"), ("n", "long"), ("o", "nested")], |fixture| {
        fixture.index("1", &json!({"n": i64::MAX}));
    })];
    let deep = (0..40).fold(json!({"min": {"field": "n"}}), |a, _| json!({"terms": {"field": "k"}, "aggs": {"a": a}}));
    let cases = [
        (json!({"scripted_metric": {}}), "[scripted_metric]"),
        (json!({"percentiles": {"field": "n", "hdr": {}}}), "[hdr]"),
        (json!({"terms": {"field": "k", "value_type": "long"}}), "[value_type]"),
        (json!({"terms": {"script": "1"}}), "[script]"),
        (json!({"terms": {"field": "k", "include": {"partition": 0}}}), "partitions"),
        (json!({"terms": {"field": "n", "include": "1.*"}}), "regular expression"),
        (json!({"terms": {"field": "k", "size": 0}}), "[size]"),
        (json!({"terms": {"field": "k", "order": {"s": "asc"}}, "aggs": {"s": {"stats": {"field": "n"}}}}), "[s]"),
        (json!({"terms": {"field": "t"}}), "[text]"),
        (json!({"terms": {"field": "n", "missing": "none"}}), "none"),
        (json!({"sum": {"field": "k"}}), "[keyword]"),
        (json!({"sum": {"field": "n", "format": "0.0E0"}}), "[format]"),
        (json!({"sum": {"field": "n"}, "aggs": {"s": {"sum": {"field": "n"}}}}), "sub-aggregations"),
        (json!({"sum": {"field": "n"}, "min": {"field": "n"}}), "two types"),
        (json!({"date_histogram": {"field": "n", "fixed_interval": "1M"}}), "[fixed_interval]"),
        (json!({"date_histogram": {"field": "n", "fixed_interval": "1d", "time_zone": "Mars"}}), "Mars"),
        (json!({"date_histogram": {"field": "n", "fixed_interval": "1d"}}), "too far"),
        (json!({"histogram": {"field": "n", "interval": 1, "hard_bounds": {"min": 2, "max": 1}}}), "[hard_bounds.min]"),
        (json!({"missing": {"field": "k"}, "aggs": {"g": {"global": {}}}}), "below [missing]"),
        (json!({"nested": {"path": "o"}, "aggs": {"i": {"terms": {"field": "_id"}}}}), "[reverse_nested]"),
        (json!({"ip_range": {"field": "k", "ranges": [{}]}}), "addresses"),
        (
            json!({"global": {}, "aggs": {"s": {"stats": {"field": "n"}}, "m": {"max_bucket": {"buckets_path": "s"}}}}),
            "[s]",
        ),
        (deep, "[32]"),
    ];
    for (aggregation, cause) in cases {
        let message = limited(&shards, aggregation, 100).unwrap_err().to_string();
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn nanoseconds_aggregate_as_milliseconds_and_unsigned_longs_keep_their_keys() {
    let fine = shard("fine", "date_nanos", json!(["2024-01-01T23:59:59.999999999Z", "2024-01-02T00:00:00.000000001Z"]));
    let dates = [fine, shard("coarse", "date", json!(["2024-01-02"]))];
    let days = run(&dates, json!({"date_histogram": {"field": "v", "calendar_interval": "day", "format": "dd"}}));
    assert_eq!(counts(&days, "key_as_string"), json!([["01", 1], ["02", 2]]));
    assert_eq!(run(&dates, json!({"min": {"field": "v"}}))["value_as_string"], "2024-01-01T23:59:59.999Z");

    let large = [shard("large", "unsigned_long", json!([u64::MAX, u64::MAX - 1, 3, null]))];
    let terms = run(&large, json!({"terms": {"field": "v", "missing": 3, "exclude": [u64::MAX - 1]}}));
    assert_eq!(counts(&terms, "key"), json!([[3, 2], [u64::MAX, 1]]));
    assert_eq!(run(&large, json!({"max": {"field": "v"}}))["value"], u64::MAX as f64);
    assert_eq!(run(&large, json!({"min": {"field": "v"}}))["value"], 3.0);
}

#[test]
fn ranges_merge_over_indices_and_count_a_document_once_in_each() {
    let shards = [shard("whole", "long", json!([[1, 2, 7], 5])), shard("real", "double", json!([4.5, 9])), unmapped()];
    let ranges = json!([{"from": 5}, {"from": 20, "key": "none"}, {"to": "5"}, {"from": 2, "to": 9}]);
    let result =
        run(&shards, json!({"range": {"field": "v", "ranges": ranges}, "aggs": {"max": {"max": {"field": "v"}}}}));
    assert_eq!(counts(&result, "key"), json!([["*-5.0", 2], ["2.0-9.0", 3], ["5.0-*", 3], ["none", 0]]));
    assert_eq!(counts(&result, "max")[0], json!([{"value": 7.0}, 2]));
}

#[test]
fn the_ends_of_a_range_are_read_as_the_values_were() {
    let ranges = json!({"range": {"field": "v", "ranges": [{"to": 0.7}, {"from": 0.7}]}});
    assert_eq!(counts(&run(&[shard("i", "float", json!([0.7]))], ranges), "key"), json!([["*-0.7", 0], ["0.7-*", 1]]));
    let junk = json!({"date_range": {"field": "v", "ranges": [{"from": "junk"}]}});
    assert!(limited(&[unmapped()], junk, 10).unwrap_err().to_string().contains("[junk]"));
}

#[test]
fn multi_terms_counts_each_combination_of_a_document_once() {
    let pots = |name, documents: Value| {
        TestShard::new(name, &[("clay", "keyword"), ("cm", "long")], |fixture| {
            for (n, document) in documents.as_array().unwrap().iter().enumerate() {
                fixture.index(&n.to_string(), document);
            }
        })
    };
    let first = json!([{"cm": 9}, {"clay": ["red", "grey"], "cm": [10, 9, 9]}, {"clay": "red"}]);
    let shards = [pots("a", first), pots("b", json!([{"clay": "red", "cm": 10}]))];
    let result = run(&shards, json!({"multi_terms": {"terms": [{"field": "clay"}, {"field": "cm"}], "size": 3}}));
    assert_eq!(counts(&result, "key"), json!([[["red", 10], 2], [["grey", 9], 1], [["grey", 10], 1]]));
    assert_eq!(result["sum_other_doc_count"], 1);
}

#[test]
fn a_constant_counts_the_documents_from_before_it_was_known() {
    let shards =
        [shard("i", "constant_keyword", json!([[], [], "east"])), shard("j", "keyword", json!(["east", "west"]))];
    assert_eq!(counts(&run(&shards, json!({"terms": {"field": "v"}})), "key"), json!([["east", 4], ["west", 1]]));
    assert_eq!(run(&shards, json!({"missing": {"field": "v"}}))["doc_count"], 0);
    assert_eq!(run(&shards, json!({"cardinality": {"field": "v"}}))["value"], 2);
}

#[test]
fn a_rate_divides_by_the_length_of_its_bucket() {
    let shards = [TestShard::new("i", &[("at", "date"), ("kg", "long")], |fixture| {
        fixture.index("1", &json!({"at": "2024-02-01", "kg": [50, 8]}));
        fixture.index("2", &json!({"at": "2024-04-30", "kg": 15}));
    })];
    let rates = |interval: &str, rate: Value| -> Result<Value> {
        let histogram = json!({"field": "at", "calendar_interval": interval});
        let found = limited(&shards, json!({"date_histogram": histogram, "aggs": {"r": {"rate": rate}}}), 1000)?;
        Ok(found["buckets"].as_array().unwrap().iter().map(|bucket| bucket["r"]["value"].clone()).collect())
    };
    assert_eq!(rates("month", json!({"field": "kg", "unit": "day"})).unwrap(), json!([2.0, 0.0, 0.5]));
    assert_eq!(rates("quarter", json!({"unit": "year"})).unwrap(), json!([4.0, 4.0]));
    assert_eq!(rates("year", json!({"field": "kg", "mode": "value_count"})).unwrap(), json!([3.0]));
    assert_eq!(rates("day", json!({"field": "kg", "unit": "hour"})).unwrap()[0], 58.0 / 24.0);
    assert!(rates("day", json!({"unit": "month"})).unwrap_err().to_string().contains("[rate]"));
    assert!(limited(&shards, json!({"rate": {}}), 1000).unwrap_err().to_string().contains("top level"));
}
