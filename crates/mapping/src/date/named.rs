//! The formats that go by a name.

use super::Format;
use super::pattern::Pattern;

/// Name and pattern. With `strict_` before the name, numbers must be padded. A name that is here with `strict_` as
/// well differs in more than that.
const NAMED: &[(&str, &str)] = &[
    ("date", "uuuu[-MM[-dd]]"),
    ("strict_date", "uuuu-MM-dd"),
    ("date_time", "uuuu-MM-dd'T'HH:mm[:ss.SSS]XXX"),
    ("strict_date_time", "uuuu-MM-dd'T'HH:mm:ss[.SSS]XXX"),
    ("date_time_no_millis", "uuuu-MM-dd'T'HH:mm:ssXXX"),
    ("date_hour", "uuuu-MM-dd'T'HH"),
    ("date_hour_minute", "uuuu-MM-dd'T'HH:mm"),
    ("date_hour_minute_second", "uuuu-MM-dd'T'HH:mm:ss"),
    ("date_hour_minute_second_fraction", "uuuu-MM-dd'T'HH:mm:ss.SSS"),
    ("date_hour_minute_second_millis", "uuuu-MM-dd'T'HH:mm:ss.SSS"),
    ("year", "uuuu"),
    ("year_month", "uuuu-MM"),
    ("year_month_day", "uuuu-MM-dd"),
    ("hour", "HH"),
    ("hour_minute", "HH:mm"),
    ("hour_minute_second", "HH:mm:ss"),
    ("hour_minute_second_fraction", "HH:mm:ss.SSS"),
    ("hour_minute_second_millis", "HH:mm:ss.SSS"),
    ("time", "HH:mm:ss.SSSXXX"),
    ("time_no_millis", "HH:mm:ssXXX"),
    ("t_time", "'T'HH:mm:ss.SSSXXX"),
    ("t_time_no_millis", "'T'HH:mm:ssXXX"),
    ("ordinal_date", "uuuu-DDD"),
    ("ordinal_date_time", "uuuu-DDD'T'HH:mm:ss.SSSXXX"),
    ("ordinal_date_time_no_millis", "uuuu-DDD'T'HH:mm:ssXXX"),
    ("weekyear", "YYYY"),
    ("weekyear_week", "YYYY-'W'ww"),
    ("weekyear_week_day", "YYYY-'W'ww-e"),
    ("week_date", "YYYY-'W'ww-e"),
    ("week_date_time", "YYYY-'W'ww-e'T'HH:mm:ss.SSSXXX"),
    ("week_date_time_no_millis", "YYYY-'W'ww-e'T'HH:mm:ssXXX"),
];

/// Formats without separators, whose numbers are always padded.
const BASIC: &[(&str, &str)] = &[
    ("basic_date", "uuuuMMdd"),
    ("basic_date_time", "uuuuMMdd'T'HHmmss.SSSXXX"),
    ("basic_date_time_no_millis", "uuuuMMdd'T'HHmmssXXX"),
    ("basic_ordinal_date", "uuuuDDD"),
    ("basic_ordinal_date_time", "uuuuDDD'T'HHmmss.SSSXXX"),
    ("basic_ordinal_date_time_no_millis", "uuuuDDD'T'HHmmssXXX"),
    ("basic_t_time", "'T'HHmmss.SSSXXX"),
    ("basic_t_time_no_millis", "'T'HHmmssXXX"),
    ("basic_week_date", "YYYY'W'wwe"),
    ("basic_week_date_time", "YYYY'W'wwe'T'HHmmss.SSSXXX"),
    ("basic_week_date_time_no_millis", "YYYY'W'wwe'T'HHmmssXXX"),
    ("basic_time", "HHmmss.SSSXXX"),
    ("basic_time_no_millis", "HHmmssXXX"),
];

/// The format that has the name `text`, or else the one that has it as its pattern.
pub(super) fn format(text: &str) -> Result<Format, String> {
    let iso_printer = || Pattern::of_name("uuuu-MM-dd'T'HH:mm:ss.SSSXXX", true);
    let iso = |strict| Ok(Format::Iso { strict, printer: iso_printer()? });
    let find = |table: &[(&str, &'static str)], name| table.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
    let lenient_name = text.strip_prefix("strict_");
    let (pattern, strict) = match text {
        "epoch_millis" => return Ok(Format::Epoch(0)),
        "epoch_second" => return Ok(Format::Epoch(3)),
        "epoch_micros" => return Ok(Format::Epoch(-3)),
        "strict_date_optional_time" | "iso8601" => return iso(true),
        "strict_date_optional_time_nanos" => {
            return Ok(Format::Iso { strict: true, printer: iso_printer()?.with_nanos() });
        }
        "date_optional_time" => return iso(false),
        _ => {
            match (find(NAMED, text).or_else(|| find(NAMED, lenient_name?)), find(BASIC, lenient_name.unwrap_or(text)))
            {
                (Some(pattern), _) => (pattern, lenient_name.is_some()),
                (_, Some(pattern)) => (pattern, true),
                _ => return Ok(Format::Pattern { reader: Pattern::parse(text)?, printer: Pattern::parse(text)? }),
            }
        }
    };
    let printer = Pattern::of_name(pattern, true)?;
    let printer = if text.ends_with("_millis") { printer } else { printer.with_nanos() };
    Ok(Format::Pattern { reader: Pattern::of_name(pattern, strict)?, printer })
}
