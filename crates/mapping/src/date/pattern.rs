//! Java's date patterns, such as `dd/MMM/yyyy:HH:mm:ss Z`, with English names and ISO weeks.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::Precise;
use super::calendar::Shift;
use super::iso::Cursor;
use super::parts::Parts;

const MAX_NESTING: usize = 16;

const MONTHS: &[&str] = &[
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: &[&str] = &["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Debug)]
pub(super) struct Pattern(Vec<Item>);

#[derive(Debug)]
enum Item {
    Literal(char),
    /// It prints with the least number of digits.
    Number(Part, RangeInclusive<usize>),
    /// The names count from 1, and are cut to three letters if short.
    Name {
        part: Part,
        names: &'static [&'static str],
        short: bool,
    },
    Fraction {
        read: RangeInclusive<usize>,
        /// Zeros at the end are left out, down to the least number of digits.
        print: RangeInclusive<usize>,
    },
    Offset {
        zulu: bool,
        colon: bool,
        minutes: bool,
    },
    ZoneName,
    Optional(Pattern),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    Year,
    YearOfCentury,
    WeekYear,
    Quarter,
    Month,
    Week,
    Day,
    DayOfYear,
    Weekday,
    HalfOfDay,
    Hour,
    /// From 1 to 12.
    ClockHour,
    /// From 0 to 11.
    HourOfHalf,
    /// From 1 to 24.
    ClockHourOfDay,
    Minute,
    Second,
}

impl Pattern {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Err("a pattern is empty".to_owned());
        }
        Self::parse_section(&mut text.chars().peekable(), 0)
    }

    /// The pattern of a named format, which takes a fraction of any length, and unless `strict` unpadded numbers.
    pub(super) fn of_name(text: &str, strict: bool) -> Result<Self, String> {
        let mut pattern = Self::parse(text)?;
        pattern.loosen(strict);
        Ok(pattern)
    }

    /// Lets each fraction print as many more digits as it has.
    pub(super) fn with_nanos(self) -> Self {
        let widen = |item| match item {
            Item::Fraction { read, print } => Item::Fraction { read, print: *print.start()..=9 },
            Item::Optional(section) => Item::Optional(section.with_nanos()),
            other => other,
        };
        Self(self.0.into_iter().map(widen).collect())
    }

    fn loosen(&mut self, strict: bool) {
        for item in &mut self.0 {
            match item {
                Item::Optional(section) => section.loosen(strict),
                Item::Fraction { read, .. } => *read = 1..=9,
                Item::Number(_, digits) if !strict => *digits = 1..=*digits.end(),
                _ => {}
            }
        }
    }

    fn parse_section(text: &mut Peekable<Chars>, nesting: usize) -> Result<Self, String> {
        let mut items = Vec::new();
        while let Some(character) = text.next() {
            match character {
                '[' if nesting == MAX_NESTING => return Err(format!("sections nest deeper than {MAX_NESTING}")),
                '[' => items.push(Item::Optional(Self::parse_section(text, nesting + 1)?)),
                ']' if nesting > 0 => break,
                ']' | '{' | '}' | '#' => return Err(format!("[{character}] must be quoted")),
                '\'' if text.next_if_eq(&'\'').is_some() => items.push(Item::Literal('\'')),
                '\'' => loop {
                    match text.next().ok_or("a quote is not closed")? {
                        '\'' if text.next_if_eq(&'\'').is_none() => break,
                        quoted => items.push(Item::Literal(quoted)),
                    }
                },
                letter if letter.is_ascii_alphabetic() => {
                    let count = 1 + std::iter::from_fn(|| text.next_if_eq(&letter)).count();
                    let unsupported = || {
                        format!(
                            "it is no known name, and [{}] is not supported in a pattern",
                            letter.to_string().repeat(count)
                        )
                    };
                    items.push(Item::of_letter(letter, count).ok_or_else(unsupported)?);
                }
                other => items.push(Item::Literal(other)),
            }
        }
        Ok(Self(items))
    }

    pub(super) fn read(&self, text: &str) -> Option<Parts> {
        let mut parts = Parts::default();
        Cursor::whole(text, |cursor| self.read_into(cursor, &mut parts))?;
        Some(parts)
    }

    fn read_into(&self, cursor: &mut Cursor, parts: &mut Parts) -> Option<()> {
        for (at, item) in self.0.iter().enumerate() {
            match item {
                Item::Literal(literal) => cursor.take_text(literal.encode_utf8(&mut [0; 4])).then_some(())?,
                Item::Number(part @ (Part::Year | Part::WeekYear), _) if cursor.is_at_sign() => {
                    part.set(parts, cursor.signed_year()?)?;
                }
                Item::Number(part, digits) => {
                    // Numbers that follow without a separator keep the digits that they need.
                    let reserved: usize = self.0[at + 1..].iter().map_while(Item::least_digits).sum();
                    let most = cursor.digits_ahead(digits.end() + reserved).checked_sub(reserved)?;
                    part.set(parts, cursor.number(*digits.start()..=most)?)?;
                }
                Item::Name { part, names, short } => {
                    let index = names.iter().position(|name| cursor.take_text(shorten(name, *short)))?;
                    part.set(parts, index as i32 + 1)?;
                }
                Item::Fraction { read, .. } => parts.nanosecond = Some(cursor.fraction(read.clone())?),
                Item::Offset { .. } | Item::ZoneName => parts.zone = Some(cursor.zone()?),
                Item::Optional(section) => {
                    let before = (*cursor, parts.clone());
                    if section.read_into(cursor, parts).is_none() {
                        (*cursor, *parts) = before;
                    }
                }
            }
        }
        Some(())
    }

    pub(super) fn print(&self, Precise { ms, nanos }: Precise, zone: &TimeZone) -> String {
        let (near, shift) = Shift::near_instant(ms);
        let offset = zone.to_offset(near);
        let local = offset.to_datetime(near);
        let nanosecond = (local.subsec_nanosecond() + nanos) as u64;
        let moment = Moment { local, nanosecond, shift, offset: offset.seconds(), zone };
        let mut out = String::with_capacity(32);
        self.print_into(&moment, &mut out);
        out
    }

    fn print_into(&self, moment: &Moment, out: &mut String) {
        for item in &self.0 {
            match item {
                Item::Literal(literal) => out.push(*literal),
                Item::Number(part, digits) => {
                    let value = part.get(moment);
                    if value < 0 || value > 9999 && *digits.start() == 4 {
                        out.push(if value < 0 { '-' } else { '+' });
                    }
                    pad(value.unsigned_abs(), *digits.start(), out);
                }
                Item::Name { part, names, short } => {
                    out.push_str(shorten(names[part.get(moment) as usize - 1], *short))
                }
                Item::Fraction { print, .. } => {
                    let (least, most) = (*print.start(), *print.end());
                    let shortest = out.len() + least;
                    pad(moment.nanosecond / 10_u64.pow(9 - most as u32), most, out);
                    out.truncate(out.trim_end_matches('0').len().max(shortest));
                }
                Item::Offset { zulu, colon, minutes } => print_offset(moment.offset, *zulu, *colon, *minutes, out),
                Item::ZoneName => match moment.zone.iana_name() {
                    Some(name) if name != "UTC" => out.push_str(name),
                    _ => print_offset(moment.offset, true, true, true, out),
                },
                Item::Optional(section) => section.print_into(moment, out),
            }
        }
    }
}

