//! `auto_date_histogram`: a `date_histogram` whose interval is chosen to give at most so many buckets.
//!
//! A shard first finds each owner's span of time, and then fills buckets of the finest unit that could do. The merge
//! may need a coarser one, and joins runs of them, which start at the first bucket.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::buckets::Buckets;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::memo::{self, Memo};
use crate::aggs::part::{Key, Part};
use crate::aggs::reply::{Level, Merged};
use crate::aggs::rounding::{Interval, Rounding};
use crate::aggs::series::{Axis, Series};
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

/// A shard may make a hundred buckets for each that is wanted.
const MAX_BUCKETS: u64 = 655;

struct Unit {
    name: &'static str,
    letter: char,
    interval: Interval,
    /// How many of them a bucket may span.
    runs: &'static [usize],
}

const UNITS: [Unit; 6] = [
    Unit { name: "second", letter: 's', interval: Interval::Clock(1000), runs: &[1, 5, 10, 30] },
    Unit { name: "minute", letter: 'm', interval: Interval::Clock(60_000), runs: &[1, 5, 10, 30] },
    Unit { name: "hour", letter: 'h', interval: Interval::Clock(3_600_000), runs: &[1, 3, 12] },
    Unit { name: "day", letter: 'd', interval: Interval::Day, runs: &[1, 7] },
    Unit { name: "month", letter: 'M', interval: Interval::Months(1), runs: &[1, 3] },
    Unit { name: "year", letter: 'y', interval: Interval::Months(12), runs: &[1, 5, 10, 20, 50, 100] },
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct AutoDateHistogram {
    field: FieldOptions,
    buckets: usize,
    /// The place of the finest unit that is allowed.
    finest: usize,
}

impl AutoDateHistogram {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        let buckets = options.count("buckets", 1)?.unwrap_or(10);
        if buckets > MAX_BUCKETS {
            return Err(options.invalid("buckets", &format!("at most {MAX_BUCKETS}")));
        }
        let finest = options.word("minimum_interval", &UNITS.map(|unit| unit.name))?;
        let finest = UNITS.iter().position(|unit| Some(unit.name) == finest).unwrap_or(0);
        Ok(Self { field: FieldOptions::parse(options, Expects::Dates)?, buckets: buckets as usize, finest })
    }

    fn roundings(&self) -> Result<[Rounding; 6]> {
        let zone = self.field.zone()?;
        Ok(UNITS.map(|unit| Rounding { interval: unit.interval, zone: zone.clone() }))
    }

    /// The first unit from `finest` on, and the shortest run of it, that covers these times in few enough buckets.
    fn choose(&self, roundings: &[Rounding; 6], finest: usize, [first, last]: [i64; 2]) -> (usize, usize) {
        let fitting = (finest..UNITS.len()).find_map(|place| {
            let (unit, rounding) = (&UNITS[place], &roundings[place]);
            let most = self.buckets * unit.runs[unit.runs.len() - 1];
            // Spares walking through the buckets of a unit that is far too fine.
            if last.abs_diff(first) / unit.interval.shortest() as u64 > 2 * most as u64 + 2 {
                return None;
            }
            let starts = std::iter::successors(Some(rounding.floor(first)), |&start| Some(rounding.next(start)));
            let count = starts.take_while(|&start| start <= last).count();
            Some((place, *unit.runs.iter().find(|&&run| count.div_ceil(run) <= self.buckets)?))
        });
        fitting.unwrap_or((UNITS.len() - 1, 100))
    }
}

