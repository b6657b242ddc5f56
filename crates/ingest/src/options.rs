//! Reads the options of a pipeline or a processor. Those that nobody takes are refused by name.

use std::fmt::Display;

use analysis::{Pattern, preview};
use model::{Failure, Kind};
use serde_json::{Map, Value};

use crate::Result;
use crate::template::{Escape, Template};

pub(crate) struct Options<'a> {
    /// Such as `the [set] processor`.
    owner: String,
    given: &'a Map<String, Value>,
    taken: Vec<&'static str>,
}

/// The options of a processor that reads one field, and by default writes its result there.
pub(crate) struct Fields {
    pub(crate) field: String,
    pub(crate) target: String,
    pub(crate) ignore_missing: bool,
}

impl<'a> Options<'a> {
    pub(crate) fn new(owner: String, json: &'a Value) -> Result<Self> {
        let given = json.as_object().ok_or_else(|| Kind::Parsing.because(format_args!("{owner} must be an object")))?;
        Ok(Self { owner, given, taken: Vec::new() })
    }

    pub(crate) fn finish(self) -> Result<()> {
        match self.given.keys().find(|key| !self.taken.contains(&key.as_str())) {
            Some(key) => Err(self.invalid(&preview(key), "is unknown, or Ostraca does not implement it")),
            None => Ok(()),
        }
    }

    pub(crate) fn invalid(&self, name: &str, problem: impl Display) -> Failure {
        Kind::Parsing.because(format_args!("[{name}] of {} {problem}", self.owner))
    }

    /// Null counts as not given.
    pub(crate) fn value(&mut self, name: &'static str) -> Option<&'a Value> {
        self.taken.push(name);
        self.given.get(name).filter(|value| !value.is_null())
    }

    pub(crate) fn required<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&mut Self, &'static str) -> Result<Option<T>>,
    ) -> Result<T> {
        read(self, name)?.ok_or_else(|| self.invalid(name, "is required"))
    }

    pub(crate) fn typed<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let value = self.value(name);
        value.map(|value| read(value).ok_or_else(|| self.invalid(name, format_args!("must be {expected}")))).transpose()
    }

    pub(crate) fn text(&mut self, name: &'static str) -> Result<Option<String>> {
        self.typed(name, "a string", |value| value.as_str().map(String::from))
    }

    /// One string, or an array of them.
    pub(crate) fn texts(&mut self, name: &'static str) -> Result<Option<Vec<String>>> {
        self.typed(name, "a string or an array of strings", |value| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            items.iter().map(|item| item.as_str().map(String::from)).collect()
        })
    }

    /// The same, with at least one.
    pub(crate) fn some_texts(&mut self, name: &'static str) -> Result<Vec<String>> {
        let texts = self.required(name, Self::texts)?;
        if texts.is_empty() { Err(self.invalid(name, "must not be empty")) } else { Ok(texts) }
    }

    pub(crate) fn flag(&mut self, name: &'static str, default: bool) -> Result<bool> {
        let read = |value: &Value| value.as_bool().or_else(|| value.as_str()?.parse().ok());
        Ok(self.typed(name, "true or false", read)?.unwrap_or(default))
    }

    /// The meaning of one of some words, in any case.
    pub(crate) fn choice<T: Copy>(&mut self, name: &'static str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        self.typed(name, &format!("one of [{}]", words.join(", ")), |value| {
            let given = value.as_str()?;
            choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(given)).map(|&(_, meaning)| meaning)
        })
    }

    pub(crate) fn template(&mut self, name: &'static str) -> Result<Option<Template>> {
        self.text(name)?.map(|text| self.compile(name, &text)).transpose()
    }

    pub(crate) fn templates(&mut self, name: &'static str) -> Result<Option<Vec<Template>>> {
        self.texts(name)?.map(|texts| texts.iter().map(|text| self.compile(name, text)).collect()).transpose()
    }

    fn compile(&self, name: &str, text: &str) -> Result<Template> {
        Template::parse(text, Escape::Json).map_err(|problem| self.invalid(name, problem))
    }

    /// One of Java's regular expressions.
    pub(crate) fn pattern(&mut self, name: &'static str) -> Result<Option<Pattern>> {
        self.text(name)?.map(|text| Pattern::new(&text, "").map_err(|problem| self.invalid(name, problem))).transpose()
    }

    pub(crate) fn fields(&mut self, default_target: Option<&str>) -> Result<Fields> {
        let field = self.required("field", Self::text)?;
        let target = self.text("target_field")?.unwrap_or_else(|| default_target.unwrap_or(&field).to_owned());
        Ok(Fields { field, target, ignore_missing: self.flag("ignore_missing", false)? })
    }
}
