//! `min`, `max`, `sum`, `avg`, `value_count`, `stats` and `extended_stats`: views of one set of running totals.

use jiff::tz::TimeZone;
use mapping::code;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Definition;
use crate::aggs::budget::Budget;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

const STATS: [&str; 4] = ["min", "max", "avg", "sum"];
const SPREADS: [&str; 7] = [
    "sum_of_squares",
    "variance",
    "variance_population",
    "variance_sampling",
    "std_deviation",
    "std_deviation_population",
    "std_deviation_sampling",
];
/// Each with `std_` before it is the name of a number.
const BOUNDS: [&str; 6] =
    ["upper", "lower", "upper_population", "lower_population", "upper_sampling", "lower_sampling"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Metric {
    measure: Measure,
    field: FieldOptions,
    /// How many standard deviations the bounds lie from the average.
    sigma: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Measure {
    Min,
    Max,
    Sum,
    Avg,
    ValueCount,
    Stats,
    ExtendedStats,
}

impl Measure {
    pub(super) fn named(name: &str) -> Option<Self> {
        let all = [Self::Min, Self::Max, Self::Sum, Self::Avg, Self::ValueCount, Self::Stats, Self::ExtendedStats];
        all.into_iter().find(|measure| measure.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Min => "min",
            Self::Max => "max",
            Self::Sum => "sum",
            Self::Avg => "avg",
            Self::ValueCount => "value_count",
            Self::Stats => "stats",
            Self::ExtendedStats => "extended_stats",
        }
    }
}

impl Metric {
    pub(super) fn parse(measure: Measure, options: &mut Options, children: &Aggregations) -> Result<Self> {
        if !children.is_empty() {
            return Err(options.error("cannot have sub-aggregations"));
        }
        let sigma = if measure == Measure::ExtendedStats { options.number("sigma")? } else { None }.unwrap_or(2.0);
        if sigma < 0.0 {
            return Err(options.invalid("sigma", "zero or more"));
        }
        let expects = if measure == Measure::ValueCount { Expects::Anything } else { Expects::Numbers };
        Ok(Self { measure, field: FieldOptions::parse(options, expects)?, sigma })
    }

    fn write_stats(&self, stats: &Stats, values: &ValueType, out: &mut Map<String, Value>) {
        let number = |name: &str| stats.get(name, self.sigma).filter(|_| stats.count > 0 || name == "sum");
        // One value has no sampling variance, for which Elasticsearch writes a string.
        let json =
            |name: &str| if number(name).is_some_and(f64::is_nan) { "NaN".into() } else { Value::from(number(name)) };
        let text = |name: &str| values.print(number(name).filter(|_| stats.count > 0)?, &TimeZone::UTC);
        let write = |names: &[&str], out: &mut Map<String, Value>| {
            out.extend(names.iter().map(|name| (name.to_string(), json(name))));
            out.extend(names.iter().filter_map(|name| Some((format!("{name}_as_string"), text(name)?.into()))));
        };
        out.insert("count".into(), stats.count.into());
        write(&STATS, out);
        if self.measure == Measure::ExtendedStats {
            write(&SPREADS, out);
            let bounds = BOUNDS.map(|name| (name, format!("std_{name}")));
            out.insert("std_deviation_bounds".into(), bounds.iter().map(|(name, full)| (*name, json(full))).collect());
            let texts: Option<Value> = bounds.iter().map(|(name, full)| Some((*name, text(full)?))).collect();
            out.extend(texts.map(|texts| ("std_deviation_bounds_as_string".into(), texts)));
        }
    }
}

impl Definition for Metric {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        self.measure.name()
    }

    fn collector<'a>(&'a self, _: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let source = Source::without_terms(&self.field, scope)?;
        let totals = Totals { measure: self.measure, by_owner: Vec::new() };
        Ok(Box::new(MetricCollector { source, values: Values::default(), totals, budget: scope.budget, paid: 0 }))
    }

    fn finish(&self, parts: Vec<Part>, types: &[FieldType], _: Level, out: &mut Map<String, Value>) -> Result<()> {
        let (stats, values) = (Stats::merge(&mut parts.iter()), &types[0].values);
        match self.measure {
            Measure::ValueCount => out.extend([("value".into(), stats.count.into())]),
            Measure::Stats | Measure::ExtendedStats => self.write_stats(&stats, values, out),
            Measure::Min | Measure::Max | Measure::Sum | Measure::Avg => {
                let value = stats.get(self.measure.name(), self.sigma).filter(|value| value.is_finite());
                out.insert("value".into(), value.into());
                let text = value.and_then(|value| values.print(value, &TimeZone::UTC));
                out.extend(text.map(|text| ("value_as_string".into(), text.into())));
            }
        }
        Ok(())
    }

    fn sort_value(&self, parts: &mut dyn Iterator<Item = &Part>, key: Option<&str>) -> Option<f64> {
        let name = match (self.measure, key) {
            (Measure::Stats, Some(key)) if key == "count" || STATS.contains(&key) => key,
            (Measure::ExtendedStats, Some(key)) => key,
            (Measure::Stats | Measure::ExtendedStats, _) => return None,
            (Measure::ValueCount, None | Some("value")) => "count",
            (single, None | Some("value")) => single.name(),
            (_, Some(_)) => return None,
        };
        Stats::merge(parts).get(name, self.sigma)
    }
}

