//! `percentiles`, `percentile_ranks` and `median_absolute_deviation`: views of one distribution.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::budget::Budget;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::distribution::{Accuracy, Distribution};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::part::Part;
use crate::aggs::percents::Points;
use crate::aggs::reply::Level;
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result, stats};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Percentiles {
    field: FieldOptions,
    view: View,
    accuracy: Accuracy,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum View {
    Values(Points),
    Ranks(Points),
    MedianDeviation,
}

impl Percentiles {
    pub(super) fn parse(kind: &str, options: &mut Options) -> Result<Self> {
        let view = match kind {
            "percentiles" => View::Values(Points::parse_percents(options)?.sorted()),
            "percentile_ranks" => View::Ranks(Points::parse_values(options)?.sorted()),
            _ => View::MedianDeviation,
        };
        let compression = match view {
            View::MedianDeviation => compression(options)?.unwrap_or(1000.0),
            View::Values(_) | View::Ranks(_) => {
                let given = options.take("tdigest").map(|json| options.within("tdigest", json, compression));
                given.transpose()?.flatten().unwrap_or(100.0)
            }
        };
        Ok(Self { field: FieldOptions::parse(options, Expects::Numbers)?, view, accuracy: Accuracy::of(compression) })
    }

    fn merge(&self, parts: &mut dyn Iterator<Item = &Part>) -> Result<Distribution> {
        let packed = parts.filter_map(|part| if let Part::Distribution(packed) = part { Some(packed) } else { None });
        Distribution::merge(packed, self.accuracy)
    }

    fn answer(&self, distribution: &mut Distribution, point: f64) -> f64 {
        match self.view {
            View::Values(_) => distribution.quantile(point / 100.0),
            View::Ranks(_) => distribution.rank(point) * 100.0,
            View::MedianDeviation => distribution.median_deviation(),
        }
    }
}

fn compression(options: &mut Options) -> Result<Option<f64>> {
    match options.number("compression")? {
        Some(compression) if compression < 0.0 => Err(options.invalid("compression", "zero or more")),
        compression => Ok(compression),
    }
}

impl Definition for Percentiles {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        match self.view {
            View::Values(_) => "tdigest_percentiles",
            View::Ranks(_) => "tdigest_percentile_ranks",
            View::MedianDeviation => "median_absolute_deviation",
        }
    }

    fn layout(&self) -> Layout {
        Layout::Metric
    }

    fn collector<'a>(&'a self, _: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        Ok(Box::new(DistributionCollector {
            source: Source::new(&self.field, scope)?,
            values: Values::default(),
            accuracy: self.accuracy,
            by_owner: Vec::new(),
            heap_bytes: 0,
            budget: scope.budget,
            paid: 0,
        }))
    }

    fn finish(&self, parts: Vec<Part>, types: &[FieldType], level: Level, out: &mut Map<String, Value>) -> Result<()> {
        let mut distribution = self.merge(&mut parts.iter())?;
        let mut answer = |point| self.answer(&mut distribution, point);
        let print = |number| types[0].print(number, &TimeZone::UTC);
        match &self.view {
            View::Values(points) => points.write(answer, print, level.budget, out)?,
            View::Ranks(points) => points.write(answer, |share| types[0].print_plain(share), level.budget, out)?,
            View::MedianDeviation => stats::write_number("value", answer(0.0), print, out),
        }
        Ok(())
    }

    fn pointer(&self, key: Option<&str>) -> Option<String> {
        match &self.view {
            View::Values(points) | View::Ranks(points) => points.pointer(key),
            View::MedianDeviation => stats::only_value(key),
        }
    }

    fn sort_value(&self, parts: &mut dyn Iterator<Item = &Part>, key: Option<&str>) -> Option<f64> {
        self.pointer(key)?;
        Some(self.answer(&mut self.merge(parts).ok()?, key.and_then(|key| key.parse().ok()).unwrap_or_default()))
    }
}

struct DistributionCollector<'a> {
    source: Source<'a>,
    values: Values,
    accuracy: Accuracy,
    by_owner: Vec<Distribution>,
    /// Of all the distributions.
    heap_bytes: usize,
    budget: &'a Budget,
    paid: usize,
}

impl Collector for DistributionCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        self.by_owner.resize(block.owner_count, Distribution::EMPTY);
        let numbers = self.source.numbers();
        self.source.read(block, &mut self.values, |values| {
            for (owner, codes) in values.runs() {
                let distribution = &mut self.by_owner[owner as usize];
                self.heap_bytes -= distribution.heap_bytes();
                codes.iter().try_for_each(|&code| distribution.add(numbers.decode(code), self.accuracy))?;
                self.heap_bytes += distribution.heap_bytes();
            }
            self.budget.respend(&mut self.paid, self.heap_bytes + size_of_val(self.by_owner.as_slice()))
        })
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        Ok(Part::Distribution(self.by_owner.get(owner as usize).unwrap_or(&Distribution::EMPTY).pack()))
    }
}
