//! The documents of a checkpoint up to a position, for a search that ends early.

use engine::SegmentView;
use tantivy::DocId;

use super::matcher::{Clause, Matcher, Size};
use super::node::Leaf;
use super::window::{Slots, Window};

/// Those before this position.
pub(super) struct Before(pub(super) u64);

impl Leaf for Before {
    fn open(&self, segment: &SegmentView, _: usize) -> Option<Clause> {
        let end = self.0.saturating_sub(segment.base()).min(segment.max_doc().into());
        (end > 0).then(|| Clause::new(First(end as DocId)))
    }
}

/// So many documents of a segment.
struct First(DocId);

impl Matcher for First {
    fn size(&self) -> Size {
        Size { matches: self.0.into(), cost: 0 }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        (from.doc(0) < self.0).then_some(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        *docs &= &Slots::first(window.docs(self.0).len());
    }
}
