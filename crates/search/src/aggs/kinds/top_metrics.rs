//! `top_metrics`: some fields of the first few documents of each bucket. It is a `top_hits` that shows only columns.

use std::io;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::top_hits::TopHits;
use super::{Definition, Layout};
use crate::aggs::collector::{Collector, Scope};
use crate::aggs::field::{Expects, FieldOptions, FieldType};
use crate::aggs::part::Part;
use crate::aggs::reply::Level;
use crate::aggs::source::Source;
use crate::aggs::{Aggregations, Result};
use crate::options::{Options, one_or_many};

const MAX_SIZE: u64 = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::aggs) struct TopMetrics {
    pub(super) hits: TopHits,
    metrics: Vec<String>,
    /// The field that it sorts by, unless that is a score or a distance.
    sorted_by: Option<FieldOptions>,
}

impl TopMetrics {
    pub(super) fn parse(options: &mut Options) -> Result<Self> {
        let listed = options.take("metrics").map(one_or_many).filter(|list| !list.is_empty());
        let listed = listed.ok_or_else(|| options.error("needs [metrics]"))?;
        let metrics = listed.iter().map(|json| options.within("metrics", json, |metric| metric.required_text("field")));
        let metrics = metrics.collect::<Result<Vec<_>>>()?;
        let key = options.read("sort", "one key", |json| match one_or_many(json) {
            [key @ Value::String(name)] => Some((key, name)),
            [key @ Value::Object(named)] if named.len() == 1 => Some((key, named.keys().next()?)),
            _ => None,
        })?;
        let (key, name) = key.ok_or_else(|| options.error("needs a [sort]"))?;
        let size = options.count("size", 1)?.unwrap_or(1);
        if size > MAX_SIZE {
            return Err(options.invalid("size", &format!("at most {MAX_SIZE}")));
        }
        let request = json!({"size": size, "sort": key, "stored_fields": [], "docvalue_fields": metrics});
        let hits = options.within("metrics", &request, TopHits::parse)?;
        let sorted_by = (!name.starts_with('_')).then(|| FieldOptions::named(name, Expects::Numbers));
        Ok(Self { hits, metrics, sorted_by })
    }

    fn merged(&self, parts: &mut dyn Iterator<Item = &Part>) -> Result<Value> {
        Ok(serde_json::from_str::<Value>(&self.hits.render(parts)?).map_err(io::Error::from)?["hits"].take())
    }

    /// The metric that `key` names, or the only one.
    fn metric(&self, key: Option<&str>) -> Option<&String> {
        self.metrics.iter().find(|name| key.map_or(self.metrics.len() == 1, |key| *name == key))
    }
}

impl Definition for TopMetrics {
    fn fields(&self) -> &[FieldOptions] {
        self.sorted_by.as_slice()
    }

    fn type_name(&self, _: &[FieldType]) -> &'static str {
        "top_metrics"
    }

    fn layout(&self) -> Layout {
        Layout::Metric
    }

    fn needs_scores(&self) -> bool {
        self.hits.needs_scores()
    }

    fn collector<'a>(&'a self, _: &'a Aggregations, scope: Scope<'a>) -> Result<Box<dyn Collector + 'a>> {
        self.hits.ranking(self.sorted_by.as_ref().map(|field| Source::new(field, scope)).transpose()?, scope)
    }

    fn finish(&self, parts: Vec<Part>, types: &[FieldType], level: Level, out: &mut Map<String, Value>) -> Result<()> {
        let hits = self.merged(&mut parts.iter())?;
        let top = one_or_many(&hits).iter().map(|hit| {
            let sort = hit.get("sort").map_or(&hit["_score"], |values| &values[0]);
            let text = types.first().zip(sort.as_f64()).and_then(|(field, number)| field.print(number, &TimeZone::UTC));
            let metrics: Value = self.metrics.iter().map(|name| (name, hit["fields"][name][0].clone())).collect();
            let object = json!({"sort": [text.map_or_else(|| sort.clone(), Value::from)], "metrics": metrics});
            level.budget.spend(size_of::<Value>() * 4 * (2 + self.metrics.len())).map(|()| object)
        });
        out.insert("top".into(), top.collect::<Result<_>>()?);
        Ok(())
    }

    fn pointer(&self, key: Option<&str>) -> Option<String> {
        Some(format!("/top/0/metrics/{}", self.metric(key)?.replace('~', "~0").replace('/', "~1")))
    }

    fn sort_value(&self, parts: &mut dyn Iterator<Item = &Part>, key: Option<&str>) -> Option<f64> {
        let name = self.metric(key)?;
        Some(self.merged(parts).ok()?[0]["fields"][name][0].as_f64().unwrap_or(f64::NAN))
    }
}
