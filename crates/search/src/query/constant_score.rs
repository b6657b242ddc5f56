//! `constant_score`: the matches of a filter, each with the boost as its score.

use serde::{Deserialize, Serialize};

use super::binder::{Binder, Boost};
use super::run::Node;
use super::{Parser, Query};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ConstantScore {
    filter: Box<Query>,
}

impl ConstantScore {
    pub(super) fn parse(options: &mut Options, parser: &mut Parser) -> Result<Self, Error> {
        let filter = options.take("filter").ok_or_else(|| options.error("needs a [filter]"))?;
        Ok(Self { filter: Box::new(parser.query(filter)?) })
    }

    pub(super) fn bind(&self, binder: &mut Binder) -> Result<Node, Error> {
        self.filter.bind(binder, Boost::UNSCORED)
    }
}
