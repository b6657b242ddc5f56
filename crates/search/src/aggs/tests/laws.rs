//! What must hold of estimates, pages and partitions, on shards of several blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{TestShard, search};

const DOCS: usize = 7000;

/// The same documents in one shard and in three. `n` counts them, and `wide` is spread too thinly for a bit each.
static CORPUS: LazyLock<(Vec<Value>, [Vec<TestShard>; 2])> = LazyLock::new(|| {
    let rng = &mut Rng::with_seed(1);
    let documents: Vec<_> = (0..DOCS)
        .map(|n| {
            let tags: Vec<_> = (0..rng.u8(..3)).map(|_| format!("t{}", rng.u8(..9))).collect();
            json!({"n": n, "wide": n << 40, "id": format!("i{n}"), "tags": tags, "die": rng.u8(..6)})
        })
        .collect();
    let types = [("n", "long"), ("wide", "long"), ("id", "keyword"), ("tags", "keyword"), ("die", "long")];
    let shard = |documents: &[Value]| {
        TestShard::new("i", &types, |fixture| {
            for segment in documents.chunks(2200) {
                segment.iter().for_each(|document| fixture.index(&document["n"].to_string(), document));
                fixture.refresh();
            }
        })
    };
    let splits = [DOCS, DOCS / 2 - 100].map(|each| documents.chunks(each).map(shard).collect());
    (documents, splits)
});

fn run(shards: &[TestShard], aggregation: Value) -> Value {
    search(shards, &json!({"match_all": {}}), &json!({"a": aggregation}), 65_535, false).unwrap()["a"].take()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= tolerance, "{value} is not near {expected}");
}

#[test]
fn cardinality_is_exact_up_to_its_threshold_and_close_beyond() {
    for (shards, field) in CORPUS.1.iter().flat_map(|shards| ["n", "wide", "id"].map(|field| (shards, field))) {
        let count = |threshold| run(shards, json!({"cardinality": {"field": field, "precision_threshold": threshold}}));
        assert_eq!(count(DOCS)["value"], DOCS, "{field}");
        assert_near(&count(1000)["value"], DOCS as f64, 0.03 * DOCS as f64);
    }
}

#[test]
fn a_digest_is_within_a_percent_of_the_true_ranks() {
    for shards in &CORPUS.1 {
        let values = run(shards, json!({"percentiles": {"field": "n", "percents": [0, 1, 50, 99, 100]}}));
        for (percent, value) in values["values"].as_object().unwrap() {
            assert_near(value, percent.parse::<f64>().unwrap() * 70.0, 70.0);
        }
        let ranks = run(shards, json!({"percentile_ranks": {"field": "n", "values": [1400]}}));
        assert_near(&ranks["values"]["1400.0"], 20.0, 1.0);
        assert_near(&run(shards, json!({"median_absolute_deviation": {"field": "n"}}))["value"], 1750.0, 70.0);
    }
}

#[test]
fn the_pages_of_a_composite_hold_each_combination_once() {
    let mut expected = BTreeMap::<_, (u64, u64)>::new();
    for document in &CORPUS.0 {
        let tags: BTreeSet<_> = document["tags"].as_array().unwrap().iter().map(Value::as_str).collect();
        for tag in if tags.is_empty() { BTreeSet::from([None]) } else { tags } {
            let bucket = expected.entry((std::cmp::Reverse(tag), document["die"].as_u64())).or_default();
            *bucket = (bucket.0 + 1, document["n"].as_u64().unwrap());
        }
    }
    let expected = expected.iter().map(|((tag, die), (docs, last))| {
        json!({"key": {"tag": tag.0, "die": die}, "doc_count": docs, "last": {"value": *last as f64}})
    });
    let tag = json!({"tag": {"terms": {"field": "tags", "order": "desc", "missing_bucket": true}}});
    for shards in &CORPUS.1 {
        let mut request = json!({
            "composite": {"size": 11, "sources": [tag, {"die": {"terms": {"field": "die"}}}]},
            "aggs": {"last": {"max": {"field": "n"}}},
        });
        let mut buckets = Vec::new();
        while let page = run(shards, request.clone())
            && page["after_key"].is_object()
        {
            buckets.extend_from_slice(page["buckets"].as_array().unwrap());
            request["composite"]["after"] = page["after_key"].clone();
        }
        assert_eq!(buckets, expected.clone().collect::<Vec<_>>());
    }
}

