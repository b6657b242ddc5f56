//! `cardinality`: how many distinct values there are. Exact up to `precision_threshold`, and beyond it by HyperLogLog.
//!
//! A bucket starts with a set of the source's codes. Where those lie close together, as ordinals do, it moves on to a
//! bit for each, so that a value is hashed once however many documents hold it.

use std::io;

use datasketches::hll::{HllSketch, HllType, HllUnion};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result, stats};
use crate::options::Options;

const MAX_THRESHOLD: u64 = 40_000;
/// What the bits of all buckets may take, where they take more than sets would.
const MARKS_BYTES: u64 = 8 << 20;
/// Roughly what a code takes in a set.
const LISTED_BYTES: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Cardinality {
    field: FieldOptions,
    threshold: usize,
}

/// The distinct values of one bucket on one shard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) enum Distinct {
    /// From a shard that is merged with no other.
    Count(u64),
    Fingerprints(Vec<u64>),
    Sketch(Vec<u8>),
}

impl Distinct {
    pub(in crate::aggs) fn heap_bytes(&self) -> usize {
        match self {
            Self::Count(_) => 0,
            Self::Fingerprints(all) => size_of_val(all.as_slice()),
            Self::Sketch(bytes) => bytes.len(),
        }
    }
}

impl Cardinality {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        // This only says how to compute the same answer.
        options.string("execution_hint")?;
        let threshold = options.count("precision_threshold", 0)?.unwrap_or(3000).min(MAX_THRESHOLD) as usize;
        Ok(Self { field: FieldOptions::parse(options, Expects::Countable)?, threshold })
    }

    /// The logarithm of a sketch's registers, which take about what the largest set does.
    fn precision(&self) -> u8 {
        (self.threshold * 5).next_power_of_two().ilog2().clamp(10, 18) as u8
    }

    fn sketch(&self, fingerprints: impl IntoIterator<Item = u64>) -> Result<HllSketch> {
        let mut sketch = HllSketch::new(self.precision(), HllType::Hll8).map_err(io::Error::other)?;
        fingerprints.into_iter().for_each(|fingerprint| sketch.update(fingerprint));
        Ok(sketch)
    }

    fn count(&self, parts: &mut dyn Iterator<Item = &Part>) -> Result<u64> {
        let (mut fingerprints, mut sketches) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Part::Distinct(Distinct::Count(count)) => return Ok(*count),
                Part::Distinct(Distinct::Fingerprints(more)) => fingerprints.extend_from_slice(more),
                Part::Distinct(Distinct::Sketch(bytes)) => sketches.push(bytes),
                _ => {}
            }
        }
        fingerprints.sort_unstable();
        fingerprints.dedup();
        if sketches.is_empty() {
            return Ok(fingerprints.len() as u64);
        }
        let mut union = HllUnion::new(self.precision()).map_err(io::Error::other)?;
        for bytes in sketches {
            union.update(&HllSketch::deserialize(bytes).map_err(io::Error::other)?);
        }
        fingerprints.into_iter().for_each(|fingerprint| union.update_value(fingerprint));
        // Unlike the plain estimate, this one does not depend on the order in which values came.
        Ok(union.composite_estimate().round() as u64)
    }
}

impl Definition for Cardinality {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "cardinality"
    }

    fn layout(&self) -> Layout {
        Layout::Metric
    }

    fn collector<'a>(&'a self, _: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let source = Source::with_hashes(&self.field, scope)?;
        let (origin, last) = source.range().map_or((0, 0), |range| range.into_inner());
        let counter = Counter { cardinality: self, source, origin, marks_bytes: ((last - origin) / 64 + 1) * 8 };
        let (values, by_owner) = Default::default();
        Ok(Box::new(DistinctCollector { scope, values, counter, by_owner, heap_bytes: 0, paid: 0 }))
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], _: Level, out: &mut Map<String, Value>) -> Result<()> {
        out.insert("value".into(), self.count(&mut parts.iter())?.into());
        Ok(())
    }

    fn pointer(&self, key: Option<&str>) -> Option<String> {
        stats::only_value(key)
    }

    fn sort_value(&self, parts: &mut dyn Iterator<Item = &Part>, key: Option<&str>) -> Option<f64> {
        self.pointer(key)?;
        Some(self.count(parts).ok()? as f64)
    }
}

