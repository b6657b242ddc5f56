//! Searches one text in several fields: the `type` of a `multi_match`.

use serde::{Deserialize, Serialize};

use super::place::Place;
use super::{Fields, Mode, Reading, Worded};
use crate::Error;
use crate::options::Options;
use crate::query::binder::{Binder, Target};
use crate::query::dis_max;
use crate::query::expr::Expr;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::query) struct Spread {
    /// Whether each word is looked for in all fields, and not the whole text in each field.
    pub(in crate::query) is_by_word: bool,
    /// The share by which the fields count that do not score best.
    pub(in crate::query) tie_breaker: f32,
}

impl Spread {
    pub(in crate::query) const BEST_FIELDS: Self = Self { is_by_word: false, tie_breaker: 0.0 };
    pub(in crate::query) const MOST_FIELDS: Self = Self { is_by_word: false, tie_breaker: 1.0 };

    pub(in crate::query) fn parse(options: &mut Options) -> Result<(Self, Mode), Error> {
        let types = [
            ("best_fields", (Mode::Words, false, 0.0)),
            ("most_fields", (Mode::Words, false, 1.0)),
            ("cross_fields", (Mode::Words, true, 0.0)),
            ("phrase", (Mode::Phrase, false, 0.0)),
            ("phrase_prefix", (Mode::PhrasePrefix, false, 0.0)),
            ("bool_prefix", (Mode::WordsPrefix, false, 1.0)),
        ];
        let (mode, is_by_word, usual) = options.choice("type", &types)?.unwrap_or(types[0].1);
        Ok((Self { is_by_word, tie_breaker: dis_max::tie_breaker(options)?.unwrap_or(usual) }, mode))
    }

    pub(in crate::query) fn bind<'a>(
        self,
        binder: &mut Binder<'a>,
        reading: &Reading,
        fields: &Fields<'a>,
        text: &str,
    ) -> Worded<'a> {
        if !self.is_by_word || fields.targets.is_empty() {
            return each_field(binder, reading, fields, self.tie_breaker, |binder, target| {
                reading.in_field(binder, target, text)
            });
        }
        // Only fields with one analyzer see the same words.
        let mut groups = Vec::<(_, Vec<_>)>::new();
        for &(target, boost) in &fields.targets {
            let analyzer = reading.analyzer(binder, target)?;
            match groups.iter_mut().find(|(known, _)| *known == analyzer) {
                Some((_, group)) => group.push((target, boost)),
                None => groups.push((analyzer, vec![(target, boost)])),
            }
        }
        let mut options = Vec::new();
        for (_, group) in &groups {
            options.extend(binder.as_clause(|binder| match group[..] {
                [(target, boost)] => Ok(reading.in_field(binder, target, text)?.map(|expr| expr.boosted(boost))),
                _ => reading.at(binder, Place::Blended(group, self.tie_breaker), text),
            })?);
        }
        Ok(Expr::best(options, self.tie_breaker))
    }
}

/// What `bind` gives for the best of `fields`, and by `tie_breaker` for the others.
pub(in crate::query) fn each_field<'a>(
    binder: &mut Binder<'a>,
    reading: &Reading,
    fields: &Fields<'a>,
    tie_breaker: f32,
    bind: impl Fn(&mut Binder<'a>, Target<'a>) -> Worded<'a>,
) -> Worded<'a> {
    if fields.targets.is_empty() {
        return binder.count_clauses(1).map(|()| Some(Expr::Nothing));
    }
    let mut options = Vec::new();
    for &(target, boost) in &fields.targets {
        let option = binder.as_clause(|binder| reading.forgive(bind(binder, target), Some(Expr::Nothing)))?;
        options.extend(option.map(|option| option.boosted(boost)));
    }
    Ok(Expr::best(options, tie_breaker))
}
