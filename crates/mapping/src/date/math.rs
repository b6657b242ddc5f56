//! Date math: steps such as `+1d`, `-2M` and `/w`, taken from left to right on the calendar of a time zone.

use jiff::civil::{DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Span, Timestamp};

use super::Round;
use super::calendar::{Shift, instant};

const MAX_BYTES: usize = 256;

#[derive(Clone, Copy)]
enum Unit {
    Year,
    Month,
    Week,
    Day,
    /// An hour, a minute or a second, in milliseconds.
    Fixed(i64),
}

pub(super) fn apply(mut ms: i64, mut steps: &str, zone: &TimeZone, round: Round) -> Result<i64, String> {
    if steps.len() > MAX_BYTES {
        return Err(format!("it is longer than {MAX_BYTES} bytes"));
    }
    while let Some(operator) = steps.chars().next() {
        let operand = &steps[operator.len_utf8()..];
        let (digits, rest) = operand.split_at(operand.bytes().take_while(u8::is_ascii_digit).count());
        let count: i32 = if digits.is_empty() { 1 } else { digits.parse().map_err(|_| "a number is too large")? };
        let mut rest = rest.chars();
        let unit = Unit::parse(rest.next().ok_or("it ends without a unit")?)?;
        steps = rest.as_str();
        ms = match (operator, round) {
            ('+', _) => unit.add(ms, count.into(), zone),
            ('-', _) => unit.add(ms, -i64::from(count), zone),
            ('/', _) if count != 1 => return Err("only a single unit can be rounded to".to_owned()),
            ('/', Round::Down) => unit.start(ms, zone),
            ('/', Round::Up) => unit.end(ms, zone),
            _ => return Err(format!("[{operator}] is not an operator")),
        }
        .ok_or("the date is out of range")?;
    }
    Ok(ms)
}

impl Unit {
    fn parse(letter: char) -> Result<Self, String> {
        Ok(match letter {
            'y' => Self::Year,
            'M' => Self::Month,
            'w' => Self::Week,
            'd' => Self::Day,
            'h' | 'H' => Self::Fixed(3_600_000),
            'm' => Self::Fixed(60_000),
            's' => Self::Fixed(1000),
            _ => return Err(format!("[{letter}] is not a unit")),
        })
    }

    fn add(self, ms: i64, count: i64, zone: &TimeZone) -> Option<i64> {
        let span = match self {
            Self::Year => Span::new().try_years(count),
            Self::Month => Span::new().try_months(count),
            Self::Week => Span::new().try_weeks(count),
            Self::Day => Span::new().try_days(count),
            Self::Fixed(unit) => return ms.checked_add(count * unit),
        };
        adjust(ms, zone, |local| local.checked_add(span.ok()?).ok())
    }

    fn start(self, ms: i64, zone: &TimeZone) -> Option<i64> {
        adjust(ms, zone, |local| {
            let (date, time) = (local.date(), local.time());
            let day = match self {
                Self::Year => date.first_of_year(),
                Self::Month => date.first_of_month(),
                Self::Week => date.checked_sub(Span::new().days(date.weekday().to_monday_zero_offset())).ok()?,
                Self::Day => date,
                Self::Fixed(unit) => {
                    let minute = if unit <= 60_000 { time.minute() } else { 0 };
                    let second = if unit <= 1000 { time.second() } else { 0 };
                    return Some(date.at(time.hour(), minute, second, 0));
                }
            };
            Some(day.to_datetime(Time::midnight()))
        })
    }

    fn end(self, ms: i64, zone: &TimeZone) -> Option<i64> {
        let next = self.add(self.start(ms, zone)?, 1, zone)?;
        // A day that begins late, because its midnight is skipped, still ends at midnight.
        let next = if matches!(self, Self::Fixed(_)) { next } else { self.start(next, zone)? };
        next.checked_sub(1)
    }
}

/// Changes an instant's local time. If the new one happens twice, the instant keeps its offset.
fn adjust(ms: i64, zone: &TimeZone, change: impl FnOnce(DateTime) -> Option<DateTime>) -> Option<i64> {
    let (near, shift): (Timestamp, _) = Shift::near_instant(ms);
    let offset = zone.to_offset(near);
    let local = change(offset.to_datetime(near))?;
    shift.undo(match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Fold { after, .. } if after == offset => offset.to_timestamp(local).ok()?,
        _ => instant(local, zone)?,
    })
}
