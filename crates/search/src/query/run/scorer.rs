//! Drives a query's root clause through a segment: to count, to find the best, or match by match.

use std::ops::Range;

use tantivy::{DocId, TERMINATED};

use super::bm25::Evidence;
use super::matcher::{Clause, Everything, Matcher};
use super::window::{SIZE, Scores, Slots, Window, slot};
use crate::Halt;

/// A look at the clock takes as long as a cheap window.
const WINDOWS_PER_LOOK: u32 = 8;

pub(super) struct Walk {
    root: Clause,
    max_doc: DocId,
    /// The last window that was narrowed, and its matches.
    window: Window,
    docs: Slots,
    halt: Halt,
    narrowed: u32,
}

impl Walk {
    pub(super) fn new(root: Clause, max_doc: DocId, halt: Halt) -> Self {
        Self { root, max_doc, window: Window(0), docs: Slots::EMPTY, halt, narrowed: 0 }
    }

    /// Moves to the first window from `from` on that has a match, if there is one.
    fn seek(&mut self, mut from: Window) -> bool {
        while let Some(window) = self.root.next_window(from).filter(|window| window.doc(0) < self.max_doc) {
            if self.narrowed.is_multiple_of(WINDOWS_PER_LOOK) && self.halt.is_due() {
                break;
            }
            self.narrowed += 1;
            self.window = window;
            self.docs = Slots::first(window.docs(self.max_doc).len());
            self.root.narrow(window, &mut self.docs);
            if !self.docs.is_empty() {
                return true;
            }
            from = window.next();
        }
        false
    }

    pub(super) fn count(mut self) -> u32 {
        let (mut count, mut from) = (0, Window(0));
        while self.seek(from) {
            count += self.docs.len() as u32;
            from = self.window.next();
        }
        count
    }

    pub(super) fn for_each_window<E>(
        mut self,
        visit: &mut dyn FnMut(&mut Vec<DocId>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut docs, mut from) = (Vec::with_capacity(SIZE), Window(0));
        while self.seek(from) {
            docs.clear();
            self.docs.append_to(self.window, &mut docs);
            visit(&mut docs)?;
            from = self.window.next();
        }
        Ok(())
    }

    pub(super) fn for_each_above(
        mut self,
        docs: Range<DocId>,
        mut threshold: f32,
        visit: &mut dyn FnMut(DocId, f32) -> f32,
    ) {
        let mut scores = [0.0; SIZE];
        let (mut from, mut announced) = (Window::of(docs.start), f32::NEG_INFINITY);
        self.max_doc = docs.end;
        loop {
            if threshold > announced {
                self.root.raise_floor(floor(threshold));
                announced = threshold;
            }
            if !self.seek(from) {
                return;
            }
            self.root.add_scores(self.window, &self.docs, &mut scores);
            self.docs.for_each(|slot| {
                let score = std::mem::take(&mut scores[slot]) as f32;
                if score > threshold && self.window.doc(slot) >= docs.start {
                    threshold = visit(self.window.doc(slot), score);
                }
            });
            from = self.window.next();
        }
    }

    pub(super) fn into_scorer(self) -> WalkScorer {
        let mut scorer = WalkScorer { walk: self, doc: 0, scores: None };
        scorer.enter(Window(0));
        scorer
    }
}

/// A sum up to this rounds to no more than `threshold`. It lies nearly halfway to the next `f32`, so that documents
/// which merely tie are dropped, and errors in the `f64` sums of bounds cannot drop any other.
pub(super) fn floor(threshold: f32) -> f64 {
    let (this, next) = (f64::from(threshold), f64::from(threshold.next_up()));
    if next.is_finite() { this + (next - this) * 0.499 } else { this }
}

/// Stands at one match of a segment, or at [`TERMINATED`] after the last. It only moves forward.
pub(crate) struct WalkScorer {
    walk: Walk,
    doc: DocId,
    /// Worked out for a window when the first of its scores is asked for.
    scores: Option<(Window, Box<Scores>)>,
}

impl WalkScorer {
    pub(super) fn empty() -> Self {
        Walk::new(Clause::new(Everything(0)), 0, Halt::NEVER).into_scorer()
    }

    pub(crate) fn doc(&self) -> DocId {
        self.doc
    }

    /// A guess at the number of matches.
    pub(crate) fn size_hint(&self) -> usize {
        self.walk.root.size().matches as usize
    }

    #[inline]
    pub(crate) fn advance(&mut self) -> DocId {
        if self.doc == TERMINATED { TERMINATED } else { self.step(slot(self.doc) + 1) }
    }

    /// Moves to the first match from `target` on. If it is past that already, it stays.
    pub(crate) fn seek(&mut self, target: DocId) -> DocId {
        if target >= self.walk.max_doc {
            self.doc = TERMINATED;
        } else if self.doc < target && self.walk.window < Window::of(target) {
            self.enter(Window::of(target));
        }
        if self.doc < target { self.step(slot(target)) } else { self.doc }
    }

    pub(crate) fn score(&mut self) -> f32 {
        let Walk { root, window, docs, .. } = &self.walk;
        self.scores.take_if(|(scored, _)| scored != window);
        let (_, scores) = self.scores.get_or_insert_with(|| {
            let mut scores = Box::new([0.0; SIZE]);
            root.add_scores(*window, docs, &mut scores);
            (*window, scores)
        });
        scores[slot(self.doc)] as f32
    }

    /// The score of `doc`, if it matches. Documents must be asked about in ascending order.
    pub(crate) fn score_of(&mut self, doc: DocId) -> Option<f32> {
        (self.seek(doc) == doc).then(|| self.score())
    }

    pub(super) fn evidence(&self) -> Option<Evidence> {
        self.walk.root.evidence(self.walk.window, slot(self.doc))
    }

    /// Appends the matches in `range` of the first window that has any, and returns where the rest of it starts. The
    /// ranges of all calls must ascend.
    pub(crate) fn read(&mut self, range: Range<DocId>, out: &mut Vec<DocId>) -> DocId {
        if self.seek(range.start) >= range.end {
            return range.end;
        }
        let (end, mut docs) = (range.end.min(self.walk.window.doc(SIZE)), self.walk.docs);
        docs &= &Slots::first(slot(end - 1) + 1);
        docs -= &Slots::first(slot(self.doc));
        docs.append_to(self.walk.window, out);
        end
    }

    /// Moves to the first match from the window `from` on.
    fn enter(&mut self, from: Window) -> DocId {
        let slot = if self.walk.seek(from) { self.walk.docs.next_from(0) } else { None };
        self.doc = slot.map_or(TERMINATED, |slot| self.walk.window.doc(slot));
        self.doc
    }

    /// Moves to the first match from this slot of the current window on.
    #[inline]
    fn step(&mut self, from: usize) -> DocId {
        match self.walk.docs.next_from(from) {
            Some(slot) => self.doc = self.walk.window.doc(slot),
            None => self.doc = self.enter(self.walk.window.next()),
        }
        self.doc
    }
}
