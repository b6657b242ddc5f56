//! Reduces a reply to the parts that must match, which is the form in which replies are recorded.

use std::iter;

use serde_json::{Value, json};

use super::script::Step;

/// Stands for any value.
pub(super) const ANY: &str = "<any>";

pub(super) const SCORES: &[&str] = &["_score", "max_score"];

/// Keys whose values differ from run to run.
const VOLATILE: &[&str] = &[
    "_primary_term",
    "_scroll_id",
    "_shards",
    "cluster_name",
    "cluster_uuid",
    "creation_date",
    "creation_time",
    "index_uuid",
    "pit_id",
    "took",
    "uuid",
];

/// Keys below which the names are the user's, and so mean nothing here.
const USER_DATA: &[&str] = &["_source", "fields", "highlight", "properties"];

/// The types of error that clients branch on.
const CONTRACT_ERRORS: &[&str] = &[
    "aliases_not_found_exception",
    "cluster_block_exception",
    "document_missing_exception",
    "index_closed_exception",
    "index_not_found_exception",
    "invalid_index_name_exception",
    "mapper_parsing_exception",
    "resource_already_exists_exception",
    "routing_missing_exception",
    "search_context_missing_exception",
    "strict_dynamic_mapping_exception",
    "too_many_buckets_exception",
    "version_conflict_engine_exception",
];

pub(super) fn body(reply: &Value, step: &Step) -> Value {
    let whole = part(reply, step, "", false);
    if step.only.is_empty() {
        return whole;
    }
    step.only.iter().map(|path| (path, lookup(&whole, path).cloned().unwrap_or(json!("<missing>")))).collect()
}

pub(super) fn lookup<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(value, |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => value.get(key),
    })
}

pub(super) fn child(path: &str, key: impl ToString) -> String {
    if path.is_empty() { key.to_string() } else { format!("{path}.{}", key.to_string()) }
}

pub(super) fn last_key(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(_, key)| key)
}

fn part(value: &Value, step: &Step, path: &str, is_user_data: bool) -> Value {
    let key = last_key(path);
    let varies =
        VOLATILE.contains(&key) && !step.exact.cover(path) || SCORES.contains(&key) && step.score_factor.is_none();
    if step.type_only.cover(path) || varies && !is_user_data {
        return json!(type_name(value));
    }
    let holds_user_data = is_user_data || USER_DATA.contains(&key);
    match value {
        Value::Object(_) if !is_user_data && is_error(key, value) => summarize_error(value),
        Value::Object(members) => members
            .iter()
            .filter(|(name, _)| !step.ignored.cover(&child(path, name)))
            .map(|(name, member)| (name, part(member, step, &child(path, name), holds_user_data)))
            .collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(n, item)| part(item, step, &child(path, n), is_user_data)).collect()
        }
        _ => value.clone(),
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "<null>",
        Value::Bool(_) => "<boolean>",
        Value::Number(_) => "<number>",
        Value::String(_) => "<string>",
        Value::Array(_) => "<array>",
        Value::Object(_) => "<object>",
    }
}

/// An aggregation may have the name `error` too.
fn is_error(key: &str, object: &Value) -> bool {
    matches!(key, "error" | "cause") && object.get("doc_count").is_none() && object.get("value").is_none()
}

fn summarize_error(error: &Value) -> Value {
    let root_causes = error["root_cause"].as_array().into_iter().flatten();
    let causes: Vec<_> = iter::once(error).chain(root_causes).chain([&error["caused_by"]]).collect();
    let kind = causes.iter().filter_map(|cause| cause["type"].as_str()).find(|kind| CONTRACT_ERRORS.contains(kind));
    let has_text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    let has_reason = has_text(&error["type"]) && causes.iter().any(|cause| has_text(&cause["reason"]));
    json!({"type": kind.unwrap_or(ANY), "has_reason": has_reason})
}
