//! The query DSL.
//!
//! JSON is parsed into a [`Query`], which knows no mapping. Binding it to a shard analyzes its texts and reads its
//! values by the fields' types, which gives an [`Expr`]. That is compiled, with the statistics for scores, into a tree
//! of [`Node`]s for [`run`] to evaluate. Each query has one file, with its parsing and its binding.

mod binder;
mod boolean;
mod boosting;
mod combined_fields;
mod dis_max;
mod exists;
mod expr;
mod function_score;
mod fuzzy;
mod geo;
mod ids;
mod keyed;
mod lookup;
mod match_text;
mod multi_match;
mod nested;
mod parser;
mod pattern;
mod query_string;
mod range;
mod rewrite;
mod rule_out;
mod run;
mod shape;
mod should_match;
mod simple_query_string;
mod spans;
mod term;
mod terms;
mod terms_set;
#[cfg(test)]
mod tests;
mod text;
mod void;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::binder::Binder;
use self::expr::{Boost, Compiler, Expr};
pub(crate) use self::expr::{Explainer, Explanation, Names, Sought, What};
pub use self::lookup::TermsLookup;
use self::parser::{Parser, factor};
pub(crate) use self::run::LEXICONS;
use self::run::Node;
pub use self::run::Prepared;
pub(crate) use self::run::{Accepted, Neighbours, Pattern, WalkScorer};
use crate::{Error, Shard};

/// How deep queries may nest.
const MAX_DEPTH: u32 = 30;

/// The most clauses in a query, counting each term of a text and each field that a pattern stands for.
const MAX_CLAUSES: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Query {
    kind: Kind,
    boost: f32,
    name: Option<String>,
    /// Whether it or any query in it has a name.
    has_names: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Kind {
    MatchAll,
    MatchNone,
    Match(Box<match_text::Match>),
    MultiMatch(Box<multi_match::MultiMatch>),
    CombinedFields(Box<combined_fields::CombinedFields>),
    QueryString(Box<query_string::QueryString>),
    SimpleQueryString(Box<simple_query_string::SimpleQueryString>),
    Term(term::Term),
    Terms(terms::Terms),
    TermsSet(terms_set::TermsSet),
    Ids(ids::Ids),
    Range(range::Range),
    Exists(exists::Exists),
    Pattern(pattern::PatternQuery),
    Fuzzy(fuzzy::FuzzyQuery),
    Bool(boolean::Bool),
    ConstantScore(Box<Query>),
    Wrapper(Box<Query>),
    DisMax(dis_max::DisMax),
    Boosting(boosting::Boosting),
    FunctionScore(function_score::FunctionScore),
    Nested(nested::Nested),
    Geo(geo::Geo),
    DistanceFeature(function_score::DistanceFeature),
}

impl Default for Query {
    fn default() -> Self {
        Self { kind: Kind::MatchAll, boost: 1.0, name: None, has_names: false }
    }
}

impl Query {
    pub fn parse(json: &Value) -> Result<Self, Error> {
        Parser::default().query(json)
    }

    /// Binds the query to a shard. Unless `scored`, every match scores 0.
    pub fn prepare(&self, shard: &Shard, scored: bool) -> Result<Prepared, Error> {
        self.prepare_within(shard, scored, None)
    }

    /// The same, for the matches that `filter` has too.
    pub(crate) fn prepare_within(&self, shard: &Shard, scored: bool, filter: Option<&Self>) -> Result<Prepared, Error> {
        let mut compiler = Compiler::new(shard);
        let mut root = compiler.node(&self.bound(shard)?, Boost::of_root(scored))?;
        for filter in shard.filter.into_iter().chain(filter) {
            root = Node::all_of(vec![root, compiler.node(&filter.bound(shard)?, Boost::UNSCORED)?]);
        }
        Ok(Prepared::new(root, shard, compiler.faults))
    }

    /// See [`brief`](crate::brief).
    pub(crate) fn is_brief(&self, mapping: &mapping::Mapping) -> bool {
        const FEW: usize = 32;
        match &self.kind {
            Kind::MatchAll | Kind::MatchNone | Kind::Term(_) | Kind::Range(_) | Kind::Exists(_) => true,
            Kind::Match(query) => query.reading.fuzziness.is_none(),
            Kind::Terms(query) => query.values.len() <= FEW && query.lookup.is_none(),
            Kind::Ids(query) => query.values.len() <= FEW,
            // Where a keyword's prefix has many terms, its column is scanned instead.
            Kind::Pattern(query) => {
                matches!(query.shape.syntax, crate::regexp::Syntax::Prefix)
                    && mapping
                        .field(&query.field)
                        .is_some_and(|it| matches!(it.kind, mapping::FieldKind::Keyword { .. }))
            }
            Kind::Bool(query) => query.clauses.len() <= FEW && query.clauses.iter().all(|(_, it)| it.is_brief(mapping)),
            Kind::ConstantScore(query) | Kind::Wrapper(query) => query.is_brief(mapping),
            _ => false,
        }
    }

    pub(crate) fn boosted(self, factor: f32) -> Self {
        Self { boost: self.boost * factor, ..self }
    }

    /// The lookups that must be resolved before it can be bound.
    pub fn lookups(&mut self) -> Vec<&mut TermsLookup> {
        let inner: Vec<_> = match &mut self.kind {
            Kind::Terms(terms) => return terms.lookup.iter_mut().collect(),
            Kind::Bool(query) => query.clauses.iter_mut().map(|(_, clause)| clause).collect(),
            Kind::ConstantScore(inner) | Kind::Wrapper(inner) => vec![&mut **inner],
            Kind::Nested(nested) => vec![&mut *nested.query],
            Kind::DisMax(query) => query.queries.iter_mut().collect(),
            Kind::Boosting(query) => query.queries.iter_mut().collect(),
            Kind::FunctionScore(query) => query.queries_mut().collect(),
            _ => Vec::new(),
        };
        inner.into_iter().flat_map(Self::lookups).collect()
    }

    /// What it means in a shard, in Lucene's notation. It fails where a search would. With `rewrite`, a pattern that
    /// is expanded shows as its terms.
    pub fn describe(&self, shard: &Shard, rewrite: bool) -> Result<String, Error> {
        let mut binder = Binder::new(shard);
        binder.shows_expansions = rewrite;
        let expr = self.bind(&mut binder)?;
        Compiler::new(shard).node(&expr, Boost::ONE).map(|_| expr.to_string())
    }

    /// The terms, phrases and patterns that it looks for.
    pub(crate) fn sought(&self, shard: &Shard) -> Result<Vec<Sought>, Error> {
        let mut sought = Vec::new();
        self.bound(shard)?.seek(1.0, &mut sought);
        Ok(sought)
    }

    pub(crate) fn explainer(&self, shard: &Shard) -> Result<Explainer, Error> {
        Explainer::new(&self.bound(shard)?, Boost::ONE, &mut Compiler::new(shard))
    }

    pub(crate) fn has_names(&self) -> bool {
        self.has_names
    }

    /// The queries in these that have a name.
    pub(crate) fn names(queries: &[&Self], shard: &Shard, scored: bool) -> Result<Names, Error> {
        let mut names = Names::default();
        for query in queries {
            names.add(&query.bound(shard)?, Boost::of_root(scored), &mut Compiler::new(shard))?;
        }
        Ok(names)
    }

    fn is_match_all(&self) -> bool {
        matches!(self.kind, Kind::MatchAll)
    }

    fn bound<'a>(&self, shard: &Shard<'a>) -> Result<Expr<'a>, Error> {
        self.bind(&mut Binder::new(shard))
    }

    fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        binder.shard.halt.check()?;
        let expr = match self.kind.bind(binder) {
            Err(Error::QueryShard(_)) if self.is_void(&binder.shard) => Expr::Nothing,
            bound => bound?.boosted(self.boost),
        };
        Ok(match &self.name {
            Some(name) => Expr::Named(Box::new(expr), name.clone()),
            None => expr,
        })
    }
}

