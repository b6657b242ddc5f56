//! Tells the shards that a query's ranges leave nothing of, without binding the rest of the query.

use engine::{SegmentView, ZONE_DOCS};

use super::expr::Role;
use super::{Kind, Query};
use crate::Shard;

impl Query {
    pub(crate) fn nothing() -> Self {
        Self { kind: Kind::MatchNone, ..Self::default() }
    }

    /// Whether every match must lie in some range that no zone of the shard reaches. If so, there is no match.
    pub(crate) fn rules_out(&self, shard: &Shard) -> bool {
        match &self.kind {
            Kind::ConstantScore(inner) | Kind::Wrapper(inner) => inner.rules_out(shard),
            Kind::Bool(query) => {
                let mut required = query.clauses.iter().filter(|(role, _)| matches!(role, Role::Must | Role::Filter));
                required.any(|(_, clause)| clause.rules_out(shard))
            }
            // One that cannot be bound fails the search when that runs.
            Kind::Range(_) => self.prepare(&Shard { filter: None, ..*shard }, false).is_ok_and(|range| {
                let zones = |segment: &SegmentView| 0..segment.max_doc().div_ceil(ZONE_DOCS) as usize;
                !shard.checkpoint.segments().iter().any(|it| zones(it).any(|zone| range.may_match(it, zone)))
            }),
            _ => false,
        }
    }
}
