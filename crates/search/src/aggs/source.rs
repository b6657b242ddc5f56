//! Reads one field's values for a block of documents.
//!
//! Each value becomes a `u64` that sorts as the value does: a number's code, or a term's ordinal in the shard.

use std::ops::RangeInclusive;

use engine::Column;
use mapping::code;
use tantivy::DocId;
use tantivy::columnar::Cardinality;

use super::Result;
use super::collector::{BLOCK_DOCS, Block, Scope, Slot};
use super::field::{Binding, FieldOptions, FieldType, ValueType};
use super::keyed::Keyed;
use super::ordinals::{self, Ordinals};
use super::part::Key;
use super::sparse::{self, Sparse};
pub(super) use super::values::Values;

pub(super) struct Source<'a> {
    field_type: FieldType,
    /// By segment.
    columns: Vec<Option<&'a Column>>,
    recoding: Recoding<'a>,
    keyed: Option<Keyed>,
    /// What stands in where a document has no value.
    missing: Option<u64>,
    /// The `missing` term, if no document holds it. It takes an ordinal, and those from there on move up by one.
    extra_term: Option<(u64, Vec<u8>)>,
}

/// The distinct codes of each document of a block, in order.
pub(super) struct Rows {
    /// Where those of each document start, and where the last end.
    starts: Vec<usize>,
    codes: Vec<u64>,
}

/// How a source's codes are read as numbers.
#[derive(Clone, Copy)]
pub(super) enum Numbers {
    Whole,
    Float,
    /// Ordinals and unsigned longs.
    Plain,
}

/// How much a source needs to know of terms.
#[derive(Clone, Copy, PartialEq)]
enum Terms {
    Unread,
    Numbered,
    Hashed,
}

type Measure<'a> = Box<dyn Fn(&mut [u64]) + 'a>;

