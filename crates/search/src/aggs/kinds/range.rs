//! `range` and `date_range`: a bucket for each given range, which holds its `from` and not its `to`.
//!
//! Ranges may overlap. Between nodes a bucket's key is the place of its range in the request.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::buckets::Buckets;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::part::Part;
use crate::aggs::reply::{self, Level, Merged};
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result};
use crate::options::{Options, one_or_many};

const MAX_RANGES: usize = 1024;
const OPEN: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Ranges {
    field: FieldOptions,
    of_dates: bool,
    ranges: Vec<Range>,
    keyed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Range {
    key: Option<String>,
    ends: [Option<End>; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum End {
    Number(f64),
    /// In the format of the aggregation or the field.
    Text(String),
}

impl Ranges {
    pub(super) fn parse(options: &mut Options, of_dates: bool) -> Result<Self> {
        let end = |options: &mut Options, key| {
            options.read(key, "a number or a date", |json| match json.as_f64() {
                Some(number) if of_dates => Some(End::Text((number as i64).to_string())),
                Some(number) => Some(End::Number(number)),
                None => json.as_str().map(|text| End::Text(text.into())),
            })
        };
        let range = |options: &mut Options| {
            Ok(Range { key: options.text("key")?, ends: [end(options, "from")?, end(options, "to")?] })
        };
        Ok(Self {
            ranges: parse_list(options, range)?,
            field: FieldOptions::parse(options, if of_dates { Expects::Dates } else { Expects::Numbers })?,
            of_dates,
            keyed: options.flag("keyed")?.unwrap_or(false),
        })
    }

    /// The ends of each range as numbers. Without `now_ms` they are not needed, and one that cannot be read is open.
    fn resolve(&self, values: &ValueType, now_ms: Option<i64>) -> Result<Vec<[f64; 2]>> {
        let zone = self.field.zone()?;
        let number = |range: &Range, side: usize| -> Result<f64> {
            match &range.ends[side] {
                None => Ok(OPEN[side]),
                Some(End::Text(text)) if text == ["-Infinity", "Infinity"][side] => Ok(OPEN[side]),
                Some(End::Number(number)) => Ok(*number),
                Some(End::Text(text)) => match values.read(text, &zone, now_ms.unwrap_or_default()) {
                    Err(_) if now_ms.is_none() => Ok(OPEN[side]),
                    key => Ok(key?.as_f64().unwrap_or(OPEN[side])),
                },
            }
        };
        self.ranges.iter().map(|range| Ok([number(range, 0)?, number(range, 1)?])).collect()
    }
}

/// The `ranges` of an aggregation, each as `range` reads it.
pub(super) fn parse_list<T>(options: &mut Options, range: impl Fn(&mut Options) -> Result<T>) -> Result<Vec<T>> {
    let listed = options.take("ranges").map(one_or_many).filter(|list| (1..=MAX_RANGES).contains(&list.len()));
    let listed = listed.ok_or_else(|| options.invalid("ranges", &format!("a list of 1 to {MAX_RANGES} ranges")))?;
    listed.iter().map(|json| options.within("ranges", json, |options| range(options))).collect()
}

impl Definition for Ranges {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        if self.of_dates { "date_range" } else { "range" }
    }

    fn layout(&self) -> Layout {
        Layout::Buckets
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let source = Source::new(&self.field, scope)?;
        // An index that lacks the field cannot tell the format of the ends, and needs them only for `missing`.
        let mut ranges = self.resolve(&source.field_type().values, source.range().map(|_| scope.shard.now_ms))?;
        // As in a query, an end is rounded as the values were, so that 0.7 is not below itself.
        if self.field.holds_singles(&scope.shard) {
            ranges.as_flattened_mut().iter_mut().for_each(|end| *end = f64::from(*end as f32));
        }
        collector(source, ranges, children, scope)
    }

    fn finish(
        &self,
        parts: Vec<Part>,
        types: &[FieldType],
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        children.budget.show(self.ranges.len())?;
        let (zone, ends) = (self.field.zone()?, self.resolve(&types[0].values, children.now_ms)?);
        let mut buckets: Vec<_> = self.ranges.iter().zip(ends).zip(Merged::by_place(parts)).collect();
        buckets.sort_by(|((_, a), _), ((_, b), _)| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));

        let buckets = buckets.into_iter().map(|((range, ends), bucket)| {
            let ends = ends.map(|end| end.is_finite().then(|| (end, types[0].print(end, &zone))));
            let [from, to] = ends
                .clone()
                .map(|end| end.map_or("*".into(), |(end, text)| text.unwrap_or_else(|| reply::name_of(&end.into()))));
            let key = range.key.clone().unwrap_or_else(|| format!("{from}-{to}"));
            let mut object = Map::from_iter((!self.keyed).then(|| ("key".into(), key.clone().into())));
            for (name, (end, text)) in ["from", "to"].into_iter().zip(ends).filter_map(|(name, end)| Some((name, end?)))
            {
                object.insert(name.into(), end.into());
                object.extend(text.map(|text| (format!("{name}_as_string"), text.into())));
            }
            object.insert("doc_count".into(), bucket.docs.into());
            Ok((key, children.bucket(bucket, object)?))
        });
        out.insert("buckets".into(), reply::listing(buckets, self.keyed)?);
        Ok(())
    }
}

/// Sorts documents into `ranges` of numbers, or of the ordinals of terms.
pub(super) fn collector<'a>(
    source: Source<'a>,
    ranges: Vec<[f64; 2]>,
    children: &'a Aggregations,
    scope: Scope<'a>,
) -> Result<Box<dyn Collector + 'a>> {
    let buckets = Buckets::new(children, scope, true)?;
    Ok(Box::new(RangeCollector { source, values: Values::default(), ranges, sorted: Values::default(), buckets }))
}

struct RangeCollector<'a> {
    source: Source<'a>,
    values: Values,
    ranges: Vec<[f64; 2]>,
    /// A row for each document that has a value in one range.
    sorted: Values,
    buckets: Buckets<'a>,
}

impl Collector for RangeCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        let Self { source, values, ranges, sorted, buckets } = self;
        let numbers = source.numbers();
        source.read(block, values, |values| {
            for (place, &[from, to]) in (0..).zip(ranges.iter()) {
                sorted.select(values, place, |code| (from..to).contains(&numbers.decode(code)));
                buckets.collect_one_key(block, sorted)?;
            }
            Ok(())
        })
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.buckets.end_pass()
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        self.buckets.export_places(owner, self.ranges.len())
    }
}
