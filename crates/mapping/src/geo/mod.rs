//! Points on the Earth: how they are written, how a column holds them, and how far apart they are.
//!
//! A point is kept as Lucene keeps it, as two 32-bit steps of about a centimetre, and distances are worked out from
//! what is kept. So both find the same points at the edge of a shape.

pub mod geohash;
mod notation;

use serde::{Deserialize, Serialize};

pub use self::notation::Rules;
use crate::code;
use crate::error::{Error, preview};

/// The mean radius, in metres.
pub const EARTH_RADIUS: f64 = 6_371_008.771_4;

const STEPS: f64 = (1_u64 << 32) as f64;

/// Each unit's names, and its length in metres.
const UNITS: [(&[&str], f64); 9] = [
    (&["mm", "millimeters"], 0.001),
    (&["cm", "centimeters"], 0.01),
    (&["m", "meters"], 1.0),
    (&["km", "kilometers"], 1000.0),
    (&["in", "inch"], 0.0254),
    (&["ft", "feet"], 0.3048),
    (&["yd", "yards"], 0.9144),
    (&["mi", "miles"], 1609.344),
    (&["NM", "nmi", "nauticalmiles"], 1852.0),
];

/// In degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub lat: f64,
    pub lon: f64,
}

/// A point as it is kept: the steps of each [`Axis`] from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Steps {
    pub lat: i32,
    pub lon: i32,
}

/// Latitude or longitude, as the degrees of one step.
#[derive(Clone, Copy)]
pub struct Axis(f64);

impl Axis {
    pub const LAT: Self = Self(1.0 / (STEPS / 180.0));
    pub const LON: Self = Self(1.0 / (STEPS / 360.0));

    /// The last step that is not above `degrees`.
    #[inline]
    pub fn floor(self, degrees: f64) -> i32 {
        (degrees / self.0).floor() as i32
    }

    /// The first step that is not below `degrees`, or the last of all.
    pub fn ceil(self, degrees: f64) -> i32 {
        (degrees / self.0).ceil() as i32
    }

    #[inline]
    pub fn degrees(self, steps: i32) -> f64 {
        f64::from(steps) * self.0
    }
}

impl Steps {
    /// Codes sort by latitude first, so those of a band of latitudes are one range.
    #[inline]
    pub fn code(self) -> u64 {
        code::from_i64(i64::from(self.lat) << 32 | i64::from(self.lon.cast_unsigned()))
    }

    #[inline]
    pub fn from_code(code: u64) -> Self {
        let both = code::to_i64(code);
        Self { lat: (both >> 32) as i32, lon: both as i32 }
    }

    /// Its steps eastwards from Greenwich.
    #[inline]
    pub fn meridian(self) -> u64 {
        self.lon.cast_unsigned().into()
    }

    #[inline]
    pub fn point(self) -> Point {
        Point { lat: Axis::LAT.degrees(self.lat), lon: Axis::LON.degrees(self.lon) }
    }
}

impl Point {
    pub fn steps(self) -> Steps {
        Steps { lat: Axis::LAT.floor(self.lat), lon: Axis::LON.floor(self.lon) }
    }

    /// The point that a value of a `geo_point` column stands for.
    #[inline]
    pub fn from_code(code: u64) -> Self {
        Steps::from_code(code).point()
    }

    /// Fails unless both coordinates are in range.
    pub fn checked(self) -> Result<Self, Error> {
        for (name, degrees, limit) in [("latitude", self.lat, 90.0), ("longitude", self.lon, 180.0)] {
            if degrees.abs() > limit {
                return Err(Error::Value(format!("illegal {name} [{degrees}]: it must be from -{limit} to {limit}")));
            }
        }
        Ok(self)
    }

    /// The same place with both coordinates in range: past a pole, a meridian goes on down the other side.
    pub fn wrapped(self) -> Self {
        let turn =
            |degrees: f64| if degrees.abs() > 180.0 { 180.0 - (180.0 - degrees).rem_euclid(360.0) } else { degrees };
        match turn(self.lat) {
            lat if lat.abs() > 90.0 => Self { lat: 180_f64.copysign(lat) - lat, lon: turn(self.lon + 180.0) },
            lat => Self { lat, lon: turn(self.lon) },
        }
    }

    /// The metres to `other` along a great circle.
    #[inline]
    pub fn distance(self, other: Self) -> f64 {
        let versine = |degrees: f64| 1.0 - degrees.to_radians().cos();
        let cosines = self.lat.to_radians().cos() * other.lat.to_radians().cos();
        let chord = versine(self.lat - other.lat) + cosines * versine(self.lon - other.lon);
        2.0 * EARTH_RADIUS * (chord / 2.0).sqrt().min(1.0).asin()
    }

    /// The metres to `other` on a flat map, which is good enough nearby.
    #[inline]
    pub fn plane_distance(self, other: Self) -> f64 {
        let east = (other.lon - self.lon).to_radians() * self.lat.midpoint(other.lat).to_radians().cos();
        let north = (other.lat - self.lat).to_radians();
        (east * east + north * north).sqrt() * EARTH_RADIUS
    }
}

/// The metres in one of the unit called `name`.
pub fn unit(name: &str) -> Result<f64, Error> {
    let known = UNITS.iter().find(|(names, _)| names.contains(&name));
    known.map(|&(_, metres)| metres).ok_or_else(|| Error::Value(format!("[{}] is no unit of distance", preview(name))))
}

/// The metres in a distance such as `2.5km`. A bare number is in metres.
pub fn distance(text: &str) -> Result<f64, Error> {
    let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let unit = if number.len() == text.len() { 1.0 } else { unit(&text[number.len()..])? };
    let metres = number.trim().parse::<f64>().ok().map(|number| number * unit).filter(|metres| metres.is_finite());
    metres.ok_or_else(|| Error::Value(format!("[{}] is no distance", preview(text))))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn distances_take_units() {
        let metres = ["500", "2km", "1 mi", "1nmi", "1e3mm"].map(|text| distance(text).unwrap());
        assert_eq!(metres, [500.0, 2000.0, 1609.344, 1852.0, 1.0]);
        assert!(["", "km", "2 parsecs", "inf", "1e999m"].iter().all(|text| distance(text).is_err()));
    }

    #[test]
    fn a_quarter_of_a_meridian_is_ten_thousand_kilometres() {
        let (pole, equator) = (Point { lat: 90.0, lon: 0.0 }, Point { lat: 0.0, lon: 77.0 });
        assert_eq!(pole.distance(equator).round(), 10_007_557.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_point_is_kept_to_two_centimetres(lat in -90.0..=90.0, lon in -180.0..=180.0) {
            let point = Point { lat, lon };
            let kept = Point::from_code(point.steps().code());
            prop_assert!(kept.plane_distance(point) < 0.02 && kept.lat <= lat && kept.lon <= lon);
            prop_assert_eq!(kept.steps(), point.steps());
        }

        #[test]
        fn wrapping_keeps_the_place(lat in -999.0..999.0, lon in -999.0..999.0) {
            let point = Point { lat, lon };
            let elsewhere = Point { lat: 12.0, lon: 34.0 };
            prop_assert!((point.wrapped().checked()?.distance(elsewhere) - point.distance(elsewhere)).abs() < 0.1);
        }
    }
}
