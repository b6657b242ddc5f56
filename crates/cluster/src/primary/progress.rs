//! How far a primary and each of its followers have got, and so what is committed.

use std::collections::BTreeMap;

use engine::CheckpointId;
use model::CopyId;

#[derive(Clone, Debug, Default)]
pub(super) struct Progress {
    /// The operations in the primary's log.
    pub(super) appended: u64,
    /// The operations that the primary has fsynced.
    pub(super) durable: u64,
    /// The operations that every awaited copy has fsynced. `None` until each has confirmed this term.
    committed: Option<u64>,
    /// The operations that the primary's disk knows to be committed.
    marked: u64,
    /// A copy outside the in-sync set may have this many operations, and a store that comes back from a backup may
    /// let it lead. Until more than these are marked, nothing is reported that is not, so the primary would notice.
    left_behind_at: Option<u64>,
    /// Counts the requests to have the term confirmed.
    pub(super) round: u64,
    /// The checkpoint that searches see. `None` until the primary serves.
    pub(super) shown: Option<CheckpointId>,
    /// Counts the times that the durable checkpoint or the start of the log has moved.
    pub(super) flushes: u64,
    pub(super) followers: BTreeMap<CopyId, Follower>,
}

/// Another copy of the shard, as far as its replies in this term tell.
#[derive(Clone, Debug, Default)]
pub(super) struct Follower {
    /// Whether commits wait for it. That holds whenever the record may have it in the in-sync set.
    pub(super) is_awaited: bool,
    /// The operations that it has fsynced.
    pub(super) durable: Option<u64>,
    pub(super) round: u64,
    /// Whether its log has reached the primary's since it was last aligned.
    pub(super) has_caught_up: bool,
    /// Whether it has fetched a checkpoint since it was last aligned, and so takes new pins without much delay.
    pub(super) has_segments: bool,
    /// The checkpoint that it has switched to since it was last aligned, once it has the older pins too.
    pub(super) shown: Option<CheckpointId>,
    /// The primary's flushes that it has followed.
    pub(super) flushes: u64,
    /// Whether it has been failing for so long that the shard should go on without it.
    pub(super) is_broken: bool,
    /// Counts its requests to be aligned.
    pub(super) greetings: u64,
}

impl Follower {
    pub(super) fn is_current(&self) -> bool {
        self.has_caught_up && self.shown.is_some()
    }
}

/// What a primary does about one follower's place in the in-sync set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    Await(bool),
    /// Swap it into the set or out of it.
    Record(bool),
}

impl Progress {
    pub(super) fn new(ops: u64, in_sync: impl Iterator<Item = CopyId>) -> Self {
        let followers = in_sync.map(|copy| (copy, Follower { is_awaited: true, ..Follower::default() })).collect();
        Self { appended: ops, followers, ..Self::default() }
    }

    fn awaited(&self) -> impl Iterator<Item = &Follower> {
        self.followers.values().filter(|follower| follower.is_awaited)
    }

    /// Follows up any change. What was committed stays so when another copy starts to be awaited.
    pub(super) fn advance(&mut self) {
        let everywhere = self.awaited().map(|follower| follower.durable).fold(Some(self.durable), Option::min);
        self.committed = self.committed.max(everywhere);
    }

    pub(super) fn is_committed(&self, ops: u64) -> bool {
        self.committed >= Some(ops) && (self.left_behind_at.is_none() || self.marked >= ops)
    }

    pub(super) fn set_awaited(&mut self, copy: CopyId, is_awaited: bool) {
        self.followers.entry(copy).or_default().is_awaited = is_awaited;
        self.leave_behind(copy);
    }

    /// Notes that a follower which commits do not wait for may get no further.
    pub(super) fn leave_behind(&mut self, copy: CopyId) {
        if self.followers.get(&copy).is_some_and(|follower| !follower.is_awaited) {
            self.left_behind_at = Some(self.appended);
        }
    }

    /// The operations that wait to be marked as committed, if any do.
    pub(super) fn unmarked(&self) -> Option<u64> {
        self.committed.filter(|&committed| committed > self.marked && self.left_behind_at.is_some())
    }

    pub(super) fn note_marked(&mut self, ops: u64) {
        self.marked = ops;
        self.left_behind_at.take_if(|at| ops > *at);
    }

