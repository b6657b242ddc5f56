//! `nested`: the documents with a nested object that matches a query.

use serde::{Deserialize, Serialize};

use super::binder::Binder;
use super::expr::{Expr, Role};
use super::parser::Parser;
use super::run::JoinMode;
use super::{Kind, Query};
use crate::Error;
use crate::options::Options;
use crate::top_hits::TopHits;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Nested {
    pub(crate) path: String,
    pub(crate) query: Box<Query>,
    /// With their name.
    pub(crate) inner_hits: Option<(String, TopHits)>,
    score_mode: JoinMode,
    ignore_unmapped: bool,
}

impl Nested {
    pub(super) fn parse(options: &mut Options, parser: &mut Parser) -> Result<Self, Error> {
        let path = options.required_text("path")?;
        let modes = [
            ("avg", JoinMode::Avg),
            ("sum", JoinMode::Sum),
            ("max", JoinMode::Max),
            ("min", JoinMode::Min),
            ("none", JoinMode::None),
        ];
        let score_mode = options.choice("score_mode", &modes)?.unwrap_or(JoinMode::Avg);
        let inner_hits = options
            .take("inner_hits")
            .map(|json| options.within("inner_hits", json, |list| TopHits::parse_named(list, &path)));
        Ok(Self {
            inner_hits: inner_hits.transpose()?,
            query: parser.required(options, "query")?.into(),
            ignore_unmapped: options.flag("ignore_unmapped")?.unwrap_or(false),
            path,
            score_mode,
        })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let (outer, name) = (binder.shard, &self.path);
        let Some(path) = outer.mapping.nested(name) else {
            return match (outer.mapping.is_object(name), self.ignore_unmapped) {
                (_, true) => Ok(Expr::Nothing),
                (false, false) => {
                    Err(Error::QueryShard(format!("[nested] failed to find nested object under path [{name}]")))
                }
                (true, false) => {
                    Err(Error::QueryShard(format!("[nested] the object under path [{name}] is not of nested type")))
                }
            };
        };
        binder.shard = outer.within(Some(path));
        let inner = self.query.bind(binder);
        binder.shard = outer;
        Ok(Expr::Nested(Box::new(inner?), path, self.score_mode))
    }
}

impl Query {
    /// The `nested` queries in it that are in no other, and that a hit may match.
    pub(crate) fn outermost_nested(&self) -> Vec<&Nested> {
        let inner: Vec<&Self> = match &self.kind {
            Kind::Nested(nested) => return vec![nested],
            Kind::Bool(query) => {
                query.clauses.iter().filter(|(role, _)| *role != Role::MustNot).map(|(_, clause)| clause).collect()
            }
            Kind::ConstantScore(inner) | Kind::Wrapper(inner) => vec![inner],
            Kind::DisMax(query) => query.queries.iter().collect(),
            Kind::Boosting(query) => query.queries.iter().collect(),
            Kind::FunctionScore(query) => vec![&query.query],
            _ => Vec::new(),
        };
        inner.into_iter().flat_map(Self::outermost_nested).collect()
    }
}
