//! The terms of a field in byte order, each with the place of its postings.
//!
//! tantivy's dictionary is a minimal automaton. Building it took more than half of all the time of a load with many
//! distinct terms, and spelling out an ordinal took a microsecond. Here a term is stored as what it adds to the start
//! that it shares with the one before. Every [`BLOCK_TERMS`] terms one is stored whole, and an index of those follows.

use std::io::{self, Write};
use std::ops::Range;

use tantivy::directory::OwnedBytes;
use tantivy::postings::TermInfo;
use tantivy_common::VInt;

use super::take_number;

const BLOCK_TERMS: u64 = 16;

/// An entry of the index is the start of a block's first term, which settles most comparisons, and then its offset.
const KEY_BYTES: usize = 7;
const OFFSET_BYTES: usize = 5;
const ENTRY_BYTES: usize = KEY_BYTES + OFFSET_BYTES;

/// The lengths of a term's shared start and of its rest have half a byte each. A length from this on follows in full.
const LONG: usize = 15;

/// A number that sorts as the start of `bytes` does.
#[inline]
fn key(bytes: &[u8]) -> u64 {
    let (mut padded, len) = ([0; 8], bytes.len().min(KEY_BYTES));
    padded[..len].copy_from_slice(&bytes[..len]);
    u64::from_be_bytes(padded)
}

#[inline]
fn common_start(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

pub(super) struct DictionaryWriter<W> {
    out: W,
    has_positions: bool,
    written: u64,
    count: u64,
    last: Vec<u8>,
    block: Vec<u8>,
    index: Vec<u8>,
}

impl<W: Write> DictionaryWriter<W> {
    pub(super) fn new(out: W, has_positions: bool) -> Self {
        Self { out, has_positions, written: 0, count: 0, last: Vec::new(), block: Vec::new(), index: Vec::new() }
    }

    /// Terms ascend, and the postings and positions of each start where those of the last ended.
    pub(super) fn push(&mut self, term: &[u8], info: &TermInfo) -> io::Result<()> {
        debug_assert!(self.count == 0 || *self.last < *term, "terms ascend");
        let is_first = self.count.is_multiple_of(BLOCK_TERMS);
        if is_first {
            self.close_block()?;
            self.index.extend(&key(term).to_be_bytes()[..KEY_BYTES]);
            self.index.extend(&self.written.to_le_bytes()[..OFFSET_BYTES]);
            self.last.clear();
        }
        let shared = common_start(&self.last, term);
        let lengths = [shared, term.len() - shared];
        self.block.push((lengths[0].min(LONG) << 4 | lengths[1].min(LONG)) as u8);
        lengths.into_iter().filter(|&length| length >= LONG).for_each(|length| self.put(length));
        self.block.extend_from_slice(&term[shared..]);
        if is_first {
            self.put(info.postings_range.start);
            self.put(info.positions_range.start);
        }
        // Most terms are in one document.
        self.put(info.postings_range.len() << 1 | usize::from(info.doc_freq == 1));
        if info.doc_freq != 1 {
            self.put(info.doc_freq as usize);
        }
        if self.has_positions {
            self.put(info.positions_range.len());
        }
        term.clone_into(&mut self.last);
        self.count += 1;
        Ok(())
    }

    #[inline]
    fn put(&mut self, number: usize) {
        match u8::try_from(number) {
            Ok(small @ ..0x80) => self.block.push(small | 0x80),
            _ => VInt(number as u64).serialize_into_vec(&mut self.block),
        }
    }

    fn close_block(&mut self) -> io::Result<()> {
        self.out.write_all(&self.block)?;
        self.written += self.block.len() as u64;
        self.block.clear();
        Ok(())
    }

    /// Returns the number of terms.
    pub(super) fn finish(mut self) -> io::Result<u64> {
        self.close_block()?;
        self.out.write_all(&self.index)?;
        Ok(self.count)
    }
}

/// An ordinal is a place in the order of the terms.
pub struct TermDictionary {
    blocks: OwnedBytes,
    index: OwnedBytes,
    count: u64,
    has_positions: bool,
}

impl TermDictionary {
    pub(super) fn open(bytes: OwnedBytes, count: u64, has_positions: bool) -> Self {
        let (blocks, index) = bytes.rsplit(count.div_ceil(BLOCK_TERMS) as usize * ENTRY_BYTES);
        Self { blocks, index, count, has_positions }
    }

    pub fn len(&self) -> u64 {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn get(&self, term: &[u8]) -> Option<TermInfo> {
        let cursor = self.seek(term);
        (cursor.term() == Some(term)).then_some(cursor.info)
    }

    /// The ordinal of `term`. If it has none, the range is empty and lies where the term would go.
    pub fn ords(&self, term: &[u8]) -> Range<u64> {
        let later = self.seek(term);
        later.ord..later.ord + u64::from(later.term() == Some(term))
    }

    /// Replaces the content of `out` with the term that has this ordinal.
    pub fn term(&self, ord: u64, out: &mut Vec<u8>) {
        *out = self.reusing(ord, std::mem::take(out)).term;
    }

    /// A cursor at the term with this ordinal, or else at the end.
    pub fn at(&self, ord: u64) -> TermCursor<'_> {
        self.reusing(ord, Vec::new())
    }

    fn reusing(&self, ord: u64, term: Vec<u8>) -> TermCursor<'_> {
        let mut cursor = TermCursor { terms: self, ord: self.count, rest: &[], term, info: TermInfo::default() };
        if ord < self.count {
            cursor.enter((ord / BLOCK_TERMS) as usize);
            (0..ord % BLOCK_TERMS).for_each(|_| _ = cursor.advance());
        }
        cursor
    }

    /// A cursor at the first term that is not less than `target`.
    pub fn seek(&self, target: &[u8]) -> TermCursor<'_> {
        let wanted = key(target);
        let later = self.index().partition_point(|entry| match key(entry) {
            start if start == wanted => self.first(entry) <= target,
            start => start < wanted,
        });
        let mut cursor = self.at(later.saturating_sub(1) as u64 * BLOCK_TERMS);
        while cursor.term().is_some_and(|term| term < target) {
            cursor.advance();
        }
        cursor
    }

    fn index(&self) -> &[[u8; ENTRY_BYTES]] {
        self.index.as_chunks().0
    }

    /// The bytes from the start of a block on.
    #[inline]
    fn block(&self, entry: &[u8; ENTRY_BYTES]) -> &[u8] {
        let mut offset = [0; 8];
        offset[..OFFSET_BYTES].copy_from_slice(&entry[KEY_BYTES..]);
        &self.blocks[u64::from_le_bytes(offset) as usize..]
    }

    #[inline]
    fn first(&self, entry: &[u8; ENTRY_BYTES]) -> &[u8] {
        take_term(&mut self.block(entry)).1
    }
}

