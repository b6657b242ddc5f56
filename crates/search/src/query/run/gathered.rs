//! Documents that were found beforehand, in any order, as a clause.

use std::sync::Arc;

use tantivy::DocId;

use super::matcher::{Clause, Matcher, Size};
use super::window::{Slots, Window, slot};

#[derive(Default)]
pub(super) struct Gathering {
    /// For each window, the place of its set, if it has one.
    windows: Vec<Option<u32>>,
    sets: Vec<Slots>,
    /// It counts a document as often as it was inserted.
    count: u64,
}

impl Gathering {
    #[inline]
    pub(super) fn insert(&mut self, doc: DocId) {
        let Window(window) = Window::of(doc);
        if self.windows.len() <= window {
            self.windows.resize(window + 1, None);
        }
        let set = *self.windows[window].get_or_insert_with(|| {
            self.sets.push(Slots::EMPTY);
            self.sets.len() as u32 - 1
        });
        self.sets[set as usize].insert(slot(doc));
        self.count += 1;
    }

    pub(super) fn extend(&mut self, docs: impl Iterator<Item = DocId>) {
        docs.for_each(|doc| self.insert(doc));
    }

    pub(super) fn finish(self) -> Gathered {
        Gathered(Arc::new(self))
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub(super) struct Gathered(Arc<Gathering>);

impl Gathered {
    /// How many it spans.
    pub(super) fn windows(&self) -> usize {
        self.0.windows.len()
    }

    pub(super) fn into_clause(self) -> Option<Clause> {
        (self.0.count > 0).then(|| Clause::new(self))
    }
}

impl Matcher for Gathered {
    fn size(&self) -> Size {
        Size { matches: self.0.count.min(Window(self.windows()).doc(0).into()), cost: 0 }
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        self.0.windows.get(from.0..)?.iter().position(Option::is_some).map(|skipped| Window(from.0 + skipped))
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let set = self.0.windows.get(window.0).copied().flatten();
        *docs &= set.map_or(&Slots::EMPTY, |set| &self.0.sets[set as usize]);
    }
}
