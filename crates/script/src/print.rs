//! Values as Java prints them.

use serde_json::Value as Json;

/// Writes JSON as Java prints the same values: `{a=[1, x]}`.
pub fn print(json: &Json, out: &mut String) {
    let mut print_all = |[open, close]: [char; 2], items: &mut dyn Iterator<Item = (Option<&String>, &Json)>| {
        out.push(open);
        for (n, (key, item)) in items.enumerate() {
            out.push_str(if n > 0 { ", " } else { "" });
            out.extend(key.into_iter().flat_map(|key| [key, "="]));
            print(item, out);
        }
        out.push(close);
    };
    match json {
        Json::Array(items) => print_all(['[', ']'], &mut items.iter().map(|item| (None, item))),
        Json::Object(map) => print_all(['{', '}'], &mut map.iter().map(|(key, item)| (Some(key), item))),
        Json::String(text) => out.push_str(text),
        Json::Number(number) if number.is_f64() => print_double(number.as_f64().unwrap_or_default(), out),
        plain => out.push_str(&plain.to_string()),
    }
}

pub(crate) fn print_double(number: f64, out: &mut String) {
    let scientific = format!("{number:E}");
    out.push_str(&match scientific.split_once('E') {
        None => scientific.replace("inf", "Infinity"),
        Some(_) if number == 0.0 || (1e-3..1e7).contains(&number.abs()) => format!("{number:?}"),
        Some((digits, _)) if digits.contains('.') => scientific,
        Some((digits, exponent)) => format!("{digits}.0E{exponent}"),
    });
}
