//! How often a phrase occurs in a document, given the positions of its terms there.
//!
//! A phrase is a list of words, each the number of a term. A term may be several of its words.

/// The number of places where the words stand in a row. `starts` is scratch space.
pub(super) fn exact_frequency(words: &[usize], positions: &[Vec<u32>], starts: &mut Vec<u32>) -> u32 {
    starts.clone_from(&positions[words[0]]);
    for (offset, &term) in (1..).zip(&words[1..]) {
        let mut rest = positions[term].as_slice();
        starts.retain(|start| {
            rest = &rest[rest.iter().take_while(|&&position| position < start + offset).count()..];
            rest.first() == Some(&(start + offset))
        });
        if starts.is_empty() {
            break;
        }
    }
    starts.len() as u32
}

/// Finds a phrase whose words may be out of place, and counts it as Lucene does.
///
/// Each word stands on one occurrence of its term, and from there suggests where the phrase starts. The spread of the
/// suggestions is the number of moves that the words need. The word that lags steps forward until it passes another;
/// the least spread on its way, if it is within the slop, counts as 1 / (1 + spread) of an occurrence.
pub(super) struct Sloppy {
    words: Vec<Word>,
    slop: i64,
}

struct Word {
    term: usize,
    /// The next word with the same term, which always stands on a later occurrence than this one.
    repeat: Option<usize>,
    /// How many words before it have the same term.
    rank: usize,
    occurrence: usize,
    start: i64,
}

impl Sloppy {
    pub(super) fn new(terms: &[usize], slop: u32) -> Self {
        let word = |(offset, &term): (usize, _)| Word {
            term,
            repeat: (offset + 1..terms.len()).find(|&later| terms[later] == term),
            rank: terms[..offset].iter().filter(|&&earlier| earlier == term).count(),
            occurrence: 0,
            start: 0,
        };
        Self { words: terms.iter().enumerate().map(word).collect(), slop: slop.into() }
    }

    /// `None` if the phrase does not occur.
    pub(super) fn frequency(&mut self, positions: &[Vec<u32>]) -> Option<f32> {
        let mut last_start = i64::MIN;
        for offset in 0..self.words.len() {
            last_start = last_start.max(self.place(offset, self.words[offset].rank, positions)?);
        }
        let mut frequency = 0.0;
        loop {
            let (laggard, next_start) = self.laggard();
            let mut spread = last_start - self.words[laggard].start;
            let exhausted = loop {
                let Some(furthest) = self.step(laggard, positions) else { break true };
                last_start = last_start.max(furthest);
                if self.words[laggard].start > next_start {
                    break false;
                }
                spread = spread.min(last_start - self.words[laggard].start);
            };
            if spread <= self.slop {
                frequency += 1.0 / (1.0 + spread as f32);
            }
            if exhausted {
                return (frequency > 0.0).then_some(frequency);
            }
        }
    }

    /// The word with the earliest start, and the earliest start of the others.
    fn laggard(&self) -> (usize, i64) {
        let starts = || self.words.iter().map(|word| word.start).zip(0..);
        let (_, laggard) = starts().min().unwrap_or_default();
        let (next_start, _) = starts().filter(|&(_, offset)| offset != laggard).min().unwrap_or_default();
        (laggard, next_start)
    }

    /// Moves a word to its next occurrence, pushing its repeats ahead of it. Returns the latest start among those moved.
    fn step(&mut self, mut offset: usize, positions: &[Vec<u32>]) -> Option<i64> {
        let mut furthest = i64::MIN;
        loop {
            let occurrence = self.words[offset].occurrence + 1;
            furthest = furthest.max(self.place(offset, occurrence, positions)?);
            match self.words[offset].repeat {
                Some(repeat) if self.words[repeat].occurrence == occurrence => offset = repeat,
                _ => return Some(furthest),
            }
        }
    }

    /// Puts a word on an occurrence of its term, if there is one, and returns the start that it suggests.
    fn place(&mut self, offset: usize, occurrence: usize, positions: &[Vec<u32>]) -> Option<i64> {
        let word = &mut self.words[offset];
        word.start = i64::from(*positions[word.term].get(occurrence)?) - offset as i64;
        word.occurrence = occurrence;
        Some(word.start)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn positions(text: &[usize]) -> Vec<Vec<u32>> {
        (0..3).map(|term| (0..).zip(text).filter(|(_, word)| **word == term).map(|(at, _)| at).collect()).collect()
    }

    /// The least spread over all ways to give the words distinct positions.
    fn least_spread(words: &[usize], positions: &[Vec<u32>], taken: &mut Vec<u32>) -> Option<i64> {
        let Some(&term) = words.get(taken.len()) else {
            let starts = || taken.iter().zip(0..).map(|(&position, offset)| i64::from(position) - offset);
            return Some(starts().max()? - starts().min()?);
        };
        let free: Vec<_> = positions[term].iter().filter(|position| !taken.contains(position)).collect();
        let with = |position: &u32| {
            taken.push(*position);
            let spread = least_spread(words, positions, taken);
            taken.pop();
            spread
        };
        free.into_iter().filter_map(with).min()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn an_exact_phrase_is_counted_wherever_it_starts(
            words in prop::collection::vec(0..2_usize, 2..5),
            text in prop::collection::vec(0..3_usize, 0..30),
        ) {
            let expected = text.windows(words.len()).filter(|window| *window == words).count();
            prop_assert_eq!(exact_frequency(&words, &positions(&text), &mut Vec::new()) as usize, expected);
        }

        #[test]
        fn a_sloppy_phrase_matches_if_some_choice_of_positions_is_close_enough(
            words in prop::collection::vec(0..3_usize, 2..5),
            text in prop::collection::vec(0..4_usize, 0..14),
            slop in 1..5_u32,
        ) {
            let positions = positions(&text);
            let expected = least_spread(&words, &positions, &mut Vec::new()).is_some_and(|spread| spread <= slop.into());
            prop_assert_eq!(Sloppy::new(&words, slop).frequency(&positions).is_some(), expected);
        }
    }
}
