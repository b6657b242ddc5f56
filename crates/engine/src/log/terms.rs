//! Which primary numbered which operations.

use model::Term;
use serde::{Deserialize, Serialize};

/// A term, and a tag for the process that led it.
///
/// A term alone does not say whose operations these are. A store that comes back from a backup may grant it a second
/// time, and a shard's only copy goes on in it after a restart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Reign(pub(super) u64);

impl Reign {
    pub(crate) fn new(term: Term, tag: u32) -> Self {
        Self(u64::from(tag) << 32 | u64::from(u32::try_from(term).expect("each term takes a swap")))
    }

    pub(crate) fn term(self) -> Term {
        (self.0 as u32).into()
    }
}

/// Each reign with the number of its first operation. The last has no end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms(Vec<(Reign, u64)>);

impl Terms {
    fn at(&self, seq_no: u64) -> Option<Reign> {
        self.0[..self.0.partition_point(|&(_, first)| first <= seq_no)].last().map(|&(reign, _)| reign)
    }

    /// Notes that the operations from `first` on belong to `reign`.
    pub(crate) fn extend(&mut self, reign: Reign, first: u64) {
        self.truncate(first);
        if self.0.last().is_none_or(|&(last, _)| last != reign) {
            self.0.push((reign, first));
        }
    }

    /// Forgets the operations from `end` on.
    pub(crate) fn truncate(&mut self, end: u64) {
        self.0.truncate(self.0.partition_point(|&(_, first)| first < end));
    }

    /// The first operation below `end` that has one reign here and another in `other`, or `end` if they agree.
    pub(crate) fn agreement(&self, other: &Self, end: u64) -> u64 {
        let starts = self.0.iter().chain(&other.0).map(|&(_, first)| first);
        starts.filter(|&seq_no| self.at(seq_no) != other.at(seq_no)).fold(end, u64::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(starts: &[(Term, u64)]) -> Terms {
        Terms(starts.iter().map(|&(term, first)| (Reign::new(term, 7), first)).collect())
    }

    #[test]
    fn two_leaders_of_one_term_do_not_agree() {
        let mut other = terms(&[(1, 0)]);
        other.extend(Reign::new(2, 8), 5);
        assert_eq!(terms(&[(1, 0), (2, 5)]).agreement(&other, 9), 5);
    }

    #[test]
    fn a_tail_from_an_old_term_is_cut_where_the_new_term_starts() {
        let copy = terms(&[(1, 0)]);
        let primary = terms(&[(1, 0), (2, 5)]);
        assert_eq!(copy.agreement(&primary, 9), 5);
        assert_eq!(copy.agreement(&primary, 3), 3);
    }

    #[test]
    fn a_late_alignment_cuts_nothing_of_the_primarys_own_term() {
        let own = terms(&[(1, 0), (2, 5)]);
        assert_eq!(own.agreement(&own, 100), 100);
    }

    #[test]
    fn a_term_that_the_primary_never_saw_is_cut_whole() {
        let copy = terms(&[(1, 0), (2, 4)]);
        let primary = terms(&[(1, 0), (3, 7)]);
        assert_eq!(copy.agreement(&primary, 6), 4);
    }
}
