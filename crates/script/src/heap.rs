//! What one run of a script may spend, and the operations on values that draw on it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use serde_json::Value as Json;

use crate::print::{print, print_double};
use crate::value::{Entries, Value};
use crate::{Result, failed};

/// With these, a script that doubles a value again and again fails long before memory does.
const MAX_COLLECTIONS: usize = 1000;
const MAX_BYTES: usize = 128 << 20;
/// What each item of a collection counts as.
const ITEM_BYTES: usize = 32;
const MAX_DEPTH: usize = 120;

/// Makes, compares and copies values, within the limits of one run.
#[derive(Default)]
pub(crate) struct Heap {
    collections: usize,
    bytes: usize,
}

impl Heap {
    pub(crate) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES { failed(format_args!("it handles more than {MAX_BYTES} bytes")) } else { Ok(()) }
    }

    pub(crate) fn charge_items(&mut self, items: usize) -> Result<()> {
        self.charge(items.saturating_mul(ITEM_BYTES))
    }

    fn share<T>(&mut self, items: usize, collection: T) -> Result<Rc<RefCell<T>>> {
        self.collections += 1;
        if self.collections > MAX_COLLECTIONS {
            return failed(format_args!("it uses more than {MAX_COLLECTIONS} lists and maps"));
        }
        self.charge_items(items).map(|()| Rc::new(RefCell::new(collection)))
    }

    pub(crate) fn list<'a>(&mut self, items: Vec<Value<'a>>) -> Result<Value<'a>> {
        self.share(items.len(), items).map(Value::List)
    }

    pub(crate) fn map<'a>(&mut self, entries: Entries<'a>) -> Result<Value<'a>> {
        self.share(entries.len(), entries).map(Value::Map)
    }

    pub(crate) fn load<'a>(&mut self, json: &'a Json) -> Result<Value<'a>> {
        match json {
            Json::Null => Ok(Value::Null),
            Json::Bool(truth) => Ok(Value::Boolean(*truth)),
            Json::Number(number) => {
                Ok(number.as_i64().map_or_else(|| Value::Double(number.as_f64().unwrap_or(f64::NAN)), Value::Whole))
            }
            Json::String(text) => Ok(Value::text(text)),
            Json::Array(items) => self.list(items.iter().map(Value::Unread).collect()),
            Json::Object(map) => self.map(map.iter().map(|(key, item)| (key.into(), Value::Unread(item))).collect()),
        }
    }

    /// The value of an item, or null if there is none. A list or map stays in its place, so that changes show there.
    pub(crate) fn read<'a>(&mut self, item: Option<&mut Value<'a>>) -> Result<Value<'a>> {
        let Some(item) = item else { return Ok(Value::Null) };
        match *item {
            Value::Unread(json @ (Json::Array(_) | Json::Object(_))) => *item = self.load(json)?,
            Value::Unread(scalar) => return self.load(scalar),
            _ => {}
        }
        Ok(item.clone())
    }

    /// Refuses to put `item` into a collection that it holds itself.
    pub(crate) fn check_acyclic(&mut self, item: &Value, collection: &Value) -> Result<()> {
        let mut pending = vec![item.clone()];
        while let Some(value) = pending.pop() {
            if value.address().is_some() && value.address() == collection.address() {
                return failed("a list or map cannot hold itself");
            }
            let before = pending.len();
            match value {
                Value::List(items) => pending.extend(items.borrow().iter().cloned()),
                Value::Map(entries) => pending.extend(entries.borrow().values().cloned()),
                _ => {}
            }
            self.charge_items(pending.len() - before)?;
        }
        Ok(())
    }

    pub(crate) fn json(&mut self, value: &Value) -> Result<Json> {
        self.json_at(value, 0)
    }

    fn json_at(&mut self, value: &Value, depth: usize) -> Result<Json> {
        if depth > MAX_DEPTH {
            return failed(format_args!("a value is nested more than {MAX_DEPTH} deep"));
        }
        self.charge_items(1)?;
        Ok(match value {
            Value::Null => Json::Null,
            Value::Boolean(truth) => Json::Bool(*truth),
            Value::Whole(number) => Json::from(*number),
            Value::Double(number) if number.is_finite() => Json::from(*number),
            Value::Double(number) => return failed(format_args!("JSON cannot hold the number [{number}]")),
            Value::Text(text) => self.charge(text.len()).map(|()| Json::from(&***text))?,
            Value::List(items) => items.borrow().iter().map(|it| self.json_at(it, depth + 1)).collect::<Result<_>>()?,
            Value::Map(entries) => {
                let entry = |(key, item): (&Cow<str>, _)| {
                    self.charge(key.len())?;
                    Ok((key.to_string(), self.json_at(item, depth + 1)?))
                };
                entries.borrow().iter().map(entry).collect::<Result<_>>()?
            }
            Value::Unread(json) => self.charge(weight(json)).map(|()| Json::clone(json))?,
        })
    }

    /// Java's `equals`, to which 1 and 1.0 differ.
    pub(crate) fn equal<'a>(&mut self, a: &Value<'a>, b: &Value<'a>) -> Result<bool> {
        Ok(match (a, b) {
            (Value::Text(a), Value::Text(b)) => a == b,
            (Value::Unread(Json::String(a)), Value::Text(b)) => *a == **b.as_ref(),
            (Value::Double(a), Value::Double(b)) => a == b,
            (Value::Null, other) | (other, Value::Null) => matches!(other, Value::Null | Value::Unread(Json::Null)),
            _ => self.json(a)? == self.json(b)?,
        })
    }

    /// Java's `toString`.
    pub(crate) fn print(&mut self, value: &Value, out: &mut String) -> Result<()> {
        match value {
            Value::Double(number) => print_double(*number, out),
            _ => print(&self.json(value)?, out),
        }
        Ok(())
    }

    /// The same, as a string of the script's.
    pub(crate) fn printed<'a>(&mut self, value: &Value) -> Result<Value<'a>> {
        let mut text = String::new();
        self.print(value, &mut text).map(|()| Value::text(text))
    }
}

fn weight(json: &Json) -> usize {
    match json {
        Json::String(text) => text.len(),
        Json::Array(items) => items.iter().map(|item| ITEM_BYTES + weight(item)).sum(),
        Json::Object(map) => map.iter().map(|(key, item)| ITEM_BYTES + key.len() + weight(item)).sum(),
        _ => 0,
    }
}
