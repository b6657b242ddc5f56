//! Turns a text into a query: what `match`, `multi_match` and the query strings have in common.
//!
//! The text is analyzed, and its [`tokens`] are joined as a [`Reading`] says. A [`Place`] says where each is looked for.

mod fields;
mod phrase;
mod place;
mod spread;
mod tokens;

use mapping::{Analyzer, Field};
use serde::{Deserialize, Serialize};

pub(super) use self::fields::{FieldList, Fields};
use self::place::Place;
pub(super) use self::spread::{Spread, each_field};
use self::tokens::Builder;
use super::binder::{Binder, Target};
use super::expr::Expr;
use super::fuzzy::{Fuzziness, Fuzzy};
use super::pattern::{self, Shape};
use super::should_match::ShouldMatch;
use crate::Error;
use crate::options::Options;
use crate::regexp::Syntax;

/// The longest text that is analyzed. It is far more than the most terms that a query may have can fill.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// A query, or `None` for a text without a word, which a query string leaves out of its group.
pub(super) type Worded<'a> = Result<Option<Expr<'a>>, Error>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Mode {
    #[default]
    Words,
    /// The last word may be unfinished.
    WordsPrefix,
    Phrase,
    PhrasePrefix,
}

/// How a text is to be read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Reading {
    pub(super) mode: Mode,
    /// In place of each field's own.
    pub(super) analyzer: Option<String>,
    pub(super) needs_all: bool,
    pub(super) should_match: Option<ShouldMatch>,
    pub(super) slop: u32,
    pub(super) fuzziness: Option<Fuzziness>,
    pub(super) fuzzy: Fuzzy,
    /// Whether the words of a synonym may stand apart.
    pub(super) loose_synonyms: bool,
    /// Whether a phrase closes the gaps that stop words leave in it.
    pub(super) closes_gaps: bool,
    /// Whether a text without a word matches everything, or nothing. If unset it is left out.
    pub(super) all_if_empty: Option<bool>,
    /// Whether what a field cannot read matches nothing, in place of failing.
    pub(super) lenient: Option<bool>,
}

impl Reading {
    /// Reads the options of `match`, of its kin and of `multi_match` that mean something in `mode`.
    pub(super) fn parse(options: &mut Options, mode: Mode) -> Result<Self, Error> {
        let mut reading = Self {
            mode,
            analyzer: options.text("analyzer")?,
            all_if_empty: Some(options.word("zero_terms_query", &["none", "all"])? == Some("all")),
            lenient: options.flag("lenient")?,
            fuzzy: Fuzzy::parse(options, ["prefix_length", "max_expansions", "fuzzy_transpositions", "fuzzy_rewrite"])?,
            ..Self::default()
        };
        if matches!(mode, Mode::Words | Mode::WordsPrefix) {
            reading.parse_operator(options, "operator")?;
            reading.should_match = ShouldMatch::parse(options)?;
            reading.fuzziness = Fuzziness::parse(options)?;
        } else {
            reading.slop = slop(options, "slop")?;
        }
        Ok(reading)
    }

    /// Reads the options that say how words are joined. Each query has its own `key` for the operator.
    pub(super) fn parse_operator(&mut self, options: &mut Options, key: &str) -> Result<(), Error> {
        self.needs_all = options.word(key, &["or", "and"])? == Some("and");
        self.loose_synonyms = options.flag("auto_generate_synonyms_phrase_query")? == Some(false);
        Ok(())
    }

    /// Unless it is said otherwise, a search of every field is lenient.
    pub(super) fn for_fields(&self, fields: &Fields) -> Self {
        Self { lenient: self.lenient.or(Some(fields.is_every_field)), ..self.clone() }
    }

    pub(super) fn in_field<'a>(&self, binder: &mut Binder<'a>, target: Target<'a>, text: &str) -> Worded<'a> {
        self.at(binder, Place::One(target), text)
    }

