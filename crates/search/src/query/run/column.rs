//! The documents whose column has a value in some ranges.
//!
//! A zone's least and greatest value settle most windows. In the others the column's sketch, if it has one, settles
//! most documents. Only then are values read: those of the candidates if they are few, or else all in one scan.
//! A column with a ranking needs none of that to count the matches, or to find them if they are few.

use std::ops::{Bound, Range, RangeInclusive};
use std::sync::Arc;

use engine::{Bins, Column, Ranking, SegmentView, TermDictionary, Zone};
use mapping::FieldId;
use tantivy::DocId;

use super::gathered::Gathering;
use super::matcher::{Clause, Everything, Matcher, Size};
use super::node::{Leaf, Node};
use super::window::{SIZE, Slots, Window};

/// Up to this many candidates in a window are looked up one by one.
const FEW: usize = SIZE / 8;

/// Sifting a window for one range takes about as long as looking up this many candidates.
const CANDIDATES_PER_SIFT: usize = 8;

/// Finding the ranks of a range, and taking one document from there, take about as long as sifting so many.
const SIFTED_PER_RANGE: u32 = 4096;
const SIFTED_PER_RANKED: u32 = 64;

pub(in crate::query) type TermRange = (Bound<Vec<u8>>, Bound<Vec<u8>>);

pub(in crate::query) struct ColumnValues {
    field: FieldId,
    wanted: Wanted,
}

enum Wanted {
    Codes(Ranges),
    /// Each segment has ordinals of its own for these.
    Terms(Vec<TermRange>),
}

impl ColumnValues {
    pub(in crate::query) fn codes(field: FieldId, codes: Vec<RangeInclusive<u64>>) -> Node {
        let codes = Ranges::new(codes);
        if codes.0.is_empty() { Node::Nothing } else { Node::leaf(Self { field, wanted: Wanted::Codes(codes) }) }
    }

    pub(in crate::query) fn terms(field: FieldId, terms: Vec<TermRange>) -> Node {
        if terms.is_empty() { Node::Nothing } else { Node::leaf(Self { field, wanted: Wanted::Terms(terms) }) }
    }

    /// The ranks of the matches, if the column has a ranking and they are quick to find.
    fn ranks<'a>(&self, segment: &'a SegmentView) -> Option<(Ranking<'a>, Vec<Range<u32>>)> {
        let (Wanted::Codes(Ranges(ranges)), ranking) = (&self.wanted, segment.column(self.field)?.ranking()?) else {
            return None;
        };
        let are_few = ranges.len() <= (segment.max_doc() / SIFTED_PER_RANGE) as usize;
        are_few.then(|| (ranking, ranges.iter().map(|&(first, last)| ranking.ranks(first..=last)).collect()))
    }
}

fn total(ranks: &[Range<u32>]) -> u32 {
    ranks.iter().map(|ranks| ranks.len() as u32).sum()
}

impl Leaf for ColumnValues {
    fn count(&self, segment: &SegmentView, _: usize) -> Option<u32> {
        self.ranks(segment).map(|(_, ranks)| total(&ranks))
    }

    fn may_match(&self, segment: &SegmentView, zone: usize) -> bool {
        segment.column(self.field).is_some_and(|column| match &self.wanted {
            Wanted::Codes(codes) => !codes.meeting(&column.zones()[zone]).is_empty(),
            Wanted::Terms(_) => true,
        })
    }

    fn open(&self, segment: &SegmentView, _: usize) -> Option<Clause> {
        let column = segment.column(self.field)?;
        if let Some((ranking, ranks)) = self.ranks(segment)
            && total(&ranks) <= segment.max_doc() / SIFTED_PER_RANKED
        {
            let mut gathering = Gathering::default();
            gathering.extend(ranks.into_iter().flatten().map(|rank| ranking.doc(rank)));
            return gathering.finish().into_clause();
        }
        let ranges = match &self.wanted {
            Wanted::Codes(codes) => codes.clone(),
            Wanted::Terms(terms) => {
                let dictionary = segment.postings(self.field)?.terms();
                let ords = terms.iter().map(|range| ordinals(dictionary, range)).filter(|ords| !ords.is_empty());
                Ranges::new(ords.map(|ords| ords.start..=ords.end - 1).collect())
            }
        };
        let size = ranges.size(column);
        match size.matches {
            0 => None,
            all if all == u64::from(segment.max_doc()) && size.cost == 0 => Some(Clause::new(Everything(all as u32))),
            _ => {
                let sketch = column.sketch().filter(|_| ranges.0.len() * CANDIDATES_PER_SIFT < SIZE);
                let bins = sketch.map(|sketch| sketch.bins(ranges.0.iter().map(|&(first, last)| first..=last)));
                let (segment, field) = (segment.clone(), self.field);
                Some(Clause::new(Scan { segment, field, ranges, bins, size, found: Vec::new() }))
            }
        }
    }
}

