//! `json`, which parses a field.

use serde_json::{Map, Value};

use super::Edit;
use crate::document::{Document, missing, weigh};
use crate::options::Options;
use crate::{Result, fault};

struct Parser {
    field: String,
    allows_duplicates: bool,
    /// Whether nothing may follow the first value.
    is_strict: bool,
}

pub(super) fn json(options: &mut Options) -> Result<Edit> {
    let parser = Parser {
        field: options.required("field", Options::text)?,
        allows_duplicates: options.flag("allow_duplicate_keys", false)?,
        is_strict: options.flag("strict_json_parsing", true)?,
    };
    let (target, to_root) = (options.text("target_field")?, options.flag("add_to_root", false)?);
    let merges = options.choice("add_to_root_conflict_strategy", &[("replace", false), ("merge", true)])?;
    if to_root && target.is_some() {
        return Err(options.invalid("target_field", "cannot go with [add_to_root]"));
    }
    if !to_root && merges.is_some() {
        return Err(options.invalid("add_to_root_conflict_strategy", "needs [add_to_root]"));
    }
    Ok(Box::new(move |document| {
        let parsed = parser.parse(document)?;
        if !to_root {
            return document.set(target.as_ref().unwrap_or(&parser.field), parsed);
        }
        document.charge(weigh(&parsed, 0)?)?;
        let Value::Object(members) = parsed else { return Err(fault("only an object can be added to the root")) };
        add(document.members(), members, merges == Some(true));
        Ok(())
    }))
}

impl Parser {
    fn parse(&self, document: &mut Document) -> Result<Value> {
        let value = document.get(&self.field).ok_or_else(|| missing(&self.field))?;
        let text = document.print(value).into_owned();
        let invalid = |why: &dyn std::fmt::Display| fault(format_args!("field [{}] is not JSON: {why}", self.field));
        model::json_tree::check(text.as_bytes())?;
        let mut values = serde_json::Deserializer::from_str(&text).into_iter();
        let mut parsed = values.next().transpose().map_err(|error| invalid(&error))?.unwrap_or(Value::Null);
        let (json, rest) = text.split_at(values.byte_offset());
        if self.is_strict && !rest.trim().is_empty() {
            return Err(invalid(&"text follows the first value"));
        }
        if !parsed.is_null() {
            match mapping::check_object(format!(r#"{{"v":{json}}}"#).as_bytes()) {
                Ok(()) => document.learn_numbers(json, &mut parsed),
                Err(_) if self.allows_duplicates => {}
                Err(error) => return Err(invalid(&error)),
            }
        }
        Ok(parsed)
    }
}

fn add(into: &mut Map<String, Value>, members: Map<String, Value>, merges: bool) {
    for (key, value) in members {
        match (into.get_mut(&key), value) {
            (Some(Value::Object(old)), Value::Object(new)) if merges => add(old, new, true),
            (_, value) => drop(into.insert(key, value)),
        }
    }
}
