//! The n-grams of a word, for the tokenizers and the filters that make them.

use std::ops::Range;

use crate::Limits;
use crate::characters::boundaries;
use crate::error::Result;
use crate::options::Options;

#[derive(Clone, Copy)]
pub(crate) struct Grams {
    /// In characters.
    pub(crate) shortest: usize,
    pub(crate) longest: usize,
    only_at_start: bool,
}

impl Grams {
    pub(crate) fn anywhere(options: &mut Options, limits: Limits) -> Result<Self> {
        let grams = Self { only_at_start: false, ..Self::at_start(options)? };
        let (spread, limit) = (grams.longest - grams.shortest, limits.ngram_diff as usize);
        if spread > limit {
            let problem = format!("exceeds [min_gram] by {spread}, but [index.max_ngram_diff] is {limit}");
            return Err(options.invalid("max_gram", problem));
        }
        Ok(grams)
    }

    pub(crate) fn at_start(options: &mut Options) -> Result<Self> {
        let (shortest, longest) = (options.positive("min_gram", 1)?, options.positive("max_gram", 2)?);
        if longest < shortest {
            return Err(options.invalid("max_gram", "is less than [min_gram]"));
        }
        Ok(Self { shortest, longest, only_at_start: true })
    }

    /// Every start of a word, up to `longest` characters.
    pub(crate) fn starts(longest: usize) -> Self {
        Self { shortest: 1, longest, only_at_start: true }
    }

    /// By where they start, and then by length.
    pub(crate) fn of(self, word: &str) -> impl Iterator<Item = Range<usize>> {
        let starts = word.char_indices().zip(boundaries(word).skip(self.shortest));
        starts.take(if self.only_at_start { 1 } else { usize::MAX }).flat_map(move |((start, _), end)| {
            boundaries(&word[end..]).take(self.longest - self.shortest + 1).map(move |more| start..end + more)
        })
    }
}
