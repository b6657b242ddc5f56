//! The grammar of a `query_string`, which is Lucene's.

use std::ops::Bound;

use serde::{Deserialize, Serialize};

use super::tokens::{Token, Tokens};
use crate::query::MAX_DEPTH;
use crate::query::fuzzy::Fuzziness;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Clause {
    /// What stands between it and the clause before.
    pub(super) operator: Option<Operator>,
    pub(super) sign: Option<Sign>,
    /// `None` for that of the group around it.
    pub(super) field: Option<String>,
    pub(super) test: Test,
    pub(super) boost: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Operator {
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Sign {
    Plus,
    Not,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Test {
    Group(Vec<Clause>),
    Word(String),
    /// Words that nothing binds. They are one text, so that they can be one keyword or one synonym.
    Words(String),
    /// For these two, `None` leaves the number to the query's options.
    Phrase(String, Option<u32>),
    Fuzzy(String, Option<Fuzziness>),
    Prefix(String),
    Wildcard(String),
    Regexp(String),
    Range(Bound<String>, Bound<String>),
}

pub(super) fn parse(text: &str) -> Result<Vec<Clause>, String> {
    let tokens: Vec<_> = Tokens(text.chars().peekable()).collect::<Result<_, _>>()?;
    let mut parser = Parser { rest: &tokens };
    let clauses = parser.clauses(0)?;
    if parser.rest.is_empty() { Ok(clauses) } else { Err("[)] closes nothing".into()) }
}

struct Parser<'a> {
    rest: &'a [Token],
}

impl<'a> Parser<'a> {
    /// Takes the next token if `read` makes something of it.
    fn take<T>(&mut self, read: impl Fn(&'a Token) -> Option<T>) -> Option<T> {
        self.rest.first().and_then(read).inspect(|_| self.rest = &self.rest[1..])
    }

    fn clauses(&mut self, depth: u32) -> Result<Vec<Clause>, String> {
        let mut clauses = Vec::new();
        while !matches!(self.rest, [] | [Token::Close, ..]) {
            clauses.push(self.clause(clauses.is_empty(), depth)?);
        }
        Ok(clauses)
    }

    fn clause(&mut self, is_first: bool, depth: u32) -> Result<Clause, String> {
        let operator = self.take(|token| match token {
            Token::And if !is_first => Some(Operator::And),
            Token::Or if !is_first => Some(Operator::Or),
            _ => None,
        });
        let sign = self.take(|token| match token {
            Token::Plus => Some(Sign::Plus),
            Token::Not => Some(Sign::Not),
            _ => None,
        });
        let field = self.field();
        let test = match self.rest.split_off_first() {
            Some(Token::Open) if depth == MAX_DEPTH => return Err(format!("it nests deeper than {MAX_DEPTH} levels")),
            Some(Token::Open) => {
                let clauses = self.clauses(depth + 1)?;
                self.rest.split_off_first().filter(|_| !clauses.is_empty()).ok_or("a group is empty or not closed")?;
                Test::Group(clauses)
            }
            Some(Token::Word(word)) if operator.is_none() && sign.is_none() && field.is_none() => self.words(word),
            Some(Token::Word(word)) => Test::Word(word.clone()),
            Some(Token::Sign(sign)) => Test::Word(sign.to_string()),
            Some(Token::Phrase(text)) => Test::Phrase(text.clone(), None),
            Some(Token::Prefix(start)) => Test::Prefix(start.clone()),
            Some(Token::Wildcard(pattern)) => Test::Wildcard(pattern.clone()),
            Some(Token::Regexp(pattern)) => Test::Regexp(pattern.clone()),
            Some(Token::Range(lower, upper)) => Test::Range(lower.clone(), upper.clone()),
            _ => return Err("an operator stands where a word is expected, or none follows it".into()),
        };
        let boost = self.boost();
        let test = self.with_tilde(test)?;
        Ok(Clause { operator, sign, field, test, boost: boost.or_else(|| self.boost()).unwrap_or(1.0) })
    }

    fn field(&mut self) -> Option<String> {
        let name = match self.rest {
            [Token::Word(name), Token::Colon, ..] => name.clone(),
            [Token::Wildcard(name), Token::Colon, ..] if name == "*" => name.clone(),
            [Token::Prefix(start), Token::Colon, ..] => format!("{start}*"),
            _ => return None,
        };
        self.rest = &self.rest[2..];
        Some(name)
    }

    fn words(&mut self, first: &str) -> Test {
        let mut words = first.to_owned();
        while let [Token::Word(word), rest @ ..] = self.rest
            && !rest.first().is_some_and(binds)
        {
            words.extend([" ", word]);
            self.rest = rest;
        }
        if words == first { Test::Word(words) } else { Test::Words(words) }
    }

    fn boost(&mut self) -> Option<f32> {
        self.take(|token| if let Token::Boost(boost) = token { Some(*boost) } else { None })
    }

    fn with_tilde(&mut self, test: Test) -> Result<Test, String> {
        let number = self.take(|token| if let Token::Tilde(number) = token { Some(number.as_str()) } else { None });
        Ok(match (test, number) {
            (Test::Word(word), Some("")) => Test::Fuzzy(word, None),
            (Test::Word(word), Some(edits)) => {
                Test::Fuzzy(word, Some(Fuzziness::from_text(edits).ok_or("a number of edits must follow [~]")?))
            }
            (Test::Phrase(text, _), Some(slop)) => Test::Phrase(text, slop.parse::<f32>().ok().map(|slop| slop as u32)),
            (Test::Group(_) | Test::Range(..), Some(_)) => return Err("[~] must follow a word or a phrase".into()),
            (test, _) => test,
        })
    }
}

/// Whether the word before this token keeps apart from the words before it.
fn binds(token: &Token) -> bool {
    matches!(token, Token::Colon | Token::Tilde(_) | Token::Boost(_) | Token::And | Token::Or)
        || matches!(token, Token::Wildcard(pattern) if pattern == "*")
}
