//! Quantities as the API writes them.

use std::time::{Duration, SystemTime};

use crate::{Failure, Kind};

const TIME_UNITS: [(&str, u128); 7] = [
    ("d", 86_400_000_000_000),
    ("h", 3_600_000_000_000),
    ("m", 60_000_000_000),
    ("s", 1_000_000_000),
    ("ms", 1_000_000),
    ("micros", 1_000),
    ("nanos", 1),
];

/// Reads a time such as `30s`, for the setting or parameter called `name`. `-1`, for "never", gives `None`.
pub fn parse_time(name: &str, text: &str) -> Result<Option<Duration>, Failure> {
    let lowercase = text.trim().to_ascii_lowercase();
    match lowercase.as_str() {
        "-1" => return Ok(None),
        "0" => return Ok(Some(Duration::ZERO)),
        _ => {}
    }
    let (count, unit) = lowercase.split_at(lowercase.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
    let unit = TIME_UNITS.iter().find(|(suffix, _)| *suffix == unit.trim_start());
    let nanos = unit
        .zip(count.parse::<u64>().ok())
        .and_then(|((_, nanos), count)| u64::try_from(nanos * u128::from(count)).ok());
    nanos.map(|nanos| Some(Duration::from_nanos(nanos))).ok_or_else(|| {
        Kind::IllegalArgument.because(format_args!(
            "failed to parse [{name}] with value [{text}] as a time: expected a whole number and one of the units \
             d, h, m, s, ms, micros or nanos"
        ))
    })
}

/// Writes a time in the largest unit that divides it.
pub fn format_time(time: Duration) -> String {
    let nanos = time.as_nanos();
    let (suffix, unit) = TIME_UNITS.into_iter().find(|(_, unit)| nanos.is_multiple_of(*unit)).unwrap_or(("nanos", 1));
    format!("{}{suffix}", nanos / unit)
}

/// Reads a size such as `1.5gb`, for the setting or parameter called `name`.
pub fn parse_bytes(name: &str, text: &str) -> Result<u64, Failure> {
    let lowercase = text.trim().to_ascii_lowercase();
    let (count, unit) = lowercase.split_at(lowercase.find(char::is_alphabetic).unwrap_or(lowercase.len()));
    let power = ["b", "kb", "mb", "gb", "tb", "pb"].iter().position(|full| *full == unit || full[..1] == *unit);
    match (count.trim_end().parse::<f64>(), power) {
        (Ok(count), Some(power)) if count >= 0.0 => Ok((count * 1024f64.powi(power as i32)) as u64),
        _ if lowercase == "0" => Ok(0),
        _ => Err(Kind::IllegalArgument.because(format_args!(
            "failed to parse [{name}] with value [{text}] as a size: expected a number and one of the units b, kb, mb, \
             gb, tb or pb"
        ))),
    }
}

/// Milliseconds since the Unix epoch.
pub fn epoch_ms(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_needs_a_unit_unless_it_is_zero() {
        for (text, bytes) in [("0", 0), ("10b", 10), ("1.5KB", 1536), ("2m", 2 << 20)] {
            assert_eq!(parse_bytes("s", text), Ok(bytes));
        }
        for bad in ["5", "-1mb", "mb", "1e3b", "4 bananas", ""] {
            assert!(parse_bytes("s", bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_time_needs_a_whole_number_and_a_unit() {
        assert_eq!(parse_time("t", "90s"), Ok(Some(Duration::from_secs(90))));
        assert_eq!(parse_time("t", "-1"), Ok(None));
        for bad in ["60", "1.5s", "s", "-2s", "1w", "", "99999999999d"] {
            assert!(parse_time("t", bad).is_err(), "{bad}");
        }
        assert_eq!(format_time(Duration::from_secs(600)), "10m");
    }
}
