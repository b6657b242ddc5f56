//! The kinds of aggregation. A new one is a file that implements [`Definition`], and its rows in [`Kind`].

mod auto_date_histogram;
mod cardinality;
mod composite;
mod date_histogram;
mod filter;
mod filters;
mod geo_distance;
mod geo_grid;
mod geo_metric;
mod global;
mod histogram;
mod ip_range;
mod metric;
mod missing;
mod multi_terms;
mod nested;
mod percentiles;
mod range;
mod rate;
mod terms;
mod top_hits;
mod top_metrics;
mod weighted_avg;

use mapping::Mapping;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::auto_date_histogram::AutoDateHistogram;
use self::cardinality::Cardinality;
pub(super) use self::cardinality::Distinct;
use self::composite::Composite;
use self::date_histogram::DateHistogram;
use self::filter::Filter;
use self::filters::Filters;
use self::geo_distance::GeoDistance;
use self::geo_grid::GeoGrid;
use self::geo_metric::GeoMetric;
pub(super) use self::geo_metric::Spread;
use self::global::Global;
use self::histogram::Histogram;
use self::ip_range::IpRanges;
use self::metric::{Measure, Metric};
use self::missing::Missing;
use self::multi_terms::MultiTerms;
use self::nested::Nested;
use self::percentiles::Percentiles;
use self::range::Ranges;
use self::rate::Rate;
use self::terms::Terms;
use self::top_hits::TopHits;
use self::top_metrics::TopMetrics;
use self::weighted_avg::WeightedAvg;
use super::collector::{Collector, Scope};
use super::field::{FieldOptions, FieldType};
use super::part::Part;
use super::reply::Level;
use super::{Aggregations, Result};
use crate::fetch::InnerList;
use crate::options::Options;
use crate::{Error, Query, Rescorer};

/// One aggregation as the request defines it, whatever the mapping.
pub(super) trait Definition {
    /// The fields that it reads. Their types, merged over all shards, are the `types` below.
    fn fields(&self) -> &[FieldOptions] {
        &[]
    }

    /// What `typed_keys` puts before its name.
    fn type_name(&self, types: &[FieldType]) -> &'static str;

    fn layout(&self) -> Layout;

    fn needs_scores(&self) -> bool {
        false
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>>;

    /// Merges the parts of one parent bucket, at most one from each shard, and writes the result.
    fn finish(
        &self,
        parts: Vec<Part>,
        types: &[FieldType],
        children: Level,
        out: &mut Map<String, Value>,
    ) -> Result<()>;

    /// Where in a metric's result the number called `key`, or the only one, is: a JSON pointer.
    fn pointer(&self, _key: Option<&str>) -> Option<String> {
        None
    }

    /// The number called `key`, or the only one, by which a parent may order its buckets. Whether there is one
    /// does not depend on the parts.
    fn sort_value(&self, _parts: &mut dyn Iterator<Item = &Part>, _key: Option<&str>) -> Option<f64> {
        None
    }
}

/// What a result is made of, which says what can be below the aggregation and what can read it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Metric,
    /// One bucket.
    Single,
    Buckets,
    /// Buckets along a line. It is `gapless` if the empty ones are shown too.
    Series {
        gapless: bool,
    },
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
    AutoDateHistogram(AutoDateHistogram),
    Cardinality(Cardinality),
    Composite(Composite),
    Filter(Filter),
    Filters(Filters),
    Global(Global),
    IpRanges(IpRanges),
    Missing(Missing),
    Percentiles(Percentiles),
    TopHits(TopHits),
    TopMetrics(TopMetrics),
    WeightedAvg(WeightedAvg),
    Nested(Nested),
    GeoDistance(GeoDistance),
    GeoGrid(GeoGrid),
    GeoMetric(GeoMetric),
    Rate(Rate),
}

