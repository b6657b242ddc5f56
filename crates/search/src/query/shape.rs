//! A query without its values.

use std::fmt::{self, Display, Formatter};

use super::expr::Role;
use super::text::Mode;
use super::{Kind, Query};
use crate::regexp::Syntax;
use crate::shape::list;

impl Query {
    pub(crate) fn shape(&self) -> impl Display {
        fmt::from_fn(|f| write_shape(&self.kind, f))
    }
}

fn write_shape(kind: &Kind, f: &mut Formatter) -> fmt::Result {
    let around = |f: &mut Formatter, name, queries: &[Query]| {
        write!(f, "{name}({})", fmt::from_fn(|f| list(f, queries.iter().map(Query::shape))))
    };
    match kind {
        Kind::MatchAll => f.write_str("match_all"),
        Kind::MatchNone => f.write_str("match_none"),
        Kind::MultiMatch(_) => f.write_str("multi_match"),
        Kind::CombinedFields(_) => f.write_str("combined_fields"),
        Kind::QueryString(_) => f.write_str("query_string"),
        Kind::SimpleQueryString(_) => f.write_str("simple_query_string"),
        Kind::Ids(_) => f.write_str("ids"),
        Kind::DistanceFeature(_) => f.write_str("distance_feature"),
        Kind::Match(query) => write!(f, "{}({})", match_name(query.reading.mode), query.field),
        Kind::Term(query) => write!(f, "term({})", query.field),
        Kind::Terms(query) => write!(f, "terms({})", query.field),
        Kind::TermsSet(query) => write!(f, "terms_set({})", query.field),
        Kind::Range(query) => write!(f, "range({})", query.field),
        Kind::Exists(query) => write!(f, "exists({})", query.field),
        Kind::Pattern(query) => write!(f, "{}({})", pattern_name(query.shape.syntax), query.field),
        Kind::Fuzzy(query) => write!(f, "fuzzy({})", query.field),
        Kind::Geo(query) => write!(f, "geo({})", query.field),
        Kind::Bool(query) => {
            let clause = |(role, query): &(Role, Query)| format!("{}:{}", role.name(), query.shape());
            write!(f, "bool({})", fmt::from_fn(|f| list(f, query.clauses.iter().map(clause))))
        }
        Kind::ConstantScore(query) => write!(f, "constant_score({})", query.shape()),
        Kind::Wrapper(query) => write!(f, "wrapper({})", query.shape()),
        Kind::FunctionScore(outer) => write!(f, "function_score({})", outer.query.shape()),
        Kind::Nested(outer) => write!(f, "nested({}:{})", outer.path, outer.query.shape()),
        Kind::DisMax(query) => around(f, "dis_max", &query.queries[..]),
        Kind::Boosting(query) => around(f, "boosting", &query.queries[..]),
    }
}

fn match_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Words => "match",
        Mode::WordsPrefix => "match_bool_prefix",
        Mode::Phrase => "match_phrase",
        Mode::PhrasePrefix => "match_phrase_prefix",
    }
}

fn pattern_name(syntax: Syntax) -> &'static str {
    match syntax {
        Syntax::Regexp(_) => "regexp",
        Syntax::Wildcard => "wildcard",
        Syntax::Prefix => "prefix",
        Syntax::Literal => "term",
    }
}
