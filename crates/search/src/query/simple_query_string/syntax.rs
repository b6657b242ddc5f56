//! The grammar of a `simple_query_string`. No text is malformed: a quote or a bracket without its mate is skipped.

use serde::{Deserialize, Serialize};

use crate::query::MAX_DEPTH;

/// The operators, in the order of Lucene's bits for them.
pub(super) const OPERATORS: [&str; 10] =
    ["AND", "NOT", "OR", "PREFIX", "PHRASE", "PRECEDENCE", "ESCAPE", "WHITESPACE", "FUZZY", "NEAR"];
const SIGNS: [&str; 10] = ["+", "-", "|", "*", "\"", "()", "\\", " \t\n\r", "~", ""];
const NEAR: u64 = 1 << 9;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Clause {
    /// Whether the operators since the last clause start with `+` or with `|`, if there are any.
    pub(super) is_required: Option<bool>,
    pub(super) is_negated: bool,
    pub(super) test: Test,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Test {
    Group(Vec<Clause>),
    Word(String),
    Prefix(String),
    Fuzzy(String, u8),
    Phrase(String, u32),
}

/// `operators` has a bit for each that is on. Fails only for a text that nests too deeply.
pub(super) fn parse(text: &str, operators: u64) -> Result<Vec<Clause>, String> {
    let sign = |next| SIGNS.iter().enumerate().any(|(bit, signs)| operators >> bit & 1 == 1 && signs.contains(next));
    let (mut letters, mut rest) = (Vec::new(), text.chars());
    while let Some(next) = rest.next() {
        match next {
            '\\' if sign(next) => letters.extend(rest.next().map(Letter::Escaped)),
            _ if sign(next) => letters.push(Letter::Sign(next)),
            _ => letters.push(Letter::Plain(next)),
        }
    }
    // Finding each mate by a scan would take quadratic time.
    let mut open = Vec::new();
    for at in 0..letters.len() {
        match letters[at] {
            Letter::Sign('(') => open.push(at),
            Letter::Sign(')') => open.pop().into_iter().for_each(|start| letters[start] = Letter::Open(at - start - 1)),
            _ => {}
        }
    }
    Parser { rest: &letters, has_slop: operators & NEAR != 0 }.clauses(0)
}

#[derive(Clone, Copy, PartialEq)]
enum Letter {
    Plain(char),
    Escaped(char),
    /// Of an operator that is on.
    Sign(char),
    /// A bracket that has so many letters before its mate.
    Open(usize),
}

impl Letter {
    fn character(self) -> char {
        match self {
            Self::Plain(character) | Self::Escaped(character) | Self::Sign(character) => character,
            Self::Open(_) => '(',
        }
    }

    fn ends_word(self) -> bool {
        matches!(self, Self::Open(_) | Self::Sign('"' | '|' | '+' | '(' | ')' | ' ' | '\t' | '\n' | '\r'))
    }
}

struct Parser<'a> {
    rest: &'a [Letter],
    has_slop: bool,
}

impl<'a> Parser<'a> {
    fn clauses(&mut self, depth: u32) -> Result<Vec<Clause>, String> {
        let (mut clauses, mut is_required, mut is_negated) = (Vec::new(), None, false);
        while let Some(&next) = self.rest.first() {
            if !next.ends_word() && next != Letter::Sign('-') {
                clauses.push(Clause { is_required: is_required.take(), is_negated, test: self.word() });
                is_negated = false;
                continue;
            }
            self.take(1);
            let test = match next {
                Letter::Open(_) if depth == MAX_DEPTH => {
                    return Err(format!("it nests deeper than {MAX_DEPTH} levels"));
                }
                Letter::Open(length) => Some(self.group(length, depth)?),
                Letter::Sign('"') => self.phrase(),
                Letter::Sign(sign @ ('+' | '|')) => {
                    is_required.get_or_insert(sign == '+');
                    None
                }
                _ => None,
            };
            clauses.extend(test.map(|test| Clause { is_required: is_required.take(), is_negated, test }));
            is_negated = next == Letter::Sign('-') && !is_negated;
        }
        Ok(clauses)
    }

    fn take(&mut self, count: usize) -> &'a [Letter] {
        let taken;
        (taken, self.rest) = self.rest.split_at(count.min(self.rest.len()));
        taken
    }

    fn group(&mut self, length: usize, depth: u32) -> Result<Test, String> {
        let clauses = Self { rest: self.take(length), ..*self }.clauses(depth + 1)?;
        self.take(1);
        Ok(Test::Group(clauses))
    }

    /// What follows a quote, if another closes it.
    fn phrase(&mut self) -> Option<Test> {
        let length = self.rest.iter().position(|&letter| letter == Letter::Sign('"'))?;
        let words = text(self.take(length));
        self.take(1);
        let has_tilde = self.has_slop && matches!(self.rest, [Letter::Sign('~') | Letter::Plain('~'), ..]);
        if has_tilde && self.rest.len() > 1 {
            return Some(Test::Phrase(words, self.number()));
        }
        self.take(usize::from(has_tilde));
        Some(if words.is_empty() { Test::Group(Vec::new()) } else { Test::Phrase(words, 0) })
    }

    fn word(&mut self) -> Test {
        let length = self.rest[1..].iter().take_while(|&&letter| !letter.ends_word() && letter != Letter::Sign('~'));
        let word = self.take(1 + length.count());
        match (word, self.rest) {
            (_, [Letter::Sign('~'), ..]) => match self.number() {
                0 => Test::Word(text(word)),
                edits => Test::Fuzzy(text(word), edits.min(2) as u8),
            },
            ([start @ .., Letter::Sign('*')], _) if !start.is_empty() => Test::Prefix(text(start)),
            _ => Test::Word(text(word)),
        }
    }

    /// Takes a tilde and the rest of its word. Nothing means 2, and what is no number 0.
    fn number(&mut self) -> u32 {
        let length = self.rest.iter().take_while(|letter| !letter.ends_word()).count();
        let digits = text(&self.take(length)[1..]);
        if digits.is_empty() { 2 } else { digits.parse::<i32>().map_or(0, |number| number.max(0) as u32) }
    }
}

fn text(letters: &[Letter]) -> String {
    letters.iter().map(|letter| letter.character()).collect()
}
