//! A byte for each document of a column of numbers, which tells roughly how great its value is.
//!
//! Zones skip nothing where values come in no order. A sketch cuts such values into *bins* of about equal size, so a
//! range takes or leaves the documents of most bins whole, and reads the values of the two at its ends. Each bit of a
//! zone's bins is stored as a set of documents, so that one instruction compares 64 of them or more.

use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};

use tantivy::DocId;
use tantivy::directory::OwnedBytes;

use super::column::{ZONE_DOCS, Zone};

/// Some documents of a zone, a bit for each.
pub type ZoneSet = [u64; ZONE_DOCS as usize / 64];

/// The bins of documents without a value, and with more than one. Those between hold the values, in order.
const NO_VALUE: u8 = 0;
const SEVERAL_VALUES: u8 = u8::MAX;
const CUTS: usize = (SEVERAL_VALUES - NO_VALUE) as usize - 2;
const SAMPLES_PER_CUT: usize = 8;

const SET_BYTES: usize = size_of::<ZoneSet>();
const ZONE_BYTES: usize = u8::BITS as usize * SET_BYTES;

/// The least value of each bin of values but the first. A bin is empty if the next starts with the same.
pub(super) struct Cuts([u64; CUTS]);

impl Cuts {
    /// From a sample of `values`, of which there is at least one. A common value gets a bin of its own.
    pub(super) fn of(values: &[u64]) -> Self {
        let count = (CUTS + 1) * SAMPLES_PER_CUT;
        let mut sample: Vec<_> = (0..count).map(|n| values[n * values.len() / count]).collect();
        sample.sort_unstable();
        let quantile = |n: usize| sample[n * SAMPLES_PER_CUT];
        Self(std::array::from_fn(|n| match quantile(n + 1) {
            common if common == quantile(n) && n > 0 => common.saturating_add(1),
            value => value,
        }))
    }

    /// Whether most zones span most bins, so that a range can skip few of them.
    pub(super) fn are_spanned_by(&self, zones: &[Zone]) -> bool {
        let is_wide = |zone: &&Zone| usize::from(self.bin(zone.max).saturating_sub(self.bin(zone.min))) > CUTS / 2;
        2 * zones.iter().filter(is_wide).count() > zones.len()
    }

    /// Whether most bins hold more than one value, so that the sketch leaves some documents of most ranges unsettled.
    pub(super) fn are_coarse(&self) -> bool {
        2 * self.0.windows(2).filter(|cuts| cuts[1].saturating_sub(cuts[0]) > 1).count() > CUTS
    }

    #[inline]
    pub(super) fn bin(&self, value: u64) -> u8 {
        NO_VALUE + 1 + self.0.partition_point(|&cut| cut <= value) as u8
    }

    /// Writes the sketch of a column of so many zones, given the documents that have values.
    pub(super) fn write<'a>(
        &self,
        zones: usize,
        documents: impl Iterator<Item = (DocId, &'a [u64])>,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let mut bins = vec![NO_VALUE; zones * ZONE_DOCS as usize];
        for (doc, values) in documents {
            bins[doc as usize] = if let [only] = values { self.bin(*only) } else { SEVERAL_VALUES };
        }
        out.write_all(self.0.map(u64::to_le_bytes).as_flattened())?;
        for zone in bins.chunks(ZONE_DOCS as usize) {
            let (eights, _) = zone.as_chunks();
            for bit in 0..u8::BITS {
                out.write_all(&std::array::from_fn::<_, SET_BYTES, _>(|n| one_bit_of_each(eights[n], bit)))?;
            }
        }
        Ok(())
    }
}

