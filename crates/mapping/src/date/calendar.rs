//! Between instants and the calendar, for any year.
//!
//! A date is any `i64` of milliseconds, and jiff's years end at 9999. The Gregorian calendar repeats every 400 years,
//! weekdays included, so a far date is moved near by whole cycles, and back afterwards.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use super::iso::Cursor;
use crate::error::{Error, preview};

const CYCLE_YEARS: i64 = 400;
const CYCLE_MS: i64 = 146_097 * 86_400_000;
/// Dates within this many cycles of the epoch stay where they are.
const NEAR_CYCLES: i64 = 10;

/// How far a date was moved.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    cycles: i64,
}

impl Shift {
    fn from_cycles(cycles: i64) -> Self {
        Self { cycles: cycles - cycles.clamp(-NEAR_CYCLES, NEAR_CYCLES) }
    }

    pub(super) fn near_instant(ms: i64) -> (Timestamp, Self) {
        let shift = Self::from_cycles(ms / CYCLE_MS);
        (Timestamp::from_millisecond(ms - shift.cycles * CYCLE_MS).expect("a near date is in range"), shift)
    }

    #[inline]
    pub(super) fn near_year(year: i64) -> (i16, Self) {
        let shift = Self::from_cycles((year - 1970) / CYCLE_YEARS);
        ((year - shift.years()) as i16, shift)
    }

    pub(super) fn years(self) -> i64 {
        self.cycles * CYCLE_YEARS
    }

    /// The milliseconds of the date that was moved to `near`, unless they overflow.
    #[inline]
    pub(super) fn undo(self, near: Timestamp) -> Option<i64> {
        self.cycles.checked_mul(CYCLE_MS)?.checked_add(near.as_millisecond())
    }
}

/// The instant of a local time: the earlier one if it happens twice, and as much later as the gap if it is skipped.
#[inline]
pub(super) fn instant(local: DateTime, zone: &TimeZone) -> Option<Timestamp> {
    zone.to_timestamp(local).ok()
}

/// The time zone with an IANA name, or with an offset such as `+01:00`, `-0530` or `UTC+2`.
pub fn time_zone(name: &str) -> Result<TimeZone, Error> {
    let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    let fixed = match offset.as_bytes() {
        [] if !name.is_empty() => Some(0),
        [sign @ (b'+' | b'-'), hour @ b'0'..=b'9'] => {
            Some(i32::from(hour - b'0') * if *sign == b'-' { -3600 } else { 3600 })
        }
        _ => Cursor::whole(offset, Cursor::offset),
    };
    match fixed {
        Some(0) => Some(TimeZone::UTC),
        Some(seconds) => Offset::from_seconds(seconds).ok().map(TimeZone::fixed),
        None => TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()),
    }
    .ok_or_else(|| Error::Value(format!("unknown time zone [{}]", preview(name))))
}
