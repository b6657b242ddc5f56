//! A window of documents, and sets of them.

use std::ops::{BitAndAssign, BitOrAssign, Range, SubAssign};

use engine::{Bins, Column, Sketch, ZONE_DOCS, ZoneSet};
use tantivy::DocId;
use tantivy::columnar::ColumnIndex;

/// The documents in a window.
pub(super) const SIZE: usize = ZONE_DOCS as usize;

const WORDS: usize = SIZE / 64;

/// A window's number in its segment, which is also its zone's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Window(pub(super) usize);

impl Window {
    #[inline]
    pub(super) fn of(doc: DocId) -> Self {
        Self(doc as usize / SIZE)
    }

    pub(super) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    #[inline]
    pub(super) fn doc(self, slot: usize) -> DocId {
        (self.0 * SIZE + slot) as DocId
    }

    /// Its documents, in a segment of `max_doc`.
    pub(super) fn docs(self, max_doc: DocId) -> Range<DocId> {
        self.doc(0)..self.doc(SIZE).min(max_doc)
    }
}

/// A document's place in its window.
#[inline]
pub(super) fn slot(doc: DocId) -> usize {
    doc as usize % SIZE
}

/// Scores by slot. They add up in `f64`, so that the order of the clauses does not show in an `f32`.
pub(super) type Scores = [f64; SIZE];

/// Some documents of a window, by slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Slots(ZoneSet);

impl Slots {
    pub(super) const EMPTY: Self = Self([0; WORDS]);

    /// The documents that may have a value in the ranges of `bins`, and those of them that are sure to.
    #[inline]
    pub(super) fn sifted(window: Window, sketch: &Sketch, bins: &[Bins]) -> (Self, Self) {
        let (mut maybe, mut sure) = (Self::EMPTY, Self::EMPTY);
        for (met, covered) in bins.iter().map(|bins| sketch.sift(window.0, bins)) {
            maybe |= &Self(met);
            sure |= &Self(covered);
        }
        (maybe, sure)
    }

    /// Keeps the documents that are `sure`, and of the others that `may` match, those that `check` leaves.
    #[inline]
    pub(super) fn settle(&mut self, (mut may, sure): (Self, Self), check: impl FnOnce(&mut Self)) {
        may &= self;
        may -= &sure;
        *self &= &sure;
        if !may.is_empty() {
            check(&mut may);
            *self |= &may;
        }
    }

    /// The first `count` slots.
    pub(super) fn first(count: usize) -> Self {
        if count >= SIZE {
            return Self([u64::MAX; WORDS]);
        }
        Self(std::array::from_fn(|word| !u64::MAX.unbounded_shl(count.saturating_sub(word * 64) as u32)))
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub(super) fn insert(&mut self, slot: usize) {
        self.0[slot / 64] |= 1 << (slot % 64);
    }

    /// Inserts documents of this window, which ascend.
    #[inline]
    pub(super) fn insert_sorted(&mut self, docs: &[DocId]) {
        let Some(&first) = docs.first() else { return };
        // Carrying the word along spares each document the wait for the last one's store.
        let mut at = slot(first) / 64;
        let mut word = self.0[at];
        for slot in docs.iter().map(|&doc| slot(doc)) {
            word = std::hint::select_unpredictable(slot / 64 == at, word, 0) | 1 << (slot % 64);
            at = slot / 64;
            self.0[at] = word;
        }
    }

    /// The first slot in the set that is not below `from`.
    #[inline]
    pub(super) fn next_from(&self, from: usize) -> Option<usize> {
        let mut at = from / 64;
        let mut word = self.0.get(at)? & u64::MAX << (from % 64);
        while word == 0 {
            at += 1;
            word = *self.0.get(at)?;
        }
        Some(at * 64 + word.trailing_zeros() as usize)
    }

    /// Fills `out` with the documents from the slot `from` on, and returns how many it took.
    #[inline]
    pub(super) fn list(&self, window: Window, from: usize, out: &mut [DocId]) -> usize {
        let (mut filled, mut mask) = (0, u64::MAX << (from % 64));
        for at in from / 64..WORDS {
            let mut word = self.0[at] & std::mem::replace(&mut mask, u64::MAX);
            while word != 0 {
                let Some(doc) = out.get_mut(filled) else { return filled };
                *doc = window.doc(at * 64 + word.trailing_zeros() as usize);
                filled += 1;
                word &= word - 1;
            }
        }
        filled
    }

    #[inline]
    pub(super) fn append_to(&self, window: Window, out: &mut Vec<DocId>) {
        let (before, count) = (out.len(), self.len());
        if count == SIZE {
            return out.extend(window.doc(0)..window.doc(SIZE));
        }
        out.resize(before + count, 0);
        self.list(window, 0, &mut out[before..]);
    }

    #[inline]
    pub(super) fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (at, mut word) in self.0.iter().copied().enumerate() {
            while word != 0 {
                visit(at * 64 + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }

    /// Asks about each slot in ascending order.
    #[inline]
    pub(super) fn retain(&mut self, mut keep: impl FnMut(usize) -> bool) {
        for (at, word) in self.0.iter_mut().enumerate() {
            let mut rest = std::mem::take(word);
            while rest != 0 {
                let bit = rest.trailing_zeros();
                *word |= u64::from(keep(at * 64 + bit as usize)) << bit;
                rest &= rest - 1;
            }
        }
    }

    /// Keeps the documents with a value in `column` that is wanted.
    #[inline]
    pub(super) fn retain_by_value(&mut self, window: Window, column: &Column, is_wanted: impl Fn(u64) -> bool) {
        if !matches!(column.index, ColumnIndex::Full) {
            return self.retain(|slot| column.values_for_doc(window.doc(slot)).any(&is_wanted));
        }
        // Values that are fetched together miss the cache together.
        let (mut docs, mut values, mut from) = ([0; 64], [0; 64], 0);
        while let count @ 1.. = self.list(window, from, &mut docs) {
            column.values.get_vals(&docs[..count], &mut values[..count]);
            for (slot, &value) in docs[..count].iter().map(|&doc| slot(doc)).zip(&values) {
                self.0[slot / 64] ^= u64::from(!is_wanted(value)) << (slot % 64);
            }
            from = if count < docs.len() { SIZE } else { slot(docs[count - 1]) + 1 };
        }
    }
}

impl BitAndAssign<&Self> for Slots {
    #[inline]
    fn bitand_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
    }
}

impl BitOrAssign<&Self> for Slots {
    #[inline]
    fn bitor_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }
}

impl SubAssign<&Self> for Slots {
    #[inline]
    fn sub_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
    }
}
