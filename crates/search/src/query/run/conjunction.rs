//! The documents that match every one of some clauses.

use super::matcher::{Clause, Matcher, Size, Worth, share_floor};
use super::window::{Scores, Slots, Window};

/// A pass over the heads of a term's postings pays only if it has at most this many for each candidate.
const POSTINGS_PER_CANDIDATE: u64 = 64;

pub(super) struct Conjunction {
    /// The cheapest first.
    clauses: Vec<Clause>,
    size: Size,
    tightened: bool,
}

impl Conjunction {
    pub(super) fn new(mut clauses: Vec<Clause>) -> Self {
        clauses.sort_by_key(|clause| clause.size().cost);
        let matches = clauses.iter().map(|clause| clause.size().matches).min().unwrap_or(0);
        let cost = clauses.iter().map(|clause| clause.size().cost).sum();
        Self { clauses, size: Size { matches, cost }, tightened: false }
    }

    fn within_reach(&self, worth: Worth) -> Worth {
        Worth { max_postings: worth.max_postings.min(self.size.matches * POSTINGS_PER_CANDIDATE), ..worth }
    }
}

/// The first window from `from` on in which every one of `matchers` may have a match.
pub(super) fn common_window(matchers: &mut [impl Matcher], mut from: Window) -> Option<Window> {
    let (mut at, mut agreed) = (0, 0);
    while agreed < matchers.len() {
        let next = matchers[at].next_window(from)?;
        agreed = if next == from { agreed + 1 } else { 1 };
        from = next;
        at = if at + 1 == matchers.len() { 0 } else { at + 1 };
    }
    Some(from)
}

impl Matcher for Conjunction {
    fn size(&self) -> Size {
        self.size
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        common_window(&mut self.clauses, from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        self.clauses.iter_mut().for_each(|clause| clause.narrow(window, docs));
    }

    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        self.clauses.iter().for_each(|clause| clause.add_scores(window, docs, scores));
    }

    fn max_score(&self) -> f64 {
        self.clauses.iter().map(Clause::max_score).sum()
    }

    fn tighten(&mut self, worth: Worth) {
        let worth = self.within_reach(worth);
        self.tightened = true;
        self.clauses.iter_mut().for_each(|clause| clause.tighten(worth));
    }

    fn raise_floor(&mut self, floor: f64) {
        let worth = (floor > 0.0 && !self.tightened).then(|| self.within_reach(Worth::for_floor(floor)));
        self.tightened |= worth.is_some();
        share_floor(&mut self.clauses, floor, worth);
    }
}