impl Definition for AutoDateHistogram {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "auto_date_histogram"
    }

    fn layout(&self) -> Layout {
        Layout::Series { gapless: true }
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        Ok(Box::new(AutoCollector {
            histogram: self,
            scope,
            source: Source::new(&self.field, scope)?,
            values: Values::default(),
            spans: Vec::new(),
            paid: 0,
            units: None,
            memos: Default::default(),
            buckets: Buckets::new(children, Scope { alone: false, ..scope }, false)?,
        }))
    }

    fn finish(
        &self,
        parts: Vec<Part>,
        types: &[FieldType],
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        let buckets = Part::all_buckets(parts);
        let buckets: Vec<_> = buckets
            .filter_map(|bucket| match *bucket.key.parts() {
                [Key::Whole(start), Key::Whole(unit)] => Some((start, unit as usize, bucket)),
                _ => None,
            })
            .collect();
        let finest = buckets.iter().map(|(_, unit, _)| *unit).fold(self.finest, usize::max);
        let starts = buckets.iter().map(|(start, ..)| *start);
        let [first, last] = [starts.clone().min(), starts.max()].map(Option::unwrap_or_default);
        let roundings = self.roundings()?;
        let (unit, run) = self.choose(&roundings, finest, [first, last]);

        let line = Runs { rounding: &roundings[unit], run, field: &types[0] };
        let mut starts = Vec::new();
        for start in std::iter::successors(Some(line.rounding.floor(first)), |&start| Some(line.after(start))) {
            if start > last {
                break;
            }
            children.budget.spend(size_of::<Merged>() * run)?;
            starts.push(start);
        }
        let buckets = buckets.into_iter().map(|(start, _, mut bucket)| {
            bucket.key = Key::Whole(starts[starts.partition_point(|&it| it <= start) - 1]);
            (bucket, 0)
        });
        Series::plain().finish(Merged::join(buckets.collect()), &line, children, out)?;
        out.insert("interval".into(), format!("{run}{}", UNITS[unit].letter).into());
        Ok(())
    }
}

/// Buckets of `run` units each.
struct Runs<'a> {
    rounding: &'a Rounding,
    run: usize,
    field: &'a FieldType,
}

impl Runs<'_> {
    fn after(&self, start: i64) -> i64 {
        (0..self.run).fold(start, |start, _| self.rounding.next(start))
    }
}

impl Axis for Runs<'_> {
    fn extent(&self) -> [Option<Key>; 2] {
        [None, None]
    }

    fn next(&self, key: &Key) -> Option<Key> {
        let Key::Whole(start) = key else { return None };
        Some(Key::Whole(self.after(*start)))
    }

    fn label(&self, key: &Key) -> (Value, Option<String>) {
        self.field.label(key, &self.rounding.zone)
    }
}

struct AutoCollector<'a> {
    histogram: &'a AutoDateHistogram,
    scope: Scope<'a>,
    source: Source<'a>,
    values: Values,
    /// By owner, the least and the greatest code.
    spans: Vec<[u64; 2]>,
    paid: usize,
    /// By owner, from the end of the first pass on.
    units: Option<Vec<usize>>,
    /// For each unit that is in use.
    memos: [Option<Memo>; 6],
    buckets: Buckets<'a>,
}

impl Collector for AutoCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        let Some(units) = &self.units else {
            self.scope.budget.respend(&mut self.paid, block.owner_count * size_of::<([u64; 2], usize)>())?;
            self.spans.resize(block.owner_count, [u64::MAX, 0]);
            return self.source.read(block, &mut self.values, |values| {
                for (owner, codes) in values.runs() {
                    let span = &mut self.spans[owner as usize];
                    *span = codes.iter().fold(*span, |[least, most], &code| [least.min(code), most.max(code)]);
                }
                Ok(())
            });
        };
        self.source.read(block, &mut self.values, |values| {
            for (code, &owner) in values.keys.iter_mut().zip(&values.owners) {
                *code = self.memos[units[owner as usize]].as_mut().map_or(0, |memo| memo.number(*code));
            }
            self.buckets.collect(block, values)
        })
    }

    fn end_pass(&mut self) -> Result<bool> {
        if self.units.is_some() {
            return self.buckets.end_pass();
        }
        let (histogram, floats) = (self.histogram, self.source.field_type().values == ValueType::Float);
        let (roundings, mut units) = (histogram.roundings()?, Vec::new());
        for &[least, most] in &self.spans {
            let time = |code| if least <= most { memo::within_reach(memo::time(code, floats)) } else { Ok(0) };
            units.push(histogram.choose(&roundings, histogram.finest, [time(least)?, time(most)?]).0);
        }
        for (unit, rounding) in roundings.into_iter().enumerate().filter(|(unit, _)| units.contains(unit)) {
            self.memos[unit] = Some(Memo::new(&self.source, rounding, 0, self.scope)?);
        }
        self.units = Some(units);
        Ok(true)
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        let unit = self.units.as_ref().and_then(|units| units.get(owner as usize)).copied().unwrap_or(0);
        let start = |number| self.memos[unit].as_ref().map_or(0, |memo| memo.start(number));
        self.buckets.export_all(owner, |number| Key::Several(vec![Key::Whole(start(number)), Key::Whole(unit as i64)]))
    }
}
