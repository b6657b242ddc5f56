//! Finds the first difference between a recorded reply and a new one.

use serde_json::{Map, Number, Value};

use super::normalize::{self, ANY, SCORES, child, last_key};
use super::script::Step;
use crate::harness::Reply;

const FLOAT_TOLERANCE: f64 = 1e-6;
const SCORE_TOLERANCE: f64 = 1e-3;

/// Where two values differ, and how.
type Comparison = Result<(), String>;

pub(super) fn reply(recorded: &Value, seen: &Reply, step: &Step) -> Comparison {
    if recorded["status"] != seen.status {
        return Err(format!(
            "expected status {}, got {}: {:.300}",
            recorded["status"],
            seen.status,
            seen.body.to_string()
        ));
    }
    if step.status_only { Ok(()) } else { values(&recorded["body"], &normalize::body(&seen.body, step), step, "") }
}

fn values(expected: &Value, seen: &Value, step: &Step, path: &str) -> Comparison {
    match (expected, seen) {
        (Value::Object(expected), Value::Object(seen)) => objects(expected, seen, step, path),
        (Value::Array(expected), Value::Array(seen)) if expected.len() == seen.len() => {
            arrays(expected, seen, step, path)
        }
        (Value::Number(expected), Value::Number(seen)) if numbers_match(expected, seen, step, path) => Ok(()),
        _ if expected == ANY || expected == seen && !expected.is_number() => Ok(()),
        _ => Err(format!("{path}: expected {:.200}, got {:.200}", expected.to_string(), seen.to_string())),
    }
}

fn objects(expected: &Map<String, Value>, seen: &Map<String, Value>, step: &Step, path: &str) -> Comparison {
    for (key, expected) in expected {
        let path = child(path, key);
        values(expected, seen.get(key).ok_or_else(|| format!("{path}: missing"))?, step, &path)?;
    }
    let extra = seen.keys().find(|key| !expected.contains_key(*key));
    extra.map_or(Ok(()), |key| Err(format!("{}: not expected", child(path, key))))
}

fn arrays(expected: &[Value], seen: &[Value], step: &Step, path: &str) -> Comparison {
    let mut unmatched: Vec<_> = seen.iter().collect();
    for (n, expected) in expected.iter().enumerate() {
        let compare = |seen| values(expected, seen, step, &child(path, n));
        let twin = step.unordered.cover(path).then(|| unmatched.iter().position(|seen| compare(seen).is_ok()));
        compare(unmatched.remove(twin.flatten().unwrap_or(0)))?;
    }
    Ok(())
}

fn numbers_match(expected: &Number, seen: &Number, step: &Step, path: &str) -> bool {
    let factor = step.score_factor.filter(|_| SCORES.contains(&last_key(path)));
    let approximate = step.approximate.iter().rfind(|(_, globs)| globs.cover(path));
    let tolerance = match approximate {
        Some((share, _)) => *share,
        None if factor.is_some() => SCORE_TOLERANCE,
        None if expected.is_f64() || seen.is_f64() => FLOAT_TOLERANCE,
        None => return expected == seen,
    };
    let (expected, seen) = (expected.as_f64().unwrap() * factor.unwrap_or(1.0), seen.as_f64().unwrap());
    (expected - seen).abs() <= tolerance * expected.abs().max(seen.abs())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::script;
    use super::*;

    fn passes(rules: &str, expected: Value, body: Value) -> bool {
        let step = &script::parse(&format!("### case\nGET /\n{rules}"))[0].1[0];
        reply(&json!({"status": 200, "body": expected}), &Reply { status: 200, body }, step).is_ok()
    }

    #[test]
    fn a_key_too_many_or_too_few_fails_unless_it_is_ignored() {
        assert!(!passes("", json!({"a": 1}), json!({"a": 1, "b": 2})));
        assert!(!passes("", json!({"a": 1, "b": 2}), json!({"a": 1})));
        assert!(passes("@ignore b*", json!({"a": 1}), json!({"a": 1, "b": 2})));
    }

    #[test]
    fn an_unordered_array_needs_the_same_items_equally_often() {
        assert!(!passes("", json!([1, 1, 2]), json!([2, 1, 1])));
        assert!(passes("@unordered .", json!([1, 1, 2]), json!([2, 1, 1])));
        assert!(!passes("@unordered .", json!([1, 1, 2]), json!([2, 2, 1])));
    }

    #[test]
    fn whole_numbers_match_exactly_and_scores_by_their_factor() {
        assert!(!passes("", json!(9_007_199_254_740_993_u64), json!(9_007_199_254_740_992_u64)));
        assert!(passes("", json!(0.3), json!(0.300_000_01)));
        assert!(passes("@scores 2.2", json!({"_score": 1.0}), json!({"_score": 2.2})));
        assert!(!passes("@scores 2.2", json!({"_score": 1.0}), json!({"_score": 1.0})));
    }

    #[test]
    fn volatile_names_are_not_special_inside_a_document() {
        assert!(passes("", json!({"took": "<number>"}), json!({"took": 3})));
        assert!(!passes("", json!({"_source": {"took": 2}}), json!({"_source": {"took": 3}})));
    }
}
