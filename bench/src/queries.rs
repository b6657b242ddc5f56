//! The bodies of searches. Their values come from the documents, so they are as skewed as the data.

use std::collections::HashSet;
use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::data::{DataSet, Values};

/// Makes one search of its kind, at random.
pub(crate) type Generator = fn(&DataSet, &mut Rng) -> Value;

/// How many searches may be drawn for each that is wanted, where many come out the same.
const DRAWS: usize = 10;

/// Searches that all differ: as many as are `wanted`, or as the data has values for.
pub(crate) fn distinct(generator: Generator, data: &DataSet, seed: u64, wanted: usize) -> Vec<String> {
    let (mut rng, mut seen) = (Rng::with_seed(seed), HashSet::new());
    let drawn = (0..wanted * DRAWS).map(|_| generator(data, &mut rng).to_string());
    drawn.filter(|body| seen.insert(body.clone())).take(wanted).collect()
}

pub(crate) fn term(data: &DataSet, rng: &mut Rng) -> Value {
    json!({"query": {"term": {data.schema.fields.owner: any(data, rng).owner}}})
}

pub(crate) fn match_or(data: &DataSet, rng: &mut Rng) -> Value {
    let words = [(); 3].map(|()| words_of(any(data, rng), 1, rng));
    json!({"query": {"match": {data.schema.fields.text: words.join(" ")}}})
}

pub(crate) fn bool(data: &DataSet, rng: &mut Rng) -> Value {
    let (fields, document) = (&data.schema.fields, any(data, rng));
    let words = [(); 2].map(|()| words_of(document, 1, rng));
    json!({"query": {"bool": {
        "must": {"match": {fields.text: {"query": words.join(" "), "operator": "and"}}},
        "filter": [{"term": {fields.category: document.category}}, window(data, 0.2..0.8, rng)],
    }}})
}

pub(crate) fn phrase(data: &DataSet, rng: &mut Rng) -> Value {
    json!({"query": {"match_phrase": {data.schema.fields.text: words_of(any(data, rng), rng.usize(2..=3), rng)}}})
}

pub(crate) fn prefix(data: &DataSet, rng: &mut Rng) -> Value {
    let start: String = any(data, rng).owner.chars().take(rng.usize(3..=6)).collect();
    json!({"query": {"prefix": {data.schema.fields.owner: start}}})
}

pub(crate) fn narrow_range(data: &DataSet, rng: &mut Rng) -> Value {
    let low = any(data, rng).number;
    json!({"query": {"range": {data.schema.fields.number: {"gte": low, "lte": low + low / 1000}}}})
}

pub(crate) fn highlight(data: &DataSet, rng: &mut Rng) -> Value {
    let (text, words) = (data.schema.fields.text, [(); 2].map(|()| words_of(any(data, rng), 1, rng)));
    // The whole text, since the engines do not always agree on where a sentence ends.
    json!({"query": {"match": {text: words.join(" ")}}, "highlight": {"fields": {text: {"number_of_fragments": 0}}}})
}

pub(crate) fn sort_by_time(data: &DataSet, rng: &mut Rng) -> Value {
    let fields = &data.schema.fields;
    let category = json!({"term": {fields.category: any(data, rng).category}});
    let before = json!({"range": {fields.axis: {"lte": any(data, rng).axis}}});
    json!({"query": {"bool": {"filter": [category, before]}}, "sort": [{fields.axis: "desc"}]})
}

pub(crate) fn sort_by_number(data: &DataSet, rng: &mut Rng) -> Value {
    json!({"query": window(data, 0.2..0.8, rng), "sort": [{data.schema.fields.number: "desc"}]})
}

pub(crate) fn deep_from(data: &DataSet, rng: &mut Rng) -> Value {
    let deepest = data.documents.len().min(9990);
    json!({"from": rng.usize(deepest / 2..=deepest), "sort": [{data.schema.fields.axis: "desc"}]})
}

pub(crate) fn search_after(data: &DataSet, rng: &mut Rng) -> Value {
    let (fields, document) = (&data.schema.fields, any(data, rng));
    json!({"size": 1000, "sort": [fields.axis, fields.unique], "search_after": [document.axis, document.unique]})
}

pub(crate) fn terms_aggregation(data: &DataSet, rng: &mut Rng) -> Value {
    let fields = &data.schema.fields;
    // Each shard returns all of its categories, so that the counts are exact however documents are routed.
    let terms = json!({"field": fields.category, "shard_size": 200});
    let categories = json!({"terms": terms, "aggs": {"mean": {"avg": {"field": fields.number}}}});
    json!({"size": 0, "query": window(data, 0.1..0.5, rng), "aggs": {"categories": categories}})
}

pub(crate) fn date_histogram(data: &DataSet, rng: &mut Rng) -> Value {
    let hours = json!({"date_histogram": {"field": data.schema.fields.axis, "fixed_interval": "1h"}});
    json!({"size": 0, "query": window(data, 0.1..0.5, rng), "aggs": {"hours": hours}})
}

pub(crate) fn cardinality(data: &DataSet, rng: &mut Rng) -> Value {
    let owners = json!({"cardinality": {"field": data.schema.fields.owner}});
    json!({"size": 0, "query": window(data, 0.1..0.5, rng), "aggs": {"owners": owners}})
}

pub(crate) fn any<'a>(data: &'a DataSet, rng: &mut Rng) -> &'a Values {
    &data.sample[rng.usize(..data.sample.len())]
}

/// Up to `count` words in a row from a document's text.
pub(crate) fn words_of(document: &Values, count: usize, rng: &mut Rng) -> String {
    let words = document.text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let count = count.min(words.len());
    words[rng.usize(..=words.len() - count)..][..count].join(" ")
}

/// A range of the axis that holds some share of the documents.
pub(crate) fn window(data: &DataSet, shares: Range<f64>, rng: &mut Rng) -> Value {
    let share = shares.start + rng.f64() * (shares.end - shares.start);
    let start = rng.f64() * (1.0 - share);
    json!({"range": {data.schema.fields.axis: {"gte": data.quantile(start), "lt": data.quantile(start + share)}}})
}
