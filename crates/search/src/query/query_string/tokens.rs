//! Splits the text of a `query_string` into tokens.

use std::iter::Peekable;
use std::str::Chars;

/// The characters that end a word. `+` and `-` are operators only before one.
const SPECIAL: &str = "!():^[]\"{}~/";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// Without its escapes.
    Word(String),
    /// A word that had a `*` after it. It may be empty.
    Prefix(String),
    Phrase(String),
    /// Each end with the key that it has in a `range` query. One that is open is left out.
    Range(Vec<(&'static str, String)>),
    And,
    Or,
    Not,
    Plus,
    Colon,
    Open,
    Close,
    Boost(f32),
    Slop(u32),
}

pub(super) struct Tokens<'a>(pub(super) Peekable<Chars<'a>>);

impl Iterator for Tokens<'_> {
    type Item = Result<Token, String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_space();
        let first = *self.0.peek()?;
        if !SPECIAL.contains(first) && !matches!(first, '+' | '-' | '<' | '>') {
            return Some(self.word());
        }
        self.0.next();
        Some(match first {
            '+' | '-' | '!' if self.0.peek().is_some_and(|next| next.is_whitespace()) => Ok(Token::Word(first.into())),
            '+' => Ok(Token::Plus),
            '-' | '!' => Ok(Token::Not),
            ':' => Ok(Token::Colon),
            '(' => Ok(Token::Open),
            ')' => Ok(Token::Close),
            '"' => self.quoted().map(Token::Phrase),
            '^' => self.number().map(Token::Boost).ok_or_else(|| "a number must follow [^]".into()),
            '~' => Ok(Token::Slop(self.number().unwrap_or(0.0) as u32)),
            '[' | '{' => self.range(first == '['),
            '<' | '>' => self.comparison(first == '<'),
            '/' => Err("regular expressions are not supported; write a slash as [\\/], or put it in quotes".into()),
            _ => Err(format!("[{first}] closes nothing")),
        })
    }
}

impl Tokens<'_> {
    fn skip_space(&mut self) {
        while self.0.next_if(|next| next.is_whitespace()).is_some() {}
    }

    /// The text up to a character that is not escaped and for which `ends` holds.
    fn text(&mut self, ends: impl Fn(char) -> bool) -> Result<String, String> {
        let mut text = String::new();
        while let Some(next) = self.0.next_if(|&next| !ends(next)) {
            text.push(if next == '\\' { self.0.next().ok_or("it ends with a backslash")? } else { next });
        }
        Ok(text)
    }

    fn word(&mut self) -> Result<Token, String> {
        let is_escaped = self.0.peek() == Some(&'\\');
        let is_wild = |next: char| matches!(next, '*' | '?');
        let word = self.text(|next| ends_word(next) || is_wild(next))?;
        match (self.0.next_if(|&next| is_wild(next)), word.as_str()) {
            (Some('*'), _) if self.0.peek().is_none_or(|&next| ends_word(next)) => Ok(Token::Prefix(word)),
            (Some(_), _) => Err("wildcards are not supported, but for a [*] at the end of a word".into()),
            (None, "AND" | "&&") if !is_escaped => Ok(Token::And),
            (None, "OR" | "||") if !is_escaped => Ok(Token::Or),
            (None, "NOT") if !is_escaped => Ok(Token::Not),
            (None, _) => Ok(Token::Word(word)),
        }
    }

    /// What follows an opening quote.
    fn quoted(&mut self) -> Result<String, String> {
        let text = self.text(|next| next == '"')?;
        self.0.next().map(|_| text).ok_or_else(|| "a quote is not closed".into())
    }

    fn number(&mut self) -> Option<f32> {
        self.text(|next| !next.is_ascii_digit() && next != '.').ok()?.parse().ok()
    }

    fn comparison(&mut self, less: bool) -> Result<Token, String> {
        let key = match (less, self.0.next_if_eq(&'=').is_some()) {
            (true, false) => "lt",
            (true, true) => "lte",
            (false, false) => "gt",
            (false, true) => "gte",
        };
        Ok(Token::Range(Vec::from_iter(self.bound(ends_word)?.map(|bound| (key, bound)))))
    }

    fn range(&mut self, includes_lower: bool) -> Result<Token, String> {
        let mut part = || {
            self.skip_space();
            self.bound(|next| next.is_whitespace() || matches!(next, ']' | '}'))
        };
        let (lower, between, upper) = (part()?, part()?, part()?);
        self.skip_space();
        let upper_key = match (between.as_deref(), self.0.next()) {
            (Some("TO"), Some(']')) => "lte",
            (Some("TO"), Some('}')) => "lt",
            _ => return Err("a range is written as [1 TO 5] or {1 TO 5}".into()),
        };
        let ends = [(if includes_lower { "gte" } else { "gt" }, lower), (upper_key, upper)];
        Ok(Token::Range(ends.into_iter().filter_map(|(key, bound)| Some((key, bound?))).collect()))
    }

    /// `None` for `*`.
    fn bound(&mut self, ends: impl Fn(char) -> bool) -> Result<Option<String>, String> {
        if self.0.next_if_eq(&'"').is_some() {
            return self.quoted().map(Some);
        }
        match self.text(ends)? {
            text if text.is_empty() => Err("a bound is missing".into()),
            text => Ok(Some(text).filter(|text| text != "*")),
        }
    }
}

fn ends_word(next: char) -> bool {
    next.is_whitespace() || SPECIAL.contains(next)
}
