//! Reads a query from JSON, and keeps it within its limits as it goes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use serde_json::Value;

use super::boolean::Bool;
use super::boosting::Boosting;
use super::combined_fields::CombinedFields;
use super::dis_max::DisMax;
use super::exists::Exists;
use super::function_score::{DistanceFeature, FunctionScore};
use super::fuzzy::FuzzyQuery;
use super::geo::Geo;
use super::ids::Ids;
use super::match_text::Match;
use super::multi_match::MultiMatch;
use super::nested::Nested;
use super::pattern::PatternQuery;
use super::query_string::QueryString;
use super::range::Range;
use super::simple_query_string::SimpleQueryString;
use super::term::Term;
use super::terms::Terms;
use super::terms_set::TermsSet;
use super::text::Mode;
use super::{Kind, MAX_CLAUSES, MAX_DEPTH, Query, too_many_clauses};
use crate::Error;
use crate::json::check_tree;
use crate::options::{self, Options, one_or_many};
use crate::regexp::{Operators, Syntax};

#[derive(Default)]
pub(super) struct Parser {
    depth: u32,
    /// The queries so far that hold no other.
    clauses: usize,
    queries: usize,
    names: usize,
}

impl Parser {
    pub(super) fn query(&mut self, json: &Value) -> Result<Query, Error> {
        let mut members = json.as_object().into_iter().flatten();
        let (Some((name, body)), None) = (members.next(), members.next()) else {
            return Err(Error::Parsing("a query must be an object with exactly one key, its type".to_owned()));
        };
        if self.depth == MAX_DEPTH {
            return Err(Error::IllegalArgument(format!("the query nests deeper than {MAX_DEPTH} levels")));
        }
        self.queries += 1;
        let (queries, names) = (self.queries, self.names);
        let mut options = Options::new(format!("[{name}] query"), body)?;
        self.depth += 1;
        let kind = self.kind(name, &mut options)?;
        self.depth -= 1;
        if self.queries == queries {
            self.count_clause()?;
        }
        let (boost, name) = (factor(&mut options, "boost")?.unwrap_or(1.0), options.text("_name")?);
        self.names += usize::from(name.is_some());
        options.finish().map(|()| Query { kind, boost, name, has_names: self.names > names })
    }

    /// The queries of an option that takes one or a list.
    pub(super) fn queries(&mut self, options: &mut Options, key: &str) -> Result<Vec<Query>, Error> {
        options.take(key).map_or(&[][..], one_or_many).iter().map(|json| self.query(json)).collect()
    }

    pub(super) fn required(&mut self, options: &mut Options, key: &str) -> Result<Query, Error> {
        self.query(options.take(key).ok_or_else(|| options.error(format_args!("needs a [{key}]")))?)
    }

    pub(super) fn count_clause(&mut self) -> Result<(), Error> {
        self.clauses += 1;
        if self.clauses > MAX_CLAUSES { Err(too_many_clauses()) } else { Ok(()) }
    }

    fn kind(&mut self, name: &str, options: &mut Options) -> Result<Kind, Error> {
        Ok(match name {
            "match_all" => Kind::MatchAll,
            "match_none" => Kind::MatchNone,
            "match" => Kind::Match(Match::parse(options, Mode::Words)?.into()),
            "match_bool_prefix" => Kind::Match(Match::parse(options, Mode::WordsPrefix)?.into()),
            "match_phrase" => Kind::Match(Match::parse(options, Mode::Phrase)?.into()),
            "match_phrase_prefix" => Kind::Match(Match::parse(options, Mode::PhrasePrefix)?.into()),
            "multi_match" => Kind::MultiMatch(MultiMatch::parse(options)?.into()),
            "combined_fields" => Kind::CombinedFields(CombinedFields::parse(options)?.into()),
            "query_string" => Kind::QueryString(QueryString::parse(options)?.into()),
            "simple_query_string" => Kind::SimpleQueryString(SimpleQueryString::parse(options)?.into()),
            "term" => Kind::Term(Term::parse(options)?),
            "terms" => Kind::Terms(Terms::parse(options)?),
            "terms_set" => Kind::TermsSet(TermsSet::parse(options)?),
            "ids" => Kind::Ids(Ids::parse(options)?),
            "range" => Kind::Range(Range::parse(options)?),
            "exists" => Kind::Exists(Exists::parse(options)?),
            "prefix" => Kind::Pattern(PatternQuery::parse(options, Syntax::Prefix)?),
            "wildcard" => Kind::Pattern(PatternQuery::parse(options, Syntax::Wildcard)?),
            "regexp" => Kind::Pattern(PatternQuery::parse(options, Syntax::Regexp(Operators::ALL))?),
            "fuzzy" => Kind::Fuzzy(FuzzyQuery::parse(options)?),
            "bool" => Kind::Bool(Bool::parse(options, self)?),
            "constant_score" => Kind::ConstantScore(self.required(options, "filter")?.into()),
            "wrapper" => Kind::Wrapper(self.query(&unwrap(options)?)?.into()),
            "dis_max" => Kind::DisMax(DisMax::parse(options, self)?),
            "boosting" => Kind::Boosting(Boosting::parse(options, self)?),
            "function_score" => Kind::FunctionScore(FunctionScore::parse(options, self)?),
            "nested" => Kind::Nested(Nested::parse(options, self)?),
            "geo_distance" | "geo_bounding_box" | "geo_polygon" => Kind::Geo(Geo::parse(name, options)?),
            "geo_shape" => Kind::Geo(Geo::parse_shape(options)?),
            "distance_feature" => Kind::DistanceFeature(DistanceFeature::parse(options)?),
            _ => return Err(Error::Parsing(format!("unknown or unsupported query [{name}]"))),
        })
    }
}

/// A boost or a weight.
pub(super) fn factor(options: &mut Options, key: &str) -> Result<Option<f32>, Error> {
    options.read(key, "a number, and not negative", |value| {
        let factor = options::number(value).map(|factor| factor as f32);
        factor.filter(|factor| factor.is_finite() && *factor >= 0.0).map(f32::abs)
    })
}

fn unwrap(options: &mut Options) -> Result<Value, Error> {
    let json = STANDARD_PAD_INDIFFERENT.decode(options.required_text("query")?).ok();
    json.as_deref().map_or(Ok(()), check_tree)?;
    json.and_then(|json| serde_json::from_slice(&json).ok()).ok_or_else(|| options.invalid("query", "JSON in Base64"))
}
