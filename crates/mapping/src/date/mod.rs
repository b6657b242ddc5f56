//! Dates, as milliseconds or nanoseconds since the epoch: their formats, date math and time zones.

mod calendar;
mod iso;
mod math;
mod named;
mod parts;
mod pattern;
#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock};

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

pub use self::calendar::time_zone;
use self::parts::Parts;
use self::pattern::Pattern;
use crate::error::{Error, preview};
use crate::number::Decimal;

pub(crate) const DEFAULT_PATTERN: &str = "strict_date_optional_time||epoch_millis";
pub(crate) const NANOS_PATTERN: &str = "strict_date_optional_time_nanos||epoch_millis";

pub const NANOS_PER_MS: i32 = 1_000_000;

const MAX_PATTERN_BYTES: usize = 1024;

/// Which end of the period that a partial or rounded date names is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    Down,
    Up,
}

impl Round {
    /// The nanoseconds within a millisecond at this end of it.
    fn nanos(self) -> i32 {
        if self == Self::Up { NANOS_PER_MS - 1 } else { 0 }
    }
}

/// Milliseconds since the epoch, and the nanoseconds after the last of them.
#[derive(Clone, Copy)]
struct Precise {
    ms: i64,
    nanos: i32,
}

impl Precise {
    fn from_nanos(nanos: i128) -> Option<Self> {
        let unit = NANOS_PER_MS.into();
        Some(Self { ms: nanos.div_euclid(unit).try_into().ok()?, nanos: nanos.rem_euclid(unit) as i32 })
    }

    fn to_nanos(self) -> i128 {
        i128::from(self.ms) * i128::from(NANOS_PER_MS) + i128::from(self.nanos)
    }
}

/// One or more named formats or Java patterns, with `||` between them. Each is tried on reading; the first prints.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DateFormat {
    pattern: Arc<str>,
    formats: Arc<[Format]>,
}

#[derive(Debug)]
enum Format {
    /// A count since the epoch, in units of ten to this power milliseconds.
    Epoch(i64),
    /// ISO 8601, in which all after the year is optional.
    Iso {
        strict: bool,
        printer: Pattern,
    },
    Pattern {
        reader: Pattern,
        printer: Pattern,
    },
}

