//! Lays the mappings of templates over each other, before any of them is checked.
//!
//! Unlike a change to the mapping of an index, a later layer may give a field another type. Objects merge, and so does
//! `_meta`; a field or a dynamic template replaces the one with its name.

use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

/// Deeper than a mapping may be. Past it, dotted names are left for the mapping to refuse.
const MAX_DEPTH: u32 = 64;

pub(super) fn overlay(mut layers: Vec<Object>) -> Object {
    if layers.len() == 1 {
        return layers.remove(0);
    }
    let mut root = Object::new();
    for (key, value) in layers.into_iter().flatten() {
        match (key.as_str(), root.get_mut(&key), value) {
            ("dynamic_templates", Some(Value::Array(held)), Value::Array(later)) => overlay_templates(held, later),
            ("_meta", Some(held), later) => overlay_meta(held, later),
            (_, _, value) => overlay_member(&mut root, key, value, 0),
        }
    }
    root
}

fn overlay_member(object: &mut Object, key: String, value: Value, depth: u32) {
    match value {
        Value::Object(fields) if key == "properties" => {
            // What is no object there is a mistake, which stays to be reported.
            if let Value::Object(held) = object.entry(key).or_insert_with(|| json!({})) {
                fields.into_iter().for_each(|(name, field)| overlay_field(held, &name, field, depth));
            }
        }
        value => drop(object.insert(key, value)),
    }
}

fn overlay_field(fields: &mut Object, name: &str, field: Value, depth: u32) {
    let (name, field) = match name.split_once('.') {
        // Within a field that is no object, the dotted name stays, for the mapping to refuse.
        Some((first, rest)) if depth < MAX_DEPTH && fields.get(first).is_none_or(is_object) => {
            let properties = Object::from_iter([(rest.to_owned(), field)]);
            (first, Object::from_iter([("properties".to_owned(), properties.into())]).into())
        }
        _ => (name, field),
    };
    let merges = is_object(&field);
    let held = fields.entry(name).or_insert(Value::Null);
    if merges && !is_object(held) {
        *held = json!({});
    }
    match (held, field) {
        (Value::Object(held), Value::Object(members)) if merges => {
            members.into_iter().for_each(|(key, value)| overlay_member(held, key, value, depth + 1));
        }
        (held, field) => *held = field,
    }
}

fn is_object(field: &Value) -> bool {
    field.is_object() && field.get("type").is_none_or(|name| name == "object" || name == "nested")
}

fn overlay_templates(held: &mut Vec<Value>, later: Vec<Value>) {
    let name = |template: &Value| template.as_object()?.keys().next().cloned();
    let places: std::collections::HashMap<_, _> = held.iter().map(name).zip(0..).collect();
    for template in later {
        match places.get(&name(&template)) {
            Some(&at) => held[at] = template,
            None => held.push(template),
        }
    }
}

fn overlay_meta(held: &mut Value, later: Value) {
    match (held, later) {
        (Value::Object(held), Value::Object(later)) => {
            later.into_iter().for_each(|(key, value)| overlay_meta(held.entry(key).or_insert(Value::Null), value));
        }
        (held, later) => *held = later,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlaid(layers: Value) -> Value {
        overlay(serde_json::from_value(layers).unwrap()).into()
    }

    #[test]
    fn a_field_is_replaced_however_either_layer_spells_its_name() {
        let dotted = |kind| json!({"properties": {"a.b": {"type": kind}}});
        let nested = |kind| json!({"properties": {"a": {"properties": {"b": {"type": kind}}}}});
        for layers in [json!([dotted("ip"), nested("long")]), json!([nested("ip"), dotted("long")])] {
            assert_eq!(overlaid(layers), nested("long"));
        }
        let leaf = json!({"properties": {"a": {"type": "ip"}}});
        assert_eq!(overlaid(json!([leaf, nested("long")])), nested("long"));
        assert_eq!(overlaid(json!([nested("long"), leaf])), leaf);
    }

    #[test]
    fn an_object_keeps_its_parameters_and_meta_its_other_keys() {
        let first = json!({"_meta": {"x": {"y": 1}}, "properties": {"a": {"type": "nested", "dynamic": false}}});
        let second = json!({"_meta": {"x": {"z": 2}}, "properties": {"a.b": {"type": "ip"}}});
        let object = json!({"type": "nested", "dynamic": false, "properties": {"b": {"type": "ip"}}});
        assert_eq!(
            overlaid(json!([first, second])),
            json!({"_meta": {"x": {"y": 1, "z": 2}}, "properties": {"a": object}})
        );
    }

    #[test]
    fn a_name_of_many_dots_nests_only_so_deep() {
        let name = "a.".repeat(20_000) + "a";
        let text = overlaid(json!([{}, {"properties": {name: {"type": "ip"}}}])).to_string();
        assert_eq!(text.matches("properties").count(), MAX_DEPTH as usize + 1);
    }
}
