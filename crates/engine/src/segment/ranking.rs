//! The documents of a column in the order of their values.
//!
//! A [`Sketch`](super::Sketch) still costs a narrow range a pass over the segment. Here two binary searches count its
//! matches, and they lie side by side.

use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use tantivy::DocId;
use tantivy::columnar::ColumnValues;
use tantivy::columnar::column_values::{CodecType, serialize_u64_based_column_values};

use super::sketch::Cuts;
use super::{Column, partition_point};
use crate::groups::Groups;

/// Writes `docs`, each of which has the one value at its place in `values`.
pub(super) fn write(docs: &[DocId], values: &[u64], cuts: &Cuts, out: &mut impl Write) -> io::Result<()> {
    // Sorting bin by bin stays in the cache, and needs no second copy of the values.
    let bins = Vec::from_iter(values.iter().map(|&value| cuts.bin(value)));
    let mut rows = Groups::new(1 << u8::BITS, bins.iter().map(|&bin| bin.into()).zip(0u32..));
    let mut sorted = Vec::new();
    for bin in 0..1 << u8::BITS {
        let rows = rows.get_mut(bin);
        sorted.clear();
        sorted.extend(rows.iter().map(|&row| (values[row as usize], docs[row as usize])));
        sorted.sort_unstable_by_key(|&(value, _)| value);
        rows.iter_mut().zip(&sorted).for_each(|(row, &(_, doc))| *row = doc);
    }
    serialize_u64_based_column_values(&rows.items(), &[CodecType::Bitpacked], out)
}

#[derive(Clone, Copy)]
pub struct Ranking<'a> {
    pub(super) column: &'a Column,
    pub(super) docs: &'a Arc<dyn ColumnValues<DocId>>,
}

impl Ranking<'_> {
    /// The ranks of the documents whose value is in `values`.
    pub fn ranks(&self, values: RangeInclusive<u64>) -> Range<u32> {
        let (count, value) = (self.docs.num_vals(), |rank| self.column.first(self.doc(rank)).unwrap_or_default());
        let start = partition_point(0..count, |rank| value(rank) < *values.start());
        // Its first steps are those of the other search, whose values are now in the cache.
        start..partition_point(0..count, |rank| rank < start || value(rank) <= *values.end())
    }

    #[inline]
    pub fn doc(&self, rank: u32) -> DocId {
        self.docs.get_val(rank)
    }
}
