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

    /// What tells one list or map from another.
    pub(crate) fn address(&self) -> Option<*const ()> {
        match self {
            Self::List(list) => Some(Rc::as_ptr(list).cast()),
            Self::Map(map) => Some(Rc::as_ptr(map).cast()),
            _ => None,
        }
    }
}
