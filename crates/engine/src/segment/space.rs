//! The columns and postings of a segment's documents, or of its nested objects of one path.
//!
//! Each is a *space* that counts from zero. So nested objects cost their documents no numbers, and whatever reads a
//! space need not know which one it has.

use std::collections::BTreeMap;
use std::sync::Arc;

use mapping::FieldId;
use serde::{Deserialize, Serialize};
use tantivy::DocId;
use tantivy::directory::OwnedBytes;

use super::column::ColumnEntry;
use super::postings::InvertedEntry;
use super::{Column, Inverted};
use crate::Result;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SpaceEntry {
    pub(super) columns: Vec<(FieldId, ColumnEntry)>,
    pub(super) postings: Vec<InvertedEntry>,
}

/// It has only the fields that got a value.
#[derive(Default)]
pub(crate) struct Space {
    pub(crate) max_doc: DocId,
    pub(crate) columns: BTreeMap<FieldId, Column>,
    pub(crate) postings: BTreeMap<FieldId, Inverted>,
}

impl Space {
    pub(super) fn open(file: &OwnedBytes, max_doc: DocId, entry: SpaceEntry) -> Result<Arc<Self>> {
        let columns = entry.columns.into_iter().map(|(field, entry)| Ok((field, Column::open(file, entry)?)));
        let postings = entry.postings.into_iter().map(|entry| (entry.field, Inverted::open(file, entry)));
        Ok(Arc::new(Self { max_doc, columns: columns.collect::<Result<_>>()?, postings: postings.collect() }))
    }

    pub(crate) fn first(&self, field: FieldId, doc: DocId) -> Option<u64> {
        self.columns.get(&field)?.first(doc)
    }
}
