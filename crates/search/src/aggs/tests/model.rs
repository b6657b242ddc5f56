//! Aggregates JSON documents in the plainest way. It knows the options that `splits` uses.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use mapping::DateFormat;
use serde_json::{Map, Value, json};

use crate::aggs::rounding::{Interval, Rounding};

/// The results of `aggs` on `docs`, which are some of `all`.
pub(super) fn aggregate(aggs: &Value, docs: &[&Value], all: &[&Value]) -> Map<String, Value> {
    let results = aggs.as_object().into_iter().flatten().map(|(name, request)| {
        let (kind, options) = request.as_object().unwrap().iter().next().unwrap();
        let result = match kind.as_str() {
            "terms" => terms(options, &request["aggs"], docs, all),
            "histogram" => histogram(options, &request["aggs"], docs),
            "date_histogram" => date_histogram(options, &request["aggs"], docs),
            metric_name => metric(metric_name, options, docs),
        };
        (name.clone(), result)
    });
    results.collect()
}

fn values(doc: &Value, options: &Value) -> Vec<Value> {
    let mut values = match &doc[options["field"].as_str().unwrap()] {
        Value::Array(values) => values.clone(),
        Value::Null => Vec::new(),
        value => vec![value.clone()],
    };
    if values.is_empty() {
        values.extend(options.get("missing").cloned());
    }
    if values.iter().all(Value::is_string) {
        values.sort_by(compare);
        values.dedup();
    }
    values
}

fn compare(a: &Value, b: &Value) -> Ordering {
    a.as_f64().partial_cmp(&b.as_f64()).unwrap().then(a.as_str().cmp(&b.as_str()))
}

fn metric(name: &str, options: &Value, docs: &[&Value]) -> Value {
    let values: Vec<_> = docs.iter().flat_map(|doc| values(doc, options)).collect();
    let numbers = || values.iter().filter_map(Value::as_f64);
    let sum = numbers().fold(0.0, |sum, number| sum + number);
    let (min, max) = (numbers().reduce(f64::min), numbers().reduce(f64::max));
    let stats = json!({"count": values.len(), "min": min, "max": max, "avg": sum / values.len() as f64, "sum": sum});
    match name {
        "stats" => stats,
        "value_count" => json!({"value": values.len()}),
        _ => json!({"value": stats[name]}),
    }
}

fn group<'a, K: Ord>(docs: &[&'a Value], options: &Value, key: impl Fn(Value) -> K) -> BTreeMap<K, Vec<&'a Value>> {
    let mut groups = BTreeMap::<K, Vec<&Value>>::new();
    for &doc in docs {
        for value in values(doc, options) {
            let members = groups.entry(key(value)).or_default();
            if !members.last().is_some_and(|last| std::ptr::eq(*last, doc)) {
                members.push(doc);
            }
        }
    }
    groups
}

/// The buckets, given by their labels and documents, that `min_doc_count` allows, in order.
fn buckets(options: &Value, defaults: Value, aggs: &Value, groups: Vec<(Value, Vec<&Value>)>) -> Vec<Value> {
    let option = |name: &str| options.get(name).unwrap_or(&defaults[name]);
    let least = option("min_doc_count").as_u64().unwrap() as usize;
    let buckets = groups.into_iter().filter(|(_, docs)| docs.len() >= least).map(|(mut bucket, docs)| {
        bucket["doc_count"] = docs.len().into();
        bucket.as_object_mut().unwrap().extend(aggregate(aggs, &docs, &[]));
        bucket
    });
    let mut buckets: Vec<_> = buckets.collect();
    let (by, direction) = option("order").as_object().unwrap().iter().next().unwrap();
    let rank = |bucket: &Value| match by.as_str() {
        "_key" => bucket["key"].clone(),
        "_count" => bucket["doc_count"].clone(),
        average => bucket[average]["value"].clone(),
    };
    buckets.sort_by(|a, b| {
        let (first, second) = if direction == "asc" { (rank(a), rank(b)) } else { (rank(b), rank(a)) };
        rank(a).is_null().cmp(&rank(b).is_null()).then(compare(&first, &second)).then(compare(&a["key"], &b["key"]))
    });
    buckets
}

fn terms(options: &Value, aggs: &Value, docs: &[&Value], all: &[&Value]) -> Value {
    let mut groups = group(docs, options, |value| value.to_string());
    for key in group(all, options, |value| value.to_string()).into_keys() {
        groups.entry(key).or_default();
    }
    let listed = |list: &str, key: &Value| options[list].as_array().map(|list| list.contains(key));
    let groups = (groups.into_iter().map(|(key, docs)| (key.parse::<Value>().unwrap(), docs)))
        .filter(|(key, _)| listed("include", key) != Some(false) && listed("exclude", key) != Some(true))
        .map(|(key, docs)| (json!({"key": key}), docs));
    let mut shown = buckets(options, json!({"min_doc_count": 1, "order": {"_count": "desc"}}), aggs, groups.collect());
    let rest = shown.split_off(shown.len().min(options["size"].as_u64().unwrap() as usize));
    let other: u64 = rest.iter().map(|bucket| bucket["doc_count"].as_u64().unwrap()).sum();
    json!({"doc_count_error_upper_bound": 0, "sum_other_doc_count": other, "buckets": shown})
}

fn series(
    options: &Value,
    aggs: &Value,
    mut groups: BTreeMap<i64, Vec<&Value>>,
    next: impl Fn(i64) -> i64,
    label: impl Fn(i64) -> Value,
) -> Value {
    if let Some((mut key, last)) = groups.keys().next().copied().zip(groups.keys().next_back().copied()) {
        while key < last {
            groups.entry(key).or_default();
            key = next(key);
        }
    }
    let groups = groups.into_iter().map(|(key, docs)| (label(key), docs)).collect();
    json!({"buckets": buckets(options, json!({"min_doc_count": 0, "order": {"_key": "asc"}}), aggs, groups)})
}

fn histogram(options: &Value, aggs: &Value, docs: &[&Value]) -> Value {
    let (interval, offset) = (options["interval"].as_f64().unwrap(), options["offset"].as_f64().unwrap());
    let groups = group(docs, options, |value| ((value.as_f64().unwrap() - offset) / interval).floor() as i64);
    series(options, aggs, groups, |step| step + 1, |step| json!({"key": step as f64 * interval + offset}))
}

fn date_histogram(options: &Value, aggs: &Value, docs: &[&Value]) -> Value {
    let interval = match options["calendar_interval"].as_str() {
        Some(unit) => Interval::calendar(unit).unwrap(),
        None => Interval::Fixed(options["fixed_interval"].as_str().unwrap().trim_end_matches("ms").parse().unwrap()),
    };
    let rounding = Rounding { interval, zone: TimeZone::get(options["time_zone"].as_str().unwrap()).unwrap() };
    let offset = options["offset"].as_i64().unwrap();
    let groups = group(docs, options, |time| rounding.floor(time.as_i64().unwrap() - offset));
    let label = |key| json!({"key": key, "key_as_string": DateFormat::default().print(key, &rounding.zone)});
    series(options, aggs, groups, |start| rounding.next(start), |start| label(start + offset))
}
