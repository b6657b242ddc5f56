//! Reads the postings of one term.
//!
//! They lie in bit-packed blocks of [`BLOCK_DOCS`], and the rest in a last block of `VInt`s. Before the full blocks
//! stands a head for each. Passing a block reads only its head, and its documents and frequencies are decoded when they
//! are asked for.

use bitpacking::{BitPacker, BitPacker4x};
use tantivy::directory::OwnedBytes;
use tantivy::positions::PositionReader;
use tantivy::{DocId, TERMINATED};

use super::take_number;

pub(super) const BLOCK_DOCS: usize = BitPacker4x::BLOCK_LEN;

const HEAD_BYTES: usize = 5;
/// A text field's also has the width and the sum of the block's frequencies, and its [`Best`].
const TEXT_HEAD_BYTES: usize = 12;

#[derive(Clone, Copy)]
struct Head {
    /// [`TERMINATED`] for the last block.
    last: DocId,
    doc_bits: u8,
    frequency_bits: u8,
    frequency_sum: u32,
    best: [u8; 2],
}

impl Head {
    const OF_LAST: Self = Self { last: TERMINATED, doc_bits: 0, frequency_bits: 0, frequency_sum: 0, best: [0; 2] };

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        let head = |last, bits: u8| Self { last: u32::from_le_bytes(last), doc_bits: bits & 0x1F, ..Self::OF_LAST };
        match *bytes {
            [a, b, c, d, bits] => head([a, b, c, d], bits),
            [a, b, c, d, bits, frequency_bits, e, f, g, h, norm, frequency] => Self {
                frequency_bits,
                frequency_sum: u32::from_le_bytes([e, f, g, h]),
                best: [norm, frequency],
                ..head([a, b, c, d], bits)
            },
            _ => Self::OF_LAST,
        }
    }
}

/// The document of a full block that BM25 scores highest, by its default parameters and the field's average length over
/// all of the segment's documents, those without a value too.
#[derive(Clone, Copy, Debug)]
pub struct Best {
    pub norm: u8,
    /// Past 254 it is `u32::MAX`.
    pub frequency: u32,
    /// Whether each document of the block has the term once.
    pub are_all_once: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Decoded {
    Nothing,
    Docs,
    Both,
}

/// Stands at one block, and only moves forward. After the last one it stands at an empty one.
#[derive(Clone)]
pub struct Blocks {
    bytes: OwnedBytes,
    doc_freq: u32,
    is_text: bool,
    head: Head,
    /// Where the next head and this block start, and how many documents there are from this block on.
    next_head: usize,
    start: usize,
    left: usize,
    /// The last document before this block, and the number of positions up to there.
    before: Option<DocId>,
    positions_before: u64,
    decoded: Decoded,
    /// Padded with [`TERMINATED`].
    docs: [DocId; BLOCK_DOCS],
    frequencies: [u32; BLOCK_DOCS],
}

impl Blocks {
    #[inline]
    pub(super) fn open(bytes: OwnedBytes, doc_freq: u32, is_text: bool) -> Self {
        let mut heads = bytes.as_slice();
        let heads_len = if doc_freq as usize >= BLOCK_DOCS { take_number(&mut heads) } else { 0 };
        let next_head = bytes.len() - heads.len();
        let mut blocks = Self {
            bytes,
            doc_freq,
            is_text,
            head: Head::OF_LAST,
            next_head,
            start: next_head + heads_len,
            left: doc_freq as usize,
            before: None,
            positions_before: 0,
            decoded: Decoded::Nothing,
            docs: [TERMINATED; _],
            frequencies: [1; _],
        };
        blocks.read_head();
        blocks
    }

    pub fn doc_freq(&self) -> u32 {
        self.doc_freq
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.left == 0
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.left >= BLOCK_DOCS
    }

    #[inline]
    fn len(&self) -> usize {
        self.left.min(BLOCK_DOCS)
    }

    #[inline]
    fn read_head(&mut self) {
        let size = match (self.is_full(), self.is_text) {
            (false, _) => 0,
            (true, false) => HEAD_BYTES,
            (true, true) => TEXT_HEAD_BYTES,
        };
        self.head = Head::read(&self.bytes[self.next_head..][..size]);
        self.next_head += size;
    }

    #[inline]
    pub fn next_block(&mut self) {
        self.start += BitPacker4x::compressed_block_size(self.head.doc_bits + self.head.frequency_bits);
        self.left -= self.len();
        self.before = Some(self.head.last);
        self.positions_before += u64::from(self.head.frequency_sum);
        self.decoded = Decoded::Nothing;
        self.read_head();
    }

    /// Moves to the first block that may have a document from `target` on, which is at most [`TERMINATED`].
    #[inline]
    pub fn skip_to(&mut self, target: DocId) {
        while self.head.last < target {
            self.next_block();
        }
    }

