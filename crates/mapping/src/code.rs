//! Numbers as `u64`s that sort as the numbers do.
//!
//! Whole numbers, dates and booleans use the `i64` code, and real numbers the `f64` code. An unsigned long is its own
//! code. As in Lucene, -0.0 sorts just below 0.0.

use std::ops::RangeInclusive;

const SIGN: u64 = 1 << 63;

#[inline]
pub const fn from_i64(value: i64) -> u64 {
    value as u64 ^ SIGN
}

#[inline]
pub const fn to_i64(code: u64) -> i64 {
    (code ^ SIGN) as i64
}

#[inline]
pub const fn from_f64(value: f64) -> u64 {
    let bits = value.to_bits();
    if bits & SIGN == 0 { bits ^ SIGN } else { !bits }
}

#[inline]
pub const fn to_f64(code: u64) -> f64 {
    f64::from_bits(if code & SIGN == 0 { !code } else { code ^ SIGN })
}

/// The codes from `first` to `last`, either of which may lie beyond all codes.
pub fn span(first: i128, last: i128) -> RangeInclusive<u64> {
    match (u64::try_from(first.max(0)), u64::try_from(last.min(u64::MAX.into()))) {
        (Ok(first), Ok(last)) => first..=last,
        _ => RangeInclusive::new(1, 0),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn whole_codes_keep_value_and_order(a: i64, b: i64) {
            prop_assert_eq!(to_i64(from_i64(a)), a);
            prop_assert_eq!(from_i64(a).cmp(&from_i64(b)), a.cmp(&b));
        }

        #[test]
        fn float_codes_keep_value_and_order(a: f64, b: f64) {
            prop_assert_eq!(to_f64(from_f64(a)).to_bits(), a.to_bits());
            prop_assert_eq!(from_f64(a).cmp(&from_f64(b)), a.total_cmp(&b));
        }
    }
}
