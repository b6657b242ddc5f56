//! Evaluates a bound query on a segment, a window of 1,024 documents at a time.
//!
//! Each clause narrows a bit set of candidates, the cheapest clause first, so a range or a phrase looks only at the
//! documents that the others leave. A window is also a column's zone, which a range mostly takes or skips whole. Once
//! only scores above a threshold matter, each clause is told the least that it must add, and drops what cannot
//! (MaxScore, over the best document of each block of postings).
//!
//! tantivy's scorers are not used. They add scores in an order that depends on the threshold, and paging needs a
//! document to score the same every time. They also prune wrongly under per-field statistics, stop pruning beside a
//! filter, and get slop wrong.

mod accepted;
mod adjust;
mod before;
mod best;
mod bm25;
mod column;
mod conjunction;
mod disjunction;
mod documents;
mod edits;
mod gathered;
mod has_text;
mod join;
mod lexicon;
mod matcher;
mod node;
mod pairs;
mod pattern;
mod phrase;
mod points;
mod positions;
mod postings;
mod probe;
mod scorer;
mod slice;
mod summed;
mod unary;
mod window;

use std::ops::Range;
use std::sync::Arc;

use engine::{Checkpoint, SegmentView};
use tantivy::DocId;

pub(crate) use self::accepted::Accepted;
pub(super) use self::adjust::{Adjustment, BoostMode, Factor, Faults, Function, ScoreMode};
pub(super) use self::bm25::{Bm25, Evidence, Formula, field_stats};
pub(super) use self::column::{ColumnValues, TermRange};
pub(super) use self::disjunction::Quota;
pub(super) use self::documents::Documents;
pub(crate) use self::edits::Neighbours;
pub(super) use self::has_text::HasText;
pub(super) use self::join::{JoinMode, Parents};
pub(crate) use self::lexicon::CACHE as LEXICONS;
pub(super) use self::node::Node;
pub(super) use self::pairs::Pairs;
pub(crate) use self::pattern::Pattern;
pub(super) use self::phrase::{Choice, Phrase};
pub(super) use self::points::Points;
pub(super) use self::positions::Word;
pub(super) use self::postings::Term;
pub(super) use self::probe::Probe;
use self::scorer::Walk;
pub(crate) use self::scorer::WalkScorer;
pub(super) use self::summed::Summed;
use crate::{Error, Halt, Shard, Slice};

/// A query that is ready to run on the segments of one checkpoint. It knows nothing of deletes.
pub struct Prepared {
    root: Node,
    checkpoint: Arc<Checkpoint>,
    halt: Halt,
    faults: Faults,
}

impl Prepared {
    pub(super) fn new(root: Node, shard: &Shard, faults: Faults) -> Self {
        Self { root, checkpoint: Arc::clone(shard.checkpoint), halt: shard.halt.without_deadline(), faults }
    }

    /// Keeps only the matches that score at least `min_score`.
    pub(crate) fn at_least(self, min_score: f32) -> Self {
        let adjustment = Adjustment { min_score: Some(min_score), ..Adjustment::default() };
        Self { root: adjustment.of(self.root, Vec::new(), true, &self.faults), ..self }
    }

    /// Fails if a function could not score one of the matches so far.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.faults.get().map_or(Ok(()), |fault| Err(Error::IllegalArgument(fault.clone())))
    }

    /// Keeps only the matches that belong to `slice`.
    pub(crate) fn sliced(self, slice: &Slice, mapping: &mapping::Mapping) -> Result<Self, Error> {
        Ok(Self { root: Node::all_of(vec![self.root, Node::leaf(slice::Cut::new(slice, mapping)?)]), ..self })
    }

    /// Keeps only the matches that come before this position in the checkpoint.
    pub(crate) fn before(self, position: u64) -> Self {
        Self { root: Node::all_of(vec![self.root, Node::leaf(before::Before(position))]), ..self }
    }

    /// Finds no more matches after the deadline. What was found is incomplete if the query [is late](Self::is_late).
    pub(crate) fn until(self, halt: &Halt) -> Self {
        Self { halt: halt.clone(), ..self }
    }

    pub(crate) fn is_late(&self) -> bool {
        self.halt.is_due()
    }

    /// Whether every document is known to match.
    pub fn matches_all(&self) -> bool {
        self.root.matches_all()
    }

    /// The score of every match, if it is known to be the same for all.
    pub(crate) fn constant_score(&self) -> Option<f32> {
        self.root.constant_score().map(|score| score as f32)
    }

    /// False if a zone of the segment is known to have no match, without reading any of it.
    pub(crate) fn may_match(&self, segment: &SegmentView, zone: usize) -> bool {
        self.root.may_match(segment, zone)
    }

    /// The number of matches in a segment, if it is known without finding them.
    pub(crate) fn known_count(&self, segment: &SegmentView) -> Option<u32> {
        self.root.known_count(segment, self.number(segment))
    }

    /// How many matches a segment is known to have at least, without finding them.
    pub(crate) fn least_count(&self, segment: &SegmentView) -> u32 {
        self.root.least_count(segment, self.number(segment))
    }

    pub(crate) fn count(&self, segment: &SegmentView) -> u32 {
        self.known_count(segment).unwrap_or_else(|| self.walk(segment).map_or(0, Walk::count))
    }

    /// `None` if nothing in the segment matches.
    pub(crate) fn matches(&self, segment: &SegmentView) -> Option<WalkScorer> {
        self.walk(segment).map(Walk::into_scorer)
    }

    pub(crate) fn scorer(&self, segment: &SegmentView) -> WalkScorer {
        self.matches(segment).unwrap_or_else(WalkScorer::empty)
    }

    /// Visits the matches a zone at a time, in order.
    pub(crate) fn for_each_zone(
        &self,
        segment: &SegmentView,
        visit: &mut dyn FnMut(&mut Vec<DocId>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.walk(segment).map_or(Ok(()), |walk| walk.for_each_window(visit))
    }

    /// Visits the matches that score above a threshold, in order. `visit` returns the threshold from then on, which
    /// must never fall. A document's score does not depend on the threshold.
    pub(crate) fn for_each_above(
        &self,
        segment: &SegmentView,
        threshold: f32,
        visit: &mut dyn FnMut(DocId, f32) -> f32,
    ) -> Result<(), Error> {
        self.for_each_above_in(segment, 0..segment.max_doc(), threshold, visit)
    }

    /// The same, among some of the segment's documents.
    pub(crate) fn for_each_above_in(
        &self,
        segment: &SegmentView,
        docs: Range<DocId>,
        threshold: f32,
        visit: &mut dyn FnMut(DocId, f32) -> f32,
    ) -> Result<(), Error> {
        if let Some(walk) = self.walk(segment) {
            walk.for_each_above(docs, threshold, visit);
        }
        self.check()
    }

    fn number(&self, segment: &SegmentView) -> usize {
        let number = self.checkpoint.segments().iter().position(|own| own.file() == segment.file());
        number.expect("the segment is of the query's checkpoint")
    }

    fn walk(&self, segment: &SegmentView) -> Option<Walk> {
        let number = self.number(segment);
        self.root.walk(&self.checkpoint.segments()[number], number, &self.halt)
    }
}
