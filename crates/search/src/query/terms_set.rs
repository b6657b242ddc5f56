//! `terms_set`: documents with enough of a list of exact values. Each may say in a field how many are enough.

use mapping::FieldKind;
use serde::{Deserialize, Serialize};

use super::binder::{Binder, Target};
use super::expr::{Expr, Role};
use super::should_match::ShouldMatch;
use super::term;
use crate::Error;
use crate::options::{self, Options};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TermsSet {
    pub(super) field: String,
    values: Vec<String>,
    needed: Needed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Needed {
    Field(String),
    Fixed(ShouldMatch),
}

impl TermsSet {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let field = options.enter_field(None)?;
        let values = options.read("terms", "a list", |json| json.as_array()?.iter().map(options::text).collect())?;
        let needed = match (options.text("minimum_should_match_field")?, ShouldMatch::parse(options)?) {
            (Some(field), None) => Needed::Field(field),
            (None, Some(spec)) => Needed::Fixed(spec),
            _ if options.take("minimum_should_match_script").is_some() => {
                return Err(options.error("does not support [minimum_should_match_script]"));
            }
            _ => return Err(options.error("needs either [minimum_should_match_field] or [minimum_should_match]")),
        };
        Ok(Self { field, values: values.unwrap_or_default(), needed })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let target = binder.target(&self.field)?;
        let terms = self.values.iter().map(|value| term::one_value(binder, target, value));
        let terms = terms.collect::<Result<Vec<_>, _>>()?;
        match &self.needed {
            _ if terms.is_empty() => Ok(Expr::Nothing),
            Needed::Fixed(spec) => Ok(Expr::joined(Role::Should, terms).needing(Some(spec))),
            Needed::Field(name) => match binder.target(name)? {
                Target::Field(field) if matches!(field.kind, FieldKind::Number(_)) => Ok(Expr::Enough(terms, field)),
                _ => Err(Error::QueryShard(format!("the [minimum_should_match_field], [{name}], is no number field"))),
            },
        }
    }
}
