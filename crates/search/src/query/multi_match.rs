//! `multi_match`: documents with the words of a text in some fields.

use serde::{Deserialize, Serialize};

use super::binder::Binder;
use super::expr::Expr;
use super::should_match::ShouldMatch;
use super::text::{self, FieldList, Mode, Reading, Spread};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct MultiMatch {
    fields: FieldList,
    text: String,
    reading: Reading,
    spread: Spread,
}

impl MultiMatch {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let (spread, mode) = Spread::parse(options)?;
        let mut reading = Reading::parse(options, mode)?;
        // Clients spell these out whatever the type.
        if matches!(mode, Mode::Phrase | Mode::PhrasePrefix) {
            reading.parse_operator(options, "operator")?;
            reading.should_match = ShouldMatch::parse(options)?;
        } else if text::slop(options, "slop")? > 0 && mode == Mode::WordsPrefix {
            return Err(options.error("does not support [slop] with the type [bool_prefix]"));
        }
        if spread.is_by_word && reading.fuzziness.is_some() {
            return Err(options.error("does not support [fuzziness] with the type [cross_fields]"));
        }
        Ok(Self { fields: FieldList::parse(options)?, text: text::parse_text(options)?, reading, spread })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let fields = self.fields.or_default(binder).resolve(binder, None)?;
        Ok(self.spread.bind(binder, &self.reading.for_fields(&fields), &fields, &self.text)?.unwrap_or(Expr::Nothing))
    }
}
