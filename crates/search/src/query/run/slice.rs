//! One of several disjoint shares of the documents, so that scrolls can read an index side by side.
//!
//! A document's share follows from its id, or from the value of a field. The scrolls each have their own snapshot, and
//! a position would not mean the same in all of them.

use engine::SegmentView;
use mapping::{FieldId, FieldKind, Mapping};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::matcher::{Clause, Matcher, Size};
use super::node::Leaf;
use super::window::{Slots, Window};
use crate::{Error, Slice};

/// Not that of routing, so that every shard is shared out evenly.
const SEED: u64 = 1;

/// What hashing an id costs, in postings.
const COST: u64 = 16;

/// A [`Slice`] of one index.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    id: u32,
    max: u32,
    field: Option<FieldId>,
}

impl Cut {
    pub(super) fn new(slice: &Slice, mapping: &Mapping) -> Result<Self, Error> {
        let column = |name: &str| {
            let field = mapping.field(name).filter(|field| {
                field.doc_values
                    && matches!(field.kind, FieldKind::Number(_) | FieldKind::Date(_) | FieldKind::DateNanos(_))
            });
            let unfit = || format!("cannot slice by [{name}]: it must be a number or a date with doc values");
            field.map(|field| field.id).ok_or_else(|| Error::IllegalArgument(unfit()))
        };
        Ok(Self { id: slice.id, max: slice.max, field: slice.field.as_deref().map(column).transpose()? })
    }
}

impl Leaf for Cut {
    fn open(&self, segment: &SegmentView, _: usize) -> Option<Clause> {
        Some(Clause::new(Share { cut: *self, segment: segment.clone() }))
    }
}

struct Share {
    cut: Cut,
    segment: SegmentView,
}

impl Matcher for Share {
    fn size(&self) -> Size {
        let docs = u64::from(self.segment.max_doc());
        Size { matches: docs.div_ceil(self.cut.max.into()), cost: docs * COST }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        (from.doc(0) < self.segment.max_doc()).then_some(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let column = self.cut.field.and_then(|field| self.segment.column(field));
        let hash = |doc| match column.and_then(|column| column.first(doc)) {
            Some(value) => xxh3_64_with_seed(&value.to_le_bytes(), SEED),
            None => xxh3_64_with_seed(self.segment.id(doc).as_bytes(), SEED),
        };
        docs.retain(|slot| hash(window.doc(slot)) % u64::from(self.cut.max) == u64::from(self.cut.id));
    }
}
