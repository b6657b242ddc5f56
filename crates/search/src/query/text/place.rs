//! Where the words of a text are looked for, and the query that each becomes there.

use std::cmp::Reverse;

use itertools::Itertools;
use mapping::Field;

use super::tokens::Stack;
use super::{Reading, phrase};
use crate::Error;
use crate::query::binder::{Binder, Target};
use crate::query::expr::Expr;
use crate::query::pattern::Shape;
use crate::query::{run, term};
use crate::regexp::Syntax;

/// Several fields all have the same analyzer, and each has a boost.
#[derive(Clone, Copy)]
pub(super) enum Place<'p, 'a> {
    One(Target<'a>),
    /// A word scores as in its best field, and by this share as in the others.
    Blended(&'p [(Target<'a>, f32)], f32),
    /// Texts that count as one.
    Combined(&'p [(&'a Field, f32)]),
}

impl<'a> Place<'_, 'a> {
    pub(super) fn first(self) -> Target<'a> {
        match self {
            Self::One(target) => target,
            Self::Blended(targets, _) => targets[0].0,
            Self::Combined(fields) => Target::Field(fields[0].0),
        }
    }

    /// One term, or several synonyms, to which no fuzziness applies.
    pub(super) fn terms(self, binder: &mut Binder<'a>, reading: &Reading, terms: &[&str]) -> Result<Expr<'a>, Error> {
        match (self, terms, reading.fuzziness) {
            (Self::One(target), [term], Some(fuzziness)) => {
                reading.fuzzy.bind(binder, target, term, fuzziness.edits(term))
            }
            (Self::One(target), [term], None) => term::one_value(binder, target, term),
            (Self::One(target), ..) => match target.text() {
                Some(field) => Place::Combined(&[(field, 1.0)]).terms(binder, reading, terms),
                None => Place::Blended(&[(target, 1.0)], 0.0).terms(binder, reading, terms),
            },
            (Self::Blended(targets, tie_breaker), ..) => {
                let mut options = Vec::new();
                for (&(target, boost), term) in targets.iter().cartesian_product(terms) {
                    options.push((reading.forgive(term::one_value(binder, target, term), Expr::Nothing)?, boost));
                }
                blend(binder, &mut options);
                Ok(Expr::Best(options.into_iter().map(|(option, boost)| option.boosted(boost)).collect(), tie_breaker))
            }
            (Self::Combined(fields), ..) => {
                binder.count_clauses(fields.len() * terms.len())?;
                Ok(Expr::Summed(fields.to_vec(), bytes(terms)))
            }
        }
    }

    pub(super) fn prefix(self, binder: &mut Binder<'a>, start: &str) -> Result<Expr<'a>, Error> {
        self.each(|target| Shape::new(Syntax::Prefix).bind(binder, target, start))
    }

    /// With `completions`, the last word of each row stands for so many of the terms that start with it.
    pub(super) fn phrase(
        self,
        binder: &mut Binder<'a>,
        rows: &[Vec<Stack>],
        slop: u32,
        completions: Option<usize>,
    ) -> Result<Expr<'a>, Error> {
        self.each(|target| {
            let needs_positions = !matches!(rows, [row] if row.len() == 1);
            let field = target.text().filter(|field| !needs_positions || field.has_positions()).ok_or_else(|| {
                Error::QueryShard(format!(
                    "a phrase needs a text field with positions, and [{}] is none",
                    target.name()
                ))
            })?;
            let words = |row: &Vec<Stack>| row.iter().map(|stack| stack.terms.len()).sum();
            binder.count_clauses(rows.iter().map(words).max().unwrap_or(0))?;
            let row = |row: &Vec<Stack>| row.iter().map(|stack| (stack.position, bytes(&stack.terms))).collect();
            let rows = rows.iter().map(row).collect();
            match completions {
                Some(most) => phrase::unfinished(binder, field, rows, slop, most),
                None => Ok(phrase::finished(binder, field, rows, slop)),
            }
        })
    }

    /// For what is looked for in each field on its own.
    fn each(self, mut bind: impl FnMut(Target<'a>) -> Result<Expr<'a>, Error>) -> Result<Expr<'a>, Error> {
        let (targets, tie_breaker) = match self {
            Self::One(target) => return bind(target),
            Self::Blended(targets, tie_breaker) => (targets.to_vec(), tie_breaker),
            Self::Combined(fields) => {
                (fields.iter().map(|&(field, boost)| (Target::Field(field), boost)).collect(), 1.0)
            }
        };
        let options = targets.into_iter().map(|(target, boost)| Ok(bind(target)?.boosted(boost)));
        Ok(Expr::Best(options.collect::<Result<_, Error>>()?, tie_breaker))
    }
}

fn bytes(terms: &[&str]) -> Vec<Vec<u8>> {
    terms.iter().map(|term| term.as_bytes().to_vec()).collect()
}

/// Has the terms among `options` count as being about as common as the commonest, so that a word does not score high
/// in a field where it is rare. Each rarer one is given one more document than the last, which breaks ties.
fn blend(binder: &Binder, options: &mut [(Expr, f32)]) {
    let (shard, mut found) = (&binder.shard, Vec::new());
    for (option, _) in options {
        let Expr::Term(field, term, blended) = option else { continue };
        let stats = shard.field_stats(field, run::field_stats(shard.checkpoint, field.id));
        let own = run::Term::find(shard.checkpoint, field, term).map_or(0, |term| term.doc_freq());
        let own = shard.doc_freq(field, term, own);
        found.extend((own > 0).then_some((own, stats, blended)));
    }
    found.sort_by_key(|(own, ..)| Reverse(*own));
    let fewest_terms = found.iter().map(|(_, stats, _)| stats.terms).min().unwrap_or(0);
    let mut previous = found.first().map_or(0, |(own, ..)| *own);
    let mut doc_freq = previous;
    for (own, stats, blended) in found {
        doc_freq += u64::from(std::mem::replace(&mut previous, own) > own);
        *blended = Some(doc_freq.min(stats.docs).min(fewest_terms));
    }
}
