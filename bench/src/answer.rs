//! Reads the reply to a search, and decides whether two replies say the same.
//!
//! Hits that tie may come in any order, and a tie at the edge of a page may be cut anywhere. Everything else must
//! match: the total, the score or sort values at each rank, the documents and what is shown with them, the
//! aggregations and the suggestions.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::data::{Fingerprint, Ids};
use crate::http::excerpt;

/// The share by which two scores may differ. Both engines compute in `f32`, in different orders.
const SCORE_TOLERANCE: f64 = 1e-4;
/// The same for other fractions, which are computed in `f64`.
const FRACTION_TOLERANCE: f64 = 1e-9;

#[derive(Debug)]
pub(crate) struct Answer {
    pub total: u64,
    pub hits: Vec<Hit>,
    aggregations: Value,
    suggestions: Value,
}

#[derive(Debug)]
pub(crate) struct Hit {
    pub rank: Rank,
    pub document: Fingerprint,
    /// Highlights, inner hits, fields and the names of queries.
    extras: [Value; 4],
}

/// What gives a hit its place.
#[derive(Debug)]
pub(crate) enum Rank {
    Score(f64),
    Sort(Vec<Value>),
}

/// What may differ between two right answers to one search.
#[derive(Clone, Copy, Default)]
pub(crate) struct Leeway {
    /// Hits come before the page, so that it may start inside a tie.
    pub starts_midway: bool,
    /// The engines score this search differently, so that all hits by score count as one tie.
    pub scores_differ: bool,
    /// The share by which the numbers of aggregations and suggestions may differ, if they are estimates.
    pub estimates: Option<f64>,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    hits: ReplyHits<'a>,
    #[serde(default)]
    aggregations: Value,
    #[serde(default)]
    suggest: Value,
}

#[derive(Deserialize)]
struct ReplyHits<'a> {
    total: ReplyTotal,
    #[serde(borrow)]
    hits: Vec<ReplyHit<'a>>,
}

#[derive(Deserialize)]
struct ReplyTotal {
    value: u64,
}

#[derive(Deserialize)]
struct ReplyHit<'a> {
    _id: String,
    _score: Option<f64>,
    #[serde(borrow)]
    _source: &'a RawValue,
    sort: Option<Vec<Value>>,
    highlight: Option<Value>,
    inner_hits: Option<Value>,
    fields: Option<Value>,
    matched_queries: Option<BTreeSet<String>>,
}

impl Answer {
    pub(crate) fn parse(body: &[u8], ids: Ids, score_factor: f64) -> Result<Self> {
        let reply: Reply = serde_json::from_slice(body).with_context(|| format!("cannot read {}", excerpt(body)))?;
        let hits = reply.hits.hits.into_iter().map(|hit| {
            let rank = match (hit.sort, hit._score) {
                (Some(values), _) => Rank::Sort(values),
                (None, Some(score)) => Rank::Score(score * score_factor),
                (None, None) => bail!("the hit {} has neither a score nor sort values", hit._id),
            };
            let names = hit.matched_queries.map(Value::from_iter);
            let extras = [hit.highlight, hit.inner_hits, hit.fields, names].map(Option::unwrap_or_default);
            Ok(Hit { rank, document: Fingerprint::of(ids, &hit._id, hit._source.get()), extras })
        });
        Ok(Self {
            total: reply.hits.total.value,
            hits: hits.collect::<Result<_>>()?,
            aggregations: reply.aggregations,
            suggestions: reply.suggest,
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self.suggestions.as_object() {
            Some(suggestions) => suggestions.values().all(|words| words[0]["options"][0].is_null()),
            None => self.total == 0,
        }
    }

    /// Fails with the first difference.
    pub(crate) fn agrees_with(&self, other: &Self, leeway: Leeway) -> Result<()> {
        ensure!(self.total == other.total, "totals of {} and {}", self.total, other.total);
        ensure!(self.hits.len() == other.hits.len(), "{} and {} hits", self.hits.len(), other.hits.len());
        let (ours, theirs) = (&self.aggregations, &other.aggregations);
        same_json(ours, theirs, leeway.estimates).context("aggregations")?;
        same_json(&self.suggestions, &other.suggestions, leeway.estimates).context("suggestions")?;
        for (n, (ours, theirs)) in self.hits.iter().zip(&other.hits).enumerate() {
            ensure!(leeway.ties(ours, theirs), "hit {n} has {:?} and {:?}", ours.rank, theirs.rank);
        }
        self.is_within(other, leeway)?;
        other.is_within(self, leeway)
    }

    /// Checks that `other` has each hit that no edge of the page could have cut off.
    fn is_within(&self, other: &Self, leeway: Leeway) -> Result<()> {
        let first = self.hits.first().filter(|_| leeway.starts_midway);
        let last = self.hits.last().filter(|_| self.total > self.hits.len() as u64);
        for (n, hit) in self.hits.iter().enumerate() {
            let at_edge = first.into_iter().chain(last).any(|edge| leeway.ties(edge, hit));
            let is_twin = |twin: &&Hit| twin.document == hit.document && leeway.ties(twin, hit);
            let twin = other.hits.iter().find(is_twin);
            ensure!(at_edge || twin.is_some(), "hit {n}, with {:?}, is another document", hit.rank);
            for (ours, theirs) in twin.into_iter().flat_map(|twin| hit.extras.iter().zip(&twin.extras)) {
                same_json(ours, theirs, None).with_context(|| format!("hit {n}"))?;
            }
        }
        Ok(())
    }
}

impl Leeway {
    fn ties(self, a: &Hit, b: &Hit) -> bool {
        match (&a.rank, &b.rank) {
            (Rank::Score(a), Rank::Score(b)) => self.scores_differ || close(*a, *b, SCORE_TOLERANCE),
            (Rank::Sort(a), Rank::Sort(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_scalar(a, b, None))
            }
            _ => false,
        }
    }
}

/// Fails with the path to the first difference. Only the scores of the page itself are compared.
fn same_json(a: &Value, b: &Value, estimates: Option<f64>) -> Result<()> {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            let mut keys = a.keys().chain(b.keys().filter(|key| !a.contains_key(*key)));
            keys.try_for_each(|key| match (key.as_str(), a.get(key), b.get(key)) {
                ("_score" | "max_score", Some(_), Some(_)) => Ok(()),
                (_, Some(a), Some(b)) => same_json(a, b, estimates).with_context(|| key.clone()),
                _ => bail!("only one has {key}"),
            })
        }
        (Value::Array(a), Value::Array(b)) => {
            ensure!(a.len() == b.len(), "{} and {} items", a.len(), b.len());
            a.iter().zip(b).enumerate().try_for_each(|(n, (a, b))| same_json(a, b, estimates).context(n))
        }
        _ if same_scalar(a, b, estimates) => Ok(()),
        _ => bail!("{a} and {b}"),
    }
}

