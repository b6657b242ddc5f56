//! The areas that queries ask for, and the GeoJSON and WKT in which `geo_shape` gives them.

use mapping::geo::{self, Point};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Circle, Polygon, Rectangle, Region, Validation};
use crate::Error;
use crate::options::Options;

/// In all the polygons of one query. Each point within their bounds is held against each edge.
pub(crate) const MAX_CORNERS: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Shape {
    Circle {
        centre: Point,
        metres: f64,
    },
    Rectangle(Rectangle),
    /// Its outline, and then its holes.
    Polygon(Vec<Vec<Point>>),
}

impl Shape {
    /// The parts of the option `shape`.
    pub(crate) fn parse_all(options: &mut Options) -> Result<Vec<Self>, Error> {
        let json = options.take("shape").ok_or_else(|| options.error("needs a [shape]"))?;
        let converted = json.as_str().map(|text| from_wkt(text).ok_or_else(|| options.invalid("shape", "valid WKT")));
        let converted = converted.transpose()?;
        options.within("shape", converted.as_ref().unwrap_or(json), Self::from_geojson)
    }

    fn from_geojson(options: &mut Options) -> Result<Vec<Self>, Error> {
        let kind = options.word("type", &["envelope", "polygon", "multipolygon", "circle"])?;
        let kind = kind.ok_or_else(|| options.error("needs a [type]"))?;
        let coordinates = options.read("coordinates", "a list", |json| json.is_array().then_some(json))?;
        let coordinates = coordinates.ok_or_else(|| options.error("needs [coordinates]"))?;
        options.word("orientation", &["right", "counterclockwise", "ccw"])?;
        match (kind, items(coordinates)) {
            ("circle", _) => {
                let metres = geo::distance(&options.required_text("radius")?)?;
                Ok(vec![Self::circle(Validation::Refuse.point(coordinates)?, metres)?])
            }
            ("envelope", [first, second]) => {
                let corners = json!({ "top_left": first, "bottom_right": second });
                let rectangle =
                    options.within("coordinates", &corners, |it| Rectangle::parse(it, Validation::Refuse))?;
                Ok(vec![Self::Rectangle(rectangle)])
            }
            ("envelope", _) => Err(options.invalid("coordinates", "two corners")),
            ("polygon", _) => polygons(std::slice::from_ref(coordinates), options),
            (_, several) => polygons(several, options),
        }
    }

    pub(crate) fn circle(centre: Point, metres: f64) -> Result<Self, Error> {
        let circle = (metres > 0.0).then_some(Self::Circle { centre, metres });
        circle.ok_or_else(|| Error::IllegalArgument("a [distance] or a [radius] must be greater than zero".into()))
    }

    /// `None` if no point that a column can hold is within it.
    pub(crate) fn region(&self) -> Option<Region> {
        match self {
            &Self::Circle { centre, metres } => Some(Region::Circle(Circle::new(centre, metres))),
            Self::Rectangle(rectangle) => rectangle.bounds().map(Region::Rectangle),
            Self::Polygon(rings) => Some(Region::Polygon(Polygon::new(rings))),
        }
    }
}

fn items(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn polygons(listed: &[Value], options: &Options) -> Result<Vec<Shape>, Error> {
    if listed.iter().flat_map(items).map(|ring| items(ring).len()).sum::<usize>() > MAX_CORNERS {
        return Err(options.invalid("coordinates", &format!("at most {MAX_CORNERS} points")));
    }
    let ring = |json: &Value| -> Result<Vec<Point>, Error> {
        let points = items(json).iter().map(|json| Validation::Refuse.point(json)).collect::<Result<Vec<_>, _>>()?;
        match &points[..] {
            [first, _, _, .., last] if (first.lat, first.lon) == (last.lat, last.lon) => Ok(points),
            _ => Err(options.invalid("coordinates", "closed rings of at least four points")),
        }
    };
    let polygon = |json: &Value| {
        let rings = items(json).iter().map(ring).collect::<Result<Vec<_>, _>>()?;
        match rings.first() {
            None => Err(options.invalid("coordinates", "at least one ring for each polygon")),
            Some(outline) if crosses_date_line(outline) => {
                Err(options.error("does not support a polygon that crosses the date line; split it there"))
            }
            Some(_) => Ok(Shape::Polygon(rings)),
        }
    };
    listed.iter().map(polygon).collect()
}

/// Elasticsearch takes an outline so if it runs clockwise and spans more than half of the map, but not all.
fn crosses_date_line(outline: &[Point]) -> bool {
    let longitudes = || outline.iter().map(|point| point.lon);
    let width = longitudes().fold(f64::MIN, f64::max) - longitudes().fold(f64::MAX, f64::min);
    let twice_area: f64 = outline.iter().zip(&outline[1..]).map(|(a, b)| a.lon * b.lat - b.lon * a.lat).sum();
    twice_area < 0.0 && 180.0 < width && width < 360.0
}

/// The GeoJSON that says the same. WKT differs only in its brackets, and in having none around a point.
fn from_wkt(text: &str) -> Option<Value> {
    let (kind, body) = text.split_at(text.find('(')?);
    let mut json = String::new();
    for piece in body.trim_end().split_inclusive(['(', ')', ',']) {
        let numbers = piece.strip_suffix(['(', ')', ','])?;
        let point = numbers.split_whitespace().map(|number| number.parse().ok()).collect::<Option<Vec<f64>>>()?;
        if !point.is_empty() {
            json += &Value::from(point).to_string();
        }
        json += &piece[numbers.len()..].replace('(', "[").replace(')', "]");
    }
    model::json_tree::check(json.as_bytes()).ok()?;
    let coordinates: Value = serde_json::from_str(&json).ok()?;
    Some(match items(&coordinates) {
        [left, right, top, bottom] if kind.trim().eq_ignore_ascii_case("bbox") => {
            json!({ "type": "envelope", "coordinates": [[left[0], top[0]], [right[0], bottom[0]]] })
        }
        _ => json!({ "type": kind.trim(), "coordinates": coordinates }),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(wkt: &str) -> Result<Vec<Shape>, Error> {
        Shape::parse_all(&mut Options::new("a query".into(), &json!({ "shape": wkt }))?)
    }

    #[test]
    fn a_wide_polygon_is_refused_only_if_it_runs_clockwise() {
        assert!(parse("POLYGON ((-170 0, 170 0, 170 10, -170 10, -170 0))").is_ok());
        let error = parse("POLYGON ((170 0, -170 0, -170 10, 170 10, 170 0))").unwrap_err();
        assert!(error.to_string().contains("date line"), "{error}");
    }

    #[test]
    fn other_shapes_and_broken_text_are_refused() {
        let deep = format!("POLYGON {}", "(".repeat(100_000));
        let others = ["LINESTRING (0 0, 1 1)", "POLYGON ()", "POLYGON (())", "BBOX (1, 2, 3)", "BBOX (1, 2, NaN, 3)"];
        for wkt in others.into_iter().chain(["POLYGON ((0 0, 1 0, 1 1, 0 0)) é", "", &deep]) {
            assert!(parse(wkt).is_err(), "{wkt:.40}");
        }
    }
}
