//! The queries that Elasticsearch sees at once to match nothing in a shard.
//!
//! It does not bind the rest of such a query, so no fault there fails the search. That is how a query for several indices
//! keeps a decay function from those that lack its field: by a filter on that field, or on `_index`.

use super::binder::Binder;
use super::expr::{Expr, Role};
use super::run::Node;
use super::{Kind, Query};
use crate::Shard;

impl Query {
    pub(super) fn is_void(&self, shard: &Shard) -> bool {
        let leaf = || self.kind.bind(&mut Binder::new(shard));
        match &self.kind {
            Kind::MatchNone => true,
            Kind::Range(range) if shard.mapping.field(&range.field).is_some_and(|field| field.kind.is_date()) => {
                let mut segments = shard.checkpoint.segments().iter().enumerate();
                let Ok(Expr::Filter(dates, _)) = leaf() else { return false };
                !segments.any(|(number, segment)| dates.has_match(segment, number))
            }
            Kind::Exists(_) => matches!(leaf(), Ok(Expr::Filter(Node::Nothing, _))),
            Kind::Term(_) | Kind::Terms(_) | Kind::Range(_) | Kind::Pattern(_) | Kind::Fuzzy(_) => {
                matches!(leaf(), Ok(Expr::Nothing))
            }
            Kind::ConstantScore(inner) | Kind::Wrapper(inner) => inner.is_void(shard),
            Kind::FunctionScore(function_score) => function_score.query.is_void(shard),
            Kind::Bool(bool) => {
                let (required, optional): (Vec<_>, Vec<_>) = (bool.clauses.iter())
                    .filter(|(role, _)| *role != Role::MustNot)
                    .partition(|(role, _)| *role != Role::Should);
                match required.is_empty() {
                    true => !optional.is_empty() && optional.iter().all(|(_, clause)| clause.is_void(shard)),
                    false => required.iter().any(|(_, clause)| clause.is_void(shard)),
                }
            }
            _ => false,
        }
    }
}
