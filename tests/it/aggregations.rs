//! Aggregations over several shards give what a plain loop over the documents gives.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::Node;

const GLAZES: [&str; 6] = ["ash", "celadon", "lead", "salt", "tenmoku", "tin"];
const DAY_MS: i64 = 86_400_000;

struct Pot {
    glaze: &'static str,
    fired_ms: i64,
    grams: i64,
}

/// Five shards, with documents that were overwritten. Nothing was fired on the third day.
fn node_with_pots() -> (Node, Vec<Pot>) {
    let node = Node::start();
    let properties = json!({"glaze": {"type": "keyword"}, "fired": {"type": "date"}, "grams": {"type": "integer"}});
    node.put("/pots", json!({"settings": {"number_of_shards": 5}, "mappings": {"properties": properties}})).ok();
    let mut rng = Rng::with_seed(7);
    let mut pots = BTreeMap::new();
    for _ in 0..4 {
        let batch: Vec<_> = (0..150).map(|_| (rng.u32(..500), Pot::random(&mut rng))).collect();
        let source = |pot: &Pot| json!({"glaze": pot.glaze, "fired": pot.fired_ms, "grams": pot.grams});
        node.load("pots", batch.iter().map(|(id, pot)| (id, source(pot))));
        pots.extend(batch);
    }
    (node, pots.into_values().collect())
}

impl Pot {
    fn random(rng: &mut Rng) -> Self {
        let day = rng.choice([0, 1, 3, 4]).unwrap();
        Self {
            glaze: rng.choice(GLAZES).unwrap(),
            fired_ms: day * DAY_MS + rng.i64(0..DAY_MS),
            grams: rng.i64(1..5000),
        }
    }
}

fn aggregate(node: &Node, query: Value, aggregation: Value) -> Value {
    node.search("pots", json!({"size": 0, "query": query, "aggs": {"it": aggregation}}))["aggregations"]["it"].take()
}

fn stats<'a>(pots: impl Iterator<Item = &'a Pot>) -> Value {
    let grams: Vec<_> = pots.map(|pot| pot.grams as f64).collect();
    let (min, max) = (grams.iter().copied().reduce(f64::min), grams.iter().copied().reduce(f64::max));
    let sum: f64 = grams.iter().sum();
    json!({"count": grams.len(), "min": min, "max": max, "avg": sum / grams.len() as f64, "sum": sum})
}

#[test]
fn metrics_cover_the_matches_of_every_shard() {
    let (node, pots) = node_with_pots();
    let heavy = json!({"range": {"grams": {"gte": 1000}}});
    let expected = stats(pots.iter().filter(|pot| pot.grams >= 1000));
    assert_eq!(aggregate(&node, heavy.clone(), json!({"stats": {"field": "grams"}})), expected);
    for (metric, stat) in [("min", "min"), ("max", "max"), ("avg", "avg"), ("sum", "sum"), ("value_count", "count")] {
        assert_eq!(aggregate(&node, heavy.clone(), json!({metric: {"field": "grams"}}))["value"], expected[stat]);
    }
}

#[test]
fn terms_are_ranked_by_their_counts_over_all_shards() {
    let (node, pots) = node_with_pots();
    let mut buckets = GLAZES.map(|glaze| {
        let stats = stats(pots.iter().filter(|pot| pot.glaze == glaze));
        json!({"key": glaze, "doc_count": stats["count"], "weight": stats})
    });
    let count = |bucket: &Value| bucket["doc_count"].as_i64().unwrap();
    buckets.sort_by_key(|bucket| -count(bucket));

    let terms = json!({"terms": {"field": "glaze", "size": 4}, "aggs": {"weight": {"stats": {"field": "grams"}}}});
    let others: i64 = buckets[4..].iter().map(count).sum();
    let expected = json!({"doc_count_error_upper_bound": 0, "sum_other_doc_count": others, "buckets": buckets[..4]});
    assert_eq!(aggregate(&node, json!({"match_all": {}}), terms), expected);
}

#[test]
fn a_date_histogram_adds_up_the_shards_and_fills_the_gaps() {
    let (node, pots) = node_with_pots();
    let bucket = |day: i64| {
        let count = pots.iter().filter(|pot| pot.fired_ms / DAY_MS == day).count();
        json!({"key_as_string": format!("1970-01-0{}T00:00:00.000Z", day + 1), "key": day * DAY_MS, "doc_count": count})
    };
    let histogram = json!({"date_histogram": {"field": "fired", "calendar_interval": "day"}});
    assert_eq!(aggregate(&node, json!({"match_all": {}}), histogram)["buckets"], Value::from_iter((0..5).map(bucket)));
}
