//! The documents that match any of some clauses, each with the best of their scores.

use super::matcher::{Clause, Matcher, Size};
use super::window::{SIZE, Scores, Slots, Window};

/// Each clause, with what it matched in the last window.
pub(super) struct Best(Vec<(Clause, Slots)>, Size);

impl Best {
    pub(super) fn new(clauses: Vec<Clause>, max_doc: u32) -> Self {
        let size = Size::of_any(&clauses, max_doc);
        Self(clauses.into_iter().map(|clause| (clause, Slots::EMPTY)).collect(), size)
    }
}

impl Matcher for Best {
    fn size(&self) -> Size {
        self.1
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        self.0.iter_mut().filter_map(|(clause, _)| clause.next_window(from)).min()
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let candidates = std::mem::replace(docs, Slots::EMPTY);
        for (clause, matched) in &mut self.0 {
            *matched = candidates;
            clause.narrow(window, matched);
            *docs |= matched;
        }
    }

    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        let (mut own, mut best) = ([0.0; SIZE], [0.0_f64; SIZE]);
        for (clause, matched) in &self.0 {
            let mut matched = *matched;
            matched &= docs;
            clause.add_scores(window, &matched, &mut own);
            matched.for_each(|slot| best[slot] = best[slot].max(std::mem::take(&mut own[slot])));
        }
        docs.for_each(|slot| scores[slot] += best[slot]);
    }

    fn max_score(&self) -> f64 {
        self.0.iter().map(|(clause, _)| clause.max_score()).fold(0.0, f64::max)
    }

    fn raise_floor(&mut self, floor: f64) {
        self.0.iter_mut().for_each(|(clause, _)| clause.raise_floor(floor));
    }
}
