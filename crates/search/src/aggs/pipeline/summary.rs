//! `avg_bucket` and its like, which sum up one number of each bucket of a sibling.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::aggs::Result;
use crate::aggs::budget::Budget;
use crate::aggs::percents::Points;
use crate::aggs::stats::{self, Stats};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Summary {
    Min,
    Max,
    Sum,
    Avg,
    /// With a `sigma` if they are extended.
    Stats(Option<f64>),
    Percentiles(Points),
}

impl Summary {
    pub(super) fn parse(kind: &str, options: &mut Options) -> Result<Option<Self>> {
        Ok(Some(match kind {
            "min_bucket" => Self::Min,
            "max_bucket" => Self::Max,
            "sum_bucket" => Self::Sum,
            "avg_bucket" => Self::Avg,
            "stats_bucket" => Self::Stats(None),
            "extended_stats_bucket" => Self::Stats(Some(stats::parse_sigma(options)?)),
            "percentiles_bucket" => Self::Percentiles(Points::parse_percents(options)?),
            _ => return Ok(None),
        }))
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Min | Self::Max => "bucket_metric_value",
            Self::Sum | Self::Avg => "simple_value",
            Self::Stats(None) => "stats_bucket",
            Self::Stats(Some(_)) => "extended_stats_bucket",
            Self::Percentiles(_) => "percentiles_bucket",
        }
    }

    pub(super) fn pointer(&self, key: Option<&str>) -> Option<String> {
        match self {
            Self::Min | Self::Max | Self::Sum | Self::Avg => stats::only_value(key),
            Self::Stats(sigma) => stats::pointer(key?, sigma.is_some()),
            Self::Percentiles(points) => points.pointer(key),
        }
    }

    /// `numbers` come with the names of their buckets.
    pub(super) fn write(
        &self,
        mut numbers: Vec<(String, f64)>,
        print: impl Fn(f64) -> Option<String>,
        budget: &Budget,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        let mut totals = Stats::EMPTY;
        numbers.iter().for_each(|(_, number)| totals.add(*number));
        totals.count = numbers.len() as u64;
        // Elasticsearch adds these up plainly, and the last bit decides how a `format` rounds.
        totals.sum = stats::Sum::ZERO;
        totals.sum.add(numbers.iter().map(|(_, number)| number).sum());
        let name = match self {
            Self::Min => "min",
            Self::Max => "max",
            Self::Sum => "sum",
            Self::Avg => "avg",
            Self::Stats(sigma) => {
                totals.write(*sigma, print, out);
                return Ok(());
            }
            Self::Percentiles(points) => {
                numbers.sort_unstable_by(|(_, a), (_, b)| a.total_cmp(b));
                let place = |percent: f64| (percent / 100.0 * (numbers.len() as f64 - 1.0)).round() as usize;
                return points.write(
                    |percent| numbers.get(place(percent)).map_or(f64::NAN, |it| it.1),
                    print,
                    budget,
                    out,
                );
            }
        };
        let value = totals.get(name, 0.0).unwrap_or(f64::NAN);
        stats::write_number("value", value, print, out);
        if matches!(self, Self::Min | Self::Max) {
            numbers.retain(|(_, number)| *number == value);
            budget.spend(numbers.iter().map(|(name, _)| size_of::<Value>() + name.len()).sum())?;
            out.insert("keys".into(), numbers.into_iter().map(|(name, _)| name).collect());
        }
        Ok(())
    }
}
