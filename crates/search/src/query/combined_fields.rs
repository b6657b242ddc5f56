//! `combined_fields`: documents with the words of a text in some text fields, scored as if those were one (BM25F).

use serde::{Deserialize, Serialize};

use super::binder::{Binder, Target};
use super::expr::Expr;
use super::should_match::ShouldMatch;
use super::text::{self, FieldList, Reading};
use crate::Error;
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct CombinedFields {
    fields: FieldList,
    text: String,
    reading: Reading,
}

impl CombinedFields {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let mut reading = Reading {
            should_match: ShouldMatch::parse(options)?,
            all_if_empty: Some(options.word("zero_terms_query", &["none", "all"])? == Some("all")),
            ..Reading::default()
        };
        reading.parse_operator(options, "operator")?;
        let fields = FieldList::parse(options)?;
        if fields.is_empty() {
            return Err(options.error("needs [fields]"));
        }
        Ok(Self { fields, text: text::parse_text(options)?, reading })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let targets = self.fields.resolve(binder, None)?.targets;
        let Some(first) = targets.first().map(|(target, _)| target.text()) else { return Ok(Expr::Nothing) };
        let field = |&(target, weight): &(Target<'a>, f32)| {
            let needed = match target.text().zip(first) {
                None => "be a text field",
                Some(_) if weight < 1.0 => "have a boost of at least 1",
                Some((field, first)) if field.search_analyzer() != first.search_analyzer() => {
                    "have the others' analyzer"
                }
                Some((field, first)) if field.similarity() != first.similarity() => "have the others' similarity",
                Some((field, _)) => return Ok((field, weight)),
            };
            Err(Error::QueryShard(format!("[combined_fields] needs [{}] to {needed}", target.name())))
        };
        let fields = targets.iter().map(field).collect::<Result<Vec<_>, _>>()?;
        Ok(self.reading.in_combined(binder, &fields, &self.text)?.unwrap_or(Expr::Nothing))
    }
}
