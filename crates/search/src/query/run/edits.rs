//! The terms within two edits of a word.
//!
//! After some characters of a term, only the five prefixes of the word that are about as long can be within two edits.
//! So a state is five bits for each number of edits, and a step is a few shifts. A table of states would be no faster
//! to walk beside a dictionary, and takes a megabyte to build for a word of ten letters.

use crate::regexp::Machine;

const MAX_EDITS: usize = 2;

pub(crate) struct Neighbours {
    word: Vec<u32>,
    /// So many characters at the start may not be edited.
    fixed: usize,
    edits: usize,
    /// Whether a swap of two characters is one edit, and not two.
    swaps: bool,
}

/// Bit `k` stands for the first `read + k - MAX_EDITS` characters of the word.
#[derive(Clone, Copy, Default)]
pub(crate) struct Band {
    read: u32,
    /// By number of edits: the prefixes that what was read is within so many of.
    within: [u8; MAX_EDITS + 1],
    /// The same for prefixes after which the last character may be the first of a swap.
    swapping: [u8; MAX_EDITS + 1],
}

impl Neighbours {
    pub(crate) fn new(word: &str, edits: u8, fixed: usize, swaps: bool) -> Self {
        let word: Vec<_> = word.chars().map(u32::from).collect();
        Self { fixed: fixed.min(word.len()), word, edits: MAX_EDITS.min(edits.into()), swaps }
    }

    /// How like the word one of its neighbours is: 1, less the edits for each character of the shorter of the two.
    pub(crate) fn likeness(&self, term: &str) -> f32 {
        let band = self.walk(term);
        match self.distance(band) {
            None | Some(0) => 1.0,
            Some(edits) => 1.0 - edits as f32 / self.word.len().min(band.read as usize) as f32,
        }
    }

    fn distance(&self, band: Band) -> Option<usize> {
        let whole =
            (self.word.len() + MAX_EDITS).checked_sub(band.read as usize).filter(|&bit| bit <= 2 * MAX_EDITS)?;
        (0..=self.edits).find(|&edits| band.within[edits] >> whole & 1 == 1 && band.read as usize >= self.fixed)
    }

    /// The bits whose prefixes are no longer than the word.
    fn real(&self, read: u32) -> u8 {
        let bits = (self.word.len() + MAX_EDITS + 1).saturating_sub(read as usize);
        (1 << bits.min(2 * MAX_EDITS + 1)) - 1
    }
}

impl Machine for Neighbours {
    type State = Band;

    fn start(&self) -> Band {
        Band { within: [0b00100, 0b01100, 0b11100].map(|bits| bits & self.real(0)), ..Band::default() }
    }

    #[inline]
    fn step(&self, old: Band, code: u32) -> Band {
        let follows = |bit: usize| self.word.get((old.read as usize + bit).wrapping_sub(MAX_EDITS)) == Some(&code);
        let mut new = Band { read: old.read + 1, ..Band::default() };
        if (old.read as usize) < self.fixed {
            return if follows(MAX_EDITS) { Band { within: old.within, ..new } } else { new }.cut(self.real(new.read));
        }
        let matches = (0..=2 * MAX_EDITS).fold(0, |bits, bit| bits | u8::from(follows(bit)) << bit);
        new.within[0] = old.within[0] & matches;
        for edits in 1..=self.edits {
            let fewer = old.within[edits - 1];
            let (replaced, inserted, deleted) = (fewer, fewer >> 1, new.within[edits - 1] << 1);
            let (kept, swapped) = (old.within[edits] & matches, old.swapping[edits] & matches << 1);
            new.within[edits] = kept | replaced | inserted | deleted | swapped;
            new.swapping[edits] = if self.swaps { fewer & matches >> 1 } else { 0 };
        }
        new.cut(self.real(new.read))
    }

    #[inline]
    fn accepts(&self, band: Band) -> bool {
        self.distance(band).is_some()
    }

    #[inline]
    fn is_stuck(&self, band: Band) -> bool {
        band.within[self.edits] == 0
    }

    fn sure_start(&self) -> String {
        self.word[..self.fixed].iter().copied().filter_map(char::from_u32).collect()
    }
}

impl Band {
    #[inline]
    fn cut(self, real: u8) -> Self {
        Self { within: self.within.map(|bits| bits & real), ..self }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn distance(a: &[u8], b: &[u8], swaps: bool) -> usize {
        match (a, b) {
            ([], rest) | (rest, []) => rest.len(),
            ([x, a @ ..], [y, b @ ..]) if x == y => distance(a, b, swaps),
            _ => {
                let is_swap = swaps && a.get(1) == b.first() && b.get(1) == a.first();
                let edits = [(1, 1), (0, 1), (1, 0)].into_iter().chain(is_swap.then_some((2, 2)));
                1 + edits.map(|(i, j)| distance(&a[i..], &b[j..], swaps)).min().unwrap()
            }
        }
    }

    #[test]
    fn a_band_gives_the_edit_distance_and_is_never_stuck_before_a_match() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..10_000 {
            let [word, term]: [String; 2] =
                [(); 2].map(|()| (0..rng.usize(..7)).map(|_| rng.char('a'..='c')).collect());
            let (edits, fixed, swaps) = (rng.u8(..3), rng.usize(..4).saturating_sub(1).min(word.len()), rng.bool());
            let rest = term.strip_prefix(&word[..fixed]);
            let expected = rest.map(|rest| distance(&word.as_bytes()[fixed..], rest.as_bytes(), swaps));
            let expected = expected.filter(|&distance| distance <= edits.into());
            let neighbours = Neighbours::new(&word, edits, fixed, swaps);
            assert_eq!(neighbours.distance(neighbours.walk(&term)), expected, "{word} {term} {edits} {fixed} {swaps}");
            let is_stuck = |read| neighbours.is_stuck(neighbours.walk(&term[..read]));
            assert!(expected.is_none() || !(0..=term.len()).any(is_stuck));
        }
    }
}
