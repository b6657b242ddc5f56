//! The grammar of a `query_string`, which is Lucene's.
//!
//! `AND` and `OR` have no precedence. They only say whether the clauses beside them are required.

use serde::{Deserialize, Serialize};

use super::tokens::{Token, Tokens};
use crate::query::MAX_DEPTH;

const MAX_BYTES: usize = 32_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Clause {
    pub(super) role: Role,
    /// `None` for that of the group around it.
    pub(super) field: Option<String>,
    pub(super) test: Test,
    pub(super) boost: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Role {
    Must,
    Should,
    MustNot,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Test {
    Group(Vec<Clause>),
    Leaf(Leaf),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Leaf {
    Words(String),
    Phrase(String, u32),
    Prefix(String),
    Range(Vec<(String, String)>),
    Exists,
}

/// `needs_all` makes `AND` the default operator.
pub(super) fn parse(text: &str, needs_all: bool) -> Result<Vec<Clause>, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("it is longer than {MAX_BYTES} bytes"));
    }
    let tokens: Vec<_> = Tokens(text.chars().peekable()).collect::<Result<_, _>>()?;
    let mut parser = Parser { rest: &tokens, needs_all };
    let clauses = parser.clauses(0)?;
    if parser.rest.is_empty() { Ok(clauses) } else { Err("[)] closes nothing".into()) }
}

struct Parser<'a> {
    rest: &'a [Token],
    needs_all: bool,
}

impl<'a> Parser<'a> {
    fn take_if(&mut self, wanted: impl Fn(&Token) -> bool) -> Option<&'a Token> {
        self.rest.first().filter(|token| wanted(token)).and_then(|_| self.rest.split_off_first())
    }

    fn clauses(&mut self, depth: u32) -> Result<Vec<Clause>, String> {
        let mut clauses = Vec::<Clause>::new();
        while !matches!(self.rest, [] | [Token::Close, ..]) {
            let operator = self.take_if(|token| !clauses.is_empty() && matches!(token, Token::And | Token::Or));
            let sign = self.take_if(|token| matches!(token, Token::Plus | Token::Not));
            if let Some(last) = clauses.last_mut().filter(|last| last.role != Role::MustNot) {
                match operator {
                    Some(Token::And) => last.role = Role::Must,
                    Some(_) if self.needs_all => last.role = Role::Should,
                    _ => {}
                }
            }
            let role = match (sign, operator) {
                (Some(Token::Not), _) => Role::MustNot,
                (_, Some(Token::Or)) if self.needs_all => Role::Should,
                (Some(_), _) | (_, Some(Token::And)) => Role::Must,
                _ if self.needs_all => Role::Must,
                _ => Role::Should,
            };
            clauses.push(self.clause(role, operator.or(sign).is_none(), depth)?);
        }
        Ok(clauses)
    }

    /// A clause that is `bare` has no operator or sign before it.
    fn clause(&mut self, role: Role, bare: bool, depth: u32) -> Result<Clause, String> {
        let field = self.field();
        let test = match self.rest.split_off_first() {
            Some(Token::Open) if depth == MAX_DEPTH => return Err(format!("it nests deeper than {MAX_DEPTH} levels")),
            Some(Token::Open) => {
                let clauses = self.clauses(depth + 1)?;
                self.rest.split_off_first().filter(|_| !clauses.is_empty()).ok_or("a group is empty or not closed")?;
                Test::Group(clauses)
            }
            Some(Token::Word(word)) if bare && field.is_none() => Test::Leaf(Leaf::Words(self.words(word))),
            token => Test::Leaf(self.leaf(token)?),
        };
        let boost = match self.take_if(|token| matches!(token, Token::Boost(_) | Token::Slop(_))) {
            Some(Token::Boost(boost)) => *boost,
            Some(_) => return Err("fuzziness, [~], is not supported".into()),
            None => 1.0,
        };
        Ok(Clause { role, field, test, boost })
    }

    fn field(&mut self) -> Option<String> {
        let name = match self.rest {
            [Token::Word(name), Token::Colon, ..] => name.clone(),
            [Token::Prefix(start), Token::Colon, ..] => format!("{start}*"),
            _ => return None,
        };
        self.rest = &self.rest[2..];
        Some(name)
    }

    /// Words that nothing binds are one text, so that they can be one keyword.
    fn words(&mut self, first: &str) -> String {
        let mut words = first.to_owned();
        while let [Token::Word(word), rest @ ..] = self.rest
            && !matches!(rest, [Token::Colon | Token::Slop(_) | Token::Boost(_) | Token::And | Token::Or, ..])
        {
            words.extend([" ", word]);
            self.rest = rest;
        }
        words
    }

    fn leaf(&mut self, token: Option<&Token>) -> Result<Leaf, String> {
        Ok(match token {
            Some(Token::Word(word)) => Leaf::Words(word.clone()),
            Some(Token::Prefix(start)) if start.is_empty() => Leaf::Exists,
            Some(Token::Prefix(start)) => Leaf::Prefix(start.clone()),
            Some(Token::Range(ends)) => {
                Leaf::Range(ends.iter().map(|(key, end)| ((*key).into(), end.clone())).collect())
            }
            Some(Token::Phrase(text)) => match self.take_if(|token| matches!(token, Token::Slop(_))) {
                Some(Token::Slop(slop)) => Leaf::Phrase(text.clone(), *slop),
                _ => Leaf::Phrase(text.clone(), 0),
            },
            _ => return Err("an operator stands where a word is expected, or none follows it".into()),
        })
    }
}