#[inline]
fn one_bit_of_each(bytes: [u8; 8], bit: u32) -> u8 {
    let bits = u64::from_le_bytes(bytes) >> bit & 0x0101_0101_0101_0101;
    (bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

pub struct Sketch(
    /// The cuts, and for each zone the set of each bit.
    pub(super) OwnedBytes,
);

/// What a range of values comes to in one sketch.
pub struct Bins {
    /// Those that may hold a value in the range, and those that hold no other.
    met: Range<u8>,
    covered: Range<u8>,
}

impl Sketch {
    /// The bins of each of `ranges`, none of which is empty.
    pub fn bins(&self, ranges: impl Iterator<Item = RangeInclusive<u64>>) -> Vec<Bins> {
        let (words, _) = self.0.as_chunks();
        let cuts = Cuts(std::array::from_fn(|n| u64::from_le_bytes(words[n])));
        let bins = |(first, last): (u64, u64)| {
            let before = first.checked_sub(1).map_or(NO_VALUE, |value| cuts.bin(value));
            let after = last.checked_add(1).map_or(SEVERAL_VALUES, |value| cuts.bin(value));
            Bins { met: cuts.bin(first)..cuts.bin(last) + 1, covered: before + 1..after }
        };
        ranges.map(RangeInclusive::into_inner).map(bins).collect()
    }

    /// The documents of a zone that may have a value in a range, and those of them that are sure to.
    #[inline]
    pub fn sift(&self, zone: usize, bins: &Bins) -> (ZoneSet, ZoneSet) {
        let (sets, _) = self.0[size_of::<Cuts>() + zone * ZONE_BYTES..][..ZONE_BYTES].as_chunks::<SET_BYTES>();
        let from = |least: u8| {
            let mut docs: ZoneSet = [u64::MAX; _];
            for (bit, set) in sets.iter().enumerate() {
                let words = docs.iter_mut().zip(set.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)));
                match least >> bit & 1 {
                    0 => words.for_each(|(docs, word)| *docs |= word),
                    _ => words.for_each(|(docs, word)| *docs &= word),
                }
            }
            docs
        };
        let within = |bins: &Range<u8>| -> ZoneSet {
            if bins.is_empty() {
                return ZoneSet::default();
            }
            let (start, end) = (from(bins.start), from(bins.end));
            std::array::from_fn(|word| start[word] & !end[word])
        };
        let (met, several) = (within(&bins.met), from(SEVERAL_VALUES));
        (std::array::from_fn(|word| met[word] | several[word]), within(&bins.covered))
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const DOCS: usize = 2 * ZONE_DOCS as usize;

    /// For each document, whether it may have a value in `range`, and whether it is sure to.
    fn sifted(documents: &[Vec<u64>], range: RangeInclusive<u64>) -> Vec<(bool, bool)> {
        let held = (0..).zip(documents.iter().map(Vec::as_slice)).filter(|(_, values)| !values.is_empty());
        let mut bytes = Vec::new();
        Cuts::of(&documents.concat()).write(2, held, &mut bytes).unwrap();
        let sketch = Sketch(OwnedBytes::new(bytes));
        let bins = sketch.bins([range].into_iter()).remove(0);
        let zones = [0, 1].map(|zone| sketch.sift(zone, &bins));
        let has = |set: &ZoneSet, slot: usize| set[slot / 64] >> (slot % 64) & 1 == 1;
        let slots = zones.iter().flat_map(|zone| (0..ZONE_DOCS as usize).map(move |slot| (zone, slot)));
        slots.map(|((maybe, sure), slot)| (has(maybe, slot), has(sure, slot))).collect()
    }

    #[test]
    fn a_sketch_misses_no_match_and_is_sure_of_no_other_document() {
        for seed in 0..100 {
            let mut rng = Rng::with_seed(seed);
            let spread = 1 << rng.u32(..40);
            let value = |rng: &mut Rng| match rng.u8(..8) {
                0 => u64::MAX - rng.u64(..2),
                1 => spread / 2,
                _ => rng.u64(..spread),
            };
            let document = |_| (0..[0, 1, 1, 1, 2][rng.usize(..5)]).map(|_| value(&mut rng)).collect();
            let documents: Vec<Vec<_>> = (0..DOCS).map(document).collect();
            let ends = [value(&mut rng), value(&mut rng)];
            let range = ends[0].min(ends[1])..=ends[0].max(ends[1]);
            for (values, (maybe, sure)) in documents.iter().zip(sifted(&documents, range.clone())) {
                let matches = values.iter().any(|value| range.contains(value));
                assert!(sure <= matches && matches <= maybe, "seed {seed}: {values:?} in {range:?}");
            }
        }
    }

    #[test]
    fn few_values_are_left_to_read_however_skewed_they_are() {
        let mut rng = Rng::with_seed(1);
        let documents: Vec<_> =
            (0..DOCS).map(|_| vec![if rng.bool() { 200 } else { rng.u64(1..999).pow(4) }]).collect();
        let unsure = |range| sifted(&documents, range).iter().filter(|(maybe, sure)| maybe != sure).count();
        assert_eq!(unsure(200..=200), 0);
        assert!(unsure(201..=5_000_000) < DOCS / 50 && unsure(1 << 30..=1 << 30) < DOCS / 50);
    }
}
