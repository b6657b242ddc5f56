//! The random bits in every id.

use std::cell::Cell;

thread_local! {
    static SEED: Cell<Option<u128>> = const { Cell::new(None) };
}

/// A number that has never come up before, on any node, and cannot be guessed.
pub fn next() -> u128 {
    match SEED.get() {
        None => uuid::Uuid::new_v4().as_u128(),
        Some(seed) => {
            SEED.set(Some(seed + 1));
            xxhash_rust::xxh3::xxh3_128(&seed.to_le_bytes())
        }
    }
}

/// Makes this thread's numbers follow from `seed`, so that a simulation can be run again.
pub fn repeat_from(seed: u64) {
    SEED.set(Some(u128::from(seed) << 64));
}
