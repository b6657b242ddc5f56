//! The ways to write a point, which are the same in documents and in searches.

use serde_json::Value;

use super::{Point, geohash};
use crate::error::{Error, preview};
use crate::field::scalar_text;

/// What a `geo_point` field takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rules {
    /// Whether a point that is out of range is wrapped.
    pub(crate) ignore_malformed: bool,
    /// Whether a third coordinate may be given.
    pub(crate) ignore_z_value: bool,
}

impl Point {
    /// Reads any notation. The point may be out of range: see [`checked`](Self::checked).
    pub fn from_json(json: &Value) -> Result<Self, Error> {
        Rules::SEARCH.json(json)
    }

    /// Reads `lat,lon`, `POINT (lon lat)`, or a geohash for its south-west corner.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        Rules::SEARCH.text(text)
    }

    /// Whether `json` is an array of points, rather than one point as an array.
    pub fn is_list(json: &Value) -> bool {
        json.as_array().is_some_and(|items| !items.first().is_some_and(Value::is_number))
    }
}

impl Rules {
    const SEARCH: Self = Self { ignore_malformed: false, ignore_z_value: true };

    /// Each point in a document's value, or why it is none. A `null` gives `None`.
    pub(crate) fn points(self, json: &Value) -> Vec<Option<Result<Point, Error>>> {
        match json {
            Value::Null => vec![None],
            Value::Array(items) if Point::is_list(json) => items.iter().flat_map(|item| self.points(item)).collect(),
            _ => vec![Some(self.json(json).and_then(|point| self.admit(point)))],
        }
    }

    /// The point in a document's text.
    pub(crate) fn point(self, text: &str) -> Result<Point, Error> {
        self.admit(self.text(text)?)
    }

    fn admit(self, point: Point) -> Result<Point, Error> {
        if self.ignore_malformed { Ok(point.wrapped()) } else { point.checked() }
    }

    fn json(self, json: &Value) -> Result<Point, Error> {
        let number = |value: &Value| value.as_f64().or_else(|| coordinate(&scalar_text(value)?));
        let array = |items: &[Value]| self.pair(items.iter().map(Value::as_f64)).map(|[lon, lat]| Point { lat, lon });
        let point = match json {
            Value::String(text) => return self.text(text),
            Value::Array(items) => array(items),
            Value::Object(members) => match (members.len(), &json["geohash"], json["type"].as_str()) {
                (1, Value::String(name), _) => Some(geohash::corners(name)?[0]),
                (2, _, Some(shape)) if shape.eq_ignore_ascii_case("point") => {
                    json["coordinates"].as_array().and_then(|items| array(items))
                }
                (2, _, None) => number(&json["lat"]).zip(number(&json["lon"])).map(|(lat, lon)| Point { lat, lon }),
                _ => None,
            },
            _ => None,
        };
        point.ok_or_else(|| self.unreadable(&json.to_string()))
    }

    fn text(self, text: &str) -> Result<Point, Error> {
        let point = if let Some((shape, rest)) = text.split_once('(') {
            let within = rest.trim_end().strip_suffix(')').filter(|_| shape.trim().eq_ignore_ascii_case("point"));
            within
                .and_then(|within| self.pair(within.split_whitespace().map(coordinate)))
                .map(|[lon, lat]| Point { lat, lon })
        } else if text.contains(',') {
            self.pair(text.split(',').map(coordinate)).map(|[lat, lon]| Point { lat, lon })
        } else {
            Some(geohash::corners(text)?[0])
        };
        point.ok_or_else(|| self.unreadable(text))
    }

    /// The first two coordinates, of two or of three.
    fn pair(self, mut numbers: impl Iterator<Item = Option<f64>>) -> Option<[f64; 2]> {
        let pair = [numbers.next()??, numbers.next()??];
        let height_fits = numbers.next().is_none_or(|height| height.is_some() && self.ignore_z_value);
        (height_fits && numbers.next().is_none()).then_some(pair)
    }

    fn unreadable(self, written: &str) -> Error {
        let height = if self.ignore_z_value { "" } else { ", without a height since [ignore_z_value] is false" };
        Error::Value(format!(
            "[{}] is no point: expected [lat] and [lon], \"lat,lon\", [lon, lat], a geohash, or a point in WKT or \
             GeoJSON{height}",
            preview(written)
        ))
    }
}

fn coordinate(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|degrees: &f64| degrees.is_finite())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_notation_gives_the_same_point() {
        let notations = json!([
            {"lat": 45, "lon": "-90.0"}, "45, -90", "45,-90,7", [-90, 45], [-90, 45, 7], "POINT (-90 45)",
            "point(-90 45 7)", "f0", {"geohash": "f"}, {"type": "Point", "coordinates": [-90, 45]},
        ]);
        for json in notations.as_array().unwrap() {
            assert_eq!(Point::from_json(json), Ok(Point { lat: 45.0, lon: -90.0 }), "{json}");
        }
    }

    #[test]
    fn what_is_no_point_is_refused() {
        let faulty = json!([
            1, true, "", "a", "1,", "1,2,3,4", "NaN,1", [1], [1, "2"], {"lat": 1}, {"lat": 1, "lon": 2, "x": 3},
            "LINE (1 2)", "POINT (1)", {"type": "Polygon", "coordinates": [1, 2]},
        ]);
        assert!(faulty.as_array().unwrap().iter().all(|json| Point::from_json(json).is_err()));
    }
}
