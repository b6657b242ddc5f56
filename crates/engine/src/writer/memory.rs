//! Counts the memory that the writers of a node hold.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Running totals of bytes. Clones share them.
#[derive(Clone, Default)]
pub struct Memory {
    buffering: Arc<AtomicUsize>,
    sealing: Arc<AtomicUsize>,
}

impl Memory {
    /// What only a seal will free.
    pub fn buffering(&self) -> usize {
        self.buffering.load(Ordering::Relaxed)
    }

    /// What running seals are about to free.
    pub fn sealing(&self) -> usize {
        self.sealing.load(Ordering::Relaxed)
    }

    pub(super) fn share(&self) -> Share {
        Share { total: Arc::clone(&self.buffering), bytes: 0 }
    }

    /// Moves what a buffer's share holds to a share of a seal.
    pub(super) fn start_seal(&self, buffer: &mut Share) -> Share {
        let mut seal = Share { total: Arc::clone(&self.sealing), bytes: 0 };
        seal.set(buffer.bytes);
        buffer.set(0);
        seal
    }
}

/// One holder's part of a total, given back when it is dropped.
pub(super) struct Share {
    total: Arc<AtomicUsize>,
    bytes: usize,
}

impl Share {
    pub(super) fn set(&mut self, bytes: usize) {
        self.total.fetch_add(bytes.wrapping_sub(self.bytes), Ordering::Relaxed);
        self.bytes = bytes;
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}
