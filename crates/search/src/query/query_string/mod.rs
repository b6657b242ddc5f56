//! `query_string`, and `q` in a URL: a query written as one line, such as `level:error AND -(disk OR "no route")`.

mod bind;
mod syntax;
mod tokens;

use serde::{Deserialize, Serialize};

use self::syntax::Clause;
use super::fuzzy::{Fuzziness, Fuzzy};
use super::pattern::{self, Shape};
use super::range;
use super::rewrite::Rewrite;
use super::should_match::ShouldMatch;
use super::text::{self, FieldList, Reading, Spread};
use crate::Error;
use crate::options::Options;
use crate::regexp::Syntax;

const MAX_BYTES: usize = 32_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct QueryString {
    clauses: Vec<Clause>,
    common: Common,
    default_field: Option<String>,
    spread: Spread,
    /// These three are for what does not say.
    phrase_slop: u32,
    fuzziness: Fuzziness,
    quote_analyzer: Option<String>,
    patterns: Shape,
    allows_leading_wildcard: bool,
    time_zone: Option<String>,
}

/// The options that a `simple_query_string` has too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Common {
    pub(super) fields: FieldList,
    pub(super) reading: Reading,
    /// It applies to the outermost group.
    pub(super) should_match: Option<ShouldMatch>,
    pub(super) analyze_wildcard: bool,
    pub(super) quote_field_suffix: Option<String>,
}

impl Common {
    /// Returns the query's text too.
    pub(super) fn parse(options: &mut Options) -> Result<(String, Self), Error> {
        let text = options.required_text("query")?;
        if text.len() > MAX_BYTES {
            return Err(malformed(format!("it is longer than {MAX_BYTES} bytes")));
        }
        let fuzzy = ["fuzzy_prefix_length", "fuzzy_max_expansions", "fuzzy_transpositions", "fuzzy_rewrite"];
        let mut reading = Reading {
            analyzer: options.text("analyzer")?,
            lenient: options.flag("lenient")?,
            fuzzy: Fuzzy::parse(options, fuzzy)?,
            ..Reading::default()
        };
        reading.parse_operator(options, "default_operator")?;
        let common = Self {
            fields: FieldList::parse(options)?,
            reading,
            should_match: ShouldMatch::parse(options)?,
            analyze_wildcard: options.flag("analyze_wildcard")? == Some(true),
            quote_field_suffix: options.text("quote_field_suffix")?,
        };
        Ok((text, common))
    }
}

impl QueryString {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let (text, mut common) = Common::parse(options)?;
        let text = if options.flag("escape")? == Some(true) { tokens::escape(&text) } else { text };
        let default_field = options.text("default_field")?;
        if default_field.is_some() && !common.fields.is_empty() {
            return Err(options.error("takes [default_field] or [fields], not both"));
        }
        let (spread, mode) = Spread::parse(options)?;
        common.reading.mode = mode;
        common.reading.closes_gaps = options.flag("enable_position_increments")? == Some(false);
        let rewrite = Rewrite::parse(options, "rewrite")?.unwrap_or_default();
        Ok(Self {
            clauses: syntax::parse(&text).map_err(malformed)?,
            common,
            default_field,
            spread,
            phrase_slop: text::slop(options, "phrase_slop")?,
            fuzziness: Fuzziness::parse(options)?.unwrap_or(Fuzziness::AUTO),
            quote_analyzer: options.text("quote_analyzer")?,
            patterns: Shape { rewrite, max_states: pattern::max_states(options)?, ..Shape::new(Syntax::Wildcard) },
            allows_leading_wildcard: options.flag("allow_leading_wildcard")? != Some(false),
            time_zone: range::time_zone(options)?,
        })
    }
}

pub(super) fn malformed(problem: String) -> Error {
    Error::QueryShard(format!("failed to parse the query string: {problem}"))
}
