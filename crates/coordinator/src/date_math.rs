//! Names that hold a date, such as `<logs-{now/d}>` or `<logs-{now/M-1M{yyyy.MM|+01:00}}>`.

use std::borrow::Cow;
use std::str::Chars;

use mapping::{DateFormat, Round, time_zone};
use model::Kind;

use crate::{Result, name, now_ms};

const DEFAULT_FORMAT: &str = "yyyy.MM.dd";

/// What a name means now. One that is not between `<` and `>` means itself.
pub fn resolve_name(name: &str) -> Result<Cow<'_, str>> {
    match name.strip_prefix('<').and_then(|name| name.strip_suffix('>')) {
        Some(text) => name::check_length(text).and_then(|()| evaluate(text, now_ms())).map(Cow::Owned),
        None => Ok(Cow::Borrowed(name)),
    }
}

/// The day of a time, as names show it.
pub(crate) fn day(ms: u64) -> Result<String> {
    date("now", ms)
}

/// The day that a name such as `logs-2024.05.31-000002` ends with.
pub(crate) fn day_in_name(name: &str) -> Option<u64> {
    let format = DateFormat::parse(DEFAULT_FORMAT).ok()?;
    let day = name.rsplit('-').take(2).find_map(|part| format.read(part).ok())?;
    u64::try_from(day).ok()
}

fn evaluate(text: &str, now_ms: u64) -> Result<String> {
    let malformed =
        || Kind::Parsing.because(format_args!("invalid date math in the name [<{text}>]: its braces do not pair"));
    let (mut name, mut rest) = (String::new(), text.chars());
    while let Some(next) = rest.next() {
        match next {
            '\\' => name.extend(rest.next()),
            '{' => name += &date(&until_closed(&mut rest).ok_or_else(malformed)?, now_ms)?,
            '}' => return Err(malformed()),
            other => name.push(other),
        }
    }
    Ok(name)
}

/// The text up to the brace that closes one which is open.
fn until_closed(rest: &mut Chars) -> Option<String> {
    let (mut text, mut depth) = (String::new(), 1);
    for next in rest {
        depth += i32::from(next == '{') - i32::from(next == '}');
        if depth == 0 {
            return Some(text);
        }
        text.push(next);
    }
    None
}

/// Evaluates `MATH`, `MATH{FORMAT}` or `MATH{FORMAT|ZONE}`.
fn date(text: &str, now_ms: u64) -> Result<String> {
    let (math, options) =
        text.strip_suffix('}').and_then(|text| text.split_once('{')).unwrap_or((text, DEFAULT_FORMAT));
    let (format, zone) = options.split_once('|').unwrap_or((options, "UTC"));
    let (format, zone) = (DateFormat::parse(format)?, time_zone(zone)?);
    Ok(format.print(format.evaluate(math, now_ms as i64, &zone, Round::Down)?, &zone))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_math_gives_a_name_or_is_the_senders_fault() {
        let pieces: Vec<_> =
            r"+,-,/,1,99999,9223372036854775807,y,M,w,d,H,s,{,},|,||,yyyy,+01:00,é,\".split(',').collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let math: String = (0..rng.usize(..7)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let outcome = evaluate(&format!("a-{{now{math}}}"), 1 << 40);
            assert!(outcome.err().is_none_or(|failure| failure.kind.class().0 == 400), "{math}");
        }
    }

    /// 2024-03-22T23:30:00Z.
    const NOW_MS: u64 = 1_711_150_200_000;

    #[test]
    fn a_date_is_rounded_and_printed_in_its_zone() {
        for (text, name) in [
            ("logs-{now/d}", "logs-2024.03.22"),
            ("logs-{now/M-1M{yyyy.MM}}-1", "logs-2024.02-1"),
            ("{now/d{yyyy.MM.dd|+12:00}}-{now{HH}}", "2024.03.23-23"),
            (r"a\{b\}", "a{b}"),
        ] {
            assert_eq!(evaluate(text, NOW_MS).as_deref(), Ok(name));
        }
        for text in ["a-{now", "a}", "a-{}", "a-{now{yyyy}x}", "a-{now{yyyy|Mars}}"] {
            assert!(evaluate(text, NOW_MS).is_err(), "{text}");
        }
    }

    #[test]
    fn the_day_in_a_name_may_be_followed_by_a_counter() {
        let days = ["a-1970.01.02", "a-1970.01.02-000007", "a-1970.01.02-b-7", "a-7"].map(day_in_name);
        assert_eq!(days, [Some(86_400_000), Some(86_400_000), None, None]);
    }
}
