//! What the clauses of a `query_string` mean in a mapping.
//!
//! `AND` and `OR` have no precedence. They only say whether the clauses beside them are required. A clause without a
//! word, such as a stop word, is left out, but its operator still acts on the clause before it.

use std::ops::Bound::{self, Included, Unbounded};

use super::syntax::{Clause, Operator, Sign, Test};
use super::tokens::bound;
use super::{QueryString, malformed};
use crate::Error;
use crate::query::binder::{Binder, Target};
use crate::query::expr::{Bool, Expr, Role};
use crate::query::pattern::Shape;
use crate::query::text::{FieldList, Fields, Mode, Reading, Spread, Worded, each_field};
use crate::query::{exists, keyed, range};
use crate::regexp::{Operators, Syntax};

const EXISTS: &str = "_exists_";

impl QueryString {
    pub(in crate::query) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let list = self.default_field.as_deref().map_or_else(|| self.common.fields.or_default(binder), FieldList::of);
        let fields = list.resolve(binder, None)?;
        let every_field = (self.common.fields.is_empty() && fields.is_every_field).then_some("*");
        let reading = self.common.reading.for_fields(&fields);
        let scope =
            Scope { query: self, reading: &reading, name: self.default_field.as_deref().or(every_field), list, fields };
        Ok(self.needing(scope.group(binder, &self.clauses)?.unwrap_or(Expr::Nothing)))
    }

    fn needing<'a>(&self, expr: Expr<'a>) -> Expr<'a> {
        match expr {
            Expr::Boosted(inner, boost) => self.needing(*inner).boosted(boost),
            expr => expr.needing(self.common.should_match.as_ref()),
        }
    }
}

/// The fields that a clause is searched in.
struct Scope<'q, 'a> {
    query: &'q QueryString,
    reading: &'q Reading,
    /// The one name or pattern that stands for them, unless they come from a list.
    name: Option<&'q str>,
    list: FieldList,
    fields: Fields<'a>,
}

