//! What `serde_json::Value` lacks.

use serde_json::Value;

/// Drops the other members of an object. Any other value stays as it is.
pub(crate) fn retain_keys(json: &mut Value, is_kept: impl Fn(&str) -> bool) {
    if let Value::Object(members) = json {
        members.retain(|key, _| is_kept(key));
    }
}
