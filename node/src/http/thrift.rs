//! Has the allocator give freed memory back at once, for as long as any request waits for memory.
//!
//! Otherwise it keeps freed memory for some seconds, which spares page faults. In a burst of bulks that doubles the heap.

use std::ffi::c_long;
use std::sync::{Mutex, PoisonError};

use mimalloc::sys::mi_option_purge_delay as PURGE_DELAY;

/// How many wait, and the delay from before the first did.
static WAITING: Mutex<(usize, c_long)> = Mutex::new((0, 0));

pub(super) struct Thrift(());

impl Thrift {
    pub(super) fn begin() -> Self {
        let (count, usual) = &mut *WAITING.lock().unwrap_or_else(PoisonError::into_inner);
        if *count == 0 {
            *usual = mimalloc::option_get(PURGE_DELAY);
            mimalloc::option_set(PURGE_DELAY, 0);
        }
        *count += 1;
        Self(())
    }
}

impl Drop for Thrift {
    fn drop(&mut self) {
        let (count, usual) = &mut *WAITING.lock().unwrap_or_else(PoisonError::into_inner);
        *count -= 1;
        if *count == 0 {
            mimalloc::option_set(PURGE_DELAY, *usual);
        }
    }
}
