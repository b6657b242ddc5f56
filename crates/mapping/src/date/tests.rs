use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn iso(ms: i64) -> String {
    DateFormat::default().print(ms, &TimeZone::UTC)
}

fn read(pattern: &str, text: &str) -> Option<String> {
    DateFormat::parse(pattern).unwrap().read(text).ok().map(iso)
}

#[test]
fn formats_read_their_dates() {
    for (pattern, text, expected) in [
        (DEFAULT_PATTERN, "2018", "2018-01-01T00:00:00.000Z"),
        (DEFAULT_PATTERN, "2019-05-06T07", "2019-05-06T07:00:00.000Z"),
        (DEFAULT_PATTERN, "2020-05-06T07:08:09,5+05:30", "2020-05-06T01:38:09.500Z"),
        (DEFAULT_PATTERN, "2021-05-06T07:08:09.123987-0100", "2021-05-06T08:08:09.123Z"),
        (DEFAULT_PATTERN, "2021-07-01T02:00Europe/Oslo", "2021-07-01T00:00:00.000Z"),
        (DEFAULT_PATTERN, "9999-12-31T23:59:59.999Z", "9999-12-31T23:59:59.999Z"),
        (DEFAULT_PATTERN, "1969-12-31T23:59:59.9999Z", "1969-12-31T23:59:59.999Z"),
        (DEFAULT_PATTERN, "1650000000000000", "+54256-06-02T05:20:00.000Z"),
        (DEFAULT_PATTERN, "+12021-01-01", "+12021-01-01T00:00:00.000Z"),
        (DEFAULT_PATTERN, "-86400000", "1969-12-31T00:00:00.000Z"),
        ("strict_date", "-0001-01-01", "-0001-01-01T00:00:00.000Z"),
        ("date", "2021-2", "2021-02-01T00:00:00.000Z"),
        ("strict_date_time", "2021-02-03T04:05:06UTC", "2021-02-03T04:05:06.000Z"),
        ("date_optional_time", "2021-2-3T4:5", "2021-02-03T04:05:00.000Z"),
        ("epoch_second", "-1.25", "1969-12-31T23:59:58.750Z"),
        ("basic_date_time", "20210203T040506.7Z", "2021-02-03T04:05:06.700Z"),
        ("week_date", "2020-W53-5", "2021-01-01T00:00:00.000Z"),
        ("ordinal_date", "2020-366", "2020-12-31T00:00:00.000Z"),
        ("dd/MMM/yyyy:HH:mm:ss Z", "03/Feb/2021:04:05:06 +0100", "2021-02-03T03:05:06.000Z"),
        ("EEE, d MMMM yy h:mm a", "Wed, 3 February 21 12:05 AM", "2021-02-03T00:05:00.000Z"),
        ("yyyy-MM-dd[ HH 'o''clock']||yyyyMMdd", "2021-02-03 04 o'clock", "2021-02-03T04:00:00.000Z"),
        ("yyyy-MM-dd[ HH 'o''clock']||yMMdd", "20210203", "2021-02-03T00:00:00.000Z"),
    ] {
        assert_eq!(read(pattern, text).as_deref(), Some(expected), "{pattern}");
    }
}

#[test]
fn impossible_dates_and_patterns_are_refused() {
    for text in [
        "",
        "2021-02-29",
        "2021-2-3",
        "2021-02-03 04:05",
        "2021-02-03T24:00",
        "2021-02-03T04:05+19:00",
        "1e3",
        "+5",
        ".5",
    ] {
        assert_eq!(read(DEFAULT_PATTERN, text), None, "{text}");
    }
    assert_eq!(read("EEE yyyy-MM-dd", "Thu 2021-02-03"), None);
    for pattern in ["", "no_such_format", "yyyy||", "yyyy 'at", "yyyy]", &"[".repeat(100)] {
        assert!(DateFormat::parse(pattern).is_err(), "{pattern}");
    }
}

