//! Clauses whose documents are gathered beforehand, and the one that reads norms.

use std::ops::Bound;

use engine::{Checkpoint, SegmentView};
use mapping::{Field, FieldId};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::TermInfo;
use tantivy::schema::{self, IndexRecordOption};
use tantivy::{DocId, InvertedIndexReader};

use super::column::TermRange;
use super::matcher::{Clause, Everything, Matcher, Size};
use super::node::{Leaf, Node};
use super::postings::postings_field;
use super::window::{Slots, Window, slot};

/// Documents that are too scattered over the index to be followed side by side.
pub(in crate::query) enum Documents {
    Ids(Vec<String>),
    Terms(schema::Field, Vec<Vec<u8>>),
    TermsIn(schema::Field, TermRange),
}

impl Documents {
    pub(in crate::query) fn with_terms(checkpoint: &Checkpoint, field: &Field, terms: &[impl AsRef<[u8]>]) -> Node {
        let mut terms: Vec<_> = terms.iter().map(|term| term.as_ref().to_vec()).collect();
        terms.sort_unstable();
        terms.dedup();
        postings_field(checkpoint, field).map_or(Node::Nothing, |field| Node::leaf(Self::Terms(field, terms)))
    }

    pub(in crate::query) fn with_terms_in(checkpoint: &Checkpoint, field: &Field, range: TermRange) -> Node {
        postings_field(checkpoint, field).map_or(Node::Nothing, |field| Node::leaf(Self::TermsIn(field, range)))
    }
}

impl Leaf for Documents {
    fn open(&self, segment: &SegmentView, _: usize) -> tantivy::Result<Option<Clause>> {
        let mut gathered = Gathered::default();
        match self {
            Self::Ids(ids) => ids.iter().filter_map(|id| segment.find(id)).for_each(|doc| gathered.insert(doc)),
            Self::Terms(field, terms) => {
                let index = segment.reader().inverted_index(*field)?;
                for place in terms.iter().filter_map(|term| index.terms().get(term).transpose()) {
                    gathered.insert_postings(&index, &place?)?;
                }
            }
            Self::TermsIn(field, range) => gathered.insert_range(&*segment.reader().inverted_index(*field)?, range)?,
        }
        Ok((gathered.count > 0).then(|| Clause::new(gathered)))
    }
}

#[derive(Default)]
struct Gathered {
    windows: Vec<Option<Box<Slots>>>,
    /// It counts a document as often as it was inserted.
    count: u64,
}

impl Gathered {
    fn insert(&mut self, doc: DocId) {
        let Window(window) = Window::of(doc);
        if self.windows.len() <= window {
            self.windows.resize(window + 1, None);
        }
        self.windows[window].get_or_insert_default().insert(slot(doc));
        self.count += 1;
    }

    fn insert_postings(&mut self, index: &InvertedIndexReader, place: &TermInfo) -> std::io::Result<()> {
        let mut blocks = index.read_block_postings_from_terminfo(place, IndexRecordOption::Basic)?;
        while !blocks.docs().is_empty() {
            blocks.docs().iter().for_each(|&doc| self.insert(doc));
            blocks.advance();
        }
        Ok(())
    }

    fn insert_range(&mut self, index: &InvertedIndexReader, (lower, upper): &TermRange) -> std::io::Result<()> {
        let terms = match lower {
            Bound::Included(term) => index.terms().range().ge(term),
            Bound::Excluded(term) => index.terms().range().gt(term),
            Bound::Unbounded => index.terms().range(),
        };
        let terms = match upper {
            Bound::Included(term) => terms.le(term),
            Bound::Excluded(term) => terms.lt(term),
            Bound::Unbounded => terms,
        };
        let mut terms = terms.into_stream()?;
        while terms.advance() {
            self.insert_postings(index, terms.value())?;
        }
        Ok(())
    }
}

impl Matcher for Gathered {
    fn size(&self) -> Size {
        Size { matches: self.count.min(Window(self.windows.len()).doc(0).into()), cost: 0 }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        self.windows.get(from.0..)?.iter().position(Option::is_some).map(|skipped| Window(from.0 + skipped))
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        *docs &= self.windows.get(window.0).and_then(Option::as_deref).unwrap_or(&Slots::EMPTY);
    }
}

/// The documents with a value in a text field, even one without tokens: those whose norm is not 0.
pub(in crate::query) struct HasText(FieldId, schema::Field);

impl HasText {
    pub(in crate::query) fn node(checkpoint: &Checkpoint, field: FieldId) -> Node {
        checkpoint.text_field(field).map_or(Node::Nothing, |postings| Node::leaf(Self(field, postings)))
    }
}

impl Leaf for HasText {
    fn open(&self, segment: &SegmentView, _: usize) -> tantivy::Result<Option<Clause>> {
        let (with_terms, max_doc) = (segment.term_stats(self.0).docs, segment.max_doc());
        if with_terms == u64::from(max_doc) {
            return Ok(Some(Clause::new(Everything(max_doc))));
        }
        let size = Size { matches: with_terms.max(1), cost: max_doc.into() };
        Ok(segment.reader().fieldnorms_readers().get_field(self.1)?.map(|norms| Clause::new(Norms { norms, size })))
    }
}

struct Norms {
    norms: FieldNormReader,
    size: Size,
}

impl Matcher for Norms {
    fn size(&self) -> Size {
        self.size
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        (from.doc(0) < self.norms.num_docs()).then_some(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        docs.retain(|slot| self.norms.fieldnorm_id(window.doc(slot)) != 0);
    }
}