fn same_scalar(a: &Value, b: &Value, estimates: Option<f64>) -> bool {
    match (a.as_f64().zip(b.as_f64()), estimates.or((a.is_f64() || b.is_f64()).then_some(FRACTION_TOLERANCE))) {
        (Some((a, b)), Some(tolerance)) => close(a, b, tolerance),
        _ => a == b,
    }
}

fn close(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance * a.abs().max(b.abs())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn answer(total: u64, hits: &[(&str, f64)], score_factor: f64) -> Answer {
        let hits: Vec<_> = hits.iter().map(|(id, score)| json!({"_id": id, "_score": score, "_source": {}})).collect();
        let body = json!({"hits": {"total": {"value": total}, "hits": hits}}).to_string();
        Answer::parse(body.as_bytes(), Ids::Own, score_factor).unwrap()
    }

    fn agree(total: u64, ours: &[(&str, f64)], theirs: &[(&str, f64)]) -> bool {
        answer(total, ours, 1.0).agrees_with(&answer(total, theirs, 1.0), Leeway::default()).is_ok()
    }

    #[test]
    fn ties_may_come_in_any_order() {
        assert!(agree(3, &[("a", 2.0), ("b", 2.0), ("c", 1.0)], &[("b", 2.0), ("a", 2.0), ("c", 1.0)]));
        assert!(!agree(2, &[("a", 2.0), ("b", 1.0)], &[("b", 2.0), ("a", 1.0)]));
    }

    #[test]
    fn only_a_tie_that_the_page_cuts_may_hold_other_documents() {
        assert!(agree(9, &[("a", 2.0), ("b", 1.0)], &[("a", 2.0), ("c", 1.0)]));
        assert!(!agree(2, &[("a", 2.0), ("b", 1.0)], &[("a", 2.0), ("c", 1.0)]));
        assert!(!agree(9, &[("a", 2.0), ("b", 1.0)], &[("c", 2.0), ("b", 1.0)]));
    }

    #[test]
    fn scores_are_compared_on_one_scale() {
        let ours = answer(1, &[("a", 2.2)], 1.0);
        assert!(ours.agrees_with(&answer(1, &[("a", 1.0)], 2.2), Leeway::default()).is_ok());
        assert!(ours.agrees_with(&answer(1, &[("a", 1.01)], 2.2), Leeway::default()).is_err());
    }

    #[test]
    fn a_total_or_a_bucket_that_is_off_by_one_is_a_disagreement() {
        assert!(answer(7, &[], 1.0).agrees_with(&answer(8, &[], 1.0), Leeway::default()).is_err());
        let (early, late) = (json!([{"key": 1_700_000_000_000_u64}]), json!([{"key": 1_700_000_000_001_u64}]));
        assert!(same_json(&early, &late, None).is_err());
        assert!(same_json(&json!({"value": 0.1 + 0.2}), &json!({"value": 0.3}), None).is_ok());
        assert!(same_json(&json!({"value": 100}), &json!({"value": 101}), Some(0.02)).is_ok());
        assert!(same_json(&json!({"value": 100}), &json!({"value": 103}), Some(0.02)).is_err());
    }

    #[test]
    fn what_is_shown_with_a_hit_must_agree_too() {
        let answer = |fragment: &str| {
            let hit = json!({"_id": "a", "_score": 1, "_source": {}, "highlight": {"text": [fragment]}});
            let body = json!({"hits": {"total": {"value": 1}, "hits": [hit]}}).to_string();
            Answer::parse(body.as_bytes(), Ids::Own, 1.0).unwrap()
        };
        assert!(answer("<em>a</em> b").agrees_with(&answer("a <em>b</em>"), Leeway::default()).is_err());
    }
}
