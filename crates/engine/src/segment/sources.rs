//! The documents as they were sent, in LZ4 blocks.
//!
//! tantivy's store holds its own document format; this one hands out the bytes, which a reply takes as they are.
//! A block is its documents, then the end of each. An index follows the blocks, with each one's first document,
//! checksum, form and offset.
//!
//! Each hit costs a block, so blocks should be small, but a small block finds little to repeat. So every few megabytes
//! one is stored as it is, and serves those after it as their *primer*: the text that they may refer back to.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use lz4_flex::block::{
    compress_prepend_size, compress_prepend_size_with_dict, decompress_into_with_dict, uncompressed_size,
};
use tantivy::DocId;
use tantivy::directory::OwnedBytes;

use crate::{Error, Result};

const BLOCK_BYTES: usize = 8 << 10;
const ENTRY_BYTES: usize = 16;

/// The sizes of a block that may be a primer.
const PRIMER_BYTES: Range<usize> = BLOCK_BYTES..4 * BLOCK_BYTES;
/// After so many blocks a primer gives way to the next.
const MOST_PRIMED: usize = 512;
/// A merge keeps no primer with fewer blocks after it, or it would keep one for each small segment.
const FEWEST_PRIMED: usize = 32;

/// How a block is stored.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Not compressed.
    Primer,
    /// Compressed by itself.
    Alone,
    /// Compressed with the primer that is so many blocks before it.
    Primed(u16),
}

pub(crate) struct SourceWriter<W> {
    out: W,
    written: u64,
    index: Vec<u8>,
    docs: DocId,
    block: Vec<u8>,
    ends: Vec<[u8; 4]>,
    /// The number and the text of the last block that is a primer.
    primer: Option<(usize, Vec<u8>)>,
}

impl<W: Write> SourceWriter<W> {
    pub(crate) fn new(out: W) -> Self {
        Self { out, written: 0, index: Vec::new(), docs: 0, block: Vec::new(), ends: Vec::new(), primer: None }
    }

    pub(crate) fn out(&self) -> &W {
        &self.out
    }

    pub(crate) fn push(&mut self, source: &[u8]) -> io::Result<()> {
        self.block.extend_from_slice(source);
        self.ends.push((self.block.len() as u32).to_le_bytes());
        if self.block.len() + 4 * self.ends.len() >= BLOCK_BYTES { self.close_block() } else { Ok(()) }
    }

