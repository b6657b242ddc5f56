//! Which primary numbered which operations.

use model::Term;
use serde::{Deserialize, Serialize};

/// Each term with the number of its first operation. The last term has no end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms(Vec<(Term, u64)>);

impl Terms {
    /// The term of an operation.
    pub(crate) fn at(&self, seq_no: u64) -> Option<Term> {
        self.0[..self.0.partition_point(|&(_, first)| first <= seq_no)].last().map(|&(term, _)| term)
    }

    /// Notes that the operations from `first` on belong to `term`.
    pub(crate) fn extend(&mut self, term: Term, first: u64) {
        self.truncate(first);
        if self.0.last().is_none_or(|&(last, _)| last != term) {
            self.0.push((term, first));
        }
    }

    /// Forgets the operations from `end` on.
    pub(crate) fn truncate(&mut self, end: u64) {
        self.0.truncate(self.0.partition_point(|&(_, first)| first < end));
    }

    /// The first operation below `end` that has one term here and another in `other`, or `end` if they agree.
    pub(crate) fn agreement(&self, other: &Self, end: u64) -> u64 {
        let starts = self.0.iter().chain(&other.0).map(|&(_, first)| first);
        starts.filter(|&seq_no| self.at(seq_no) != other.at(seq_no)).fold(end, u64::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_from_an_old_term_is_cut_where_the_new_term_starts() {
        let copy = Terms(vec![(1, 0)]);
        let primary = Terms(vec![(1, 0), (2, 5)]);
        assert_eq!(copy.agreement(&primary, 9), 5);
        assert_eq!(copy.agreement(&primary, 3), 3);
    }

    #[test]
    fn a_late_alignment_cuts_nothing_of_the_primarys_own_term() {
        let terms = Terms(vec![(1, 0), (2, 5)]);
        assert_eq!(terms.agreement(&terms, 100), 100);
    }

    #[test]
    fn a_term_that_the_primary_never_saw_is_cut_whole() {
        let copy = Terms(vec![(1, 0), (2, 4)]);
        let primary = Terms(vec![(1, 0), (3, 7)]);
        assert_eq!(copy.agreement(&primary, 6), 4);
    }
}
