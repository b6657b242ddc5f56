//! An order as one segment reads it.
//!
//! Each key of a document becomes a *cell*: a `u64` that is less for the document that comes first, whatever the
//! key's kind and direction. The last cell of a row is the document's address, so no two rows are equal. Terms stay
//! ordinals, and only the documents that survive a segment are turned back into values.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use engine::{Column, Dictionary, SegmentView, ZONE_DOCS};
use foldhash::HashMap;
use mapping::{FieldId, code};
use tantivy::DocId;
use tantivy::columnar::Cardinality;

use super::key::Mode;
use super::kind::Kind;
use super::order::{Key, Order, Subject};
use crate::hit::SortValue;
use crate::{Address, Cursor, Hit, Shard};

/// A document that the query matches.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub(crate) doc: DocId,
    pub(crate) score: f32,
}

pub(crate) struct Cells<'a> {
    order: &'a Order,
    pub(crate) segment: &'a SegmentView,
    /// The address of the segment's first document.
    base: Address,
    /// One for each key, and one for the address.
    readers: Vec<Reader<'a>>,
}

struct Reader<'a> {
    source: Source<'a>,
    /// All ones if the key descends.
    flip: u64,
}

enum Source<'a> {
    Constant(SortValue),
    Score,
    Address { first: u64 },
    Numbers(Numbers<'a>),
    Terms(Terms<'a>),
}

impl<'a> Cells<'a> {
    /// `rank` is the shard's place in the search, and `score` that of every match if they all have the same.
    pub(crate) fn new(
        order: &'a Order,
        shard: &Shard,
        rank: u32,
        segment: &'a SegmentView,
        score: Option<f32>,
    ) -> Self {
        let base = Address::new(rank, segment.base());
        let address = || Source::Address { first: code::from_i64(base.0 as i64) };
        let keys = order.keys.iter().map(|key| {
            let source = match (&key.subject, score) {
                (Subject::Score, Some(score)) => Source::Constant(SortValue::Number(score_code(score))),
                (Subject::Score, None) => Source::Score,
                (Subject::Doc, _) => address(),
                (Subject::Index, _) => Source::Constant(SortValue::Term(shard.index.name.as_bytes().into())),
                (Subject::Field(name), _) => {
                    Source::field(key, name, shard, segment).unwrap_or_else(|| Source::Constant(key.missing.clone()))
                }
            };
            Reader { source, flip: if key.descending { u64::MAX } else { 0 } }
        });
        Self { order, segment, base, readers: keys.chain([Reader { source: address(), flip: 0 }]).collect() }
    }

    /// Whether the documents of the segment are in order as they stand.
    pub(crate) fn follow_docs(&self) -> bool {
        let first = self.readers.iter().find(|reader| !matches!(reader.source, Source::Constant(_)));
        matches!(first, Some(Reader { source: Source::Address { .. }, flip: 0 }))
    }

    /// The first cell of a document's row.
    pub(crate) fn lead(&self, found: Match) -> u64 {
        self.readers[0].cell(found)
    }

    /// Replaces `out` with the first cell of each of `docs`, which ascend. The first key must not be the score.
    pub(crate) fn leads(&self, docs: &[DocId], out: &mut Vec<u64>) {
        let reader = &self.readers[0];
        out.clear();
        let (column, scale, offset) = match &reader.source {
            Source::Numbers(numbers) if numbers.is_plain() => (numbers.column, 1, 0),
            Source::Terms(terms) if is_full(terms.column) => (terms.column, Terms::SPACING, Terms::SPACING),
            _ => return out.extend(docs.iter().map(|&doc| reader.cell(Match { doc, score: 0.0 }))),
        };
        out.resize(docs.len(), 0);
        match *docs {
            [first, .., last] if (last - first) as usize == docs.len() - 1 => {
                column.values.get_range(first.into(), out)
            }
            _ => column.values.get_vals(docs, out),
        }
        for cell in out {
            *cell = (*cell * scale + offset) ^ reader.flip;
        }
    }

    /// A document's cells after the first, read as they are asked for.
    pub(crate) fn rest(&self, found: Match) -> impl Iterator<Item = u64> {
        self.readers[1..].iter().map(move |reader| reader.cell(found))
    }

    pub(crate) fn zones(&self) -> Range<usize> {
        0..(self.segment.max_doc() as usize).div_ceil(ZONE_DOCS as usize)
    }

    pub(crate) fn docs_of(&self, zone: usize) -> Range<DocId> {
        let start = zone as DocId * ZONE_DOCS;
        start..self.segment.max_doc().min(start + ZONE_DOCS)
    }

    /// For each cell, the least and the greatest that a document of the zone can have.
    pub(crate) fn spans(&self, zone: usize) -> impl Iterator<Item = (u64, u64)> {
        self.readers.iter().map(move |reader| {
            let (low, high) = reader.source.span(zone, self.docs_of(zone));
            if reader.flip == 0 { (low, high) } else { (!high, !low) }
        })
    }

    /// A first sort value that no document of the segment comes before, by which segments compare.
    pub(crate) fn best_lead(&self) -> SortValue {
        let reader = &self.readers[0];
        let lows = self.zones().filter_map(|zone| self.spans(zone).next()).map(|(low, _)| low);
        lows.min().map_or(SortValue::Least, |low| reader.source.value(low ^ reader.flip))
    }

    /// How two first sort values compare.
    pub(crate) fn compare_leads(&self, a: &SortValue, b: &SortValue) -> Ordering {
        self.order.keys[0].compare(a, b)
    }

    /// The row that compares with each document's as `cursor` does with its hit.
    pub(crate) fn row(&self, cursor: &Cursor) -> Vec<u64> {
        let address = SortValue::Number(code::from_i64(cursor.address.0 as i64));
        let values = cursor.values.iter().chain([&address]);
        self.readers.iter().zip(values).map(|(reader, value)| reader.source.place(value) ^ reader.flip).collect()
    }

    /// A score that every document before `row` exceeds, if the order starts with the best score.
    pub(crate) fn score_to_beat(&self, row: &[u64]) -> f32 {
        let score = code::to_f64(!row[0]) as f32;
        // By score alone, a tie goes to the earlier document, and documents are visited in order.
        if self.order.is_by_relevance() { score } else { score.next_down() }
    }

    pub(crate) fn hits(&self, matches: impl Iterator<Item = Match>) -> Vec<Hit> {
        let keys = &self.readers[..self.order.keys.len()];
        let mut terms = HashMap::default();
        let hit = |found: Match| {
            let values = keys.iter().enumerate().map(|(key, Reader { source, .. })| match source {
                Source::Terms(column) if column.field == FieldId::ID => {
                    SortValue::Term(self.segment.id(found.doc).as_bytes().into())
                }
                Source::Terms(_) => {
                    terms.entry((key, source.code(found))).or_insert_with_key(|&(_, code)| source.value(code)).clone()
                }
                _ => source.value(source.code(found)),
            });
            let address = Address(self.base.0 + u64::from(found.doc));
            Hit { cursor: Cursor { values: values.collect(), address }, score: found.score, group: None }
        };
        matches.map(hit).collect()
    }
}

impl Reader<'_> {
    #[inline]
    fn cell(&self, found: Match) -> u64 {
        self.source.code(found) ^ self.flip
    }
}