/// How a column's numbers become those of the source.
enum Recoding<'a> {
    None,
    Converted(fn(u64) -> u64),
    Ordinals(Ordinals<'a>),
    Measured(Measure<'a>),
}

impl<'a> Source<'a> {
    pub(super) fn new(options: &FieldOptions, scope: Scope<'a>) -> Result<Self> {
        Self::open(options, scope, Terms::Numbered)
    }

    /// A source that spares the work of numbering terms, for a caller that only counts them.
    pub(super) fn without_terms(options: &FieldOptions, scope: Scope<'a>) -> Result<Self> {
        Self::open(options, scope, Terms::Unread)
    }

    /// A source that can give [fingerprints](Self::fingerprint).
    pub(super) fn with_hashes(options: &FieldOptions, scope: Scope<'a>) -> Result<Self> {
        Self::open(options, scope, Terms::Hashed)
    }

    fn open(options: &FieldOptions, scope: Scope<'a>, terms: Terms) -> Result<Self> {
        let Binding { id, field_type, conversion, missing } = options.bind(&scope.shard)?;
        let segments = scope.shard.checkpoint.segments();
        let columns = segments.iter().map(|segment| segment.column(id?)).collect();
        let recoding = match id {
            Some(id) if terms != Terms::Unread && !field_type.values.is_numeric() => {
                Recoding::Ordinals(Ordinals::new(segments, id, terms == Terms::Hashed))
            }
            _ => conversion.map_or(Recoding::None, Recoding::Converted),
        };
        let keyed = options.flattened_key(&scope.shard).map(|key| Keyed::new(&key, segments));
        let mut source = Self { field_type, columns, recoding, keyed, missing: None, extra_term: None };
        source.missing = missing.map(|key| match (source.find_stored(&key), key) {
            (Err(ordinal), Key::Bytes(term)) => source.extra_term.insert((ordinal, term)).0,
            (Ok(code) | Err(code), _) => code,
        });
        Ok(source)
    }

    /// Gives the float that `measure` makes of each point instead. Its values are then in no order, and only to be read.
    pub(super) fn measured(mut self, measure: impl Fn(u64) -> u64 + 'a) -> Self {
        self.missing = self.missing.map(&measure);
        self.field_type.values = ValueType::Float;
        Self {
            recoding: Recoding::Measured(Box::new(move |codes| codes.iter_mut().for_each(|it| *it = measure(*it)))),
            ..self
        }
    }

    pub(super) fn field_type(&self) -> &FieldType {
        &self.field_type
    }

    pub(super) fn numbers(&self) -> Numbers {
        match self.field_type.values {
            ValueType::Float => Numbers::Float,
            ValueType::Whole | ValueType::Date(_) | ValueType::Boolean => Numbers::Whole,
            _ => Numbers::Plain,
        }
    }

    /// Bounds on all that the source gives, if it gives anything.
    pub(super) fn range(&self) -> Option<RangeInclusive<u64>> {
        let ends = self.columns.iter().enumerate().flat_map(|(segment, column)| {
            let whole = column.map(|column| [column.min_value(), column.max_value()]);
            let mut ends = self.keyed.as_ref().map_or(whole, |keyed| keyed.ends(segment)).map_or(Vec::new(), Vec::from);
            self.recode(segment, &mut ends);
            ends
        });
        let ends: Vec<_> = ends.chain(self.missing).collect();
        Some(*ends.iter().min()?..=*ends.iter().max()?)
    }

    /// The least and greatest value that the block can have, if each of its documents has exactly one.
    pub(super) fn bounds(&self, block: Block) -> Option<[u64; 2]> {
        let column = self.columns[block.segment].filter(|column| self.is_full(column))?;
        let zone = column.zones()[(block.docs.first()? / engine::ZONE_DOCS) as usize];
        let mut bounds = [zone.min, zone.max];
        self.recode(block.segment, &mut bounds);
        Some(bounds)
    }

    /// The value that `code` stands for.
    pub(super) fn key(&self, code: u64) -> Key {
        match &self.extra_term {
            Some(_) if !self.field_type.mapped => Key::Missing,
            _ if !self.field_type.values.is_numeric() => Key::Bytes(self.term(code)),
            _ if matches!(self.field_type.values, ValueType::Float) => Key::Float(code),
            _ if matches!(self.field_type.values, ValueType::Unsigned) => Key::Unsigned(code),
            _ => Key::Whole(code::to_i64(code)),
        }
    }

    /// The term that `code` stands for, in a source of terms.
    pub(super) fn term(&self, code: u64) -> Vec<u8> {
        match (&self.extra_term, &self.recoding) {
            (Some((ordinal, term)), _) if code == *ordinal => term.clone(),
            (_, Recoding::Ordinals(ordinals)) => {
                let mut term = ordinals.term(code - u64::from(code > self.extra_ordinal()));
                term.drain(..self.prefix().len().min(term.len()));
                term
            }
            _ => Vec::new(),
        }
    }

    /// A number that stands for the same value in every shard, and for hardly any other.
    #[inline]
    pub(super) fn fingerprint(&self, code: u64) -> u64 {
        match (&self.extra_term, &self.recoding, self.numbers()) {
            (Some((ordinal, term)), ..) if code == *ordinal => ordinals::hash(&[self.prefix(), term].concat()),
            (_, Recoding::Ordinals(ordinals), _) => ordinals.hash(code - u64::from(code > self.extra_ordinal())),
            (.., Numbers::Plain) => code,
            (.., Numbers::Whole) => code::to_i64(code) as u64,
            // A float without a fraction is the same value as the whole number in another index.
            (.., Numbers::Float) => match code::to_f64(code) {
                float if (float as i64 as f64).to_bits() == float.to_bits() => float as i64 as u64,
                _ => code,
            },
        }
    }

    /// The code of `key`, or else the least code above it.
    pub(super) fn place(&self, key: &Key) -> std::result::Result<u64, u64> {
        match (key, self.numbers()) {
            (Key::Float(float), Numbers::Whole) => Err(code::from_i64(code::to_f64(*float).ceil() as i64)),
            (Key::Bytes(term), _) if let Some((ordinal, extra)) = &self.extra_term => {
                let moved = |code| code + u64::from(term > extra);
                if term == extra { Ok(*ordinal) } else { self.find_stored(key).map(moved).map_err(moved) }
            }
            _ => self.find_stored(key),
        }
    }

    /// Whether a document has a value, or gets the `missing` one.
    #[inline]
    pub(super) fn has_value(&self, segment: usize, doc: DocId) -> bool {
        self.missing.is_some()
            || self.columns[segment].is_some_and(|column| match &self.keyed {
                Some(keyed) => !keyed.rows(segment, column, doc).is_empty(),
                None => column.index.has_value(doc),
            })
    }

    /// What the source gives for `key`, unless that is a term which it never gives.
    pub(super) fn find(&self, key: &Key) -> Option<u64> {
        self.place(key).ok()
    }

    /// Visits the values of the block's documents: all at once, unless documents have many each.
    pub(super) fn read(
        &self,
        block: Block,
        values: &mut Values,
        mut visit: impl FnMut(&mut Values) -> Result<()>,
    ) -> Result<()> {
        let mut rest = block;
        while !rest.docs.is_empty() {
            values.clear();
            let taken = match self.columns[block.segment] {
                Some(column) if self.is_full(column) => self.read_full(column, rest, values),
                Some(column) => self.read_sparse(column, rest, values),
                None => self.read_absent(rest, values),
            };
            visit(values)?;
            rest = Block { docs: &rest.docs[taken..], owners: &rest.owners[taken..], ..rest };
        }
        Ok(())
    }

    /// The same, for a caller that needs only `keys` and `owners`, and takes a document's values for distinct. Those of
    /// neighbouring documents with one owner then come straight from the column.
    pub(super) fn read_keys(
        &self,
        block: Block,
        values: &mut Values,
        mut visit: impl FnMut(&mut Values) -> Result<()>,
    ) -> Result<()> {
        let is_plain = block.owner_count == 1 && self.missing.is_none() && self.keyed.is_none();
        let column = self.columns[block.segment].filter(|column| is_plain && !self.is_full(column));
        let Some((column, docs)) = column.and_then(|column| Some((column, sparse::run(block.docs)?))) else {
            return self.read(block, values, visit);
        };
        let rows = column.index.docid_range_to_rowids(docs);
        for first in rows.clone().step_by(BLOCK_DOCS) {
            values.clear();
            values.keys.resize(BLOCK_DOCS.min((rows.end - first) as usize), 0);
            values.owners.resize(values.keys.len(), 0);
            column.values.get_range(first.into(), &mut values.keys);
            self.recode(block.segment, &mut values.keys);
            visit(values)?;
        }
        Ok(())
    }

    pub(super) fn read_rows(&self, block: Block) -> Result<Rows> {
        self.read_rows_as(block, |code| code)
    }

    /// The rows of what `round` makes of the codes. It must keep their order.
    pub(super) fn read_rows_as(&self, block: Block, mut round: impl FnMut(u64) -> u64) -> Result<Rows> {
        let rows: Vec<Slot> = (0..block.docs.len() as Slot).collect();
        let (mut starts, mut codes) = (Vec::with_capacity(rows.len() + 1), Vec::with_capacity(rows.len()));
        self.read(Block { owners: &rows, owner_count: rows.len(), ..block }, &mut Values::default(), |values| {
            values.keys.iter_mut().for_each(|code| *code = round(*code));
            values.drop_repeats();
            for (&row, &code) in values.owners.iter().zip(&values.keys) {
                starts.resize(row as usize + 1, codes.len());
                codes.push(code);
            }
            Ok(())
        })?;
        starts.resize(rows.len() + 1, codes.len());
        Ok(Rows { starts, codes })
    }

    /// Reads a column in which every document has one value. Like its siblings, returns how many documents it took.
    fn read_full(&self, column: &Column, block: Block, values: &mut Values) -> usize {
        values.extend(block, 0);
        fetch(column, block.docs, &mut values.keys);
        self.recode(block.segment, &mut values.keys);
        block.docs.len()
    }

    fn read_sparse(&self, column: &Column, block: Block, values: &mut Values) -> usize {
        values.multi_valued = column.get_cardinality() == Cardinality::Multivalued;
        let spans = match &self.keyed {
            Some(keyed) => keyed.spans(block.segment, column, block.docs),
            None => sparse::spans(column, block.docs),
        };
        let sparse = Sparse::of(&spans, self.missing.is_some());
        values.docs.extend(sparse.holders.iter().map(|&holder| block.docs[holder as usize]));
        values.owners.extend(sparse.holders.iter().map(|&holder| block.owners[holder as usize]));
        values.keys.resize(sparse.positions.len(), 0);
        fetch(column, &sparse.positions, &mut values.keys);
        self.recode(block.segment, &mut values.keys);
        if let Some(missing) = self.missing {
            sparse.lacking().for_each(|row| values.keys[row] = missing);
        }
        sparse.taken()
    }

    fn read_absent(&self, block: Block, values: &mut Values) -> usize {
        if let Some(missing) = self.missing {
            values.extend(block, missing);
        }
        block.docs.len()
    }

    fn recode(&self, segment: usize, codes: &mut [u64]) {
        match &self.recoding {
            Recoding::None => {}
            Recoding::Converted(convert) => codes.iter_mut().for_each(|each| *each = convert(*each)),
            Recoding::Measured(measure) => measure(codes),
            Recoding::Ordinals(ordinals) => {
                let (map, extra) = (ordinals.map(segment), self.extra_ordinal());
                for each in codes {
                    let ordinal = u64::from(map[*each as usize]);
                    *each = ordinal + u64::from(ordinal >= extra);
                }
            }
        }
    }

    fn is_full(&self, column: &Column) -> bool {
        column.get_cardinality() == Cardinality::Full && self.keyed.is_none()
    }

    fn prefix(&self) -> &[u8] {
        self.keyed.as_ref().map_or(&[], |keyed| &keyed.prefix)
    }

    fn extra_ordinal(&self) -> u64 {
        self.extra_term.as_ref().map_or(u64::MAX, |(ordinal, _)| *ordinal)
    }

    /// The code of `key` but for the extra term; for a term that no document holds, the ordinal that it would get.
    fn find_stored(&self, key: &Key) -> std::result::Result<u64, u64> {
        match (key, &self.recoding) {
            (Key::Whole(value), _) => Ok(code::from_i64(*value)),
            (Key::Unsigned(code), _) => Ok(*code),
            (Key::Float(code), _) if self.field_type.values == ValueType::Float => Ok(*code),
            (Key::Bytes(term), Recoding::Ordinals(ordinals)) => ordinals.find(&[self.prefix(), term].concat()),
            _ => Err(0),
        }
    }
}

fn fetch(column: &Column, rows: &[u32], out: &mut [u64]) {
    match sparse::run(rows) {
        Some(rows) => column.values.get_range(rows.start.into(), out),
        None => column.values.get_vals(rows, out),
    }
}

impl Rows {
    /// The codes of the document at this place in the block.
    #[inline]
    pub(super) fn of(&self, row: usize) -> &[u64] {
        &self.codes[self.starts[row]..self.starts[row + 1]]
    }
}

impl Numbers {
    #[inline]
    pub(super) fn decode(self, code: u64) -> f64 {
        match self {
            Self::Whole => code::to_i64(code) as f64,
            Self::Float => code::to_f64(code),
            Self::Plain => code as f64,
        }
    }
}
