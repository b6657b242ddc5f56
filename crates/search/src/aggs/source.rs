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
use super::ordinals::Ordinals;
use super::part::Key;

/// One row for each value, in the order of the block's documents and then of the values.
#[derive(Default)]
pub(super) struct Values {
    pub(super) docs: Vec<DocId>,
    pub(super) owners: Vec<Slot>,
    pub(super) keys: Vec<u64>,
    multi_valued: bool,
}

pub(super) struct Source<'a> {
    field_type: FieldType,
    /// By segment.
    columns: Vec<Option<&'a Column>>,
    recoding: Recoding<'a>,
    /// What stands in where a document has no value.
    missing: Option<u64>,
    /// The `missing` term, if no document holds it. It takes an ordinal, and those from there on move up by one.
    extra_term: Option<(u64, Vec<u8>)>,
    /// The positions in a column of the values that are being read.
    rows: Vec<u32>,
}

/// How a column's numbers become those of the source.
enum Recoding<'a> {
    None,
    Converted(fn(u64) -> u64),
    Ordinals(Ordinals<'a>),
}

impl<'a> Source<'a> {
    pub(super) fn new(options: &FieldOptions, scope: Scope<'a>) -> Result<Self> {
        Self::open(options, scope, true)
    }

    /// A source that spares the work of numbering terms, for a caller that only counts them.
    pub(super) fn without_terms(options: &FieldOptions, scope: Scope<'a>) -> Result<Self> {
        Self::open(options, scope, false)
    }

    fn open(options: &FieldOptions, scope: Scope<'a>, with_terms: bool) -> Result<Self> {
        let Binding { id, field_type, conversion, missing } = options.bind(&scope.shard)?;
        let segments = scope.shard.checkpoint.segments();
        let columns = segments.iter().map(|segment| segment.column(id?)).collect();
        let recoding = match id {
            Some(id) if with_terms && !field_type.values.is_numeric() => {
                Recoding::Ordinals(Ordinals::new(segments, id))
            }
            _ => conversion.map_or(Recoding::None, Recoding::Converted),
        };
        let mut source = Self { field_type, columns, recoding, missing: None, extra_term: None, rows: Vec::new() };
        source.missing = missing.map(|key| match (source.find_stored(&key), key) {
            (Err(ordinal), Key::Bytes(term)) => source.extra_term.insert((ordinal, term)).0,
            (Ok(code) | Err(code), _) => code,
        });
        Ok(source)
    }

    pub(super) fn field_type(&self) -> &FieldType {
        &self.field_type
    }

    /// Bounds on all that the source gives, if it gives anything.
    pub(super) fn range(&self) -> Option<RangeInclusive<u64>> {
        let ends = self.columns.iter().enumerate().flat_map(|(segment, column)| {
            let mut ends =
                column.iter().flat_map(|column| [column.min_value(), column.max_value()]).collect::<Vec<_>>();
            self.recode(segment, &mut ends);
            ends
        });
        let ends: Vec<_> = ends.chain(self.missing).collect();
        Some(*ends.iter().min()?..=*ends.iter().max()?)
    }

