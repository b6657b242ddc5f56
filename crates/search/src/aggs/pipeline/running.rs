//! The pipelines that run along a histogram, and give each bucket a number from its own and those before it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Pipeline, list, unlist};
use crate::aggs::reply::Level;
use crate::aggs::{Result, stats};
use crate::options::Options;

const MAX_WINDOW: u64 = 10_000;
const DAY_MS: f64 = 86_400_000.0;
const YEAR_MS: f64 = 365.2425 * DAY_MS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Running {
    /// With the milliseconds of its `unit`.
    Derivative(Option<f64>),
    CumulativeSum,
    /// With its `lag`.
    SerialDiff(usize),
    MovingAvg {
        window: usize,
        model: Model,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Model {
    Simple,
    Linear,
    Ewma { alpha: f64 },
    Holt { alpha: f64, beta: f64 },
}

impl Running {
    pub(super) fn parse(kind: &str, options: &mut Options) -> Result<Option<Self>> {
        Ok(Some(match kind {
            "derivative" => {
                Self::Derivative(options.read("unit", "a time such as 1s or day", |json| unit_ms(json.as_str()?))?)
            }
            "cumulative_sum" => Self::CumulativeSum,
            "serial_diff" => Self::SerialDiff(options.count("lag", 1)?.unwrap_or(1) as usize),
            "moving_avg" => match options.count("window", 1)?.unwrap_or(5) {
                window @ ..=MAX_WINDOW => Self::MovingAvg { window: window as usize, model: Model::parse(options)? },
                _ => return Err(options.invalid("window", &format!("at most {MAX_WINDOW}"))),
            },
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
        let (mut sum, mut earlier) = (0.0, Vec::new());
        let value = |n: usize| match *self {
            Self::Derivative(_) => difference(n, 1),
            Self::SerialDiff(lag) => difference(n, lag).filter(|value| !value.is_nan()),
            Self::CumulativeSum => {
                sum += numbers[n].unwrap_or_default();
                Some(sum)
            }
            Self::MovingAvg { window, model } => {
                let own = numbers[n].filter(|number| !number.is_nan())?;
                let average = model.average(&earlier[earlier.len().saturating_sub(window)..]);
                earlier.push(own);
                average
            }
        };
        (0..numbers.len()).map(value).collect()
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

impl Model {
    fn parse(options: &mut Options) -> Result<Self> {
        options.word("minimize", &["false"])?;
        let name = options.word("model", &["simple", "linear", "ewma", "holt"])?;
        let none = Value::Object(Default::default());
        let json = options.take("settings").unwrap_or(&none);
        let settings = &mut Options::new("[settings] of a [moving_avg]".into(), json)?;
        let mut share = |key, default| match settings.number(key)?.unwrap_or(default) {
            share @ 0.0..=1.0 => Ok(share),
            _ => Err(settings.invalid(key, "from 0 to 1")),
        };
        let model = match name {
            Some("linear") => Self::Linear,
            Some("ewma") => Self::Ewma { alpha: share("alpha", 0.3)? },
            Some("holt") => Self::Holt { alpha: share("alpha", 0.3)?, beta: share("beta", 0.1)? },
            _ => Self::Simple,
        };
        settings.finish().map(|()| model)
    }

    fn average(self, window: &[f64]) -> Option<f64> {
        let ((&first, rest), count) = (window.split_first()?, window.len() as f64);
        Some(match self {
            Self::Simple => window.iter().sum::<f64>() / count,
            // As in Elasticsearch, the divisor is one more than the sum of the weights.
            Self::Linear => {
                window.iter().zip(1..).map(|(value, weight)| value * f64::from(weight)).sum::<f64>()
                    / (1.0 + count * (count + 1.0) / 2.0)
            }
            Self::Ewma { alpha } => rest.iter().fold(first, |level, value| value * alpha + level * (1.0 - alpha)),
            Self::Holt { alpha, beta } => {
                let step = |(level, trend): (f64, f64), value: &f64| {
                    let next = alpha * value + (1.0 - alpha) * (level + trend);
                    (next, beta * (next - level) + (1.0 - beta) * trend)
                };
                rest.iter().fold((first, 0.0), step).0
            }
        })
    }
}
