//! `rate`: the documents or the total of a `date_histogram`'s bucket, for each unit of time.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::metric::{Measure, Metric};
use super::{Definition, Layout};
use crate::Error;
use crate::aggs::collector::{Collector, Scope};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::rounding::{Interval, Span};
use crate::aggs::{Aggregations, Result, stats};
use crate::options::Options;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct Rate {
    total: Metric,
    /// Without one, it is the bucket.
    unit: Option<Interval>,
}

impl Rate {
    pub(super) fn parse(options: &mut Options, has_field: bool) -> Result<Self> {
        let unit = options.read("unit", "a calendar unit, such as day", |json| Interval::calendar(json.as_str()?))?;
        let total = if has_field {
            let mode = options.choice("mode", &[("sum", Measure::Sum), ("value_count", Measure::ValueCount)])?;
            Metric::parse(mode.unwrap_or(Measure::Sum), options)?
        } else {
            // Each document is in one index.
            Metric::count_of(FieldOptions::named("_index", Expects::Countable))
        };
        Ok(Self { total, unit })
    }

    /// How many of its units a bucket lasts. As in Elasticsearch, only months and longer vary.
    fn units_in(&self, span: Span) -> Result<f64> {
        Ok(match (span.interval, self.unit) {
            (_, None) => 1.0,
            (Interval::Months(months), Some(Interval::Months(unit))) => months as f64 / unit as f64,
            (Interval::Months(_), Some(unit)) => span.length_ms as f64 / unit.shortest() as f64,
            (_, Some(Interval::Months(_))) => {
                let reason = "a [rate] by month, quarter or year needs a [date_histogram] by one of those";
                return Err(Error::IllegalArgument(reason.into()));
            }
            (interval, Some(unit)) => interval.shortest() as f64 / unit.shortest() as f64,
        })
    }
}

impl Definition for Rate {
    fn fields(&self) -> &[FieldOptions] {
        self.total.fields()
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "rate"
    }

    fn layout(&self) -> Layout {
        Layout::Metric
    }

    fn collector<'a>(&'a self, children: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        self.total.collector(children, scope)
    }

    fn finish(&self, parts: Vec<Part>, types: &[FieldType], level: Level, out: &mut Map<String, Value>) -> Result<()> {
        let total = self.total.sort_value(&mut parts.iter(), None).unwrap_or_default();
        let units = self.units_in(level.span.expect("it is below a date histogram"))?;
        stats::write_number("value", total / units, |number| types[0].print_plain(number), out);
        Ok(())
    }

    fn pointer(&self, key: Option<&str>) -> Option<String> {
        stats::only_value(key)
    }
}
