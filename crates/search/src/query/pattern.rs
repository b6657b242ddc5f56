//! `prefix`, `wildcard` and `regexp`: documents with a term that fits a pattern.
//!
//! A pattern is not analyzed, but a keyword's normalizer applies to it.

use std::sync::Arc;

use mapping::Field;
use serde::{Deserialize, Serialize};

use super::binder::{Binder, Target, unfit};
use super::expr::Expr;
use super::keyed;
use super::rewrite::Rewrite;
use super::run::Pattern;
use super::terms;
use crate::Error;
use crate::options::Options;
use crate::regexp::{self, Operators, Regexp, Syntax};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PatternQuery {
    pub(super) field: String,
    value: String,
    pub(super) shape: Shape,
}

/// How the text of a pattern is read, and how its matches score.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Shape {
    pub(super) syntax: Syntax,
    pub(super) ignores_case: bool,
    pub(super) max_states: usize,
    pub(super) rewrite: Rewrite,
}

impl PatternQuery {
    pub(super) fn parse(options: &mut Options, syntax: Syntax) -> Result<Self, Error> {
        let field = options.enter_field(Some("value"))?;
        let mut shape = Shape::new(syntax);
        shape.ignores_case = options.flag("case_insensitive")? == Some(true);
        shape.rewrite = Rewrite::parse(options, "rewrite")?.unwrap_or_default();
        let mut value = None;
        match &mut shape.syntax {
            Syntax::Regexp(operators) => {
                let named = options.read("flags", "operators' names, such as [INTERVAL|EMPTY]", |names| {
                    Operators::named(names.as_str()?)
                })?;
                *operators = options.count("flags_value", 0)?.map(Operators).or(named).unwrap_or(*operators);
                shape.max_states = max_states(options)?;
            }
            Syntax::Wildcard => value = options.text("wildcard")?,
            Syntax::Prefix | Syntax::Literal => {}
        }
        Ok(Self { field, value: value.map_or_else(|| options.required_text("value"), Ok)?, shape })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        self.shape.bind(binder, binder.target(&self.field)?, &self.value)
    }
}

pub(super) fn max_states(options: &mut Options) -> Result<usize, Error> {
    Ok(options.count("max_determinized_states", 1)?.map_or(regexp::MAX_STATES, |most| most as usize))
}

impl Shape {
    pub(super) fn new(syntax: Syntax) -> Self {
        Self { syntax, ignores_case: false, max_states: regexp::MAX_STATES, rewrite: Rewrite::default() }
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>, target: Target<'a>, text: &str) -> Result<Expr<'a>, Error> {
        let (query, before, after) = match self.syntax {
            Syntax::Regexp(_) => ("regexp", "/", "/"),
            Syntax::Wildcard => ("wildcard", "", ""),
            Syntax::Prefix => ("prefix", "", "*"),
            Syntax::Literal => ("case-insensitive term", "", ""),
        };
        let field = match (target, self.syntax) {
            (Target::Unmapped, _) | (Target::Index, Syntax::Wildcard | Syntax::Prefix | Syntax::Literal) => {
                let name = if self.ignores_case { text.to_lowercase() } else { text.to_owned() };
                return terms::any_value(binder, target, &[name + after]);
            }
            (Target::Key(_, key), _) => return keyed::pattern(binder, &binder.key(key), self, text),
            _ => target.for_patterns(query)?,
        };
        binder.count_clauses(1)?;
        if matches!(self.syntax, Syntax::Regexp(_)) {
            regexp::check_length(text, binder.shard.index.settings.max_regex_length())?;
        }
        let text = normalized(text, self.syntax, |part| exact(field, part))?;
        let pattern = match self.syntax {
            Syntax::Prefix if !self.ignores_case => Pattern::prefix(text.as_bytes()),
            syntax => {
                let regexp = Regexp::new(&text, syntax, self.ignores_case, self.max_states, &mut binder.effort)?;
                Pattern::Regexp(Arc::new(regexp))
            }
        };
        self.rewrite.apply(binder, field, pattern, format!("{}:{before}{text}{after}", field.name))
    }
}

/// `text` as a term-level query looks for it.
pub(super) fn exact(field: &Field, text: &str) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&field.term(text).map_err(unfit(field))?).into_owned())
}

/// Passes a pattern through `normalize`, but for the signs and escapes of a wildcard.
pub(super) fn normalized(
    text: &str,
    syntax: Syntax,
    normalize: impl Fn(&str) -> Result<String, Error>,
) -> Result<String, Error> {
    let (mut out, mut rest) = (String::new(), text);
    while let Some(at) = rest.find(['*', '?', '\\']).filter(|_| matches!(syntax, Syntax::Wildcard)) {
        let kept = rest[at..].chars().take(if rest[at..].starts_with('\\') { 2 } else { 1 });
        let end = at + kept.map(char::len_utf8).sum::<usize>();
        out.extend([normalize(&rest[..at])?.as_str(), &rest[at..end]]);
        rest = &rest[end..];
    }
    Ok(out + &normalize(rest)?)
}