impl Kind {
    pub(super) fn parse(name: &str, kind: &str, json: &Value, children: &Aggregations) -> Result<Self> {
        if kind == "filter" {
            return Filter::parse(json).map(Self::Filter);
        }
        let options = &mut Options::new(format!("[{kind}] aggregation [{name}]"), json)?;
        let parsed = match (kind, Measure::named(kind)) {
            (_, Some(measure)) => Self::Metric(Metric::parse(measure, options)?),
            ("terms", _) => Self::Terms(Terms::parse(options, children)?),
            ("multi_terms", _) => Self::MultiTerms(MultiTerms::parse(options, children)?),
            ("date_histogram", _) => Self::DateHistogram(DateHistogram::parse(options, children)?),
            ("histogram", _) => Self::Histogram(Histogram::parse(options, children)?),
            ("range" | "date_range", _) => Self::Ranges(Ranges::parse(options, kind == "date_range")?),
            ("auto_date_histogram", _) => Self::AutoDateHistogram(AutoDateHistogram::parse(options)?),
            ("cardinality", _) => Self::Cardinality(Cardinality::parse(options)?),
            ("composite", _) => Self::Composite(Composite::parse(options)?),
            ("filters", _) => Self::Filters(Filters::parse(options)?),
            ("global", _) => Self::Global(Global),
            ("ip_range", _) => Self::IpRanges(IpRanges::parse(options)?),
            ("missing", _) => Self::Missing(Missing::parse(options)?),
            ("percentiles" | "percentile_ranks" | "median_absolute_deviation", _) => {
                Self::Percentiles(Percentiles::parse(kind, options)?)
            }
            ("rate", _) => Self::Rate(Rate::parse(options, !json["field"].is_null())?),
            ("top_hits", _) => Self::TopHits(TopHits::parse(options)?),
            ("top_metrics", _) => Self::TopMetrics(TopMetrics::parse(options)?),
            ("weighted_avg", _) => Self::WeightedAvg(WeightedAvg::parse(options)?),
            ("nested" | "reverse_nested", _) => Self::Nested(Nested::parse(options, kind != "nested")?),
            ("geo_distance", _) => Self::GeoDistance(GeoDistance::parse(options)?),
            ("geohash_grid" | "geotile_grid", _) => Self::GeoGrid(GeoGrid::parse(options, kind == "geotile_grid")?),
            ("geo_bounds" | "geo_centroid", _) => Self::GeoMetric(GeoMetric::parse(options, kind == "geo_bounds")?),
            _ => return Err(Error::Parsing(format!("the type [{kind}] of aggregation [{name}] is not supported"))),
        };
        options.finish()?;
        Ok(parsed)
    }

    /// Whether it may be below these aggregations, each given by its type.
    pub(super) fn fits_below(&self, ancestors: &[&str]) -> bool {
        match self {
            Self::Rate(_) => ancestors.contains(&"date_histogram"),
            Self::Global(_) => ancestors.is_empty(),
            Self::Nested(nested) => !nested.is_reverse || ancestors.contains(&"nested"),
            Self::Composite(_) => ancestors.iter().all(|kind| ["filter", "nested", "reverse_nested"].contains(kind)),
            _ => true,
        }
    }

    pub(super) fn resolve(
        &mut self,
        mappings: &[(&str, &Mapping)],
        inner_hits: &[InnerList],
        rescorers: &[Rescorer],
    ) -> Result<()> {
        match self {
            Self::TopHits(top) => top.resolve(mappings, inner_hits, rescorers),
            Self::TopMetrics(top) => top.hits.resolve(mappings, &[], &[]),
            _ => Ok(()),
        }
    }

    pub(super) fn queries_mut(&mut self) -> &mut [Query] {
        match self {
            Self::Filter(filter) => std::slice::from_mut(&mut filter.0),
            Self::Filters(filters) => &mut filters.queries,
            _ => &mut [],
        }
    }

    pub(super) fn definition(&self) -> &dyn Definition {
        match self {
            Self::Metric(metric) => metric,
            Self::Terms(terms) => terms,
            Self::DateHistogram(histogram) => histogram,
            Self::Histogram(histogram) => histogram,
            Self::Ranges(ranges) => ranges,
            Self::MultiTerms(terms) => terms,
            Self::AutoDateHistogram(histogram) => histogram,
            Self::Cardinality(cardinality) => cardinality,
            Self::Composite(composite) => composite,
            Self::Filter(filter) => filter,
            Self::Filters(filters) => filters,
            Self::Global(global) => global,
            Self::IpRanges(range) => range,
            Self::Missing(missing) => missing,
            Self::Percentiles(percentiles) => percentiles,
            Self::TopHits(hits) => hits,
            Self::TopMetrics(metrics) => metrics,
            Self::WeightedAvg(avg) => avg,
            Self::Nested(nested) => nested,
            Self::GeoDistance(rings) => rings,
            Self::GeoGrid(grid) => grid,
            Self::GeoMetric(metric) => metric,
            Self::Rate(rate) => rate,
        }
    }
}
