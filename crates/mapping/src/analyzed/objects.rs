//! The values of nested objects, each kept apart from those of what holds it.

use std::ops::Range;

use super::{Analyzed, Entry, Slot};
use crate::field::FieldId;
use crate::nested::Nesting;

#[derive(Debug, Default)]
pub(super) struct Objects {
    /// Each comes after those within it.
    closed: Vec<Closed>,
    slots: Vec<Slot>,
    /// The objects that are being read, the outermost first.
    open: Vec<Open>,
    begun: u64,
    /// By depth, where the document is at 0: the slots of what is open. Those that values go to are in
    /// [`Analyzed::slots`] meanwhile.
    waiting: Vec<Vec<Slot>>,
}

#[derive(Clone, Copy, Debug)]
struct Open {
    path: FieldId,
    /// Whether the document gets its values.
    reaches_root: bool,
    /// Its number among those begun.
    number: u64,
}

#[derive(Debug)]
struct Closed {
    document: usize,
    place: Place,
    slots: Range<usize>,
}

/// Where a nested object is in its mapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: FieldId,
    /// The nearest nested path around it.
    pub parent: Option<FieldId>,
}

impl Objects {
    /// Forgets those of a document that was given up.
    pub(super) fn discard(&mut self, document: usize) {
        self.closed.truncate(self.first_of(document));
        self.slots.truncate(self.closed.last().map_or(0, |last| last.slots.end));
    }

    fn first_of(&self, document: usize) -> usize {
        self.closed.partition_point(|object| object.document < document)
    }
}

impl Analyzed {
    /// The nested objects of the `n`th document, with their values. Each comes after those within it.
    pub fn objects(&self, n: usize) -> impl ExactSizeIterator<Item = (Place, impl Iterator<Item = Entry<'_>>)> {
        let objects = &self.objects;
        let closed = objects.closed[objects.first_of(n)..objects.first_of(n + 1)].iter();
        closed.map(move |object| (object.place, self.entries(&objects.slots[object.slots.clone()])))
    }

    /// Adds the nested object whose values `fill` pushes.
    pub(crate) fn add_object<E>(
        &mut self,
        nesting: Nesting,
        fill: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let (outer, parent) = (self.objects.open.len(), self.objects.open.last().copied());
        let Nesting { include_in_parent: in_parent, include_in_root: in_root, .. } = nesting;
        let through_parent = in_parent && parent.is_none_or(|parent| parent.reaches_root);
        self.objects.waiting.resize_with(self.objects.waiting.len().max(outer + 2), Vec::new);
        self.objects.begun += 1;
        let object = Open { path: nesting.id, reaches_root: in_root || through_parent, number: self.objects.begun };
        self.objects.open.push(object);
        self.switch(outer, outer + 1);
        let filled = fill(self);

        let Objects { closed, slots, open, waiting, .. } = &mut self.objects;
        if in_parent {
            waiting[outer].extend_from_slice(&self.slots);
        }
        if in_root && !through_parent {
            waiting[0].extend_from_slice(&self.slots);
        }
        let (start, place) = (slots.len(), Place { path: nesting.id, parent: parent.map(|parent| parent.path) });
        slots.append(&mut self.slots);
        closed.push(Closed { document: self.ends.len(), place, slots: start..slots.len() });
        open.pop();
        self.switch(outer + 1, outer);
        filled
    }

    /// A number that tells the object that values go to from the others of its document, which is 0.
    pub(super) fn current_object(&self) -> u64 {
        self.objects.open.last().map_or(0, |object| object.number)
    }

    /// Has `fill` push values to what is open at `depth`, where the document is at 0.
    pub(crate) fn at_depth<T>(&mut self, depth: usize, fill: impl FnOnce(&mut Self) -> T) -> T {
        let current = self.objects.open.len();
        if depth >= current {
            return fill(self);
        }
        let inner = self.objects.open.split_off(depth);
        self.switch(current, depth);
        let filled = fill(self);
        self.switch(depth, current);
        self.objects.open.extend(inner);
        filled
    }

    /// Has values go to what is open at another depth.
    fn switch(&mut self, from: usize, to: usize) {
        for depth in [from, to] {
            std::mem::swap(&mut self.slots, &mut self.objects.waiting[depth]);
        }
    }
}
