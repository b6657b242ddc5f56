//! A segment's terms of one field, spelt out end to end, for the patterns that must read them all.
//!
//! A dictionary holds each term as a change to the one before, so a walk decodes them one by one. Spelt out, the terms
//! can be searched for a piece of text at the speed of memory. The first such pattern spells them out as it would have
//! read them anyway, and the lexicons that were used last are kept.

use std::sync::Arc;

use engine::TermDictionary;
use memchr::memmem::Finder;

use crate::cache::{Cache, Origin};

const MAX_BYTES: usize = 32 << 20;

pub(crate) static CACHE: Cache<Lexicon> = Cache::new(MAX_BYTES);

pub(crate) struct Lexicon {
    origin: Origin,
    text: Vec<u8>,
    /// Where each term starts, and where the last ends. Empty if the terms take too much room.
    bounds: Vec<u32>,
}

impl Lexicon {
    /// `None` if the dictionary is too large.
    pub(super) fn of(origin: Origin, dictionary: &TermDictionary) -> Option<Arc<Self>> {
        let lexicon = match CACHE.recall(|kept| kept.origin == origin) {
            Some(kept) => kept,
            None => {
                let (text, bounds) = spell_out(dictionary).unwrap_or_default();
                let bytes = text.len() + size_of_val(bounds.as_slice());
                CACHE.remember(Self { origin, text, bounds }, bytes, |new, old| new.origin == old.origin)
            }
        };
        Some(lexicon).filter(|lexicon| !lexicon.bounds.is_empty())
    }

    /// In order, all terms that hold `piece`, and perhaps some in which it only starts.
    pub(super) fn holding<'a>(&'a self, piece: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let (finder, mut rest) = (Finder::new(piece), self.bounds.as_slice());
        std::iter::from_fn(move || {
            if !piece.is_empty() {
                let found = rest[0] + finder.find(&self.text[rest[0] as usize..])? as u32;
                rest = &rest[rest.partition_point(|&start| start <= found) - 1..];
            }
            let &[start, end] = rest.first_chunk()?;
            rest = &rest[1..];
            Some(&self.text[start as usize..end as usize])
        })
    }
}

fn spell_out(dictionary: &TermDictionary) -> Option<(Vec<u8>, Vec<u32>)> {
    let count = dictionary.len() as usize;
    let room = CACHE.max_bytes().checked_sub((count + 1) * size_of::<u32>())?;
    let (mut text, mut bounds, mut terms) = (Vec::new(), Vec::with_capacity(count + 1), dictionary.at(0));
    bounds.push(0);
    while let Some(term) = terms.term() {
        if text.len() + term.len() > room {
            return None;
        }
        text.extend_from_slice(term);
        bounds.push(text.len() as u32);
        terms.advance();
    }
    text.shrink_to_fit();
    Some((text, bounds))
}

#[cfg(test)]
mod tests {
    use engine::SegmentFile;
    use mapping::FieldId;

    use super::*;

    #[test]
    fn each_term_that_holds_a_piece_comes_once() {
        let origin = Origin { file: SegmentFile::default(), path: None, field: FieldId(0) };
        let lexicon = Lexicon { origin, text: b"aababbab".to_vec(), bounds: vec![0, 0, 1, 5, 6, 8] };
        let holding = |piece: &str| -> Vec<_> {
            lexicon.holding(piece.as_bytes()).map(|term| String::from_utf8_lossy(term).into_owned()).collect()
        };
        assert_eq!(holding(""), ["", "a", "abab", "b", "ab"]);
        assert_eq!(holding("ab"), ["abab", "ab"]);
        assert_eq!(holding("aa"), ["a"]);
        assert!(holding("c").is_empty());
    }
}
