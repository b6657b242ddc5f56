//! The `completion` type: inputs that a suggester finds by their start.
//!
//! Each input is one term: its analysed *key*, a zero, its weight and its text. So the inputs that start alike are
//! neighbours in a segment's dictionary, and a suggestion needs nothing but its term and its postings.

use serde_json::Value;

use crate::error::{Error, preview};
use crate::field::scalar_text;

/// Stands between the words of a key.
pub const SEPARATOR: char = '\u{1f}';

/// The characters that keys and terms give a meaning of their own.
const RESERVED: [char; 3] = ['\0', '\u{1e}', SEPARATOR];

#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    pub(crate) preserve_separators: bool,
    /// In UTF-16 units. An input is cut there.
    pub(crate) max_input_length: u32,
}

/// An input, as its term holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input<'a> {
    pub key: &'a [u8],
    pub weight: u32,
    pub text: &'a [u8],
}

impl<'a> Input<'a> {
    pub fn from_term(term: &'a [u8]) -> Option<Self> {
        let (key, rest) = term.split_at(term.iter().position(|&byte| byte == 0)?);
        let (weight, text) = rest[1..].split_first_chunk()?;
        Some(Self { key, weight: !u32::from_be_bytes(*weight), text })
    }

    fn term(self) -> Vec<u8> {
        [self.key, &[0], &(!self.weight).to_be_bytes(), self.text].concat()
    }
}

impl Completion {
    /// The key for an input, or the start of the keys that a prefix finds.
    pub fn key(&self, text: &str) -> String {
        let mut key = String::new();
        for word in text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()) {
            key.extend((self.preserve_separators && !key.is_empty()).then_some(SEPARATOR));
            key.extend(word.chars().flat_map(|letter| letter.to_lowercase().take(1)));
        }
        key
    }

    /// The term for an input, unless it is blank.
    pub(crate) fn term(&self, text: &str, weight: u32) -> Result<Option<Vec<u8>>, Error> {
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
        Ok((!text.trim().is_empty())
            .then(|| Input { key: self.key(text).as_bytes(), weight, text: text.as_bytes() }.term()))
    }
}

/// Visits each input in a document's value, with its weight.
pub(crate) fn for_each_input(json: &Value, visit: &mut dyn FnMut(&str, u32) -> Result<(), Error>) -> Result<(), Error> {
    let members = match json {
        Value::Null => return Ok(()),
        Value::String(text) => return visit(text, 1),
        Value::Array(items) => return items.iter().try_for_each(|item| for_each_input(item, visit)),
        Value::Object(members) => members,
        _ => return Err(Error::Value(format!("expected a string or an object with an [input], not [{json}]"))),
    };
    if let Some(key) = members.keys().find(|key| !matches!(key.as_str(), "input" | "weight")) {
        return Err(Error::Value(format!("an input does not support [{}]", preview(key))));
    }
    let weight =
        members.get("weight").map_or(Some(1), |weight| scalar_text(weight)?.parse::<i32>().ok()?.try_into().ok());
    let weight =
        weight.ok_or_else(|| Error::Value(format!("[weight] must be a whole number from 0 to {}", i32::MAX)))?;
    let inputs = members
        .get("input")
        .map_or(&[][..], |input| input.as_array().map_or(std::slice::from_ref(input), Vec::as_slice));
    let unfit = || Error::Value("[input] must be a string or an array of strings".to_owned());
    inputs.iter().try_for_each(|input| visit(input.as_str().ok_or_else(unfit)?, weight))
}
