//! The documents with nested objects that match a query, scored by those objects.
//!
//! The query runs in the objects' own space. A window of documents has one range of objects, which meets a few of
//! their windows, and the last of those may reach into the next window of documents.

use std::sync::Arc;

use engine::{Checkpoint, Join, SegmentView};
use serde::{Deserialize, Serialize};
use tantivy::DocId;

use super::matcher::{Clause, Matcher, Size};
use super::node::{Leaf, Node};
use super::window::{SIZE, Scores, Slots, Window, slot};

/// Up to this many candidates in a window, only their own objects are tried.
const FEW: usize = SIZE / 16;

/// What a document makes of the scores of its objects.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::query) enum JoinMode {
    None,
    Avg,
    Sum,
    Max,
    Min,
}

pub(in crate::query) struct Parents {
    inner: Node,
    objects: Arc<Checkpoint>,
    mode: JoinMode,
}

impl Parents {
    /// `inner` is compiled for `objects`, and unscored if `mode` is none.
    pub(in crate::query) fn of(inner: Node, objects: &Arc<Checkpoint>, mode: JoinMode) -> Node {
        let node = |inner, mode| Node::leaf(Self { inner, objects: Arc::clone(objects), mode });
        match inner.constant_score() {
            _ if matches!(inner, Node::Nothing) || objects.segments().is_empty() => Node::Nothing,
            Some(score) if score == 0.0 || mode != JoinMode::Sum => {
                Node::constant(node(inner, JoinMode::None), score as f32)
            }
            _ => node(inner, mode),
        }
    }
}

impl Leaf for Parents {
    fn open(&self, segment: &SegmentView, number: usize) -> Option<Clause> {
        let objects = &self.objects.segments()[number];
        let join = segment.join(segment.path(), objects.path())?;
        self.inner.open(objects, number).map(|inner| {
            Clause::new(Joined {
                inner,
                join,
                mode: self.mode,
                max_doc: segment.max_doc(),
                max_object: objects.max_doc(),
                held: None,
                objects: Vec::new(),
                parents: Vec::new(),
                scores: Box::new([[0.0; SIZE]; 2]),
                counts: Box::new([0; SIZE]),
            })
        })
    }

    fn scores(&self) -> bool {
        self.mode != JoinMode::None
    }
}

struct Joined {
    inner: Clause,
    join: Join,
    mode: JoinMode,
    max_doc: DocId,
    max_object: DocId,
    /// The last window of objects that was narrowed. Its matches that are yet to be taken are `objects`, with `parents`.
    held: Option<Window>,
    objects: Vec<DocId>,
    parents: Vec<DocId>,
    /// By slot: those of the held objects, and those of the documents.
    scores: Box<[Scores; 2]>,
    /// By slot, how many objects of each document match.
    counts: Box<[u32; SIZE]>,
}

impl Joined {
    /// The first window of objects from this object on that is not yet narrowed, and may have a match.
    fn next_objects(&mut self, from: DocId) -> Option<Window> {
        let from = Window::of(from).max(self.held.map_or(Window(0), Window::next));
        self.inner.next_window(from).filter(|window| window.doc(0) < self.max_object)
    }

    /// Finds the matches among `candidates`, and holds them.
    fn hold(&mut self, window: Window, mut candidates: Slots) {
        self.inner.narrow(window, &mut candidates);
        self.held = Some(window);
        self.objects.clear();
        candidates.for_each(|slot| self.objects.push(window.doc(slot)));
        self.objects.clone_into(&mut self.parents);
        self.join.lift(&mut self.parents);
        if self.mode != JoinMode::None {
            candidates.for_each(|slot| self.scores[0][slot] = 0.0);
            self.inner.add_scores(window, &candidates, &mut self.scores[0]);
        }
    }

    /// Adds the held objects of the documents in `window` to `found` and to the scores.
    fn take(&mut self, window: Window, found: &mut Slots) {
        let [first, end] = [0, SIZE].map(|slot| self.parents.partition_point(|&parent| parent < window.doc(slot)));
        let mut theirs = Slots::EMPTY;
        theirs.insert_sorted(&self.parents[first..end]);
        *found |= &theirs;
        if self.mode != JoinMode::None {
            let [of_objects, of_documents] = &mut *self.scores;
            for (&object, &parent) in self.objects[first..end].iter().zip(&self.parents[first..end]) {
                let (score, so_far) = (f64::from(of_objects[slot(object)] as f32), &mut of_documents[slot(parent)]);
                self.counts[slot(parent)] += 1;
                *so_far = match self.mode {
                    _ if self.counts[slot(parent)] == 1 => score,
                    JoinMode::Max => so_far.max(score),
                    JoinMode::Min => so_far.min(score),
                    _ => *so_far + score,
                };
            }
        }
    }
}

impl Matcher for Joined {
    fn size(&self) -> Size {
        let Size { matches, cost } = self.inner.size();
        Size { matches: matches.min(self.max_doc.into()), cost: cost + 2 * matches }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        let first = Some(from.doc(0)).filter(|&first| first < self.max_doc)?;
        if let Some(&parent) = self.parents.get(self.parents.partition_point(|&parent| parent < first)) {
            return Some(Window::of(parent));
        }
        let object = Some(self.join.inner(first..first).start).filter(|&object| object < self.max_object)?;
        let next = self.next_objects(object)?;
        Some(Window::of(self.join.outer(next.doc(0).max(object))))
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let (all, mut found) = (self.join.inner(window.docs(self.max_doc)), Slots::EMPTY);
        let mut ranges = Vec::new();
        if docs.len() <= FEW {
            docs.for_each(|slot| ranges.push(self.join.inner(window.doc(slot)..window.doc(slot) + 1)));
            // A window of objects is narrowed once, so it must be for the later documents as well.
            ranges.push(all.end..self.max_object);
        } else {
            ranges.push(all.start..self.max_object);
        }
        if self.mode != JoinMode::None {
            self.counts.fill(0);
        }
        self.take(window, &mut found);
        while let Some(objects) = self.next_objects(all.start).filter(|objects| objects.doc(0) < all.end) {
            let mut candidates = Slots::EMPTY;
            for range in ranges.iter().filter(|range| range.start < objects.doc(SIZE) && range.end > objects.doc(0)) {
                let [before, mut within] =
                    [range.start, range.end].map(|end| Slots::first(end.saturating_sub(objects.doc(0)) as usize));
                within -= &before;
                candidates |= &within;
            }
            self.hold(objects, candidates);
            self.take(window, &mut found);
        }
        *docs &= &found;
    }

    fn add_scores(&self, _: Window, docs: &Slots, scores: &mut Scores) {
        match self.mode {
            JoinMode::None => {}
            JoinMode::Avg => docs.for_each(|slot| scores[slot] += self.scores[1][slot] / f64::from(self.counts[slot])),
            _ => docs.for_each(|slot| scores[slot] += self.scores[1][slot]),
        }
    }

    fn max_score(&self) -> f64 {
        if self.mode == JoinMode::None { 0.0 } else { f64::INFINITY }
    }
}