    /// The least and greatest value that the block can have, if each of its documents has exactly one.
    pub(super) fn bounds(&self, block: Block) -> Option<[u64; 2]> {
        let column = self.columns[block.segment].filter(|column| column.get_cardinality() == Cardinality::Full)?;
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
            (_, Recoding::Ordinals(ordinals)) => ordinals.term(code - u64::from(code > self.extra_ordinal())),
            _ => Vec::new(),
        }
    }

    /// What the source gives for `key`, unless that is a term which it never gives.
    pub(super) fn find(&self, key: &Key) -> Option<u64> {
        match (key, &self.extra_term) {
            (Key::Bytes(term), Some((ordinal, extra))) if term == extra => Some(*ordinal),
            (_, Some((ordinal, _))) => self.find_stored(key).ok().map(|code| code + u64::from(code >= *ordinal)),
            (_, None) => self.find_stored(key).ok(),
        }
    }

    /// Visits the values of the block's documents: all at once, unless documents have many each.
    pub(super) fn read(
        &mut self,
        block: Block,
        values: &mut Values,
        mut visit: impl FnMut(&mut Values) -> Result<()>,
    ) -> Result<()> {
        let mut rest = block;
        while !rest.docs.is_empty() {
            values.clear();
            let taken = match self.columns[block.segment] {
                Some(column) if column.get_cardinality() == Cardinality::Full => self.read_full(column, rest, values),
                Some(column) => self.read_sparse(column, rest, values),
                None => self.read_absent(rest, values),
            };
            visit(values)?;
            rest = Block { docs: &rest.docs[taken..], owners: &rest.owners[taken..], ..rest };
        }
        Ok(())
    }

    /// Reads a column in which every document has one value. Like its siblings, returns how many documents it took.
    fn read_full(&self, column: &Column, block: Block, values: &mut Values) -> usize {
        values.extend(block, 0);
        fetch(column, block.docs, &mut values.keys);
        self.recode(block.segment, &mut values.keys);
        block.docs.len()
    }

    fn read_sparse(&mut self, column: &Column, block: Block, values: &mut Values) -> usize {
        values.multi_valued = column.get_cardinality() == Cardinality::Multivalued;
        self.rows.clear();
        let mut lacking = Vec::new();
        let mut taken = 0;
        while taken < block.docs.len() && self.rows.len() < BLOCK_DOCS {
            let rows = column.index.value_row_ids(block.docs[taken]);
            let mut count = rows.len();
            if count == 0 && self.missing.is_some() {
                // Any row will do: its value is overwritten.
                lacking.push(self.rows.len());
                self.rows.push(0);
                count = 1;
            }
            self.rows.extend(rows);
            values.docs.extend(std::iter::repeat_n(block.docs[taken], count));
            values.owners.extend(std::iter::repeat_n(block.owners[taken], count));
            taken += 1;
        }
        values.keys.resize(self.rows.len(), 0);
        fetch(column, &self.rows, &mut values.keys);
        self.recode(block.segment, &mut values.keys);
        if let Some(missing) = self.missing {
            lacking.into_iter().for_each(|position| values.keys[position] = missing);
        }
        taken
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
            Recoding::Ordinals(ordinals) => {
                let (map, extra) = (ordinals.map(segment), self.extra_ordinal());
                for each in codes {
                    let ordinal = u64::from(map[*each as usize]);
                    *each = ordinal + u64::from(ordinal >= extra);
                }
            }
        }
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
            (Key::Bytes(term), Recoding::Ordinals(ordinals)) => ordinals.find(term),
            _ => Err(0),
        }
    }
}

fn fetch(column: &Column, rows: &[u32], out: &mut [u64]) {
    // No early exit, so that the test is vectorized.
    let consecutive = rows.windows(2).fold(true, |so_far, pair| so_far & (pair[0] + 1 == pair[1]));
    match rows.first() {
        Some(&first) if consecutive => column.values.get_range(first.into(), out),
        _ => column.values.get_vals(rows, out),
    }
}

impl Values {
    /// Keeps the rows to which `new_owner` gives an owner, given their present one and their key.
    pub(super) fn filter(&mut self, mut new_owner: impl FnMut(Slot, u64) -> Option<Slot>) {
        self.compact(|_, owner, key| new_owner(owner, key));
    }

    /// Drops a document's second key for one bucket, since it counts there once. Equal keys must be neighbours.
    pub(super) fn drop_repeats(&mut self) {
        if self.multi_valued {
            let mut last = None;
            self.compact(|doc, owner, key| (last.replace((doc, owner, key)) != last).then_some(owner));
        }
    }

    fn compact(&mut self, mut new_owner: impl FnMut(DocId, Slot, u64) -> Option<Slot>) {
        let mut kept = 0;
        for row in 0..self.keys.len() {
            let (doc, key) = (self.docs[row], self.keys[row]);
            if let Some(owner) = new_owner(doc, self.owners[row], key) {
                (self.docs[kept], self.owners[kept], self.keys[kept]) = (doc, owner, key);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    fn extend(&mut self, block: Block, key: u64) {
        self.docs.extend_from_slice(block.docs);
        self.owners.extend_from_slice(block.owners);
        self.keys.resize(self.docs.len(), key);
    }

    pub(super) fn push(&mut self, doc: DocId, owner: Slot, key: u64) {
        self.docs.push(doc);
        self.owners.push(owner);
        self.keys.push(key);
    }

    pub(super) fn clear(&mut self) {
        self.truncate(0);
        self.multi_valued = false;
    }

    fn truncate(&mut self, rows: usize) {
        self.docs.truncate(rows);
        self.owners.truncate(rows);
        self.keys.truncate(rows);
    }
}
