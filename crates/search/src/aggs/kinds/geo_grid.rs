//! `geohash_grid` and `geotile_grid`: a bucket for each cell of the map that has points, the fullest first.

use std::cmp::Reverse;
use std::f64::consts::{PI, TAU};

use mapping::geo::{self, EARTH_RADIUS, Steps, geohash};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout};
use crate::aggs::buckets::Buckets;
use crate::aggs::collector::{Block, Collector, Scope, Slot};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::part::{BucketList, Key, Part};
use crate::aggs::reply::{Level, Merged};
use crate::aggs::source::{Source, Values};
use crate::aggs::{Aggregations, Result};
use crate::geo::{Bounds, Rectangle, Validation};
use crate::options::{self, Options};

const MAX_ZOOM: u32 = 29;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct GeoGrid {
    field: FieldOptions,
    grid: Grid,
    bounds: Option<Rectangle>,
    size: usize,
    shard_size: usize,
}

/// Its cells are numbered from 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Grid {
    Hash {
        letters: u32,
    },
    /// The tiles of web maps: by column from the west, then by row from the north.
    Tiles {
        zoom: u32,
    },
}

impl Grid {
    #[inline]
    fn cell(self, steps: Steps) -> u64 {
        match self {
            Self::Hash { letters } => geohash::cell(steps, letters),
            Self::Tiles { zoom } => {
                let (point, tiles) = (steps.point(), f64::from(1 << zoom));
                let sine = point.lat.to_radians().sin();
                let (east, south) =
                    ((point.lon + 180.0) / 360.0, 0.5 - ((1.0 + sine) / (1.0 - sine)).ln() / (4.0 * PI));
                let [column, row] = [east, south].map(|share| ((share * tiles) as u64).min((1 << zoom) - 1));
                column << zoom | row
            }
        }
    }

    fn name(self, cell: u64) -> String {
        match self {
            Self::Hash { letters } => geohash::name(cell, letters),
            Self::Tiles { zoom } => format!("{zoom}/{}/{}", cell >> zoom, cell % (1 << zoom)),
        }
    }

    /// Sorts buckets. Ties go as in Elasticsearch, whose longest geohashes overflow into a sign.
    fn rank(self, docs: u64, cell: u64) -> Reverse<(u64, i64)> {
        Reverse((docs, (cell << if matches!(self, Self::Hash { .. }) { 4 } else { 0 }).cast_signed()))
    }
}

/// A `precision` of `geohash_grid`: a number of letters, or a distance that the diagonal of a cell may not pass.
fn letters(json: &Value) -> Option<u64> {
    options::count(json).or_else(|| {
        let metres = geo::distance(json.as_str()?).ok().filter(|metres| *metres > 0.0)?;
        let diagonal = |letters: u64| {
            let [east, north] = [(5 * letters).div_ceil(2), 5 * letters / 2 + 1]
                .map(|bits| TAU * EARTH_RADIUS / (1_u64 << bits) as f64);
            east.hypot(north)
        };
        (1..=geohash::MAX_LETTERS.into()).find(|&letters| diagonal(letters) <= metres)
    })
}

impl GeoGrid {
    pub(super) fn parse(options: &mut Options, of_tiles: bool) -> Result<Self> {
        let grid = if of_tiles {
            let zoom = |json| options::count(json).filter(|&zoom| zoom <= MAX_ZOOM.into());
            Grid::Tiles { zoom: options.read("precision", &format!("from 0 to {MAX_ZOOM}"), zoom)?.unwrap_or(7) as u32 }
        } else {
            let letters = |json| letters(json).filter(|letters| (1..=geohash::MAX_LETTERS.into()).contains(letters));
            let expected = format!("from 1 to {}, or a distance of some centimetres or more", geohash::MAX_LETTERS);
            Grid::Hash { letters: options.read("precision", &expected, letters)?.unwrap_or(5) as u32 }
        };
        let rectangle = |options: &mut Options| Rectangle::parse(options, Validation::Wrap);
        let bounds = options.take("bounds").map(|json| options.within("bounds", json, rectangle)).transpose()?;
        let size = options.count("size", 1)?.unwrap_or(10_000).min(i32::MAX as u64);
        let shard_size = options.count("shard_size", 1)?.unwrap_or(size + size / 2 + 10).max(size) as usize;
        Ok(Self {
            field: FieldOptions::parse(options, Expects::Points)?,
            grid,
            bounds,
            size: size as usize,
            shard_size,
        })
    }
}

impl Definition for GeoGrid {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        if matches!(self.grid, Grid::Hash { .. }) { "geohash_grid" } else { "geotile_grid" }
    }

    fn layout(&self) -> Layout {
        Layout::Buckets
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        Ok(Box::new(GridCollector {
            grid: self.grid,
            size: if scope.alone { self.size } else { self.shard_size },
            bounds: self.bounds.map(Rectangle::bounds),
            source: Source::new(&self.field, scope)?,
            values: Values::default(),
            buckets: Buckets::new(children, scope, false)?,
        }))
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], children: Level, out: &mut Map<String, Value>) -> Result<()> {
        let cell = |key: &Key| if let Key::Unsigned(cell) = key { *cell } else { 0 };
        let mut merged = Merged::by_key(parts);
        merged.sort_unstable_by_key(|bucket| self.grid.rank(bucket.docs, cell(&bucket.key)));
        merged.truncate(self.size);
        children.budget.show(merged.len())?;
        let buckets = merged.into_iter().map(|bucket| {
            let members =
                [("key".into(), self.grid.name(cell(&bucket.key)).into()), ("doc_count".into(), bucket.docs.into())];
            children.bucket(bucket, Map::from_iter(members))
        });
        out.insert("buckets".into(), buckets.collect::<Result<_>>()?);
        Ok(())
    }
}

struct GridCollector<'a> {
    grid: Grid,
    /// How many buckets to send for each owner.
    size: usize,
    /// The inner `None` holds no point.
    bounds: Option<Option<Bounds>>,
    source: Source<'a>,
    values: Values,
    buckets: Buckets<'a>,
}

impl Collector for GridCollector<'_> {
    fn collect(&mut self, block: Block) -> Result<()> {
        self.source.read(block, &mut self.values, |values| {
            if let Some(bounds) = self.bounds {
                values.filter(|owner, point| bounds.filter(|it| it.contains(Steps::from_code(point))).map(|_| owner));
            }
            values.keys.iter_mut().for_each(|key| *key = self.grid.cell(Steps::from_code(*key)));
            values.sort_keys();
            self.buckets.collect(block, values)
        })
    }

    fn end_pass(&mut self) -> Result<bool> {
        self.buckets.end_pass()
    }

    fn part(&self, owner: Slot) -> Result<Part> {
        let mut cells: Vec<_> = self.buckets.of(owner).collect();
        if cells.len() > self.size {
            cells.select_nth_unstable_by_key(self.size, |(_, entry)| self.grid.rank(entry.docs.into(), entry.key));
        }
        let buckets = cells
            .iter()
            .take(self.size)
            .map(|&(slot, entry)| self.buckets.export(Some(slot), Key::Unsigned(entry.key)));
        Ok(Part::Buckets(BucketList { buckets: buckets.collect::<Result<_>>()?, other_docs: 0 }))
    }
}
