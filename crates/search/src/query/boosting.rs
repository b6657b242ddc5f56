//! `boosting`: the matches of one query, with the scores of those that match another multiplied.

use serde::{Deserialize, Serialize};

use super::binder::Binder;
use super::expr::{Expr, Scorer};
use super::run::{Adjustment, Function};
use super::{Parser, Query, factor};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Boosting {
    /// The positive one, and the negative one.
    pub(super) queries: Box<[Query; 2]>,
    negative_boost: f32,
}

impl Boosting {
    pub(super) fn parse(options: &mut Options, parser: &mut Parser) -> Result<Self, Error> {
        let queries = Box::new([parser.required(options, "positive")?, parser.required(options, "negative")?]);
        let negative_boost = factor(options, "negative_boost")?;
        Ok(Self { queries, negative_boost: negative_boost.ok_or_else(|| options.error("needs a [negative_boost]"))? })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let (positive, weight) = (self.queries[0].bind(binder)?, self.negative_boost);
        let negative = Scorer {
            filter: self.queries[1].bind(binder)?,
            function: Function { factor: None, weight },
            description: format!("negative_boost {weight:?}"),
        };
        Ok(Expr::Adjusted(Box::new(positive), vec![negative], Adjustment::default()))
    }
}
