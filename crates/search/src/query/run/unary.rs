//! The clauses that wrap one other.

use super::matcher::{Clause, Matcher, Size, Worth};
use super::window::{Scores, Slots, Window};

/// The matches of an unscored clause, all with one score.
pub(super) struct Constant(pub(super) Clause, pub(super) f64);

impl Matcher for Constant {
    fn size(&self) -> Size {
        self.0.size()
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        self.0.next_window(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        self.0.narrow(window, docs);
    }

    fn add_scores(&self, _: Window, docs: &Slots, scores: &mut Scores) {
        docs.for_each(|slot| scores[slot] += self.1);
    }

    fn max_score(&self) -> f64 {
        self.1
    }
}

/// The documents that a clause does not match.
pub(super) struct Not {
    pub(super) clause: Clause,
    pub(super) max_doc: u32,
}

impl Matcher for Not {
    fn size(&self) -> Size {
        Size { matches: self.max_doc.into(), cost: self.clause.size().cost + u64::from(self.max_doc) }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        Some(from)
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let mut excluded = *docs;
        self.clause.narrow(window, &mut excluded);
        *docs -= &excluded;
    }
}

/// Every document, with the score of a clause where that matches.
pub(super) struct Optional {
    clause: Clause,
    max_doc: u32,
    matched: Slots,
    /// Whether the floor has risen so far that only the clause's matches can pass it.
    needed: bool,
}

impl Optional {
    pub(super) fn new(clause: Clause, max_doc: u32) -> Self {
        Self { clause, max_doc, matched: Slots::EMPTY, needed: false }
    }
}

impl Matcher for Optional {
    fn size(&self) -> Size {
        Size { matches: self.max_doc.into(), cost: self.clause.size().cost + u64::from(self.max_doc) }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        if self.needed { self.clause.next_window(from) } else { Some(from) }
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        self.matched = *docs;
        self.clause.narrow(window, &mut self.matched);
        if self.needed {
            *docs = self.matched;
        }
    }

    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        let mut matched = self.matched;
        matched &= docs;
        self.clause.add_scores(window, &matched, scores);
    }

    fn max_score(&self) -> f64 {
        self.clause.max_score()
    }

    fn tighten(&mut self, worth: Worth) {
        self.clause.tighten(worth);
    }

    fn raise_floor(&mut self, floor: f64) {
        self.needed |= floor >= 0.0;
        self.clause.raise_floor(floor);
    }
}
