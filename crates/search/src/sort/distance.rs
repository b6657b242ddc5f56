//! `_geo_distance`: sorts by how far a document's points are from some others.

use mapping::code;
use mapping::geo::{Point, Steps};
use serde::{Deserialize, Serialize};
use tantivy::DocId;

use super::numbers::Several;
use super::order::Key;
use super::values::Values;
use crate::Error;
use crate::geo::{Bounds, Circle, Metric, Ruler, Validation};
use crate::options::{Options, one_or_many};

const MAX_ORIGINS: usize = 1024;

/// The options that it shares with a sort on a field.
pub(super) const SHARED: [&str; 5] = ["order", "mode", "nested", "nested_path", "nested_filter"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Distance {
    origins: Vec<Point>,
    ruler: Ruler,
    pub(super) ignore_unmapped: bool,
}

impl Distance {
    /// Also returns the name of the field.
    pub(super) fn parse(options: &mut Options) -> Result<(String, Self), Error> {
        let (ruler, validation) = (Ruler::parse(options)?, Validation::parse(options)?);
        let ignore_unmapped = options.flag("ignore_unmapped")?.unwrap_or(false);
        let (field, json) = options.field(&SHARED)?;
        let origins = if Point::is_list(json) { one_or_many(json) } else { std::slice::from_ref(json) };
        if !(1..=MAX_ORIGINS).contains(&origins.len()) {
            return Err(options.invalid(&field, &format!("from 1 to {MAX_ORIGINS} points")));
        }
        let origins = origins.iter().map(|json| validation.point(json)).collect::<Result<_, _>>()?;
        Ok((field, Self { origins, ruler, ignore_unmapped }))
    }
}

/// A [`Distance`] in one segment. A document without a point is infinitely far.
pub(super) struct Distances<'a> {
    pub(super) key: &'a Key,
    pub(super) distance: &'a Distance,
    pub(super) values: Values<'a>,
    pub(super) several: Several,
}

impl Distances<'_> {
    const FAR: u64 = code::from_f64(f64::INFINITY);

    pub(super) fn code(&self, doc: DocId) -> u64 {
        let Distance { origins, ruler, .. } = self.distance;
        let gather = |codes: &mut Vec<u64>| {
            self.values.for_each(doc, |point| {
                codes.extend(
                    origins.iter().map(|&origin| code::from_f64(ruler.measure(origin, Point::from_code(point)))),
                );
            });
        };
        self.several.combine(self.key, gather).unwrap_or(Self::FAR)
    }

    /// Replaces `out` with the code of each of `docs`, for an ascending key. One above `bar` may be too high.
    pub(super) fn codes_up_to(&self, bar: u64, docs: &[DocId], out: &mut Vec<u64>) {
        let Some(near) = self.around(bar) else { return out.extend(docs.iter().map(|&doc| self.code(doc))) };
        let is_near = |point| near.contains(Steps::from_code(point));
        if self.values.is_full() {
            self.values.read(docs, out);
            return out
                .iter_mut()
                .zip(docs)
                .for_each(|(it, &doc)| *it = if is_near(*it) { self.code(doc) } else { Self::FAR });
        }
        out.extend(docs.iter().map(|&doc| {
            let mut has_near = false;
            self.values.for_each(doc, |point| has_near |= is_near(point));
            if has_near { self.code(doc) } else { Self::FAR }
        }));
    }

    /// Bounds that hold a point of each document whose code is no more than `bar`.
    fn around(&self, bar: u64) -> Option<Bounds> {
        let Distance { origins, ruler, .. } = self.distance;
        let is_bounded = origins.len() == 1 && ruler.metric == Metric::Arc && bar < Self::FAR;
        is_bounded.then(|| Circle::new(origins[0], code::to_f64(bar) * ruler.unit).bounds)
    }
}