#[test]
fn date_math_follows_the_calendar_of_its_zone() {
    let now = DateFormat::default().read("2024-03-31T12:00:00Z").unwrap();
    for (text, zone, round, expected) in [
        ("now-1M/d", "UTC", Round::Down, "2024-02-29T00:00:00.000Z"),
        ("now/w", "UTC", Round::Up, "2024-03-31T23:59:59.999Z"),
        ("now-1d", "Europe/Oslo", Round::Down, "2024-03-30T13:00:00.000Z"),
        ("now-24h", "Europe/Oslo", Round::Down, "2024-03-30T12:00:00.000Z"),
        ("now/h", "+05:30", Round::Down, "2024-03-31T11:30:00.000Z"),
        ("2024-10-27T01:30Z||/h", "Europe/Oslo", Round::Down, "2024-10-27T01:00:00.000Z"),
        ("2018-11-04T12:00||/d", "America/Sao_Paulo", Round::Up, "2018-11-05T01:59:59.999Z"),
        ("2024-02-29", "-07:00", Round::Up, "2024-03-01T06:59:59.999Z"),
        ("2024-02", "UTC", Round::Up, "2024-02-01T23:59:59.999Z"),
    ] {
        let ms = DateFormat::default().evaluate(text, now, &time_zone(zone).unwrap(), round).unwrap();
        assert_eq!(iso(ms), expected, "{text}");
    }
    for text in ["now-", "now*1d", "now/2d", "now+99999999999d", "now+999999y"] {
        assert!(DateFormat::default().evaluate(text, now, &TimeZone::UTC, Round::Down).is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_a_format_prints_it_reads_back(
        ms in 0..253_000_000_000_000_i64,
        pattern in prop::sample::select(&[
            DEFAULT_PATTERN, "epoch_second", "epoch_micros", "basic_date_time", "week_date_time", "ordinal_date_time",
            "EEEE d MMM uuuu hh:mm:ss.SSSSSS a xx",
        ][..]),
        zone in prop::sample::select(&["UTC", "-03:30", "Australia/Lord_Howe"][..]),
    ) {
        let format = DateFormat::parse(pattern).unwrap();
        prop_assert_eq!(format.read(&format.print(ms, &time_zone(zone).unwrap())), Ok(ms));
    }

    #[test]
    fn rounding_brackets_any_instant(ms in i64::MIN / 2..i64::MAX / 2, unit in "[yMwdhms]") {
        let zone = time_zone("Europe/Oslo").unwrap();
        let round = |round| DateFormat::default().evaluate(&format!("now/{unit}"), ms, &zone, round).unwrap();
        prop_assert!((round(Round::Down)..=round(Round::Up)).contains(&ms));
    }

    #[test]
    fn no_pattern_or_text_panics(pattern in "[yuMdDHhmsSXZVaEwYe' :\\[\\]é]{0,8}", text in "[0-9TZ:+. é-]{0,20}", ms: i64) {
        for format in [DateFormat::parse(&pattern), Ok(DateFormat::default())].into_iter().flatten() {
            let _ = format.evaluate(&text, ms, &TimeZone::UTC, Round::Up);
            let _ = format.read(&format.print(ms, &TimeZone::UTC));
        }
    }
}

#[test]
fn nanoseconds_print_with_the_digits_that_the_format_has_room_for() {
    for (pattern, printed) in [
        ("strict_date_optional_time", "1970-01-01T00:00:01.123Z"),
        ("strict_date_optional_time_nanos", "1970-01-01T00:00:01.12345Z"),
        ("strict_date_time", "1970-01-01T00:00:01.12345Z"),
        ("hour_minute_second_millis", "00:00:01.123"),
        ("ss.SSSSSS", "01.123450"),
        ("epoch_millis", "1123.45"),
    ] {
        assert_eq!(DateFormat::parse(pattern).unwrap().print_nanos(1_123_450_000, &TimeZone::UTC), printed);
    }
}
