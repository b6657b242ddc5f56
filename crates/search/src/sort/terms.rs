//! A sort key's terms in one segment, as codes that sort as the terms do.

use std::sync::Arc;

use engine::{Dictionary, SegmentView};
use mapping::FieldId;
use tantivy::DocId;

use super::order::Key;
use super::values::Values;
use crate::hit::SortValue;

pub(super) struct Terms<'a> {
    key: &'a Key,
    pub(super) field: FieldId,
    segment: &'a SegmentView,
    pub(super) values: Values<'a>,
    dictionary: Dictionary<'a>,
    pub(super) missing: u64,
}

impl<'a> Terms<'a> {
    /// Leaves three codes between two terms of the dictionary: for a substitute for missing values, and for other
    /// terms below and above it.
    pub(super) const SPACING: u64 = 4;

    /// `segment` is the view that has the column of `values`.
    pub(super) fn new(key: &'a Key, field: FieldId, segment: &'a SegmentView, values: Values<'a>) -> Option<Self> {
        let terms = Self { key, field, segment, values, dictionary: segment.dictionary(field)?, missing: 0 };
        Some(Self { missing: terms.place(&key.missing), ..terms })
    }

    #[inline]
    pub(super) fn pick(&self, doc: DocId) -> u64 {
        self.values.end(doc, self.key.mode).map_or(self.missing, Self::code)
    }

    pub(super) fn code(ordinal: u64) -> u64 {
        ordinal.wrapping_add(1).wrapping_mul(Self::SPACING)
    }

    pub(super) fn place(&self, value: &SortValue) -> u64 {
        let term = match value {
            SortValue::Term(term) => term,
            SortValue::Greatest => return u64::MAX,
            SortValue::Least | SortValue::Number(_) => return 0,
        };
        let ordinals = self.dictionary.ords(term);
        if ordinals.is_empty() {
            return (Self::code(ordinals.start) - 2).wrapping_add_signed(value.cmp(&self.key.missing) as i64);
        }
        // An id has an ordinal for each version of its document, and only that of the live one is ever compared.
        let live = || self.values.column.first(self.segment.find(str::from_utf8(term).ok()?)?);
        Self::code((ordinals.end - ordinals.start > 1).then(live).flatten().unwrap_or(ordinals.start))
    }

    pub(super) fn value(&self, code: u64) -> SortValue {
        if code == self.missing {
            return self.key.missing.clone();
        }
        let mut term = Vec::new();
        self.dictionary.term(code / Self::SPACING - 1, &mut term);
        SortValue::Term(Arc::from(term))
    }
}
