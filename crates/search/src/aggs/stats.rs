//! Running totals of numbers, and the statistics that follow from them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Result;
use super::part::Part;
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

/// The totals of some values. Those that an aggregation does not show are not kept up.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Stats {
    pub(super) count: u64,
    min: f64,
    max: f64,
    pub(super) sum: Sum,
    pub(super) squares: Sum,
}

impl Stats {
    pub(super) const EMPTY: Self =
        Self { count: 0, min: f64::INFINITY, max: f64::NEG_INFINITY, sum: Sum::ZERO, squares: Sum::ZERO };

    pub(super) fn merge(parts: &mut dyn Iterator<Item = &Part>) -> Self {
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
    #[inline]
    pub(super) fn widen(&mut self, min: f64, max: f64) {
        self.min = if min < self.min { min } else { self.min };
        self.max = if max > self.max { max } else { self.max };
    }

    #[inline]
    pub(super) fn add(&mut self, value: f64) {
        self.widen(value, value);
        self.sum.add(value);
        self.squares.add(value * value);
    }

    /// Writes the result of `stats`, or with a `sigma` that of `extended_stats`.
    pub(super) fn write(
        &self,
        sigma: Option<f64>,
        print: impl Fn(f64) -> Option<String>,
        out: &mut Map<String, Value>,
    ) {
        let number = |name: &str| self.get(name, sigma.unwrap_or_default()).filter(|_| self.count > 0 || name == "sum");
        // One value has no sampling variance, for which Elasticsearch writes a string.
        let json =
            |name: &str| if number(name).is_some_and(f64::is_nan) { "NaN".into() } else { Value::from(number(name)) };
        let text = |name: &str| print(number(name).filter(|_| self.count > 0)?);
        let write = |names: &[&str], out: &mut Map<String, Value>| {
            out.extend(names.iter().map(|name| (name.to_string(), json(name))));
            out.extend(names.iter().filter_map(|name| Some((format!("{name}_as_string"), text(name)?.into()))));
        };
        out.insert("count".into(), self.count.into());
        write(&STATS, out);
        if sigma.is_some() {
            write(&SPREADS, out);
            let bounds = BOUNDS.map(|name| (name, format!("std_{name}")));
            out.insert("std_deviation_bounds".into(), bounds.iter().map(|(name, full)| (*name, json(full))).collect());
            let texts: Option<Value> = bounds.iter().map(|(name, full)| Some((*name, text(full)?))).collect();
            out.extend(texts.map(|texts| ("std_deviation_bounds_as_string".into(), texts)));
        }
    }

    /// The number that the API calls `name`.
    pub(super) fn get(&self, name: &str, sigma: f64) -> Option<f64> {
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
pub(super) struct Sum {
    rounded: f64,
    lost: f64,
}

impl Sum {
    pub(super) const ZERO: Self = Self { rounded: 0.0, lost: 0.0 };

    #[inline]
    pub(super) fn add(&mut self, value: f64) {
        let rounded = self.rounded + value;
        let added = rounded - self.rounded;
        self.lost += (self.rounded - (rounded - added)) + (value - added);
        self.rounded = rounded;
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.add(other.rounded);
        self.lost += other.lost;
    }

    pub(super) fn value(self) -> f64 {
        if self.rounded.is_finite() { self.rounded + self.lost } else { self.rounded }
    }
}

/// How many standard deviations the bounds lie from the average.
pub(super) fn parse_sigma(options: &mut Options) -> Result<f64> {
    let sigma = options.number("sigma")?.unwrap_or(2.0);
    if sigma < 0.0 { Err(options.invalid("sigma", "zero or more")) } else { Ok(sigma) }
}

/// Where [`Stats::write`] puts the number called `name`, as a JSON pointer.
pub(super) fn pointer(name: &str, extended: bool) -> Option<String> {
    match name.strip_prefix("std_").filter(|bound| extended && BOUNDS.contains(bound)) {
        Some(bound) => Some(format!("/std_deviation_bounds/{bound}")),
        None => (name == "count" || STATS.contains(&name) || extended && SPREADS.contains(&name))
            .then(|| format!("/{name}")),
    }
}

/// Writes a number as `name`, with its text beside it if it has one. One that is not finite stands for none.
pub(super) fn write_number(
    name: &str,
    number: f64,
    print: impl Fn(f64) -> Option<String>,
    out: &mut Map<String, Value>,
) {
    out.insert(name.into(), number.into());
    let text = Some(number).filter(|number| number.is_finite()).and_then(print);
    out.extend(text.map(|text| (format!("{name}_as_string"), text.into())));
}

/// Where the number of a metric that has only one is, if `key` asks for that.
pub(super) fn only_value(key: Option<&str>) -> Option<String> {
    matches!(key, None | Some("value")).then(|| "/value".into())
}
