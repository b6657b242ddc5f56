//! `gauss`, `exp` and `linear`: a number that falls from 1 as a value moves away from an origin.
//!
//! It is 1 up to `offset`, and `decay` at `scale` beyond that. A document without a value has 1.

use std::fmt::{self, Display};

use engine::SegmentView;
use jiff::tz::TimeZone;
use mapping::geo::{self, Point};
use mapping::{Field, FieldId, FieldKind, Round};
use model::units;
use serde::{Deserialize, Serialize};
use tantivy::DocId;

use super::{check_numeric, number};
use crate::options::{self, Options};
use crate::query::binder::unfit;
use crate::query::run::Factor;
use crate::{Error, Shard};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Decay {
    curve: Curve,
    pub(super) field: String,
    /// These three are read by the field's type.
    origin: Option<String>,
    scale: String,
    offset: Option<String>,
    decay: f64,
    pick: Pick,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Curve {
    Gauss,
    Exp,
    Linear,
    /// That of `distance_feature`.
    Reciprocal,
}

/// Which distance counts for a document with several values.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Pick {
    Min,
    Max,
    Sum,
    Avg,
    Median,
}

impl Decay {
    pub(super) fn parse(options: &mut Options, curve: Curve) -> Result<Self, Error> {
        let picks =
            [("min", Pick::Min), ("max", Pick::Max), ("sum", Pick::Sum), ("avg", Pick::Avg), ("median", Pick::Median)];
        let pick = options.choice("multi_value_mode", &picks)?.unwrap_or(Pick::Min);
        let field = options.enter_field(None)?;
        let origin = origin(options)?;
        let share = |json| options::number(json).filter(|share| 0.0 < *share && *share < 1.0);
        let decay = options.read("decay", "a number between 0 and 1", share)?.unwrap_or(0.5);
        Ok(Self {
            curve,
            field,
            origin,
            scale: options.required_text("scale")?,
            offset: options.text("offset")?,
            decay,
            pick,
        })
    }

    /// For `distance_feature`: a half at the `pivot`, by the nearest value.
    pub(super) fn parse_pivoted(options: &mut Options) -> Result<Self, Error> {
        let origin = Some(origin(options)?.ok_or_else(|| options.error("needs an [origin]"))?);
        let (field, scale) = (options.required_text("field")?, options.required_text("pivot")?);
        Ok(Self { curve: Curve::Reciprocal, field, origin, scale, offset: None, decay: 0.5, pick: Pick::Min })
    }

    pub(super) fn bind(&self, shard: &Shard) -> Result<impl Factor + use<>, Error> {
        let field = shard.mapping.field(&self.field).ok_or_else(|| self.error("a field that is mapped"))?;
        let origin = self.origin(field, shard.now_ms)?;
        let length = |text: &str| match field.kind {
            FieldKind::GeoPoint(_) => geo::distance(text).ok(),
            FieldKind::Date(_) | FieldKind::DateNanos(_) => {
                Some(units::parse_time("scale", text).ok()??.as_millis() as f64)
            }
            _ => text.parse().ok().filter(|length: &f64| length.is_finite()),
        };
        let scale = length(&self.scale).filter(|scale| *scale > 0.0);
        let scale = scale.ok_or_else(|| self.error("a [scale] or a [pivot] above 0, in units that fit the field"))?;
        let offset = self.offset.as_deref().map_or(Some(0.0), length).filter(|offset| *offset >= 0.0);
        let offset = offset.ok_or_else(|| self.error("an [offset] of at least 0, in units that fit the field"))?;
        let steepness = match self.curve {
            Curve::Gauss => self.decay.ln() / (scale * scale),
            Curve::Exp => self.decay.ln() / scale,
            Curve::Linear => (self.decay - 1.0) / scale,
            Curve::Reciprocal => (1.0 - self.decay.recip()) / scale,
        };
        Ok(Bound { curve: self.curve, pick: self.pick, field: field.id, origin, offset, steepness })
    }

