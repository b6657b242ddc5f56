//! The first hits of one segment, between two places in the order.

use std::cmp::Ordering;
use std::iter;

use foldhash::HashMap;

use crate::Cursor;
use crate::collapse::{GroupCode, Groups};
use crate::sort::{Cells, Match};

/// Beyond this many spare candidates, memory counts for more than time.
const AMPLE_SLACK: usize = 1 << 16;

/// Gathers up to twice as many candidates as it wants, then keeps the better half, which costs less than a heap.
pub(super) struct Top<'a> {
    pub(super) cells: &'a Cells<'a>,
    pub(super) wanted: usize,
    /// The row that a candidate must come after.
    after: Option<Vec<u64>>,
    /// The row that a candidate must come before. It only ever moves forward in the order.
    bar: Option<Vec<u64>>,
    /// The first cells of those two rows, which settle most documents.
    pub(super) leads: (u64, u64),
    candidates: Vec<Candidate>,
    /// Whether the bar is one of the candidates.
    full: bool,
    /// How many candidates have come since the bar was set, and how many there may be before it must be set again.
    fresh: usize,
    capacity: usize,
    /// If only the first of each group counts: the groups, and where each has its candidate.
    heads: Option<(Groups<'a>, HashMap<GroupCode, usize>)>,
    /// How many matches it has been shown.
    pub(super) offered: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) lead: u64,
    pub(super) found: Match,
}

impl<'a> Top<'a> {
    /// `wanted` is at least 1.
    pub(super) fn new(cells: &'a Cells<'a>, wanted: usize, after: Option<&Cursor>, bar: Option<&Cursor>) -> Self {
        let (after, bar) = (after.map(|after| cells.row(after)), bar.map(|bar| cells.row(bar)));
        let leads = (after.as_ref().map_or(0, |row| row[0]), bar.as_ref().map_or(u64::MAX, |row| row[0]));
        let capacity = wanted + wanted.min(AMPLE_SLACK.max(wanted / 4));
        let candidates = Vec::with_capacity(capacity.min(cells.segment.max_doc() as usize));
        Self { cells, wanted, after, bar, leads, candidates, full: false, fresh: 0, capacity, heads: None, offered: 0 }
    }

    /// Keeps only the first hit of each group, if there are `groups`.
    pub(super) fn collapsing(self, groups: Option<Groups<'a>>) -> Self {
        Self { heads: groups.map(|groups| (groups, HashMap::default())), ..self }
    }

    #[inline]
    pub(super) fn offer(&mut self, lead: u64, found: Match) {
        self.offered += 1;
        if (self.leads.0..=self.leads.1).contains(&lead) {
            self.consider(Candidate { lead, found });
        }
    }

    fn consider(&mut self, candidate: Candidate) {
        if !(self.is_after_cursor(self.row(candidate)) && self.is_before_bar(self.row(candidate))) {
            return;
        }
        let end = self.candidates.len();
        let place = match &mut self.heads {
            Some((groups, places)) => *places.entry(groups.code(candidate.found.doc)).or_insert(end),
            None => end,
        };
        match self.candidates.get_mut(place) {
            Some(head) if compare(self.cells, head, &candidate).is_lt() => return,
            Some(head) => *head = candidate,
            None => self.candidates.push(candidate),
        }
        self.fresh += 1;
        if self.candidates.len() >= self.capacity {
            self.cut();
        }
    }

    /// Brings the bar up to date, unless too little has changed for that to be worth its cost.
    pub(super) fn tighten(&mut self) {
        if self.candidates.len() >= self.wanted && (!self.full || self.fresh > self.wanted / 4) {
            self.cut();
        }
    }

    fn cut(&mut self) {
        let cells = self.cells;
        let (_, &mut last, _) = self.candidates.select_nth_unstable_by(self.wanted - 1, |a, b| compare(cells, a, b));
        self.candidates.truncate(self.wanted);
        self.bar = Some(self.row(last).collect());
        self.leads.1 = last.lead;
        (self.full, self.fresh) = (true, 0);
        if let Some((groups, places)) = &mut self.heads {
            places.clear();
            places.extend(self.candidates.iter().map(|candidate| groups.code(candidate.found.doc)).zip(0..));
        }
    }

    pub(super) fn row_of(&self, found: Match) -> impl Iterator<Item = u64> + use<'a> {
        self.row(Candidate { lead: self.cells.lead(found), found })
    }

    fn row(&self, candidate: Candidate) -> impl Iterator<Item = u64> + use<'a> {
        iter::once(candidate.lead).chain(self.cells.rest(candidate.found))
    }

    pub(super) fn is_after_cursor(&self, row: impl Iterator<Item = u64>) -> bool {
        self.after.as_ref().is_none_or(|after| row.gt(after.iter().copied()))
    }

    pub(super) fn is_before_bar(&self, row: impl Iterator<Item = u64>) -> bool {
        self.bar.as_ref().is_none_or(|bar| row.lt(bar.iter().copied()))
    }

    /// Whether a document of the zone could still be among the first.
    pub(super) fn wants(&self, zone: usize) -> bool {
        self.is_before_bar(self.cells.spans(zone).map(|(low, _)| low))
            && self.is_after_cursor(self.cells.spans(zone).map(|(_, high)| high))
    }

    /// A score that every candidate exceeds, if the order starts with the best score.
    pub(super) fn score_to_beat(&self) -> f32 {
        self.bar.as_ref().map_or(f32::NEG_INFINITY, |bar| self.cells.score_to_beat(bar))
    }

    /// Every `stride`-th, in order.
    pub(super) fn into_matches(mut self, stride: usize) -> Vec<Match> {
        if self.candidates.len() > self.wanted {
            self.cut();
        }
        self.candidates.sort_unstable_by(|a, b| compare(self.cells, a, b));
        self.candidates.iter().skip(stride - 1).step_by(stride).map(|candidate| candidate.found).collect()
    }
}

#[inline]
pub(super) fn compare(cells: &Cells, a: &Candidate, b: &Candidate) -> Ordering {
    a.lead.cmp(&b.lead).then_with(|| cells.rest(a.found).cmp(cells.rest(b.found)))
}
