//! The query DSL.
//!
//! JSON is parsed into a [`Query`], which knows no mapping. Binding it to a shard reads its values by the fields' types
//! and takes the statistics for scores, which gives a tree of [`Node`]s for [`run`] to evaluate. Each query has one
//! file, with both steps.

mod binder;
mod boolean;
mod constant_score;
mod exists;
mod ids;
mod match_phrase;
mod match_text;
mod prefix;
mod query_string;
mod range;
mod run;
mod should_match;
mod term;
mod terms;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::binder::{Binder, Boost};
use self::run::Node;
pub use self::run::Prepared;
use crate::options::{self, Options};
use crate::{Error, Shard};

/// How deep queries may nest.
const MAX_DEPTH: u32 = 30;

/// The most clauses in a query, counting each term of a text and each field that a pattern stands for.
const MAX_CLAUSES: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Query {
    kind: Kind,
    boost: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Kind {
    MatchAll,
    MatchNone,
    Match(match_text::Match),
    MatchPhrase(match_phrase::MatchPhrase),
    Term(term::Term),
    Terms(terms::Terms),
    Ids(ids::Ids),
    Range(range::Range),
    Exists(exists::Exists),
    Bool(boolean::Bool),
    ConstantScore(constant_score::ConstantScore),
    Prefix(prefix::Prefix),
    QueryString(query_string::QueryString),
}

impl Default for Query {
    fn default() -> Self {
        Self { kind: Kind::MatchAll, boost: 1.0 }
    }
}

impl Query {
    pub fn parse(json: &Value) -> Result<Self, Error> {
        Parser::default().query(json)
    }

    /// Binds the query to a shard. Unless `scored`, every match scores 0.
    pub fn prepare(&self, shard: &Shard, scored: bool) -> Result<Prepared, Error> {
        let root = self.bind(&mut Binder::new(shard), if scored { Boost::ONE } else { Boost::UNSCORED })?;
        let root = match shard.filter {
            Some(filter) => Node::all_of(vec![root, filter.bind(&mut Binder::new(shard), Boost::UNSCORED)?]),
            None => root,
        };
        Ok(Prepared::new(root, shard.checkpoint))
    }

    fn bind(&self, binder: &mut Binder, outer: Boost) -> Result<Node, Error> {
        let boost = outer.times(self.boost)?;
        match &self.kind {
            Kind::MatchAll => Ok(boost.constant(Node::Everything)),
            Kind::MatchNone => Ok(Node::Nothing),
            Kind::Match(query) => query.bind(binder, boost),
            Kind::MatchPhrase(query) => query.bind(binder, boost),
            Kind::Term(query) => query.bind(binder, boost),
            Kind::Terms(query) => query.bind(binder).map(|node| boost.constant(node)),
            Kind::Ids(query) => query.bind(binder).map(|node| boost.constant(node)),
            Kind::Range(query) => query.bind(binder).map(|node| boost.constant(node)),
            Kind::Exists(query) => query.bind(binder).map(|node| boost.constant(node)),
            Kind::Prefix(query) => query.bind(binder).map(|node| boost.constant(node)),
            Kind::QueryString(query) => query.bind(binder, boost),
            Kind::Bool(query) => query.bind(binder, boost),
            Kind::ConstantScore(query) => query.bind(binder).map(|node| boost.constant(node)),
        }
    }
}

/// Keeps a query within its limits as it is parsed.
#[derive(Default)]
struct Parser {
    depth: u32,
    /// The queries so far that hold no other.
    clauses: usize,
    queries: usize,
}

impl Parser {
    fn query(&mut self, json: &Value) -> Result<Query, Error> {
        let mut members = json.as_object().into_iter().flatten();
        let (Some((name, body)), None) = (members.next(), members.next()) else {
            return Err(Error::Parsing("a query must be an object with exactly one key, its type".to_owned()));
        };
        if self.depth == MAX_DEPTH {
            return Err(Error::IllegalArgument(format!("the query nests deeper than {MAX_DEPTH} levels")));
        }
        self.queries += 1;
        let queries = self.queries;
        self.depth += 1;
        let query = self.body(name, body)?;
        self.depth -= 1;
        self.clauses += usize::from(self.queries == queries);
        if self.clauses > MAX_CLAUSES {
            return Err(too_many_clauses());
        }
        Ok(query)
    }

    fn body(&mut self, name: &str, body: &Value) -> Result<Query, Error> {
        let mut options = Options::new(format!("[{name}] query"), body)?;
        let kind = match name {
            "match_all" => Kind::MatchAll,
            "match_none" => Kind::MatchNone,
            "match" => Kind::Match(match_text::Match::parse(&mut options)?),
            "match_phrase" => Kind::MatchPhrase(match_phrase::MatchPhrase::parse(&mut options)?),
            "term" => Kind::Term(term::Term::parse(&mut options)?),
            "terms" => Kind::Terms(terms::Terms::parse(&mut options)?),
            "ids" => Kind::Ids(ids::Ids::parse(&mut options)?),
            "range" => Kind::Range(range::Range::parse(&mut options)?),
            "exists" => Kind::Exists(exists::Exists::parse(&mut options)?),
            "prefix" => Kind::Prefix(prefix::Prefix::parse(&mut options)?),
            "query_string" => Kind::QueryString(query_string::QueryString::parse(&mut options)?),
            "bool" => Kind::Bool(boolean::Bool::parse(&mut options, self)?),
            "constant_score" => Kind::ConstantScore(constant_score::ConstantScore::parse(&mut options, self)?),
            _ => return Err(Error::Parsing(format!("unknown or unsupported query [{name}]"))),
        };
        let boost = options.read("boost", "a number, and not negative", |value| {
            options::number(value).map(|boost| boost as f32).filter(|boost| boost.is_finite() && *boost >= 0.0)
        })?;
        options.finish()?;
        Ok(Query { kind, boost: boost.map_or(1.0, f32::abs) })
    }
}

fn too_many_clauses() -> Error {
    Error::IllegalArgument(format!("too many clauses: a query may have at most {MAX_CLAUSES}, counting each term"))
}