/// The codes of one bucket.
enum Seen {
    Listed(HashSet<u64>),
    /// A bit for each code from the origin on.
    Marked(Vec<u64>),
    Sketched(Box<HllSketch>),
}

impl Seen {
    fn heap_bytes(&self) -> usize {
        match self {
            Self::Listed(codes) => codes.len() * LISTED_BYTES,
            Self::Marked(words) => size_of_val(words.as_slice()),
            Self::Sketched(sketch) => 1 << sketch.lg_config_k(),
        }
    }
}

/// Keeps each bucket's codes in the form that suits their number.
struct Counter<'a> {
    cardinality: &'a Cardinality,
    source: Source<'a>,
    /// The least code, and what a bit for each would take.
    origin: u64,
    marks_bytes: u64,
}

impl Counter<'_> {
    #[inline]
    fn add(&self, seen: &mut Seen, codes: &[u64]) {
        match seen {
            Seen::Listed(listed) => listed.extend(codes),
            Seen::Marked(words) => codes
                .iter()
                .map(|code| code - self.origin)
                .for_each(|bit| words[(bit / 64) as usize] |= 1 << (bit % 64)),
            Seen::Sketched(sketch) => codes.iter().for_each(|&code| sketch.update(self.source.fingerprint(code))),
        }
    }

    /// Gives up a set that has grown too large.
    #[inline]
    fn settle(&self, seen: &mut Seen, owner_count: usize) -> Result<()> {
        let Seen::Listed(listed) = seen else { return Ok(()) };
        let too_many = listed.len() > self.cardinality.threshold;
        let marks_are_smaller = self.marks_bytes <= (listed.len() * LISTED_BYTES) as u64;
        let next = if marks_are_smaller || too_many && self.marks_bytes <= MARKS_BYTES / owner_count as u64 {
            Seen::Marked(vec![0; self.marks_bytes as usize / 8])
        } else if too_many {
            Seen::Sketched(Box::new(self.cardinality.sketch([])?))
        } else {
            return Ok(());
        };
        let codes: Vec<_> = listed.drain().collect();
        *seen = next;
        self.add(seen, &codes);
        Ok(())
    }

    fn export(&self, count: usize, codes: impl Iterator<Item = u64>, alone: bool) -> Result<Distinct> {
        let fingerprints = codes.map(|code| self.source.fingerprint(code));
        Ok(match count {
            _ if alone => Distinct::Count(count as u64),
            few if few <= self.cardinality.threshold => Distinct::Fingerprints(fingerprints.collect()),
            _ => Distinct::Sketch(self.cardinality.sketch(fingerprints)?.serialize()),
        })
    }
}

struct DistinctCollector<'a> {
    scope: Scope<'a>,
    values: Values,
    counter: Counter<'a>,
    by_owner: Vec<Seen>,
    /// Of all the buckets.
    heap_bytes: usize,
    paid: usize,
}

impl Collector for DistinctCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        self.by_owner.resize_with(block.owner_count, || Seen::Listed(HashSet::default()));
        self.counter.source.read(block, &mut self.values, |values| {
            for (owner, codes) in values.runs() {
                let seen = &mut self.by_owner[owner as usize];
                self.heap_bytes -= seen.heap_bytes();
                self.counter.add(seen, codes);
                self.counter.settle(seen, block.owner_count)?;
                self.heap_bytes += seen.heap_bytes();
            }
            self.scope.budget.respend(&mut self.paid, self.heap_bytes + size_of_val(self.by_owner.as_slice()))
        })
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        let (counter, alone) = (&self.counter, self.scope.alone);
        Ok(Part::Distinct(match self.by_owner.get(owner as usize) {
            None => Distinct::Fingerprints(Vec::new()),
            Some(Seen::Listed(codes)) => counter.export(codes.len(), codes.iter().copied(), alone)?,
            Some(Seen::Marked(words)) => {
                let count = words.iter().map(|word| word.count_ones() as usize).sum();
                counter.export(count, set_bits(words).map(|bit| counter.origin + bit), alone)?
            }
            Some(Seen::Sketched(sketch)) => Distinct::Sketch(sketch.serialize()),
        }))
    }
}

fn set_bits(words: &[u64]) -> impl Iterator<Item = u64> {
    (0_u64..).zip(words).flat_map(|(place, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| place * 64 + u64::from(rest.trailing_zeros()))
    })
}