impl DateFormat {
    pub fn parse(pattern: &str) -> Result<Self, Error> {
        let invalid = |problem: String| Error::Value(format!("invalid date format [{}]: {problem}", preview(pattern)));
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(invalid(format!("it is longer than {MAX_PATTERN_BYTES} bytes")));
        }
        // A leading 8 once chose Java 8's patterns over Joda's.
        let formats = pattern.strip_prefix('8').unwrap_or(pattern).split("||").map(str::trim).map(named::format);
        Ok(Self { pattern: pattern.into(), formats: formats.collect::<Result<_, _>>().map_err(invalid)? })
    }

    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// Reads a document's date, which is in UTC unless it says otherwise.
    #[inline]
    pub fn read(&self, text: &str) -> Result<i64, Error> {
        Ok(self.read_in(text, &TimeZone::UTC, Round::Down)?.ms)
    }

    /// The same in nanoseconds, which reach from 1970 to 2262.
    pub fn read_nanos(&self, text: &str) -> Result<i64, Error> {
        let nanos = i64::try_from(self.read_in(text, &TimeZone::UTC, Round::Down)?.to_nanos());
        nanos.ok().filter(|nanos| *nanos >= 0).ok_or_else(|| {
            Error::Value(format!("date [{}] is outside the range of nanoseconds, 1970 to 2262", preview(text)))
        })
    }

    /// Reads a log line's date as nanoseconds. It is in `zone` and in `year` unless it says otherwise.
    pub fn read_in_year(&self, text: &str, zone: &TimeZone, year: i32) -> Option<i128> {
        let resolve = |parts: Parts| Parts { year: parts.year.or(Some(year)), ..parts }.resolve(zone, Round::Down);
        let read = |format: &Format| match format {
            Format::Epoch(scale) => read_epoch(text, *scale, Round::Down),
            Format::Iso { strict, .. } => resolve(iso::read(text, *strict)?),
            Format::Pattern { reader, .. } => resolve(reader.read(text)?),
        };
        self.formats.iter().find_map(read).map(Precise::to_nanos)
    }

    /// Reads a query's date, which may be date math such as `now-1d/d`, and is in `zone` unless it says otherwise.
    ///
    /// Rounding up takes the last millisecond of a rounded period, and fills in a missing time of day with
    /// 23:59:59.999. A missing month or day is always the first.
    pub fn evaluate(&self, text: &str, now_ms: i64, zone: &TimeZone, round: Round) -> Result<i64, Error> {
        Ok(self.evaluate_precisely(text, now_ms, zone, round)?.ms)
    }

    /// The same in nanoseconds, for any year.
    pub fn evaluate_nanos(&self, text: &str, now_ms: i64, zone: &TimeZone, round: Round) -> Result<i128, Error> {
        Ok(self.evaluate_precisely(text, now_ms, zone, round)?.to_nanos())
    }

    fn evaluate_precisely(&self, text: &str, now_ms: i64, zone: &TimeZone, round: Round) -> Result<Precise, Error> {
        let (anchor, steps) = match (text.strip_prefix("now"), text.split_once("||")) {
            (Some(steps), _) => (Precise { ms: now_ms, nanos: 0 }, steps),
            (None, Some((date, steps))) => (self.read_in(date, zone, Round::Down)?, steps),
            (None, None) => return self.read_in(text, zone, round),
        };
        let ms = math::apply(anchor.ms, steps, zone, round)
            .map_err(|problem| Error::Value(format!("failed to parse date math [{}]: {problem}", preview(text))))?;
        Ok(Precise { ms, nanos: if steps.contains('/') { round.nanos() } else { anchor.nanos } })
    }

    pub fn print(&self, ms: i64, zone: &TimeZone) -> String {
        self.print_precisely(Precise { ms, nanos: 0 }, zone)
    }

    pub fn print_nanos(&self, nanos: i64, zone: &TimeZone) -> String {
        self.print_precisely(Precise::from_nanos(nanos.into()).expect("there are fewer milliseconds"), zone)
    }

    fn print_precisely(&self, time: Precise, zone: &TimeZone) -> String {
        match &self.formats[0] {
            Format::Epoch(scale) => print_epoch(time, *scale),
            Format::Iso { printer, .. } | Format::Pattern { printer, .. } => printer.print(time, zone),
        }
    }

    fn read_in(&self, text: &str, zone: &TimeZone, round: Round) -> Result<Precise, Error> {
        let read = |format: &Format| match format {
            Format::Epoch(scale) => read_epoch(text, *scale, round),
            Format::Iso { strict, .. } => iso::read(text, *strict)?.resolve(zone, round),
            Format::Pattern { reader, .. } => reader.read(text)?.resolve(zone, round),
        };
        self.formats.iter().find_map(read).ok_or_else(|| {
            Error::Value(format!("failed to parse date field [{}] with format [{}]", preview(text), self.pattern))
        })
    }
}

fn read_epoch(text: &str, scale: i64, round: Round) -> Option<Precise> {
    if !text.strip_prefix('-').unwrap_or(text).starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    if scale == 0
        && let Ok(ms) = text.parse()
    {
        return Some(Precise { ms, nanos: round.nanos() });
    }
    let number = Decimal::parse_scaled(text, scale + 6).filter(|_| !text.contains(['e', 'E']))?;
    let floor = if number.negative { -number.whole - i128::from(number.fraction) } else { number.whole };
    let rest_of_unit = if round == Round::Up && !text.contains('.') { nanos_in(scale) - 1 } else { 0 };
    Precise::from_nanos(floor.checked_add(rest_of_unit)?)
}

fn print_epoch(time: Precise, scale: i64) -> String {
    let (sign, nanos, unit) = (if time.ms < 0 { "-" } else { "" }, time.to_nanos().abs(), nanos_in(scale));
    let count = format!("{sign}{}.{:0digits$}", nanos / unit, nanos % unit, digits = unit.ilog10() as usize);
    count.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// The length of the unit of a [`Format::Epoch`].
fn nanos_in(scale: i64) -> i128 {
    10_i128.pow((scale + 6) as u32)
}

impl Default for DateFormat {
    fn default() -> Self {
        static DEFAULT: LazyLock<DateFormat> =
            LazyLock::new(|| DateFormat::parse(DEFAULT_PATTERN).expect("the default pattern is valid"));
        DEFAULT.clone()
    }
}

impl PartialEq for DateFormat {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern
    }
}

impl TryFrom<String> for DateFormat {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self, Error> {
        Self::parse(&pattern)
    }
}

impl From<DateFormat> for String {
    fn from(format: DateFormat) -> Self {
        format.pattern.to_string()
    }
}
