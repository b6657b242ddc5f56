//! How often a phrase occurs in a document, given the positions of its terms there.
//!
//! A phrase is a list of [`Word`]s. Each is a choice of terms, mostly of one, and a choice may be several of the words.

#[derive(Clone, Copy)]
pub(in crate::query) struct Word {
    /// From the first word. Stop words leave gaps.
    pub(in crate::query) offset: u32,
    /// The number of its choice.
    pub(in crate::query) choice: usize,
}

/// The number of places where the words stand as they do in the phrase. `starts` is scratch space.
pub(super) fn exact_frequency(words: &[Word], positions: &[Vec<u32>], starts: &mut Vec<u32>) -> u32 {
    starts.clone_from(&positions[words[0].choice]);
    for &Word { offset, choice } in &words[1..] {
        let mut rest = positions[choice].as_slice();
        starts.retain(|start| {
            let wanted = start.saturating_add(offset);
            rest = &rest[rest.iter().take_while(|&&position| position < wanted).count()..];
            rest.first() == Some(&wanted)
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
#[derive(Clone)]
pub(super) struct Sloppy {
    words: Vec<Placed>,
    slop: i64,
}

#[derive(Clone)]
struct Placed {
    word: Word,
    /// The words that may not stand where this one does: the next with the same choice, and those with another
    /// choice that shares a term.
    rivals: Vec<usize>,
    /// How many words before it have the same choice.
    rank: usize,
    occurrence: usize,
    start: i64,
}

impl Placed {
    fn position(&self) -> i64 {
        self.start + i64::from(self.word.offset)
    }
}

impl Sloppy {
    /// `overlap` says whether two different choices share a term.
    pub(super) fn new(words: &[Word], slop: u32, overlap: impl Fn(usize, usize) -> bool) -> Self {
        let placed = |(at, &word): (usize, &Word)| {
            let is_same = |other: &usize| words[*other].choice == word.choice;
            let overlaps = |other: &usize| !is_same(other) && overlap(words[*other].choice, word.choice);
            let rivals = (at + 1..words.len()).find(is_same).into_iter().chain((0..words.len()).filter(overlaps));
            Placed { word, rivals: rivals.collect(), rank: (0..at).filter(is_same).count(), occurrence: 0, start: 0 }
        };
        Self { words: words.iter().enumerate().map(placed).collect(), slop: slop.into() }
    }

    /// `None` if the phrase does not occur.
    pub(super) fn frequency(&mut self, positions: &[Vec<u32>]) -> Option<f32> {
        let mut last_start = i64::MIN;
        for at in 0..self.words.len() {
            last_start = last_start.max(self.place(at, self.words[at].rank, positions)?);
        }
        for at in 0..self.words.len() {
            while let Some(pushed) = self.pushed_by(at) {
                last_start = last_start.max(self.step(pushed, positions)?);
            }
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

    /// If a word stands where a rival does, the later of the two in the phrase, which must move on.
    fn pushed_by(&self, at: usize) -> Option<usize> {
        let word = &self.words[at];
        word.rivals.iter().find(|&&rival| self.words[rival].position() == word.position()).map(|&rival| rival.max(at))
    }

    /// Moves a word to its next occurrence, pushing its rivals ahead of it. Returns the latest start among those moved.
    fn step(&mut self, mut at: usize, positions: &[Vec<u32>]) -> Option<i64> {
        let mut furthest = i64::MIN;
        loop {
            furthest = furthest.max(self.place(at, self.words[at].occurrence + 1, positions)?);
            match self.pushed_by(at) {
                Some(pushed) => at = pushed,
                None => return Some(furthest),
            }
        }
    }

    /// Puts a word on an occurrence of its choice, if there is one, and returns the start that it suggests.
    fn place(&mut self, at: usize, occurrence: usize, positions: &[Vec<u32>]) -> Option<i64> {
        let placed = &mut self.words[at];
        placed.start = i64::from(*positions[placed.word.choice].get(occurrence)?) - i64::from(placed.word.offset);
        placed.occurrence = occurrence;
        Some(placed.start)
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

    fn in_a_row(choices: &[usize]) -> Vec<Word> {
        choices.iter().zip(0..).map(|(&choice, offset)| Word { offset, choice }).collect()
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
            let found = exact_frequency(&in_a_row(&words), &positions(&text), &mut Vec::new());
            prop_assert_eq!(found as usize, expected);
        }

        #[test]
        fn a_sloppy_phrase_matches_if_some_choice_of_positions_is_close_enough(
            words in prop::collection::vec(0..3_usize, 2..5),
            text in prop::collection::vec(0..4_usize, 0..14),
            slop in 1..5_u32,
        ) {
            let positions = positions(&text);
            let expected = least_spread(&words, &positions, &mut Vec::new()).is_some_and(|spread| spread <= slop.into());
            let found = Sloppy::new(&in_a_row(&words), slop, |_, _| false).frequency(&positions);
            prop_assert_eq!(found.is_some(), expected);
        }
    }
}
