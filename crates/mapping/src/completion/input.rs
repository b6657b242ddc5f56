//! The inputs of a document, and their terms.

use serde_json::{Map, Value};

use super::{Completion, Input, SEPARATOR};
use crate::analyzed::Analyzed;
use crate::error::{Error, preview};
use crate::field::{Field, scalar_text};
use crate::parameters::one_or_many;

/// The characters that Lucene keeps for itself.
const RESERVED: [char; 3] = ['\0', '\u{1e}', SEPARATOR];
/// Inputs, the ways to read them and their contexts multiply.
const MAX_TERMS_PER_DOCUMENT: usize = 100_000;

/// An input as a document gives it.
#[derive(Clone, Copy)]
pub(crate) struct Written<'a> {
    pub(crate) text: &'a str,
    weight: u32,
    contexts: Option<&'a Map<String, Value>>,
}

impl<'a> From<&'a str> for Written<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, weight: 1, contexts: None }
    }
}

impl Completion {
    /// Pushes the terms of an input of `field`, unless it is blank.
    pub(crate) fn push(&self, field: &Field, written: Written, out: &mut Analyzed) -> Result<(), Error> {
        let Written { text, weight, .. } = written;
        if text.contains(RESERVED) {
            return Err(Error::Value(format!(
                "the input [{}] holds a reserved character",
                preview(text).escape_debug()
            )));
        }
        let mut units = 0;
        let cut = text.find(|letter: char| {
            let is_past = units >= self.max_input_length as usize;
            units += letter.len_utf16();
            is_past
        });
        let text = &text[..cut.unwrap_or(text.len())];
        if text.trim().is_empty() {
            return Ok(());
        }
        let (contexts, keys) = (self.contexts_of(written, out)?, self.keys(field.analyzer(), text)?);
        out.completions.terms += contexts.len() * keys.len().max(1);
        if out.completions.terms > MAX_TERMS_PER_DOCUMENT {
            return Err(Error::Value(format!(
                "a document's inputs times their contexts may not pass {MAX_TERMS_PER_DOCUMENT}"
            )));
        }
        for (context, key) in contexts.iter().flat_map(|context| keys.iter().map(move |key| (context, key))) {
            let key = [context, key.as_bytes()].concat();
            out.push_keyword(field.id, &Input { key: &key, weight, text: text.as_bytes() }.term())?;
        }
        Ok(())
    }

    /// What each term of an input starts with.
    fn contexts_of(&self, written: Written, out: &Analyzed) -> Result<Vec<Vec<u8>>, Error> {
        let mut starts = Vec::new();
        for (name, values) in written.contexts.into_iter().flatten() {
            for value in one_or_many(values) {
                let unfit =
                    || Error::Value(format!("the context [{}] takes strings, numbers and booleans", preview(name)));
                starts.push(self.context(name, &scalar_text(value).ok_or_else(unfit)?)?);
            }
        }
        for context in &self.contexts {
            let values = context.path.as_ref().and_then(|path| out.completions.by_path.get(path));
            values
                .into_iter()
                .flatten()
                .try_for_each(|value| self.context(&context.name, value).map(|it| starts.push(it)))?;
        }
        match (starts.is_empty(), self.has_contexts()) {
            (true, true) => Err(Error::Value("contexts are mandatory in a completion field that has some".to_owned())),
            (true, false) => Ok(vec![Vec::new()]),
            (false, _) => Ok(starts),
        }
    }
}

/// Visits each input in a document's value.
pub(crate) fn for_each_input(json: &Value, visit: &mut dyn FnMut(Written) -> Result<(), Error>) -> Result<(), Error> {
    let fault = |problem: &str| Error::Value(problem.to_owned());
    let members = match json {
        Value::Null => return Ok(()),
        Value::String(text) => return visit(text.as_str().into()),
        Value::Array(items) => return items.iter().try_for_each(|item| for_each_input(item, visit)),
        Value::Object(members) => members,
        _ => return Err(fault("expected a string, or an object with an [input]")),
    };
    if let Some(key) = members.keys().find(|key| !matches!(key.as_str(), "input" | "weight" | "contexts")) {
        return Err(Error::Value(format!("an input does not support [{}]", preview(key))));
    }
    let weight =
        members.get("weight").map_or(Some(1), |weight| scalar_text(weight)?.parse::<i32>().ok()?.try_into().ok());
    let weight = weight.ok_or_else(|| fault("[weight] must be a whole number from 0 to 2147483647"))?;
    let contexts =
        members.get("contexts").map(|json| json.as_object().ok_or_else(|| fault("[contexts] must be an object")));
    let contexts = contexts.transpose()?;
    members.get("input").map_or(&[][..], one_or_many).iter().try_for_each(|input| {
        let text = input.as_str().ok_or_else(|| fault("[input] must be a string or an array of strings"))?;
        visit(Written { text, weight, contexts })
    })
}
