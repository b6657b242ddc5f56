//! Ids for documents that come without one.
//!
//! An id is 120 bits, written as 20 URL-safe characters: the time in milliseconds (44 bits), a tag that each process
//! draws at random (56), and a counter (20). One process's ids rise bytewise, even if its clock falls, and ids of
//! different processes sort by time. So new ids share long prefixes and land at the end of a shard's dictionary.

use std::sync::atomic::{AtomicU64, Ordering};

const COUNTER_BITS: u32 = 20;
const TAG_BITS: u32 = 56;
const LENGTH: usize = 20;

/// In ASCII order, unlike base64's.
const ALPHABET: &[u8; 64] = b"-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";

pub(crate) struct Generator {
    tag: u128,
    /// The time and counter of the next id. A counter that overflows borrows from the next millisecond.
    next: AtomicU64,
}

impl Generator {
    pub(crate) fn new() -> Self {
        Self { tag: model::random::next() % (1 << TAG_BITS), next: AtomicU64::new(0) }
    }

    /// Reserves `count` ids.
    pub(crate) fn take(&self, count: usize, now_ms: u64) -> impl Iterator<Item = String> + use<> {
        self.next.fetch_max(now_ms << COUNTER_BITS, Ordering::Relaxed);
        let first = self.next.fetch_add(count as u64, Ordering::Relaxed);
        let tag = self.tag;
        (first..first + count as u64).map(u128::from).map(move |stamp| {
            let (time, counter) = (stamp >> COUNTER_BITS, stamp % (1 << COUNTER_BITS));
            encode((time << TAG_BITS | tag) << COUNTER_BITS | counter)
        })
    }
}

fn encode(bits: u128) -> String {
    let digits: [u8; LENGTH] = std::array::from_fn(|at| ALPHABET[(bits >> (6 * (LENGTH - 1 - at))) as usize % 64]);
    String::from_utf8(digits.to_vec()).expect("the alphabet is ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: u64 = 1_800_000_000_000;

    #[test]
    fn ids_rise_when_the_clock_falls_and_when_the_counter_overflows() {
        let generator = Generator::new();
        let mut ids: Vec<_> = generator.take(100, NOW).collect();
        ids.extend(generator.take(100, NOW - 5));
        ids.extend(generator.take((1 << COUNTER_BITS) - 250, NOW).take(1));
        ids.extend(generator.take(100, NOW));
        ids.extend(generator.take(100, NOW + 1));
        assert!(ids.is_sorted_by(|a, b| a < b));
        assert!(ids.iter().all(|id| id.len() == 20));
    }

    #[test]
    fn ids_of_two_processes_differ_and_sort_by_time() {
        let first = |now_ms| Generator::new().take(1, now_ms).next().unwrap();
        assert_ne!(first(NOW), first(NOW));
        assert!((NOW..NOW + 200).map(first).is_sorted());
    }
}
