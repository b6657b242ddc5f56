//! What one request may spend on one shard, or on merging, and what all of them may spend at a time.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use model::memory;

use super::Result;
use crate::Error;

const MAX_BYTES: usize = 256 << 20;
/// Memory is drawn from the node's in steps of this size.
const STEP_BYTES: usize = 1 << 20;

/// The sum of all loans.
static LENT: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Budget {
    max_buckets: usize,
    buckets: Cell<usize>,
    bytes: Cell<usize>,
    loan: Loan,
}

impl Budget {
    pub(super) fn new(max_buckets: u32) -> Self {
        Self { max_buckets: max_buckets as usize, buckets: Cell::new(0), bytes: Cell::new(0), loan: Loan::default() }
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
        if self.bytes.get() > self.loan.0.load(Relaxed) + STEP_BYTES { self.draw() } else { Ok(()) }
    }

    pub(super) fn spent(&self) -> usize {
        self.bytes.get()
    }

    #[cold]
    fn draw(&self) -> Result<()> {
        let limit = memory::scaled(MAX_BYTES);
        if self.bytes.get() > limit {
            return Err(Error::TooManyBuckets(format!(
                "The buckets of these aggregations need more than [{}mb] of memory. Narrow the query, widen the \
                 intervals or nest fewer aggregations. This limit follows from [--memory-limit].",
                limit >> 20
            )));
        }
        self.loan.raise_to(self.bytes.get())?;
        memory::check_room(STEP_BYTES).map_err(|failure| Error::Rejected(failure.reason))
    }

    /// Gives back all but what a result holds.
    pub(super) fn keep(self, bytes: usize) -> Result<Loan> {
        drop(self);
        let loan = Loan::default();
        loan.raise_to(bytes).map(|()| loan)
    }
}

/// Memory that counts as the aggregations' until this is dropped.
#[derive(Debug, Default)]
pub(super) struct Loan(AtomicUsize);

impl Loan {
    fn raise_to(&self, bytes: usize) -> Result<()> {
        let (more, limit) = (bytes - self.0.swap(bytes, Relaxed), memory::limit() / 4);
        if LENT.fetch_add(more, Relaxed) + more > limit {
            return Err(Error::Rejected(format!(
                "the searches under way need more than the {} MB that this node has for aggregations, a quarter of \
                 its [--memory-limit]; send the request again, or over fewer shards",
                limit >> 20
            )));
        }
        Ok(())
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        LENT.fetch_sub(*self.0.get_mut(), Relaxed);
    }
}
