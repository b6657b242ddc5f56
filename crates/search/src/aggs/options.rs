//! Reads the options of one aggregation, and refuses by name those that nobody asked for.
//!
//! As in Elasticsearch, numbers and booleans may come as strings: Grafana sends them so.

use std::borrow::Cow;
use std::fmt::Display;

use serde_json::{Map, Value};

use super::Result;
use crate::Error;

pub(super) struct Options<'a> {
    /// What the options belong to, for errors.
    owner: String,
    json: &'a Map<String, Value>,
    known: Vec<&'static str>,
}

impl<'a> Options<'a> {
    pub(super) fn new(owner: String, json: &'a Value) -> Result<Self> {
        let json = json.as_object().ok_or_else(|| Error::Parsing(format!("{owner} must be an object")))?;
        Ok(Self { owner, json, known: Vec::new() })
    }

    /// The option's value, unless it is absent or null.
    pub(super) fn get(&mut self, key: &'static str) -> Option<&'a Value> {
        self.known.push(key);
        self.json.get(key).filter(|value| !value.is_null())
    }

    /// The option as `read` understands it; where that gives `None`, an error that says what was `expected`.
    pub(super) fn read<T>(
        &mut self,
        key: &'static str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.get(key) else { return Ok(None) };
        read(value).map(Some).ok_or_else(|| self.invalid(format_args!("[{key}] must be {expected}, but is [{value}]")))
    }

    pub(super) fn string(&mut self, key: &'static str) -> Result<Option<&'a str>> {
        self.read(key, "a string", Value::as_str)
    }

    /// A string, number or boolean, as text.
    pub(super) fn scalar(&mut self, key: &'static str) -> Result<Option<String>> {
        self.read(key, "a string, a number or a boolean", scalar)
    }

    pub(super) fn flag(&mut self, key: &'static str) -> Result<bool> {
        Ok(self.read(key, "true or false", |value| scalar(value)?.parse().ok())?.unwrap_or(false))
    }

    pub(super) fn number(&mut self, key: &'static str) -> Result<Option<f64>> {
        self.read(key, "a finite number", number)
    }

    pub(super) fn count(&mut self, key: &'static str, least: u32) -> Result<Option<u64>> {
        self.read(key, &format!("a whole number of at least {least}"), |value| {
            number(value).filter(|count| *count >= f64::from(least) && count.fract() == 0.0).map(|count| count as u64)
        })
    }

    /// The `min` and `max` of an option such as `extended_bounds`.
    pub(super) fn bounds<T>(
        &mut self,
        key: &'static str,
        read: impl Fn(&mut Options<'a>, &'static str) -> Result<Option<T>>,
    ) -> Result<[Option<T>; 2]> {
        let Some(json) = self.get(key) else { return Ok([None, None]) };
        let mut options = Options::new(format!("[{key}] of {}", self.owner), json)?;
        let bounds = [read(&mut options, "min")?, read(&mut options, "max")?];
        options.refuse_the_rest().map(|()| bounds)
    }

    pub(super) fn invalid(&self, problem: impl Display) -> Error {
        Error::IllegalArgument(format!("{}: {problem}", self.owner))
    }

    pub(super) fn refuse_the_rest(&self) -> Result<()> {
        match self.json.keys().find(|key| !self.known.contains(&key.as_str())) {
            Some(key) => Err(Error::Parsing(format!("{} does not support [{key}]", self.owner))),
            None => Ok(()),
        }
    }
}

pub(super) fn scalar(value: &Value) -> Option<String> {
    mapping::scalar_text(value).map(Cow::into_owned)
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number: &f64| number.is_finite())
}
