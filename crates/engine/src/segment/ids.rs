//! The `_id` of each document, and the way back.
//!
//! Ids are kept out of the term dictionaries, since every hit needs its own and every write looks one up. They lie in
//! document order, with a permutation that sorts them, behind a Bloom filter that answers most lookups: a write of
//! a new id asks every segment, and none has it.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tantivy::DocId;
use tantivy::columnar::ColumnValues;
use tantivy::columnar::column_values::load_u64_based_column_values;
use tantivy::directory::OwnedBytes;

use super::column::write_numbers;
use super::pack::{PackWriter, Section};

/// With five bits set in one word for each id, about one miss in 120 passes the filter.
const IDS_PER_FILTER_WORD: usize = 4;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct IdSections {
    bytes: Section,
    offsets: Section,
    by_rank: Section,
    filter: Section,
}

/// An id with its hash, to look up in many segments.
#[derive(Clone, Copy)]
pub(crate) struct IdKey<'a> {
    id: &'a [u8],
    hash: u64,
}

impl<'a> IdKey<'a> {
    pub(crate) fn new(id: &'a [u8]) -> Self {
        Self { id, hash: xxhash_rust::xxh3::xxh3_64(id) }
    }

    /// Its word in a filter of `words` words, and its bits there.
    fn in_filter(self, words: usize) -> (usize, u64) {
        let word = ((self.hash >> 32) * words as u64) >> 32;
        (word as usize, (0..5).fold(0, |bits, n| bits | 1 << (self.hash >> (6 * n) & 63)))
    }
}

/// Writes `ids`, which come in document order. `by_rank` lists the documents in the order of their ids.
pub(super) fn write<'a>(
    pack: &mut PackWriter,
    ids: impl Iterator<Item = &'a [u8]>,
    by_rank: &[DocId],
) -> io::Result<IdSections> {
    let mut filter = vec![0u64; by_rank.len().div_ceil(IDS_PER_FILTER_WORD)];
    let mut offsets = Vec::with_capacity(by_rank.len() + 1);
    let mut offset = 0;
    let bytes = pack.section(|pack| {
        for id in ids {
            let (word, bits) = IdKey::new(id).in_filter(filter.len());
            filter[word] |= bits;
            offsets.push(offset);
            offset += id.len() as u64;
            pack.write_all(id)?;
        }
        offsets.push(offset);
        io::Result::Ok(())
    })?;
    let mut numbers = |numbers: Vec<u64>| pack.section(|pack| write_numbers(&numbers, pack));
    Ok(IdSections {
        bytes,
        offsets: numbers(offsets)?,
        by_rank: numbers(by_rank.iter().map(|&doc| doc.into()).collect())?,
        filter: pack.section(|pack| filter.iter().try_for_each(|word| pack.write_all(&word.to_le_bytes())))?,
    })
}

pub(crate) struct Ids {
    bytes: OwnedBytes,
    offsets: Arc<dyn ColumnValues>,
    by_rank: Arc<dyn ColumnValues>,
    filter: OwnedBytes,
}

impl Ids {
    pub(super) fn open(file: &OwnedBytes, sections: IdSections) -> io::Result<Self> {
        Ok(Self {
            bytes: file.slice(sections.bytes),
            offsets: load_u64_based_column_values(file.slice(sections.offsets))?,
            by_rank: load_u64_based_column_values(file.slice(sections.by_rank))?,
            filter: file.slice(sections.filter),
        })
    }

    pub(crate) fn len(&self) -> u32 {
        self.by_rank.num_vals()
    }

    pub(crate) fn of(&self, doc: DocId) -> &[u8] {
        &self.bytes[self.offsets.get_val(doc) as usize..self.offsets.get_val(doc + 1) as usize]
    }

    pub(crate) fn doc_at(&self, rank: u32) -> DocId {
        self.by_rank.get_val(rank) as DocId
    }

    /// The ranks of the documents that have this id.
    pub(crate) fn ranks(&self, id: &[u8]) -> Range<u32> {
        let start = self.partition_point(0, |other| other < id);
        let has_id = |rank: &u32| *rank < self.len() && self.of(self.doc_at(*rank)) == id;
        match (start..start + 2).find(|rank| !has_id(rank)) {
            Some(end) => start..end,
            None => start..self.partition_point(start, |other| other <= id),
        }
    }

    /// The documents that have this id, whether live or not.
    pub(crate) fn docs(&self, key: IdKey<'_>) -> impl Iterator<Item = DocId> + use<'_> {
        let words = self.filter.as_chunks().0;
        let (word, bits) = key.in_filter(words.len());
        let ranks = if u64::from_le_bytes(words[word]) & bits == bits { self.ranks(key.id) } else { 0..0 };
        ranks.map(|rank| self.doc_at(rank))
    }

    fn partition_point(&self, from: u32, is_before: impl Fn(&[u8]) -> bool) -> u32 {
        super::partition_point(from..self.len(), |rank| is_before(self.of(self.doc_at(rank))))
    }
}
