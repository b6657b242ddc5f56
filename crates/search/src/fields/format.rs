//! The `format` in which a field's values are shown. What it may be depends on the field's type.

use mapping::geo::Point;
use mapping::{DateFormat, Field, FieldKind};
use serde_json::Value;

use super::Origin;
use crate::Error;
use crate::decimal::Decimal;

pub(super) enum Format {
    Own,
    Date(DateFormat),
    Number(Decimal),
    Wkt,
}

impl Format {
    /// As in Elasticsearch, numbers take one only from a column, and points only from the source.
    pub(super) fn of(field: &Field, origin: Origin, written: Option<&str>) -> Result<Self, Error> {
        let Some(written) = written.filter(|written| *written != "use_field_mapping") else { return Ok(Self::Own) };
        let holds_dates = field.ends().map_or(field, |[first, _]| first).kind.is_date();
        match (&field.kind, origin, written) {
            _ if holds_dates => Ok(Self::Date(DateFormat::parse(written)?)),
            (FieldKind::Number(_), Origin::DocValues, _) => Decimal::parse(written).map(Self::Number),
            (FieldKind::GeoPoint(_), Origin::Source, "geojson") => Ok(Self::Own),
            (FieldKind::GeoPoint(_), Origin::Source, "wkt") => Ok(Self::Wkt),
            _ => Err(Error::IllegalArgument(format!(
                "the field [{}] of type [{}] does not support the [format] [{written:.64}] here",
                field.name,
                field.type_name()
            ))),
        }
    }

    /// A value from the source, if it fits the type.
    pub(super) fn show_text(&self, field: &Field, text: &str) -> Option<Value> {
        match self {
            Self::Wkt => {
                Point::from_text(text).ok().map(|Point { lat, lon }| format!("POINT ({lon:?} {lat:?})").into())
            }
            _ => field.show_text(text, self.of_dates()),
        }
    }

    /// A value from a column that holds no terms.
    pub(super) fn show_code(&self, kind: &FieldKind, code: u64) -> Value {
        match (self, kind) {
            (Self::Number(pattern), _) => pattern.print(kind.to_f64(code)).into(),
            // As in Elasticsearch, a column's floats show as doubles.
            (_, FieldKind::Number(number)) if !number.is_whole() => number.to_f64(code).into(),
            _ => kind.show(code, self.of_dates()),
        }
    }

    fn of_dates(&self) -> Option<&DateFormat> {
        if let Self::Date(format) = self { Some(format) } else { None }
    }
}
