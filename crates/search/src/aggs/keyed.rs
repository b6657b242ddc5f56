//! One key of a flattened field, whose terms are a stretch of the dictionary that all its keys share.

use std::ops::Range;

use engine::{Column, SegmentView};
use mapping::FlattenedKey;
use tantivy::DocId;

pub(super) struct Keyed {
    /// What the key's terms start with.
    pub(super) prefix: Vec<u8>,
    /// Their ordinals, by segment.
    ordinals: Vec<Range<u64>>,
}

impl Keyed {
    pub(super) fn new(key: &FlattenedKey, segments: &[SegmentView]) -> Self {
        let stretch = |segment: &SegmentView| {
            let terms = segment.dictionary(key.field.id)?;
            Some(terms.ords(key.prefix.as_bytes()).start..terms.ords(&key.end()).start)
        };
        let ordinals = segments.iter().map(|segment| stretch(segment).unwrap_or(0..0)).collect();
        Self { prefix: key.prefix.clone().into(), ordinals }
    }

    /// The first and last ordinal in a segment, if it has the key.
    pub(super) fn ends(&self, segment: usize) -> Option<[u64; 2]> {
        let Range { start, end } = self.ordinals[segment];
        (start < end).then(|| [start, end - 1])
    }

    /// As [`spans`](super::sparse::spans), of the key's values alone.
    pub(super) fn spans(&self, segment: usize, column: &Column, docs: &[DocId]) -> Vec<[u32; 2]> {
        let span = |rows: Range<u32>| if rows.is_empty() { [0, 0] } else { [rows.start, rows.end] };
        docs.iter().map(|&doc| span(self.rows(segment, column, doc))).collect()
    }

    /// The rows of a document that belong to the key. They are neighbours, since its values are sorted.
    pub(super) fn rows(&self, segment: usize, column: &Column, doc: DocId) -> Range<u32> {
        let (all, wanted) = (column.index.value_row_ids(doc), &self.ordinals[segment]);
        let first_from = |row: u32, least: u64| (row..all.end).find(|&row| column.values.get_val(row) >= least);
        let start = first_from(all.start, wanted.start).unwrap_or(all.end);
        start..first_from(start, wanted.end).unwrap_or(all.end)
    }
}
