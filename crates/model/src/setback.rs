//! The failures of a shard's copies on one node. Without this memory a broken disk, which holds the fewest copies, would
//! get each replacement too.

use serde::{Deserialize, Serialize};

use crate::NodeId;

/// So many failures may be chance. After each further one the pause is twice as long.
const FORGIVEN: u32 = 2;
const FIRST_PAUSE_MS: u64 = 10_000;
const LONGEST_PAUSE_MS: u64 = 600_000;
const FORGOTTEN_AFTER_MS: u64 = 6 * LONGEST_PAUSE_MS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setback {
    pub node: NodeId,
    /// Since a copy there was last in sync.
    pub count: u32,
    last_ms: u64,
    /// Of the last failure.
    pub why: String,
}

impl Setback {
    pub(crate) fn add_to(all: &mut Vec<Self>, node: NodeId, why: String, now_ms: u64) {
        all.retain(|old| now_ms < old.last_ms + FORGOTTEN_AFTER_MS);
        let count = 1 + all.extract_if(.., |old| old.node == node).map(|old| old.count).sum::<u32>();
        all.push(Self { node, count, last_ms: now_ms, why });
    }

    /// Whether its node is to get no copy of the shard for now.
    pub(crate) fn holds_at(&self, now_ms: u64) -> bool {
        let pause = |doublings| FIRST_PAUSE_MS.saturating_mul(2u64.saturating_pow(doublings)).min(LONGEST_PAUSE_MS);
        self.count.checked_sub(FORGIVEN + 1).is_some_and(|doublings| now_ms < self.last_ms + pause(doublings))
    }
}
