//! The memory of the jobs that run on a node. One in the background outlasts its request, and so the budget of its body.

use std::sync::Arc;

use model::{Kind, memory};
use search::Request;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Result;
use crate::search::encoded_bytes;

const BUDGET_BYTES: usize = 512 << 20;
/// What a slice's pages are taken to hold.
const PAGE_BYTES: usize = 512 << 10;
/// A slice has several copies of its request, each larger than its encoding.
const SWELLING: usize = 8;

pub(crate) struct Room(Arc<Semaphore>);

impl Room {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Semaphore::new(memory::scaled(BUDGET_BYTES))))
    }

    /// A job that is larger than the whole budget runs alone, if the heap has room for its requests.
    pub(super) fn take(&self, request: &Request, slices: usize) -> Result<OwnedSemaphorePermit> {
        let budget = memory::scaled(BUDGET_BYTES);
        let requests = slices * SWELLING * encoded_bytes(&(&request.query, &request.sort, &request.source));
        memory::check_room(requests)?;
        let bytes = (requests + slices * PAGE_BYTES).min(budget);
        Arc::clone(&self.0).try_acquire_many_owned(bytes as u32).map_err(|_| {
            Kind::Rejected.because(format_args!(
                "the jobs of this node would pass the {} MB that [--memory-limit] leaves them; wait for one to end, or \
                 ask for fewer [slices]",
                budget >> 20
            ))
        })
    }
}
