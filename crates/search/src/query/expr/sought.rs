//! What a query looks for in texts and keywords, for a highlighter to mark.

use mapping::{Field, FieldId};

use super::{Expr, Role, Row};
use crate::query::run::Pattern;

pub(crate) struct Sought {
    pub(crate) field: FieldId,
    pub(crate) boost: f32,
    pub(crate) what: What,
}

pub(crate) enum What {
    Term(Vec<u8>),
    /// Words by their position, each with the terms that may stand for it.
    Phrase {
        words: Vec<(u32, Vec<Vec<u8>>)>,
        slop: u32,
        /// Whether those of the last word are only starts.
        is_unfinished: bool,
    },
    Pattern(Pattern),
}

impl Expr<'_> {
    /// What is excluded, or only chooses where a function applies, is left out.
    pub(in crate::query) fn seek(&self, boost: f32, sought: &mut Vec<Sought>) {
        let mut add = |field: &Field, what| sought.push(Sought { field: field.id, boost, what });
        let phrase = |words: &Row, slop, is_unfinished| What::Phrase { words: words.clone(), slop, is_unfinished };
        match self {
            Self::Term(field, term, _) => add(field, What::Term(term.clone())),
            Self::Terms(field, terms) => terms.iter().for_each(|term| add(field, What::Term(term.clone()))),
            Self::Summed(fields, terms) => {
                for (field, _) in fields {
                    terms.iter().for_each(|term| add(field, What::Term(term.clone())));
                }
            }
            Self::Phrase(field, rows, slop) => {
                rows.iter().for_each(|row| add(field, phrase(row, *slop, false)));
            }
            // A word is marked if it fits, whether or not it is among the terms that the field had to offer.
            Self::Expanded(_, source, _) => match &**source {
                Self::Phrase(field, rows, slop) => rows.iter().for_each(|row| add(field, phrase(row, *slop, true))),
                pattern => pattern.seek(boost, sought),
            },
            Self::Pattern(field, pattern, _) => add(field, What::Pattern(pattern.clone())),
            Self::Nested(inner, ..) => inner.seek(boost, sought),
            Self::Boosted(inner, factor) => inner.seek(boost * factor, sought),
            _ => {
                let wanted = self.parts().into_iter().filter(|(role, _)| *role != Role::MustNot);
                wanted.for_each(|(_, part)| part.seek(boost, sought));
            }
        }
    }
}
