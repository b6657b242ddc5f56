//! The values of a running script.
//!
//! Lists and maps are shared, as in Java. They borrow from the JSON that the script was given, and one is copied, a
//! level at a time, only when the script reaches into it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::{Result, failed};

/// With these, a script that doubles a value again and again fails long before memory does.
const MAX_COLLECTIONS: usize = 1000;
const MAX_BYTES: usize = 128 << 20;
/// What each item of a collection counts as.
const ITEM_BYTES: usize = 32;
const MAX_DEPTH: usize = 120;

pub(crate) type Entries<'a> = IndexMap<Cow<'a, str>, Value<'a>>;

#[derive(Clone)]
pub(crate) enum Value<'a> {
    Null,
    Boolean(bool),
    Whole(i64),
    Double(f64),
    Text(Rc<Cow<'a, str>>),
    List(Rc<RefCell<Vec<Value<'a>>>>),
    Map(Rc<RefCell<Entries<'a>>>),
    /// An item of a list or map that the script has not looked at.
    Unread(&'a Json),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    Any,
    Boolean,
    Whole,
    Double,
    Number,
    Text,
    List,
    Map,
}

impl Type {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "def" | "Object" => Self::Any,
            "boolean" | "Boolean" => Self::Boolean,
            "int" | "long" | "Integer" | "Long" => Self::Whole,
            "float" | "double" | "Float" | "Double" => Self::Double,
            "Number" => Self::Number,
            "String" => Self::Text,
            "List" | "ArrayList" | "Collection" => Self::List,
            "Map" | "HashMap" => Self::Map,
            _ => return None,
        })
    }

    /// The value of a variable that is declared without one.
    pub(crate) fn blank(self) -> Json {
        match self {
            Self::Boolean => false.into(),
            Self::Whole | Self::Double => 0.into(),
            _ => Json::Null,
        }
    }
}

impl<'a> Value<'a> {
    pub(crate) fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(Rc::new(text.into()))
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "a boolean",
            Self::Whole(_) | Self::Double(_) => "a number",
            Self::Text(_) => "a string",
            Self::List(_) => "a list",
            Self::Map(_) | Self::Unread(_) => "a map",
        }
    }

    pub(crate) fn is(&self, wanted: Type) -> bool {
        matches!(
            (self, wanted),
            (Self::Boolean(_), Type::Boolean)
                | (Self::Whole(_), Type::Whole | Type::Number)
                | (Self::Double(_), Type::Double | Type::Number)
                | (Self::Text(_), Type::Text)
                | (Self::List(_), Type::List)
                | (Self::Map(_), Type::Map)
        ) || (wanted == Type::Any && !matches!(self, Self::Null))
    }

    pub(crate) fn cast(self, wanted: Type) -> Result<Self> {
        match (&self, wanted) {
            (_, Type::Boolean) => self.truth().map(Self::Boolean),
            (_, Type::Double) => self.double().map(Self::Double),
            (Self::Double(number), Type::Whole) => Ok(Self::Whole(*number as i64)),
            (_, Type::Whole) => self.whole().map(Self::Whole),
            _ if self.is(wanted) || matches!(self, Self::Null) => Ok(self),
            _ => failed(format_args!("cannot cast {} to {wanted:?}", self.kind())),
        }
    }

    fn expected<T>(&self, wanted: &str) -> Result<T> {
        failed(format_args!("expected {wanted}, but found {}", self.kind()))
    }

    pub(crate) fn truth(&self) -> Result<bool> {
        if let Self::Boolean(truth) = self { Ok(*truth) } else { self.expected("a boolean") }
    }

    pub(crate) fn whole(&self) -> Result<i64> {
        if let Self::Whole(number) = self { Ok(*number) } else { self.expected("a whole number") }
    }

    pub(crate) fn double(&self) -> Result<f64> {
        match self {
            Self::Whole(number) => Ok(*number as f64),
            Self::Double(number) => Ok(*number),
            _ => self.expected("a number"),
        }
    }

    pub(crate) fn str(&self) -> Result<&Cow<'a, str>> {
        if let Self::Text(text) = self { Ok(text) } else { self.expected("a string") }
    }

    /// The place that an index names in a list. A negative one counts from the end.
    pub(crate) fn index(&self, len: usize) -> Result<usize> {
        let index = self.whole()?;
        let place = usize::try_from(if index < 0 { index + len as i64 } else { index }).ok().filter(|&it| it < len);
        place.map_or_else(|| failed(format_args!("the index [{index}] is outside a list of {len}")), Ok)
    }

    fn address(&self) -> Option<*const ()> {
        match self {
            Self::List(list) => Some(Rc::as_ptr(list).cast()),
            Self::Map(map) => Some(Rc::as_ptr(map).cast()),
            _ => None,
        }
    }
}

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
}

fn weight(json: &Json) -> usize {
    match json {
        Json::String(text) => text.len(),
        Json::Array(items) => items.iter().map(|item| ITEM_BYTES + weight(item)).sum(),
        Json::Object(map) => map.iter().map(|(key, item)| ITEM_BYTES + key.len() + weight(item)).sum(),
        _ => 0,
    }
}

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

fn print_double(number: f64, out: &mut String) {
    let scientific = format!("{number:E}");
    out.push_str(&match scientific.split_once('E') {
        None => scientific.replace("inf", "Infinity"),
        Some(_) if number == 0.0 || (1e-3..1e7).contains(&number.abs()) => format!("{number:?}"),
        Some((digits, _)) if digits.contains('.') => scientific,
        Some((digits, exponent)) => format!("{digits}.0E{exponent}"),
    });
}
