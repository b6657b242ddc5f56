//! `fuzzy`, and the `fuzziness` of other queries: documents with a term within two edits of a word.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::binder::{Binder, Target};
use super::expr::Expr;
use super::pattern;
use super::rewrite::{Rewrite, Scoring};
use super::run::{Neighbours, Pattern};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FuzzyQuery {
    pub(super) field: String,
    value: String,
    fuzziness: Fuzziness,
    fuzzy: Fuzzy,
}

impl FuzzyQuery {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        Ok(Self {
            field: options.enter_field(Some("value"))?,
            value: options.required_text("value")?,
            fuzziness: Fuzziness::parse(options)?.unwrap_or(Fuzziness::AUTO),
            fuzzy: Fuzzy::parse(options, ["prefix_length", "max_expansions", "transpositions", "rewrite"])?,
        })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let edits = self.fuzziness.edits(&self.value);
        self.fuzzy.bind(binder, binder.target(&self.field)?, &self.value, edits)
    }
}

/// The least lengths of a word, in characters, for one edit and for two.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Fuzziness([usize; 2]);

impl Fuzziness {
    pub(super) const AUTO: Self = Self([3, 6]);

    pub(super) fn parse(options: &mut Options) -> Result<Option<Self>, Error> {
        let expected = "a number of edits, [AUTO], or lengths as in [AUTO:3,6]";
        options.read("fuzziness", expected, |json| Self::from_text(&mapping::scalar_text(json)?))
    }

    pub(super) fn from_text(text: &str) -> Option<Self> {
        match text.to_ascii_uppercase().strip_prefix("AUTO") {
            Some("") => Some(Self::AUTO),
            Some(lengths) => {
                let (one, two) = lengths.strip_prefix(':')?.split_once(',')?;
                Some(Self([one.parse().ok()?, two.parse().ok()?])).filter(|Self([one, two])| one <= two)
            }
            None => {
                let edits = text.parse::<f32>().ok().filter(|edits| *edits >= 0.0)?;
                Some(Self([1.0, 2.0].map(|least| if edits >= least { 0 } else { usize::MAX })))
            }
        }
    }

    pub(super) fn edits(self, word: &str) -> u8 {
        let length = word.chars().count();
        self.0.iter().map(|&least| u8::from(length >= least)).sum()
    }
}

/// What else there is to say about edits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Fuzzy {
    prefix_length: usize,
    pub(super) max_expansions: usize,
    transpositions: bool,
    rewrite: Option<Rewrite>,
}

impl Default for Fuzzy {
    fn default() -> Self {
        Self { prefix_length: 0, max_expansions: 50, transpositions: true, rewrite: None }
    }
}

impl Fuzzy {
    /// Each query has its own keys for these options.
    pub(super) fn parse(options: &mut Options, [prefix, most, swaps, rewrite]: [&str; 4]) -> Result<Self, Error> {
        let default = Self::default();
        Ok(Self {
            prefix_length: options.count(prefix, 0)?.map_or(default.prefix_length, |length| length as usize),
            max_expansions: options.count(most, 1)?.map_or(default.max_expansions, |most| most as usize),
            transpositions: options.flag(swaps)?.unwrap_or(default.transpositions),
            rewrite: Rewrite::parse(options, rewrite)?,
        })
    }

    pub(super) fn bind<'a>(
        &self,
        binder: &mut Binder<'a>,
        target: Target<'a>,
        word: &str,
        edits: u8,
    ) -> Result<Expr<'a>, Error> {
        binder.count_clauses(1)?;
        if matches!(target, Target::Unmapped) {
            return Ok(Expr::Nothing);
        }
        let field = target.for_patterns("fuzzy")?;
        let word = pattern::exact(field, word)?;
        let pattern = Pattern::Fuzzy(Arc::new(Neighbours::new(&word, edits, self.prefix_length, self.transpositions)));
        let rewrite = self.rewrite.unwrap_or(Rewrite::Top(self.max_expansions, Scoring::Blended));
        rewrite.apply(binder, field, pattern, format!("{}:{word}~{edits}", field.name))
    }
}
