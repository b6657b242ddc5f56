//! `geo_distance`: a bucket for each given ring around a point, which holds its `from` and not its `to`.

use mapping::code;
use mapping::geo::Point;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Definition, Layout, range};
use crate::aggs::collector::{Collector, Scope};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::part::Part;
use crate::aggs::reply::{self, Level, Merged};
use crate::aggs::source::Source;
use crate::aggs::{Aggregations, Result};
use crate::geo::{Ruler, Validation};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct GeoDistance {
    field: FieldOptions,
    origin: Point,
    ruler: Ruler,
    /// Each with its key, if it was given one.
    rings: Vec<(Option<String>, [f64; 2])>,
    keyed: bool,
}

impl GeoDistance {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        let ring = |options: &mut Options| {
            Ok((
                options.text("key")?,
                [options.number("from")?.unwrap_or(0.0), options.number("to")?.unwrap_or(f64::INFINITY)],
            ))
        };
        let origin = options.take_first_of(&["origin", "center"]).ok_or_else(|| options.error("needs an [origin]"))?.1;
        Ok(Self {
            field: FieldOptions::parse(options, Expects::Points)?,
            origin: Validation::Wrap.point(origin)?,
            ruler: Ruler::parse(options)?,
            rings: range::parse_list(options, ring)?,
            keyed: options.flag("keyed")?.unwrap_or(false),
        })
    }
}

impl Definition for GeoDistance {
    fn fields(&self) -> &[FieldOptions] {
        std::slice::from_ref(&self.field)
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "geo_distance"
    }

    fn layout(&self) -> Layout {
        Layout::Buckets
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        let measure = |point| code::from_f64(self.ruler.measure(self.origin, Point::from_code(point)));
        let distances = Source::new(&self.field, scope)?.measured(measure);
        range::collector(distances, self.rings.iter().map(|&(_, ends)| ends).collect(), children, scope)
    }

    fn finish(&self, parts: Vec<Part>, _: &[FieldType], children: Level, out: &mut Map<String, Value>) -> Result<()> {
        children.budget.show(self.rings.len())?;
        let buckets = self.rings.iter().zip(Merged::by_place(parts)).map(|(&(ref key, [from, to]), bucket)| {
            let name = |end: f64, open: f64| if end == open { "*".into() } else { reply::name_of(&end.into()) };
            let key = key.clone().unwrap_or_else(|| format!("{}-{}", name(from, 0.0), name(to, f64::INFINITY)));
            let mut object = Map::from_iter((!self.keyed).then(|| ("key".into(), key.clone().into())));
            object.insert("from".into(), from.into());
            object.extend(to.is_finite().then(|| ("to".into(), to.into())));
            object.insert("doc_count".into(), bucket.docs.into());
            Ok((key, children.bucket(bucket, object)?))
        });
        out.insert("buckets".into(), reply::listing(buckets, self.keyed)?);
        Ok(())
    }
}
