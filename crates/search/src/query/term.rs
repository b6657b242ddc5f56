//! `term`: documents with one exact value.
//!
//! As in Elasticsearch, text, keywords and booleans score by BM25, and all else scores its boost. A keyword or a
//! boolean has no frequency and no length, so its BM25 is the same for every match.

use mapping::{FieldKind, code};
use serde::{Deserialize, Serialize};

use super::binder::{Binder, Target, unfit};
use super::expr::Expr;
use super::pattern::Shape;
use super::terms;
use crate::Error;
use crate::options::Options;
use crate::regexp::Syntax;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Term {
    pub(super) field: String,
    value: String,
    ignores_case: bool,
}

impl Term {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let field = options.enter_field(Some("value"))?;
        let ignores_case = options.flag("case_insensitive")? == Some(true);
        Ok(Self { field, value: options.required_text("value")?, ignores_case })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let target = binder.target(&self.field)?;
        if !self.ignores_case {
            return one_value(binder, target, &self.value);
        }
        match target {
            Target::Field(field) if field.kind == FieldKind::Boolean => {
                Ok(one_value(binder, target, &self.value.to_ascii_lowercase())?.constant())
            }
            _ => Shape { ignores_case: true, ..Shape::new(Syntax::Literal) }.bind(binder, target, &self.value),
        }
    }
}

pub(super) fn one_value<'a>(binder: &mut Binder<'a>, target: Target<'a>, value: &str) -> Result<Expr<'a>, Error> {
    if let Target::Key(field, key) = target {
        return binder.count_clauses(1).map(|()| Expr::Term(field, binder.key(key).term(value), None));
    }
    let Target::Field(field) = target else { return terms::any_value(binder, target, &[value]) };
    let expr = match field.kind {
        FieldKind::Text { .. } | FieldKind::Keyword { .. } => {
            field.term(value).map(|term| Expr::Term(field, term, None))
        }
        FieldKind::Boolean => field.kind.code(value).map(|code| Expr::Flag(field, code::to_i64(code) != 0)),
        _ => return terms::any_value(binder, target, &[value]),
    };
    binder.count_clauses(1)?;
    expr.map_err(unfit(field))
}