    /// Reads `fields`, which are texts with one analyzer, as one field.
    pub(super) fn in_combined<'a>(
        &self,
        binder: &mut Binder<'a>,
        fields: &[(&'a Field, f32)],
        text: &str,
    ) -> Worded<'a> {
        self.at(binder, Place::Combined(fields), text)
    }

    fn at<'a>(&self, binder: &mut Binder<'a>, place: Place<'_, 'a>, text: &str) -> Worded<'a> {
        if matches!(place.first(), Target::Unmapped) {
            return binder.count_clauses(1).map(|()| Some(Expr::Nothing));
        }
        let analyzer = self.analyzer(binder, place.first())?;
        let expr = Builder { binder, reading: self, place }.text(analyzer.as_ref(), text)?;
        let if_empty = || self.all_if_empty.map(|all| if all { Expr::Everything } else { Expr::Nothing });
        Ok(expr.map(|expr| expr.needing(self.should_match.as_ref())).or_else(if_empty))
    }

    /// `None` for a field that takes a text whole.
    fn analyzer(&self, binder: &Binder, target: Target) -> Result<Option<Analyzer>, Error> {
        let is_quoted = matches!(self.mode, Mode::Phrase | Mode::PhrasePrefix);
        Ok(match (&self.analyzer, target.of_strings().filter(|field| field.splits_queries())) {
            (Some(name), _) => Some(binder.shard.mapping.analyzer(name)?),
            (None, Some(field)) if is_quoted => Some(field.quote_analyzer().clone()),
            (None, field) => field.map(|field| field.search_analyzer().clone()),
        })
    }

    /// Does to a pattern or a bound what analysis does to each character, such as to lowercase it.
    pub(super) fn normalize(
        &self,
        binder: &Binder,
        target: Target,
        text: &str,
        syntax: Syntax,
    ) -> Result<String, Error> {
        match self.analyzer(binder, target)?.filter(|_| target.text().is_some()) {
            Some(analyzer) => pattern::normalized(text, syntax, |part| Ok(analyzer.normalize(part)?)),
            None => Ok(text.to_owned()),
        }
    }

    /// A pattern of a query string. With `analyzes`, a prefix is analyzed, and only its last word is unfinished.
    pub(super) fn pattern<'a>(
        &self,
        binder: &mut Binder<'a>,
        target: Target<'a>,
        (text, shape): (&str, Shape),
        analyzes: bool,
    ) -> Worded<'a> {
        match self.analyzer(binder, target)? {
            Some(analyzer) if analyzes && matches!(shape.syntax, Syntax::Prefix) && target.text().is_some() => {
                Builder { binder, reading: self, place: Place::One(target) }.analyzed_prefix(&analyzer, text, shape)
            }
            _ => shape.bind(binder, target, &self.normalize(binder, target, text, shape.syntax)?).map(Some),
        }
    }

    /// A fuzzy word of a query string.
    pub(super) fn misspelt<'a>(
        &self,
        binder: &mut Binder<'a>,
        target: Target<'a>,
        word: &str,
        edits: u8,
    ) -> Worded<'a> {
        let word = self.normalize(binder, target, word, Syntax::Literal)?;
        self.fuzzy.bind(binder, target, &word, edits).map(Some)
    }

    /// Turns the failure of a field to read something into `nothing`, if it is lenient.
    pub(super) fn forgive<T>(&self, bound: Result<T, Error>, nothing: T) -> Result<T, Error> {
        match bound {
            Err(Error::QueryShard(_)) if self.lenient == Some(true) => Ok(nothing),
            bound => bound,
        }
    }
}

/// The `query` of a `match` or the like.
pub(super) fn parse_text(options: &mut Options) -> Result<String, Error> {
    let text = options.required_text("query")?;
    if text.len() > MAX_TEXT_BYTES {
        return Err(options.invalid("query", &format!("at most {MAX_TEXT_BYTES} bytes long")));
    }
    Ok(text)
}

pub(super) fn slop(options: &mut Options, key: &str) -> Result<u32, Error> {
    Ok(options.count(key, 0)?.unwrap_or(0).try_into().unwrap_or(u32::MAX))
}
