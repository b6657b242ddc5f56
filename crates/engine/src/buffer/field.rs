//! The buffered values of one field, and how each kind of field is written.

use std::path::Path;

use mapping::{FieldId, Tokens};
use tantivy::DocId;
use tantivy::directory::OwnedBytes;
use tantivy::fieldnorm::FieldNormReader;

use crate::Result;
use crate::groups::Groups;
use crate::interner::{Interner, ranks};
use crate::segment::{FieldHead, Serialized, SpaceWriter, TermStats};

fn heap_bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}

#[derive(Default)]
pub(super) struct Numbers {
    docs: Vec<DocId>,
    values: Vec<u64>,
    are_points: bool,
}

impl Numbers {
    pub(super) fn push_point(&mut self, doc: DocId, code: u64) {
        self.are_points = true;
        self.push(doc, code);
    }

    #[inline]
    pub(super) fn push(&mut self, doc: DocId, value: u64) {
        self.docs.push(doc);
        self.values.push(value);
    }

    pub(super) fn heap_bytes(&self) -> usize {
        heap_bytes(&self.docs) + heap_bytes(&self.values)
    }

    pub(super) fn write(mut self, field: FieldId, out: &mut SpaceWriter) -> Result<()> {
        out.column(field, self.are_points, |column| {
            let mut rest = self.values.as_mut_slice();
            for run in self.docs.chunk_by(|a, b| a == b) {
                let values = rest.split_off_mut(..run.len()).expect("a value for each document");
                values.sort_unstable();
                values.iter().for_each(|&value| column.push(run[0], value));
            }
        })
    }
}

/// A keyword or text field that only remains to be copied into its segment.
pub(super) struct Ready {
    postings: Serialized,
    /// For a keyword, its documents with the ordinals of their terms.
    column: Option<(FieldId, Vec<(DocId, u32)>)>,
}

impl Ready {
    pub(super) fn write(self, out: &mut SpaceWriter) -> Result<()> {
        if let Some((field, values)) = self.column {
            out.ordinals(field, |column| values.iter().for_each(|&(doc, ordinal)| column.push(doc, ordinal.into())))?;
        }
        out.postings(self.postings)
    }
}

#[derive(Default)]
pub(super) struct Keywords {
    terms: Interner,
    /// Documents with the numbers of their terms.
    values: Vec<(DocId, u32)>,
}

impl Keywords {
    #[inline]
    pub(super) fn push(&mut self, doc: DocId, term: &[u8]) {
        self.values.push((doc, self.terms.intern(term)));
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.terms.heap_bytes() + heap_bytes(&self.values)
    }

    pub(super) fn invert(mut self, id: FieldId, scratch: &Path) -> Result<Ready> {
        let terms = self.terms.strings();
        let sorted = terms.sorted();
        let ordinals = ranks(&sorted);
        self.values.iter_mut().for_each(|(_, term)| *term = ordinals[*term as usize]);
        let mut docs = 0;
        for run in self.values.chunk_by_mut(|a, b| a.0 == b.0) {
            run.sort_unstable();
            docs += 1;
        }
        self.values.dedup();

        let postings = Groups::new(sorted.len(), self.values.iter().map(|&(doc, ordinal)| (ordinal, doc)));
        let stats = TermStats { docs, terms: self.values.len() as u64 };
        let postings = FieldHead { id, stats, norms: None }.serialize(scratch, |out| {
            for (&term, docs) in sorted.iter().zip(postings.iter()) {
                out.push(terms.get(term), docs.len() as u32, |out| docs.iter().for_each(|&doc| out.push(doc, &[])))?;
            }
            Ok(())
        })?;
        Ok(Ready { postings, column: Some((id, self.values)) })
    }
}

#[derive(Default)]
pub(super) struct Text {
    terms: Interner,
    /// The number and position of each token.
    tokens: Vec<(u32, u32)>,
    /// Those that have a value.
    docs: Vec<TextDoc>,
    has_norms: bool,
}

struct TextDoc {
    doc: DocId,
    tokens: u32,
    /// The tokens that are in the position of the one before.
    stacked: u32,
}

impl Text {
    #[inline]
    pub(super) fn push(&mut self, doc: DocId, norms: bool, tokens: Tokens) {
        let (before, stacked) = (self.tokens.len(), tokens.stacked());
        self.tokens.extend(tokens.map(|(position, term)| (self.terms.intern(term), position)));
        let added = (self.tokens.len() - before) as u32;
        match self.docs.last_mut() {
            Some(last) if last.doc == doc => {
                last.tokens += added;
                last.stacked += stacked;
            }
            _ => self.docs.push(TextDoc { doc, tokens: added, stacked }),
        }
        self.has_norms = norms;
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.terms.heap_bytes() + heap_bytes(&self.tokens) + heap_bytes(&self.docs)
    }

    pub(super) fn invert(self, id: FieldId, max_doc: DocId, scratch: &Path) -> Result<Ready> {
        // A norm of 0 is left to documents without a value, so that `exists` can tell them apart.
        let mut norms = vec![0; max_doc as usize];
        for &TextDoc { doc, tokens, stacked } in &self.docs {
            let length = tokens - stacked;
            norms[doc as usize] = FieldNormReader::fieldnorm_to_id(if self.has_norms { length.max(1) } else { 1 });
        }
        let docs = self.docs.iter().filter(|it| it.tokens > 0).count() as u64;
        let stats = TermStats { docs, terms: self.tokens.len() as u64 };

        let terms = self.terms.strings();
        let token_docs = self.docs.iter().flat_map(|it| std::iter::repeat_n(it.doc, it.tokens as usize));
        let occurrences = self.tokens.iter().zip(token_docs).map(|(&(term, position), doc)| (term, (doc, position)));
        let postings = Groups::new(terms.len() as usize, occurrences);
        let postings = FieldHead { id, stats, norms: Some(OwnedBytes::new(norms)) }.serialize(scratch, |out| {
            let mut gaps = Vec::new();
            for term in terms.sorted() {
                let by_doc = postings.get(term).chunk_by(|a, b| a.0 == b.0);
                out.push(terms.get(term), by_doc.clone().count() as u32, |out| {
                    for occurrences in by_doc {
                        let mut last = 0;
                        gaps.clear();
                        gaps.extend(occurrences.iter().map(|&(_, at)| at - std::mem::replace(&mut last, at)));
                        out.push(occurrences[0].0, &gaps);
                    }
                })?;
            }
            Ok(())
        })?;
        Ok(Ready { postings, column: None })
    }
}
