//! `dis_max`: the matches of any of some queries, each with the best of their scores and a share of the others.

use serde::{Deserialize, Serialize};

use super::binder::Binder;
use super::expr::Expr;
use super::{Parser, Query};
use crate::Error;
use crate::options::{self, Options};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct DisMax {
    pub(super) queries: Vec<Query>,
    tie_breaker: f32,
}

impl DisMax {
    pub(super) fn parse(options: &mut Options, parser: &mut Parser) -> Result<Self, Error> {
        let queries = parser.queries(options, "queries")?;
        if queries.is_empty() {
            return Err(options.error("needs at least one of [queries]"));
        }
        Ok(Self { queries, tie_breaker: tie_breaker(options)?.unwrap_or(0.0) })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let options = self.queries.iter().map(|query| query.bind(binder));
        Ok(Expr::Best(options.collect::<Result<_, _>>()?, self.tie_breaker))
    }
}

pub(super) fn tie_breaker(options: &mut Options) -> Result<Option<f32>, Error> {
    let share = |json| options::number(json).filter(|share| (0.0..=1.0).contains(share)).map(|share| share as f32);
    options.read("tie_breaker", "a number from 0 to 1", share)
}
