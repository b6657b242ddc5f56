//! The aggregations that read others.

use serde_json::{Value, json};

use super::{Family, Maker, NUMBERS, aggregations};
use crate::world::Kind;

pub(super) const FAMILIES: &[Family] = &[
    aggregations("aggs.pipeline.siblings", siblings),
    aggregations("aggs.pipeline.running", running),
    aggregations("aggs.pipeline.bucket_sort", bucket_sort),
    aggregations("aggs.pipeline.scripts", scripts),
];

impl Maker<'_> {
    /// A histogram, with empty buckets now and then.
    fn series(self) -> Option<Value> {
        Some(match self.dice.one_in(2) {
            true => {
                let field = self.field(NUMBERS)?.name;
                json!({"histogram": {"field": field, "interval": 2, "extended_bounds": {"min": -12, "max": 3}}})
            }
            false => json!({"date_histogram": self.reading(self.field(&[Kind::Date])?, self.calendar())}),
        })
    }

    fn listing(self) -> Option<Value> {
        let field = self.field(&[Kind::Keyword, Kind::Whole, Kind::Real])?;
        let ranges = json!([{"to": 0}, {"from": 0, "to": 5}, {"from": 100}]);
        Some(self.dice.any(json!([
            self.series()?,
            {"terms": {"field": field.name, "shard_size": 1000}},
            {"range": {"field": self.field(NUMBERS)?.name, "ranges": ranges, "keyed": self.dice.one_in(2)}},
            {"filters": {"filters": {"y": self.broad_query(), "x": self.broad_query()}}},
        ])))
    }

    /// Puts an aggregation called `name` below `parent`, and gives a path to a number of it.
    fn path(self, parent: &mut Value, name: &str) -> Option<String> {
        let (end, aggregation) = match self.dice.int(0..=5) {
            0 => return Some("_count".into()),
            1 => (self.dice.pick([".avg", "[max]", ".count"]), self.metric("stats")?),
            2 => (
                self.dice.pick([">m", ">_count"]),
                json!({"filter": self.broad_query(), "aggs": {"m": self.metric("avg")?}}),
            ),
            _ => ("", self.metric(self.dice.pick(["sum", "avg"]))?),
        };
        parent["aggs"][name] = aggregation;
        Some(format!("{name}{end}"))
    }

    fn pipeline(self, options: Value, optional: Value) -> Value {
        self.dice.with(self.dice.with(options, optional), json!({"gap_policy": ["skip", "insert_zeros"]}))
    }
}

fn siblings(it: Maker) -> Option<Value> {
    let mut list = it.listing()?;
    let path = format!("a>{}", it.path(&mut list, "m")?);
    let kind = it.dice.pick(["min", "max", "sum", "avg", "stats", "extended_stats", "percentiles"]);
    let optional = match kind {
        "extended_stats" => json!({"sigma": [1]}),
        "percentiles" => json!({"percents": [[90, 10, 50]], "keyed": [false]}),
        _ => json!({"format": ["0.00"]}),
    };
    Some(json!({"p": {format!("{kind}_bucket"): it.pipeline(json!({"buckets_path": path}), optional)}, "a": list}))
}

fn running(it: Maker) -> Option<Value> {
    let mut series = it.series()?;
    let mut path = it.path(&mut series, "m")?;
    for name in ["p", "q"].into_iter().take(it.dice.int(1..=2) as usize) {
        let reading = json!({"buckets_path": std::mem::replace(&mut path, name.into())});
        let units = if series.get("date_histogram").is_some() {
            json!({"unit": ["day", "1h", "month", "90m"]})
        } else {
            json!({})
        };
        series["aggs"][name] = match it.dice.int(0..=3) {
            0 => json!({"derivative": it.pipeline(reading, units)}),
            1 => json!({"cumulative_sum": it.dice.with(reading, json!({"format": ["#.#"]}))}),
            2 => json!({"serial_diff": it.pipeline(reading, json!({"lag": [2, 7]}))}),
            _ => {
                let optional = json!({"window": [1, 3], "model": ["simple", "linear", "ewma", "holt"]});
                json!({"moving_avg": it.pipeline(reading, optional)})
            }
        };
    }
    Some(json!({"a": series}))
}

fn bucket_sort(it: Maker) -> Option<Value> {
    let mut list = it.listing()?;
    let paths = [it.path(&mut list, "m")?, it.dice.pick(["_key", "_count"]).into()];
    let sort: Value = paths
        .iter()
        .take(it.dice.int(1..=2) as usize)
        .map(|path| json!({path: it.dice.pick(["asc", "desc"])}))
        .collect();
    let options = it.dice.any(json!([{"sort": sort}, {"sort": sort}, {"size": 2}]));
    list["aggs"]["p"] = json!({"bucket_sort": it.pipeline(options, json!({"from": [1], "size": [3]}))});
    Some(json!({"a": list}))
}

fn scripts(it: Maker) -> Option<Value> {
    let mut list = it.listing()?;
    let paths = json!({"x": it.path(&mut list, "m")?, "y": it.path(&mut list, "k")?});
    let (kind, script) = it.dice.pick([
        ("bucket_script", "params.x / params.y"),
        ("bucket_script", "params.x > 5 ? params.x - params.y : null"),
        ("bucket_selector", "params.x > 3 || params.y == 0"),
    ]);
    list["aggs"]["p"] = json!({kind: it.pipeline(json!({"buckets_path": paths, "script": script}), json!({}))});
    Some(json!({"a": list}))
}
