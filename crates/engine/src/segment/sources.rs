//! The documents as they were sent, in LZ4 blocks.
//!
//! tantivy's store holds its own document format; this one hands out the bytes, which a reply takes as they are.
//! A block is its documents, then the end of each. An index follows the blocks, with each one's first document,
//! checksum and offset.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use tantivy::DocId;
use tantivy::directory::OwnedBytes;

use crate::{Error, Result};

const BLOCK_BYTES: usize = 16 << 10;
const ENTRY_BYTES: usize = 16;

pub(crate) struct SourceWriter<W> {
    out: W,
    written: u64,
    index: Vec<u8>,
    docs: DocId,
    block: Vec<u8>,
    ends: Vec<[u8; 4]>,
}

impl<W: Write> SourceWriter<W> {
    pub(crate) fn new(out: W) -> Self {
        Self { out, written: 0, index: Vec::new(), docs: 0, block: Vec::new(), ends: Vec::new() }
    }

    pub(crate) fn out(&self) -> &W {
        &self.out
    }

    pub(crate) fn push(&mut self, source: &[u8]) -> io::Result<()> {
        self.block.extend_from_slice(source);
        self.ends.push((self.block.len() as u32).to_le_bytes());
        if self.block.len() + 4 * self.ends.len() >= BLOCK_BYTES { self.close_block() } else { Ok(()) }
    }

    /// Adds the documents of another segment that `keep` accepts. Full blocks that stay whole are not decompressed.
    pub(super) fn copy(&mut self, from: &SourceStore, keep: impl Fn(DocId) -> bool) -> Result<()> {
        let mut sources = from.reader();
        for n in 0..from.index().len() - 1 {
            let (docs, compressed) = from.block(n)?;
            let is_full = compressed.first_chunk().is_some_and(|len| u32::from_le_bytes(*len) as usize >= BLOCK_BYTES);
            if is_full && docs.clone().all(&keep) {
                self.close_block()?;
                self.write_block(compressed, docs.len())?;
            } else {
                docs.filter(|&doc| keep(doc)).try_for_each(|doc| Ok::<_, Error>(self.push(sources.get(doc)?)?))?;
            }
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> io::Result<W> {
        self.close_block()?;
        self.write_block(&[], 0)?;
        self.out.write_all(&self.index)?;
        self.out.write_all(&(self.index.len() as u64).to_le_bytes())?;
        Ok(self.out)
    }

    fn close_block(&mut self) -> io::Result<()> {
        if !self.ends.is_empty() {
            self.block.extend_from_slice(self.ends.as_flattened());
            self.write_block(&lz4_flex::block::compress_prepend_size(&self.block), self.ends.len())?;
            self.block.clear();
            self.ends.clear();
        }
        Ok(())
    }

    fn write_block(&mut self, compressed: &[u8], docs: usize) -> io::Result<()> {
        self.index.extend(self.docs.to_le_bytes());
        self.index.extend(crc32fast::hash(compressed).to_le_bytes());
        self.index.extend(self.written.to_le_bytes());
        self.docs += docs as DocId;
        self.written += compressed.len() as u64;
        self.out.write_all(compressed)
    }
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
        Sources { store: self, docs: 0..0, block: Vec::new() }
    }

    fn index(&self) -> &[[u8; ENTRY_BYTES]] {
        self.index.as_chunks().0
    }

    pub(super) fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }

    fn block(&self, n: usize) -> Result<(Range<DocId>, &[u8])> {
        let [entry, next] = [n, n + 1].map(|n| Entry::read(&self.index()[n]));
        let compressed = self.blocks.get(entry.offset..next.offset).filter(|it| crc32fast::hash(it) == entry.checksum);
        compressed.map(|compressed| (entry.first..next.first, compressed)).ok_or_else(|| {
            self.is_damaged.store(true, Ordering::Relaxed);
            Error::damaged("a block of documents fails its checksum")
        })
    }
}

struct Entry {
    first: DocId,
    checksum: u32,
    offset: usize,
}

impl Entry {
    fn read(bytes: &[u8; ENTRY_BYTES]) -> Self {
        let fields = u128::from_le_bytes(*bytes);
        Self { first: fields as u32, checksum: (fields >> 32) as u32, offset: (fields >> 64) as usize }
    }
}

/// Reads the sources of one segment. It keeps the last block, so reading in document order is cheapest.
pub struct Sources<'a> {
    store: &'a SourceStore,
    docs: Range<DocId>,
    block: Vec<u8>,
}

impl Sources<'_> {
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
        let (docs, compressed) =
            self.store.block(self.store.index().partition_point(|it| Entry::read(it).first <= doc) - 1)?;
        let (len, compressed) = lz4_flex::block::uncompressed_size(compressed).map_err(Error::damaged)?;
        self.block.resize(len, 0);
        lz4_flex::block::decompress_into(compressed, &mut self.block).map_err(Error::damaged)?;
        self.docs = docs;
        Ok(())
    }
}
