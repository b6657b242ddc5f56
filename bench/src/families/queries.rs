//! A family for each kind of query.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Check::{Bm25, Exact, Unscored};
use super::Family;
use crate::data::DataSet;
use crate::data::traces::{place, tag};
use crate::queries::{self, any, window, words_of};

#[rustfmt::skip]
pub(super) const FAMILIES: &[Family] = &[
    ("term", Unscored, queries::term),
    ("terms", Exact, |data, rng| query(json!({"terms": {"user": ([(); 10].map(|()| &any(data, rng).owner))}}))),
    ("terms-set", Unscored, |_, rng| {
        let tags = Value::from_iter((0..4).map(|_| tag(rng)).collect::<std::collections::BTreeSet<_>>());
        query(json!({"terms_set": {"tags": {"terms": tags, "minimum_should_match_field": "retries"}}}))
    }),
    ("ids", Exact, |data, rng| query(json!({"ids": {"values": ([(); 10].map(|()| &any(data, rng).unique))}}))),
    ("exists", Exact, |data, rng| filters([json!({"exists": {"field": "retries"}}), window(data, 0.1..0.5, rng)])),
    ("range-wide", Exact, |data, rng| query(json!({"range": {"bytes": {"gte": any(data, rng).number}}}))),
    ("range-narrow", Exact, crate::queries::narrow_range),
    ("range-keyword", Exact, |data, rng| {
        let id = &any(data, rng).unique;
        query(json!({"range": {"request_id": {"gte": id[..3], "lte": id}}}))
    }),
    ("range-date-math", Exact, |data, rng| {
        let time = jiff::Timestamp::from_millisecond(any(data, rng).axis).expect("it is in this century");
        let (gte, lte) = (format!("{time:.3}||-1d/d"), format!("{time:.3}||/h"));
        query(json!({"range": {"@timestamp": {"gte": gte, "lte": lte, "time_zone": "Europe/Berlin"}}}))
    }),
    ("prefix", Exact, |data, rng| query(json!({"prefix": {"user": any(data, rng).owner[..4]}}))),
    ("wildcard", Exact, |data, rng| query(json!({"wildcard": {"user": around(data, rng, "*")}}))),
    ("wildcard-leading", Exact, |data, rng| {
        query(json!({"wildcard": {"user": format!("*{}", &any(data, rng).owner[1..])}}))
    }),
    ("regexp", Exact, |data, rng| query(json!({"regexp": {"user": around(data, rng, "[a-z]{1,8}")}}))),
    ("fuzzy", Unscored, |data, rng| query(json!({"fuzzy": {"user": {"value": misspelt(data, rng), "fuzziness": 1}}}))),

    ("match-or", Bm25, queries::match_or),
    ("match-and", Bm25, |data, rng| query(json!({"match": {"message": {"query": text(data, rng, 2), "operator": "and"}}}))),
    ("match-minimum", Bm25, |data, rng| {
        query(json!({"match": {"message": {"query": text(data, rng, 4), "minimum_should_match": 3}}}))
    }),
    ("match-fuzzy", Bm25, |data, rng| query(json!({"match": {"message": {"query": text(data, rng, 2), "fuzziness": "AUTO"}}}))),
    ("match-phrase", Bm25, queries::phrase),
    ("match-phrase-slop", Bm25, |data, rng| {
        query(json!({"match_phrase": {"message": {"query": words_of(any(data, rng), 3, rng), "slop": 2}}}))
    }),
    ("match-phrase-prefix", Bm25, |data, rng| query(json!({"match_phrase_prefix": {"message": unfinished(data, rng)}}))),
    ("match-bool-prefix", Unscored, |data, rng| query(json!({"match_bool_prefix": {"message": unfinished(data, rng)}}))),
    ("multi-match-best", Bm25, |data, rng| multi_match(data, rng, "best_fields")),
    ("multi-match-most", Bm25, |data, rng| multi_match(data, rng, "most_fields")),
    ("multi-match-cross", Bm25, |data, rng| multi_match(data, rng, "cross_fields")),
    ("query-string", Unscored, |data, rng| {
        let (words, service) = (text(data, rng, 2), &any(data, rng).category);
        let text = format!("message:({}) AND service:{service} AND NOT status:[400 TO 499]", words.to_lowercase());
        query(json!({"query_string": {"query": text}}))
    }),
    ("simple-query-string", Bm25, |data, rng| {
        let text = format!("{} ({} | {})", text(data, rng, 1), text(data, rng, 1), text(data, rng, 1));
        query(json!({"simple_query_string": {"query": text, "fields": ["message"], "default_operator": "and"}}))
    }),

    ("bool", Bm25, queries::bool),
    ("bool-must-not", Exact, |data, rng| {
        let excluded = [json!({"term": {"service": any(data, rng).category}}), matching(data, rng, 1)];
        query(json!({"bool": {"filter": window(data, 0.1..0.5, rng), "must_not": excluded}}))
    }),
    ("constant-score", Exact, |data, rng| query(json!({"constant_score": {"filter": matching(data, rng, 2), "boost": 2}}))),
    ("dis-max", Bm25, |data, rng| {
        query(json!({"dis_max": {"queries": [matching(data, rng, 1), matching(data, rng, 1)], "tie_breaker": 0.3}}))
    }),
    ("boosting", Bm25, |data, rng| {
        let negative = json!({"term": {"service": any(data, rng).category}});
        query(json!({"boosting": {"positive": matching(data, rng, 2), "negative": negative, "negative_boost": 0.2}}))
    }),
    ("function-score-field", Bm25, |data, rng| {
        let factor = json!({"field": "bytes", "modifier": "log1p"});
        query(json!({"function_score": {"query": matching(data, rng, 2), "field_value_factor": factor}}))
    }),
    ("function-score-decay", Bm25, |data, rng| {
        let gauss = json!({"@timestamp": {"origin": any(data, rng).axis.to_string(), "scale": "2d"}});
        query(json!({"function_score": {"query": matching(data, rng, 2), "gauss": gauss}}))
    }),

    ("nested", Exact, |data, rng| query(json!({"nested": {"path": "spans", "query": slow_span(data, rng)}}))),
    ("geo-distance", Exact, |data, rng| query(json!({"geo_distance": {"distance": "30km", "place": place(any(data, rng))}}))),
    ("geo-box", Exact, |data, rng| {
        let [x, y] = place(any(data, rng));
        let corners = json!({"top_left": [x - 0.3, y + 0.3], "bottom_right": [x + 0.3, y - 0.3]});
        query(json!({"geo_bounding_box": {"place": corners}}))
    }),
];

