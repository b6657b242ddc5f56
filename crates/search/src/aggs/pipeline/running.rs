//! The pipelines that run along a histogram, and give each bucket a number from its own and those around it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::moving::Moving;
use super::{Pipeline, list, unlist};
use crate::aggs::reply::Level;
use crate::aggs::{Result, stats};
use crate::options::Options;

const DAY_MS: f64 = 86_400_000.0;
const YEAR_MS: f64 = 365.2425 * DAY_MS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Running {
    /// With the milliseconds of its `unit`.
    Derivative(Option<f64>),
    CumulativeSum,
    /// With its `lag`.
    SerialDiff(usize),
    Moving(Moving),
}

impl Running {
    pub(super) fn parse(kind: &str, options: &mut Options) -> Result<Option<Self>> {
        Ok(Some(match kind {
            "derivative" => {
                Self::Derivative(options.read("unit", "a time such as 1s or day", |json| unit_ms(json.as_str()?))?)
            }
            "cumulative_sum" => Self::CumulativeSum,
            "serial_diff" => Self::SerialDiff(options.count("lag", 1)?.unwrap_or(1) as usize),
            "moving_avg" => Self::Moving(Moving::parse_average(options)?),
            "moving_fn" => Self::Moving(Moving::parse_function(options)?),
            _ => return Ok(None),
        }))
    }

    pub(super) fn pointer(&self, key: Option<&str>) -> Option<String> {
        match (self, key) {
            (Self::Derivative(Some(_)), Some("normalized_value")) => Some("/normalized_value".into()),
            _ => stats::only_value(key),
        }
    }

    pub(super) fn run(&self, pipeline: &Pipeline, buckets: &mut Value, level: Level) -> Result<()> {
        let mut named = unlist(buckets);
        let numbers: Vec<_> = named.iter().map(|(_, it)| pipeline.paths[0].read(it, pipeline.gaps, level)).collect();
        let keys: Vec<_> = named.iter().map(|(_, bucket)| bucket["key"].as_f64().unwrap_or_default()).collect();
        let type_name = if matches!(self, Self::Derivative(_)) { "derivative" } else { "simple_value" };
        let print = |number| pipeline.print(number);
        for (n, ((_, bucket), value)) in named.iter_mut().zip(self.values(&numbers)).enumerate() {
            let Some(value) = value else { continue };
            let mut result = level.begin(&pipeline.name, pipeline.meta.as_deref())?;
            stats::write_number("value", value, print, &mut result);
            if let Self::Derivative(Some(unit_ms)) = self
                && keys[n] > keys[n - 1]
            {
                stats::write_number(
                    "normalized_value",
                    value / ((keys[n] - keys[n - 1]) / unit_ms),
                    print,
                    &mut result,
                );
            }
            bucket[level.label(type_name, &pipeline.name)] = result.into();
        }
        list(named, buckets);
        Ok(())
    }

    /// What each bucket gets, given the number of each as [`Path::read`](super::Path::read) gives it.
    fn values(&self, numbers: &[Option<f64>]) -> Vec<Option<f64>> {
        let difference = |n: usize, lag: usize| Some(numbers[n]? - numbers[n.checked_sub(lag)?]?);
        let places = 0..numbers.len();
        match self {
            Self::Derivative(_) => places.map(|n| difference(n, 1)).collect(),
            Self::SerialDiff(lag) => places.map(|n| difference(n, *lag).filter(|value| !value.is_nan())).collect(),
            Self::CumulativeSum => {
                let add = |sum: &mut f64, number: &Option<f64>| {
                    *sum += number.unwrap_or_default();
                    Some(Some(*sum))
                };
                numbers.iter().scan(0.0, add).collect()
            }
            Self::Moving(moving) => moving.values(numbers),
        }
    }
}

/// A calendar unit has its average length.
fn unit_ms(text: &str) -> Option<f64> {
    Some(match text {
        "year" | "1y" => YEAR_MS,
        "quarter" | "1q" => YEAR_MS / 4.0,
        "month" | "1M" => YEAR_MS / 12.0,
        "week" | "1w" => 7.0 * DAY_MS,
        "day" => DAY_MS,
        "hour" => 3_600_000.0,
        "minute" => 60_000.0,
        "second" => 1000.0,
        _ => Some(model::units::parse_time("unit", text).ok()??.as_millis()).filter(|ms| *ms > 0)? as f64,
    })
}
