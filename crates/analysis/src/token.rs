//! Tokens, and the list of them that passes from filter to filter.

use std::ops::Range;

use crate::error::{Error, Result};

/// What one text may grow to. Filters that multiply tokens can be chained, so the text's own size bounds nothing.
const MAX_TOKENS: usize = 2_000_000;
const MAX_BYTES: usize = 64 << 20;

/// The type of a token that has no other.
pub(crate) const WORD: &str = "word";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub term: String,
    /// Positions never fall. They repeat for alternatives, and skip where a word was removed.
    pub position: u32,
    /// More than 1 where the token is an alternative to several in a row.
    pub position_length: u32,
    /// Where it is in the original text, in bytes.
    pub offsets: Range<usize>,
    /// What Lucene calls its type.
    pub kind: &'static str,
    /// Whether stemmers leave it alone.
    pub keyword: bool,
}

impl Token {
    pub(crate) fn new(term: impl Into<String>, position: u32, offsets: Range<usize>, kind: &'static str) -> Self {
        Self { term: term.into(), position, position_length: 1, offsets, kind, keyword: false }
    }

    /// Another term in the same place.
    pub(crate) fn with_term(&self, term: impl Into<String>) -> Self {
        Self { term: term.into(), offsets: self.offsets.clone(), ..*self }
    }

    /// The offsets of a part of the term, or all of them if the term is no longer what the text has there.
    pub(crate) fn offsets_of(&self, part: Range<usize>) -> Range<usize> {
        let start = self.offsets.start;
        if self.offsets.len() == self.term.len() { start + part.start..start + part.end } else { self.offsets.clone() }
    }
}

/// The tokens of one text.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    pub tokens: Vec<Token>,
    /// How many positions the text takes, with those of words that were removed from its end.
    pub positions: u32,
    /// The length of the text, in bytes.
    pub(crate) length: usize,
    bytes: usize,
}

impl Stream {
    pub(crate) fn of(text: &str) -> Self {
        Self { length: text.len(), ..Self::default() }
    }

    pub(crate) fn push(&mut self, token: Token) -> Result<()> {
        self.bytes += token.term.len();
        if self.tokens.len() == MAX_TOKENS {
            return Err(Error(format!("analysis makes more than {MAX_TOKENS} tokens of one text")));
        }
        check_size(self.bytes)?;
        self.positions = self.positions.max(token.position + 1);
        self.tokens.push(token);
        Ok(())
    }

    /// Adds a token at the next position.
    pub(crate) fn append(&mut self, term: impl Into<String>, offsets: Range<usize>, kind: &'static str) -> Result<()> {
        self.push(Token::new(term, self.positions, offsets, kind))
    }

    /// Replaces each token with those that `replace` pushes, in the positions that there are.
    pub(crate) fn replace_each(&mut self, mut replace: impl FnMut(Token, &mut Self) -> Result<()>) -> Result<()> {
        self.bytes = 0;
        let room = Vec::with_capacity(self.tokens.len());
        std::mem::replace(&mut self.tokens, room).into_iter().try_for_each(|token| replace(token, self))
    }

    /// Builds the stream anew, for a filter that adds or removes positions. `step` gets the tokens that are left and
    /// the position where the first of them now belongs. It pushes what it makes of some, and says of how many.
    pub(crate) fn regroup(&mut self, mut step: impl FnMut(&[Token], u32, &mut Self) -> Result<usize>) -> Result<()> {
        let old = std::mem::replace(self, Self { length: self.length, ..Self::default() });
        let (mut rest, mut passed, mut start) = (&old.tokens[..], 0, 0);
        while let Some(first) = rest.first() {
            if let Some(hole) = first.position.checked_sub(passed) {
                self.positions += hole;
                start = self.positions;
            } else {
                start = self.tokens.last().map_or(start, |last| last.position);
            }
            let taken = step(rest, start, self)?;
            passed = rest[taken - 1].position + 1;
            rest = &rest[taken..];
        }
        self.positions += old.positions.saturating_sub(passed);
        Ok(())
    }
}

/// Fails if a text or its terms have grown too large.
pub(crate) fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES {
        return Err(Error(format!("analysis makes more than {MAX_BYTES} bytes of one text")));
    }
    Ok(())
}
