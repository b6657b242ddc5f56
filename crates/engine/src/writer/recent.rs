//! The operations that no segment holds yet, by id.

use std::sync::Arc;

use crate::checkpoint::Dead;
use crate::interner::Interner;
use crate::log::{Batch, Extent, Numbered};
use crate::segment::{IdKey, Segment};
use crate::write::Last;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) last: Last,
    /// Where the log has the operation.
    pub(super) extent: Extent,
    pub(super) checksum: u32,
    /// Whether any of the id's operations leaves a dead document behind.
    kills: bool,
}

/// The last operation on each id since some seal.
#[derive(Default)]
pub(super) struct Recent {
    ids: Interner,
    entries: Vec<Entry>,
}

impl Recent {
    pub(super) fn get(&self, id: &str) -> Option<Entry> {
        self.ids.find(id.as_bytes()).map(|n| self.entries[n as usize])
    }

    pub(super) fn record(&mut self, Numbered { operation, stamp, extent }: &Numbered<'_>, batch: &Batch) {
        let last = Last { stamp: *stamp, deleted: operation.source.is_none() };
        let entry = Entry {
            last,
            extent: *extent,
            checksum: extent.checksum(batch),
            kills: operation.replaces || last.deleted,
        };
        match self.entries.get_mut(self.ids.intern(operation.id.as_bytes()) as usize) {
            Some(earlier) => *earlier = Entry { kills: true, ..entry },
            None => self.entries.push(entry),
        }
    }

    /// Marks what these operations delete or replace, in segments whose last one holds the operations themselves.
    pub(super) fn kill(&self, parts: &mut [(Arc<Segment>, Arc<Dead>)]) {
        for (n, entry) in (0..).zip(&self.entries).filter(|(_, entry)| entry.kills) {
            let key = IdKey::new(self.ids.strings().get(n));
            let mut survivor = !entry.last.deleted;
            for (segment, dead) in parts.iter_mut().rev() {
                let newest = std::mem::take(&mut survivor).then(|| segment.ids().docs(key).max()).flatten();
                for doc in segment.ids().docs(key).filter(|&doc| Some(doc) != newest) {
                    if !dead.contains(doc) {
                        Arc::make_mut(dead).extend([doc]);
                    }
                }
            }
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.ids.heap_bytes() + self.entries.capacity() * size_of::<Entry>()
    }
}
