//! `range`: documents with a value between two bounds.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeInclusive;

use jiff::tz::TimeZone;
use mapping::{DateFormat, Field, FieldKind, Round, code};
use serde::{Deserialize, Serialize};

use super::binder::{Binder, Target, unfit, unsupported_field};
use super::exists;
use super::run::{ColumnValues, Documents, Node, TermRange};
use crate::Error;
use crate::options::Options;

const BOUND_KEYS: [&str; 8] = ["gt", "gte", "from", "include_lower", "lt", "lte", "to", "include_upper"];

type Bounds<'a> = (Bound<&'a str>, Bound<&'a str>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Range {
    field: String,
    lower: End,
    upper: End,
    format: Option<DateFormat>,
    time_zone: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct End {
    value: Option<String>,
    excluded: bool,
}

impl End {
    fn bound(&self) -> Bound<&str> {
        self.value.as_deref().map_or(Unbounded, if self.excluded { Excluded } else { Included })
    }
}

impl Range {
    pub(super) fn parse(options: &mut Options) -> Result<Self, Error> {
        let field = options.enter_field(None)?;
        let (mut lower, mut upper) = (End::default(), End::default());
        // Where two keys set the same end, the later one wins.
        while let Some((key, value)) = options.take_first_of(&BOUND_KEYS) {
            let end = if BOUND_KEYS[..4].contains(&key) { &mut lower } else { &mut upper };
            let text = if value.is_null() { None } else { Some(options.as_text(key, value)?) };
            match key {
                "from" | "to" => end.value = text,
                "include_lower" | "include_upper" => {
                    let included = text.and_then(|text| text.parse::<bool>().ok());
                    end.excluded = !included.ok_or_else(|| options.invalid(key, "true or false"))?;
                }
                _ => *end = End { value: text, excluded: !key.ends_with('e') },
            }
        }
        // A value is a point, for which the relations between ranges are all the same.
        options.word("relation", &["intersects", "within", "contains"])?;
        let format = options.text("format")?.as_deref().map(DateFormat::parse).transpose()?;
        let range = Self { field, lower, upper, format, time_zone: options.text("time_zone")? };
        range.zone()?;
        Ok(range)
    }

    pub(super) fn bind(&self, binder: &mut Binder) -> Result<Node, Error> {
        binder.count_clauses(1)?;
        match binder.target(&self.field)? {
            Target::Field(field) => self.bind_field(binder, field).map_err(unfit(field)),
            Target::Id | Target::Index => Err(unsupported_field(&self.field)),
            Target::Unmapped => Ok(Node::Nothing),
        }
    }

    fn bind_field(&self, binder: &Binder, field: &Field) -> Result<Node, mapping::Error> {
        let bounds = (self.lower.bound(), self.upper.bound());
        let codes = match &field.kind {
            _ if bounds == (Unbounded, Unbounded) => return Ok(exists::has_value(binder, field)),
            FieldKind::Text { .. } => {
                return Ok(Documents::with_terms_in(binder.shard.checkpoint, field, terms(field, bounds)?));
            }
            FieldKind::Keyword { .. } | FieldKind::Ip => {
                return Ok(ColumnValues::terms(field.id, vec![terms(field, bounds)?]));
            }
            FieldKind::Number(number) => number.between(bounds.0, bounds.1)?,
            FieldKind::Boolean | FieldKind::GeoPoint(_) | FieldKind::Completion(_) => {
                codes(bounds, |text, _| field.kind.code(text).map(i128::from))?
            }
            FieldKind::Date(format) | FieldKind::DateNanos(format) => {
                dates(&field.kind, bounds, self.format.as_ref().unwrap_or(format), &self.zone()?, binder.shard.now_ms)?
            }
        };
        Ok(ColumnValues::codes(field.id, vec![codes]))
    }

    fn zone(&self) -> Result<TimeZone, mapping::Error> {
        self.time_zone.as_deref().map_or(Ok(TimeZone::UTC), mapping::time_zone)
    }
}

fn terms(field: &Field, (lower, upper): Bounds) -> Result<TermRange, mapping::Error> {
    let term = |bound| match bound {
        Included(text) => field.kind.term(text).map(Included),
        Excluded(text) => field.kind.term(text).map(Excluded),
        Unbounded => Ok(Unbounded),
    };
    Ok((term(lower)?, term(upper)?))
}

pub(super) fn dates(
    kind: &FieldKind,
    bounds: Bounds,
    format: &DateFormat,
    zone: &TimeZone,
    now_ms: i64,
) -> Result<RangeInclusive<u64>, mapping::Error> {
    codes(bounds, |text, round| {
        let time = match kind {
            FieldKind::DateNanos(_) => format.evaluate_nanos(text, now_ms, zone, round)?,
            _ => format.evaluate(text, now_ms, zone, round)?.into(),
        };
        Ok(i128::from(code::from_i64(0)) + time)
    })
}

/// The codes between two bounds that each name a period: all of it is included, or all of it is left out.
fn codes(
    (lower, upper): Bounds,
    read: impl Fn(&str, Round) -> Result<i128, mapping::Error>,
) -> Result<RangeInclusive<u64>, mapping::Error> {
    let first = match lower {
        Included(text) => read(text, Round::Down)?,
        Excluded(text) => read(text, Round::Up)? + 1,
        Unbounded => 0,
    };
    let last = match upper {
        Included(text) => read(text, Round::Up)?,
        Excluded(text) => read(text, Round::Down)? - 1,
        Unbounded => u64::MAX.into(),
    };
    Ok(code::span(first, last))
}
