//! `simple_query_string`: a query as people type it into a search box, such as `table + (oak | pine) -"for sale"`.
//!
//! Operators bind from left to right. Each word counts in all the fields that have it.

mod syntax;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::syntax::{Clause, OPERATORS, Test};
use super::MAX_DEPTH;
use super::binder::{Binder, Target};
use super::expr::{Bool, Expr, Role};
use super::pattern::Shape;
use super::query_string::{Common, malformed};
use super::text::{Fields, Mode, Reading, Spread, Worded, each_field};
use crate::Error;
use crate::options::Options;
use crate::regexp::Syntax;

/// Each change between `+` and `|` puts all before it in a group.
const MAX_LEVELS: u32 = 4 * MAX_DEPTH;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SimpleQueryString {
    /// `None` for a lone `*`.
    clauses: Option<Vec<Clause>>,
    common: Common,
}

impl SimpleQueryString {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let (text, common) = Common::parse(options)?;
        let operators = options.read("flags", "operators' names, such as [OR|PREFIX]", operators)?.unwrap_or(u64::MAX);
        let clauses = (text.trim() != "*").then(|| syntax::parse(&text, operators)).transpose().map_err(malformed)?;
        Ok(Self { clauses, common })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let Some(clauses) = &self.clauses else { return Ok(Expr::Everything) };
        let list = self.common.fields.or_default(binder);
        let (fields, suffix) = (list.resolve(binder, None)?, self.common.quote_field_suffix.as_deref());
        let quoted = suffix.map(|suffix| list.resolve(binder, Some(suffix))).transpose()?;
        let reading = self.common.reading.for_fields(&fields);
        let mut scope = Scope { reading, fields, quoted, analyze_wildcard: self.common.analyze_wildcard, changes: 0 };
        Ok(scope.group(binder, clauses)?.unwrap_or(Expr::Nothing).needing(self.common.should_match.as_ref()))
    }
}

/// Names with `|` between them, or Lucene's bits.
fn operators(json: &Value) -> Option<u64> {
    let bits = |name: &str| match name.to_ascii_uppercase().replace("SLOP", "NEAR").as_str() {
        "ALL" => Some(u64::MAX),
        "NONE" | "" => Some(0),
        name => OPERATORS.iter().position(|known| *known == name).map(|bit| 1 << bit),
    };
    match json.as_str() {
        Some("") => Some(u64::MAX),
        Some(names) => names.split('|').try_fold(0, |all, name| Some(all | bits(name)?)),
        None => json.as_i64().map(|bits| u64::try_from(bits).unwrap_or(u64::MAX)),
    }
}

struct Scope<'a> {
    reading: Reading,
    fields: Fields<'a>,
    /// Those of phrases, if they are others.
    quoted: Option<Fields<'a>>,
    analyze_wildcard: bool,
    changes: u32,
}

impl<'a> Scope<'a> {
    fn group(&mut self, binder: &mut Binder<'a>, clauses: &[Clause]) -> Worded<'a> {
        let (mut bound, mut joined_by) = (Vec::new(), None);
        // A clause without a word leaves its operator to the next, unless it has nothing at all.
        let mut is_required = None;
        for clause in clauses {
            is_required = is_required.or(clause.is_required);
            let Some(mut expr) = self.test(binder, &clause.test)? else {
                is_required = is_required.filter(|_| !matches!(&clause.test, Test::Group(inner) if inner.is_empty()));
                continue;
            };
            if clause.is_negated {
                expr = Expr::Bool(Bool {
                    clauses: vec![(Role::MustNot, expr), (Role::Should, Expr::Everything)],
                    needed: 0,
                });
            }
            let role = Role::of_words(is_required.take().unwrap_or(self.reading.needs_all));
            if let Some(previous) = joined_by.filter(|previous| *previous != role) {
                self.changes += 1;
                if self.changes > MAX_LEVELS {
                    return Err(malformed(format!("it changes between [+] and [|] more than {MAX_LEVELS} times")));
                }
                bound = vec![Expr::joined(previous, bound)];
            }
            joined_by = (!bound.is_empty()).then_some(role);
            bound.push(expr);
        }
        Ok(match joined_by {
            Some(role) => Some(Expr::joined(role, bound)),
            None => bound.pop(),
        })
    }

    fn test(&mut self, binder: &mut Binder<'a>, test: &Test) -> Worded<'a> {
        match test {
            Test::Group(clauses) => self.group(binder, clauses),
            Test::Word(text) => Spread::MOST_FIELDS.bind(binder, &self.reading, &self.fields, text),
            Test::Phrase(text, slop) => {
                let reading = Reading { mode: Mode::Phrase, slop: *slop, ..self.reading.clone() };
                Spread::BEST_FIELDS.bind(binder, &reading, self.quoted.as_ref().unwrap_or(&self.fields), text)
            }
            Test::Fuzzy(word, edits) => {
                self.each(binder, |binder, target| self.reading.misspelt(binder, target, word, *edits))
            }
            Test::Prefix(start) => self.each(binder, |binder, target| {
                self.reading.pattern(binder, target, (start, Shape::new(Syntax::Prefix)), self.analyze_wildcard)
            }),
        }
    }

    fn each(&self, binder: &mut Binder<'a>, bind: impl Fn(&mut Binder<'a>, Target<'a>) -> Worded<'a>) -> Worded<'a> {
        Ok(each_field(binder, &self.reading, &self.fields, 1.0, bind)?.or(Some(Expr::Nothing)))
    }
}
