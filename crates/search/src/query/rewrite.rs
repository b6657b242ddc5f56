//! `rewrite`: which of the terms that fit a pattern count, and how they score.

use mapping::Field;
use serde::{Deserialize, Serialize};

use super::binder::Binder;
use super::expr::{Expr, Role};
use super::run::Pattern;
use super::{MAX_CLAUSES, too_many_clauses};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) enum Rewrite {
    /// All of them, and every match scores 1.
    #[default]
    Constant,
    /// All of them, each as a `term`.
    Scoring,
    /// So many of those that fit best.
    Top(usize, Scoring),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Scoring {
    /// Each as a `term`.
    Own,
    /// The same, but each counts as being as common as the commonest, so that a misspelling is not favoured.
    Blended,
    /// Each by how well it fits.
    Likeness,
}

impl Rewrite {
    pub(super) fn parse(options: &mut Options, key: &str) -> Result<Option<Self>, Error> {
        options.read(key, "a method such as [constant_score] or [top_terms_10]", |json| {
            let name = json.as_str()?;
            let scoring = match name.trim_end_matches(|last: char| last.is_ascii_digit()) {
                _ if name == "scoring_boolean" => return Some(Self::Scoring),
                _ if ["constant_score", "constant_score_blended", "constant_score_boolean"].contains(&name) => {
                    return Some(Self::Constant);
                }
                "top_terms_" => Scoring::Own,
                "top_terms_blended_freqs_" => Scoring::Blended,
                "top_terms_boost_" => Scoring::Likeness,
                _ => return None,
            };
            Some(Self::Top(name.rsplit('_').next()?.parse().ok()?, scoring))
        })
    }

    /// `shown` describes the pattern.
    pub(super) fn apply<'a>(
        self,
        binder: &mut Binder<'a>,
        field: &'a Field,
        pattern: Pattern,
        shown: String,
    ) -> Result<Expr<'a>, Error> {
        // Elasticsearch heeds no method where it has only doc values to search.
        let (most, scoring) = match if field.indexed { self } else { Self::Constant } {
            Self::Constant => return Ok(Expr::Pattern(field, pattern, shown)),
            _ if field.constant().is_some() => return Self::Constant.apply(binder, field, pattern, shown),
            Self::Scoring => (MAX_CLAUSES + 1, Scoring::Own),
            Self::Top(most, scoring) => (most.min(MAX_CLAUSES), scoring),
        };
        let expansions = pattern.expand(&binder.shard, field, most);
        if expansions.len() > MAX_CLAUSES {
            return Err(too_many_clauses());
        }
        binder.count_expansions(expansions.len())?;
        let commonest = expansions.iter().map(|expansion| expansion.doc_freq).max();
        let terms = expansions.into_iter().map(|expansion| {
            let term = match scoring {
                Scoring::Own => Expr::Term(field, expansion.term, None),
                Scoring::Blended => Expr::Term(field, expansion.term, commonest),
                Scoring::Likeness => Expr::Terms(field, vec![expansion.term]),
            };
            term.boosted(expansion.likeness.max(0.0))
        });
        let source = Expr::Pattern(field, pattern, shown.clone());
        let expanded = binder.expanded(Expr::joined(Role::Should, terms), source, shown);
        Ok(if field.is_scored() { expanded } else { expanded.constant() })
    }
}
