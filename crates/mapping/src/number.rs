//! The number types: which texts they take, and which codes a term or a range stands for.

use std::ops::{Bound, RangeInclusive};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::code;
use crate::error::{Error, preview};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum NumberType {
    Long,
    Integer,
    Short,
    Byte,
    UnsignedLong,
    Double,
    Float,
    HalfFloat,
    /// A double, rounded to a multiple of one over this factor.
    ScaledFloat(f64),
}

impl NumberType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Long => "long",
            Self::Integer => "integer",
            Self::Short => "short",
            Self::Byte => "byte",
            Self::UnsignedLong => "unsigned_long",
            Self::Double => "double",
            Self::Float => "float",
            Self::HalfFloat => "half_float",
            Self::ScaledFloat(_) => "scaled_float",
        }
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Long | Self::Integer | Self::Short | Self::Byte | Self::UnsignedLong)
    }

    /// The [`code`] of zero in a whole type. That of any other value is as far from it as the value is from zero.
    #[inline]
    fn zero(self) -> i128 {
        if self == Self::UnsignedLong { 0 } else { code::from_i64(0).into() }
    }

    #[inline]
    pub fn to_f64(self, code: u64) -> f64 {
        if self.is_whole() { (i128::from(code) - self.zero()) as f64 } else { code::to_f64(code) }
    }

    /// The value, with no more digits than the type has.
    pub fn to_json(self, code: u64) -> Value {
        match self {
            Self::UnsignedLong => code.into(),
            _ if self.is_whole() => code::to_i64(code).into(),
            Self::Float | Self::HalfFloat => (code::to_f64(code) as f32).to_string().parse::<f64>().ok().into(),
            _ => code::to_f64(code).into(),
        }
    }

    /// The code of a document's value. With `coerce`, a whole type cuts a fraction off; without, it refuses it.
    #[inline]
    pub(crate) fn code(self, text: &str, coerce: bool) -> Result<u64, Error> {
        if !self.is_whole() {
            return self.finite(self.round(self.read_float(text)?), text).map(code::from_f64);
        }
        let number = self.read_whole(text)?;
        if number.rest != 0 && !coerce {
            return Err(Error::Value(format!("value [{}] has a decimal part", preview(text))));
        }
        Ok(number.code)
    }

    /// The code of the values that equal `text`, if any can.
    pub fn exactly(self, text: &str) -> Result<Option<u64>, Error> {
        if self.is_whole() && Decimal::parse(text).is_some_and(|number| number.fraction) {
            return Ok(None);
        }
        self.code(text, false).map(Some)
    }

    /// The codes of the values between two bounds. The range may be empty.
    pub fn between(self, lower: Bound<&str>, upper: Bound<&str>) -> Result<RangeInclusive<u64>, Error> {
        let first = self.innermost(lower, 1)?.unwrap_or(0);
        let last = self.innermost(upper, -1)?.unwrap_or(u64::MAX.into());
        Ok(code::span(first, last))
    }

    /// The first code within `bound`, when going from it in the direction of `step`.
    fn innermost(self, bound: Bound<&str>, step: i8) -> Result<Option<i128>, Error> {
        let (Bound::Included(text) | Bound::Excluded(text)) = bound else { return Ok(None) };
        let excluded = matches!(bound, Bound::Excluded(_));
        let (code, outside) = if self.is_whole() {
            let number = self.read_whole(text)?;
            (number.code, number.rest == step || number.rest == 0 && excluded)
        } else if let Self::ScaledFloat(_) = self {
            (code::from_f64(self.round(self.read_float(text)?)), excluded)
        } else {
            (code::from_f64(self.read_float(text)?), excluded)
        };
        Ok(Some(i128::from(code) + if outside { step.into() } else { 0 }))
    }

    #[inline]
    fn read_whole(self, text: &str) -> Result<Truncated, Error> {
        let (whole, rest) = match text.parse::<i64>() {
            Ok(whole) => (whole.into(), 0),
            Err(_) => {
                let number = Decimal::parse(text).ok_or_else(|| not_a_number(text))?;
                let sign = if number.negative { -1 } else { 1 };
                (number.whole * i128::from(sign), if number.fraction { sign } else { 0 })
            }
        };
        let range = match self {
            Self::Byte => i8::MIN.into()..=i8::MAX.into(),
            Self::Short => i16::MIN.into()..=i16::MAX.into(),
            Self::Integer => i32::MIN.into()..=i32::MAX.into(),
            Self::UnsignedLong => 0..=u64::MAX.into(),
            _ => i128::from(i64::MIN)..=i64::MAX.into(),
        };
        if !range.contains(&whole) {
            return Err(self.out_of_range(text));
        }
        Ok(Truncated { code: (whole + self.zero()) as u64, rest })
    }

    fn read_float(self, text: &str) -> Result<f64, Error> {
        let value = match self {
            Self::Float | Self::HalfFloat => text.trim_ascii().parse::<f32>().map(f64::from),
            _ => text.trim_ascii().parse(),
        };
        self.finite(value.map_err(|_| not_a_number(text))?, text)
    }

    /// The nearest value that the type holds, which is infinite past its range.
    fn round(self, value: f64) -> f64 {
        match self {
            Self::HalfFloat => {
                let exponent = ((value.to_bits() >> 52) & 0x7ff) as i32 - 1023;
                let step = 2_f64.powi(exponent.max(-14) - 10);
                let rounded = (value / step).round_ties_even() * step;
                if rounded.abs() > 65_504.0 { f64::INFINITY } else { rounded }
            }
            Self::ScaledFloat(factor) => (value * factor + 0.5).floor() / factor,
            _ => value,
        }
    }

    fn finite(self, value: f64, text: &str) -> Result<f64, Error> {
        if value.is_finite() { Ok(value) } else { Err(self.out_of_range(text)) }
    }

    fn out_of_range(self, text: &str) -> Error {
        Error::Value(format!("value [{}] is out of range for type [{}]", preview(text), self.name()))
    }
}

