//! The values that a sort key reads for a document: those of a column, in the document or in its nested objects.

use std::ops::Range;

use engine::{Column, ZONE_DOCS, Zone};
use tantivy::DocId;
use tantivy::columnar::Cardinality;

use super::key::Mode;
use super::nested::Objects;

/// A stretch of documents is read whole if one in so many is wanted, and it has no more than so many values.
const MAX_GAP: usize = 8;
const MAX_STRETCH: usize = 1 << 16;

pub(super) struct Values<'a> {
    pub(super) column: &'a Column,
    pub(super) objects: Option<Objects>,
}

impl Values<'_> {
    /// Whether each document has exactly one value, which is in the row of its own number.
    pub(super) fn is_full(&self) -> bool {
        self.objects.is_none() && self.column.get_cardinality() == Cardinality::Full
    }

    pub(super) fn may_have_several(&self) -> bool {
        self.objects.is_some() || self.column.get_cardinality() == Cardinality::Multivalued
    }

    /// Replaces `out` with the value of each of `docs`, which ascend. It must be [full](Self::is_full).
    pub(super) fn read(&self, docs: &[DocId], out: &mut Vec<u64>) {
        out.resize(docs.len(), 0);
        match *docs {
            [first, .., last] if (last - first) as usize == docs.len() - 1 => {
                self.column.values.get_range(first.into(), out)
            }
            _ => self.column.values.get_vals(docs, out),
        }
    }

    /// For documents that ascend and lie close together, with their values in nested objects: reads all from the first
    /// to the last at once. `None` for any others.
    pub(super) fn stretch(&self, docs: &[DocId]) -> Option<Stretch> {
        let objects = self.objects.as_ref().filter(|objects| objects.are_all())?;
        let all = Some(*docs.first()?..*docs.last()? + 1).filter(|all| all.len() <= docs.len() * MAX_GAP)?;
        let mut rows = objects.join.bounds(all.clone());
        if self.column.get_cardinality() != Cardinality::Full {
            rows.iter_mut().for_each(|row| *row = self.column.index.docid_range_to_rowids(*row..*row).start);
        }
        let mut values = vec![0; Some((rows[all.len()] - rows[0]) as usize).filter(|&count| count <= MAX_STRETCH)?];
        self.column.values.get_range(rows[0].into(), &mut values);
        Some(Stretch { first: all.start, rows, values })
    }

    /// The least or the greatest of a document's values, which a column keeps sorted.
    #[inline]
    pub(super) fn end(&self, doc: DocId, mode: Mode) -> Option<u64> {
        let end = |mut rows: Range<u32>| {
            let row = if mode == Mode::Max { rows.next_back() } else { rows.next() };
            row.map(|row| self.column.values.get_val(row))
        };
        match &self.objects {
            None => end(self.column.index.value_row_ids(doc)),
            Some(objects) if mode == Mode::Max => self.rows(objects, doc).filter_map(end).max(),
            Some(objects) => self.rows(objects, doc).filter_map(end).min(),
        }
    }

    #[inline]
    pub(super) fn for_each(&self, doc: DocId, visit: impl FnMut(u64)) {
        let value = |row| self.column.values.get_val(row);
        match &self.objects {
            None => self.column.index.value_row_ids(doc).map(value).for_each(visit),
            Some(objects) => self.rows(objects, doc).flatten().map(value).for_each(visit),
        }
    }

    #[inline]
    fn rows(&self, objects: &Objects, doc: DocId) -> impl Iterator<Item = Range<u32>> {
        let rows = objects.of(doc).map(|object| self.column.index.value_row_ids(object));
        rows.filter(|rows| !rows.is_empty()).take(objects.limit)
    }

    /// Bounds on the values of a zone's documents, if they have any, and whether each of them is sure to have one.
    pub(super) fn span(&self, zone: usize, docs: Range<DocId>) -> (Option<(u64, u64)>, bool) {
        let ends = |zone: &Zone| (zone.docs > 0).then_some((zone.min, zone.max));
        let Some(objects) = &self.objects else {
            let zone = &self.column.zones()[zone];
            return (ends(zone), zone.docs as usize == docs.len());
        };
        let inner = objects.join.inner(docs);
        let zones = &self.column.zones()[(inner.start / ZONE_DOCS) as usize..inner.end.div_ceil(ZONE_DOCS) as usize];
        (zones.iter().filter_map(ends).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))), false)
    }
}

/// The values of some neighbouring documents.
pub(super) struct Stretch {
    first: DocId,
    /// The first row of each document, and the first after them all.
    rows: Vec<u32>,
    pub(super) values: Vec<u64>,
}

impl Stretch {
    #[inline]
    pub(super) fn of(&mut self, doc: DocId) -> &mut [u64] {
        let row = |doc: DocId| (self.rows[(doc - self.first) as usize] - self.rows[0]) as usize;
        let rows = row(doc)..row(doc + 1);
        &mut self.values[rows]
    }
}