/// The totals of some values. Those that an aggregation does not show are not kept up.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Stats {
    count: u64,
    min: f64,
    max: f64,
    sum: Sum,
    squares: Sum,
}

impl Stats {
    const EMPTY: Self =
        Self { count: 0, min: f64::INFINITY, max: f64::NEG_INFINITY, sum: Sum::ZERO, squares: Sum::ZERO };

    fn merge(parts: &mut dyn Iterator<Item = &Part>) -> Self {
        let mut all = Self::EMPTY;
        for part in parts {
            let Part::Stats(stats) = part else { continue };
            all.count += stats.count;
            all.widen(stats.min, stats.max);
            all.sum.merge(stats.sum);
            all.squares.merge(stats.squares);
        }
        all
    }

    /// Unlike `f64::min`, this need not handle NaN, which no field holds, and so takes one instruction for each end.
    fn widen(&mut self, min: f64, max: f64) {
        self.min = if min < self.min { min } else { self.min };
        self.max = if max > self.max { max } else { self.max };
    }

    /// The number that the API calls `name`.
    fn get(&self, name: &str, sigma: f64) -> Option<f64> {
        let (count, sum, squares) = (self.count as f64, self.sum.value(), self.squares.value());
        let variance = |freedom: f64| ((squares - sum * sum / count) / freedom).clamp(0.0, f64::INFINITY);
        let (population, sampling) = (variance(count), if self.count > 1 { variance(count - 1.0) } else { f64::NAN });
        Some(match name {
            "count" => count,
            "min" => self.min,
            "max" => self.max,
            "sum" => sum,
            "avg" => sum / count,
            "sum_of_squares" => squares,
            "variance" | "variance_population" => population,
            "variance_sampling" => sampling,
            "std_deviation" | "std_deviation_population" => population.sqrt(),
            "std_deviation_sampling" => sampling.sqrt(),
            "std_upper" | "std_upper_population" => sum / count + sigma * population.sqrt(),
            "std_lower" | "std_lower_population" => sum / count - sigma * population.sqrt(),
            "std_upper_sampling" => sum / count + sigma * sampling.sqrt(),
            "std_lower_sampling" => sum / count - sigma * sampling.sqrt(),
            _ => return None,
        })
    }
}

/// A sum that keeps what rounding takes from each addition (Knuth's two-sum), so that it hardly depends on their order.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Sum {
    rounded: f64,
    lost: f64,
}

impl Sum {
    const ZERO: Self = Self { rounded: 0.0, lost: 0.0 };

    fn add(&mut self, value: f64) {
        let rounded = self.rounded + value;
        let added = rounded - self.rounded;
        self.lost += (self.rounded - (rounded - added)) + (value - added);
        self.rounded = rounded;
    }

    fn merge(&mut self, other: Self) {
        self.add(other.rounded);
        self.lost += other.lost;
    }

    fn value(self) -> f64 {
        if self.rounded.is_finite() { self.rounded + self.lost } else { self.rounded }
    }
}

struct MetricCollector<'a> {
    source: Source<'a>,
    values: Values,
    totals: Totals,
    budget: &'a Budget,
    paid: usize,
}

impl Collector for MetricCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        self.budget.respend(&mut self.paid, block.owner_count * size_of::<Stats>())?;
        self.totals.by_owner.resize(block.owner_count, Stats::EMPTY);
        let floats = matches!(self.source.field_type().values, ValueType::Float);
        self.source.read(block, &mut self.values, |values| {
            match floats {
                true => self.totals.add(values, code::to_f64),
                false => self.totals.add(values, |code| code::to_i64(code) as f64),
            }
            Ok(())
        })
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        Ok(Part::Stats(self.totals.by_owner.get(owner as usize).copied().unwrap_or(Stats::EMPTY)))
    }
}

struct Totals {
    measure: Measure,
    by_owner: Vec<Stats>,
}

impl Totals {
    /// Each measure gets a loop of its own, which does no more than it needs.
    fn add(&mut self, values: &Values, decode: impl Fn(u64) -> f64) {
        match self.measure {
            Measure::ValueCount => self.each(values, decode, |_, _| {}),
            Measure::Min | Measure::Max => self.each(values, decode, |stats, value| stats.widen(value, value)),
            Measure::Sum | Measure::Avg => self.each(values, decode, |stats, value| stats.sum.add(value)),
            Measure::Stats => self.each(values, decode, |stats, value| {
                stats.widen(value, value);
                stats.sum.add(value);
            }),
            Measure::ExtendedStats => self.each(values, decode, |stats, value| {
                stats.widen(value, value);
                stats.sum.add(value);
                stats.squares.add(value * value);
            }),
        }
    }

    fn each(&mut self, values: &Values, decode: impl Fn(u64) -> f64, add: impl Fn(&mut Stats, f64)) {
        if let [only] = self.by_owner.as_mut_slice() {
            // A copy stays in registers.
            let mut stats = *only;
            stats.count += values.keys.len() as u64;
            values.keys.iter().for_each(|&code| add(&mut stats, decode(code)));
            *only = stats;
            return;
        }
        for (&owner, &code) in values.owners.iter().zip(&values.keys) {
            let stats = &mut self.by_owner[owner as usize];
            stats.count += 1;
            add(stats, decode(code));
        }
    }
}
