//! What every clause can do on a segment, and how clauses share a floor under their scores.

use super::bm25::Evidence;
use super::window::{Scores, Slots, Window};

/// A clause at work on one segment. It only moves forward, and narrows each window at most once.
pub(super) trait Matcher: Send {
    fn size(&self) -> Size;

    /// The first window from `from` on that may have a match.
    fn next_window(&mut self, from: Window) -> Option<Window>;

    /// Removes the documents that do not match.
    fn narrow(&mut self, window: Window, docs: &mut Slots);

    /// Adds the scores of `docs`, which are among those that the last narrowing left.
    fn add_scores(&self, _window: Window, _docs: &Slots, _scores: &mut Scores) {}

    /// What BM25 made the score of a document from, if it is a clause that scores so. It is one that narrowing left.
    fn evidence(&self, _window: Window, _slot: usize) -> Option<Evidence> {
        None
    }

    /// No match that is yet to come scores more. It may be infinite.
    fn max_score(&self) -> f64 {
        0.0
    }

    /// Brings [`max_score`](Self::max_score) closer to the truth, where that is worth the work.
    fn tighten(&mut self, _worth: Worth) {}

    /// From now on, a document that scores no more than `floor` may be dropped, or be scored too low.
    fn raise_floor(&mut self, _floor: f64) {}
}

/// Guesses about a clause, in documents.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) matches: u64,
    /// The work of finding them all without help, where a posting is 1.
    pub(super) cost: u64,
}

impl Size {
    /// Of the documents that match any of `clauses`.
    pub(super) fn of_any(clauses: &[Clause], max_doc: u32) -> Self {
        let matches = clauses.iter().map(|clause| clause.size().matches).sum::<u64>().min(max_doc.into());
        Self { matches, cost: clauses.iter().map(|clause| clause.size().cost).sum() }
    }
}

/// Which terms repay a pass over their postings with a tighter bound.
#[derive(Clone, Copy)]
pub(super) struct Worth {
    pub(super) max_postings: u64,
    pub(super) min_score: f64,
}

impl Worth {
    /// For clauses whose sum must pass `floor`. A term that can add only a little of that is not worth a pass.
    pub(super) fn for_floor(floor: f64) -> Self {
        Self { max_postings: u64::MAX, min_score: floor / 4.0 }
    }
}

/// A matcher, with a note of how far ahead it is, so that it is not asked about the windows before that.
pub(in crate::query) struct Clause {
    matcher: Box<dyn Matcher>,
    /// No window before this one has a match. `None` if no window at all has.
    ahead: Option<Window>,
}

impl Clause {
    pub(super) fn new(matcher: impl Matcher + 'static) -> Self {
        Self { matcher: Box::new(matcher), ahead: Some(Window(0)) }
    }
}

impl Matcher for Clause {
    fn size(&self) -> Size {
        self.matcher.size()
    }

    #[inline]
    fn next_window(&mut self, from: Window) -> Option<Window> {
        if self.ahead? <= from {
            self.ahead = self.matcher.next_window(from);
        }
        self.ahead
    }

    #[inline]
    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        if self.ahead.is_some_and(|ahead| ahead <= window) && !docs.is_empty() {
            self.matcher.narrow(window, docs);
        } else {
            *docs = Slots::EMPTY;
        }
    }

    #[inline]
    fn add_scores(&self, window: Window, docs: &Slots, scores: &mut Scores) {
        if !docs.is_empty() {
            self.matcher.add_scores(window, docs, scores);
        }
    }

    fn evidence(&self, window: Window, slot: usize) -> Option<Evidence> {
        self.matcher.evidence(window, slot)
    }

    fn max_score(&self) -> f64 {
        if self.ahead.is_some() { self.matcher.max_score() } else { 0.0 }
    }

    fn tighten(&mut self, worth: Worth) {
        self.matcher.tighten(worth);
    }

    fn raise_floor(&mut self, floor: f64) {
        if self.max_score() > floor {
            self.matcher.raise_floor(floor);
        }
        // Raising the floor may have tightened the bound.
        if self.max_score() <= floor {
            self.ahead = None;
        }
    }
}

/// Gives clauses whose scores add up their floors: what is left of `floor` if all the others score their most.
pub(super) fn share_floor<'a>(clauses: impl IntoIterator<Item = &'a mut Clause>, floor: f64, worth: Option<Worth>) {
    let mut clauses: Vec<_> = clauses.into_iter().collect();
    // A clause that scores alone bounds itself as it goes.
    if let Some(worth) = worth
        && clauses.iter().filter(|clause| clause.max_score() > 0.0).count() > 1
    {
        clauses.iter_mut().for_each(|clause| clause.tighten(worth));
    }
    let total = Total::of(clauses.iter().map(|clause| clause.max_score()));
    for clause in clauses {
        clause.raise_floor(floor - total.without(clause.max_score()));
    }
}

/// A sum of bounds. The greatest is kept apart, since it may be infinite or swallow the others.
pub(super) struct Total {
    pub(super) greatest: f64,
    pub(super) rest: f64,
}

impl Total {
    pub(super) fn of(bounds: impl Iterator<Item = f64>) -> Self {
        bounds.fold(Self { greatest: 0.0, rest: 0.0 }, |total, bound| Self {
            greatest: total.greatest.max(bound),
            rest: total.rest + total.greatest.min(bound),
        })
    }

    /// The sum of all but one of the bounds.
    pub(super) fn without(&self, bound: f64) -> f64 {
        if bound == self.greatest { self.rest } else { self.greatest + (self.rest - bound) }
    }
}

/// Every document of a segment of this size.
pub(super) struct Everything(pub(super) u32);

impl Matcher for Everything {
    fn size(&self) -> Size {
        Size { matches: self.0.into(), cost: 0 }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        Some(from)
    }

    fn narrow(&mut self, _: Window, _: &mut Slots) {}
}