impl Item {
    fn of_letter(letter: char, count: usize) -> Option<Self> {
        let number = |part, most: usize| Self::Number(part, count..=if count == 1 { most } else { count });
        Some(match (letter, count) {
            ('y' | 'u', 2) => number(Part::YearOfCentury, 2),
            ('y' | 'u', 1..=4) => Self::Number(Part::Year, count..=4),
            ('Y', 1 | 4) => Self::Number(Part::WeekYear, count..=4),
            ('Q' | 'q', 1 | 2) => number(Part::Quarter, 1),
            ('Q' | 'q', 3) => Self::Name { part: Part::Quarter, names: &["Q1", "Q2", "Q3", "Q4"], short: false },
            ('M' | 'L', 1 | 2) => number(Part::Month, 2),
            ('M' | 'L', 3 | 4) => Self::Name { part: Part::Month, names: MONTHS, short: count == 3 },
            ('w', 1 | 2) => number(Part::Week, 2),
            ('d', 1 | 2) => number(Part::Day, 2),
            ('D', 1..=3) => Self::Number(Part::DayOfYear, count..=3),
            ('e', 1) => number(Part::Weekday, 1),
            ('E', 1..=4) => Self::Name { part: Part::Weekday, names: WEEKDAYS, short: count < 4 },
            ('a', 1) => Self::Name { part: Part::HalfOfDay, names: &["AM", "PM"], short: false },
            ('H', 1 | 2) => number(Part::Hour, 2),
            ('h', 1 | 2) => number(Part::ClockHour, 2),
            ('K', 1 | 2) => number(Part::HourOfHalf, 2),
            ('k', 1 | 2) => number(Part::ClockHourOfDay, 2),
            ('m', 1 | 2) => number(Part::Minute, 2),
            ('s', 1 | 2) => number(Part::Second, 2),
            ('S', 1..=9) => Self::Fraction { read: count..=count, print: count..=count },
            ('X' | 'x', 1..=5) => {
                Self::Offset { zulu: letter == 'X', colon: count == 3 || count == 5, minutes: count > 1 }
            }
            ('Z', 1..=3 | 5) => Self::Offset { zulu: count == 5, colon: count == 5, minutes: true },
            ('V', 2) | ('z', 1..=3) => Self::ZoneName,
            _ => return None,
        })
    }

