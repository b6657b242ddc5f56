//! Reads the body of a query. Whatever is left unread at the end is refused by name.

use mapping::scalar_text;
use serde_json::Value;

use crate::Error;

pub(super) struct Options<'a> {
    query: &'a str,
    /// The members that have not been read, in the order written. `None` if the body is no object.
    unread: Option<Vec<(&'a str, &'a Value)>>,
}

impl<'a> Options<'a> {
    pub(super) fn new(query: &'a str, body: &'a Value) -> Self {
        let unread = body.as_object().map(|body| body.iter().map(|(key, value)| (key.as_str(), value)).collect());
        Self { query, unread }
    }

    /// For a body of the form `{FIELD: {OPTIONS}}`: returns the field, and goes on with its options. `{FIELD: VALUE}`
    /// stands for the option `shorthand`.
    pub(super) fn enter_field(&mut self, shorthand: Option<&'a str>) -> Result<String, Error> {
        let (field, body) = self.field(&[])?;
        self.unread = match (body, shorthand) {
            (Value::Object(_), _) | (_, None) => Self::new(self.query, body).unread,
            (_, Some(key)) => Some(vec![(key, body)]),
        };
        Ok(field)
    }

    /// Takes the one member that is none of `options`, as a field's name and its value.
    pub(super) fn field(&mut self, options: &[&str]) -> Result<(String, &'a Value), Error> {
        let is_field = |(key, value): &&(&str, &Value)| !options.contains(key) || value.is_array();
        let mut fields = self.unread.iter().flatten().filter(is_field).copied();
        match (fields.next(), fields.next()) {
            (Some((field, value)), None) if !field.is_empty() => {
                self.take(field);
                Ok((field.to_owned(), value))
            }
            (Some((first, _)), Some((second, _))) => {
                Err(self.error(&format!("does not support multiple fields, found [{first}] and [{second}]")))
            }
            _ => Err(self.error("needs the name of a field")),
        }
    }

    pub(super) fn take(&mut self, key: &str) -> Option<&'a Value> {
        self.take_first_of(&[key]).map(|(_, value)| value)
    }

    /// Takes whichever of `keys` was written first.
    pub(super) fn take_first_of(&mut self, keys: &[&str]) -> Option<(&'a str, &'a Value)> {
        let unread = self.unread.as_mut()?;
        Some(unread.remove(unread.iter().position(|(key, _)| keys.contains(key))?))
    }

    /// A string, number or boolean, as text. `null` counts as absent.
    pub(super) fn text(&mut self, key: &str) -> Result<Option<String>, Error> {
        self.take(key).filter(|value| !value.is_null()).map(|value| self.as_text(key, value)).transpose()
    }

    pub(super) fn required_text(&mut self, key: &str) -> Result<String, Error> {
        self.text(key)?.ok_or_else(|| self.error(&format!("needs a [{key}] that is not null")))
    }

    pub(super) fn as_text(&self, key: &str, value: &Value) -> Result<String, Error> {
        scalar_text(value).map(String::from).ok_or_else(|| self.invalid(key, "a string, a number or a boolean"))
    }

    /// An option that `parse` reads from its text. `expected` says what it takes.
    pub(super) fn read<T>(
        &mut self,
        key: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        self.text(key)?.map(|text| parse(&text).ok_or_else(|| self.invalid(key, expected))).transpose()
    }

    pub(super) fn flag(&mut self, key: &str) -> Result<Option<bool>, Error> {
        self.read(key, "true or false", |text| text.parse().ok())
    }

    pub(super) fn count(&mut self, key: &str) -> Result<Option<u32>, Error> {
        self.read(key, "a whole number, and not negative", |text| text.parse().ok())
    }

    /// One of `words`, in either case.
    pub(super) fn word(&mut self, key: &str, words: &[&'static str]) -> Result<Option<&'static str>, Error> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        match words.iter().find(|word| word.eq_ignore_ascii_case(&text)) {
            Some(word) => Ok(Some(word)),
            None => Err(self.error(&format!("supports [{key}] only as [{}], not [{text}]", words.join("] or [")))),
        }
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        match self.unread.as_deref() {
            Some([]) => Ok(()),
            Some([(key, _), ..]) => Err(self.error(&format!("does not support [{key}]"))),
            None => Err(self.error("must be an object")),
        }
    }

    pub(super) fn invalid(&self, key: &str, expected: &str) -> Error {
        self.error(&format!("needs [{key}] to be {expected}"))
    }

    pub(super) fn error(&self, problem: &str) -> Error {
        Error::Parsing(format!("[{}] query {problem}", self.query))
    }
}
