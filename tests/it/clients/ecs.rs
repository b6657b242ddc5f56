//! A mapping with the size, the types and the parameters of the Elastic Common Schema, and events that fit it.

use serde_json::{Map, Value, json};

/// Each way in which the schema defines a field, with a value for it.
fn kinds() -> [(Value, Value); 19] {
    let with_text = |kind| json!({"type": kind, "fields": {"text": {"type": "match_only_text"}}});
    [
        (json!({"type": "keyword", "ignore_above": 1024}), json!("ash")),
        (json!({"type": "keyword", "ignore_above": 1024, "synthetic_source_keep": "none"}), json!(["tin", "ash"])),
        (json!({"type": "keyword", "index": false, "doc_values": false}), json!("the original line")),
        (with_text("keyword"), json!("/usr/bin/kiln")),
        (with_text("wildcard"), json!("/shop/pots?page=2")),
        (json!({"type": "match_only_text"}), json!("the kiln is hot")),
        (json!({"type": "constant_keyword"}), json!("logs")),
        (json!({"type": "long"}), json!(1280)),
        (json!({"type": "integer"}), json!(7)),
        (json!({"type": "float"}), json!(0.5)),
        (json!({"type": "double"}), json!(0.25)),
        (json!({"type": "scaled_float", "scaling_factor": 1000}), json!(0.125)),
        (json!({"type": "date"}), json!("2024-03-01T12:00:00.000Z")),
        (json!({"type": "boolean"}), json!(true)),
        (json!({"type": "ip"}), json!("192.0.2.7")),
        (json!({"type": "geo_point"}), json!({"lat": 50.4, "lon": 7.7})),
        (json!({"type": "object"}), json!({"shelf": "top"})),
        (json!({"type": "flattened"}), json!({"a": {"b": "c"}})),
        (json!({"type": "nested", "properties": {"name": {"type": "keyword"}}}), json!([{"name": "lid"}])),
    ]
}

/// About `count` fields in sets of a hundred. Each set has one of each kind, and is otherwise keywords.
pub(super) fn properties(count: usize) -> Value {
    let kinds = kinds();
    let fields: Map<_, _> = (0..100).map(|n| (format!("f{n}"), kinds.get(n).unwrap_or(&kinds[0]).0.clone())).collect();
    let mut properties: Value = (0..count / 100).map(|n| (format!("set{n}"), json!({"properties": fields}))).collect();
    properties["@timestamp"] = json!({"type": "date"});
    properties["message"] = json!({"type": "match_only_text"});
    properties["source"] = json!({"properties": {"ip": {"type": "ip"}}});
    properties
}

/// The rule that gives every other string the type of most.
pub(super) fn strings_as_keywords() -> Value {
    json!({"strings_as_keyword": {"match_mapping_type": "string", "mapping": {"type": "keyword", "ignore_above": 1024}}})
}

/// An event with a value of each kind.
pub(super) fn event(message: &str) -> Value {
    let set: Value = kinds().into_iter().enumerate().map(|(n, (_, value))| (format!("f{n}"), value)).collect();
    json!({"@timestamp": "2024-03-01T12:00:00.123Z", "@version": "1", "message": message, "host": {"name": "kiln"}, "set3": set})
}