    fn least_digits(&self) -> Option<usize> {
        match self {
            Self::Number(_, digits) | Self::Fraction { read: digits, .. } => Some(*digits.start()),
            _ => None,
        }
    }
}

/// An instant as a time zone's calendar shows it.
struct Moment<'a> {
    local: DateTime,
    nanosecond: u64,
    shift: Shift,
    offset: i32,
    zone: &'a TimeZone,
}

impl Part {
    fn set(self, parts: &mut Parts, value: i32) -> Option<()> {
        match self {
            Self::Year | Self::WeekYear => parts.year = Some(value),
            Self::YearOfCentury => parts.year = Some(2000 + value),
            Self::Quarter => parts.month = parts.month.or(Some((1..=4).contains(&value).then(|| 3 * value - 2)?)),
            Self::Month => parts.month = Some(value),
            Self::Week => parts.week = Some(value),
            Self::Day => parts.day = Some(value),
            Self::DayOfYear => parts.day_of_year = Some(value),
            Self::Weekday => parts.weekday = Some(value),
            Self::HalfOfDay => parts.afternoon = value == 2,
            Self::Hour => parts.hour = Some(value),
            Self::ClockHour => parts.hour = Some((1..=12).contains(&value).then_some(value % 12)?),
            Self::HourOfHalf => parts.hour = Some((value < 12).then_some(value)?),
            Self::ClockHourOfDay => parts.hour = Some((1..=24).contains(&value).then_some(value % 24)?),
            Self::Minute => parts.minute = Some(value),
            Self::Second => parts.second = Some(value),
        }
        Some(())
    }

    fn get(self, Moment { local, shift, .. }: &Moment) -> i64 {
        match self {
            Self::Year => i64::from(local.year()) + shift.years(),
            Self::YearOfCentury => local.year().rem_euclid(100).into(),
            Self::WeekYear => i64::from(local.date().iso_week_date().year()) + shift.years(),
            Self::Quarter => ((local.month() + 2) / 3).into(),
            Self::Month => local.month().into(),
            Self::Week => local.date().iso_week_date().week().into(),
            Self::Day => local.day().into(),
            Self::DayOfYear => local.day_of_year().into(),
            Self::Weekday => local.weekday().to_monday_one_offset().into(),
            Self::HalfOfDay => (local.hour() / 12 + 1).into(),
            Self::Hour => local.hour().into(),
            Self::ClockHour => ((local.hour() + 11) % 12 + 1).into(),
            Self::HourOfHalf => (local.hour() % 12).into(),
            Self::ClockHourOfDay => ((local.hour() + 23) % 24 + 1).into(),
            Self::Minute => local.minute().into(),
            Self::Second => local.second().into(),
        }
    }
}

fn shorten(name: &str, short: bool) -> &str {
    if short { &name[..3] } else { name }
}

fn pad(value: u64, width: usize, out: &mut String) {
    let digits = width.max(value.checked_ilog10().unwrap_or(0) as usize + 1) as u32;
    out.extend((0..digits).rev().map(|place| char::from(b'0' + (value / 10_u64.pow(place) % 10) as u8)));
}

fn print_offset(seconds: i32, zulu: bool, colon: bool, always_minutes: bool, out: &mut String) {
    if seconds == 0 && zulu {
        return out.push('Z');
    }
    let minutes = u64::from(seconds.unsigned_abs() / 60);
    out.push(if seconds < 0 { '-' } else { '+' });
    pad(minutes / 60, 2, out);
    if always_minutes || minutes % 60 != 0 {
        out.extend(colon.then_some(':'));
        pad(minutes % 60, 2, out);
    }
}
