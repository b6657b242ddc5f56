//! Reads the options of one component. Settings give every value as a string, and requests give any JSON.

use serde_json::{Map, Value};

use crate::error::{Error, Result, preview};
use crate::files;

pub(crate) struct Options<'a> {
    /// Such as `filter [name]`.
    place: String,
    values: Option<&'a Map<String, Value>>,
    read: Vec<&'static str>,
}

impl<'a> Options<'a> {
    pub(crate) fn new(place: String, values: Option<&'a Map<String, Value>>) -> Self {
        Self { place, values, read: vec!["type", "version"] }
    }

    pub(crate) fn get(&mut self, key: &'static str) -> Option<&'a Value> {
        self.read.push(key);
        self.values?.get(key).filter(|value| !value.is_null())
    }

    pub(crate) fn text(&mut self, key: &'static str) -> Result<Option<String>> {
        self.get(key).map(|value| scalar(value).ok_or_else(|| self.invalid(key, "must be a string"))).transpose()
    }

    pub(crate) fn text_or(&mut self, key: &'static str, default: &str) -> Result<String> {
        Ok(self.text(key)?.unwrap_or_else(|| default.to_owned()))
    }

    pub(crate) fn flag(&mut self, key: &'static str, default: bool) -> Result<bool> {
        self.parsed(key, default, "must be true or false")
    }

    pub(crate) fn count(&mut self, key: &'static str, default: usize) -> Result<usize> {
        self.parsed(key, default, "must be a whole number, and not negative")
    }

    pub(crate) fn positive(&mut self, key: &'static str, default: usize) -> Result<usize> {
        Some(self.count(key, default)?).filter(|&count| count > 0).ok_or_else(|| self.invalid(key, "must not be 0"))
    }

    pub(crate) fn character(&mut self, key: &'static str, default: char) -> Result<char> {
        self.parsed(key, default, "must be one character")
    }

    pub(crate) fn parsed<T: std::str::FromStr>(&mut self, key: &'static str, default: T, problem: &str) -> Result<T> {
        self.text(key)?.map_or(Ok(default), |text| text.parse().map_err(|_| self.invalid(key, problem)))
    }

    /// An array, or a string with commas. If it came from a file, it has been [filled in](files::fill).
    pub(crate) fn list(&mut self, key: &'static str) -> Result<Option<Vec<String>>> {
        let path = files::path_option(key).filter(|path| self.get(path).is_some());
        match (self.get(key), path) {
            (Some(Value::Array(items)), _) => {
                let items: Option<_> = items.iter().map(scalar).collect();
                items.map(Some).ok_or_else(|| self.invalid(key, "must be a list of strings"))
            }
            (Some(_), _) => {
                let text = self.text_or(key, "")?;
                Ok(Some(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()))
            }
            (None, Some(path)) => Err(self.invalid(path, "can be used only in the settings of an index")),
            (None, None) => Ok(None),
        }
    }

    pub(crate) fn required_list(&mut self, key: &'static str) -> Result<Vec<String>> {
        self.list(key)?.ok_or_else(|| self.invalid(key, "is required"))
    }

    /// A list of rules, which may hold commas themselves.
    pub(crate) fn rules(&mut self, key: &'static str) -> Result<Vec<String>> {
        match self.get(key) {
            Some(Value::String(rules)) => Ok(rules.lines().map(String::from).collect()),
            _ => self.required_list(key),
        }
    }

    pub(crate) fn invalid(&self, key: &str, problem: impl std::fmt::Display) -> Error {
        Error(format!("[{}] of {} {problem}", preview(key), self.place))
    }

    pub(crate) fn unknown_type(&self, name: &str) -> Error {
        match self.values {
            Some(_) => Error(format!("{} has the unsupported type [{}]", self.place, preview(name))),
            None => Error(format!("{} is neither defined nor built in", self.place)),
        }
    }

    /// Fails if an option was not read.
    pub(crate) fn finish(self) -> Result<()> {
        match self.values.into_iter().flat_map(Map::keys).find(|key| !self.read.contains(&key.as_str())) {
            Some(key) => Err(self.invalid(key, "is not supported")),
            None => Ok(()),
        }
    }
}

pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

/// The two sides of `from => to`, trimmed and without their escapes.
pub(crate) fn arrow(rule: &str) -> Option<(String, String)> {
    let (from, to) = rule.rsplit_once("=>")?;
    Some((unescape(from.trim_ascii())?, unescape(to.trim_ascii())?))
}

/// Reads the escapes of a Java string, such as `\n` and `\u0020`.
pub(crate) fn unescape(text: &str) -> Option<String> {
    let (mut units, mut characters) = (Vec::new(), text.chars());
    while let Some(character) = characters.next() {
        let meant = match character {
            '\\' => match characters.next()? {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                'b' => '\u{8}',
                'f' => '\u{c}',
                'u' => {
                    let (digits, rest) = characters.as_str().split_at_checked(4)?;
                    units.push(u16::from_str_radix(digits, 16).ok()?);
                    characters = rest.chars();
                    continue;
                }
                escaped => escaped,
            },
            plain => plain,
        };
        units.extend_from_slice(meant.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16(&units).ok()
}