    fn origin(&self, field: &Field, now_ms: i64) -> Result<Origin, Error> {
        let text = self.origin.as_deref().or(field.kind.is_date().then_some("now"));
        let text = text.ok_or_else(|| self.error("an [origin]"))?;
        let origin = match &field.kind {
            FieldKind::GeoPoint(_) if field.doc_values => {
                return Point::from_text(text).and_then(Point::checked).map(Origin::Point).map_err(unfit(field));
            }
            FieldKind::Date(format) | FieldKind::DateNanos(format) => {
                // Elasticsearch takes a day for its end only in `distance_feature`.
                let round = if matches!(self.curve, Curve::Reciprocal) { Round::Up } else { Round::Down };
                Some(format.evaluate(text, now_ms, &TimeZone::UTC, round).map_err(unfit(field))? as f64)
            }
            _ => text.parse().ok().filter(|origin: &f64| origin.is_finite()),
        };
        check_numeric(field)?;
        Ok(Origin::Number(origin.ok_or_else(|| self.error("a number as its [origin]"))?, field.kind.clone()))
    }

    fn error(&self, needed: &str) -> Error {
        Error::QueryShard(format!("{self} needs {needed}"))
    }
}

fn origin(options: &mut Options) -> Result<Option<String>, Error> {
    options.read("origin", "a number, a date or a point", |json| {
        options::text(json).or_else(|| Point::from_json(json).ok().map(|point| format!("{},{}", point.lat, point.lon)))
    })
}

impl Display for Decay {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} decay on [{}]", format!("{:?}", self.curve).to_lowercase(), self.field)
    }
}

enum Origin {
    Number(f64, FieldKind),
    Point(Point),
}

struct Bound {
    curve: Curve,
    pick: Pick,
    field: FieldId,
    origin: Origin,
    offset: f64,
    /// It is negative.
    steepness: f64,
}

impl Bound {
    #[inline]
    fn distance(&self, code: u64) -> f64 {
        let distance = match &self.origin {
            Origin::Number(origin, kind) => (number(kind, code) - origin).abs(),
            Origin::Point(origin) => origin.distance(Point::from_code(code)),
        };
        (distance - self.offset).max(0.0)
    }

    /// There is at least one distance.
    fn pick(&self, distances: &mut [f64]) -> f64 {
        distances.sort_unstable_by(f64::total_cmp);
        let count = distances.len();
        match self.pick {
            Pick::Min => distances[0],
            Pick::Max => distances[count - 1],
            Pick::Sum => distances.iter().sum(),
            Pick::Avg => distances.iter().sum::<f64>() / count as f64,
            Pick::Median => distances[(count - 1) / 2].midpoint(distances[count / 2]),
        }
    }
}

impl Factor for Bound {
    fn fill(&self, segment: &SegmentView, docs: &[DocId], values: &mut [f64]) -> Result<(), String> {
        values.fill(0.0);
        match segment.column(self.field) {
            None => {}
            Some(column) if column.get_cardinality().is_multivalue() => {
                let mut distances = Vec::new();
                for (&doc, value) in docs.iter().zip(values.iter_mut()) {
                    distances.clear();
                    distances.extend(column.values_for_doc(doc).map(|code| self.distance(code)));
                    *value = if distances.is_empty() { 0.0 } else { self.pick(&mut distances) };
                }
            }
            Some(column) => {
                let mut codes = vec![None; docs.len()];
                column.first_vals(docs, &mut codes);
                values
                    .iter_mut()
                    .zip(codes)
                    .for_each(|(value, code)| *value = code.map_or(0.0, |code| self.distance(code)));
            }
        }
        for value in values {
            *value = match self.curve {
                Curve::Gauss => (self.steepness * *value * *value).exp(),
                Curve::Exp => (self.steepness * *value).exp(),
                Curve::Linear => (1.0 + self.steepness * *value).max(0.0),
                Curve::Reciprocal => (1.0 - self.steepness * *value).recip(),
            };
        }
        Ok(())
    }
}
