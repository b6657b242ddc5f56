//! Reads the text of a pattern.
//!
//! From the loosest to the tightest, a regular expression has `|`, `&`, sequence, repeats and `~`. A special character
//! is plain where it cannot be an operator, so `*a` starts with a star, and `^` and `$` mean nothing.

use std::iter::Peekable;
use std::str::Chars;

use serde::{Deserialize, Serialize};

use super::Syntax;
use super::algebra::{Algebra, Id};

const MAX_DEPTH: u32 = 100;
const UNCLOSED: &str = "ends too early";

type Parsed<T = Id> = Result<T, &'static str>;

/// The optional operators that are on, as Lucene's bits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Operators(pub(crate) u64);

impl Operators {
    pub(crate) const ALL: Self = Self(0xFF);
    /// In the order of their bits.
    const OPTIONAL: [(&str, char); 6] =
        [("INTERSECTION", '&'), ("COMPLEMENT", '~'), ("EMPTY", '#'), ("ANYSTRING", '@'), ("", '\0'), ("INTERVAL", '<')];

    /// Reads names with `|` between them.
    pub(crate) fn named(names: &str) -> Option<Self> {
        let bits = |name: &str| match name.to_ascii_uppercase().as_str() {
            "ALL" => Some(Self::ALL.0),
            "NONE" | "" => Some(0),
            name => Self::OPTIONAL.iter().position(|known| known.0 == name).map(|bit| 1 << bit),
        };
        let start = if names.is_empty() { Self::ALL.0 } else { 0 };
        names.split('|').try_fold(start, |all, name| Some(all | bits(name)?)).map(Self)
    }

    fn allow(self, sign: char) -> bool {
        Self::OPTIONAL.iter().position(|known| known.1 == sign).is_none_or(|bit| self.0 >> bit & 1 == 1)
    }
}

pub(super) fn parse(pattern: &str, syntax: Syntax, ignores_case: bool, algebra: &mut Algebra) -> Parsed {
    let mut parser = Parser { text: pattern.chars().peekable(), syntax, ignores_case, algebra, depth: 0 };
    if pattern.is_empty() || !matches!(syntax, Syntax::Regexp(_)) {
        return Ok(parser.wildcard());
    }
    let root = parser.union()?;
    parser.text.next().map_or(Ok(root), |_| Err("closes a group that is not open"))
}

struct Parser<'a> {
    text: Peekable<Chars<'a>>,
    syntax: Syntax,
    ignores_case: bool,
    algebra: &'a mut Algebra,
    depth: u32,
}

