//! The rows that pass from a field to its buckets.

use tantivy::DocId;

use super::collector::{Block, Slot};

/// One row for each value, in the order of the block's documents and then of the values.
#[derive(Default)]
pub(super) struct Values {
    pub(super) docs: Vec<DocId>,
    pub(super) owners: Vec<Slot>,
    pub(super) keys: Vec<u64>,
    /// Whether a document may have several rows for one owner.
    pub(super) multi_valued: bool,
}

impl Values {
    /// Becomes the rows of `other` whose keys are `wanted`, each with `key` instead.
    #[inline]
    pub(super) fn select(&mut self, other: &Self, key: u64, wanted: impl Fn(u64) -> bool) {
        self.sift(&other.docs, &other.owners, key, |row| wanted(other.keys[row]));
        self.multi_valued = other.multi_valued;
    }

    /// Becomes a row with `key` for each document of the block that is `wanted`.
    #[inline]
    pub(super) fn select_docs(&mut self, block: Block, key: u64, wanted: impl Fn(DocId) -> bool) {
        self.sift(block.docs, block.owners, key, |row| wanted(block.docs[row]));
        self.multi_valued = false;
    }

    /// Writes every row and keeps some, which spares a branch that could not be predicted.
    #[inline]
    fn sift(&mut self, docs: &[DocId], owners: &[Slot], key: u64, wanted: impl Fn(usize) -> bool) {
        self.docs.resize(docs.len(), 0);
        self.owners.resize(docs.len(), 0);
        let mut kept = 0;
        for (row, (&doc, &owner)) in docs.iter().zip(owners).enumerate() {
            (self.docs[kept], self.owners[kept]) = (doc, owner);
            kept += usize::from(wanted(row));
        }
        self.keys.clear();
        self.keys.resize(kept, key);
        self.truncate(kept);
    }

    /// The keys, in runs of one owner.
    pub(super) fn runs(&self) -> impl Iterator<Item = (Slot, &[u64])> {
        self.owners.chunk_by(|a, b| a == b).scan(0, |start, run| {
            *start += run.len();
            Some((run[0], &self.keys[*start - run.len()..*start]))
        })
    }

    /// Keeps the rows to which `new_owner` gives an owner, given their present one and their key.
    pub(super) fn filter(&mut self, mut new_owner: impl FnMut(Slot, u64) -> Option<Slot>) {
        self.compact(|_, owner, key| new_owner(owner, key));
    }

    /// Puts each document's keys for one owner back in order.
    pub(super) fn sort_keys(&mut self) {
        let mut start = 0;
        while self.multi_valued && start < self.keys.len() {
            let row = |row: usize| (self.docs[row], self.owners[row]);
            let end = (start..self.keys.len()).find(|&other| row(other) != row(start)).unwrap_or(self.keys.len());
            self.keys[start..end].sort_unstable();
            start = end;
        }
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

    pub(super) fn extend(&mut self, block: Block, key: u64) {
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
