//! The points at which a distribution is asked about, and how the answers are written.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::budget::Budget;
use super::{Result, reply, stats};
use crate::options::{self, Options, one_or_many};

const DEFAULT_PERCENTS: [f64; 7] = [1.0, 5.0, 25.0, 50.0, 75.0, 95.0, 99.0];
const MAX_POINTS: usize = 10_000;
/// Roughly what one answer takes in the reply.
const POINT_BYTES: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Points {
    points: Vec<f64>,
    keyed: bool,
}

impl Points {
    pub(super) fn parse_percents(options: &mut Options) -> Result<Self> {
        let points = Self::list(options, "percents")?.unwrap_or_else(|| DEFAULT_PERCENTS.into());
        if !points.iter().all(|percent| (0.0..=100.0).contains(percent)) {
            return Err(options.invalid("percents", "from 0 to 100"));
        }
        Ok(Self { points, keyed: options.flag("keyed")?.unwrap_or(true) })
    }

    pub(super) fn parse_values(options: &mut Options) -> Result<Self> {
        let points = Self::list(options, "values")?.ok_or_else(|| options.error("needs [values]"))?;
        Ok(Self { points, keyed: options.flag("keyed")?.unwrap_or(true) })
    }

    fn list(options: &mut Options, key: &str) -> Result<Option<Vec<f64>>> {
        options.read(key, &format!("a list of 1 to {MAX_POINTS} numbers"), |json| {
            let points: Vec<_> = one_or_many(json).iter().map(options::number).collect::<Option<_>>()?;
            (1..=MAX_POINTS).contains(&points.len()).then_some(points)
        })
    }

    pub(super) fn sorted(mut self) -> Self {
        self.points.sort_unstable_by(f64::total_cmp);
        self
    }

    /// Where the answer at the point that `key` names is written, as a JSON pointer.
    pub(super) fn pointer(&self, key: Option<&str>) -> Option<String> {
        let point: f64 = key?.parse().ok()?;
        let place = self.points.iter().position(|&asked| asked == point)?;
        Some(match self.keyed {
            true => format!("/values/{}", reply::name_of(&self.points[place].into())),
            false => format!("/values/{place}/value"),
        })
    }

    pub(super) fn write(
        &self,
        mut answer: impl FnMut(f64) -> f64,
        print: impl Fn(f64) -> Option<String>,
        budget: &Budget,
        out: &mut Map<String, Value>,
    ) -> Result<()> {
        budget.spend(self.points.len() * POINT_BYTES)?;
        let (mut named, mut listed) = (Map::new(), Vec::new());
        for &point in &self.points {
            if self.keyed {
                stats::write_number(&reply::name_of(&point.into()), answer(point), &print, &mut named);
            } else {
                let mut object = Map::from_iter([("key".into(), point.into())]);
                stats::write_number("value", answer(point), &print, &mut object);
                listed.push(object);
            }
        }
        out.insert("values".into(), if self.keyed { named.into() } else { listed.into() });
        Ok(())
    }
}
