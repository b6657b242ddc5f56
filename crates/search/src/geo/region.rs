//! Rectangles, circles and polygons, and which points of a column they hold.
//!
//! Each has [`Bounds`] that turn most points away by two comparisons of whole numbers.

use std::ops::RangeInclusive;

use mapping::geo::{Axis, EARTH_RADIUS, Point, Steps, geohash};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Validation;
use crate::Error;
use crate::options::Options;

/// The points from one corner northwards and eastwards to another, which may be across the date line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    from: Steps,
    to: Steps,
}

impl Bounds {
    /// The codes of the points at its latitudes.
    pub(crate) fn band(self) -> RangeInclusive<u64> {
        Steps { lon: 0, ..self.from }.code()..=Steps { lon: -1, ..self.to }.code()
    }

    /// Its [meridians](Steps::meridian): two ranges if it lies across Greenwich.
    pub(crate) fn meridians(self) -> Vec<RangeInclusive<u64>> {
        let (west, east) = (self.from.meridian(), self.to.meridian());
        if west <= east { vec![west..=east] } else { vec![0..=east, west..=u64::MAX] }
    }

    #[inline]
    pub(crate) fn contains(self, Steps { lat, lon }: Steps) -> bool {
        let eastwards = |lon: i32| lon.wrapping_sub(self.from.lon).cast_unsigned();
        (self.from.lat <= lat) & (lat <= self.to.lat) & (eastwards(lon) <= eastwards(self.to.lon))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Region {
    Rectangle(Bounds),
    Circle(Circle),
    Polygon(Polygon),
}

impl Region {
    pub(crate) fn bounds(&self) -> Bounds {
        match self {
            Self::Rectangle(bounds) | Self::Circle(Circle { bounds, .. }) | Self::Polygon(Polygon { bounds, .. }) => {
                *bounds
            }
        }
    }

    #[inline]
    pub(crate) fn contains(&self, steps: Steps) -> bool {
        self.bounds().contains(steps)
            && match self {
                Self::Rectangle(_) => true,
                Self::Circle(circle) => circle.holds(steps.point()),
                Self::Polygon(polygon) => polygon.holds(steps),
            }
    }
}

/// As a request gives it. If its left is east of its right, it crosses the date line.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Rectangle {
    top: f64,
    left: f64,
    bottom: f64,
    right: f64,
}

impl Rectangle {
    /// Reads two opposite corners, the four sides, or `wkt`.
    pub(crate) fn parse(options: &mut Options, validation: Validation) -> Result<Self, Error> {
        // By whether they are the greater: the bottom and the top, and the left and the right.
        let (mut lats, mut lons) =
            ([options.number("bottom")?, options.number("top")?], [options.number("left")?, options.number("right")?]);
        for (key, north, east) in
            [("top_left", 1, 0), ("top_right", 1, 1), ("bottom_left", 0, 0), ("bottom_right", 0, 1)]
        {
            if let Some(json) = options.take(key) {
                let cell = json.as_str().and_then(|name| geohash::corners(name).ok());
                let corners = cell.map_or_else(|| Point::from_json(json).map(|point| [point; 2]), Ok)?;
                (lats[north], lons[east]) = (Some(corners[north].lat), Some(corners[east].lon));
            }
        }
        if let Some([left, right, top, bottom]) = options.read("wkt", "BBOX (left, right, top, bottom)", envelope)? {
            (lats, lons) = ([Some(bottom), Some(top)], [Some(left), Some(right)]);
        }
        let ([Some(bottom), Some(top)], [Some(left), Some(right)]) = (lats, lons) else {
            return Err(options.error("needs two opposite corners, or all of [top], [left], [bottom] and [right]"));
        };
        let is_whole_turn = right - left >= 360.0;
        let Point { lat: top, lon: left } = validation.admit(Point { lat: top, lon: left })?;
        let Point { lat: bottom, lon: right } = validation.admit(Point { lat: bottom, lon: right })?;
        if top < bottom {
            return Err(Error::IllegalArgument(format!("top is below bottom corner: {top:?} vs. {bottom:?}")));
        }
        let (left, right) = if is_whole_turn { (-180.0, 180.0) } else { (left, right) };
        Ok(Self { top, left, bottom, right })
    }

    /// `None` if no point that a column can hold is within it.
    pub(crate) fn bounds(self) -> Option<Bounds> {
        let Self { top, bottom, right, .. } = self;
        let left = if self.left == 180.0 && right < 180.0 { -180.0 } else { self.left };
        let from = Steps { lat: Axis::LAT.ceil(bottom), lon: Axis::LON.ceil(left) };
        let to = Point { lat: top, lon: right }.steps();
        let is_empty = bottom == 90.0 || left == 180.0 || from.lat > to.lat || (left <= right && from.lon > to.lon);
        (!is_empty).then_some(Bounds { from, to })
    }
}

fn envelope(json: &Value) -> Option<[f64; 4]> {
    let (shape, rest) = json.as_str()?.split_once('(')?;
    let sides = rest.trim_end().strip_suffix(')').filter(|_| shape.trim().eq_ignore_ascii_case("bbox"))?.split(',');
    let sides = sides.map(|side| side.trim().parse().ok().filter(|side: &f64| side.is_finite()));
    sides.collect::<Option<Vec<_>>>()?.try_into().ok()
}

#[derive(Clone, Debug)]
pub(crate) struct Circle {
    pub(crate) bounds: Bounds,
    centre: Point,
    metres: f64,
    /// The sine and cosine of the centre's latitude.
    slope: (f64, f64),
    /// The square of a chord of the unit sphere that is a little shorter than the radius.
    safe_chord: f64,
}

impl Circle {
    /// More than rounding can put a distance off by, in metres.
    const MARGIN: f64 = 0.5;

