//! The law: however documents are split into shards and segments, the answer is that of the model.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{TestShard, model, search};

const TYPES: [(&str, &str); 7] = [
    ("half", "long"),
    ("colour", "keyword"),
    ("tags", "keyword"),
    ("small", "long"),
    ("wide", "long"),
    ("real", "double"),
    ("time", "date"),
];
const HOUR: i64 = 3_600_000;
/// A day before Berlin's clocks went back.
const AUTUMN: i64 = 1_729_904_400_000;

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// Floats are quarters, so that sums are exact in any order.
fn value(field: &str, rng: &mut Rng) -> Value {
    match field {
        "half" => rng.u8(..2).into(),
        "colour" => pick(rng, &["", "blue", "green", "grün", "red"]).into(),
        "tags" => format!("t{}", rng.u8(..30)).into(),
        "small" => rng.i64(-4..5).into(),
        "wide" => (rng.i64(-20..20) * 1_000_003).into(),
        "real" => (f64::from(rng.i8(-20..20)) / 4.0).into(),
        _ => (AUTUMN + rng.i64(0..192) * HOUR / 4 - rng.i64(0..2)).into(),
    }
}

/// `most[n]` is how many values the nth field may have. With 1 it always has one; with 2, one or none.
fn document(most: &[usize], rng: &mut Rng) -> Value {
    let fields = TYPES.iter().zip(most).map(|((field, _), &most)| {
        let count = if most == 1 { 1 } else { rng.usize(..most.max(1)) };
        (*field, (0..count).map(|_| value(field, rng)).collect::<Value>())
    });
    fields.collect()
}

fn random_shard(longest: usize, live: &mut Vec<Value>, rng: &mut Rng) -> TestShard {
    let mut docs = BTreeMap::new();
    let shard = TestShard::new("index", &TYPES, |fixture| {
        let mut written = 0;
        for _ in 0..rng.usize(..4) {
            let most: Vec<_> = TYPES.iter().map(|_| pick(rng, &[0, 1, 1, 1, 2, 2, 4])).collect();
            for _ in 0..rng.usize(longest / 2..longest) {
                written += 1;
                let old = rng.u8(..10) == 0;
                let id = if old { rng.usize(1..=written) } else { written }.to_string();
                if old && rng.bool() {
                    fixture.delete(&id);
                    docs.remove(&id);
                } else {
                    docs.insert(id.clone(), document(&most, rng));
                    fixture.index(&id, &docs[&id]);
                }
            }
            fixture.refresh();
        }
    });
    live.extend(docs.into_values());
    shard
}

fn field_options(fields: &[&str], rng: &mut Rng) -> Value {
    let field = pick(rng, fields);
    match rng.u8(..3) {
        0 => json!({"field": field, "missing": value(field, rng)}),
        _ => json!({"field": field}),
    }
}

fn metric(rng: &mut Rng) -> Value {
    match pick(rng, &["min", "max", "sum", "avg", "stats", "value_count"]) {
        "value_count" => json!({"value_count": field_options(&["tags", "small"], rng)}),
        name => json!({name: field_options(&["small", "wide", "real"], rng)}),
    }
}

fn terms(top_level: bool, rng: &mut Rng) -> Value {
    let mut options = field_options(&["colour", "tags", "small", "wide", "real"], rng);
    options["size"] = rng.usize(1..6).into();
    options["shard_size"] = 1000.into();
    // Below the top, only shards that have the parent bucket list their unmatched terms, so the split matters.
    options["min_doc_count"] = pick(rng, &[u8::from(!top_level), 1, 1, 3]).into();
    for list in ["include", "exclude"] {
        if rng.u8(..5) == 0 {
            options[list] = (0..6).map(|_| value(options["field"].as_str().unwrap(), rng)).collect();
        }
    }
    options
}

fn date_histogram(rng: &mut Rng) -> Value {
    let mut options = field_options(&["time"], rng);
    match rng.bool() {
        true => options["calendar_interval"] = pick(rng, &["hour", "day", "week", "month"]).into(),
        false => options["fixed_interval"] = format!("{}ms", rng.i64(3..60) * HOUR / 4).into(),
    }
    options["time_zone"] = pick(rng, &["UTC", "Europe/Berlin", "Asia/Kathmandu"]).into();
    options["offset"] = pick(rng, &[0, 0, HOUR / 2, -7 * HOUR]).into();
    options["min_doc_count"] = rng.u8(..3).into();
    options
}

fn histogram(rng: &mut Rng) -> Value {
    let mut options = field_options(&["small", "real"], rng);
    options["interval"] = pick(rng, &[0.5, 2.0, 3.0]).into();
    options["offset"] = pick(rng, &[0.0, 0.25, -1.0]).into();
    options["min_doc_count"] = rng.u8(..3).into();
    options
}

fn aggregation(depth: usize, deepest: usize, rng: &mut Rng) -> Value {
    let (kind, mut options) = match rng.u8(..6) {
        _ if depth == deepest => return metric(rng),
        0 => return metric(rng),
        1 => ("date_histogram", date_histogram(rng)),
        2 => ("histogram", histogram(rng)),
        _ => ("terms", terms(depth == 0, rng)),
    };
    if rng.bool() {
        options["order"] = json!({pick(rng, &["_key", "_count", "mean"]): pick(rng, &["asc", "desc"])});
    }
    let mean = json!({"avg": field_options(&["small", "real"], rng)});
    json!({kind: options, "aggs": {"mean": mean, "next": aggregation(depth + 1, deepest, rng)}})
}

fn check(seed: u64, longest_segment: usize, deepest: usize, requests: usize) {
    let rng = &mut Rng::with_seed(seed);
    let mut live = Vec::new();
    let shards: Vec<_> = (0..rng.usize(1..4)).map(|_| random_shard(longest_segment, &mut live, rng)).collect();
    let all: Vec<_> = live.iter().collect();
    let half: Vec<_> = live.iter().filter(|doc| doc["half"].as_array().unwrap().contains(&json!(1))).collect();
    for _ in 0..requests {
        let aggs = json!({"a": aggregation(0, deepest, rng), "b": aggregation(0, 1, rng)});
        let (query, docs) =
            if rng.bool() { (json!({"match_all": {}}), &all) } else { (json!({"term": {"half": 1}}), &half) };
        let reply = search(&shards, &query, &aggs, u32::MAX, false).unwrap();
        assert_eq!(reply, Value::from(model::aggregate(&aggs, docs, &all)), "seed {seed}: {query} {aggs}");
    }
}

#[test]
fn any_split_of_few_documents_gives_the_answer_of_the_model() {
    (0..24).for_each(|seed| check(seed, 24, 3, 16));
}

#[test]
fn any_split_into_segments_of_several_blocks_gives_the_answer_of_the_model() {
    (0..2).for_each(|seed| check(seed, 2400, 2, 8));
}
