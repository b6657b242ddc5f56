//! Chooses which segments to merge.
//!
//! Only neighbours merge, so documents stay in the order of their operations. Version lookups rely on that, and it
//! keeps the zones of a time field narrow.

use std::ops::Range;

/// How many segments of a similar size make a merge. Each level of merges rewrites every document once.
const WIDTH: usize = 10;
/// Smaller segments count as this size, so that a trickle of writes leaves few of them.
const FLOOR_BYTES: u64 = 256 << 10;
const MAX_MERGED_BYTES: u64 = 2 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeGoal {
    /// Keep the number of segments and the share of dead documents in bounds, at little cost.
    Upkeep,
    /// Leave at most this many segments, and if that is one, no dead document that could be dropped.
    AtMost(u32),
    /// Leave no dead document that could be dropped.
    ExpungeDeletes,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub(crate) bytes: u64,
    pub(crate) docs: u32,
    /// The dead documents that a merge would drop.
    pub(crate) droppable: u32,
}

impl Size {
    fn merged_bytes(&self) -> u64 {
        (self.bytes / u64::from(self.docs) * u64::from(self.docs - self.droppable)).max(FLOOR_BYTES)
    }
}

/// The next merge towards `goal`, if it needs one.
pub(crate) fn choose(segments: &[Size], goal: MergeGoal) -> Option<Range<usize>> {
    let alone = |wanted: fn(&Size) -> bool| segments.iter().position(wanted).map(|n| n..n + 1);
    match goal {
        MergeGoal::Upkeep => {
            let balanced = |total, largest| total <= MAX_MERGED_BYTES && 3 * largest <= total;
            // Wider runs take in small segments that are stranded between larger ones.
            let run = (WIDTH..=3 * WIDTH).find_map(|width| cheapest(segments, width, balanced));
            run.or_else(|| alone(|size| size.droppable > size.docs / 3))
        }
        MergeGoal::AtMost(count) if segments.len() > count.max(1) as usize => {
            cheapest(segments, segments.len() + 1 - count.max(1) as usize, |_, _| true)
        }
        MergeGoal::AtMost(2..) => None,
        MergeGoal::AtMost(_) | MergeGoal::ExpungeDeletes => alone(|size| size.droppable > 0),
    }
}

/// The smallest run of `width` segments whose total and largest sizes `accept` takes.
fn cheapest(segments: &[Size], width: usize, accept: impl Fn(u64, u64) -> bool) -> Option<Range<usize>> {
    let runs = segments.windows(width).enumerate().filter_map(|(start, run)| {
        let sizes = run.iter().map(Size::merged_bytes);
        let total = sizes.clone().sum();
        accept(total, sizes.max()?).then_some((total, start))
    });
    runs.min().map(|(_, start)| start..start + width)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Merges until the goal is reached, and returns the bytes written.
    fn reach(segments: &mut Vec<Size>, goal: MergeGoal) -> u64 {
        let mut written = 0;
        while let Some(run) = choose(segments, goal) {
            let bytes = segments[run.clone()].iter().map(|size| size.bytes).sum();
            segments.splice(run, [Size { bytes, docs: 1, droppable: 0 }]);
            written += bytes;
        }
        written
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn upkeep_leaves_few_segments_and_rewrites_little(exponents in prop::collection::vec(10..22u32, 1000..2000)) {
            let (mut segments, mut added, mut written) = (Vec::new(), 0, 0);
            for exponent in exponents {
                segments.push(Size { bytes: 1 << exponent, docs: 1, droppable: 0 });
                added += 1 << exponent;
                written += reach(&mut segments, MergeGoal::Upkeep);
                prop_assert!(segments.len() <= 40, "{} segments", segments.len());
            }
            prop_assert!(written <= 5 * added);

            reach(&mut segments, MergeGoal::AtMost(1));
            prop_assert_eq!(segments.len(), 1);
        }
    }

    #[test]
    fn upkeep_rewrites_a_segment_that_is_a_third_dead() {
        let size = |droppable| Size { bytes: 9000, docs: 90, droppable };
        assert_eq!(choose(&[size(30), size(31)], MergeGoal::Upkeep), Some(1..2));
        assert_eq!(choose(&[size(0), size(1)], MergeGoal::Upkeep), None);
        assert_eq!(choose(&[size(0), size(1)], MergeGoal::ExpungeDeletes), Some(1..2));
    }
}