    /// Adds the documents of another segment that `keep` accepts. Full blocks that stay whole are not decompressed,
    /// unless their primer has lost a document, of which no trace may stay.
    pub(super) fn copy(&mut self, from: &SourceStore, keep: impl Fn(DocId) -> bool) -> Result<()> {
        let mut sources = from.reader();
        // The numbers of the last primer that was copied: there and here.
        let mut copied_primer = None;
        for n in 0..from.len() {
            let Block { docs, form, bytes } = from.block(n)?;
            let primer_here =
                copied_primer.filter(|&(there, _)| from.primer_of(n) == Some(there)).map(|(_, here)| here);
            let may_copy = match form {
                Form::Primer => from.primes_enough(n),
                Form::Alone => is_full(bytes),
                Form::Primed(_) => is_full(bytes) && primer_here.is_some(),
            };
            if may_copy && docs.clone().all(&keep) {
                self.close_block()?;
                if form == Form::Primer {
                    copied_primer = Some((n, self.blocks()));
                }
                self.write_block(primer_here.map_or(form, |here| self.primed_by(here)), bytes, docs.len())?;
            } else {
                for doc in docs.filter(|&doc| keep(doc)) {
                    self.push(sources.get(doc)?)?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> io::Result<W> {
        self.close_block()?;
        self.write_block(Form::Alone, &[], 0)?;
        self.out.write_all(&self.index)?;
        self.out.write_all(&(self.index.len() as u64).to_le_bytes())?;
        Ok(self.out)
    }

    fn blocks(&self) -> usize {
        self.index.len() / ENTRY_BYTES
    }

    /// The form of the next block, if the one with this number is its primer.
    fn primed_by(&self, primer: usize) -> Form {
        Form::Primed(u16::try_from(self.blocks() - primer).expect("a primer serves only so many"))
    }

    fn close_block(&mut self) -> io::Result<()> {
        if self.ends.is_empty() {
            return Ok(());
        }
        let (mut block, docs) = (std::mem::take(&mut self.block), self.ends.len());
        block.extend_from_slice(self.ends.as_flattened());
        match self.primer.as_ref().filter(|(primer, _)| self.blocks() - primer <= MOST_PRIMED) {
            Some((primer, text)) => {
                self.write_block(self.primed_by(*primer), &compress_prepend_size_with_dict(&block, text), docs)?;
            }
            None if PRIMER_BYTES.contains(&block.len()) => self.write_block(Form::Primer, &block, docs)?,
            None => self.write_block(Form::Alone, &compress_prepend_size(&block), docs)?,
        }
        block.clear();
        self.block = block;
        self.ends.clear();
        Ok(())
    }

    fn write_block(&mut self, form: Form, bytes: &[u8], docs: usize) -> io::Result<()> {
        if form == Form::Primer {
            self.primer = Some((self.blocks(), bytes.to_vec()));
        }
        let entry = Entry { first: self.docs, checksum: crc32fast::hash(bytes), offset: self.written as usize, form };
        self.index.extend(entry.bytes());
        self.docs += docs as DocId;
        self.written += bytes.len() as u64;
        self.out.write_all(bytes)
    }
}

/// Whether a compressed block holds as much as a block should.
fn is_full(compressed: &[u8]) -> bool {
    uncompressed_size(compressed).is_ok_and(|(len, _)| len >= BLOCK_BYTES)
}

pub(super) struct SourceStore {
    blocks: OwnedBytes,
    /// An entry for each block, and one for the end.
    index: OwnedBytes,
    is_damaged: AtomicBool,
}

impl SourceStore {
    pub(super) fn open(bytes: OwnedBytes) -> Self {
        let (body, mut index_len) = bytes.rsplit(8);
        let (blocks, index) = body.rsplit(index_len.read_u64() as usize);
        Self { blocks, index, is_damaged: AtomicBool::new(false) }
    }

    pub(super) fn reader(&self) -> Sources<'_> {
        Sources { store: self, docs: 0..0, block: Vec::new(), primer: None }
    }

    fn index(&self) -> &[[u8; ENTRY_BYTES]] {
        self.index.as_chunks().0
    }

    pub(super) fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }

    /// The number of blocks.
    fn len(&self) -> usize {
        self.index().len() - 1
    }

    fn primes_enough(&self, primer: usize) -> bool {
        primer + FEWEST_PRIMED < self.len() && self.primer_of(primer + FEWEST_PRIMED) == Some(primer)
    }

    fn primer_of(&self, n: usize) -> Option<usize> {
        match Entry::read(&self.index()[n]).form {
            Form::Primed(distance) => n.checked_sub(distance.into()),
            Form::Primer | Form::Alone => None,
        }
    }

    fn block(&self, n: usize) -> Result<Block<'_>> {
        let [entry, next] = [n, n + 1].map(|n| Entry::read(&self.index()[n]));
        let bytes = self.blocks.get(entry.offset..next.offset).filter(|it| crc32fast::hash(it) == entry.checksum);
        bytes.map(|bytes| Block { docs: entry.first..next.first, form: entry.form, bytes }).ok_or_else(|| {
            self.is_damaged.store(true, Ordering::Relaxed);
            Error::damaged("a block of documents fails its checksum")
        })
    }
}

struct Block<'a> {
    docs: Range<DocId>,
    form: Form,
    bytes: &'a [u8],
}

struct Entry {
    first: DocId,
    checksum: u32,
    /// It has 48 bits.
    offset: usize,
    form: Form,
}

impl Entry {
    fn read(bytes: &[u8; ENTRY_BYTES]) -> Self {
        let fields = u128::from_le_bytes(*bytes);
        let form = match (fields >> 64) as u16 {
            0 => Form::Alone,
            u16::MAX => Form::Primer,
            distance => Form::Primed(distance),
        };
        Self { first: fields as u32, checksum: (fields >> 32) as u32, offset: (fields >> 80) as usize, form }
    }

    fn bytes(&self) -> [u8; ENTRY_BYTES] {
        let form = match self.form {
            Form::Alone => 0,
            Form::Primer => u16::MAX,
            Form::Primed(distance) => distance,
        };
        let low = u128::from(self.first) | u128::from(self.checksum) << 32 | u128::from(form) << 64;
        (low | (self.offset as u128) << 80).to_le_bytes()
    }
}

