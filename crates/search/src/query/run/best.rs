//! The documents that match any of some clauses, each with the best of their scores and a share of the others.

use super::matcher::{Clause, Matcher, Size, Total, Worth, share_floor};
use super::window::{SIZE, Scores, Slots, Window};

pub(super) struct Best {
    /// Each with what it matched in the last window.
    clauses: Vec<(Clause, Slots)>,
    tie_breaker: f64,
    size: Size,
}

impl Best {
    pub(super) fn new(clauses: Vec<Clause>, tie_breaker: f32, max_doc: u32) -> Self {
        let size = Size::of_any(&clauses, max_doc);
        let clauses = clauses.into_iter().map(|clause| (clause, Slots::EMPTY)).collect();
        Self { clauses, tie_breaker: tie_breaker.into(), size }
    }
}

impl Matcher for Best {
    fn size(&self) -> Size {
        self.size
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        self.clauses.iter_mut().filter_map(|(clause, _)| clause.next_window(from)).min()
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let candidates = std::mem::replace(docs, Slots::EMPTY);
        for (clause, matched) in &mut self.clauses {
            *matched = candidates;
            clause.narrow(window, matched);
            *docs |= matched;
        }
    }

    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        let (mut own, mut best) = ([0.0; SIZE], [0.0_f64; SIZE]);
        for (clause, matched) in &self.clauses {
            let mut matched = *matched;
            matched &= docs;
            clause.add_scores(window, &matched, &mut own);
            matched.for_each(|slot| {
                let own = std::mem::take(&mut own[slot]);
                scores[slot] += self.tie_breaker * best[slot].min(own);
                best[slot] = best[slot].max(own);
            });
        }
        docs.for_each(|slot| scores[slot] += best[slot]);
    }

    fn max_score(&self) -> f64 {
        let total = Total::of(self.clauses.iter().map(|(clause, _)| clause.max_score()));
        total.greatest + if self.tie_breaker > 0.0 { self.tie_breaker * total.rest } else { 0.0 }
    }

    fn tighten(&mut self, worth: Worth) {
        self.clauses.iter_mut().for_each(|(clause, _)| clause.tighten(worth));
    }

    fn raise_floor(&mut self, floor: f64) {
        let clauses = self.clauses.iter_mut().map(|(clause, _)| clause);
        if self.tie_breaker > 0.0 {
            share_floor(clauses, floor, (floor > 0.0).then(|| Worth::for_floor(floor)));
        } else {
            clauses.for_each(|clause| clause.raise_floor(floor));
        }
    }
}
