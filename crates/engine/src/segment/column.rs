//! The values of one field, by document.
//!
//! They are in tantivy's columnar format, with the least and greatest of every [`ZONE_DOCS`] documents beside
//! them, so that sorts and ranges can skip most of a segment.

use std::io;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use tantivy::DocId;
use tantivy::columnar::{self, ColumnType, ColumnarReader, ColumnarWriter};
use tantivy::directory::{FileSlice, OwnedBytes};

use super::pack::{PackWriter, Section};
use crate::{Error, Result};

pub const ZONE_DOCS: u32 = 1024;

/// The name of the one column in each columnar section.
const NAME: &str = "v";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Zone {
    pub min: u64,
    pub max: u64,
    /// How many of its documents have a value. If none has, `min` and `max` mean nothing.
    pub docs: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ColumnEntry {
    values: Section,
    zones: Vec<Zone>,
}

pub(crate) struct ColumnWriter {
    values: ColumnarWriter,
    zones: Vec<Zone>,
    max_doc: DocId,
    last: Option<DocId>,
}

impl ColumnWriter {
    pub(super) fn new(max_doc: DocId) -> Self {
        let mut values = ColumnarWriter::default();
        values.record_column_type(NAME, ColumnType::U64, false);
        let zones = vec![Zone { min: u64::MAX, max: 0, docs: 0 }; max_doc.div_ceil(ZONE_DOCS) as usize];
        Self { values, zones, max_doc, last: None }
    }

    /// Documents come in order, and so do the values of each.
    #[inline]
    pub(crate) fn push(&mut self, doc: DocId, value: u64) {
        self.values.record_numerical(doc, NAME, value);
        let zone = &mut self.zones[(doc / ZONE_DOCS) as usize];
        zone.min = zone.min.min(value);
        zone.max = zone.max.max(value);
        zone.docs += u32::from(self.last.replace(doc) != Some(doc));
    }

    /// `None` if no document has a value.
    pub(super) fn finish(mut self, pack: &mut PackWriter) -> io::Result<Option<ColumnEntry>> {
        if self.last.is_none() {
            return Ok(None);
        }
        let values = pack.section(|pack| self.values.serialize(self.max_doc, None, pack))?;
        Ok(Some(ColumnEntry { values, zones: self.zones }))
    }
}

/// Numbers as their order-preserving codes, or terms as their ordinals in a [`Dictionary`](super::Dictionary).
pub struct Column {
    values: columnar::Column<u64>,
    zones: Vec<Zone>,
}

impl Column {
    pub(super) fn open(file: &OwnedBytes, entry: ColumnEntry) -> Result<Self> {
        let reader = ColumnarReader::open(FileSlice::new(std::sync::Arc::new(file.slice(entry.values))))?;
        let values = reader.read_columns(NAME)?.first().map(|column| column.open_u64_lenient()).transpose()?.flatten();
        Ok(Self { values: values.ok_or_else(|| Error::damaged("a column is missing"))?, zones: entry.zones })
    }

    /// One for every [`ZONE_DOCS`] documents.
    pub fn zones(&self) -> &[Zone] {
        &self.zones
    }
}

impl Deref for Column {
    type Target = columnar::Column<u64>;

    fn deref(&self) -> &Self::Target {
        &self.values
    }
}