/// A *code* is a cell before its key's direction is applied.
impl<'a> Source<'a> {
    /// The code of a constant. A value below or above it is placed one less or one more.
    const CONSTANT: u64 = 1;

    /// `None` if the segment has no value. A field that was mapped after the order was resolved counts as having none
    /// if its kind does not fit.
    fn field(key: &'a Key, name: &str, shard: &Shard, segment: &'a SegmentView) -> Option<Self> {
        let field = shard.mapping.field(name)?;
        let (own, column) = (Kind::of(field)?, segment.column(field.id)?);
        if !key.kind.holds(&own) {
            return None;
        }
        Some(match key.missing {
            SortValue::Number(missing) => Self::Numbers(Numbers { key, column, missing, real: own.is_real() }),
            _ => {
                let mut terms = Terms {
                    key,
                    column,
                    segment,
                    field: field.id,
                    dictionary: segment.dictionary(field.id)?,
                    missing: 0,
                };
                terms.missing = terms.place(&key.missing);
                Self::Terms(terms)
            }
        })
    }

    #[inline]
    fn code(&self, found: Match) -> u64 {
        match self {
            Self::Constant(_) => Self::CONSTANT,
            Self::Score => score_code(found.score),
            Self::Address { first } => first + u64::from(found.doc),
            Self::Numbers(numbers) => numbers.pick(found.doc).unwrap_or(numbers.missing),
            Self::Terms(terms) => end(terms.column, found.doc, terms.key.mode).map_or(terms.missing, Terms::code),
        }
    }

    fn span(&self, zone: usize, docs: Range<DocId>) -> (u64, u64) {
        let (zone, (low, high), missing) = match self {
            Self::Constant(_) => return (Self::CONSTANT, Self::CONSTANT),
            Self::Score => return (0, u64::MAX),
            Self::Address { first } => return (first + u64::from(docs.start), first + u64::from(docs.end - 1)),
            Self::Numbers(numbers) => {
                let zone = &numbers.column.zones()[zone];
                (zone, numbers.span(zone.min, zone.max), numbers.missing)
            }
            Self::Terms(terms) => {
                let zone = &terms.column.zones()[zone];
                (zone, (Terms::code(zone.min), Terms::code(zone.max)), terms.missing)
            }
        };
        match zone.docs {
            0 => (missing, missing),
            present if present < docs.end - docs.start => (low.min(missing), high.max(missing)),
            _ => (low, high),
        }
    }

