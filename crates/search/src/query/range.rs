//! `range`: documents with a value between two bounds.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeInclusive;

use jiff::tz::TimeZone;
use mapping::{DateFormat, Field, FieldKind, Round, code};
use serde::{Deserialize, Serialize};

use super::binder::{Binder, Target, unfit, unsupported_field};
use super::exists;
use super::expr::Expr;
use super::keyed;
use super::run::{ColumnValues, Pattern, TermRange};
use super::spans::Relation;
use crate::Error;
use crate::options::Options;

const BOUND_KEYS: [&str; 8] = ["gt", "gte", "from", "include_lower", "lt", "lte", "to", "include_upper"];

pub(super) type Bounds<'a> = (Bound<&'a str>, Bound<&'a str>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Range {
    pub(super) field: String,
    lower: End,
    upper: End,
    /// Any other field's value is a point, for which they are all the same.
    relation: Relation,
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
        let relations =
            [("intersects", Relation::Intersects), ("within", Relation::Within), ("contains", Relation::Contains)];
        let relation = options.choice("relation", &relations)?.unwrap_or_default();
        let format = options.text("format")?.as_deref().map(DateFormat::parse).transpose()?;
        Ok(Self { field, lower, upper, relation, format, time_zone: time_zone(options)? })
    }

    pub(super) fn bind<'a>(&self, binder: &mut Binder<'a>) -> Result<Expr<'a>, Error> {
        let (target, bounds) = (binder.target(&self.field)?, (self.lower.bound(), self.upper.bound()));
        related(binder, target, bounds, self.relation, self.format.as_ref(), self.time_zone.as_deref())
    }
}

pub(super) fn time_zone(options: &mut Options) -> Result<Option<String>, Error> {
    let name = options.text("time_zone")?;
    name.as_deref().map(mapping::time_zone).transpose()?;
    Ok(name)
}

/// `format` and `zone` are for dates.
pub(super) fn between<'a>(
    binder: &mut Binder<'a>,
    target: Target<'a>,
    bounds: Bounds,
    format: Option<&DateFormat>,
    zone: Option<&str>,
) -> Result<Expr<'a>, Error> {
    related(binder, target, bounds, Relation::default(), format, zone)
}

fn related<'a>(
    binder: &mut Binder<'a>,
    target: Target<'a>,
    bounds: Bounds,
    relation: Relation,
    format: Option<&DateFormat>,
    zone: Option<&str>,
) -> Result<Expr<'a>, Error> {
    binder.count_clauses(1)?;
    let zone = || zone.map_or(Ok(TimeZone::UTC), mapping::time_zone);
    let field = match target {
        Target::Field(field) => field,
        Target::Id | Target::Index => return Err(unsupported_field(target.name())),
        Target::Key(_, key) => return Ok(keyed::between(&binder.key(key), bounds)),
        Target::Unmapped => return Ok(Expr::Nothing),
    };
    let (shown, unfit) = (show(&field.name, bounds), unfit(field));
    let codes = match &field.kind {
        _ if bounds == (Unbounded, Unbounded) => return Ok(Expr::filter(exists::has_value(binder, field), shown)),
        FieldKind::Text { .. } | FieldKind::Keyword { .. } => {
            return Ok(Expr::Pattern(field, Pattern::Range(terms(field, bounds).map_err(unfit)?), shown));
        }
        FieldKind::Ip => {
            return Ok(Expr::filter(ColumnValues::terms(field.id, vec![terms(field, bounds).map_err(unfit)?]), shown));
        }
        FieldKind::Number(number) => number.between(bounds.0, bounds.1),
        FieldKind::Date(own) | FieldKind::DateNanos(own) => {
            dates(&field.kind, bounds, format.unwrap_or(own), &zone()?, binder.shard.now_ms)
        }
        FieldKind::Range(_) => return Ok(Expr::filter(relation.to(bounds, field, (format, &zone()?), binder)?, shown)),
        kind => codes(bounds, |text, _| kind.code(text).map(i128::from)),
    };
    Ok(Expr::filter(ColumnValues::codes(field.id, vec![codes.map_err(unfit)?]), shown))
}

pub(super) fn show(name: &str, (lower, upper): Bounds) -> String {
    let end = |bound, [included, excluded]: [char; 2]| match bound {
        Included(text) => (included, text),
        Excluded(text) => (excluded, text),
        Unbounded => (included, "*"),
    };
    let ((open, lower), (close, upper)) = (end(lower, ['[', '{']), end(upper, [']', '}']));
    format!("{name}:{open}{lower} TO {upper}{close}")
}

fn terms(field: &Field, (lower, upper): Bounds) -> Result<TermRange, mapping::Error> {
    let term = |bound| match bound {
        Included(text) => field.term(text).map(Included),
        Excluded(text) => field.term(text).map(Excluded),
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
