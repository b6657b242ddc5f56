//! `match`: documents with the terms that a text is analyzed into.

use mapping::{Field, FieldKind};
use serde::{Deserialize, Serialize};

use super::binder::{Binder, Boost, Target};
use super::run::Node;
use super::should_match::ShouldMatch;
use super::term;
use crate::Error;
use crate::options::Options;

/// The longest text that is analyzed. It is far more than the most terms that a query may have can fill.
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Match {
    text: Text,
    needs_all: bool,
    should_match: Option<ShouldMatch>,
    /// Whether a text that the field cannot read matches nothing, in place of failing.
    lenient: bool,
}

impl Match {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let text = Text::parse(options)?;
        // Clients spell these out. They change nothing without fuzziness and synonyms.
        options.word("fuzziness", &["0"])?;
        options.count("prefix_length", 0)?;
        options.count("max_expansions", 0)?;
        options.flag("fuzzy_transpositions")?;
        options.flag("auto_generate_synonyms_phrase_query")?;
        Ok(Self {
            text,
            needs_all: options.word("operator", &["or", "and"])? == Some("and"),
            should_match: ShouldMatch::parse(options)?,
            lenient: options.flag("lenient")?.unwrap_or(false),
        })
    }

    pub(super) fn bind(&self, binder: &mut Binder, boost: Boost) -> Result<Node, Error> {
        let bound = self.text.bind(binder, boost, |binder, field, terms| {
            let clauses = terms.iter().map(|term| term::one_value(binder, &field.name, term, boost));
            let clauses = clauses.collect::<Result<Vec<_>, _>>()?;
            let optional = if self.needs_all { 0 } else { clauses.len() };
            let needed = self.should_match.as_ref().map_or(0, |spec| spec.of(optional));
            let needed = if self.needs_all { clauses.len() + needed } else { needed.max(1) };
            Ok(Node::any_of(clauses, needed))
        });
        match bound {
            Err(Error::QueryShard(_)) if self.lenient => Ok(Node::Nothing),
            bound => bound,
        }
    }
}

/// A text to look for in a field, as `match` and `match_phrase` both have it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Text {
    field: String,
    query: String,
    /// Whether the query names the analyzer, which then applies to a keyword too.
    has_analyzer: bool,
    all_if_empty: bool,
}

impl Text {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let field = options.enter_field(Some("query"))?;
        let query = options.required_text("query")?;
        if query.len() > MAX_TEXT_BYTES {
            return Err(options.invalid("query", &format!("at most {MAX_TEXT_BYTES} bytes long")));
        }
        let has_analyzer = options.word("analyzer", &["standard"])?.is_some();
        let all_if_empty = options.word("zero_terms_query", &["none", "all"])? == Some("all");
        Ok(Self { field, query, has_analyzer, all_if_empty })
    }

    /// Binds a text of no term or one itself, and leaves one of more terms to `several`.
    pub(super) fn bind(
        &self,
        binder: &mut Binder,
        boost: Boost,
        several: impl FnOnce(&mut Binder, &Field, &[String]) -> Result<Node, Error>,
    ) -> Result<Node, Error> {
        let field = match binder.target(&self.field)? {
            Target::Field(field) if self.analyzes(field) => field,
            _ => return term::one_value(binder, &self.field, &self.query, boost),
        };
        let terms: Vec<_> = mapping::standard_tokens(&self.query).into_iter().map(|token| token.term).collect();
        match terms.as_slice() {
            [] if self.all_if_empty => Ok(boost.constant(Node::Everything)),
            [] => Ok(Node::Nothing),
            [term] => term::one_value(binder, &self.field, term, boost),
            terms => several(binder, field, terms),
        }
    }

    fn analyzes(&self, field: &Field) -> bool {
        match field.kind {
            FieldKind::Text { .. } => true,
            FieldKind::Keyword { .. } => self.has_analyzer,
            _ => false,
        }
    }
}