/// Those of the terms in a range.
pub(super) fn ordinals(dictionary: &TermDictionary, (lower, upper): &TermRange) -> Range<u64> {
    let start = match lower {
        Bound::Included(term) => dictionary.ords(term).start,
        Bound::Excluded(term) => dictionary.ords(term).end,
        Bound::Unbounded => 0,
    };
    let end = match upper {
        Bound::Included(term) => dictionary.ords(term).end,
        Bound::Excluded(term) => dictionary.ords(term).start,
        Bound::Unbounded => dictionary.len(),
    };
    start..end
}

/// The first and last value of each range, in ascending order, with gaps between them.
#[derive(Clone)]
struct Ranges(Arc<[(u64, u64)]>);

impl Ranges {
    fn new(ranges: Vec<RangeInclusive<u64>>) -> Self {
        let mut ranges: Vec<_> =
            ranges.into_iter().filter(|range| !range.is_empty()).map(|range| range.into_inner()).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(ranges.into())
    }

    /// Those that may hold a value of `zone`.
    #[inline]
    fn meeting(&self, zone: &Zone) -> &[(u64, u64)] {
        let rest = &self.0[self.0.partition_point(|range| range.1 < zone.min)..];
        &rest[..if zone.docs == 0 { 0 } else { rest.partition_point(|range| range.0 <= zone.max) }]
    }

    /// It takes values to be spread evenly over each zone, and says 0 matches only if there are none.
    fn size(&self, column: &Column) -> Size {
        let mut size = Size { matches: 0, cost: 0 };
        for zone in column.zones() {
            let docs = u64::from(zone.docs);
            match self.meeting(zone) {
                [] => {}
                [range] if covers(range, zone) => size.matches += docs,
                ranges => {
                    let (first, last) = (ranges[0].0.max(zone.min), ranges[0].1.min(zone.max));
                    let share =
                        ranges.len() as f64 * ((last - first) as f64 + 1.0) / ((zone.max - zone.min) as f64 + 1.0);
                    size.matches += docs.min((docs as f64 * share) as u64 + 1);
                    size.cost += docs;
                }
            }
        }
        size
    }
}

fn covers(range: &(u64, u64), zone: &Zone) -> bool {
    range.0 <= zone.min && zone.max <= range.1
}

struct Scan {
    segment: SegmentView,
    field: FieldId,
    ranges: Ranges,
    /// Of each range, if the column has a sketch and they are few enough for it.
    bins: Option<Vec<Bins>>,
    size: Size,
    found: Vec<DocId>,
}

impl Matcher for Scan {
    fn size(&self) -> Size {
        self.size
    }

    fn next_window(&mut self, from: Window) -> Option<Window> {
        let zones = self.segment.column(self.field)?.zones().get(from.0..)?;
        zones.iter().position(|zone| !self.ranges.meeting(zone).is_empty()).map(|skipped| Window(from.0 + skipped))
    }

    fn narrow(&mut self, window: Window, docs: &mut Slots) {
        let Some(column) = self.segment.column(self.field) else { return *docs = Slots::EMPTY };
        let (zone, all) = (&column.zones()[window.0], window.docs(self.segment.max_doc()));
        match self.ranges.meeting(zone) {
            [] => *docs = Slots::EMPTY,
            [range] if covers(range, zone) && zone.docs as usize == all.len() => {}
            [range] if covers(range, zone) => docs.retain(|slot| column.index.has_value(window.doc(slot))),
            ranges
                if let Some((sketch, bins)) = column.sketch().zip(self.bins.as_ref())
                    && docs.len() > bins.len() * CANDIDATES_PER_SIFT =>
            {
                docs.settle(Slots::sifted(window, sketch, bins), |unsure| look_up(column, ranges, window, unsure));
            }
            [(first, last)] if docs.len() > FEW => {
                self.found.clear();
                column.get_docids_for_value_range(zone.min.max(*first)..=zone.max.min(*last), all, &mut self.found);
                let mut found = Slots::EMPTY;
                found.insert_sorted(&self.found);
                *docs &= &found;
            }
            ranges => look_up(column, ranges, window, docs),
        }
    }
}

/// Keeps the documents with a value in one of `ranges`.
#[inline]
fn look_up(column: &Column, ranges: &[(u64, u64)], window: Window, docs: &mut Slots) {
    let is_wanted = |value| match ranges {
        [(first, last)] => (*first <= value) & (value <= *last),
        _ => ranges.get(ranges.partition_point(|range| range.1 < value)).is_some_and(|range| range.0 <= value),
    };
    docs.retain_by_value(window, column, is_wanted);
}
