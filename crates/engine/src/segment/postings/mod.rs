//! A field's terms in one segment, each with the documents and positions that it has there.
//!
//! Postings, positions and norms are in tantivy's formats, and its serializers write them. Its readers come only with a
//! schema, a directory and its own dictionary, and decode every block that they pass, so [`Blocks`] reads the postings.

mod blocks;
mod terms;
#[cfg(test)]
mod tests;
mod writer;

use std::iter::Sum;
use std::sync::{Arc, OnceLock};

use mapping::FieldId;
use mapping::completion::Input;
use serde::{Deserialize, Serialize};
use tantivy::DocId;
use tantivy::directory::{FileSlice, OwnedBytes};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::positions::PositionReader;
use tantivy::postings::TermInfo;

pub use self::blocks::{Best, Blocks, Positions};
pub use self::terms::{TermCursor, TermDictionary};
pub(crate) use self::writer::{DocWriter, FieldHead, Serialized, TermWriter};
use super::pack::Section;

/// What BM25 needs to know of a field. Deleted documents count until a merge drops them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TermStats {
    /// The documents with at least one term.
    pub docs: u64,
    pub terms: u64,
}

impl Sum for TermStats {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| Self { docs: sum.docs + more.docs, terms: sum.terms + more.terms })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct InvertedEntry {
    pub(super) field: FieldId,
    stats: TermStats,
    term_count: u64,
    terms: Section,
    postings: Section,
    positions: Section,
    norms: Option<Section>,
}

/// A text field has frequencies, positions and norms. Any other has only documents.
pub struct Inverted {
    stats: TermStats,
    terms: TermDictionary,
    postings: OwnedBytes,
    positions: OwnedBytes,
    norms: Option<FieldNormReader>,
    weights: OnceLock<Vec<u32>>,
}

fn open_norms(norms: OwnedBytes) -> FieldNormReader {
    FieldNormReader::open(FileSlice::new(Arc::new(norms))).expect("bytes in memory can be read")
}

impl Inverted {
    pub(super) fn open(file: &OwnedBytes, entry: InvertedEntry) -> Self {
        Self {
            stats: entry.stats,
            terms: TermDictionary::open(file.slice(entry.terms), entry.term_count, entry.norms.is_some()),
            postings: file.slice(entry.postings),
            positions: file.slice(entry.positions),
            norms: entry.norms.map(|norms| open_norms(file.slice(norms))),
            weights: OnceLock::new(),
        }
    }

    pub fn stats(&self) -> TermStats {
        self.stats
    }

    pub fn terms(&self) -> &TermDictionary {
        &self.terms
    }

    /// For a text field. A document without a value has 0.
    pub fn norms(&self) -> Option<&FieldNormReader> {
        self.norms.as_ref()
    }

    #[inline]
    pub fn blocks(&self, term: &TermInfo) -> Blocks {
        Blocks::open(self.postings.slice(term.postings_range.clone()), term.doc_freq, self.norms.is_some())
    }

    /// For a text field.
    pub fn positions(&self, term: &TermInfo) -> Positions {
        let reader = PositionReader::open(self.positions.slice(term.positions_range.clone()));
        Positions::new(self.blocks(term), reader.expect("each term of a text has positions"))
    }

    /// Visits each document that has a term. In a text field it gets the distance of each position from the one before.
    #[inline]
    pub(super) fn for_each(&self, term: &TermInfo, gaps: &mut Vec<u32>, mut visit: impl FnMut(DocId, &[u32])) {
        match self.norms {
            Some(_) => self.positions(term).for_each(gaps, visit),
            None => self.blocks(term).for_each(|doc| visit(doc, &[])),
        }
    }

    /// For a completion field: the weight of each term. They are read when they are first asked for.
    pub fn weights(&self) -> &[u32] {
        self.weights.get_or_init(|| {
            let (mut terms, mut weights) = (self.terms.at(0), Vec::with_capacity(self.terms.len() as usize));
            while let Some(term) = terms.term() {
                weights.push(Input::from_term(term).weight);
                terms.advance();
            }
            weights
        })
    }
}

/// Takes one of tantivy's `VInt`s from the start of `bytes`.
#[inline(always)]
fn take_number(bytes: &mut &[u8]) -> usize {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first().expect("a number has an end");
        number |= usize::from(byte & 0x7F) << shift;
        if byte >= 0x80 {
            return number;
        }
        shift += 7;
    }
}