    /// The same. Returns the first such document, or else [`TERMINATED`], and its place in the block.
    #[inline]
    pub fn seek(&mut self, target: DocId) -> (DocId, usize) {
        self.skip_to(target);
        self.decode(Decoded::Docs);
        // Counting has no branch to mispredict, and no load that waits for another.
        let (rows, _) = self.docs.as_chunks::<16>();
        let row = rows.iter().filter(|row| row[15] < target).count();
        let at = row * 16 + rows[row].iter().map(|&doc| u32::from(doc < target)).sum::<u32>() as usize;
        (self.docs[at], at)
    }

    /// For a full block of a text field.
    #[inline]
    pub fn best(&self) -> Option<Best> {
        let [norm, frequency] = self.head.best;
        let frequency = if frequency == u8::MAX { u32::MAX } else { frequency.into() };
        (self.is_text && self.is_full()).then_some(Best { norm, frequency, are_all_once: self.are_all_once() })
    }

    #[inline]
    fn are_all_once(&self) -> bool {
        self.is_full() && self.head.frequency_bits == 0
    }

    #[inline]
    pub fn docs(&mut self) -> &[DocId] {
        self.decode(Decoded::Docs);
        &self.docs[..self.len()]
    }

    #[inline]
    pub fn docs_and_frequencies(&mut self) -> (&[DocId], &[u32]) {
        self.decode(Decoded::Both);
        (&self.docs[..self.len()], &self.frequencies[..self.len()])
    }

    /// Of the document at this place in the block.
    #[inline]
    pub fn frequency(&mut self, at: usize) -> u32 {
        if self.are_all_once() { 1 } else { self.docs_and_frequencies().1[at] }
    }

    /// Visits the documents from this block on.
    #[inline]
    pub fn for_each(mut self, mut visit: impl FnMut(DocId)) {
        while !self.is_done() {
            self.docs().iter().for_each(|&doc| visit(doc));
            self.next_block();
        }
    }

    #[inline]
    fn decode(&mut self, wanted: Decoded) {
        match self.decoded < wanted {
            true if self.is_full() => self.unpack(wanted),
            true => self.decode_last(),
            false => {}
        }
    }

    fn unpack(&mut self, wanted: Decoded) {
        let (packer, Head { doc_bits, frequency_bits, .. }) = (BitPacker4x::new(), self.head);
        let (docs, frequencies) = self.bytes[self.start..].split_at(BitPacker4x::compressed_block_size(doc_bits));
        if self.decoded == Decoded::Nothing {
            packer.decompress_strictly_sorted(self.before, docs, &mut self.docs, doc_bits);
        }
        if wanted == Decoded::Both {
            packer.decompress(frequencies, &mut self.frequencies, frequency_bits);
            self.frequencies.iter_mut().for_each(|frequency| *frequency += 1);
        }
        self.decoded = wanted;
    }

    fn decode_last(&mut self) {
        let (mut bytes, mut last) = (&self.bytes[self.start..], self.before.unwrap_or(0));
        let (docs, padding) = self.docs.split_at_mut(self.left);
        for doc in docs {
            last += take_number(&mut bytes) as DocId;
            *doc = last;
        }
        padding.fill(TERMINATED);
        if self.is_text {
            self.frequencies[..self.left].fill_with(|| take_number(&mut bytes) as u32);
        }
        self.decoded = Decoded::Both;
    }
}

/// Reads where a term stands in documents, which it is asked about in ascending order.
pub struct Positions {
    blocks: Blocks,
    reader: PositionReader,
}

impl Positions {
    pub(super) fn new(blocks: Blocks, reader: PositionReader) -> Self {
        Self { blocks, reader }
    }

    /// Appends those in `doc`, if it has the term.
    #[inline]
    pub fn append(&mut self, doc: DocId, out: &mut Vec<u32>) {
        let (found, at) = self.blocks.seek(doc);
        if found != doc {
            return;
        }
        let (earlier, count) = match self.blocks.are_all_once() {
            true => (at as u32, 1),
            false => {
                let (_, frequencies) = self.blocks.docs_and_frequencies();
                (frequencies[..at].iter().sum(), frequencies[at])
            }
        };
        let start = out.len();
        out.resize(start + count as usize, 0);
        self.reader.read(self.blocks.positions_before + u64::from(earlier), &mut out[start..]);
        (start + 1..out.len()).for_each(|n| out[n] += out[n - 1]);
    }

    /// Visits each document with the distance of each position from the one before. `gaps` is scratch space.
    #[inline]
    pub(super) fn for_each(mut self, gaps: &mut Vec<u32>, mut visit: impl FnMut(DocId, &[u32])) {
        while !self.blocks.is_done() {
            let offset = self.blocks.positions_before;
            let (docs, frequencies) = self.blocks.docs_and_frequencies();
            gaps.resize(frequencies.iter().sum::<u32>() as usize, 0);
            self.reader.read(offset, gaps);
            let mut rest = gaps.as_slice();
            for (&doc, &frequency) in docs.iter().zip(frequencies) {
                visit(doc, rest.split_off(..frequency as usize).expect("they add up"));
            }
            self.blocks.next_block();
        }
    }
}
