//! The documents with any of some ids, or of many terms: those in a list, or those that fit a pattern.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use engine::{Checkpoint, SegmentView};
use mapping::{Field, FieldId, FieldKind};
use tantivy::columnar::Cardinality;
use tantivy::postings::TermInfo;

use super::column::ColumnValues;
use super::gathered::{Gathered, Gathering};
use super::matcher::Clause;
use super::node::{Leaf, Node};
use super::pattern::Pattern;
use super::postings::Term;

/// Up to this many terms are followed side by side. The documents of more are gathered beforehand.
const MAX_FOLLOWED: usize = 16;

/// Finding the postings of a term, and reading one of them, take about as long as scanning so many values of a column.
const VALUES_PER_TERM: u64 = 128;
const VALUES_PER_POSTING: u64 = 16;

/// Adding up the documents of so many terms takes about as long as counting 10,000 matches.
const MAX_COUNTED: usize = 2048;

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
    Terms(FieldId, Vec<Vec<u8>>),
    /// With the same as a test on a column, if there is one.
    Pattern(FieldId, Pattern, Option<Node>),
}

impl Documents {
    pub(in crate::query) fn with_ids(checkpoint: &Checkpoint, ids: Vec<String>) -> Node {
        Self::node(checkpoint, Wanted::Ids(ids))
    }

    pub(in crate::query) fn with_terms(checkpoint: &Checkpoint, field: &Field, terms: &[Vec<u8>]) -> Node {
        if terms.len() <= MAX_FOLLOWED {
            let found = terms.iter().filter_map(|term| Term::find(checkpoint, field, term));
            return Node::any_of(found.map(Node::leaf).collect(), 1);
        }
        let mut terms = terms.to_vec();
        terms.sort_unstable();
        terms.dedup();
        Self::node(checkpoint, Wanted::Terms(field.id, terms))
    }

    pub(in crate::query) fn with_pattern(checkpoint: &Checkpoint, field: &Field, pattern: Pattern) -> Node {
        let column = match (&field.kind, &pattern) {
            (FieldKind::Keyword { .. }, Pattern::Range(range)) => {
                Some(ColumnValues::terms(field.id, vec![range.clone()]))
            }
            _ => None,
        };
        Self::node(checkpoint, Wanted::Pattern(field.id, pattern, column))
    }

    fn node(checkpoint: &Checkpoint, wanted: Wanted) -> Node {
        if let Wanted::Terms(field, _) | Wanted::Pattern(field, ..) = wanted
            && !checkpoint.has_postings(field)
        {
            return Node::Nothing;
        }
        Node::leaf(Self {
            wanted,
            gathered: vec![OnceLock::new(); checkpoint.segments().len()],
            kept: AtomicUsize::new(0),
        })
    }

    fn gather(&self, segment: &SegmentView) -> Gathered {
        let mut gathering = Gathering::default();
        let mut insert = |field, place: &TermInfo| {
            segment.postings(field).inspect(|postings| postings.blocks(place).for_each(|doc| gathering.insert(doc)));
        };
        match &self.wanted {
            Wanted::Ids(ids) => gathering.extend(ids.iter().flat_map(|id| segment.find_all(id))),
            Wanted::Terms(field, terms) => {
                let places = terms.iter().filter_map(|term| segment.postings(*field)?.terms().get(term));
                places.for_each(|place| insert(*field, &place));
            }
            Wanted::Pattern(field, pattern, _) => pattern.for_each_term_in(segment, *field, &mut |_, place| {
                insert(*field, place);
                true
            }),
        }
        gathering.finish()
    }
}

impl Leaf for Documents {
    fn open(&self, segment: &SegmentView, number: usize) -> Option<Clause> {
        let gathered = match (self.gathered[number].get(), &self.wanted) {
            (Some(gathered), _) => gathered.clone(),
            (None, Wanted::Pattern(field, pattern, Some(column))) if !is_rare(segment, *field, pattern) => {
                return column.open(segment, number);
            }
            (None, _) => {
                let gathered = self.gather(segment);
                let windows = gathered.windows();
                if self.kept.fetch_add(windows, Ordering::Relaxed) + windows <= MAX_KEPT {
                    self.gathered[number].get_or_init(|| gathered.clone());
                }
                gathered
            }
        };
        gathered.into_clause()
    }

    /// Where no document has two values, those of a range's terms add up.
    fn count(&self, segment: &SegmentView, _: usize) -> Option<u32> {
        let Wanted::Pattern(field, pattern, Some(_)) = &self.wanted else { return None };
        if segment.column(*field).is_some_and(|column| column.get_cardinality() == Cardinality::Multivalued) {
            return None;
        }
        let (mut terms, mut docs) = (0, 0);
        pattern.for_each_term_in(segment, *field, &mut |_, place| {
            (terms, docs) = (terms + 1, docs + place.doc_freq);
            terms <= MAX_COUNTED
        });
        (terms <= MAX_COUNTED).then_some(docs)
    }
}

/// Whether the postings of a pattern's terms are quicker to read than the field's column.
fn is_rare(segment: &SegmentView, field: FieldId, pattern: &Pattern) -> bool {
    let (mut cost, scan) = (0, u64::from(segment.max_doc()));
    pattern.for_each_term_in(segment, field, &mut |_, place| {
        cost += VALUES_PER_TERM + VALUES_PER_POSTING * u64::from(place.doc_freq);
        cost < scan
    });
    cost < scan
}
