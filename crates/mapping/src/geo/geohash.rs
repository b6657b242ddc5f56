//! Geohashes: cells of the map, named by the leading bits of their longitude and latitude in turn, five to a letter.

use super::{Point, Steps};
use crate::error::{Error, preview};

pub const MAX_LETTERS: u32 = 12;

const LETTERS: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";

/// The bits of the cell of this many letters that holds a point.
#[inline]
pub fn cell(Steps { lat, lon }: Steps, letters: u32) -> u64 {
    (spread(lon) << 1 | spread(lat)) >> (64 - 5 * letters)
}

/// Puts a zero before each bit of a coordinate, counted from its least value.
#[inline]
fn spread(steps: i32) -> u64 {
    let bits = u64::from((steps ^ i32::MIN).cast_unsigned());
    [16, 8, 4, 2, 1].iter().fold(bits, |bits, shift| (bits | bits << shift) & (u64::MAX / ((1 << shift) + 1)))
}

pub fn name(cell: u64, letters: u32) -> String {
    (0..letters).rev().map(|place| char::from(LETTERS[(cell >> (5 * place)) as usize % 32])).collect()
}

/// The south-west and north-east corners of the cell called `name`. Letters past the twelfth add nothing.
pub fn corners(name: &str) -> Result<[Point; 2], Error> {
    let digits = name.bytes().map(|letter| LETTERS.iter().position(|&known| known == letter));
    let digits = digits.collect::<Option<Vec<_>>>().filter(|digits| !digits.is_empty());
    let digits = digits.ok_or_else(|| Error::Value(format!("[{}] is no point and no geohash", preview(name))))?;
    let bits = digits.iter().take(MAX_LETTERS as usize).flat_map(|digit| (0..5).rev().map(move |bit| digit >> bit & 1));
    let mut spans = [[-180.0_f64, 180.0], [-90.0, 90.0]];
    for (n, bit) in bits.enumerate() {
        let span = &mut spans[n % 2];
        span[1 - bit] = span[0].midpoint(span[1]);
    }
    Ok([0, 1].map(|end| Point { lat: spans[1][end], lon: spans[0][end] }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_lies_in_the_cell_that_it_names() {
        let point = Point { lat: 57.64911, lon: 10.40744 };
        assert_eq!(name(cell(point.steps(), 11), 11), "u4pruydqqvj");
        for letters in 1..=MAX_LETTERS {
            let [low, high] = corners(&name(cell(point.steps(), letters), letters)).unwrap();
            assert!((low.lat..high.lat).contains(&point.lat) && (low.lon..high.lon).contains(&point.lon));
        }
    }
}