#[test]
fn a_composite_takes_no_time_for_combinations_beyond_its_page() {
    let many: Vec<_> = (0..500).collect();
    let shard =
        TestShard::new("i", &[("v", "long"), ("none", "long")], |fixture| fixture.index("1", &json!({"v": many})));
    let shards = [shard];
    for (last, buckets) in [("v", 10), ("none", 0)] {
        let fields = ["v"; 7].into_iter().chain([last]).zip(0..);
        let sources: Value = fields.map(|(field, n)| json!({n.to_string(): {"terms": {"field": field}}})).collect();
        let page = run(&shards, json!({"composite": {"sources": sources}, "aggs": {"m": {"min": {"field": "v"}}}}));
        assert_eq!(page["buckets"].as_array().unwrap().len(), buckets);
    }
}

#[test]
fn filters_below_filters_count_as_the_documents_do() {
    let dice: Value = (0..6).map(|die| json!({"term": {"die": die}})).collect();
    let tagged = json!({"filter": {"term": {"tags": "t3"}}, "aggs": {"terms": {"terms": {"field": "id", "size": 1}, "aggs": {"n": {"min": {"field": "n"}}}}}});
    for shards in &CORPUS.1 {
        let result = run(shards, json!({"filters": {"filters": dice}, "aggs": {"tagged": tagged}}));
        for die in 0..6 {
            let matches =
                CORPUS.0.iter().filter(|it| it["die"] == die && it["tags"].as_array().unwrap().contains(&json!("t3")));
            let bucket = &result["buckets"][die]["tagged"];
            assert_eq!(bucket["doc_count"], matches.clone().count());
            let first = matches.min_by_key(|it| it["id"].as_str()).unwrap();
            assert_eq!(bucket["terms"]["buckets"][0]["n"]["value"].as_f64(), first["n"].as_f64());
        }
    }
}

#[test]
fn partitions_share_out_the_terms() {
    for (field, terms) in [("tags", 9), ("die", 6)] {
        let partition = |shards, n| {
            let include = json!({"partition": n, "num_partitions": 3});
            run(shards, json!({"terms": {"field": field, "include": include}}))["buckets"].as_array().unwrap().clone()
        };
        let [whole, split] = CORPUS.1.each_ref().map(|shards| [0, 1, 2].map(|n| partition(shards, n)));
        assert_eq!(whole, split);
        assert!(whole.iter().all(|buckets| buckets.len() < terms));
        let keys: Vec<_> = whole.iter().flatten().map(|bucket| bucket["key"].to_string()).collect();
        assert_eq!((keys.len(), BTreeSet::from_iter(&keys).len()), (terms, terms));
    }
}

#[test]
fn top_metrics_passes_over_documents_without_the_sort_value() {
    let shard = |documents: Value| {
        TestShard::new("i", &[("at", "date"), ("v", "double"), ("k", "keyword")], |fixture| {
            (0..).zip(documents.as_array().unwrap()).for_each(|(n, it)| fixture.index(&n.to_string(), it));
        })
    };
    let shards =
        [shard(json!([{"at": 1, "v": 1.5, "k": "a"}, {"v": 9, "k": "a"}])), shard(json!([{"at": 2, "k": "b"}]))];
    let top = json!({"top_metrics": {"metrics": [{"field": "v"}, {"field": "k"}], "sort": {"at": "desc"}, "size": 3}});
    let expected = json!([
        {"sort": ["1970-01-01T00:00:00.002Z"], "metrics": {"v": null, "k": "b"}},
        {"sort": ["1970-01-01T00:00:00.001Z"], "metrics": {"v": 1.5, "k": "a"}},
    ]);
    assert_eq!(run(&shards, top.clone())["top"], expected);
    let ordered = run(
        &shards,
        json!({"terms": {"field": "k", "order": [{"t.v": "desc"}, {"_key": "desc"}]}, "aggs": {"t": top}}),
    );
    assert_eq!(ordered["buckets"][0]["key"], "a");
}
