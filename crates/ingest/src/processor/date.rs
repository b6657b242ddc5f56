//! `date` and `date_index_name`.

use analysis::preview;
use jiff::tz::TimeZone;
use mapping::{DateFormat, NANOS_PER_MS, Round};

use super::Edit;
use crate::document::Document;
use crate::options::Options;
use crate::template::Template;
use crate::{Result, fault};

const OUTPUT: &str = "yyyy-MM-dd'T'HH:mm:ss.SSSXXX";
const NANOS: i128 = NANOS_PER_MS as i128;

/// Reads the date in a field.
struct Reader {
    field: String,
    formats: Vec<Format>,
    zone: Zone,
}

enum Format {
    Java(DateFormat),
    /// The labels that daemontools puts on log lines.
    Tai64n,
}

enum Zone {
    Fixed(TimeZone),
    OfDocument(Template),
}

pub(super) fn date(options: &mut Options) -> Result<Edit> {
    let formats = options.some_texts("formats")?;
    let reader = Reader::new(options, "formats", &formats)?;
    let target = options.text("target_field")?.unwrap_or("@timestamp".into());
    let output = read_format(options, "output_format", OUTPUT)?;
    Ok(Box::new(move |document| {
        let (nanos, zone) = reader.read(document)?;
        let far = |_| output.print(nanos.div_euclid(NANOS) as i64, &zone);
        document.set(&target, i64::try_from(nanos).map_or_else(far, |nanos| output.print_nanos(nanos, &zone)).into())
    }))
}

/// Elasticsearch leaves date math in `_index`. This gives the name that it would come to.
pub(super) fn index_name(options: &mut Options) -> Result<Edit> {
    let formats = options.texts("date_formats")?.unwrap_or(vec!["yyyy-MM-dd'T'HH:mm:ss.SSSXX".into()]);
    let reader = Reader::new(options, "date_formats", &formats)?;
    let (prefix, unit) =
        (options.template("index_name_prefix")?, options.required("date_rounding", Options::template)?);
    let format = read_format(options, "index_name_format", "yyyy-MM-dd")?;
    Ok(Box::new(move |document| {
        let (nanos, zone) = reader.read(document)?;
        let rounding = format!("now/{}", unit.render(document)?);
        let start = format.evaluate(&rounding, nanos.div_euclid(NANOS) as i64, &zone, Round::Down).map_err(fault)?;
        let prefix = prefix.as_ref().map(|prefix| prefix.render(document)).transpose()?.unwrap_or_default();
        document.set("_index", format!("{prefix}{}", format.print(start, &zone)).into())
    }))
}

fn read_format(options: &mut Options, name: &'static str, default: &str) -> Result<DateFormat> {
    let format = DateFormat::parse(options.text(name)?.as_deref().unwrap_or(default));
    format.map_err(|error| options.invalid(name, format_args!("is an {error}")))
}

impl Reader {
    fn new(options: &mut Options, name: &str, formats: &[String]) -> Result<Self> {
        let formats = formats.iter().map(|format| Format::parse(format)).collect::<Result<_, _>>();
        let formats = formats.map_err(|error| options.invalid(name, format_args!("has an {error}")))?;
        options.typed("locale", "English, the only language that is implemented", |locale| {
            let language = locale.as_str()?.split(['-', '_']).next()?.to_lowercase();
            ["en", "english", "root"].contains(&language.as_str()).then_some(())
        })?;
        let zone = match options.template("timezone")? {
            None => Zone::Fixed(TimeZone::UTC),
            Some(template) => match template.constant().map(mapping::time_zone) {
                Some(zone) => {
                    Zone::Fixed(zone.map_err(|error| options.invalid("timezone", format_args!("is an {error}")))?)
                }
                None => Zone::OfDocument(template),
            },
        };
        Ok(Self { field: options.required("field", Options::text)?, formats, zone })
    }

    /// Nanoseconds since the epoch, and the zone to show them in.
    fn read(&self, document: &Document) -> Result<(i128, TimeZone)> {
        let zone = match &self.zone {
            Zone::Fixed(zone) => zone.clone(),
            Zone::OfDocument(template) => mapping::time_zone(&template.render(document)?).map_err(fault)?,
        };
        let value = document.input(&self.field, false)?.expect("it may not be missing");
        let text = mapping::scalar_text(value).unwrap_or_else(|| document.print(value));
        let nanos = self.formats.iter().find_map(|format| match format {
            Format::Java(format) => format.read_in_year(&text, &zone, document.year.into()),
            Format::Tai64n => read_tai64n(&text),
        });
        Ok((nanos.ok_or_else(|| fault(format_args!("unable to parse date [{}]", preview(&text))))?, zone))
    }
}

impl Format {
    fn parse(name: &str) -> Result<Self, mapping::Error> {
        let pattern = match name {
            "TAI64N" => return Ok(Self::Tai64n),
            "ISO8601" => "iso8601",
            "UNIX" => "epoch_second",
            "UNIX_MS" => "epoch_millis",
            pattern => pattern,
        };
        DateFormat::parse(pattern).map(Self::Java)
    }
}

/// Like Elasticsearch, it takes TAI to be ten seconds ahead of UTC, and keeps milliseconds.
fn read_tai64n(text: &str) -> Option<i128> {
    let text = text.strip_prefix('@').unwrap_or(text);
    let [seconds, nanos] = [1..16, 16..24].map(|digits| u64::from_str_radix(text.get(digits)?, 16).ok());
    let ms =
        i64::try_from(seconds?).ok()?.checked_sub(10)?.checked_mul(1000)?.checked_add(nanos? as i64 / 1_000_000)?;
    Some(i128::from(ms) * NANOS)
}
