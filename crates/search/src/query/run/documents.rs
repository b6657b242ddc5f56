//! Clauses whose documents are gathered beforehand, and the one that reads norms.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use engine::{Checkpoint, SegmentView};
use mapping::{Field, FieldId, FieldKind};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::TermInfo;
use tantivy::schema::{self, IndexRecordOption};
use tantivy::{DocId, InvertedIndexReader};

use super::column::ColumnValues;
use super::matcher::{Clause, Everything, Matcher, Size};
use super::node::{Leaf, Node};
use super::pattern::Pattern;
use super::postings::{Term, postings_field};
use super::window::{Slots, Window, slot};

/// Up to this many terms are followed side by side. The documents of more are gathered beforehand.
const MAX_FOLLOWED: usize = 16;

/// Finding the postings of a term, and reading one of them, take about as long as scanning so many values of a column.
const VALUES_PER_TERM: u64 = 512;
const VALUES_PER_POSTING: u64 = 16;

/// So many windows of a clause are kept for when their segment is opened again. Each takes 128 bytes.
const MAX_KEPT: usize = 2048;

/// Documents that are too scattered over the index to be followed side by side.
pub(in crate::query) struct Documents {
    wanted: Wanted,
    /// By segment, since a search may open one several times: to count, to collect and to aggregate.
    gathered: Vec<OnceLock<Gathered>>,
    kept: AtomicUsize,
}

enum Wanted {
    Ids(Vec<String>),
    Terms(schema::Field, Vec<Vec<u8>>),
    /// With the same as a test on a column, if there is one.
    Pattern(schema::Field, Pattern, Option<Node>),
}

impl Documents {
    pub(in crate::query) fn with_ids(checkpoint: &Checkpoint, ids: Vec<String>) -> Node {
        Self::node(checkpoint, Wanted::Ids(ids))
    }

    pub(in crate::query) fn with_terms(
        checkpoint: &Checkpoint,
        field: &Field,
        terms: &[Vec<u8>],
    ) -> tantivy::Result<Node> {
        if terms.len() <= MAX_FOLLOWED {
            let found = |term: &Vec<u8>| Ok(Term::find(checkpoint, field, term)?.map_or(Node::Nothing, Node::leaf));
            return Ok(Node::any_of(terms.iter().map(found).collect::<tantivy::Result<_>>()?, 1));
        }
        let mut terms = terms.to_vec();
        terms.sort_unstable();
        terms.dedup();
        let field = postings_field(checkpoint, field);
        Ok(field.map_or(Node::Nothing, |field| Self::node(checkpoint, Wanted::Terms(field, terms))))
    }

    pub(in crate::query) fn with_pattern(checkpoint: &Checkpoint, field: &Field, pattern: Pattern) -> Node {
        let column = match (&field.kind, &pattern) {
            (FieldKind::Keyword { .. }, Pattern::Range(range)) => {
                Some(ColumnValues::terms(field.id, vec![range.clone()]))
            }
            _ => None,
        };
        let field = postings_field(checkpoint, field);
        field.map_or(Node::Nothing, |field| Self::node(checkpoint, Wanted::Pattern(field, pattern, column)))
    }

    fn node(checkpoint: &Checkpoint, wanted: Wanted) -> Node {
        Node::leaf(Self {
            wanted,
            gathered: vec![OnceLock::new(); checkpoint.segments().len()],
            kept: AtomicUsize::new(0),
        })
    }

    fn gather(&self, segment: &SegmentView) -> tantivy::Result<Gathered> {
        let mut gathering = Gathering::default();
        match &self.wanted {
            Wanted::Ids(ids) => ids.iter().flat_map(|id| segment.find_all(id)).for_each(|doc| gathering.insert(doc)),
            Wanted::Terms(field, terms) => {
                let index = segment.reader().inverted_index(*field)?;
                for place in terms.iter().filter_map(|term| index.terms().get(term).transpose()) {
                    gathering.insert_postings(&index, &place?)?;
                }
            }
            Wanted::Pattern(field, pattern, _) => {
                let index = segment.reader().inverted_index(*field)?;
                pattern.for_each_term_in(segment, *field, &mut |_, place| {
                    gathering.insert_postings(&index, place).map(|()| true)
                })?;
            }
        }
        Ok(Gathered { windows: gathering.windows.into(), count: gathering.count })
    }
}

impl Leaf for Documents {
    fn open(&self, segment: &SegmentView, number: usize) -> tantivy::Result<Option<Clause>> {
        let gathered = match (self.gathered[number].get(), &self.wanted) {
            (Some(gathered), _) => gathered.clone(),
            (None, Wanted::Pattern(field, pattern, Some(column))) if !is_rare(segment, *field, pattern)? => {
                return column.open(segment, number);
            }
            (None, _) => {
                let gathered = self.gather(segment)?;
                let windows = gathered.windows.len();
                if self.kept.fetch_add(windows, Ordering::Relaxed) + windows <= MAX_KEPT {
                    self.gathered[number].get_or_init(|| gathered.clone());
                }
                gathered
            }
        };
        Ok((gathered.count > 0).then(|| Clause::new(gathered)))
    }
}

/// Whether the postings of a pattern's terms are quicker to read than the field's column.
fn is_rare(segment: &SegmentView, field: schema::Field, pattern: &Pattern) -> tantivy::Result<bool> {
    let (mut cost, scan) = (0, u64::from(segment.max_doc()));
    pattern.for_each_term_in(segment, field, &mut |_, place| {
        cost += VALUES_PER_TERM + VALUES_PER_POSTING * u64::from(place.doc_freq);
        Ok(cost < scan)
    })?;
    Ok(cost < scan)
}

#[derive(Default)]
struct Gathering {
    windows: Vec<Option<Box<Slots>>>,
    /// It counts a document as often as it was inserted.
    count: u64,
}

impl Gathering {
    fn insert(&mut self, doc: DocId) {
        let Window(window) = Window::of(doc);
        if self.windows.len() <= window {
            self.windows.resize(window + 1, None);
        }
        self.windows[window].get_or_insert_default().insert(slot(doc));
        self.count += 1;
    }

    fn insert_postings(&mut self, index: &InvertedIndexReader, place: &TermInfo) -> io::Result<()> {
        let mut blocks = index.read_block_postings_from_terminfo(place, IndexRecordOption::Basic)?;
        while !blocks.docs().is_empty() {
            blocks.docs().iter().for_each(|&doc| self.insert(doc));
            blocks.advance();
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Gathered {
    windows: Arc<[Option<Box<Slots>>]>,
    count: u64,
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