impl Parser<'_> {
    fn wildcard(&mut self) -> Id {
        let mut parts = Vec::new();
        while let Some(next) = self.text.next() {
            let part = match (self.syntax, next) {
                (Syntax::Wildcard, '*') if parts.last() == Some(&Algebra::ANY_TEXT) => continue,
                (Syntax::Wildcard, '*') => Algebra::ANY_TEXT,
                (Syntax::Wildcard, '?') => Algebra::ANY_CHARACTER,
                (Syntax::Wildcard, '\\') => {
                    let escaped = self.text.next().unwrap_or(next);
                    self.plain(escaped)
                }
                _ => self.plain(next),
            };
            parts.push(part);
        }
        parts.extend(matches!(self.syntax, Syntax::Prefix).then_some(Algebra::ANY_TEXT));
        self.algebra.sequence(&parts)
    }

    /// Whether one of `signs` comes next, as an operator.
    fn sees(&mut self, signs: &str) -> bool {
        let Syntax::Regexp(operators) = self.syntax else { return false };
        self.text.peek().is_some_and(|&next| signs.contains(next) && operators.allow(next))
    }

    fn take(&mut self, signs: &str) -> Option<char> {
        if self.sees(signs) { self.text.next() } else { None }
    }

    fn until(&mut self, end: char) -> Parsed<String> {
        let taken = std::iter::from_fn(|| self.text.next_if(|&next| next != end)).collect();
        self.text.next().map(|_| taken).ok_or(UNCLOSED)
    }

    fn separated(&mut self, sign: &str, part: fn(&mut Self) -> Parsed) -> Parsed<Vec<Id>> {
        let mut parts = vec![part(self)?];
        while self.take(sign).is_some() {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn union(&mut self) -> Parsed {
        self.separated("|", Self::intersection).map(|options| self.algebra.either(options))
    }

    fn intersection(&mut self) -> Parsed {
        self.separated("&", Self::sequence).map(|demands| self.algebra.both(demands))
    }

    fn sequence(&mut self) -> Parsed {
        let mut parts = vec![self.repeated()?];
        while self.text.peek().is_some() && !self.sees(")|&") {
            parts.push(self.repeated()?);
        }
        Ok(self.algebra.sequence(&parts))
    }

    fn repeated(&mut self) -> Parsed {
        let negations = std::iter::from_fn(|| self.take("~")).count();
        let atom = self.atom()?;
        let mut id = if negations % 2 == 1 { self.algebra.not(atom) } else { atom };
        while let Some(sign) = self.take("?*+{") {
            let (least, most) = match sign {
                '?' => (0, Some(1)),
                '*' => (0, None),
                '+' => (1, None),
                _ => counts(&self.until('}')?).ok_or("has a count that is none of {2}, {2,} and {2,5}")?,
            };
            id = self.algebra.repeat(id, least, most);
        }
        Ok(id)
    }

    fn atom(&mut self) -> Parsed {
        match self.take(".#@\"([<") {
            Some('.') => Ok(Algebra::ANY_CHARACTER),
            Some('#') => Ok(Algebra::NOTHING),
            Some('@') => Ok(Algebra::ANY_TEXT),
            Some('"') => {
                let parts: Vec<_> = self.until('"')?.chars().map(|next| self.plain(next)).collect();
                Ok(self.algebra.sequence(&parts))
            }
            Some('(') => self.group(),
            Some('[') => self.class(),
            Some(_) => {
                let interval = self.until('>')?;
                self.interval(&interval).ok_or("has an interval that is not like <1-99>")
            }
            None => self.member(false),
        }
    }

    fn group(&mut self) -> Parsed {
        if self.take(")").is_some() {
            return Ok(Algebra::EMPTY);
        }
        if self.depth == MAX_DEPTH {
            return Err("nests more than 100 groups");
        }
        self.depth += 1;
        let inner = self.union()?;
        self.depth -= 1;
        self.take(")").map(|_| inner).ok_or(UNCLOSED)
    }

    fn class(&mut self) -> Parsed {
        let is_negated = self.take("^").is_some();
        let mut members = vec![self.member(true)?];
        while self.take("]").is_none() {
            members.push(self.member(true)?);
        }
        let members = self.algebra.either(members);
        if !is_negated {
            return Ok(members);
        }
        let others = self.algebra.not(members);
        Ok(self.algebra.both(vec![Algebra::ANY_CHARACTER, others]))
    }

    /// A character, a class such as `\d`, or within brackets a range.
    fn member(&mut self, is_in_brackets: bool) -> Parsed {
        let (first, is_escaped) = self.character()?;
        if is_escaped && first.is_ascii_alphabetic() {
            let ranges: &[_] = match first.to_ascii_lowercase() {
                'd' => &[('0', '9')],
                's' => &[(' ', ' '), ('\t', '\n'), ('\r', '\r')],
                'w' => &[('0', '9'), ('A', 'Z'), ('a', 'z'), ('_', '_')],
                _ => return Err("has a backslash before a letter that names no class"),
            };
            return Ok(self.ranges(ranges, first.is_ascii_uppercase()));
        }
        if !is_in_brackets || self.take("-").is_none() {
            return Ok(self.plain(first));
        }
        let (last, _) = self.character()?;
        if first > last { Err("has a range that runs backwards") } else { Ok(self.ranges(&[(first, last)], false)) }
    }

    /// The next character, and whether a backslash came before it.
    fn character(&mut self) -> Parsed<(char, bool)> {
        let is_escaped = self.take("\\").is_some();
        Ok((self.text.next().ok_or(UNCLOSED)?, is_escaped))
    }

    fn ranges(&mut self, ranges: &[(char, char)], outside: bool) -> Id {
        self.algebra.character(ranges.iter().map(|&(first, last)| (first.into(), last.into())).collect(), outside)
    }

    /// Only a regular expression ignores case beyond ASCII.
    fn plain(&mut self, character: char) -> Id {
        let mut forms = vec![(character, character)];
        if self.ignores_case && (character.is_ascii() || matches!(self.syntax, Syntax::Regexp(_))) {
            let cases = [character.to_lowercase().to_string(), character.to_uppercase().to_string()];
            forms.extend(cases.iter().filter_map(|case| case.parse().ok()).map(|form: char| (form, form)));
        }
        self.ranges(&forms, false)
    }

    /// If both ends have as many digits, so must a match. Otherwise it may have any number of leading zeros.
    fn interval(&mut self, text: &str) -> Option<Id> {
        let (from, to) = text.split_once('-').filter(|(from, to)| from.len().max(to.len()) < 19)?;
        let ends = [from.parse::<u32>().ok()?, to.parse().ok()?].map(u64::from);
        let (least, most) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        if from.len() == to.len() {
            return Some(self.numbers(least, most, from.len() as u32));
        }
        let widths = (1..=most.max(1).ilog10() + 1).filter(|&width| least < 10_u64.pow(width));
        let numbers = widths.map(|width| self.numbers(least, most.min(10_u64.pow(width) - 1), width)).collect();
        let (zero, numbers) = (self.plain('0'), self.algebra.either(numbers));
        let zeros = self.algebra.repeat(zero, 0, None);
        Some(self.algebra.then(zeros, numbers))
    }

    /// The numbers from `least` to `most`, written with `width` digits.
    fn numbers(&mut self, least: u64, most: u64, width: u32) -> Id {
        if (least, most) == (0, 10_u64.pow(width) - 1) {
            let digit = self.ranges(&[('0', '9')], false);
            return self.algebra.repeat(digit, width, Some(width));
        }
        let unit = 10_u64.pow(width - 1);
        let starting_with = |digit: u64| {
            let rest = self.numbers(least.saturating_sub(digit * unit), (most - digit * unit).min(unit - 1), width - 1);
            let first = self.plain(char::from(b'0' + digit as u8));
            self.algebra.then(first, rest)
        };
        let options = (least / unit..=most / unit).map(starting_with).collect();
        self.algebra.either(options)
    }
}

fn counts(text: &str) -> Option<(u32, Option<u32>)> {
    let (least, most) = text.split_once(',').unwrap_or((text, text));
    let least = least.parse().ok()?;
    if most.is_empty() {
        Some((least, None))
    } else {
        Some((least, Some(most.parse().ok().filter(|most| *most >= least)?)))
    }
}
