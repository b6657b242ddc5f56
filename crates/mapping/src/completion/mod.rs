//! The `completion` type: inputs that a suggester finds by their start.
//!
//! Each input is one term: its analysed *key*, a zero, its weight and its text. So the inputs that start alike are
//! neighbours in a segment's dictionary, and a suggestion needs nothing but its term and its postings. In a field with
//! contexts there is one such term behind each of the input's contexts.

mod context;
mod input;

use analysis::Analyzer;

pub use self::context::END_OF_CONTEXT;
pub(crate) use self::context::{Context, Progress};
pub(crate) use self::input::for_each_input;
use crate::error::Error;

/// Stands between the words of a key.
const SEPARATOR: char = '\u{1f}';
const MAX_KEYS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    pub(crate) preserve_separators: bool,
    pub(crate) preserve_position_increments: bool,
    /// In UTF-16 units. An input is cut there.
    pub(crate) max_input_length: u32,
    pub(crate) contexts: Vec<Context>,
}

/// An input, as its term holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input<'a> {
    /// With the context before it, if there is one.
    key: &'a [u8],
    pub weight: u32,
    pub text: &'a [u8],
}

impl<'a> Input<'a> {
    pub fn from_term(term: &'a [u8]) -> Self {
        let (key, rest) = term.split_at(term.iter().position(|&byte| byte == 0).unwrap_or_default());
        let ([_, weight @ ..], text) = rest.split_first_chunk::<5>().unwrap_or((&[u8::MAX; 5], &[]));
        Self { key, weight: !u32::from_be_bytes(*weight), text }
    }

    fn term(self) -> Vec<u8> {
        [self.key, &[0], &(!self.weight).to_be_bytes(), self.text].concat()
    }
}

impl Completion {
    /// The keys of an input, or the starts of those that a prefix finds: one for each way through its tokens.
    pub fn keys(&self, analyzer: &Analyzer, text: &str) -> Result<Vec<String>, Error> {
        let tokens = analyzer.tokens(text)?;
        let mut keys = Vec::new();
        // The keys so far, each with the position that it has reached.
        let mut open = Vec::from_iter(tokens.first().map(|_| (0, String::new())));
        while let Some((position, key)) = open.pop() {
            let rest = &tokens[tokens.partition_point(|token| token.position < position)..];
            let Some(next) = rest.first().map(|token| token.position) else {
                keys.push(key);
                continue;
            };
            let gaps = if self.preserve_position_increments { next - position } else { 0 };
            let separators = if self.preserve_separators { gaps + u32::from(position > 0) } else { 0 };
            for token in rest.iter().take_while(|token| token.position == next) {
                let word = token.term.chars().filter(|&letter| letter != '\0');
                let longer = key.chars().chain((0..separators).map(|_| SEPARATOR)).chain(word).collect();
                open.push((next + token.position_length.max(1), longer));
            }
            if keys.len() + open.len() > MAX_KEYS {
                return Err(Error::Value(format!("the analyzer reads the text in more than {MAX_KEYS} ways")));
            }
        }
        Ok(keys)
    }
}
