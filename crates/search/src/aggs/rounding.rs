//! Cuts time into buckets that follow the clocks of a time zone.
//!
//! A bucket starts whenever the local clock shows a multiple of the interval. Where clocks go back, an hour that is
//! shown twice starts two buckets, but a midnight that is shown twice starts one day. Where they jump over the start
//! of a day or of a fixed interval, that bucket starts at the jump.
//!
//! Times are milliseconds since the epoch, no further from it than [`MAX_MS`].

use jiff::Timestamp;
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

/// Leaves room to add intervals and offsets without overflow.
pub(super) const MAX_MS: i64 = 1 << 62;

const DAY: i64 = 86_400_000;
/// The calendar repeats after 400 years, which lets it reach beyond the years that `jiff` covers.
const CYCLE_DAYS: i64 = 146_097;
const CYCLE_MONTHS: i64 = 4800;
const EPOCH: Date = date(1970, 1, 1);
/// The first Monday, in days since the epoch.
const MONDAY: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Interval {
    /// So many milliseconds, counted from the local epoch.
    Fixed(i64),
    /// A second, minute or hour of the clock, in milliseconds.
    Clock(i64),
    Day,
    Week,
    Months(i64),
}

impl Interval {
    pub(super) fn calendar(name: &str) -> Option<Self> {
        Some(match name {
            "second" | "1s" => Self::Clock(1000),
            "minute" | "1m" => Self::Clock(60_000),
            "hour" | "1h" => Self::Clock(3_600_000),
            "day" | "1d" => Self::Day,
            "week" | "1w" => Self::Week,
            "month" | "1M" => Self::Months(1),
            "quarter" | "1q" => Self::Months(3),
            "year" | "1y" => Self::Months(12),
            _ => return None,
        })
    }

    /// The least that a bucket lasts while clocks do not change.
    pub(super) fn shortest(self) -> i64 {
        match self {
            Self::Fixed(length) | Self::Clock(length) => length,
            Self::Day => DAY,
            Self::Week => 7 * DAY,
            Self::Months(months) => months * 28 * DAY,
        }
    }

    /// The multiples of the interval at or before the time on a clock, and after it.
    fn around(self, local: i64) -> (i64, i64) {
        if let Self::Months(months) = self {
            let first = month_of(local).div_euclid(months) * months;
            return (start_of_month(first), start_of_month(first + months));
        }
        let origin = if self == Self::Week { MONDAY * DAY } else { 0 };
        let start = local - (local - origin).rem_euclid(self.shortest());
        (start, start + self.shortest())
    }
}

/// In months since the epoch.
fn month_of(local: i64) -> i64 {
    let days = local.div_euclid(DAY);
    let day = EPOCH.saturating_add(jiff::SignedDuration::from_hours(days.rem_euclid(CYCLE_DAYS) * 24));
    days.div_euclid(CYCLE_DAYS) * CYCLE_MONTHS + i64::from(day.year() - EPOCH.year()) * 12 + i64::from(day.month() - 1)
}

fn start_of_month(month: i64) -> i64 {
    let in_cycle = month.rem_euclid(CYCLE_MONTHS);
    let first = date(EPOCH.year() + (in_cycle / 12) as i16, (in_cycle % 12) as i8 + 1, 1);
    (month.div_euclid(CYCLE_MONTHS) * CYCLE_DAYS + first.duration_since(EPOCH).as_hours() / 24) * DAY
}

/// How long one bucket is.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) interval: Interval,
    pub(super) length_ms: i64,
}

pub(super) struct Rounding {
    pub(super) interval: Interval,
    pub(super) zone: TimeZone,
}

impl Rounding {
    /// The start of the bucket that holds `time`.
    pub(super) fn floor(&self, mut time: i64) -> i64 {
        loop {
            let offset = self.offset(time);
            let multiple = self.interval.around(time + offset).0 - offset;
            let candidate = self.last_change(time).map_or(multiple, |change| change.max(multiple));
            if self.starts_bucket(candidate) {
                return candidate;
            }
            time = candidate - 1;
        }
    }

    /// The start of the bucket after the one that holds `time`.
    pub(super) fn next(&self, mut time: i64) -> i64 {
        loop {
            let offset = self.offset(time);
            let multiple = self.interval.around(time + offset).1 - offset;
            time = self.next_change(time).map_or(multiple, |change| change.min(multiple));
            if self.starts_bucket(time) {
                return time;
            }
        }
    }

