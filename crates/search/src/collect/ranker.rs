//! The first few hits of each of many sets of documents, in one pass over a shard.

use tantivy::DocId;

use super::top::{Candidate, compare};
use crate::sort::{Cells, Match};
use crate::top_hits::Shortlist;
use crate::{Error, Found, Hit, Shard};

pub(crate) struct Ranker<'a> {
    shortlist: &'a Shortlist,
    /// How many hits it keeps of each set.
    pub(crate) depth: usize,
    /// Of each segment.
    cells: Vec<Cells<'a>>,
    /// The segment of the last document, and the sets that have candidates in it.
    segment: usize,
    unsettled: Vec<u32>,
    sets: Vec<Set>,
}

#[derive(Default)]
struct Set {
    total: u64,
    max_score: f32,
    /// The first hits of the earlier segments.
    hits: Vec<Hit>,
    /// The first of the current segment, in order.
    candidates: Vec<Candidate>,
}

impl<'a> Ranker<'a> {
    /// `rank` is the shard's place in the search.
    pub(crate) fn new(shortlist: &'a Shortlist, shard: &Shard<'a>, rank: u32) -> Result<Self, Error> {
        let (limit, depth) = (shard.index.settings.max_inner_result_window(), shortlist.depth());
        if depth > limit as usize {
            return Err(Error::IllegalArgument(format!(
                "Inner result window is too large, from + size must be less than or equal to: [{limit}] but was \
                 [{depth}]. This limit can be set by changing the [index.max_inner_result_window] setting of [{}].",
                shard.index.name
            )));
        }
        let segments = shard.checkpoint.segments().iter();
        let cells = segments.map(|segment| Cells::new(&shortlist.listing.order, shard, rank, segment, None));
        let cells = cells.collect::<Result<_, _>>()?;
        Ok(Self { shortlist, depth, cells, segment: 0, unsettled: Vec::new(), sets: Vec::new() })
    }

    /// Adds a live document to a set. Sets are numbered from 0, and documents come segment by segment.
    #[inline]
    pub(crate) fn offer(&mut self, segment: usize, doc: DocId, score: f32, number: u32) {
        if segment != self.segment {
            for number in std::mem::take(&mut self.unsettled) {
                let hits = self.hits(&self.sets[number as usize]);
                let set = &mut self.sets[number as usize];
                set.hits = hits;
                set.candidates.clear();
            }
            self.segment = segment;
        }
        if self.sets.len() <= number as usize {
            self.sets.resize_with(number as usize + 1, Set::default);
        }
        let (cells, set, depth) = (&self.cells[segment], &mut self.sets[number as usize], self.depth);
        set.total += 1;
        set.max_score = set.max_score.max(score);

        let found = Match { doc, score };
        let candidate = Candidate { lead: cells.lead(found), found };
        let is_before = |other: &Candidate| compare(cells, other, &candidate).is_lt();
        if set.candidates.len() == depth && set.candidates.last().is_none_or(is_before) {
            return;
        }
        if set.candidates.is_empty() {
            self.unsettled.push(number);
        }
        set.candidates.truncate(depth - 1);
        set.candidates.insert(set.candidates.partition_point(is_before), candidate);
    }

    /// The hits of a set, with its size.
    pub(crate) fn found(&self, number: u32) -> Found {
        let Some(set) = self.sets.get(number as usize).filter(|set| set.total > 0) else { return Found::default() };
        let max_score = (self.shortlist.listing.shows_max_score && self.shortlist.size > 0).then_some(set.max_score);
        Found { hits: self.hits(set), total: set.total, max_score, ..Found::default() }
    }

    fn hits(&self, set: &Set) -> Vec<Hit> {
        let mut found = Found { hits: set.hits.clone(), ..Found::default() };
        let newer = self.cells[self.segment].hits(set.candidates.iter().map(|candidate| candidate.found));
        found.add_hits(newer, &self.shortlist.listing.order, self.depth);
        found.hits
    }
}
