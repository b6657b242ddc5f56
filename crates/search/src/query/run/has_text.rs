//! The documents with a value in a text field, even one without tokens: those whose norm is not 0.

use engine::{Checkpoint, SegmentView};
use mapping::FieldId;
use tantivy::fieldnorm::FieldNormReader;

use super::matcher::{Clause, Everything, Matcher, Size};
use super::node::{Leaf, Node};
use super::window::{Slots, Window};

pub(in crate::query) struct HasText(FieldId);

impl HasText {
    pub(in crate::query) fn node(checkpoint: &Checkpoint, field: FieldId) -> Node {
        if checkpoint.has_postings(field) { Node::leaf(Self(field)) } else { Node::Nothing }
    }
}

impl Leaf for HasText {
    fn open(&self, segment: &SegmentView, _: usize) -> Option<Clause> {
        let (with_terms, max_doc) = (segment.term_stats(self.0).docs, segment.max_doc());
        if with_terms == u64::from(max_doc) {
            return Some(Clause::new(Everything(max_doc)));
        }
        let size = Size { matches: with_terms.max(1), cost: max_doc.into() };
        segment.norms(self.0).map(|norms| Clause::new(Norms { norms: norms.clone(), size }))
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
