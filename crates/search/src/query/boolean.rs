//! `bool`: combines other queries, and adds up their scores.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::binder::{Binder, Boost};
use super::run::Node;
use super::should_match::ShouldMatch;
use super::{Parser, Query};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Bool {
    must: Vec<Query>,
    filter: Vec<Query>,
    should: Vec<Query>,
    must_not: Vec<Query>,
    should_match: Option<ShouldMatch>,
    /// Whether `must_not` alone matches all other documents, and not none.
    adjust_pure_negative: bool,
}

impl Bool {
    pub(super) fn parse(options: &mut Options, parser: &mut Parser) -> Result<Self, Error> {
        let mut clauses = |key| match options.take(key) {
            None => Ok(Vec::new()),
            Some(Value::Array(clauses)) => clauses.iter().map(|clause| parser.query(clause)).collect(),
            Some(clause) => parser.query(clause).map(|clause| vec![clause]),
        };
        Ok(Self {
            must: clauses("must")?,
            filter: clauses("filter")?,
            should: clauses("should")?,
            must_not: clauses("must_not")?,
            should_match: ShouldMatch::parse(options)?,
            adjust_pure_negative: options.flag("adjust_pure_negative")?.unwrap_or(true),
        })
    }

    pub(super) fn bind(&self, binder: &mut Binder, boost: Boost) -> Result<Node, Error> {
        let mut bind = |clauses: &[Query], boost| -> Result<Vec<_>, _> {
            clauses.iter().map(|clause| clause.bind(binder, boost)).collect()
        };
        let mut required = bind(&self.must, boost)?;
        required.extend(bind(&self.filter, Boost::UNSCORED)?);
        let should = bind(&self.should, boost)?;
        let excluded = Node::not(Node::any_of(bind(&self.must_not, Boost::UNSCORED)?, 1));

        if required.is_empty() && should.is_empty() {
            return Ok(match self.must_not.as_slice() {
                [] => boost.constant(Node::Everything),
                _ if self.adjust_pure_negative => excluded,
                _ => Node::Nothing,
            });
        }
        let needed = self.should_match.as_ref().map_or(0, |spec| spec.of(should.len()));
        let needed = needed.max(usize::from(required.is_empty()));
        required.extend([Node::any_of(should, needed), excluded]);
        Ok(Node::all_of(required))
    }
}
