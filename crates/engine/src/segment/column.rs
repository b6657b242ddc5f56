//! The values of one field, by document.
//!
//! They are in tantivy's column format, with the least and greatest of every [`ZONE_DOCS`] documents beside them, so
//! that sorts and ranges can skip most of a segment. Where those settle little, a [`Sketch`] stands in for them,
//! and for narrow ranges a [`Ranking`].
//!
//! tantivy's `ColumnarWriter` is not used: it clears 7 MB before it takes a value, which was most of the cost of a
//! small refresh.

use std::io::{self, Write};
use std::ops::Deref;
use std::sync::Arc;

use mapping::geo::Steps;
use serde::{Deserialize, Serialize};
use tantivy::DocId;
use tantivy::columnar::column_index::{
    SerializableColumnIndex, SerializableOptionalIndex, open_column_index, serialize_column_index,
};
use tantivy::columnar::column_values::{CodecType, load_u64_based_column_values, serialize_u64_based_column_values};
use tantivy::columnar::{self, Cardinality, ColumnValues, Version};
use tantivy::directory::OwnedBytes;

use super::pack::{PackWriter, Section};
use super::ranking::{self, Ranking};
use super::sketch::{Cuts, Sketch};

pub const ZONE_DOCS: u32 = 1024;

/// A shorter column is scanned too quickly to repay a sketch.
const MIN_SKETCHED_ZONES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Zone {
    pub min: u64,
    pub max: u64,
    /// How many of its documents have a value. If none has, `min` and `max` mean nothing.
    pub docs: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ColumnEntry {
    index: Section,
    values: Section,
    zones: Vec<Zone>,
    sketches: Vec<Section>,
    ranking: Option<Section>,
    holds_points: bool,
}

/// How searches read a column.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Documents,
    /// Such a column is only bit-packed, since tantivy's other codecs decode one value at a time.
    Blocks,
    /// By block, and also to find the documents that have some values.
    Values,
    /// The same for points. Their codes sort by latitude, so the longitudes get a sketch of their own.
    Places,
}

/// Writes numbers in whichever of the codecs makes them smaller.
pub(super) fn write_numbers(numbers: &[u64], out: &mut impl Write) -> io::Result<()> {
    serialize_u64_based_column_values(&numbers, &[CodecType::Bitpacked, CodecType::BlockwiseLinear], out)
}

pub(crate) struct ColumnWriter {
    max_doc: DocId,
    /// The documents that have values, and where in `values` those of each start.
    docs: Vec<DocId>,
    starts: Vec<u32>,
    values: Vec<u64>,
    zones: Vec<Zone>,
}

impl ColumnWriter {
    pub(super) fn new(max_doc: DocId) -> Self {
        let zones = vec![Zone { min: u64::MAX, max: 0, docs: 0 }; max_doc.div_ceil(ZONE_DOCS) as usize];
        Self { max_doc, docs: Vec::new(), starts: Vec::new(), values: Vec::new(), zones }
    }

    /// Documents come in order, and so do the values of each.
    #[inline]
    pub(crate) fn push(&mut self, doc: DocId, value: u64) {
        let zone = &mut self.zones[(doc / ZONE_DOCS) as usize];
        zone.min = zone.min.min(value);
        zone.max = zone.max.max(value);
        if self.docs.last() != Some(&doc) {
            zone.docs += 1;
            self.docs.push(doc);
            self.starts.push(self.values.len() as u32);
        }
        self.values.push(value);
    }

    /// `None` if no document has a value.
    pub(super) fn finish(self, pack: &mut PackWriter, reading: Reading) -> io::Result<Option<ColumnEntry>> {
        if self.values.is_empty() {
            return Ok(None);
        }
        let index = pack.section(|pack| pack.write_all(&self.index()?))?;
        let (mut sketches, mut ranking, holds_points) = (Vec::new(), None, reading == Reading::Places);
        if matches!(reading, Reading::Values | Reading::Places)
            && let Some(cuts) = self.cuts()
        {
            let mut sketch = |cuts: &Cuts, values: &[u64]| {
                pack.section(|pack| cuts.write(self.zones.len(), self.documents(values), pack))
            };
            sketches.push(sketch(&cuts, &self.values)?);
            if holds_points {
                let longitudes = Vec::from_iter(self.values.iter().map(|&code| Steps::from_code(code).meridian()));
                sketches.push(sketch(&Cuts::of(&longitudes), &longitudes)?);
            } else if cuts.are_coarse() && self.values.len() == self.docs.len() {
                ranking = Some(pack.section(|pack| ranking::write(&self.docs, &self.values, &cuts, pack))?);
            }
        }
        let values = pack.section(|pack| match reading {
            Reading::Documents => write_numbers(&self.values, pack),
            _ => serialize_u64_based_column_values(&self.values.as_slice(), &[CodecType::Bitpacked], pack),
        })?;
        Ok(Some(ColumnEntry { index, values, zones: self.zones, sketches, ranking, holds_points }))
    }

