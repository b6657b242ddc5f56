//! `shingle`: runs of neighbouring tokens, each as one token. A filler stands where a word was removed.

use std::ops::RangeInclusive;

use super::Filter;
use crate::Limits;
use crate::error::Result;
use crate::options::Options;
use crate::token::{Stream, Token};

const MAX_SIZE: usize = 64;

pub(crate) struct Shingles {
    sizes: RangeInclusive<usize>,
    unigrams: bool,
    unigrams_if_no_shingles: bool,
    separator: String,
    filler: String,
    /// Whether fillers follow the last token, so that each token starts a shingle.
    padded: bool,
}

pub(super) fn read(options: &mut Options, limits: Limits) -> Result<Filter> {
    let (least, most) = (options.count("min_shingle_size", 2)?, options.count("max_shingle_size", 2)?);
    let unigrams = options.flag("output_unigrams", true)?;
    if least < 2 || most < least || most > MAX_SIZE {
        let problem = format!("must be from [min_shingle_size], which is at least 2, to {MAX_SIZE}");
        return Err(options.invalid("max_shingle_size", problem));
    }
    let (spread, limit) = (most - least + usize::from(unigrams), limits.shingle_diff as usize);
    if spread > limit {
        let problem = format!("exceeds the least size by {spread}, but [index.max_shingle_diff] is {limit}");
        return Err(options.invalid("max_shingle_size", problem));
    }
    let shingles = Shingles {
        sizes: least..=most,
        unigrams,
        unigrams_if_no_shingles: options.flag("output_unigrams_if_no_shingles", false)?,
        separator: options.text_or("token_separator", " ")?,
        filler: options.text_or("filler_token", "_")?,
        padded: false,
    };
    Ok(shingles.into_filter())
}

impl Shingles {
    /// Those of `search_as_you_type`.
    pub(crate) fn fixed(size: usize, padded: bool) -> Filter {
        let (separator, filler) = (" ".to_owned(), String::new());
        Self { sizes: size..=size, unigrams: false, unigrams_if_no_shingles: false, separator, filler, padded }
            .into_filter()
    }

    fn into_filter(self) -> Filter {
        let tangles = self.unigrams || self.sizes.start() != self.sizes.end();
        Filter { tangles, ..Filter::whole(move |stream| self.apply(stream)) }
    }

    fn apply(&self, stream: &mut Stream) -> Result<()> {
        let trailing = stream.positions.saturating_sub(stream.tokens.last().map_or(0, |last| last.position + 1));
        let slots = self.slots(stream, trailing);
        stream.positions = 0;
        let unigrams = self.unigrams || self.unigrams_if_no_shingles && slots.len() < *self.sizes.start();
        for start in 0..slots.len() {
            let position = stream.positions;
            let (first, is_filler) = &slots[start];
            if unigrams && !is_filler {
                stream.push(Token { position, ..first.clone() })?;
            }
            for run in self.sizes.clone().map_while(|size| slots.get(start..start + size)) {
                if run.iter().all(|(_, is_filler)| *is_filler) {
                    continue;
                }
                let term = Vec::from_iter(run.iter().map(|(token, _)| token.term.as_str())).join(&self.separator);
                let offsets = first.offsets.start..run[run.len() - 1].0.offsets.end;
                let position_length = (if unigrams { run.len() } else { run.len() + 1 - self.sizes.start() }) as u32;
                stream.push(Token { position_length, ..Token::new(term, position, offsets, "shingle") })?;
            }
        }
        stream.positions += trailing;
        Ok(())
    }

    /// Takes the tokens, and puts fillers between them, each with `true`.
    fn slots(&self, stream: &mut Stream, trailing: u32) -> Vec<(Token, bool)> {
        let most = *self.sizes.end() as u32 - 1;
        let fillers = |count: u32, at: usize| {
            std::iter::repeat_n((Token::new(self.filler.as_str(), 0, at..at, ""), true), count.min(most) as usize)
        };
        let (mut slots, mut next) = (Vec::new(), 0);
        for token in stream.tokens.drain(..) {
            slots.extend(fillers(token.position.saturating_sub(next), token.offsets.start));
            next = token.position + 1;
            slots.push((token, false));
        }
        slots.extend(fillers(if self.padded { most } else { trailing }, stream.length));
        slots
    }
}
