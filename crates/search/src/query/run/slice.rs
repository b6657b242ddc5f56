//! One of several disjoint shares of the documents, so that scrolls can read an index side by side.
//!
//! A document's share follows from its id alone. The scrolls each have their own snapshot, and a position would not
//! mean the same in all of them.

use engine::SegmentView;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::matcher::{Clause, Matcher, Size};
use super::node::Leaf;
use super::window::{Slots, Window};
use crate::Slice;

/// Not that of routing, so that every shard is shared out evenly.
const SEED: u64 = 1;

/// What hashing an id costs, in postings.
const COST: u64 = 16;

impl Leaf for Slice {
    fn open(&self, segment: &SegmentView, _: usize) -> tantivy::Result<Option<Clause>> {
        Ok(Some(Clause::new(Share { slice: *self, segment: segment.clone() })))
    }
}

struct Share {
    slice: Slice,
    segment: SegmentView,
}

impl Matcher for Share {
    fn size(&self) -> Size {
        let docs = u64::from(self.segment.max_doc());
        Size { matches: docs.div_ceil(self.slice.max.into()), cost: docs * COST }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        (from.doc(0) < self.segment.max_doc()).then_some(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let hash = |slot| xxh3_64_with_seed(self.segment.id(window.doc(slot)).as_bytes(), SEED);
        docs.retain(|slot| hash(slot) % u64::from(self.slice.max) == u64::from(self.slice.id));
    }
}
