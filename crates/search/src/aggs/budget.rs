//! What one request may spend on one shard, or on merging, and what all of them may spend at a time.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use model::memory;

use super::Result;
use crate::Error;

const MAX_BYTES: usize = 256 << 20;
/// Memory is drawn from the node's in steps of this size, so that most aggregations never touch the shared count.
const STEP_BYTES: usize = 1 << 20;

/// What all budgets of the process have drawn.
static DRAWN: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Budget {
    max_buckets: usize,
    buckets: Cell<usize>,
    bytes: Cell<usize>,
    drawn: Cell<usize>,
}

impl Budget {
    pub(super) fn new(max_buckets: u32) -> Self {
        Self { max_buckets: max_buckets as usize, buckets: Cell::new(0), bytes: Cell::new(0), drawn: Cell::new(0) }
    }

    /// Counts buckets that are sure to be in the reply. Those that may yet be dropped only cost memory.
    pub(super) fn show(&self, buckets: usize) -> Result<()> {
        self.buckets.update(|shown| shown + buckets);
        if self.buckets.get() > self.max_buckets {
            return Err(Error::TooManyBuckets(format!(
                "Trying to create too many buckets. Must be less than or equal to: [{}]. This limit can be set by \
                 changing the [search.max_buckets] cluster level setting.",
                self.max_buckets
            )));
        }
        Ok(())
    }

    pub(super) fn spend(&self, bytes: usize) -> Result<()> {
        self.respend(&mut 0, bytes)
    }

    /// Pays for something that has `paid` so far, and now takes `bytes`.
    pub(super) fn respend(&self, paid: &mut usize, bytes: usize) -> Result<()> {
        self.bytes.update(|spent| spent - *paid + bytes);
        *paid = bytes;
        if self.bytes.get() > self.drawn.get() + STEP_BYTES { self.draw() } else { Ok(()) }
    }

    #[cold]
    fn draw(&self) -> Result<()> {
        let (own_limit, shared_limit) = (memory::scaled(MAX_BYTES), memory::limit() / 4);
        if self.bytes.get() > own_limit {
            return Err(Error::TooManyBuckets(format!(
                "The buckets of these aggregations need more than [{}mb] of memory. Narrow the query, widen the \
                 intervals or nest fewer aggregations. This limit follows from [--memory-limit].",
                own_limit >> 20
            )));
        }
        let more = self.bytes.get() - self.drawn.replace(self.bytes.get());
        if DRAWN.fetch_add(more, Relaxed) + more > shared_limit {
            return Err(Error::Rejected(format!(
                "other searches hold the {} MB that this node has for aggregations, a quarter of its \
                 [--memory-limit]; send the request again",
                shared_limit >> 20
            )));
        }
        Ok(())
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        if self.drawn.get() > 0 {
            DRAWN.fetch_sub(self.drawn.get(), Relaxed);
        }
    }
}
