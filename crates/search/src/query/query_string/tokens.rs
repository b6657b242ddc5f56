//! Splits the text of a `query_string` into tokens.

use std::iter::Peekable;
use std::ops::Bound;
use std::str::Chars;

/// The characters that end a word. `+` and `-` are operators only before one.
const SPECIAL: &str = "!():^[]\"{}~/";

/// Texts are without their escapes, but for patterns.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Word(String),
    /// An operator with a space after it. It is a word, but does not join its neighbours in one text.
    Sign(char),
    /// A word that had a `*` after it.
    Prefix(String),
    Wildcard(String),
    Regexp(String),
    Phrase(String),
    Range(Bound<String>, Bound<String>),
    And,
    Or,
    Not,
    Plus,
    Colon,
    Open,
    Close,
    Boost(f32),
    /// What follows a `~`.
    Tilde(String),
}

pub(super) struct Tokens<'a>(pub(super) Peekable<Chars<'a>>);

impl Iterator for Tokens<'_> {
    type Item = Result<Token, String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_space();
        let Some(first) = self.0.next_if(|&first| SPECIAL.contains(first) || matches!(first, '+' | '-')) else {
            return self.0.peek().is_some().then(|| self.word());
        };
        Some(match first {
            '+' | '-' | '!' if self.0.peek().is_some_and(|&next| is_space(next)) => Ok(Token::Sign(first)),
            '+' => Ok(Token::Plus),
            '-' | '!' => Ok(Token::Not),
            ':' => Ok(Token::Colon),
            '(' => Ok(Token::Open),
            ')' => Ok(Token::Close),
            '"' => self.enclosed('"', "a quote is not closed").and_then(|raw| unescape(&raw)).map(Token::Phrase),
            '/' => self.enclosed('/', r"a regular expression is not closed; write a slash as [\/]").map(Token::Regexp),
            '^' => self.boost().map(Token::Boost).ok_or_else(|| "a number must follow [^]".into()),
            '~' => self.raw(|next| ends_word(next) || is_wild(next)).map(Token::Tilde),
            '[' | '{' => self.range(first == '['),
            _ => Err(format!("[{first}] closes nothing")),
        })
    }
}

impl Tokens<'_> {
    fn skip_space(&mut self) {
        while self.0.next_if(|&next| is_space(next)).is_some() {}
    }

    /// The text, with its escapes, up to a character that is not escaped and for which `ends` holds.
    fn raw(&mut self, ends: impl Fn(char) -> bool) -> Result<String, String> {
        let mut text = String::new();
        while let Some(next) = self.0.next_if(|&next| !ends(next)) {
            text.push(next);
            if next == '\\' {
                text.push(self.0.next().ok_or("it ends with a backslash")?);
            }
        }
        Ok(text)
    }

    fn word(&mut self) -> Result<Token, String> {
        let (start, rest) = (self.raw(|next| ends_word(next) || is_wild(next))?, self.raw(ends_word)?);
        Ok(match (start.as_str(), rest.as_str()) {
            ("AND" | "&&", "") => Token::And,
            ("OR" | "||", "") => Token::Or,
            ("NOT", "") => Token::Not,
            (_, "") => Token::Word(unescape(&start)?),
            (_, "*") if !start.is_empty() => Token::Prefix(unescape(&start)?),
            _ => Token::Wildcard(start + &rest),
        })
    }

    /// What follows an opening `end`, up to the closing one.
    fn enclosed(&mut self, end: char, problem: &str) -> Result<String, String> {
        let text = self.raw(|next| next == end)?;
        self.0.next().map(|_| text).ok_or_else(|| problem.into())
    }

    fn boost(&mut self) -> Option<f32> {
        let digits = std::iter::from_fn(|| self.0.next_if(|&next| next.is_ascii_digit() || next == '.'));
        digits.collect::<String>().parse().ok()
    }

    fn range(&mut self, includes_lower: bool) -> Result<Token, String> {
        let (lower, between, upper) = (self.bound()?, self.bound()?, self.bound()?);
        self.skip_space();
        match (between.as_str(), self.0.next()) {
            ("TO", Some(close @ (']' | '}'))) => {
                Ok(Token::Range(bound(&lower, includes_lower), bound(&upper, close == ']')))
            }
            _ => Err("a range is written as [1 TO 5] or {1 TO 5}".into()),
        }
    }

    fn bound(&mut self) -> Result<String, String> {
        self.skip_space();
        let raw = match self.0.next_if_eq(&'"') {
            Some(_) => self.enclosed('"', "a quote is not closed")?,
            None => self.raw(|next| is_space(next) || matches!(next, ']' | '}'))?,
        };
        if raw.is_empty() { Err("a bound is missing".into()) } else { unescape(&raw) }
    }
}

pub(super) fn bound(text: &str, is_included: bool) -> Bound<String> {
    match text {
        "*" => Bound::Unbounded,
        _ if is_included => Bound::Included(text.to_owned()),
        _ => Bound::Excluded(text.to_owned()),
    }
}

/// Makes every operator in `text` plain, but for those that are words.
pub(super) fn escape(text: &str) -> String {
    let is_special = |next| SPECIAL.contains(next) || r"\+-*?|&".contains(next);
    text.chars().flat_map(|next| is_special(next).then_some('\\').into_iter().chain([next])).collect()
}

/// `\u` and four digits are a unit of UTF-16.
fn unescape(raw: &str) -> Result<String, String> {
    let (mut units, mut rest) = (Vec::new(), raw.chars());
    while let Some(next) = rest.next() {
        match (next == '\\').then(|| rest.next()).flatten() {
            Some('u') => {
                let digits = Some(rest.by_ref().take(4).collect::<String>()).filter(|digits| digits.len() == 4);
                let unit = digits.and_then(|digits| u16::from_str_radix(&digits, 16).ok());
                units.push(unit.ok_or(r"four hexadecimal digits must follow [\u]")?);
            }
            escaped => units.extend_from_slice(escaped.unwrap_or(next).encode_utf16(&mut [0; 2])),
        }
    }
    Ok(String::from_utf16_lossy(&units))
}

fn is_space(next: char) -> bool {
    matches!(next, ' ' | '\t' | '\n' | '\r' | '\u{3000}')
}

fn is_wild(next: char) -> bool {
    matches!(next, '*' | '?')
}

fn ends_word(next: char) -> bool {
    is_space(next) || SPECIAL.contains(next)
}
