//! `date_histogram`: buckets of calendar or fixed intervals, in a time zone.

use mapping::{DateFormat, Round};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::buckets::Buckets;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::memo::{Memo, within_reach};
use crate::aggs::part::{Key, Part};
use crate::aggs::reply::{Level, Merged};
use crate::aggs::rounding::{Interval, Rounding, Span};
use crate::aggs::series::{self, Axis, Series};
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result};
use crate::options::{self, Options};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct DateHistogram {
    field: FieldOptions,
    interval: Interval,
    offset: i64,
    extended_bounds: [Option<Bound>; 2],
    hard_bounds: [Option<Bound>; 2],
    series: Series,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Bound {
    Ms(i64),
    /// A date in the aggregation's format, or date math.
    Text(String),
}

impl DateHistogram {
    pub(super) fn parse(options: &mut Options, children: &Aggregations) -> Result<Self> {
        Ok(Self {
            field: FieldOptions::parse(options, Expects::Dates)?,
            interval: parse_interval(options)?,
            offset: parse_offset(options)?,
            extended_bounds: options.bounds("extended_bounds", Bound::parse)?,
            hard_bounds: options.bounds("hard_bounds", Bound::parse)?,
            series: Series::parse(options, children)?,
        })
    }

    /// The bounds are left out where there is no `now_ms`, because no index was searched.
    fn timeline<'a>(&self, field: &'a FieldType, now_ms: Option<i64>) -> Result<Timeline<'a>> {
        let rounding = Rounding { interval: self.interval, zone: self.field.zone()? };
        let format = if let ValueType::Date(format) = &field.values { format } else { &DateFormat::default() };
        // As in Elasticsearch, a bound is rounded without the offset.
        let round = |bound: &Option<Bound>| -> Result<Option<i64>> {
            let time = match bound.as_ref().zip(now_ms) {
                Some((Bound::Ms(time), _)) => *time,
                Some((Bound::Text(text), now_ms)) => format.evaluate(text, now_ms, &rounding.zone, Round::Down)?,
                None => return Ok(None),
            };
            Ok(Some(rounding.floor(within_reach(time)?)))
        };
        let extended = [round(&self.extended_bounds[0])?, round(&self.extended_bounds[1])?];
        let hard = [round(&self.hard_bounds[0])?, round(&self.hard_bounds[1])?];
        series::check_bounds(extended, hard)?;
        Ok(Timeline { rounding, offset: self.offset, extended, hard, field })
    }
}

pub(super) fn parse_interval(options: &mut Options) -> Result<Interval> {
    let calendar = |json: &Value| Interval::calendar(json.as_str()?);
    let fixed = |json: &Value| length_ms(json.as_str()?).filter(|ms| *ms > 0).map(Interval::Fixed);
    let given = [
        options.read("calendar_interval", "one calendar unit, such as minute, 1d or 1M", calendar)?,
        options.read("fixed_interval", "a positive number of ms, s, m, h or d", fixed)?,
        options
            .read("interval", "a calendar unit or a fixed interval", |json| calendar(json).or_else(|| fixed(json)))?,
    ];
    match given.into_iter().flatten().collect::<Vec<_>>()[..] {
        [interval] => Ok(interval),
        _ => Err(options.error("needs exactly one of [calendar_interval] and [fixed_interval]")),
    }
}

pub(super) fn parse_offset(options: &mut Options) -> Result<i64> {
    Ok(options.read("offset", "milliseconds or a time such as +6h", signed_length_ms)?.unwrap_or(0))
}

fn signed_length_ms(json: &Value) -> Option<i64> {
    let text = if json.is_number() { format!("{json}ms") } else { options::text(json)? };
    match text.strip_prefix('-') {
        Some(length) => length_ms(length).map(|ms| -ms),
        None => length_ms(text.strip_prefix('+').unwrap_or(&text)),
    }
}

fn length_ms(text: &str) -> Option<i64> {
    // Times are read whatever their case, but `1M` is a month and not a minute.
    let length = model::units::parse_time("interval", text).ok().flatten().filter(|_| !text.ends_with('M'))?;
    Some(length.as_millis() as i64)
}

