//! `match`, `match_bool_prefix`, `match_phrase` and `match_phrase_prefix`: documents with the words of a text in a field.

use serde::{Deserialize, Serialize};

use super::binder::Binder;
use super::expr::Expr;
use super::text::{self, Mode, Reading};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Match {
    pub(super) field: String,
    text: String,
    pub(super) reading: Reading,
}

impl Match {
    pub(super) fn parse(options: &mut Options, mode: Mode) -> Result<Self, Error> {
        let field = options.enter_field(Some("query"))?;
        Ok(Self { field, text: text::parse_text(options)?, reading: Reading::parse(options, mode)? })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let bound = binder.target(&self.field).and_then(|target| self.reading.in_field(binder, target, &self.text));
        Ok(self.reading.forgive(bound, None)?.unwrap_or(Expr::Nothing))
    }
}