fn not_a_number(text: &str) -> Error {
    Error::Value(format!("[{}] is not a number", preview(text)))
}

/// A number cut towards zero.
struct Truncated {
    code: u64,
    /// The sign of what was cut off.
    rest: i8,
}

/// A decimal number, read without going through a float, which would lose the last digits of a long.
pub(crate) struct Decimal {
    pub(crate) negative: bool,
    /// The magnitude before the point. It saturates.
    pub(crate) whole: i128,
    /// Whether any digit after the point is not zero.
    pub(crate) fraction: bool,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        Self::parse_scaled(text.trim_ascii(), 0)
    }

    /// Reads the number times ten to the power of `scale`.
    pub(crate) fn parse_scaled(text: &str, scale: i64) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (before, after) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if before.is_empty() && after.is_empty() {
            return None;
        }
        let mut places = before.len() as i64 + i64::from(exponent.parse::<i32>().ok()?) + scale;
        let mut number = Self { negative: text.starts_with('-'), whole: 0, fraction: false };
        for byte in before.bytes().chain(after.bytes()) {
            let digit = char::from(byte).to_digit(10)?;
            if places > 0 {
                number.whole = number.whole.saturating_mul(10).saturating_add(digit.into());
                places -= 1;
            } else {
                number.fraction |= digit != 0;
            }
        }
        number.whole = number.whole.saturating_mul(10_i128.pow(places.clamp(0, 38) as u32));
        Some(number)
    }
}

#[cfg(test)]
mod tests {
    use std::ops::RangeBounds;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::NumberType::*;
    use super::*;

    #[test]
    fn whole_types_cut_towards_zero_and_keep_every_digit() {
        for (text, value) in [
            ("-2.9", -2),
            ("1.5e3", 1500),
            ("12e-1", 1),
            ("0e999999", 0),
            ("9223372036854775806.5", i64::MAX - 1),
            ("-9223372036854775808", i64::MIN),
        ] {
            assert_eq!(Long.code(text, true).map(code::to_i64), Ok(value), "{text}");
        }
        assert!(Long.code("1.5", false).is_err());
        assert_eq!(Long.exactly("1.5"), Ok(None));
        assert_eq!(Long.exactly("1.0"), Ok(Some(code::from_i64(1))));
    }

    #[test]
    fn what_a_type_cannot_hold_is_refused() {
        for (number, text) in [
            (Long, "9223372036854775808"),
            (Long, "1e999999999"),
            (Long, "12 jars"),
            (Long, "."),
            (Integer, "2147483648"),
            (Short, "-32769"),
            (Byte, "128"),
            (Float, "1e39"),
            (Double, "NaN"),
            (HalfFloat, "65520"),
        ] {
            assert!(number.code(text, true).is_err(), "{text}");
        }
    }

    #[test]
    fn floats_are_rounded_to_their_type() {
        for (number, text, value) in [
            (Float, "16777217", 16_777_216.0),
            (HalfFloat, "0.1", 0.099_975_585_937_5),
            (HalfFloat, "2049", 2048.0),
            (HalfFloat, "65519", 65_504.0),
            (HalfFloat, "1e-9", 0.0),
            (ScaledFloat(100.0), "4.567", 4.57),
        ] {
            assert_eq!(number.code(text, true).map(code::to_f64), Ok(value), "{text}");
        }
        assert_eq!(Float.to_json(Float.code("4.57", true).unwrap()), 4.57);
    }

    #[test]
    fn nothing_lies_beyond_the_extremes() {
        assert!(Long.between(Bound::Excluded("9223372036854775807"), Bound::Unbounded).unwrap().is_empty());
        assert!(Long.between(Bound::Unbounded, Bound::Excluded("-9223372036854775808")).unwrap().is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_range_holds_the_values_between_its_bounds(lower: Bound<i8>, upper: Bound<i8>, value in -33..33_i8) {
            let bounds = (lower.map(|n| f64::from(n) / 4.0), upper.map(|n| f64::from(n) / 4.0));
            let texts = (bounds.0.map(|n| n.to_string()), bounds.1.map(|n| n.to_string()));
            for number in [Long, Byte, Double, Float, HalfFloat, ScaledFloat(10.0)] {
                let codes = number.between(texts.0.as_ref().map(|t| &**t), texts.1.as_ref().map(|t| &**t)).unwrap();
                let code = number.code(&value.to_string(), true).unwrap();
                prop_assert_eq!(codes.contains(&code), bounds.contains(&f64::from(value)));
            }
        }
    }
}
