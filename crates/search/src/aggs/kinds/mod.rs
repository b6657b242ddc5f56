//! The kinds of aggregation. A new one is a file that implements [`Definition`], and its rows in [`Kind`].

mod date_histogram;
mod histogram;
mod metric;
mod multi_terms;
mod range;
mod terms;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::date_histogram::DateHistogram;
use self::histogram::Histogram;
pub(super) use self::metric::Stats;
use self::metric::{Measure, Metric};
use self::multi_terms::MultiTerms;
use self::range::Ranges;
use self::terms::Terms;
use super::collector::{Collector, Scope};
use super::field::{FieldOptions, FieldType};
use super::part::Part;
use super::reply::Level;
use super::{Aggregations, Result};
use crate::Error;
use crate::options::Options;

/// One aggregation as the request defines it, whatever the mapping.
pub(super) trait Definition {
    /// The fields that it reads. Their types, merged over all shards, are the `types` below.
    fn fields(&self) -> &[FieldOptions];

    /// What `typed_keys` puts before its name.
    fn type_name(&self, types: &[FieldType]) -> &'static str;

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>>;

    /// Merges the parts of one parent bucket, at most one from each shard, and writes the result.
    fn finish(
        &self,
        parts: Vec<Part>,
        types: &[FieldType],
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()>;

    /// The number called `key`, or the only one, by which a parent may order its buckets. Whether there is one
    /// does not depend on the parts.
    fn sort_value(&self, _parts: &mut dyn Iterator<Item = &Part>, _key: Option<&str>) -> Option<f64> {
        None
    }
}

/// Nodes send this by position, so new kinds go at the end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Kind {
    Metric(Metric),
    Terms(Terms),
    DateHistogram(DateHistogram),
    Histogram(Histogram),
    Ranges(Ranges),
    MultiTerms(MultiTerms),
}

impl Kind {
    pub(super) fn parse(name: &str, kind: &str, json: &Value, children: &Aggregations) -> Result<Self> {
        let options = &mut Options::new(format!("[{kind}] aggregation [{name}]"), json)?;
        let parsed = match (kind, Measure::named(kind)) {
            (_, Some(measure)) => Self::Metric(Metric::parse(measure, options, children)?),
            ("terms", _) => Self::Terms(Terms::parse(options, children)?),
            ("multi_terms", _) => Self::MultiTerms(MultiTerms::parse(options, children)?),
            ("date_histogram", _) => Self::DateHistogram(DateHistogram::parse(options, children)?),
            ("histogram", _) => Self::Histogram(Histogram::parse(options, children)?),
            ("range" | "date_range", _) => Self::Ranges(Ranges::parse(options, kind == "date_range")?),
            _ => return Err(Error::Parsing(format!("the type [{kind}] of aggregation [{name}] is not supported"))),
        };
        options.finish()?;
        Ok(parsed)
    }

    pub(super) fn definition(&self) -> &dyn Definition {
        match self {
            Self::Metric(metric) => metric,
            Self::Terms(terms) => terms,
            Self::DateHistogram(histogram) => histogram,
            Self::Histogram(histogram) => histogram,
            Self::Ranges(ranges) => ranges,
            Self::MultiTerms(terms) => terms,
        }
    }
}