    pub(super) fn is_flushed_everywhere(&self, flushes: u64) -> bool {
        self.awaited().all(|follower| follower.flushes >= flushes)
    }

    pub(super) fn is_confirmed(&self, round: u64) -> bool {
        self.awaited().all(|follower| follower.round >= round)
    }

    pub(super) fn is_shown_everywhere(&self, checkpoint: CheckpointId) -> bool {
        self.awaited().all(|follower| follower.shown >= Some(checkpoint))
    }

    /// The copies that hold each committed operation.
    pub(super) fn copies(&self) -> u32 {
        1 + self.awaited().count() as u32
    }

    /// The first operation that a follower which is answering still needs from the log.
    pub(super) fn needed_from(&self) -> u64 {
        let answering = self.followers.values().filter(|follower| !follower.is_broken);
        answering.filter_map(|follower| follower.durable).fold(u64::MAX, u64::min)
    }

    /// The next move for a follower. `recorded` is whether the record has it in sync, or `None` while a swap's
    /// outcome is unknown; only a later swap that succeeds can settle that.
    pub(super) fn next_move(&self, copy: CopyId, is_available: bool, recorded: Option<bool>) -> Option<Move> {
        let follower = self.followers.get(&copy)?;
        let belongs = is_available && !follower.is_broken && (recorded == Some(true) || follower.is_current());
        match (belongs, recorded) {
            (true, Some(true)) => None,
            (true, _) if !follower.is_awaited => Some(Move::Await(true)),
            (true, _) => {
                (follower.durable >= self.committed && follower.shown >= self.shown).then_some(Move::Record(true))
            }
            (false, Some(false)) => follower.is_awaited.then_some(Move::Await(false)),
            (false, _) => Some(Move::Record(false)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const B: CopyId = CopyId(2);

    fn change(progress: &mut Progress, change: impl FnOnce(&mut Follower)) {
        change(progress.followers.entry(B).or_default());
        progress.advance();
    }

    #[test]
    fn nothing_is_committed_until_the_primary_and_every_awaited_copy_have_fsynced_it() {
        let mut progress = Progress::new(0, [B].into_iter());
        progress.advance();
        assert!(!progress.is_committed(0));
        change(&mut progress, |follower| follower.durable = Some(9));
        assert!(progress.is_committed(0) && !progress.is_committed(1));
        progress.durable = 12;
        progress.advance();
        assert!(progress.is_committed(9) && !progress.is_committed(10));
    }

    #[test]
    fn the_first_write_that_a_dropped_copy_surely_lacks_waits_to_be_marked() {
        let mut progress = Progress { durable: 9, ..Progress::new(9, [B].into_iter()) };
        change(&mut progress, |follower| follower.is_awaited = false);
        progress.leave_behind(B);
        for ops in [9, 10] {
            (progress.appended, progress.durable) = (ops, ops);
            progress.advance();
            assert_eq!((progress.is_committed(ops), progress.unmarked()), (false, Some(ops)));
            progress.note_marked(ops);
            assert!(progress.is_committed(ops));
        }
        (progress.appended, progress.durable) = (11, 11);
        progress.advance();
        assert_eq!((progress.is_committed(11), progress.unmarked()), (true, None));
    }

    #[test]
    fn a_joiner_is_awaited_before_it_is_proposed_and_until_a_swap_settles_that_it_is_out() {
        let shown = Some(CheckpointId::default());
        let mut progress = Progress { durable: 9, shown, ..Progress::new(9, [].into_iter()) };
        change(&mut progress, |joiner| joiner.durable = Some(5));
        assert_eq!(progress.next_move(B, true, Some(false)), None);

        change(&mut progress, |joiner| (joiner.has_caught_up, joiner.shown) = (true, shown));
        assert_eq!(progress.next_move(B, true, Some(false)), Some(Move::Await(true)));
        change(&mut progress, |joiner| joiner.is_awaited = true);
        assert_eq!(progress.next_move(B, true, Some(false)), None);
        change(&mut progress, |joiner| joiner.durable = Some(9));
        assert_eq!(progress.next_move(B, true, Some(false)), Some(Move::Record(true)));

        // That swap times out, and the joiner dies.
        assert_eq!(progress.next_move(B, false, None), Some(Move::Record(false)));
        assert_eq!(progress.next_move(B, false, Some(false)), Some(Move::Await(false)));
    }
}