    fn starts_bucket(&self, time: i64) -> bool {
        let local = time + self.offset(time);
        let multiple = self.interval.around(local).0;
        let clock_before = |change: i64| change + self.offset(change - 1);
        match self.interval {
            Interval::Clock(_) => multiple == local,
            Interval::Fixed(_) => multiple == local || multiple >= clock_before(time),
            _ if multiple == local => self.last_change(time).is_none_or(|change| local >= clock_before(change)),
            _ => multiple >= clock_before(time),
        }
    }

    fn offset(&self, time: i64) -> i64 {
        i64::from(self.zone.to_offset(second_of(time)).seconds()) * 1000
    }

    /// When the clocks last changed, at or before `time`.
    fn last_change(&self, time: i64) -> Option<i64> {
        let change = self.zone.preceding(second_of(time + 1000)).next()?;
        Some(change.timestamp().as_millisecond()).filter(|&change| change <= time)
    }

    fn next_change(&self, time: i64) -> Option<i64> {
        let change = self.zone.following(second_of(time)).next()?;
        Some(change.timestamp().as_millisecond()).filter(|&change| change > time)
    }
}

/// Clocks change on whole seconds, and not at all outside the years that `jiff` covers.
fn second_of(time: i64) -> Timestamp {
    Timestamp::from_second(time.div_euclid(1000)).unwrap_or(if time < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rounding(interval: Interval, zone: &str) -> Rounding {
        Rounding { interval, zone: TimeZone::get(zone).unwrap() }
    }

    #[track_caller]
    fn assert_bucket(interval: Interval, zone: &str, [start, time, end]: [&str; 3]) {
        let ms = |text: &str| text.parse::<Timestamp>().unwrap().as_millisecond();
        let rounding = rounding(interval, zone);
        assert_eq!((rounding.floor(ms(time)), rounding.next(ms(time))), (ms(start), ms(end)));
    }

    #[test]
    fn a_day_whose_midnight_is_skipped_starts_at_the_jump() {
        let times = ["2017-10-15T01:00-02:00", "2017-10-15T12:00-02:00", "2017-10-16T00:00-02:00"];
        assert_bucket(Interval::Day, "America/Sao_Paulo", times);
        assert_bucket(Interval::Fixed(DAY), "America/Sao_Paulo", times);
    }

    #[test]
    fn a_midnight_that_comes_twice_starts_one_day() {
        let times = ["2023-11-05T00:00-04:00", "2023-11-05T00:30-05:00", "2023-11-06T00:00-05:00"];
        assert_bucket(Interval::Day, "America/Havana", times);
    }

    #[test]
    fn an_hour_that_comes_twice_is_two_buckets() {
        let times = ["2024-10-27T02:00+02:00", "2024-10-27T02:59+02:00", "2024-10-27T02:00+01:00"];
        assert_bucket(Interval::Clock(3_600_000), "Europe/Berlin", times);
    }

    #[test]
    fn half_an_hour_that_is_left_of_a_jump_joins_the_hour_before() {
        let times = ["2023-10-01T01:00+10:30", "2023-10-01T02:45+11:00", "2023-10-01T03:00+11:00"];
        assert_bucket(Interval::Clock(3_600_000), "Australia/Lord_Howe", times);
    }

    #[test]
    fn weeks_and_quarters_round_down_before_the_epoch() {
        assert_bucket(Interval::Week, "UTC", ["1969-12-29T00:00Z", "1970-01-01T00:00Z", "1970-01-05T00:00Z"]);
        assert_bucket(Interval::Months(3), "UTC", ["1500-01-01T00:00Z", "1500-03-31T23:59Z", "1500-04-01T00:00Z"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn buckets_tile_time(
            zone in prop::sample::select(&[
                "UTC", "Europe/Berlin", "America/St_Johns", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia",
            ][..]),
            interval in prop_oneof![
                (1..3000i64).prop_map(|minutes| Interval::Fixed(minutes * 60_000)),
                prop::sample::select(&["1m", "1h", "1d", "1w", "1M", "1q", "1y"][..])
                    .prop_map(|name| Interval::calendar(name).unwrap()),
            ],
            near in prop_oneof![4 => -3_000_000_000_000..3_000_000_000_000i64, 1 => -MAX_MS + DAY..MAX_MS - DAY],
            shift in -7_200_000..7_200_000i64,
        ) {
            let rounding = rounding(interval, zone);
            let time = rounding.next_change(near).unwrap_or(near) + shift;
            let (start, end) = (rounding.floor(time), rounding.next(time));
            prop_assert!(start <= time && time < end);
            prop_assert_eq!((rounding.floor(start), rounding.floor(end - 1)), (start, start));
            prop_assert_eq!((rounding.next(start), rounding.floor(end)), (end, end));
        }
    }
}
