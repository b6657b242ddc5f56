//! The group of each document of a segment.

use engine::{Column, Dictionary, SegmentView};
use mapping::Field;
use tantivy::DocId;

use crate::Error;
use crate::hit::SortValue;

/// A group within one segment: its value in the column, or `None` for the documents that have none.
pub(crate) type GroupCode = Option<u64>;

#[derive(Clone, Copy)]
pub(crate) struct Groups<'a> {
    field: &'a Field,
    column: Option<&'a Column>,
    dictionary: Option<Dictionary<'a>>,
}

impl<'a> Groups<'a> {
    pub(super) fn new(field: &'a Field, segment: &'a SegmentView) -> Self {
        let column = segment.column(field.id).filter(|_| field.constant().is_none());
        Self { field, column, dictionary: segment.dictionary(field.id) }
    }

    #[inline]
    pub(crate) fn code(&self, doc: DocId) -> GroupCode {
        self.column?.first(doc)
    }

    /// The group of a document, as every segment knows it.
    pub(crate) fn value(&self, doc: DocId) -> Result<SortValue, Error> {
        if self.column.is_some_and(|column| column.index.value_row_ids(doc).len() > 1) {
            let name = &self.field.name;
            return Err(Error::IllegalArgument(format!("cannot collapse on [{name}]: a document has several values")));
        }
        Ok(match (self.code(doc), self.dictionary) {
            (None, _) => self.without_code(),
            (Some(number), None) => SortValue::Number(number),
            (Some(ordinal), Some(dictionary)) => {
                let mut term = Vec::new();
                dictionary.term(ordinal, &mut term);
                SortValue::Term(term.into())
            }
        })
    }

    /// The group of the documents that have nothing in the column.
    fn without_code(&self) -> SortValue {
        self.field.constant().map_or(SortValue::Least, |value| SortValue::Term(value.as_bytes().into()))
    }

    /// The way back from a value. `None` if the segment is known not to have it.
    pub(super) fn code_of(&self, value: &SortValue) -> Option<GroupCode> {
        match value {
            _ if *value == self.without_code() => Some(None),
            SortValue::Least | SortValue::Greatest => None,
            SortValue::Number(number) => Some(Some(*number)),
            SortValue::Term(term) => self.dictionary?.ords(term).next().map(Some),
        }
    }
}