impl Bound {
    fn parse(options: &mut Options, key: &str) -> Result<Option<Self>> {
        options.read(key, "a date or milliseconds", |json| match json {
            Value::String(text) => Some(Self::Text(text.clone())),
            _ => json.as_i64().or_else(|| Some(json.as_f64()? as i64)).map(Self::Ms),
        })
    }
}

impl Definition for DateHistogram {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "date_histogram"
    }

    fn layout(&self) -> Layout {
        self.series.layout()
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let source = Source::new(&self.field, scope)?;
        // An index that lacks the field cannot tell the format of the bounds, and needs them only for `missing`.
        let now_ms = Some(scope.shard.now_ms).filter(|_| source.field_type().mapped || source.range().is_some());
        let Timeline { rounding, offset, hard, .. } = self.timeline(source.field_type(), now_ms)?;
        let memo = Memo::new(&source, rounding, offset, scope)?;
        let (values, buckets) = (Values::default(), self.series.buckets(children, scope)?);
        Ok(Box::new(DateCollector { source, values, hard, memo, buckets }))
    }

    fn finish(
        &self,
        parts: Vec<Part>,
        types: &[FieldType],
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        self.series.finish(Merged::by_key(parts), &self.timeline(&types[0], children.now_ms)?, children, out)
    }
}

struct Timeline<'a> {
    rounding: Rounding,
    offset: i64,
    extended: [Option<i64>; 2],
    hard: [Option<i64>; 2],
    field: &'a FieldType,
}

impl Axis for Timeline<'_> {
    fn extent(&self) -> [Option<Key>; 2] {
        self.extended.map(|bound| Some(Key::Whole(bound? + self.offset)))
    }

    fn next(&self, key: &Key) -> Option<Key> {
        let Key::Whole(start) = key else { return None };
        Some(Key::Whole(self.rounding.next(start - self.offset) + self.offset))
    }

    fn label(&self, key: &Key) -> (Value, Option<String>) {
        self.field.label(key, &self.rounding.zone)
    }

    fn span(&self, key: &Key) -> Option<Span> {
        let (Key::Whole(start), Key::Whole(end)) = (key, self.next(key)?) else { return None };
        Some(Span { interval: self.rounding.interval, length_ms: end - start })
    }
}

struct DateCollector<'a> {
    source: Source<'a>,
    values: Values,
    /// The least key that a bucket may have, and the least that it may not.
    hard: [Option<i64>; 2],
    memo: Memo,
    buckets: Buckets<'a>,
}

impl Collector for DateCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        let bounded = self.hard != [None, None];
        let admitted = self.hard[0].unwrap_or(i64::MIN)..self.hard[1].unwrap_or(i64::MAX);
        // Documents mostly come in the order of time, so most zones lie within one bucket, or two.
        if let Some(bounds) = self.source.bounds(block).filter(|_| !bounded) {
            let [first, last] = bounds.map(|code| self.memo.number(code));
            if first == last && self.buckets.collect_alike(block, first)? {
                return Ok(());
            }
            let only_counts = self.buckets.only_counts() && block.owner_count == 1;
            if let Some(border) = self.memo.border(first, last).filter(|_| only_counts) {
                let mut early = 0;
                self.source.read(block, &mut self.values, |values| {
                    early += values.keys.iter().filter(|&&code| code < border).count();
                    Ok(())
                })?;
                // Which documents they are does not matter to a count.
                let parts = <[_; 2]>::from(block.docs.split_at(early)).into_iter().zip([first, last]);
                let mut parts = parts.filter(|(docs, _)| !docs.is_empty());
                return parts
                    .try_for_each(|(docs, key)| self.buckets.collect_alike(Block { docs, ..block }, key).map(drop));
            }
        }
        self.source.read(block, &mut self.values, |values| {
            for code in &mut values.keys {
                *code = self.memo.number(*code);
            }
            if bounded {
                values.filter(|owner, key| admitted.contains(&self.memo.start(key)).then_some(owner));
            }
            self.buckets.collect(block, values)
        })
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.buckets.end_pass()
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        self.buckets.export_all(owner, |key| Key::Whole(self.memo.start(key)))
    }
}
