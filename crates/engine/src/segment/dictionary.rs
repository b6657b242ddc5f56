//! The terms behind a column of ordinals.

use std::ops::Range;

use mapping::FieldId;

use super::ids::Ids;
use super::{Space, TermDictionary};

/// The distinct values of a field in one segment, in byte order. An ordinal is a place in that order.
#[derive(Clone, Copy)]
pub struct Dictionary<'a>(pub(super) Entries<'a>);

#[derive(Clone, Copy)]
pub(super) enum Entries<'a> {
    Terms(&'a TermDictionary),
    Ids(&'a Ids),
}

type TermReader<'a> = Box<dyn FnMut(&mut Vec<u8>) -> bool + 'a>;

impl Space {
    pub(crate) fn dictionary(&self, field: FieldId) -> Option<Dictionary<'_>> {
        self.postings.get(&field).map(|postings| Dictionary(Entries::Terms(postings.terms())))
    }
}

impl<'a> Dictionary<'a> {
    pub fn len(&self) -> u64 {
        match self.0 {
            Entries::Terms(terms) => terms.len(),
            Entries::Ids(ids) => ids.len().into(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Replaces the content of `out` with the term that has this ordinal.
    pub fn term(&self, ord: u64, out: &mut Vec<u8>) {
        match self.0 {
            Entries::Terms(terms) => terms.term(ord, out),
            Entries::Ids(ids) => ids.of(ids.doc_at(ord as u32)).clone_into(out),
        }
    }

    /// Reads all terms in order, which is faster. Each call replaces its argument with the next, and is false at the end.
    pub fn reader(self) -> TermReader<'a> {
        let Entries::Terms(terms) = self.0 else {
            let mut ords = 0..self.len();
            return Box::new(move |out| ords.next().map(|ord| self.term(ord, out)).is_some());
        };
        let mut cursor = terms.at(0);
        Box::new(move |out| {
            let is_term = cursor.term().map(|term| term.clone_into(out)).is_some();
            cursor.advance();
            is_term
        })
    }

    /// The ordinals of `term`. If it has none, the range is empty and lies where the term would go.
    ///
    /// Only an `_id` can have several, and at most one of those belongs to a live document.
    pub fn ords(&self, term: &[u8]) -> Range<u64> {
        match self.0 {
            Entries::Terms(terms) => terms.ords(term),
            Entries::Ids(ids) => {
                let ranks = ids.ranks(term);
                ranks.start.into()..ranks.end.into()
            }
        }
    }
}
