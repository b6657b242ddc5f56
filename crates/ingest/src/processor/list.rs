//! `split`, `join` and `sort`.

use std::cmp::Ordering;

use analysis::Pattern;
use serde_json::Value;

use super::{Edit, Input};
use crate::document::{check_count, check_size, mistyped};
use crate::options::Options;
use crate::{Result, fault};

pub(super) fn split(options: &mut Options) -> Result<Edit> {
    let separator = options.required("separator", Options::pattern)?;
    let keeps_trailing = options.flag("preserve_trailing", false)?;
    Ok(options.fields(None)?.map(move |input| Ok(parts(input.text()?, &separator, keeps_trailing)?.into())))
}

/// Splits as Java does.
pub(super) fn parts<'a>(text: &'a str, separator: &Pattern, keeps_trailing: bool) -> Result<Vec<&'a str>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for found in separator.matches(text) {
        let found = found.map_err(fault)?;
        if found.end > 0 {
            parts.push(&text[start..found.start]);
            start = found.end;
            check_count(parts.len())?;
        }
    }
    parts.push(&text[start..]);
    while !keeps_trailing && !text.is_empty() && parts.pop_if(|last| last.is_empty()).is_some() {}
    Ok(parts)
}

pub(super) fn join(options: &mut Options) -> Result<Edit> {
    let separator = options.required("separator", Options::text)?;
    Ok(options.fields(None)?.map(move |Input { field, value, document }| {
        let items = value.as_array().filter(|items| !items.contains(&Value::Null));
        let items = items.ok_or_else(|| mistyped(field, "an array without nulls"))?;
        check_size(items.len().saturating_mul(separator.len()))?;
        Ok(items.iter().map(|item| document.print(item)).collect::<Vec<_>>().join(&separator).into())
    }))
}

pub(super) fn sort(options: &mut Options) -> Result<Edit> {
    let descends = options.choice("order", &[("asc", false), ("desc", true)])?.unwrap_or(false);
    Ok(options.fields(None)?.map(move |Input { field, value, .. }| {
        let is_uniform = |items: &&Vec<Value>| {
            let kinds: [fn(&Value) -> bool; 3] = [Value::is_string, Value::is_number, Value::is_boolean];
            items.len() < 2 || kinds.iter().any(|is| items.iter().all(is))
        };
        let items = value.as_array().filter(is_uniform);
        let mut items = items.ok_or_else(|| mistyped(field, "an array of strings, of numbers or of booleans"))?.clone();
        items.sort_by(|a, b| if descends { compare(b, a) } else { compare(a, b) });
        Ok(items.into())
    }))
}

/// Of two values of one kind.
fn compare(a: &Value, b: &Value) -> Ordering {
    let (Value::Number(a), Value::Number(b)) = (a, b) else {
        return (a.as_str(), a.as_bool()).cmp(&(b.as_str(), b.as_bool()));
    };
    let [x, y] = [a, b].map(|number| number.as_f64().unwrap_or_default());
    x.total_cmp(&y).then_with(|| a.as_i128().cmp(&b.as_i128()))
}
