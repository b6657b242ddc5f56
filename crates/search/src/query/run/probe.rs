//! Asks a query about single documents, as explanations and named queries do.

use std::sync::Arc;

use engine::Checkpoint;
use tantivy::DocId;

use super::bm25::Evidence;
use super::node::Node;
use super::scorer::{Walk, WalkScorer};
use crate::Halt;

/// If it is asked in the order of the documents, all answers together cost at most one pass.
pub(in crate::query) struct Probe {
    node: Node,
    checkpoint: Arc<Checkpoint>,
    /// The last segment and document asked about.
    last: Option<(usize, DocId)>,
    scorer: Option<WalkScorer>,
}

impl Probe {
    pub(in crate::query) fn new(node: Node, checkpoint: &Arc<Checkpoint>) -> Self {
        Self { node, checkpoint: Arc::clone(checkpoint), last: None, scorer: None }
    }

    /// The score of a document in the segment with this number, if it matches.
    pub(in crate::query) fn score(&mut self, number: usize, doc: DocId) -> Option<f32> {
        if self.last.replace((number, doc)).is_none_or(|last| last.0 != number || last.1 > doc) {
            let walk = self.node.walk(&self.checkpoint.segments()[number], number, &Halt::NEVER);
            self.scorer = walk.map(Walk::into_scorer);
        }
        self.scorer.as_mut()?.score_of(doc)
    }

    /// For the document that was just found to match.
    pub(in crate::query) fn evidence(&self) -> Option<Evidence> {
        self.scorer.as_ref()?.evidence()
    }
}
