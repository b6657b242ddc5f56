//! Analyzed documents, many to a few flat buffers, so that no value or token costs an allocation.

mod objects;

use analysis::standard;

use self::objects::Objects;
pub use self::objects::Place;
use crate::error::Error;
use crate::field::FieldId;
use crate::json::Scratch;

/// The longest term that an index holds, in bytes.
const MAX_TERM_BYTES: usize = 32_766;

/// The highest position that a token may have.
const MAX_POSITION: u64 = i32::MAX as u64 - 128;

/// The values of documents, ready to be indexed.
#[derive(Debug, Default)]
pub struct Analyzed {
    /// For each document, where its slots end.
    ends: Vec<usize>,
    slots: Vec<Slot>,
    objects: Objects,
    /// Keywords as they are, and tokens each behind its length as a `u16`.
    bytes: Vec<u8>,
    /// By field: where its last value ended, if that is in the document that is being added.
    cursors: Vec<Cursor>,
    /// Counts the documents begun, those given up among them.
    attempt: u64,
    /// Lent to the reader of each document.
    pub(crate) scratch: Option<Scratch>,
}

#[derive(Clone, Copy, Debug)]
enum Slot {
    Number { field: FieldId, code: u64 },
    Keyword { field: FieldId, start: usize, len: u16 },
    Text { field: FieldId, norms: bool, start: usize, position: u32, count: u32 },
}

#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    attempt: u64,
    position: u32,
}

/// One value of one field.
#[derive(Clone, Debug)]
pub enum Entry<'a> {
    /// A number, date, boolean or point, as its [`code`](crate::code).
    Number(FieldId, u64),
    /// A keyword as UTF-8, or an address as 16 bytes.
    Keyword(FieldId, &'a [u8]),
    /// A text, even one without tokens. Positions go on rising across a document's values of the field.
    Text { field: FieldId, norms: bool, tokens: Tokens<'a> },
}

/// The tokens of a text, each with its position.
#[derive(Clone, Debug)]
pub struct Tokens<'a> {
    bytes: &'a [u8],
    positions: std::ops::Range<u32>,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (u32, &'a [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let position = self.positions.next()?;
        let (len, rest) = self.bytes.split_first_chunk()?;
        let (token, rest) = rest.split_at(usize::from(u16::from_ne_bytes(*len)));
        self.bytes = rest;
        Some((position, token))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl ExactSizeIterator for Tokens<'_> {}

impl Analyzed {
    /// The number of documents.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The values of the `n`th document, in the order of its source.
    pub fn document(&self, n: usize) -> impl Iterator<Item = Entry<'_>> {
        let start = n.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        self.entries(&self.slots[start..self.ends[n]])
    }

    fn entries<'a>(&'a self, slots: &'a [Slot]) -> impl Iterator<Item = Entry<'a>> {
        slots.iter().map(|&slot| match slot {
            Slot::Number { field, code } => Entry::Number(field, code),
            Slot::Keyword { field, start, len } => Entry::Keyword(field, &self.bytes[start..start + usize::from(len)]),
            Slot::Text { field, norms, start, position, count } => {
                let tokens = Tokens { bytes: &self.bytes[start..], positions: position..position + count };
                Entry::Text { field, norms, tokens }
            }
        })
    }

    /// Adds the document whose values `fill` pushes, or nothing if it fails.
    pub(crate) fn add<E>(&mut self, fill: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<(), E> {
        let (slots, bytes) = (self.slots.len(), self.bytes.len());
        self.attempt += 1;
        let filled = fill(self);
        if filled.is_ok() {
            self.ends.push(self.slots.len());
        } else {
            self.slots.truncate(slots);
            self.bytes.truncate(bytes);
            self.objects.discard(self.ends.len());
        }
        filled
    }

    pub(crate) fn push_number(&mut self, field: FieldId, code: u64) {
        self.slots.push(Slot::Number { field, code });
    }

    pub(crate) fn push_keyword(&mut self, field: FieldId, term: &[u8]) -> Result<(), Error> {
        if term.len() > MAX_TERM_BYTES {
            return Err(Error::Value(format!("an immense term of {} bytes; at most {MAX_TERM_BYTES} fit", term.len())));
        }
        self.slots.push(Slot::Keyword { field, start: self.bytes.len(), len: term.len() as u16 });
        self.bytes.extend_from_slice(term);
        Ok(())
    }

    /// Pushes the tokens of `text`, `gap` positions after those of the field's last value.
    pub(crate) fn push_text(&mut self, field: FieldId, norms: bool, gap: u32, text: &str) -> Result<(), Error> {
        let start = self.bytes.len();
        let bytes = &mut self.bytes;
        let mut count = 0_u64;
        standard::split(text, |word| {
            let at = bytes.len();
            bytes.extend_from_slice(&[0; 2]);
            word.lowercase_into(text, bytes);
            let len = (bytes.len() - at - 2) as u16;
            bytes[at..at + 2].copy_from_slice(&len.to_ne_bytes());
            count += 1;
        });

        let ordinal = field.0 as usize;
        if self.cursors.len() <= ordinal {
            self.cursors.resize(ordinal + 1, Cursor::default());
        }
        let cursor = &mut self.cursors[ordinal];
        let position = if cursor.attempt == self.attempt { u64::from(cursor.position) + u64::from(gap) } else { 0 };
        if position + count > MAX_POSITION {
            return Err(Error::Value(format!("too many tokens or values: positions may not pass {MAX_POSITION}")));
        }
        *cursor = Cursor { attempt: self.attempt, position: (position + count) as u32 };
        self.slots.push(Slot::Text { field, norms, start, position: position as u32, count: count as u32 });
        Ok(())
    }
}
