//! `min`, `max`, `sum`, `avg`, `value_count`, `stats` and `extended_stats`: views of one set of running totals.

use jiff::tz::TimeZone;
use mapping::code;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::budget::Budget;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType, ValueType};
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::source::{Source, Values};
use crate::aggs::stats::{self, Stats};
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Metric {
    measure: Measure,
    field: FieldOptions,
    /// Only for `extended_stats`.
    sigma: Option<f64>,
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
    pub(super) fn parse(measure: Measure, options: &mut Options) -> Result<Self> {
        let sigma = (measure == Measure::ExtendedStats).then(|| stats::parse_sigma(options)).transpose()?;
        let expects = if measure == Measure::ValueCount { Expects::Countable } else { Expects::Numbers };
        Ok(Self { measure, field: FieldOptions::parse(options, expects)?, sigma })
    }

    pub(super) fn count_of(field: FieldOptions) -> Self {
        Self { measure: Measure::ValueCount, field, sigma: None }
    }
}

impl Definition for Metric {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        self.measure.name()
    }

    fn layout(&self) -> Layout {
        Layout::Metric
    }

    fn collector<'a>(&'a self, _: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let source = Source::without_terms(&self.field, scope)?;
        let totals = Totals { measure: self.measure, by_owner: Vec::new() };
        Ok(Box::new(MetricCollector { source, values: Values::default(), totals, budget: scope.budget, paid: 0 }))
    }

    fn finish(&self, parts: Vec<Part>, types: &[FieldType], _: Level, out: &mut Map<String, Value>) -> Result<()> {
        let (stats, print) = (Stats::merge(&mut parts.iter()), |number| types[0].print(number, &TimeZone::UTC));
        match self.measure {
            Measure::ValueCount => out.extend([("value".into(), stats.count.into())]),
            Measure::Stats | Measure::ExtendedStats => stats.write(self.sigma, print, out),
            Measure::Min | Measure::Max | Measure::Sum | Measure::Avg => {
                stats::write_number("value", stats.get(self.measure.name(), 0.0).unwrap_or(f64::NAN), print, out);
            }
        }
        Ok(())
    }

    fn pointer(&self, key: Option<&str>) -> Option<String> {
        match self.measure {
            Measure::Stats | Measure::ExtendedStats => stats::pointer(key?, self.sigma.is_some()),
            _ => stats::only_value(key),
        }
    }

    fn sort_value(&self, parts: &mut dyn Iterator<Item = &Part>, key: Option<&str>) -> Option<f64> {
        self.pointer(key)?;
        let name = match self.measure {
            Measure::Stats | Measure::ExtendedStats => key?,
            Measure::ValueCount => "count",
            single => single.name(),
        };
        Stats::merge(parts).get(name, self.sigma.unwrap_or_default())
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
        self.source.read_keys(block, &mut self.values, |values| {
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
            Measure::ExtendedStats => self.each(values, decode, Stats::add),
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
