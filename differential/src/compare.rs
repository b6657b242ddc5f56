//! Says whether two replies agree.
//!
//! Everything must be equal but for time taken, the text of errors, and these tolerances: fractions match to six digits
//! and scores to four; hits whose scores are that close may swap; an aggregation named `estimate` may be further off.

use std::fmt;

use serde_json::Value;

use crate::exceptions::{self, ABSENT, Dispute};
use crate::generate::Request;
use crate::json::retain_keys;
use crate::pair::Reply;
use crate::world::World;

/// These say how a server came to its answer.
const INCIDENTAL: [&str; 3] = ["took", "_shards", "terminated_early"];
const FRACTIONS: f64 = 1e-6;
const SCORES: f64 = 1e-4;
/// As a share of the larger number, or of 10 if that is more: an estimate may be off by a whole value.
const ESTIMATES: f64 = 0.15;

pub(crate) enum Verdict {
    Agrees {
        found_something: bool,
    },
    /// OpenSearch is wrong, for this reason.
    Excused(&'static str),
    Differs(Difference),
}

pub(crate) struct Difference {
    /// The same for differences that probably have one cause.
    pub(crate) kind: String,
    pub(crate) detail: String,
}

pub(crate) fn judge(world: &World, request: &Request, mut expected: Reply, mut actual: Reply) -> Verdict {
    let mut reason = None;
    let mut is_excused = |path: &[String], opensearch: &Value, ostraca: &Value| {
        let excuse = exceptions::excuse(Dispute { world, request, path, opensearch, ostraca });
        reason = reason.or(excuse);
        excuse.is_some()
    };
    // Answers from only some indices must agree too, unless no retrial could settle a dispute over their scores.
    let compares_parts = (expected.status, actual.status) == (200, 200) && !request.shares_statistics();
    let difference = match (expected.problem(), actual.problem()) {
        (theirs, ours) if theirs.is_none() == ours.is_none() && (ours.is_none() || compares_parts) => {
            for reply in [&mut expected, &mut actual] {
                retain_keys(&mut reply.body, |key| !INCIDENTAL.contains(&key));
            }
            first_difference(&mut expected.body, &mut actual.body, &mut Vec::new(), &mut is_excused)
        }
        (Some(_), Some(_)) if actual.status < 500 => None,
        (theirs, ours) if is_excused(&[], &theirs.clone().into(), &ours.clone().into()) => None,
        (_, Some(problem)) => Some(refusal("Ostraca", &problem)),
        (problem, None) => Some(refusal("OpenSearch", &problem.unwrap_or_default())),
    };
    match (difference, reason) {
        (Some(difference), _) => Verdict::Differs(difference),
        (None, Some(reason)) => Verdict::Excused(reason),
        (None, None) => Verdict::Agrees { found_something: found_something(&actual.body) },
    }
}

fn refusal(server: &str, problem: &str) -> Difference {
    // What is in brackets names the instance, and not the kind.
    let gist: String =
        problem.split(['[', ']']).step_by(2).flat_map(str::chars).filter(|it| !it.is_numeric()).take(70).collect();
    Difference { kind: format!("{server} refused: {gist}"), detail: format!("only {server} refused: {problem:.400}") }
}

fn first_difference(
    expected: &mut Value,
    actual: &mut Value,
    path: &mut Vec<String>,
    is_excused: &mut dyn FnMut(&[String], &Value, &Value) -> bool,
) -> Option<Difference> {
    if path.last().is_some_and(|key| key == "hits") {
        untie(expected, actual);
    }
    let mut within = |key: String, expected: &mut Value, actual: &mut Value| {
        path.push(key);
        let difference = first_difference(expected, actual, path, is_excused);
        path.pop();
        difference
    };
    match (expected, actual) {
        // Histograms that chose different intervals have nothing else to compare.
        (Value::Object(expected), Value::Object(actual)) if expected.get("interval") == actual.get("interval") => {
            let absent = || Value::from(ABSENT);
            actual.keys().for_each(|key| _ = expected.entry(key).or_insert_with(absent));
            if let (Some(Value::Array(a)), Some(Value::Array(b))) =
                (expected.get_mut("matched_queries"), actual.get_mut("matched_queries"))
            {
                [a, b].into_iter().for_each(|names| names.sort_by_key(Value::to_string));
            }
            // The best score follows from the hits, which say more.
            let mut members: Vec<_> = expected.iter_mut().collect();
            members.sort_by_key(|(key, _)| *key == "max_score");
            members
                .into_iter()
                .find_map(|(key, value)| within(key.clone(), value, actual.entry(key).or_insert_with(absent)))
        }
        (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
            expected.iter_mut().zip(actual).enumerate().find_map(|(n, (a, b))| within(n.to_string(), a, b))
        }
        (expected, actual)
            if expected == actual || are_close(expected, actual, path) || is_excused(path, expected, actual) =>
        {
            None
        }
        (expected, actual) => {
            let last = path.iter().rfind(|key| key.parse::<f64>().is_err());
            Some(Difference {
                kind: format!("{} {}", path.first().map_or("", String::as_str), last.map_or("", String::as_str)),
                detail: format!(
                    "{}: OpenSearch {:.300}, Ostraca {:.300}",
                    path.join("."),
                    expected.to_string(),
                    actual.to_string()
                ),
            })
        }
    }
}

fn are_close(expected: &Value, actual: &Value, path: &[String]) -> bool {
    let Some((a, b)) = expected.as_f64().zip(actual.as_f64()) else { return false };
    let (gap, size) = ((a - b).abs(), a.abs().max(b.abs()));
    match path {
        _ if path.iter().any(|key| key.ends_with("estimate")) => gap <= ESTIMATES * size.max(10.0),
        _ if !expected.is_f64() && !actual.is_f64() => false,
        [.., last] if last.ends_with("score") => gap <= SCORES * size,
        [.., list, _] if list == "sort" => gap <= SCORES * size,
        _ => gap <= FRACTIONS * size.max(1.0),
    }
}

/// Puts runs of hits that are ordered by all but equal scores in one order. Of a run that the page cut short, only the
/// scores are left, since either server may have kept other hits of it.
fn untie(expected: &mut Value, actual: &mut Value) {
    let total = expected["total"]["value"].as_u64().unwrap_or(u64::MAX);
    let (Some(Value::Array(expected)), Some(Value::Array(actual))) = (expected.get_mut("hits"), actual.get_mut("hits"))
    else {
        return;
    };
    let lead =
        |hit: &Value| hit["_score"].as_f64().filter(|_| hit.get("sort").is_none_or(|sort| sort[0] == hit["_score"]));
    let Some(scores) = expected.iter().map(lead).collect::<Option<Vec<_>>>().filter(|it| it.len() == actual.len())
    else {
        return;
    };
    let mut start = 0;
    for run in scores.chunk_by(|a, b| (a - b).abs() <= SCORES * a.abs()) {
        let end = start + run.len();
        for hits in [&mut expected[start..end], &mut actual[start..end]] {
            hits.sort_by_key(|hit| format!("{} {}", hit["_id"], hit["_nested"]));
            if end == scores.len() && (end as u64) < total {
                hits.iter_mut().for_each(|hit| *hit = Value::from_iter([("_score", hit["_score"].take())]));
            }
        }
        start = end;
    }
}

/// Whether the part of a reply that its request was about holds more than zeros, nulls and empty lists.
fn found_something(reply: &Value) -> bool {
    fn holds_any(value: &Value) -> bool {
        match value {
            Value::Object(members) => members.iter().any(|(key, value)| match key.as_str() {
                "doc_count" | "value" | "count" => value.as_f64().is_some_and(|number| number != 0.0),
                "options" => value.get(0).is_some(),
                "values" => value.as_object().is_some_and(|it| it.values().any(Value::is_number)) || holds_any(value),
                "top_left" | "token" => true,
                _ => holds_any(value),
            }),
            Value::Array(items) => items.iter().any(holds_any),
            _ => false,
        }
    }
    ["aggregations", "suggest", "tokens", "hits"].iter().find_map(|key| reply.get(key)).is_some_and(holds_any)
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.detail)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn differs(mut expected: Value, mut actual: Value) -> bool {
        first_difference(&mut expected, &mut actual, &mut Vec::new(), &mut |_, _, _| false).is_some()
    }

