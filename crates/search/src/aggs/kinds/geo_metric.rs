//! `geo_bounds` and `geo_centroid`: the rectangle around the points, and their middle.

use mapping::geo::{Axis, Point, Steps};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Definition, Layout};
use crate::aggs::budget::Budget;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct GeoMetric {
    field: FieldOptions,
    shows: Shows,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Shows {
    /// With whether they may cross the date line.
    Bounds(bool),
    Centroid,
}

/// Sums and extremes of points. They are in whole steps, so any grouping gives the same result.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Spread {
    count: u64,
    sums: [i128; 2],
    /// The least and the greatest: latitude, longitude, and longitude counted eastwards from Greenwich.
    ends: [(i64, i64); 3],
}

impl Spread {
    const EMPTY: Self = Self { count: 0, sums: [0; 2], ends: [(i64::MAX, i64::MIN); 3] };

    #[inline]
    fn of(Steps { lat, lon }: Steps) -> Self {
        let ends = [i64::from(lat), lon.into(), lon.cast_unsigned().into()].map(|steps| (steps, steps));
        Self { count: 1, sums: [lat.into(), lon.into()], ends }
    }

    #[inline]
    fn join(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sums: [0, 1].map(|n| self.sums[n] + other.sums[n]),
            ends: [0, 1, 2].map(|n| (self.ends[n].0.min(other.ends[n].0), self.ends[n].1.max(other.ends[n].1))),
        }
    }

    fn bounds(self, may_cross: bool) -> Value {
        let [(south, north), plain, crossing] = self.ends;
        let (west, east) = if may_cross && crossing.1 - crossing.0 < plain.1 - plain.0 { crossing } else { plain };
        let corner = |lat: i64, lon: i64| Steps { lat: lat as i32, lon: lon as i32 }.point();
        json!({ "top_left": corner(north, west), "bottom_right": corner(south, east) })
    }

    fn centroid(self) -> Point {
        let [lat, lon] = self.sums.map(|sum| sum as f64 / self.count as f64);
        Point { lat: lat * Axis::LAT.degrees(1), lon: lon * Axis::LON.degrees(1) }
    }
}

impl GeoMetric {
    pub(super) fn parse(options: &mut Options, is_bounds: bool) -> Result<Self> {
        let shows =
            if is_bounds { Shows::Bounds(options.flag("wrap_longitude")?.unwrap_or(true)) } else { Shows::Centroid };
        Ok(Self { field: FieldOptions::parse(options, Expects::Points)?, shows })
    }
}

impl Definition for GeoMetric {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        if matches!(self.shows, Shows::Centroid) { "geo_centroid" } else { "geo_bounds" }
    }

    fn layout(&self) -> Layout {
        Layout::Metric
    }

    fn collector<'a>(&'a self, _: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let source = Source::new(&self.field, scope)?;
        Ok(Box::new(SpreadCollector {
            source,
            values: Values::default(),
            spreads: Vec::new(),
            budget: scope.budget,
            paid: 0,
        }))
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], _: Level, out: &mut Map<String, Value>) -> Result<()> {
        let spreads =
            parts.into_iter().filter_map(|part| if let Part::Spread(spread) = part { Some(*spread) } else { None });
        let all = spreads.fold(Spread::EMPTY, Spread::join);
        match self.shows {
            Shows::Bounds(may_cross) => out.extend((all.count > 0).then(|| ("bounds".into(), all.bounds(may_cross)))),
            Shows::Centroid => {
                out.extend((all.count > 0).then(|| ("location".into(), json!(all.centroid()))));
                out.insert("count".into(), all.count.into());
            }
        }
        Ok(())
    }
}

struct SpreadCollector<'a> {
    source: Source<'a>,
    values: Values,
    /// By owner.
    spreads: Vec<Spread>,
    budget: &'a Budget,
    paid: usize,
}

impl Collector for SpreadCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        self.budget.respend(&mut self.paid, block.owner_count * size_of::<Spread>())?;
        self.spreads.resize(block.owner_count, Spread::EMPTY);
        self.source.read(block, &mut self.values, |values| {
            for (owner, points) in values.runs() {
                let spread = &mut self.spreads[owner as usize];
                *spread = points.iter().map(|&point| Spread::of(Steps::from_code(point))).fold(*spread, Spread::join);
            }
            Ok(())
        })
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        Ok(Part::Spread(Box::new(self.spreads.get(owner as usize).copied().unwrap_or(Spread::EMPTY))))
    }
}
