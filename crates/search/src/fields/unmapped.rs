//! `include_unmapped`: the values of a source that no field holds, as they were written.

use std::collections::BTreeMap;

use mapping::Mapping;
use model::wildcard;
use serde_json::Value;

/// Adds those within `value`, which is at `path`, whose full names fit a pattern.
pub(super) fn gather(
    mapping: &Mapping,
    patterns: &[&str],
    path: &mut String,
    value: Value,
    found: &mut BTreeMap<String, Vec<Value>>,
) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.into_iter().for_each(|item| gather(mapping, patterns, path, item, found)),
        Value::Object(members) => {
            for (key, member) in members {
                let outer = path.len();
                path.extend([if outer == 0 { "" } else { "." }, &key]);
                if mapping.field(path).is_none() {
                    gather(mapping, patterns, path, member, found);
                }
                path.truncate(outer);
            }
        }
        _ if patterns.iter().any(|pattern| wildcard::matches(pattern, path)) => {
            found.entry(path.clone()).or_default().push(value);
        }
        _ => {}
    }
}
