//! Reads ISO 8601 dates, the default format, without the detour through a pattern.

use std::ops::RangeInclusive;

use super::calendar::time_zone;
use super::parts::{Parts, Zone};

/// The hours east of UTC of the zones that logs name, and that the time zone database has no entry for.
#[rustfmt::skip]
const ABBREVIATIONS: [(&str, i32); 15] = [
    ("PST", -8), ("PDT", -7), ("MDT", -6), ("CST", -6), ("CDT", -5), ("EDT", -4), ("BST", 1), ("WEST", 1), ("CEST", 2),
    ("EEST", 3), ("MSK", 3), ("JST", 9), ("KST", 9), ("AEST", 10), ("AEDT", 11),
];

/// Reads `yyyy[-MM[-dd['T'[HH[:mm[:ss[.S]]][zone]]]]]`. Unless `strict`, numbers need no padding.
#[inline]
pub(super) fn read(text: &str, strict: bool) -> Option<Parts> {
    Cursor::whole(text, |cursor| {
        let (year_digits, digits) = if strict { (4..=4, 2..=2) } else { (1..=5, 1..=2) };
        let year = if cursor.is_at_sign() { cursor.signed_year() } else { cursor.number(year_digits) };
        let mut parts = Parts { year: Some(year?), ..Parts::default() };
        if cursor.take(b'-') {
            parts.month = Some(cursor.number(digits.clone())?);
            if cursor.take(b'-') {
                parts.day = Some(cursor.number(digits.clone())?);
            }
        }
        if cursor.take(b'T') && !cursor.rest.is_empty() {
            read_time(cursor, digits, &mut parts)?;
        }
        Some(parts)
    })
}

#[inline]
fn read_time(cursor: &mut Cursor, digits: RangeInclusive<usize>, parts: &mut Parts) -> Option<()> {
    parts.hour = Some(cursor.number(digits.clone())?);
    if cursor.take(b':') {
        parts.minute = Some(cursor.number(digits.clone())?);
        if cursor.take(b':') {
            parts.second = Some(cursor.number(digits)?);
            if cursor.take(b'.') || cursor.take(b',') {
                parts.nanosecond = Some(cursor.fraction(1..=9)?);
            }
        }
    }
    if !cursor.rest.is_empty() {
        parts.zone = Some(cursor.zone()?);
    }
    Some(())
}

/// The part of a date's text that is yet to be read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub(super) rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    /// What `read` makes of `text`, if it reads all of it.
    #[inline]
    pub(super) fn whole<T>(text: &'a str, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut cursor = Self { rest: text.as_bytes() };
        read(&mut cursor).filter(|_| cursor.rest.is_empty())
    }

    #[inline]
    pub(super) fn take(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }

    pub(super) fn take_text(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn digits_ahead(&self, at_most: usize) -> usize {
        self.rest.iter().take(at_most).take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// Reads as many digits as are allowed, which must be at most nine.
    #[inline]
    pub(super) fn number(&mut self, digits: RangeInclusive<usize>) -> Option<i32> {
        let count = Some(self.digits_ahead(*digits.end())).filter(|count| count >= digits.start())?;
        Some(self.rest.split_off(..count)?.iter().fold(0, |number, digit| number * 10 + i32::from(digit - b'0')))
    }

    #[inline]
    pub(super) fn is_at_sign(&self) -> bool {
        matches!(self.rest, [b'-' | b'+', ..])
    }

    /// Reads a year before 0 or after 9999, from its sign on. A long negative number alone is no year, so that it can
    /// be read as milliseconds.
    pub(super) fn signed_year(&mut self) -> Option<i32> {
        match self.rest.split_off_first()? {
            b'-' if self.digits_ahead(5) == 4 || self.rest.get(self.digits_ahead(9)) == Some(&b'-') => {
                self.number(4..=9).map(|year| -year)
            }
            b'+' => self.number(5..=9),
            _ => None,
        }
    }

    /// Reads the digits of a second's fraction, as nanoseconds.
    #[inline]
    pub(super) fn fraction(&mut self, digits: RangeInclusive<usize>) -> Option<i32> {
        let count = self.digits_ahead(*digits.end()) as u32;
        Some(self.number(digits)? * 10_i32.pow(9 - count))
    }

    /// Reads `Z`, `+01`, `+0130` or `+01:30`, as seconds.
    #[inline]
    pub(super) fn offset(&mut self) -> Option<i32> {
        let sign = match self.rest.split_off_first()? {
            b'Z' => return Some(0),
            b'+' => 1,
            b'-' => -1,
            _ => return None,
        };
        let mut seconds = self.number(2..=2)? * 3600;
        let colons = self.rest.starts_with(b":");
        for unit in [60, 1] {
            let has_unit = if colons { self.take(b':') } else { self.digits_ahead(2) == 2 };
            if has_unit {
                seconds += unit * self.number(2..=2).filter(|count| *count < 60)?;
            }
        }
        (seconds <= 18 * 3600).then_some(sign * seconds)
    }

    /// Reads an offset, or the name of a time zone.
    #[inline]
    pub(super) fn zone(&mut self) -> Option<Zone> {
        if !matches!(self.rest, [first, second, ..] if first.is_ascii_alphabetic() && second.is_ascii_alphabetic()) {
            return self.offset().map(Zone::Offset);
        }
        let len = self.rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"/_+-:".contains(byte)).count();
        let name = str::from_utf8(self.rest.split_off(..len)?).ok()?;
        let abbreviated = || ABBREVIATIONS.iter().find(|(known, _)| *known == name).map(|(_, hours)| hours * 3600);
        time_zone(name).ok().map(Zone::Named).or_else(|| abbreviated().map(Zone::Offset))
    }
}
