//! What a date's text says, and the instant that it comes to.

use jiff::civil::{Date, ISOWeekDate, Time, Weekday};
use jiff::tz::{Offset, TimeZone};

use super::calendar::{Shift, instant};
use super::{NANOS_PER_MS, Precise, Round};

#[derive(Clone, Default)]
pub(super) struct Parts {
    pub(super) year: Option<i32>,
    pub(super) month: Option<i32>,
    pub(super) day: Option<i32>,
    pub(super) day_of_year: Option<i32>,
    /// The ISO week, which makes `year` the year of weeks.
    pub(super) week: Option<i32>,
    /// From 1 for Monday.
    pub(super) weekday: Option<i32>,
    pub(super) hour: Option<i32>,
    pub(super) afternoon: bool,
    pub(super) minute: Option<i32>,
    pub(super) second: Option<i32>,
    pub(super) nanosecond: Option<i32>,
    pub(super) zone: Option<Zone>,
}

#[derive(Clone)]
pub(super) enum Zone {
    /// Seconds east of UTC.
    Offset(i32),
    Named(TimeZone),
}

impl Parts {
    /// The instant, unless there is no such date.
    #[inline]
    pub(super) fn resolve(&self, default_zone: &TimeZone, round: Round) -> Option<Precise> {
        let (year, shift) = Shift::near_year(self.year.unwrap_or(1970).into());
        let local = self.date(year)?.to_datetime(self.time(round)?);
        let ms = shift.undo(match &self.zone {
            Some(Zone::Offset(seconds)) => Offset::from_seconds(*seconds).ok()?.to_timestamp(local).ok()?,
            Some(Zone::Named(zone)) => instant(local, zone)?,
            None => instant(local, default_zone)?,
        })?;
        Some(Precise { ms, nanos: self.nanosecond.map_or(round.nanos(), |nanos| nanos % NANOS_PER_MS) })
    }

    #[inline]
    fn date(&self, year: i16) -> Option<Date> {
        let or_first = |part: Option<i32>| i8::try_from(part.unwrap_or(1)).ok();
        if self.week.is_some() {
            let weekday = Weekday::from_monday_one_offset(or_first(self.weekday)?).ok()?;
            return Some(ISOWeekDate::new(year, or_first(self.week)?, weekday).ok()?.date());
        }
        let mut date = Date::new(year, or_first(self.month)?, or_first(self.day)?).ok()?;
        if let Some(day) = self.day_of_year {
            date = date.with().day_of_year(day.try_into().ok()?).build().ok()?;
        }
        let contradicts =
            |weekday| self.year.and(self.day).is_some() && weekday != i32::from(date.weekday().to_monday_one_offset());
        (!self.weekday.is_some_and(contradicts)).then_some(date)
    }

    #[inline]
    fn time(&self, round: Round) -> Option<Time> {
        let or_end = |part: Option<i32>, last: i32| part.unwrap_or(if round == Round::Up { last } else { 0 });
        let hour = self.hour.map(|hour| if self.afternoon && hour < 12 { hour + 12 } else { hour });
        let [hour, minute, second] =
            [(hour, 23), (self.minute, 59), (self.second, 59)].map(|(part, last)| or_end(part, last));
        let nanosecond = or_end(self.nanosecond.map(|nanos| nanos / NANOS_PER_MS), 999) * NANOS_PER_MS;
        Time::new(hour.try_into().ok()?, minute.try_into().ok()?, second.try_into().ok()?, nanosecond).ok()
    }
}
