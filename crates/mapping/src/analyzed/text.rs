//! The tokens of text fields.

use analysis::standard;

use super::{Analyzed, Entry, Slot, term_length};
use crate::error::Error;
use crate::field::{Detail, Field, FieldId};

/// The highest position that a token may have.
const MAX_POSITION: u64 = i32::MAX as u64 - 128;

/// One value. Each of its tokens is a term behind its length as a `u16`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Text {
    field: FieldId,
    norms: bool,
    /// Whether each token starts with its distance from the one before, as a `u32`. If not, that is always 1.
    spaced: bool,
    start: usize,
    position: u32,
    count: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cursor {
    attempt: u64,
    position: u32,
}

/// The tokens of a text, each with its position.
#[derive(Clone, Debug)]
pub struct Tokens<'a> {
    bytes: &'a [u8],
    spaced: bool,
    position: u32,
    left: u32,
}

impl Text {
    #[inline]
    pub(super) fn entry(self, bytes: &[u8]) -> Entry<'_> {
        let Self { field, norms, spaced, start, position, count } = self;
        Entry::Text { field, norms, tokens: Tokens { bytes: &bytes[start..], spaced, position, left: count } }
    }
}

impl Tokens<'_> {
    /// How many are in the position of the one before. Those do not make a field longer.
    #[inline]
    pub fn stacked(&self) -> u32 {
        if !self.spaced {
            return 0;
        }
        let mut before = None;
        self.clone().filter(|&(position, _)| before.replace(position) == Some(position)).count() as u32
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (u32, &'a [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        if self.spaced {
            let (distance, rest) = self.bytes.split_first_chunk()?;
            (self.position, self.bytes) = (self.position + u32::from_ne_bytes(*distance), rest);
        }
        let position = self.position;
        self.position += u32::from(!self.spaced);
        let (len, rest) = self.bytes.split_first_chunk()?;
        let (token, rest) = rest.split_at(usize::from(u16::from_ne_bytes(*len)));
        self.bytes = rest;
        Some((position, token))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Tokens<'_> {}

impl Analyzed {
    /// Pushes the tokens of `text`, `gap` positions after those of the field's last value.
    pub(crate) fn push_text(&mut self, field: &Field, norms: bool, gap: u32, text: &str) -> Result<(), Error> {
        let start = self.bytes.len();
        let spaced = !field.analyzer().is_standard() || field.detail == Detail::Documents;
        let (count, positions) = if spaced { self.write_tokens(field, text)? } else { self.write_words(text) };

        let ordinal = field.id.0 as usize;
        if self.cursors.len() <= ordinal {
            self.cursors.resize(ordinal + 1, Cursor::default());
        }
        let cursor = &mut self.cursors[ordinal];
        let position = if cursor.attempt == self.attempt { u64::from(cursor.position) + u64::from(gap) } else { 0 };
        if position + positions > MAX_POSITION {
            return Err(Error::Value(format!("too many tokens or values: positions may not pass {MAX_POSITION}")));
        }
        *cursor = Cursor { attempt: self.attempt, position: (position + positions) as u32 };
        let (position, count) = (position as u32, count as u32);
        self.slots.push(Slot::Text(Text { field: field.id, norms, spaced, start, position, count }));
        Ok(())
    }

    /// The standard analyzer's tokens, straight from the text. Returns how many they are, and their positions.
    #[inline]
    fn write_words(&mut self, text: &str) -> (u64, u64) {
        let (bytes, mut count) = (&mut self.bytes, 0);
        standard::split(text, |word| {
            let at = bytes.len();
            bytes.extend_from_slice(&[0; 2]);
            word.lowercase_into(text, bytes);
            let len = (bytes.len() - at - 2) as u16;
            bytes[at..at + 2].copy_from_slice(&len.to_ne_bytes());
            count += 1;
        });
        (count, count)
    }

    #[inline(never)]
    fn write_tokens(&mut self, field: &Field, text: &str) -> Result<(u64, u64), Error> {
        let mut stream = field.analyzer().stream(text)?;
        if field.detail == Detail::Documents {
            // Each term once and in a position of its own gives the scores of an index without frequencies.
            let object = self.current_object();
            stream.tokens.retain(|token| self.seen.insert((field.id, object, token.term.clone())));
            stream.tokens.iter_mut().zip(0..).for_each(|(token, position)| token.position = position);
            stream.positions = stream.tokens.len() as u32;
        }
        let mut position = 0;
        for token in &stream.tokens {
            let distance = token.position.saturating_sub(position);
            position += distance;
            self.bytes.extend_from_slice(&distance.to_ne_bytes());
            self.bytes.extend_from_slice(&term_length(token.term.as_bytes())?.to_ne_bytes());
            self.bytes.extend_from_slice(token.term.as_bytes());
        }
        Ok((stream.tokens.len() as u64, stream.positions.max(position).into()))
    }
}