impl Kind {
    fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        match self {
            Self::MatchAll => Ok(Expr::Everything),
            Self::MatchNone => Ok(Expr::Nothing),
            Self::Match(query) => query.bind(binder),
            Self::MultiMatch(query) => query.bind(binder),
            Self::CombinedFields(query) => query.bind(binder),
            Self::QueryString(query) => query.bind(binder),
            Self::SimpleQueryString(query) => query.bind(binder),
            Self::Term(query) => query.bind(binder),
            Self::Terms(query) => query.bind(binder),
            Self::TermsSet(query) => query.bind(binder),
            Self::Ids(query) => query.bind(binder),
            Self::Range(query) => query.bind(binder),
            Self::Exists(query) => query.bind(binder),
            Self::Pattern(query) => query.bind(binder),
            Self::Fuzzy(query) => query.bind(binder),
            Self::Bool(query) => query.bind(binder),
            Self::ConstantScore(filter) => filter.bind(binder).map(Expr::constant),
            Self::Wrapper(query) => query.bind(binder),
            Self::DisMax(query) => query.bind(binder),
            Self::Boosting(query) => query.bind(binder),
            Self::FunctionScore(query) => query.bind(binder),
            Self::Nested(query) => query.bind(binder),
            Self::Geo(query) => query.bind(binder),
            Self::DistanceFeature(query) => query.bind(binder),
        }
    }
}

fn too_many_clauses() -> Error {
    Error::IllegalArgument(format!("too many clauses: a query may have at most {MAX_CLAUSES}, counting each term"))
}