    pub(crate) fn new(centre: Point, metres: f64) -> Self {
        let slope = centre.lat.to_radians().sin_cos();
        let angle = (metres + Self::MARGIN) / EARTH_RADIUS;
        let [south, north] = [-1.0, 1.0].map(|side| centre.lat + side * angle.to_degrees());
        let [west, east] = if south > -90.0 && north < 90.0 {
            let reach = (angle.sin() / slope.1).min(1.0).asin().to_degrees();
            [-reach, reach].map(|reach| Point { lon: centre.lon + reach, ..centre }.wrapped().lon)
        } else {
            [-180.0, 180.0]
        };
        let bounds =
            Bounds { from: Point { lat: south, lon: west }.steps(), to: Point { lat: north, lon: east }.steps() };
        let safe_angle = ((metres - Self::MARGIN) / EARTH_RADIUS).clamp(0.0, 3.0);
        Self { bounds, centre, metres, slope, safe_chord: (2.0 * (safe_angle / 2.0).sin()).powi(2) }
    }

    #[inline]
    fn holds(&self, point: Point) -> bool {
        // A sine is no more than its angle, and a cosine no more than its tangent line. That settles most points
        // without trigonometry.
        let (north, east) = ((point.lat - self.centre.lat).to_radians(), (point.lon - self.centre.lon).to_radians());
        let (sin, cos) = self.slope;
        north * north + cos * (cos - sin * north) * east * east < self.safe_chord
            || self.centre.distance(point) <= self.metres
    }
}

/// Its edges are straight on a flat map, and belong to it.
#[derive(Clone, Debug)]
pub(crate) struct Polygon {
    bounds: Bounds,
    edges: Vec<(Point, Point)>,
}

impl Polygon {
    /// Of an outline, which must have a corner, and its holes. The last corner of each is joined to the first.
    pub(crate) fn new(rings: &[Vec<Point>]) -> Self {
        let corners = &rings[0];
        let extreme = |pick: fn(f64, f64) -> f64| {
            corners.iter().fold(corners[0], |a, b| Point { lat: pick(a.lat, b.lat), lon: pick(a.lon, b.lon) }).steps()
        };
        Self {
            bounds: Bounds { from: extreme(f64::min), to: extreme(f64::max) },
            edges: rings
                .iter()
                .flat_map(|ring| ring.iter().copied().zip(ring.iter().copied().cycle().skip(1)))
                .collect(),
        }
    }

    /// Counts the edges that a ray to the east crosses.
    fn holds(&self, steps: Steps) -> bool {
        let (point, mut is_inside) = (steps.point(), false);
        for (a, b) in &self.edges {
            if point.lat < a.lat.min(b.lat) || point.lat > a.lat.max(b.lat) {
                continue;
            }
            let side = (b.lon - a.lon) * (point.lat - a.lat) - (point.lon - a.lon) * (b.lat - a.lat);
            if side == 0.0 && (a.lon.min(b.lon)..=a.lon.max(b.lon)).contains(&point.lon) {
                return true;
            }
            is_inside ^= (a.lat > point.lat) != (b.lat > point.lat) && (side > 0.0) == (b.lat > a.lat);
        }
        is_inside
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_circle_holds_the_points_within_its_radius_and_no_others() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut between = |limit: f64| (2.0 * random.f64() - 1.0) * limit;
        for _ in 0..20_000 {
            let (centre, spread) = (Point { lat: between(90.0), lon: between(180.0) }, 10_f64.powf(between(4.5) - 2.0));
            let steps =
                Point { lat: centre.lat + between(spread), lon: centre.lon + between(spread) }.wrapped().steps();
            let distance = centre.distance(steps.point());
            for metres in [distance, distance.next_down(), distance * (1.0 + between(1.0))] {
                let region = Region::Circle(Circle::new(centre, metres));
                assert_eq!(region.contains(steps), distance <= metres, "{centre:?} {steps:?} {metres}");
                assert!(distance > metres || region.bounds().band().contains(&steps.code()));
            }
        }
    }

    #[test]
    fn a_polygon_holds_its_edges_and_not_its_notch() {
        let corners = [(0, 0), (0, 45), (45, 45), (10, 20), (45, 0)];
        let point = |(lat, lon): (i32, i32)| Point { lat: lat.into(), lon: lon.into() };
        let region = Region::Polygon(Polygon::new(&[corners.map(point).into()]));
        let holds = |place| region.contains(point(place).steps());
        assert!([(5, 20), (30, 2), (0, 20), (45, 45), (20, 0)].into_iter().all(holds));
        assert!(![(30, 20), (45, 20), (-1, 20), (20, 46)].into_iter().any(holds));
    }
}