    /// The code that compares with each document's as `value` does with its value.
    fn place(&self, value: &SortValue) -> u64 {
        match (self, value) {
            (Self::Constant(constant), _) => Self::CONSTANT.wrapping_add_signed(value.cmp(constant) as i64),
            (Self::Terms(terms), _) => terms.place(value),
            (_, SortValue::Number(code)) => *code,
            (_, SortValue::Least) => 0,
            (_, SortValue::Term(_) | SortValue::Greatest) => u64::MAX,
        }
    }

    /// The way back from a document's code.
    fn value(&self, code: u64) -> SortValue {
        match self {
            Self::Constant(constant) => constant.clone(),
            Self::Terms(terms) => terms.value(code),
            _ => SortValue::Number(code),
        }
    }
}

struct Numbers<'a> {
    key: &'a Key,
    column: &'a Column,
    missing: u64,
    /// Whether the column holds real numbers. The key may, although the column does not.
    real: bool,
}

impl Numbers<'_> {
    /// Whether each document's code is the one value that the column has for it.
    fn is_plain(&self) -> bool {
        is_full(self.column) && self.real == self.key.kind.is_real()
    }

    #[inline]
    fn pick(&self, doc: DocId) -> Option<u64> {
        let mut rows = match self.key.mode {
            mode @ (Mode::Min | Mode::Max) => return end(self.column, doc, mode).map(|code| self.convert(code)),
            _ => self.column.index.value_row_ids(doc),
        };
        if rows.len() <= 1 {
            return rows.next().map(|row| self.convert(self.column.values.get_val(row)));
        }
        if self.key.mode == Mode::Median {
            let outer = (rows.end - rows.start - 1) / 2;
            rows = rows.start + outer..rows.end - outer;
        }
        let divisor = if self.key.mode == Mode::Sum { 1 } else { rows.end - rows.start };
        Some(self.quotient(rows.map(|row| self.convert(self.column.values.get_val(row))), divisor))
    }

    /// The sum of `codes` over `divisor`, rounded to the key's kind so that its printed value leads back to it.
    fn quotient(&self, codes: impl Iterator<Item = u64>, divisor: u32) -> u64 {
        if self.key.kind.is_real() {
            return self.key.kind.real_code(codes.map(code::to_f64).sum::<f64>() / f64::from(divisor));
        }
        let zero = i128::from(if matches!(self.key.kind, Kind::Unsigned) { 0 } else { code::from_i64(0) });
        let (sum, divisor) = (codes.map(|code| i128::from(code) - zero).sum::<i128>(), i128::from(divisor));
        let rounded = (2 * sum + divisor).div_euclid(2 * divisor);
        (rounded + zero).clamp(0, u64::MAX.into()) as u64
    }

    #[inline]
    fn convert(&self, code: u64) -> u64 {
        if self.key.kind.is_real() && !self.real { code::from_f64(code::to_i64(code) as f64) } else { code }
    }

    fn span(&self, min: u64, max: u64) -> (u64, u64) {
        let bounded = match self.key.mode {
            Mode::Min | Mode::Max => true,
            // Rounding can carry a mean of real numbers past the greatest of them.
            Mode::Avg | Mode::Median => !self.key.kind.is_real(),
            Mode::Sum => false,
        };
        let several = self.column.get_cardinality() == Cardinality::Multivalued;
        if bounded || !several { (self.convert(min), self.convert(max)) } else { (0, u64::MAX) }
    }
}

struct Terms<'a> {
    key: &'a Key,
    field: FieldId,
    segment: &'a SegmentView,
    column: &'a Column,
    dictionary: Dictionary<'a>,
    missing: u64,
}

impl Terms<'_> {
    /// Leaves three codes between two terms of the dictionary: for a substitute for missing values, and for other
    /// terms below and above it.
    const SPACING: u64 = 4;

    fn code(ordinal: u64) -> u64 {
        ordinal.wrapping_add(1).wrapping_mul(Self::SPACING)
    }

    fn place(&self, value: &SortValue) -> u64 {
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
        let live = || self.column.first(self.segment.find(str::from_utf8(term).ok()?)?);
        Self::code((ordinals.end - ordinals.start > 1).then(live).flatten().unwrap_or(ordinals.start))
    }

    fn value(&self, code: u64) -> SortValue {
        if code == self.missing {
            return self.key.missing.clone();
        }
        let mut term = Vec::new();
        self.dictionary.term(code / Self::SPACING - 1, &mut term);
        SortValue::Term(Arc::from(term))
    }
}

fn is_full(column: &Column) -> bool {
    column.get_cardinality() == Cardinality::Full
}

/// The least or the greatest of a document's values, which a column keeps sorted.
#[inline]
fn end(column: &Column, doc: DocId, mode: Mode) -> Option<u64> {
    let mut rows = column.index.value_row_ids(doc);
    let row = if mode == Mode::Max { rows.next_back() } else { rows.next() };
    row.map(|row| column.values.get_val(row))
}

fn score_code(score: f32) -> u64 {
    code::from_f64(score.into())
}
