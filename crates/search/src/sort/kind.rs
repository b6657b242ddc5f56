//! The kinds of sort value, and their JSON form. What a hit shows reads back as the same value.

use jiff::tz::TimeZone;
use mapping::{DateFormat, Field, FieldKind, NANOS_PER_MS, NumberType, code, ip, scalar_text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::hit::SortValue;
use crate::json::write_json;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Kind {
    /// Booleans too. It differs from `Long` only in the value that stands for a missing one.
    Int,
    Long,
    Unsigned,
    /// In milliseconds or `nanos`. Text is read in any of the formats, and `printed` values are shown in the first.
    Date {
        formats: Vec<DateFormat>,
        printed: bool,
        nanos: bool,
    },
    Float,
    Double,
    Keyword,
    Ip,
    /// Of a field in a search of no index at all, where any option and any value will do.
    Unknown,
}

impl Kind {
    /// `None` for a field that cannot be sorted on.
    pub(super) fn of(field: &Field) -> Option<Self> {
        match &field.kind {
            _ if !field.doc_values => None,
            FieldKind::Date(format) => Some(Self::date(format.clone(), false)),
            FieldKind::DateNanos(format) => Some(Self::date(format.clone(), true)),
            FieldKind::Number(NumberType::ScaledFloat(_)) => Some(Self::Double),
            other => Self::named(other.name()),
        }
    }

    /// The kind for a field type.
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "boolean" | "byte" | "short" | "integer" => Self::Int,
            "long" => Self::Long,
            "unsigned_long" => Self::Unsigned,
            "date" | "date_nanos" => Self::date(DateFormat::default(), name == "date_nanos"),
            "half_float" | "float" => Self::Float,
            "double" | "scaled_float" => Self::Double,
            "keyword" | "string" => Self::Keyword,
            "ip" => Self::Ip,
            _ => return None,
        })
    }

    fn date(format: DateFormat, nanos: bool) -> Self {
        Self::Date { formats: vec![format], printed: false, nanos }
    }

    /// Whether the codes of both kinds count the same thing from the same zero.
    fn shares_scale(&self, other: &Self) -> bool {
        let scale = |kind: &Self| (matches!(kind, Self::Unsigned), matches!(kind, Self::Date { nanos: true, .. }));
        scale(self) == scale(other)
    }

    pub(super) fn is_numeric(&self) -> bool {
        !matches!(self, Self::Keyword | Self::Ip)
    }

    pub(super) fn is_real(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// The kind that holds the values of both, if they compare at all.
    pub(super) fn widen(self, other: Self) -> Option<Self> {
        Some(match (self, other) {
            (a, b) if !a.shares_scale(&b) => return None,
            (Self::Date { mut formats, printed, nanos }, Self::Date { formats: mut more, .. }) => {
                more.retain(|format| !formats.contains(format));
                formats.append(&mut more);
                Self::Date { formats, printed, nanos }
            }
            (a, b) if std::mem::discriminant(&a) == std::mem::discriminant(&b) => a,
            (a, b) if !a.is_numeric() || !b.is_numeric() => return None,
            (a, b) if a.is_real() || b.is_real() => Self::Double,
            _ => Self::Long,
        })
    }

    /// Whether values of the kind `other` can be sorted as this one.
    pub(super) fn holds(&self, other: &Self) -> bool {
        match (self, other) {
            _ if !self.shares_scale(other) => false,
            (Self::Double, _) => other.is_numeric(),
            (Self::Int | Self::Long | Self::Date { .. }, Self::Int | Self::Long | Self::Date { .. }) => true,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// This kind as the `numeric_type` called `name` sees it, if it can.
    pub(super) fn cast(self, name: &str) -> Option<Self> {
        match (self, Self::named(name)?) {
            (Self::Date { formats, printed, .. }, Self::Date { nanos, .. }) => {
                Some(Self::Date { formats, printed, nanos })
            }
            (Self::Keyword | Self::Ip, _) | (_, Self::Date { nanos: true, .. }) => None,
            (_, cast) => Some(cast),
        }
    }

    /// Turns codes of this kind into those of `other`, unless they are the same. It keeps their order.
    pub(super) fn conversion_to(&self, other: &Self) -> Option<fn(u64) -> u64> {
        const MS: i64 = NANOS_PER_MS as i64;
        Some(match (self, other) {
            (Self::Float | Self::Double, Self::Float | Self::Double) | (Self::Unsigned, Self::Unsigned) => return None,
            (Self::Float | Self::Double, _) => |it| code::from_i64(code::to_f64(it) as i64),
            (Self::Unsigned, Self::Double) => |it| code::from_f64(it as f64),
            (Self::Unsigned, _) => |it| code::from_i64(it.try_into().unwrap_or(i64::MAX)),
            (Self::Date { nanos: true, .. }, Self::Double) => |it| code::from_f64((code::to_i64(it) / MS) as f64),
            (Self::Date { nanos: true, .. }, Self::Date { nanos: false, .. }) => {
                |it| code::from_i64(code::to_i64(it) / MS)
            }
            (Self::Date { nanos: false, .. }, Self::Date { nanos: true, .. }) => {
                |it| code::from_i64(code::to_i64(it).saturating_mul(MS))
            }
            (_, Self::Double) => |it| code::from_f64(code::to_i64(it) as f64),
            _ => return None,
        })
    }

    /// What stands for a missing value that sorts above, or below, all others.
    pub(super) fn extreme(&self, high: bool) -> SortValue {
        let whole = |low, top| SortValue::Number(code::from_i64(if high { top } else { low }));
        match self {
            Self::Int => whole(i32::MIN.into(), i32::MAX.into()),
            Self::Long | Self::Date { .. } | Self::Unknown => whole(i64::MIN, i64::MAX),
            Self::Unsigned => SortValue::Number(if high { u64::MAX } else { 0 }),
            Self::Float | Self::Double => {
                SortValue::Number(self.real_code(if high { f64::INFINITY } else { -f64::INFINITY }))
            }
            Self::Keyword | Self::Ip if high => SortValue::Greatest,
            Self::Keyword | Self::Ip => SortValue::Least,
        }
    }

    pub(super) fn real_code(&self, number: f64) -> u64 {
        code::from_f64(if matches!(self, Self::Float) { f64::from(number as f32) } else { number })
    }

    pub(super) fn description(&self) -> &'static str {
        match self {
            Self::Int | Self::Long | Self::Unsigned => "a whole number",
            Self::Date { .. } => "a count since the epoch, or a date in the format of the sort or the field",
            Self::Float | Self::Double => "a number",
            Self::Keyword | Self::Unknown => "a string",
            Self::Ip => "an IP address",
        }
    }

    pub(super) fn read(&self, value: &Value) -> Option<SortValue> {
        let text = scalar_text(value)?;
        let real = match self {
            Self::Keyword => return Some(SortValue::Term(text.as_bytes().into())),
            Self::Ip => return Some(SortValue::Term(ip::parse(&text).ok()?.into())),
            Self::Unknown => return Some(self.extreme(true)),
            Self::Int | Self::Long | Self::Date { .. } => {
                let formats = match self {
                    Self::Date { formats, .. } if value.is_string() => formats.as_slice(),
                    _ => &[],
                };
                let read = if matches!(self, Self::Date { nanos: true, .. }) {
                    DateFormat::read_nanos
                } else {
                    DateFormat::read
                };
                let count = || whole(&text).map(|whole| whole.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
                let whole = formats.iter().find_map(|format| read(format, &text).ok()).or_else(count)?;
                return Some(SortValue::Number(code::from_i64(whole)));
            }
            Self::Unsigned => return Some(SortValue::Number(whole(&text)?.clamp(0, u64::MAX.into()) as u64)),
            Self::Float => text.parse::<f32>().ok()?.into(),
            Self::Double => text.parse::<f64>().ok()?,
        };
        (!real.is_nan()).then(|| SortValue::Number(code::from_f64(real)))
    }

    pub(super) fn write(&self, value: &SortValue, out: &mut Vec<u8>) -> Result<(), Error> {
        match (self, value) {
            (_, SortValue::Least | SortValue::Greatest) => write_json(out, &()),
            (Self::Ip, SortValue::Term(term)) => write_json(out, &ip::print(term)),
            (_, SortValue::Term(term)) => write_json(out, &String::from_utf8_lossy(term)),
            (Self::Float | Self::Double, &SortValue::Number(code)) => match code::to_f64(code) {
                f64::INFINITY => write_json(out, "Infinity"),
                f64::NEG_INFINITY => write_json(out, "-Infinity"),
                real if matches!(self, Self::Float) => write_json(out, &(real as f32)),
                real => write_json(out, &real),
            },
            // The extremes stand for a missing date, and no format could print them.
            (Self::Date { formats, printed: true, nanos }, &SortValue::Number(code))
                if code != 0 && code != u64::MAX =>
            {
                let print = if *nanos { DateFormat::print_nanos } else { DateFormat::print };
                write_json(out, &print(&formats[0], code::to_i64(code), &TimeZone::UTC))
            }
            (Self::Unsigned, SortValue::Number(code)) => write_json(out, code),
            (_, &SortValue::Number(code)) => write_json(out, &code::to_i64(code)),
        }
    }
}

/// Callers let a number past their range saturate, because that is how JavaScript sends back the extremes.
fn whole(text: &str) -> Option<i128> {
    match text {
        "true" => Some(1),
        "false" => Some(0),
        _ => text
            .parse()
            .ok()
            .or_else(|| text.parse::<f64>().ok().filter(|real| real.fract() == 0.0).map(|real| real as i128)),
    }
}
