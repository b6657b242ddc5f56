//! The static functions, such as `Math.abs`.

use crate::heap::Heap;
use crate::value::Value;
use crate::{Result, failed};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Function {
    Constant(f64),
    OfDouble(fn(f64) -> f64),
    OfDoubles(fn(f64, f64) -> f64),
    Round,
    ParseWhole,
    ParseDouble,
    Print,
}

impl Function {
    pub(crate) fn named(name: &str, arguments: usize) -> Option<Self> {
        Some(match (name, arguments) {
            ("Math.PI", 0) => Self::Constant(std::f64::consts::PI),
            ("Math.E", 0) => Self::Constant(std::f64::consts::E),
            ("Math.abs", 1) => Self::OfDouble(f64::abs),
            ("Math.ceil", 1) => Self::OfDouble(f64::ceil),
            ("Math.exp", 1) => Self::OfDouble(f64::exp),
            ("Math.floor", 1) => Self::OfDouble(f64::floor),
            ("Math.log", 1) => Self::OfDouble(f64::ln),
            ("Math.log10", 1) => Self::OfDouble(f64::log10),
            ("Math.sqrt", 1) => Self::OfDouble(f64::sqrt),
            ("Math.max", 2) => Self::OfDoubles(|a, b| if a.is_nan() || a > b { a } else { b }),
            ("Math.min", 2) => Self::OfDoubles(|a, b| if a.is_nan() || a < b { a } else { b }),
            ("Math.pow", 2) => Self::OfDoubles(f64::powf),
            ("Math.round", 1) => Self::Round,
            ("Integer.parseInt" | "Long.parseLong", 1) => Self::ParseWhole,
            ("Double.parseDouble" | "Float.parseFloat", 1) => Self::ParseDouble,
            ("String.valueOf", 1) => Self::Print,
            _ => return None,
        })
    }

    pub(crate) fn call<'a>(self, heap: &mut Heap, arguments: &[Value<'a>]) -> Result<Value<'a>> {
        let not_a_number = || failed("a string is not a number");
        match self {
            Self::Constant(number) => Ok(Value::Double(number)),
            Self::OfDouble(function) => Ok(Value::Double(function(arguments[0].double()?))),
            Self::OfDoubles(function) => Ok(Value::Double(function(arguments[0].double()?, arguments[1].double()?))),
            Self::Round => Ok(Value::Whole((arguments[0].double()? + 0.5).floor() as i64)),
            Self::ParseWhole => arguments[0].str()?.parse().map(Value::Whole).or_else(|_| not_a_number()),
            Self::ParseDouble => arguments[0].str()?.trim().parse().map(Value::Double).or_else(|_| not_a_number()),
            Self::Print => heap.printed(&arguments[0]),
        }
    }
}