impl<'a> Scope<'_, 'a> {
    fn group(&self, binder: &mut Binder<'a>, clauses: &[Clause]) -> Worded<'a> {
        let needs_all = self.reading.needs_all;
        let (mut bound, mut first) = (Vec::<(Role, Expr)>::new(), None);
        for (at, clause) in clauses.iter().enumerate() {
            if let Some((last, _)) = bound.last_mut().filter(|(role, _)| *role != Role::MustNot) {
                match clause.operator {
                    Some(Operator::And) => *last = Role::Must,
                    Some(Operator::Or) if needs_all => *last = Role::Should,
                    _ => {}
                }
            }
            let role = match (clause.sign, clause.operator) {
                (Some(Sign::Not), _) => Role::MustNot,
                (_, Some(Operator::Or)) if needs_all => Role::Should,
                (Some(Sign::Plus), _) | (_, Some(Operator::And)) => Role::Must,
                _ => Role::of_words(needs_all),
            };
            let Some(expr) = self.clause(binder, clause)? else { continue };
            if at == 0 && clause.sign.is_none() {
                first = Some(expr.clone());
            }
            match (expr, &clause.test) {
                (Expr::Bool(words), Test::Words(_)) => {
                    bound.extend(words.clauses.into_iter().map(|(_, word)| (role, word)))
                }
                (expr, _) => bound.push((role, expr)),
            }
        }
        Ok(match bound.len() {
            0 => None,
            1 if first.is_some() => first,
            _ => Some(Bool { clauses: bound, needed: 0 }.or_all_others()),
        })
    }

    fn clause(&self, binder: &mut Binder<'a>, clause: &Clause) -> Worded<'a> {
        let expr = match clause.field.as_deref() {
            None => self.test(binder, &clause.test)?,
            Some(name) => {
                let (list, nowhere) = (FieldList::of(name), Fields { targets: Vec::new(), is_every_field: false });
                let fields = self.reading.forgive(list.resolve(binder, None), nowhere)?;
                Scope { name: Some(name), list, fields, ..*self }.test(binder, &clause.test)?
            }
        };
        Ok(expr.map(|expr| expr.boosted(clause.boost)))
    }

    fn test(&self, binder: &mut Binder<'a>, test: &Test) -> Worded<'a> {
        let QueryString { fuzziness, phrase_slop, .. } = *self.query;
        match (test, self.name) {
            (Test::Group(clauses), _) => self.group(binder, clauses),
            (Test::Word(name) | Test::Words(name) | Test::Phrase(name, _) | Test::Wildcard(name), Some(EXISTS)) => {
                exists::in_fields(binder, name).map(Some)
            }
            (Test::Prefix(start), Some(EXISTS)) => exists::in_fields(binder, &format!("{start}*")).map(Some),
            (Test::Word(text) | Test::Words(text), _) => self.words(binder, text),
            (Test::Phrase(text, slop), _) => self.phrase(binder, text, slop.unwrap_or(phrase_slop)),
            (Test::Fuzzy(word, own), _) => {
                let edits = own.unwrap_or(fuzziness).edits(word);
                self.each(binder, |binder, target| self.reading.misspelt(binder, target, word, edits))
            }
            (Test::Wildcard(star), Some("*")) if star == "*" => {
                binder.count_clauses(1).map(|()| Some(Expr::Everything))
            }
            (Test::Wildcard(star), Some(name)) if star == "*" => exists::in_fields(binder, name).map(Some),
            (Test::Wildcard(star), None) if star == "*" => self.each(binder, |binder, target| match target {
                Target::Key(_, key) => keyed::has_value(binder, &binder.key(key)).map(Some),
                _ => exists::in_fields(binder, target.name()).map(Some),
            }),
            (Test::Wildcard(text), _) if text.starts_with(['*', '?']) && !self.query.allows_leading_wildcard => {
                Err(malformed(format!("[{text}] starts with a wildcard, and [allow_leading_wildcard] is false")))
            }
            (Test::Wildcard(text), _) => self.pattern(binder, text, Syntax::Wildcard),
            (Test::Prefix(text), _) => self.pattern(binder, text, Syntax::Prefix),
            (Test::Regexp(text), _) => self.pattern(binder, text, Syntax::Regexp(Operators::ALL)),
            (Test::Range(lower, upper), _) => self.range(binder, [lower.clone(), upper.clone()]),
        }
    }

    fn words(&self, binder: &mut Binder<'a>, text: &str) -> Worded<'a> {
        let compared = |sign| {
            let rest = text.strip_prefix(sign).filter(|rest| self.name.is_some() && !rest.is_empty())?;
            Some(
                rest.strip_prefix('=')
                    .filter(|rest| !rest.is_empty())
                    .map_or(bound(rest, false), |rest| bound(rest, true)),
            )
        };
        match (compared('>'), compared('<')) {
            (Some(lower), _) => self.range(binder, [lower, Unbounded]),
            (_, Some(upper)) => self.range(binder, [Unbounded, upper]),
            _ if self.is_zoned_date(binder) => self.range(binder, [Included(text.into()), Included(text.into())]),
            _ => self.query.spread.bind(binder, self.reading, &self.fields, text),
        }
    }

    /// Only a range knows of time zones.
    fn is_zoned_date(&self, binder: &Binder) -> bool {
        let field = self.name.and_then(|name| binder.shard.mapping.field(name));
        self.query.time_zone.is_some() && field.is_some_and(|field| field.kind.is_date())
    }

    fn phrase(&self, binder: &mut Binder<'a>, text: &str, slop: u32) -> Worded<'a> {
        let analyzer = self.query.quote_analyzer.clone().or_else(|| self.reading.analyzer.clone());
        let reading = Reading { mode: Mode::Phrase, analyzer, slop, ..self.reading.clone() };
        let suffix = self.query.common.quote_field_suffix.as_deref();
        let siblings = suffix.map(|suffix| self.list.resolve(binder, Some(suffix))).transpose()?;
        let spread = Spread { is_by_word: false, ..self.query.spread };
        spread.bind(binder, &reading, siblings.as_ref().unwrap_or(&self.fields), text)
    }

    fn pattern(&self, binder: &mut Binder<'a>, text: &str, syntax: Syntax) -> Worded<'a> {
        let (pattern, analyzes) = ((text, Shape { syntax, ..self.query.patterns }), self.query.common.analyze_wildcard);
        self.each(binder, |binder, target| self.reading.pattern(binder, target, pattern, analyzes))
    }

    fn range(&self, binder: &mut Binder<'a>, bounds: [Bound<String>; 2]) -> Worded<'a> {
        self.each(binder, |binder, target| {
            let mut bounds = bounds.clone();
            for bound in &mut bounds {
                if let Included(text) | Bound::Excluded(text) = bound {
                    *text = self.reading.normalize(binder, target, text, Syntax::Literal)?;
                }
            }
            let [lower, upper] = bounds.each_ref().map(|bound| bound.as_ref().map(String::as_str));
            range::between(binder, target, (lower, upper), None, self.query.time_zone.as_deref()).map(Some)
        })
    }

    fn each(&self, binder: &mut Binder<'a>, bind: impl Fn(&mut Binder<'a>, Target<'a>) -> Worded<'a>) -> Worded<'a> {
        each_field(binder, self.reading, &self.fields, self.query.spread.tie_breaker, bind)
    }
}
