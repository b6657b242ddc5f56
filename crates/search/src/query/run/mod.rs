//! Evaluates a bound query on a segment, a window of 1,024 documents at a time.
//!
//! Each clause narrows a bit set of candidates, the cheapest clause first, so a range or a phrase looks only at the
//! documents that the others leave. A window is also a column's zone, which a range mostly takes or skips whole. Once
//! only scores above a threshold matter, each clause is told the least that it must add, and drops what cannot
//! (MaxScore, over tantivy's block maxima).
//!
//! The postings, positions, columns and BM25 are tantivy's; its scorers are not used. They add scores in an order that
//! depends on the threshold, and paging needs a document to score the same every time. They also prune wrongly under
//! per-field statistics, stop pruning beside a filter, and get slop wrong.

mod adjust;
mod before;
mod best;
mod bm25;
mod column;
mod conjunction;
mod disjunction;
mod documents;
mod edits;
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
mod window;

use std::sync::Arc;

use engine::{Checkpoint, SegmentView};
use tantivy::query::{EmptyScorer, Explanation, Scorer, Weight};
use tantivy::{DocId, DocSet, SegmentReader, TantivyError};

pub(super) use self::adjust::{Adjustment, BoostMode, Factor, Faults, Function, ScoreMode};
pub(super) use self::bm25::{Bm25, Evidence, Formula, field_stats};
pub(super) use self::column::{ColumnValues, TermRange};
pub(super) use self::disjunction::Quota;
pub(super) use self::documents::{Documents, HasText};
pub(crate) use self::edits::Neighbours;
pub(super) use self::join::{JoinMode, Parents};
pub(crate) use self::lexicon::CACHE as LEXICONS;
pub(super) use self::node::Node;
pub(super) use self::pairs::Pairs;
pub(crate) use self::pattern::{Pattern, Utf8};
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

    /// The query for tantivy's interfaces, to be driven with a segment's reader.
    pub fn weight(&self) -> &dyn Weight {
        self
    }

    /// Whether every document is known to match.
    pub fn matches_all(&self) -> bool {
        self.root.matches_all()
    }

    /// The score of every match, if it is known to be the same for all.
    pub fn constant_score(&self) -> Option<f32> {
        self.root.constant_score().map(|score| score as f32)
    }

    /// False if a zone of the segment is known to have no match, without reading any of it.
    pub fn may_match(&self, segment: &SegmentView, zone: usize) -> bool {
        self.root.may_match(segment, zone)
    }

    /// The number of matches in the segment with this number, if it is known without finding them.
    pub fn known_count(&self, number: usize) -> Option<u32> {
        self.root.known_count(number)
    }

    /// `None` if nothing in the segment matches.
    pub(crate) fn matches(&self, segment: &SegmentView) -> Result<Option<WalkScorer>, Error> {
        Ok(self.walk(segment.reader())?.map(|walk| walk.into_scorer(1.0)))
    }

    /// Visits the matches a zone at a time, in order.
    pub(crate) fn for_each_zone(
        &self,
        segment: &SegmentView,
        visit: &mut dyn FnMut(&mut Vec<DocId>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.walk(segment.reader())?.map_or(Ok(()), |walk| walk.for_each_window(visit))
    }

    /// Visits the matches that score above a threshold, in order. `visit` returns the threshold from then on, which
    /// must never fall. A document's score does not depend on the threshold.
    pub fn for_each_above(
        &self,
        segment: &SegmentView,
        threshold: f32,
        visit: &mut dyn FnMut(DocId, f32) -> f32,
    ) -> Result<(), Error> {
        self.for_each_pruning(threshold, segment.reader(), visit)?;
        self.check()
    }

    fn segment(&self, reader: &SegmentReader) -> tantivy::Result<(usize, &SegmentView)> {
        let mut segments = self.checkpoint.segments().iter().enumerate();
        let found = segments.find(|(_, segment)| segment.reader().segment_id() == reader.segment_id());
        found.ok_or_else(|| TantivyError::InvalidArgument("the segment is not in the query's checkpoint".to_owned()))
    }

    fn walk(&self, reader: &SegmentReader) -> tantivy::Result<Option<Walk>> {
        let (number, segment) = self.segment(reader)?;
        self.root.walk(segment, number, &self.halt)
    }
}

impl Weight for Prepared {
    fn scorer(&self, reader: &SegmentReader, boost: f32) -> tantivy::Result<Box<dyn Scorer>> {
        Ok(match self.walk(reader)? {
            Some(walk) => Box::new(walk.into_scorer(boost)),
            None => Box::new(EmptyScorer),
        })
    }

    fn explain(&self, reader: &SegmentReader, doc: DocId) -> tantivy::Result<Explanation> {
        let mut scorer = self.scorer(reader, 1.0)?;
        if scorer.seek(doc) != doc {
            return Err(TantivyError::InvalidArgument(format!("document {doc} does not match")));
        }
        Ok(Explanation::new("sum of the clauses that match", scorer.score()))
    }

    fn count(&self, reader: &SegmentReader) -> tantivy::Result<u32> {
        match self.known_count(self.segment(reader)?.0) {
            Some(count) => Ok(count),
            None => Ok(self.walk(reader)?.map_or(0, Walk::count)),
        }
    }

    fn for_each_pruning(
        &self,
        threshold: f32,
        reader: &SegmentReader,
        visit: &mut dyn FnMut(DocId, f32) -> f32,
    ) -> tantivy::Result<()> {
        if let Some(walk) = self.walk(reader)? {
            walk.for_each_above(threshold, visit);
        }
        Ok(())
    }
}