/// The length of the start that a term shares with the one before, and its rest.
#[inline(always)]
fn take_term<'a>(bytes: &mut &'a [u8]) -> (usize, &'a [u8]) {
    let lengths = usize::from(*bytes.split_off_first().expect("a term has lengths"));
    let mut full = |length| if length == LONG { take_number(bytes) } else { length };
    let (shared, rest) = (full(lengths >> 4), full(lengths & LONG));
    (shared, bytes.split_off(..rest).expect("a term is whole"))
}

/// Stands at one term of a dictionary, or at its end.
pub struct TermCursor<'a> {
    terms: &'a TermDictionary,
    ord: u64,
    /// The bytes from the next term on.
    rest: &'a [u8],
    term: Vec<u8>,
    info: TermInfo,
}

impl TermCursor<'_> {
    /// `None` at the end.
    #[inline]
    pub fn term(&self) -> Option<&[u8]> {
        (self.ord < self.terms.count).then_some(&self.term)
    }

    #[inline]
    pub fn ord(&self) -> u64 {
        self.ord
    }

    #[inline]
    pub fn info(&self) -> &TermInfo {
        &self.info
    }

    /// Moves to the next term, and returns the length of the start that it shares with this one.
    #[inline]
    pub fn advance(&mut self) -> usize {
        self.ord = self.terms.count.min(self.ord + 1);
        if self.ord < self.terms.count { self.read() } else { 0 }
    }

    /// The same, to the next term that does not start with the first `len` bytes of this one. `len` is not 0.
    #[inline]
    pub fn pass(&mut self, len: usize) -> usize {
        loop {
            match self.advance() {
                shared if shared < len => return shared,
                _ if self.ord.is_multiple_of(BLOCK_TERMS) => self.pass_blocks(len),
                _ => {}
            }
        }
    }

    /// From the start of a block to that of the last one whose first `len` bytes are the same.
    fn pass_blocks(&mut self, len: usize) {
        let block = (self.ord / BLOCK_TERMS) as usize;
        let later = &self.terms.index()[block + 1..];
        let is_within = |entry: &_| self.terms.first(entry).starts_with(&self.term[..len]);
        let mut reach = 1;
        while later.get(reach - 1).is_some_and(is_within) {
            reach *= 2;
        }
        let within = reach / 2 + later[reach / 2..later.len().min(reach - 1)].partition_point(is_within);
        if within > 0 {
            self.enter(block + within);
        }
    }

    fn enter(&mut self, block: usize) {
        (self.ord, self.rest) = (block as u64 * BLOCK_TERMS, self.terms.block(&self.terms.index()[block]));
        self.read();
    }

    #[inline(always)]
    fn read(&mut self) -> usize {
        let mut bytes = self.rest;
        let (kept, added) = take_term(&mut bytes);
        let (shared, postings, positions) = match self.ord.is_multiple_of(BLOCK_TERMS) {
            true => (common_start(&self.term, added), take_number(&mut bytes), take_number(&mut bytes)),
            false => (kept, self.info.postings_range.end, self.info.positions_range.end),
        };
        self.term.truncate(kept);
        self.term.extend_from_slice(added);
        let size = take_number(&mut bytes);
        let doc_freq = if size & 1 == 1 { 1 } else { take_number(&mut bytes) as u32 };
        let positions_len = if self.terms.has_positions { take_number(&mut bytes) } else { 0 };
        self.info = TermInfo {
            doc_freq,
            postings_range: postings..postings + (size >> 1),
            positions_range: positions..positions + positions_len,
        };
        self.rest = bytes;
        shared
    }
}
