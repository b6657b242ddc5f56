//! `bool`: combines other queries, and adds up their scores.

use serde::{Deserialize, Serialize};

use super::binder::Binder;
use super::expr::{self, Expr, Role};
use super::should_match::ShouldMatch;
use super::{Parser, Query};
use crate::Error;
use crate::options::Options;

const ROLES: [(&str, Role); 4] =
    [("must", Role::Must), ("must_not", Role::MustNot), ("should", Role::Should), ("filter", Role::Filter)];

impl Role {
    pub(super) fn name(self) -> &'static str {
        ROLES.iter().find(|(_, role)| *role == self).map_or("", |(name, _)| name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Bool {
    pub(super) clauses: Vec<(Role, Query)>,
    should_match: Option<ShouldMatch>,
    /// Whether `must_not` alone matches all other documents, and not none.
    adjust_pure_negative: bool,
}

impl Bool {
    pub(super) fn parse(options: &mut Options, parser: &mut Parser) -> Result<Self, Error> {
        let mut clauses = Vec::new();
        for (key, role) in ROLES {
            clauses.extend(parser.queries(options, key)?.into_iter().map(|query| (role, query)));
        }
        Ok(Self {
            clauses,
            should_match: ShouldMatch::parse(options)?,
            adjust_pure_negative: options.flag("adjust_pure_negative")?.unwrap_or(true),
        })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        if self.clauses.is_empty() {
            return Ok(Expr::Everything);
        }
        let clauses = self.clauses.iter().map(|(role, query)| Ok((*role, query.bind(binder)?)));
        let bool = expr::Bool { clauses: clauses.collect::<Result<_, Error>>()?, needed: 0 };
        Ok(match Expr::Bool(bool).needing(self.should_match.as_ref()) {
            Expr::Bool(bool) if self.adjust_pure_negative => bool.or_all_others(),
            expr => expr,
        })
    }
}
