//! Of the documents with a fitting first value and a fitting last one, those in which both are of one range.

use std::ops::RangeInclusive;

use engine::SegmentView;
use mapping::{FieldId, range};
use tantivy::columnar::Cardinality;

use super::matcher::{Clause, Everything, Matcher, Size};
use super::node::Leaf;
use super::window::{Slots, Window};

/// Reading a term takes about as long as reading this many postings.
const TERM_COST: u64 = 64;

#[derive(Clone)]
pub(in crate::query) struct Pairs {
    /// Of a range type.
    pub(in crate::query) field: FieldId,
    /// Where the first and the last value must lie.
    pub(in crate::query) places: [RangeInclusive<u128>; 2],
}

impl Leaf for Pairs {
    fn open(&self, segment: &SegmentView, _: usize) -> Option<Clause> {
        segment.column(self.field).map(|column| match column.get_cardinality() {
            Cardinality::Multivalued => Clause::new(Check(self.clone(), segment.clone())),
            _ => Clause::new(Everything(segment.max_doc())),
        })
    }
}

struct Check(Pairs, SegmentView);

impl Matcher for Check {
    fn size(&self) -> Size {
        let docs = u64::from(self.1.max_doc());
        Size { matches: docs, cost: TERM_COST * docs }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        Some(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let Self(Pairs { field, places }, segment) = self;
        let Some((column, terms)) = segment.column(*field).zip(segment.dictionary(*field)) else { return };
        let mut term = Vec::new();
        docs.retain(|slot| {
            let mut rows = column.index.value_row_ids(window.doc(slot));
            rows.len() == 1
                || rows.any(|row| {
                    terms.term(column.values.get_val(row), &mut term);
                    places.iter().zip(range::ends_of(&term)).all(|(place, end)| place.contains(&end))
                })
        });
    }
}
