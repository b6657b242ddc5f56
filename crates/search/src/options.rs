//! Reads the options of a query, an aggregation or the like. Whatever is left unread at the end is refused by name.
//!
//! As in Elasticsearch, `null` counts as absent, and numbers and booleans may come as strings: Grafana sends them so.

use std::fmt::Display;

use mapping::scalar_text;
use serde_json::Value;

use crate::Error;

type Result<T> = std::result::Result<T, Error>;

pub(crate) struct Options<'a> {
    /// What the options belong to, for errors.
    owner: String,
    /// In the order written.
    unread: Vec<(&'a str, &'a Value)>,
}

impl<'a> Options<'a> {
    pub(crate) fn new(owner: String, json: &'a Value) -> Result<Self> {
        let mut options = Self { owner, unread: Vec::new() };
        options.enter(json).map(|()| options)
    }

    fn enter(&mut self, json: &'a Value) -> Result<()> {
        let members = json.as_object().ok_or_else(|| self.error("must be an object"))?;
        self.unread = members.iter().map(|(key, value)| (key.as_str(), value)).collect();
        Ok(())
    }

    /// For the form `{FIELD: {OPTIONS}}`: returns the field, and goes on with its options. `{FIELD: VALUE}` stands for
    /// the option `shorthand`.
    pub(crate) fn enter_field(&mut self, shorthand: Option<&'a str>) -> Result<String> {
        let (field, body) = self.field(&[])?;
        match shorthand.filter(|_| !body.is_object()) {
            Some(key) => self.unread = vec![(key, body)],
            None => self.enter(body)?,
        }
        Ok(field)
    }

    /// Takes the one member that is none of `options`, as a field's name and its value.
    pub(crate) fn field(&mut self, options: &[&str]) -> Result<(String, &'a Value)> {
        let is_field = |(key, value): &&(&str, &Value)| !options.contains(key) || value.is_array();
        let mut fields = self.unread.iter().filter(is_field).copied();
        match (fields.next(), fields.next()) {
            (Some((field, value)), None) if !field.is_empty() => {
                self.take(field);
                Ok((field.to_owned(), value))
            }
            (Some((first, _)), Some((second, _))) => {
                Err(self.error(format_args!("does not support multiple fields, found [{first}] and [{second}]")))
            }
            _ => Err(self.error("needs the name of a field")),
        }
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<&'a Value> {
        self.take_first_of(&[key]).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// Takes whichever of `keys` was written first, even if it is `null`.
    pub(crate) fn take_first_of(&mut self, keys: &[&str]) -> Option<(&'a str, &'a Value)> {
        Some(self.unread.remove(self.unread.iter().position(|(key, _)| keys.contains(key))?))
    }

    /// The option as `read` understands it; where that gives `None`, an error that says what was `expected`.
    pub(crate) fn read<T>(
        &mut self,
        key: &str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        self.take(key).map(|value| read(value).ok_or_else(|| self.invalid(key, expected))).transpose()
    }

    pub(crate) fn string(&mut self, key: &str) -> Result<Option<&'a str>> {
        self.read(key, "a string", Value::as_str)
    }

    /// A string, number or boolean, as text.
    pub(crate) fn text(&mut self, key: &str) -> Result<Option<String>> {
        self.take(key).map(|value| self.as_text(key, value)).transpose()
    }

    pub(crate) fn required_text(&mut self, key: &str) -> Result<String> {
        self.text(key)?.ok_or_else(|| self.error(format_args!("needs a [{key}] that is not null")))
    }

    pub(crate) fn as_text(&self, key: &str, value: &Value) -> Result<String> {
        text(value).ok_or_else(|| self.invalid(key, "a string, a number or a boolean"))
    }

    pub(crate) fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        self.read(key, "true or false", flag)
    }

    pub(crate) fn number(&mut self, key: &str) -> Result<Option<f64>> {
        self.read(key, "a finite number", number)
    }

    /// A count past the range of its type saturates.
    pub(crate) fn count(&mut self, key: &str, least: u32) -> Result<Option<u64>> {
        let count = |value| count(value).filter(|count| *count >= least.into());
        let invalid = |options: &Self| options.invalid(key, &format!("a whole number of at least {least}"));
        self.take(key).map(|value| count(value).ok_or_else(|| invalid(self))).transpose()
    }

    /// One of `words`, in either case.
    pub(crate) fn word(&mut self, key: &str, words: &[&'static str]) -> Result<Option<&'static str>> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        match words.iter().find(|word| word.eq_ignore_ascii_case(&text)) {
            Some(word) => Ok(Some(word)),
            None => Err(self.error(format_args!("supports [{key}] only as [{}], not [{text}]", words.join("] or [")))),
        }
    }

    /// What stands beside the one of these words that the option is, in either case.
    pub(crate) fn choice<T: Copy>(&mut self, key: &str, choices: &[(&'static str, T)]) -> Result<Option<T>> {
        let word = self.word(key, &Vec::from_iter(choices.iter().map(|(word, _)| *word)))?;
        Ok(choices.iter().find(|(known, _)| Some(*known) == word).map(|(_, choice)| *choice))
    }

    /// Has `read` read the options in `json`, which is or is part of the value of `key`.
    pub(crate) fn within<'b, T>(
        &self,
        key: &str,
        json: &'b Value,
        read: impl FnOnce(&mut Options<'b>) -> Result<T>,
    ) -> Result<T> {
        let mut inner = Options::new(format!("[{key}] of {}", self.owner), json)?;
        let read = read(&mut inner)?;
        inner.finish().map(|()| read)
    }

    /// The `min` and `max` of an option such as `extended_bounds`.
    pub(crate) fn bounds<T>(
        &mut self,
        key: &str,
        read: impl Fn(&mut Self, &str) -> Result<Option<T>>,
    ) -> Result<[Option<T>; 2]> {
        let Some(json) = self.take(key) else { return Ok([None, None]) };
        self.within(key, json, |bounds| Ok([read(bounds, "min")?, read(bounds, "max")?]))
    }

    pub(crate) fn finish(&self) -> Result<()> {
        self.unread.first().map_or(Ok(()), |(key, _)| Err(self.error(format_args!("does not support [{key}]"))))
    }

    pub(crate) fn invalid(&self, key: &str, expected: &str) -> Error {
        self.error(format_args!("needs [{key}] to be {expected}"))
    }

    /// `problem` is the rest of a sentence about the owner.
    pub(crate) fn error(&self, problem: impl Display) -> Error {
        Error::Parsing(format!("{} {problem}", self.owner))
    }
}

pub(crate) fn one_or_many(json: &Value) -> &[Value] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> Option<String> {
    scalar_text(value).map(String::from)
}

pub(crate) fn flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.parse().ok())
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number: &f64| number.is_finite())
}

pub(crate) fn count(value: &Value) -> Option<u64> {
    number(value).filter(|count| *count >= 0.0 && count.fract() == 0.0).map(|count| count as u64)
}