    fn page(total: u64, hits: &[(&str, f64)]) -> Value {
        let hits: Value = hits.iter().map(|(id, score)| json!({"_id": id, "_score": score})).collect();
        json!({"hits": {"total": {"value": total}, "hits": hits}})
    }

    #[test]
    fn only_hits_that_tie_may_swap() {
        let expected = page(3, &[("a", 2.0), ("b", 1.0), ("c", 1.0)]);
        assert!(!differs(expected.clone(), page(3, &[("a", 2.0), ("c", 1.000_001), ("b", 1.0)])));
        assert!(differs(expected.clone(), page(3, &[("b", 2.0), ("a", 1.0), ("c", 1.0)])));
        assert!(differs(expected.clone(), page(3, &[("a", 2.0), ("b", 1.0), ("d", 1.0)])));
        assert!(differs(expected, page(3, &[("a", 2.01), ("b", 1.0), ("c", 1.0)])));
    }

    #[test]
    fn a_tie_at_the_end_of_a_page_may_hold_other_hits() {
        assert!(!differs(page(9, &[("a", 2.0), ("b", 1.0)]), page(9, &[("a", 2.0), ("c", 1.0)])));
        assert!(differs(page(9, &[("a", 2.0), ("b", 1.0)]), page(9, &[("a", 2.0), ("c", 0.9)])));
    }

    #[test]
    fn counts_and_members_must_be_equal() {
        assert!(differs(json!({"doc_count": 10_000_000}), json!({"doc_count": 10_000_001})));
        assert!(differs(json!({}), json!({"value": null})));
        assert!(differs(json!({"value": null}), json!({})));
        assert!(differs(json!({"estimate": {"value": 50.0}}), json!({"estimate": {"value": 60.0}})));
    }
}
