//! What the queries, the sort and the aggregations on points share: their options, and regions of the map.

mod region;
mod shape;

use mapping::geo::Point;
use mapping::{FieldId, FieldKind, Mapping};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::region::{Bounds, Circle, Polygon, Rectangle, Region};
pub(crate) use self::shape::{MAX_CORNERS, Shape};
use crate::Error;
use crate::options::Options;

/// The `distance_type`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Metric {
    Arc,
    Plane,
}

/// How distances are told: the `distance_type`, and the metres in a `unit`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Ruler {
    pub(crate) metric: Metric,
    pub(crate) unit: f64,
}

impl Ruler {
    pub(crate) fn parse(options: &mut Options) -> Result<Self, Error> {
        let is_plane = options.word("distance_type", &["arc", "plane"])? == Some("plane");
        let unit = options.string("unit")?.map_or(Ok(1.0), mapping::geo::unit)?;
        Ok(Self { metric: if is_plane { Metric::Plane } else { Metric::Arc }, unit })
    }

    #[inline]
    pub(crate) fn measure(self, from: Point, to: Point) -> f64 {
        let metres = if self.metric == Metric::Arc { from.distance(to) } else { from.plane_distance(to) };
        metres / self.unit
    }
}

/// The `validation_method`: what becomes of a point that is out of range.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Validation {
    Refuse,
    Wrap,
}

impl Validation {
    pub(crate) fn parse(options: &mut Options) -> Result<Self, Error> {
        let method = options.word("validation_method", &["strict", "coerce", "ignore_malformed"])?;
        Ok(if method.is_none_or(|method| method == "strict") { Self::Refuse } else { Self::Wrap })
    }

    pub(crate) fn point(self, json: &Value) -> Result<Point, Error> {
        self.admit(Point::from_json(json)?)
    }

    fn admit(self, point: Point) -> Result<Point, Error> {
        Ok(if self == Self::Wrap { point.wrapped() } else { point.checked()? })
    }
}

/// The `geo_point` field called `name`. `None` if it is not mapped and that `may_be_unmapped`.
pub(crate) fn field(mapping: &Mapping, name: &str, may_be_unmapped: bool) -> Result<Option<FieldId>, Error> {
    let problem = match mapping.field(name) {
        None if may_be_unmapped => return Ok(None),
        None => "is not mapped".to_owned(),
        Some(field) if !matches!(field.kind, FieldKind::GeoPoint(_)) => format!("is a [{}]", field.kind.name()),
        Some(field) if !field.indexed && !field.doc_values => "is not indexed and has no doc values".to_owned(),
        Some(field) => return Ok(Some(field.id)),
    };
    Err(Error::QueryShard(format!("failed to find the geo_point field [{name}]: it {problem}")))
}
