//! Decides what a shard copy does next, from the state and its own condition.

use model::{ClusterRecord, CopyId, Shard, Term};

/// What only the copy's node knows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Condition<'a> {
    pub(super) failure: Option<&'a str>,
    /// The term that it is the running primary of.
    pub(super) leading: Option<Term>,
    /// The highest term that it has led, or found that it cannot lead.
    pub(super) spent: Term,
    /// Whether this process has been its primary. Work of that primary may still run, and only a new term stops it.
    pub(super) has_led: bool,
    /// The term that was on its disk when it opened.
    pub(super) opened_in: Term,
    /// The term whose primary it is aligned with.
    pub(super) aligned: Term,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Wait,
    /// Stop being the primary.
    Resign,
    /// Start as the primary of the record's term.
    Lead,
    /// Swap in this copy as the primary of the next term.
    Promote(CopyId),
    /// Take the next term as the shard's only copy, or go on in this one if the store is away.
    Resume,
    /// Ask the primary to align this copy.
    Greet,
    RecordFailure(Option<String>),
    /// Give up the assignment, so that placement makes a new one.
    Unassign,
    /// Give it up if the store has not reached this term, which the copy has seen. The store has lost that term then,
    /// and the copy would refuse the primary for ever.
    UnassignIfBefore(Term),
}

pub(super) fn next(me: CopyId, own: Condition<'_>, shard: &Shard, cluster: &ClusterRecord) -> Step {
    if own.leading.is_some_and(|term| own.failure.is_some() || !shard.is_led_by(me, term)) {
        return Step::Resign;
    }
    // A node that is marked down acts against nobody.
    let Some(copy) = shard.copy(me).filter(|copy| cluster.is_up(copy.node)) else { return Step::Wait };
    let is_primary = shard.primary == Some(me);
    let can_lead = |id: &CopyId| shard.copy(*id).is_some_and(|copy| copy.in_sync && copy.is_available(cluster));
    let is_last = copy.in_sync && !shard.copies.iter().any(|other| can_lead(&other.id));
    match (own.failure, &copy.failure) {
        (Some(failure), None) => return Step::RecordFailure(Some(failure.to_owned())),
        // It opened after all, and no other copy has taken over, or can.
        (None, Some(_)) if is_primary || is_last => return Step::RecordFailure(None),
        (_, Some(_)) if copy.in_sync => return Step::Wait,
        (_, Some(_)) => return Step::Unassign,
        (None, None) => {}
    }
    let seen = own.opened_in.max(own.spent).max(own.aligned);
    if own.leading.is_some() {
        shard.successor.filter(|successor| *successor != me && can_lead(successor)).map_or(Step::Wait, Step::Promote)
    } else if is_primary {
        if shard.term > own.spent.max(shard.blank_term) {
            Step::Lead
        } else if shard.copies.len() == 1 && shard.term > shard.blank_term && !own.has_led {
            Step::Resume
        } else {
            Step::Promote(me)
        }
    } else if seen > shard.term && !copy.in_sync {
        Step::UnassignIfBefore(seen)
    } else if !shard.primary.as_ref().is_some_and(can_lead) {
        if copy.in_sync { Step::Promote(me) } else { Step::Wait }
    } else if own.aligned < shard.term {
        Step::Greet
    } else {
        Step::Wait
    }
}

#[cfg(test)]
mod tests {
    use model::{ClusterId, IndexDefaults, NodeId, Profile};

    use super::*;

    const A: CopyId = CopyId(1);
    const B: CopyId = CopyId(2);

    /// A leads term 1 on node 1, and B is in sync on node 2.
    fn healthy() -> (Shard, ClusterRecord) {
        let mut cluster = ClusterRecord::new(ClusterId(1), "c", IndexDefaults::CLUSTER);
        let mut shard = Shard::default();
        for copy in [A, B] {
            let name = copy.to_string();
            cluster.join(
                NodeId(copy.0),
                Profile {
                    host: name.clone(),
                    name,
                    pool: model::DEFAULT_POOL.into(),
                    transport: None,
                    http: ([0; 4], 0).into(),
                },
            );
            shard.assign(copy, NodeId(copy.0));
        }
        assert!(shard.promote(A, 0) && shard.set_in_sync(A, 1, B, true));
        (shard, cluster)
    }

    #[test]
    fn a_restarted_primary_takes_a_new_term() {
        let (shard, cluster) = healthy();
        assert_eq!(next(A, Condition::default(), &shard, &cluster), Step::Lead);
        assert_eq!(next(A, Condition { spent: 1, ..Condition::default() }, &shard, &cluster), Step::Promote(A));
    }

    #[test]
    fn only_an_in_sync_copy_on_a_node_that_is_up_takes_over() {
        let (mut shard, mut cluster) = healthy();
        let aligned = Condition { aligned: 1, ..Condition::default() };
        assert_eq!(next(B, aligned, &shard, &cluster), Step::Wait);
        cluster.mark_down(NodeId(1), 0);
        assert_eq!(next(B, aligned, &shard, &cluster), Step::Promote(B));

        let mut both_down = cluster.clone();
        both_down.mark_down(NodeId(2), 0);
        assert_eq!(next(B, aligned, &shard, &both_down), Step::Wait);
        shard.set_in_sync(A, 1, B, false);
        assert_eq!(next(B, aligned, &shard, &cluster), Step::Wait);
    }

    #[test]
    fn a_damaged_primary_is_replaced_before_it_is_given_up() {
        let (mut shard, cluster) = healthy();
        let damaged = Condition { failure: Some("bad"), spent: 1, ..Condition::default() };
        assert_eq!(next(A, Condition { leading: Some(1), ..damaged }, &shard, &cluster), Step::Resign);
        assert_eq!(next(A, damaged, &shard, &cluster), Step::RecordFailure(Some("bad".into())));
        shard.set_failure(A, Some("bad".into()));
        assert_eq!(next(A, damaged, &shard, &cluster), Step::Wait);
        assert_eq!(next(B, Condition::default(), &shard, &cluster), Step::Promote(B));
        assert!(shard.promote(B, 1) && shard.set_in_sync(B, 2, A, false));
        assert_eq!(next(A, damaged, &shard, &cluster), Step::Unassign);
    }
}
