//! Analyzed documents, many to a few flat buffers, so that no value or token costs an allocation.

mod objects;
mod text;

use self::objects::Objects;
pub use self::objects::Place;
pub use self::text::Tokens;
use self::text::{Cursor, Text};
use crate::completion;
use crate::error::Error;
use crate::field::FieldId;
use crate::geo::Steps;
use crate::json::Scratch;

/// The longest term that an index holds, in bytes.
const MAX_TERM_BYTES: usize = 32_766;

/// The values of documents, ready to be indexed.
#[derive(Debug, Default)]
pub struct Analyzed {
    /// For each document, where its slots end.
    ends: Vec<usize>,
    slots: Vec<Slot>,
    objects: Objects,
    /// Keywords as they are, and [`Tokens`].
    bytes: Vec<u8>,
    /// By field: where its last value ended, if that is in the document that is being added.
    cursors: Vec<Cursor>,
    /// The terms so far of fields without frequencies, in that document and in each of its nested objects.
    seen: foldhash::HashSet<(FieldId, u64, String)>,
    pub(crate) completions: completion::Progress,
    /// Counts the documents begun, those given up among them.
    attempt: u64,
    /// Lent to the reader of each document.
    pub(crate) scratch: Option<Scratch>,
}

#[derive(Clone, Copy, Debug)]
enum Slot {
    Number { field: FieldId, code: u64 },
    Point { field: FieldId, code: u64 },
    Keyword { field: FieldId, start: usize, len: u16 },
    Text(Text),
}

/// One value of one field.
#[derive(Clone, Debug)]
pub enum Entry<'a> {
    /// A number, date or boolean, as its [`code`](crate::code).
    Number(FieldId, u64),
    /// The code of some [`Steps`]: the latitude in its high half, and the longitude in its low one.
    Point(FieldId, u64),
    /// A keyword as UTF-8, or an address as 16 bytes.
    Keyword(FieldId, &'a [u8]),
    /// A text, even one without tokens. Positions go on rising across a document's values of the field.
    Text { field: FieldId, norms: bool, tokens: Tokens<'a> },
}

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
            Slot::Point { field, code } => Entry::Point(field, code),
            Slot::Keyword { field, start, len } => Entry::Keyword(field, &self.bytes[start..start + usize::from(len)]),
            Slot::Text(text) => text.entry(&self.bytes),
        })
    }

    /// Adds the document whose values `fill` pushes, or nothing if it fails.
    pub(crate) fn add<E>(&mut self, fill: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<(), E> {
        let (slots, bytes) = (self.slots.len(), self.bytes.len());
        self.attempt += 1;
        if !self.seen.is_empty() {
            self.seen = foldhash::HashSet::default();
        }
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

    /// How many numbers the document that is being added has in a field.
    pub(crate) fn count_numbers(&self, wanted: FieldId) -> usize {
        let slots = &self.slots[self.ends.last().copied().unwrap_or(0)..];
        slots.iter().filter(|slot| matches!(slot, Slot::Number { field, .. } if *field == wanted)).count()
    }

    pub(crate) fn push_number(&mut self, field: FieldId, code: u64) {
        self.slots.push(Slot::Number { field, code });
    }

    pub(crate) fn push_point(&mut self, field: FieldId, steps: Steps) {
        self.slots.push(Slot::Point { field, code: steps.code() });
    }

    pub(crate) fn push_keyword(&mut self, field: FieldId, term: &[u8]) -> Result<(), Error> {
        self.slots.push(Slot::Keyword { field, start: self.bytes.len(), len: term_length(term)? });
        self.bytes.extend_from_slice(term);
        Ok(())
    }

    /// Notes that a malformed value of the field called `name` was left out.
    pub(crate) fn push_ignored(&mut self, name: &str) -> Result<(), Error> {
        self.at_depth(0, |out| out.push_keyword(FieldId::IGNORED, name.as_bytes()))
    }
}

fn term_length(term: &[u8]) -> Result<u16, Error> {
    if term.len() > MAX_TERM_BYTES {
        return Err(Error::Value(format!("an immense term of {} bytes; at most {MAX_TERM_BYTES} fit", term.len())));
    }
    Ok(term.len() as u16)
}
