//! Lays a user's changes over an object.
//!
//! It works on JSON and not on typed objects, which would drop a misspelt field, or one of a newer Kubernetes, without
//! a word. The API server then judges the result.

use serde_json::Value;

/// Merges objects by key, and lists by the identity of their entries if those have one. All else is replaced.
pub(super) fn overlay(base: &mut Value, changes: Value) {
    match (base, changes) {
        (Value::Object(base), Value::Object(changes)) => {
            for (key, change) in changes {
                if change.is_null() {
                    base.shift_remove(&key);
                } else {
                    overlay(base.entry(key).or_insert(Value::Null), change);
                }
            }
        }
        (Value::Array(base), Value::Array(changes)) if base.iter().all(|entry| identity(entry).is_some()) => {
            for change in changes {
                match base.iter_mut().find(|entry| identity(entry).is_some() && identity(entry) == identity(&change)) {
                    Some(entry) => overlay(entry, change),
                    None => base.push(change),
                }
            }
        }
        (base, change) => *base = change,
    }
}

/// One volume can be mounted at several paths.
fn identity(entry: &Value) -> Option<&Value> {
    entry.get("mountPath").or(entry.get("name"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn named_entries_are_merged_and_other_lists_replaced() {
        let mut pod = json!({
            "user": 1,
            "containers": [{"name": "node", "command": ["a"], "mounts": [{"name": "data", "mountPath": "/a"}]}],
        });
        let node = json!({"name": "node", "command": ["b"], "mounts": [{"name": "data", "mountPath": "/b"}]});
        overlay(&mut pod, json!({"user": null, "containers": [{"name": "proxy"}, node], "priority": 7}));
        let mounts = json!([{"name": "data", "mountPath": "/a"}, {"name": "data", "mountPath": "/b"}]);
        let containers = json!([{"name": "node", "command": ["b"], "mounts": mounts}, {"name": "proxy"}]);
        assert_eq!(pod, json!({"containers": containers, "priority": 7}));
    }
}