/// Reads the sources of one segment. It keeps the last block, so reading in document order is cheapest.
pub struct Sources<'a> {
    store: &'a SourceStore,
    docs: Range<DocId>,
    block: Vec<u8>,
    /// The number and the text of the primer that last passed its checksum.
    primer: Option<(usize, &'a [u8])>,
}

impl<'a> Sources<'a> {
    pub fn get(&mut self, doc: DocId) -> Result<&[u8]> {
        if !self.docs.contains(&doc) {
            self.load(doc)?;
        }
        let (bytes, ends) = self.block.split_at(self.block.len() - 4 * self.docs.len());
        let end = |n: DocId| u32::from_le_bytes(ends.as_chunks().0[n as usize]) as usize;
        let n = doc - self.docs.start;
        Ok(&bytes[n.checked_sub(1).map_or(0, end)..end(n)])
    }

    fn load(&mut self, doc: DocId) -> Result<()> {
        self.docs = 0..0;
        let n = self.store.index().partition_point(|it| Entry::read(it).first <= doc) - 1;
        let Block { docs, form, bytes } = self.store.block(n)?;
        if form == Form::Primer {
            bytes.clone_into(&mut self.block);
        } else {
            let primer = self.store.primer_of(n).map_or(Ok(&[][..]), |primer| self.primer(primer))?;
            let (len, compressed) = uncompressed_size(bytes).map_err(Error::damaged)?;
            self.block.resize(len, 0);
            decompress_into_with_dict(compressed, &mut self.block, primer).map_err(Error::damaged)?;
        }
        self.docs = docs;
        Ok(())
    }

    fn primer(&mut self, n: usize) -> Result<&'a [u8]> {
        match self.primer {
            Some((last, text)) if last == n => Ok(text),
            _ => Ok(self.primer.insert((n, self.store.block(n)?.bytes)).1),
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn store(fill: impl FnOnce(&mut SourceWriter<Vec<u8>>)) -> SourceStore {
        let mut writer = SourceWriter::new(Vec::new());
        fill(&mut writer);
        SourceStore::open(OwnedBytes::new(writer.finish().unwrap()))
    }

    /// It starts with a mark that no other has.
    fn document(rng: &mut Rng) -> Vec<u8> {
        let words = [0, 9000, 40, rng.usize(..500)][rng.usize(..100).min(3)];
        let mut text = format!("{:032x}", rng.u128(..));
        text.extend((0..words).map(|_| ["clay ", "shard ", "ink "][rng.usize(..3)]));
        text.into()
    }

    #[test]
    fn merged_stores_hold_the_kept_documents_and_no_trace_of_the_others() {
        for seed in 0..6 {
            let mut rng = Rng::with_seed(seed);
            let counts = [1, 600, 5, if seed == 0 { 5000 } else { 30 }, 600];
            let inputs = counts.map(|count| Vec::from_iter((0..count).map(|_| document(&mut rng))));
            let keep = |doc: DocId| [true, doc != 1, doc % 97 != 96][seed as usize % 3];
            let merged = store(|out| {
                for docs in &inputs {
                    out.copy(&store(|out| docs.iter().for_each(|doc| out.push(doc).unwrap())), keep).unwrap();
                }
            });

            let (kept, dropped): (Vec<_>, Vec<_>) =
                inputs.iter().flat_map(|docs| (0..).zip(docs)).partition(|&(doc, _)| keep(doc));
            let (mut sources, mut order) = (merged.reader(), Vec::from_iter(0..kept.len()));
            rng.shuffle(&mut order[..200]);
            order.into_iter().for_each(|n| assert_eq!(sources.get(n as DocId).unwrap(), kept[n].1, "seed {seed}"));
            assert!(dropped.iter().all(|(_, doc)| memchr::memmem::find(&merged.blocks, &doc[..32]).is_none()));
            assert!(merged.blocks.len() < kept.iter().map(|(_, doc)| doc.len()).sum::<usize>() * 3 / 5);
        }
    }

    #[test]
    fn damage_to_a_primer_fails_the_blocks_that_rest_on_it() {
        let whole = store(|out| (0..100).for_each(|n| out.push(&[n; 200]).unwrap()));
        let mut blocks = whole.blocks.to_vec();
        blocks[10] ^= 1;
        let damaged = SourceStore { blocks: OwnedBytes::new(blocks), ..whole };
        assert!(damaged.reader().get(99).is_err() && damaged.is_damaged());
    }
}
