//! `moving_avg` and `moving_fn`: what the numbers in a window of buckets come to.
//!
//! The script of a `moving_fn` is not run as Painless. It is read as one call of `MovingFunctions`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::aggs::Result;
use crate::options::Options;

const MAX_WINDOW: u64 = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Moving {
    function: Function,
    window: usize,
    /// At 0 a bucket's window ends just before it, and at 1 with it.
    shift: i32,
    /// Whether a bucket whose window is empty gets a result.
    shows_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Function {
    Min,
    Max,
    Sum,
    Simple,
    Linear,
    Ewma {
        alpha: f64,
    },
    Holt {
        alpha: f64,
        beta: f64,
    },
    /// The standard deviation, around what another function gives.
    Deviation(Box<Function>),
    Constant(f64),
}

impl Moving {
    pub(super) fn parse_average(options: &mut Options) -> Result<Self> {
        let window = window(options)?.unwrap_or(5);
        Ok(Self { function: Function::of_model(options)?, window, shift: 0, shows_empty: false })
    }

    pub(super) fn parse_function(options: &mut Options) -> Result<Self> {
        let window = window(options)?.ok_or_else(|| options.error("needs a [window]"))?;
        let shift = options.read("shift", "a whole number", |json| crate::options::text(json)?.parse().ok())?;
        let expected =
            "one call of MovingFunctions: min, max, sum, unweightedAvg, linearWeightedAvg, stdDev, ewma or holt";
        let function = options.read("script", expected, Function::of_script)?;
        let function = function.ok_or_else(|| options.error("needs a [script]"))?;
        Ok(Self { function, window, shift: shift.unwrap_or(0), shows_empty: true })
    }

    /// What each bucket gets, given the number of each. Gaps get nothing, and take no place in a window.
    pub(super) fn values(&self, numbers: &[Option<f64>]) -> Vec<Option<f64>> {
        let numbers = numbers.iter().map(|number| number.filter(|number| !number.is_nan()));
        let (present, mut ends) = (Vec::from_iter(numbers.clone().flatten()), i64::from(self.shift)..);
        let place = |place: i64| place.clamp(0, present.len() as i64) as usize;
        let value = |number: Option<f64>| {
            let end = number.and_then(|_| ends.next())?;
            let window = &present[place(end - self.window as i64)..place(end)];
            (self.shows_empty || !window.is_empty()).then(|| self.function.of(window))
        };
        numbers.map(value).collect()
    }
}

fn window(options: &mut Options) -> Result<Option<usize>> {
    match options.count("window", 1)? {
        Some(window) if window > MAX_WINDOW => Err(options.invalid("window", &format!("at most {MAX_WINDOW}"))),
        window => Ok(window.map(|window| window as usize)),
    }
}

impl Function {
    fn of_model(options: &mut Options) -> Result<Self> {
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

    fn of_script(script: &Value) -> Option<Self> {
        let source = script.as_str().or(script["source"].as_str()).filter(|_| script["id"].is_null())?.trim();
        let call: String = source.strip_prefix("return ").unwrap_or(source).split_whitespace().collect();
        let is_painless = script["lang"].is_null() || script["lang"] == "painless";
        Self::of_call(call.trim_end_matches(';'), &script["params"], true).filter(|_| is_painless)
    }

    /// `call` holds no spaces. If it `may_nest`, it may have another for an argument.
    fn of_call(call: &str, params: &Value, may_nest: bool) -> Option<Self> {
        let (name, arguments) = call.strip_prefix("MovingFunctions.")?.strip_suffix(')')?.split_once("(values")?;
        let number = |text: &str| text.strip_prefix("params.").map_or(text.parse().ok(), |name| params[name].as_f64());
        if arguments.is_empty() {
            return Some(match name {
                "min" => Self::Min,
                "max" => Self::Max,
                "sum" => Self::Sum,
                "unweightedAvg" => Self::Simple,
                "linearWeightedAvg" => Self::Linear,
                _ => return None,
            });
        }
        let arguments = arguments.strip_prefix(',')?;
        Some(match (name, arguments.split_once(',')) {
            ("ewma", None) => Self::Ewma { alpha: number(arguments)? },
            ("holt", Some((alpha, beta))) => Self::Holt { alpha: number(alpha)?, beta: number(beta)? },
            ("stdDev", _) if may_nest => {
                let centre = number(arguments).map(Self::Constant).or_else(|| Self::of_call(arguments, params, false));
                Self::Deviation(centre?.into())
            }
            _ => return None,
        })
    }

    /// NaN stands for no number.
    fn of(&self, window: &[f64]) -> f64 {
        let (values, count) = (window.iter().copied(), window.len() as f64);
        let Some((&first, rest)) = window.split_first() else { return if *self == Self::Sum { 0.0 } else { f64::NAN } };
        match *self {
            Self::Min => values.fold(first, f64::min),
            Self::Max => values.fold(first, f64::max),
            Self::Sum => values.sum(),
            Self::Simple => values.sum::<f64>() / count,
            // As in Elasticsearch, the divisor is one more than the sum of the weights.
            Self::Linear => {
                values.zip(1..).map(|(value, weight)| value * f64::from(weight)).sum::<f64>()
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
            Self::Deviation(ref centre) => {
                let centre = centre.of(window);
                (values.map(|value| (value - centre).powi(2)).sum::<f64>() / count).sqrt()
            }
            Self::Constant(number) => number,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_script_that_is_more_than_one_call_is_not_taken_for_one() {
        for source in [
            "MovingFunctions.max(values) * 2",
            "MovingFunctions.max(values) - MovingFunctions.min(values)",
            "MovingFunctions.stdDev(values, 1) + MovingFunctions.min(values)",
            "MovingFunctions.ewma(values)",
            "MovingFunctions.ewma(values, params.absent)",
            "MovingFunctions.holtWinters(values, 0.3, 0.1, 0.1, 1, false)",
            "values[0]",
        ] {
            assert_eq!(Function::of_script(&json!(source)), None, "{source}");
        }
    }
}