fn query(query: Value) -> Value {
    json!({"query": query})
}

fn filters<const N: usize>(filters: [Value; N]) -> Value {
    query(json!({"bool": {"filter": filters[..]}}))
}

/// Some words of one document, from anywhere in it.
fn text(data: &DataSet, rng: &mut Rng, words: usize) -> String {
    let document = any(data, rng);
    Vec::from_iter((0..words).map(|_| words_of(document, 1, rng))).join(" ")
}

pub(super) fn matching(data: &DataSet, rng: &mut Rng, words: usize) -> Value {
    json!({"match": {"message": text(data, rng, words)}})
}

fn multi_match(data: &DataSet, rng: &mut Rng, kind: &str) -> Value {
    query(json!({"multi_match": {"query": text(data, rng, 2), "fields": ["message", "title^2"], "type": kind}}))
}

/// Three words in a row, without their last letter. The last word is long, so that fewer than `max_expansions` start
/// as it does: past that, the engines may choose different ones.
fn unfinished(data: &DataSet, rng: &mut Rng) -> String {
    let mut draws = std::iter::repeat_with(|| words_of(any(data, rng), 3, rng)).take(1000);
    let long = draws.find(|words| words.rsplit(' ').next().is_some_and(|last| last.len() >= 8));
    long.map(|words| words[..words.len() - 1].to_owned()).unwrap_or_default()
}

/// The two ends of a user's name, with `gap` between them.
fn around(data: &DataSet, rng: &mut Rng, gap: &str) -> String {
    let name = &any(data, rng).owner;
    [&name[..2], gap, &name[name.len() - 2..]].concat()
}

/// A user's name with one letter changed, though not the first.
pub(super) fn misspelt(data: &DataSet, rng: &mut Rng) -> String {
    let mut name = any(data, rng).owner.clone();
    let at = rng.usize(1..name.len());
    name.replace_range(at..=at, &rng.lowercase().to_string());
    name
}

pub(super) fn slow_span(data: &DataSet, rng: &mut Rng) -> Value {
    let (service, least) = (&any(data, rng).category, rng.u32(500_000..1_000_000));
    json!({"bool": {"filter": [{"term": {"spans.service": service}}, {"range": {"spans.micros": {"gte": least}}}]}})
}