    /// The cuts of a sketch, if one pays: many documents have a value, few have several, the values take more than a
    /// byte each, and they are in no order.
    fn cuts(&self) -> Option<Cuts> {
        let (max_doc, docs) = (self.max_doc as usize, self.docs.len());
        let is_plain = docs >= max_doc / 4 && self.values.len() - docs <= max_doc / 8;
        let is_wide = self.zones.iter().any(|zone| zone.max.saturating_sub(zone.min) > u8::MAX.into());
        let may_pay = self.zones.len() >= MIN_SKETCHED_ZONES && is_plain && is_wide;
        may_pay.then(|| Cuts::of(&self.values)).filter(|cuts| cuts.are_spanned_by(&self.zones))
    }

    /// Those that have values, each with its part of `values`, which has one number for each of the column's.
    fn documents<'a>(&self, values: &'a [u64]) -> impl Iterator<Item = (DocId, &'a [u64])> {
        self.docs.iter().zip(&self.starts).enumerate().map(|(n, (&doc, &start))| {
            let end = self.starts.get(n + 1).map_or(self.values.len(), |&end| end as usize);
            (doc, &values[start as usize..end])
        })
    }

    /// Which values belong to which document.
    fn index(&self) -> io::Result<Vec<u8>> {
        let is_multivalued = self.values.len() > self.docs.len();
        let index = if is_multivalued || self.docs.len() < self.max_doc as usize {
            let non_null_row_ids = Box::new(self.docs.as_slice());
            SerializableColumnIndex::Optional(SerializableOptionalIndex { non_null_row_ids, num_rows: self.max_doc })
        } else {
            SerializableColumnIndex::Full
        };
        let mut bytes = Vec::new();
        serialize_column_index(index, &mut bytes)?;
        // tantivy does not export the writer of this kind, which is an optional index, the starts, and its length.
        if is_multivalued {
            bytes[0] = Cardinality::Multivalued as u8;
            let optional_len = bytes.len() as u32 - 1;
            let starts = self.starts.iter().map(|&start| start.into()).chain([self.values.len() as u64]);
            write_numbers(&starts.collect::<Vec<_>>(), &mut bytes)?;
            bytes.extend(optional_len.to_le_bytes());
        }
        Ok(bytes)
    }
}

/// Numbers as their order-preserving codes, or terms as their ordinals in a [`Dictionary`](super::Dictionary).
pub struct Column {
    values: columnar::Column<u64>,
    zones: Vec<Zone>,
    /// Of the values, and of the longitudes of points.
    sketches: Vec<Sketch>,
    ranking: Option<Arc<dyn ColumnValues<DocId>>>,
    holds_points: bool,
}

impl Column {
    pub(super) fn open(file: &OwnedBytes, entry: ColumnEntry) -> io::Result<Self> {
        let index = open_column_index(file.slice(entry.index), Version::V2)?;
        Ok(Self {
            values: columnar::Column { index, values: load_u64_based_column_values(file.slice(entry.values))? },
            zones: entry.zones,
            sketches: entry.sketches.into_iter().map(|sketch| Sketch(file.slice(sketch))).collect(),
            ranking: entry.ranking.map(|docs| load_u64_based_column_values(file.slice(docs))).transpose()?,
            holds_points: entry.holds_points,
        })
    }

    /// One for every [`ZONE_DOCS`] documents.
    pub fn zones(&self) -> &[Zone] {
        &self.zones
    }

    pub fn sketch(&self) -> Option<&Sketch> {
        self.sketches.first()
    }

    /// A column with a sketch has one too, if its values are many and no document has several.
    pub fn ranking(&self) -> Option<Ranking<'_>> {
        self.ranking.as_ref().map(|docs| Ranking { column: self, docs })
    }

    /// That of each point's [`meridian`](Steps::meridian).
    pub fn sketch_of_meridians(&self) -> Option<&Sketch> {
        self.sketches.get(1)
    }

    pub(super) fn holds_points(&self) -> bool {
        self.holds_points
    }
}

impl Deref for Column {
    type Target = columnar::Column<u64>;

    fn deref(&self) -> &Self::Target {
        &self.values
    }
}
