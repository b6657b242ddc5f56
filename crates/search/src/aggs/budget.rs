//! What one request may spend on one shard, or on merging.

use std::cell::Cell;

use super::Result;
use crate::Error;

const MAX_BYTES: usize = 256 << 20;

pub(super) struct Budget {
    max_buckets: usize,
    buckets: Cell<usize>,
    bytes: Cell<usize>,
}

impl Budget {
    pub(super) fn new(max_buckets: u32) -> Self {
        Self { max_buckets: max_buckets as usize, buckets: Cell::new(0), bytes: Cell::new(0) }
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
        if self.bytes.get() > MAX_BYTES {
            return Err(Error::TooManyBuckets(format!(
                "The buckets of these aggregations need more than [{}mb] of memory. Narrow the query, widen the \
                 intervals or nest fewer aggregations.",
                MAX_BYTES >> 20
            )));
        }
        Ok(())
    }
}
