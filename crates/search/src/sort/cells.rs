//! An order as one segment reads it.
//!
//! Each key of a document becomes a *cell*: a `u64` that is less for the document that comes first, whatever the
//! key's kind and direction. The last cell of a row is the document's address, so no two rows are equal. Terms stay
//! ordinals, and only the documents that survive a segment are turned back into values.

use std::cmp::Ordering;
use std::ops::Range;

use engine::{SegmentView, ZONE_DOCS};
use foldhash::HashMap;
use mapping::{FieldId, FieldKind, code};
use tantivy::DocId;

use super::distance::Distances;
use super::kind::Kind;
use super::nested::Objects;
use super::numbers::{Numbers, Several};
use super::order::{Key, Order, Subject};
use super::terms::Terms;
use super::values::Values;
use crate::hit::SortValue;
use crate::{Address, Cursor, Error, Hit, Shard};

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
    Distances(Distances<'a>),
}

impl<'a> Cells<'a> {
    /// `rank` is the shard's place in the search, and `score` that of every match if they all have the same.
    pub(crate) fn new(
        order: &'a Order,
        shard: &Shard<'a>,
        rank: u32,
        segment: &'a SegmentView,
        score: Option<f32>,
    ) -> Result<Self, Error> {
        let base = Address::new(rank, segment.base());
        let address = || Source::Address { first: code::from_i64(base.0 as i64) };
        let keys = order.keys.iter().map(|key| {
            let missing = || Source::Constant(key.missing.clone());
            let source = match (&key.subject, score) {
                (Subject::Score, Some(score)) => Source::Constant(SortValue::Number(score_code(score))),
                (Subject::Score, None) => Source::Score,
                (Subject::Doc, _) => address(),
                (Subject::Index, _) => Source::Constant(SortValue::Term(shard.index.name.as_bytes().into())),
                (Subject::SeqNo, _) => Source::seq_no(key, segment).unwrap_or_else(missing),
                (Subject::Field(name), _) => match &key.nested {
                    None => Source::field(key, name, shard, segment, None).unwrap_or_else(missing),
                    Some(nested) => (nested.open(shard, segment)?)
                        .and_then(|(view, objects)| Source::field(key, name, shard, view, Some(objects)))
                        .unwrap_or_else(missing),
                },
            };
            Ok(Reader { source, flip: if key.descending { u64::MAX } else { 0 } })
        });
        let readers = keys.chain([Ok(Reader { source: address(), flip: 0 })]).collect::<Result<_, Error>>()?;
        Ok(Self { order, segment, base, readers })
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

    /// Replaces `out` with the first cell of each of `docs`, which ascend. The first key must not be the score. A
    /// cell that is greater than `bar` may come out greater still.
    pub(crate) fn leads(&self, docs: &[DocId], bar: u64, out: &mut Vec<u64>) {
        let reader = &self.readers[0];
        out.clear();
        let (values, scale, offset) = match &reader.source {
            Source::Numbers(numbers) if numbers.is_plain() => (&numbers.values, 1, 0),
            Source::Numbers(numbers) => {
                numbers.pick_all(docs, out);
                return out.iter_mut().for_each(|cell| *cell ^= reader.flip);
            }
            Source::Terms(terms) if terms.values.is_full() => (&terms.values, Terms::SPACING, Terms::SPACING),
            Source::Distances(distances) if reader.flip == 0 => return distances.codes_up_to(bar, docs, out),
            _ => return out.extend(docs.iter().map(|&doc| reader.cell(Match { doc, score: 0.0 }))),
        };
        values.read(docs, out);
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
        let is_alike = matches!(reader.source, Source::Constant(_) | Source::Score | Source::Distances(_));
        let lows = self
            .zones()
            .take(if is_alike { 1 } else { usize::MAX })
            .filter_map(|zone| self.spans(zone).next())
            .map(|(low, _)| low);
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
    fn field(
        key: &'a Key,
        name: &str,
        shard: &Shard,
        segment: &'a SegmentView,
        objects: Option<Objects>,
    ) -> Option<Self> {
        let field = shard.mapping.field(name)?;
        if let Some(value) = field.constant().filter(|_| key.kind.holds(&Kind::Keyword)) {
            return Some(Self::Constant(SortValue::Term(value.as_bytes().into())));
        }
        let values = Values { column: segment.column(field.id)?, objects };
        if let Some(distance) = &key.distance {
            let distances = Distances { key, distance, values, several: Several::default() };
            return matches!(field.kind, FieldKind::GeoPoint(_)).then_some(Self::Distances(distances));
        }
        let own = Kind::of(field).filter(|own| key.kind.holds(own) || key.casts && own.is_numeric())?;
        match key.missing {
            SortValue::Number(missing) => Some(Self::Numbers(Numbers::new(key, values, &own, missing))),
            _ => Terms::new(key, field.id, segment, values).map(Self::Terms),
        }
    }

    fn seq_no(key: &'a Key, segment: &'a SegmentView) -> Option<Self> {
        let values = Values { column: segment.seq_nos()?, objects: None };
        Some(Self::Numbers(Numbers::new(key, values, &key.kind, 0)))
    }

    #[inline]
    fn code(&self, found: Match) -> u64 {
        match self {
            Self::Constant(_) => Self::CONSTANT,
            Self::Score => score_code(found.score),
            Self::Address { first } => first + u64::from(found.doc),
            Self::Numbers(numbers) => numbers.pick(found.doc).unwrap_or(numbers.missing),
            Self::Terms(terms) => terms.pick(found.doc),
            Self::Distances(distances) => distances.code(found.doc),
        }
    }

    fn span(&self, zone: usize, docs: Range<DocId>) -> (u64, u64) {
        let (ends, is_complete, missing) = match self {
            Self::Constant(_) => return (Self::CONSTANT, Self::CONSTANT),
            Self::Score | Self::Distances(_) => return (0, u64::MAX),
            Self::Address { first } => return (first + u64::from(docs.start), first + u64::from(docs.end - 1)),
            Self::Numbers(numbers) => {
                let (ends, is_complete) = numbers.values.span(zone, docs);
                (ends.map(|ends| numbers.span(ends)), is_complete, numbers.missing)
            }
            Self::Terms(terms) => {
                let (ends, is_complete) = terms.values.span(zone, docs);
                (ends.map(|(min, max)| (Terms::code(min), Terms::code(max))), is_complete, terms.missing)
            }
        };
        match ends {
            None => (missing, missing),
            Some(ends) if is_complete => ends,
            Some((low, high)) => (low.min(missing), high.max(missing)),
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

fn score_code(score: f32) -> u64 {
    code::from_f64(score.into())
}
