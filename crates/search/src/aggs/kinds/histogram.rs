//! `histogram`: buckets of one width over numbers.

use jiff::tz::TimeZone;
use mapping::code;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::buckets::Buckets;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::part::{Key, Part};
use crate::aggs::reply::{Level, Merged};
use crate::aggs::series::{self, Axis, Series};
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

/// Up to here a float holds every whole number, and the difference of any two.
const EXACT: f64 = (1u64 << 52) as f64;

/// Between nodes a bucket's key is its *step*: how many intervals it lies from the offset.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Histogram {
    field: FieldOptions,
    interval: f64,
    offset: f64,
    extended_bounds: [Option<f64>; 2],
    hard_bounds: [Option<f64>; 2],
    series: Series,
}

impl Histogram {
    pub(super) fn parse(options: &mut Options, children: &Aggregations) -> Result<Self> {
        let interval = options.number("interval")?.filter(|interval| *interval > 0.0);
        let histogram = Self {
            field: FieldOptions::parse(options, Expects::Numbers)?,
            interval: interval.ok_or_else(|| options.invalid("interval", "greater than 0"))?,
            offset: options.number("offset")?.unwrap_or(0.0),
            extended_bounds: options.bounds("extended_bounds", Options::number)?,
            hard_bounds: options.bounds("hard_bounds", Options::number)?,
            series: Series::parse(options, children)?,
        };
        series::check_bounds(histogram.extended_bounds, histogram.hard_bounds).map(|()| histogram)
    }

    fn step(&self, value: f64) -> f64 {
        // Adding zero turns -0 into 0.
        ((value - self.offset) / self.interval).floor() + 0.0
    }

    /// As in Elasticsearch, the hard bounds apply to a bucket's key without the offset.
    fn admits(&self, step: f64) -> bool {
        let ([min, max], key) = (self.hard_bounds, step * self.interval);
        min.is_none_or(|min| key >= min) && max.is_none_or(|max| key <= max)
    }
}

impl Definition for Histogram {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "histogram"
    }

    fn layout(&self) -> Layout {
        self.series.layout()
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let source = Source::new(&self.field, scope)?;
        let floats = matches!(source.field_type().values, ValueType::Float);
        let mut steps = Steps { histogram: self, floats, first: None };
        let ends = source.range().map(|range| (steps.of(*range.start()), steps.of(*range.end())));
        steps.first = ends.filter(|(first, last)| -EXACT < *first && *last < EXACT).map(|(first, _)| first);
        let buckets = self.series.buckets(children, scope)?;
        Ok(Box::new(HistogramCollector { source, values: Values::default(), steps, buckets }))
    }

    fn finish(
        &self,
        parts: Vec<Part>,
        types: &[FieldType],
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        self.series.finish(Merged::by_key(parts), &NumberLine { histogram: self, field: &types[0] }, children, out)
    }
}

/// Turns the source's codes into keys for the table, and those into steps.
struct Steps<'a> {
    histogram: &'a Histogram,
    floats: bool,
    /// The step that keys count from. Where steps are too large to count exactly, a key is its step's code.
    first: Option<f64>,
}

impl Steps<'_> {
    fn of(&self, code: u64) -> f64 {
        self.histogram.step(if self.floats { code::to_f64(code) } else { code::to_i64(code) as f64 })
    }

    fn key(&self, code: u64) -> u64 {
        let step = self.of(code);
        self.first.map_or_else(|| code::from_f64(step), |first| (step - first) as u64)
    }

    fn of_key(&self, key: u64) -> f64 {
        self.first.map_or_else(|| code::to_f64(key), |first| first + key as f64)
    }
}

struct HistogramCollector<'a> {
    source: Source<'a>,
    values: Values,
    steps: Steps<'a>,
    buckets: Buckets<'a>,
}

impl Collector for HistogramCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        let steps = &self.steps;
        self.source.read(block, &mut self.values, |values| {
            values.keys.iter_mut().for_each(|code| *code = steps.key(*code));
            if steps.histogram.hard_bounds != [None, None] {
                values.filter(|owner, key| steps.histogram.admits(steps.of_key(key)).then_some(owner));
            }
            self.buckets.collect(block, values)
        })
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.buckets.end_pass()
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        self.buckets.export_all(owner, |key| Key::float(self.steps.of_key(key)))
    }
}

struct NumberLine<'a> {
    histogram: &'a Histogram,
    field: &'a FieldType,
}

impl Axis for NumberLine<'_> {
    fn extent(&self) -> [Option<Key>; 2] {
        self.histogram.extended_bounds.map(|bound| Some(Key::float(self.histogram.step(bound?))))
    }

    fn next(&self, key: &Key) -> Option<Key> {
        let step = key.as_f64().filter(|step| step.is_finite())?;
        Some(Key::float((step + 1.0).max(step.next_up())))
    }

    fn label(&self, key: &Key) -> (Value, Option<String>) {
        let start = key.as_f64().map(|step| step * self.histogram.interval + self.histogram.offset);
        (start.into(), start.and_then(|start| self.field.print(start, &TimeZone::UTC)))
    }
}
