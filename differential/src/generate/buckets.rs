//! The aggregations that make buckets, with others below them.

use serde_json::{Value, json};

use super::{COLUMNS, Family, Maker, NUMBERS, ZONES, aggregations, metrics};
use crate::world::{Field, Kind};

pub(super) const FAMILIES: &[Family] = &[
    aggregations("aggs.terms", terms),
    aggregations("aggs.multi_terms", multi_terms),
    aggregations("aggs.composite", composite),
    aggregations("aggs.histogram", histogram),
    aggregations("aggs.date_histogram", date_histogram),
    aggregations("aggs.auto_date_histogram", auto_date_histogram),
    aggregations("aggs.range", |it| ranges(it, "range", NUMBERS)),
    aggregations("aggs.date_range", |it| ranges(it, "date_range", &[Kind::Date])),
    aggregations("aggs.ip_range", |it| ranges(it, "ip_range", &[Kind::Ip])),
    aggregations("aggs.filter", |it| it.parent("filter", it.filter())),
    aggregations("aggs.filters", filters),
    aggregations("aggs.missing", missing),
    aggregations("aggs.global", |it| it.parent("global", json!({})).filter(|_| it.depth == 0)),
    aggregations("aggs.nested", |it| {
        Maker { nested: true, ..it }.parent("nested", json!({"path": "c"})).filter(|_| !it.nested)
    }),
    aggregations("aggs.reverse_nested", reverse_nested),
    aggregations("aggs.geo_grid", geo_grid),
    aggregations("aggs.geo_distance", geo_distance),
];

impl Maker<'_> {
    /// An aggregation called `a`, with a random one below it more often than not.
    fn parent(self, kind: &str, options: Value) -> Option<Value> {
        let groups = [metrics::FAMILIES, FAMILIES];
        let below_unmapped = self.below_unmapped || self.world.lacking.is_some_and(|name| options["field"] == name);
        let children = match self.dice.one_in(3) {
            true => json!({}),
            false => Maker { below_unmapped, ..self.deeper() }.any_of(&groups[..if self.depth < 2 { 2 } else { 1 }]),
        };
        Some(json!({"a": {kind: options, "aggs": children}}))
    }

    /// The same, perhaps with an `order`, and with what that reads below it.
    fn ordered_parent(self, kind: &str, mut options: Value) -> Option<Value> {
        let (path, by) = match self.dice.int(0..=9) {
            0 => ("by", self.deeper().metric(self.dice.pick(["min", "sum", "avg"]))?),
            1 => ("by.max", self.metric("stats")?),
            2 => (
                self.dice.pick(["by", "by>m"]),
                json!({"filter": self.broad_query(), "aggs": {"m": self.metric("sum")?}}),
            ),
            3 | 4 => (self.dice.pick(["_key", "_count"]), Value::Null),
            _ => return self.parent(kind, options),
        };
        options["order"] = json!({path: self.dice.pick(["asc", "desc"])});
        let mut parent = self.parent(kind, options)?;
        if !by.is_null() {
            parent["a"]["aggs"]["by"] = by;
        }
        Some(parent)
    }

    fn filter(self) -> Value {
        if self.dice.one_in(4) { self.deeper().deeper().any_query() } else { self.broad_query() }
    }

    /// An index that lacks the field takes a `missing` for a string, so OpenSearch fails or shows a wrong key.
    fn keyed_by(self, field: &Field) -> Value {
        let is_garbled = field.kind != Kind::Keyword && self.world.lacking == Some(field.name);
        if is_garbled { json!({"field": field.name}) } else { self.reading(field, json!({})) }
    }

    fn ranking(self, mut options: Value) -> Value {
        options["size"] = self.dice.int(1..=6).into();
        let optional = json!({"shard_size": [6, 10_000], "min_doc_count": [2], "show_term_doc_count_error": [true]});
        self.dice.with(options, optional)
    }

    pub(super) fn calendar(self) -> Value {
        let intervals = json!([
            {"calendar_interval": self.dice.pick(["day", "1d", "week", "month", "quarter", "year"])},
            {"fixed_interval": self.dice.pick(["1d", "36h", "5d", "2000m"])},
        ]);
        let options = self.dice.with(self.dice.any(intervals), json!({"time_zone": ZONES}));
        // There OpenSearch adds the offset twice to the keys of empty buckets.
        if self.below_unmapped { options } else { self.dice.with(options, json!({"offset": ["+6h", "-90m"]})) }
    }
}

fn terms(it: Maker) -> Option<Value> {
    let field = it.field(COLUMNS)?;
    let mut options = it.ranking(it.keyed_by(field));
    let values = || it.dice.several(1..=6, || field.value(it.dice)).into();
    match it.dice.int(0..=9) {
        0 if field.kind == Kind::Keyword => {
            options[it.dice.pick(["include", "exclude"])] = it.dice.pick(["g.*", ".*e.", "[a-r]+"]).into()
        }
        1 if field.kind != Kind::Date && field.type_name() != "unsigned_long" => {
            options[it.dice.pick(["include", "exclude"])] = values()
        }
        2 if !it.world.has_leftovers() && (it.depth == 0 || !it.world.has_several_shards()) => {
            options["min_doc_count"] = 0.into()
        }
        _ => {}
    }
    it.ordered_parent("terms", options)
}

fn multi_terms(it: Maker) -> Option<Value> {
    let terms = it.dice.several(2..=3, || Some(it.keyed_by(it.field(COLUMNS)?)));
    it.ordered_parent("multi_terms", it.ranking(json!({"terms": terms.into_iter().collect::<Option<Vec<_>>>()?})))
}

fn composite(it: Maker) -> Option<Value> {
    let (mut sources, mut after) = (Vec::new(), json!({}));
    for name in ["x", "y", "z"].into_iter().take(it.dice.int(1..=3) as usize) {
        // OpenSearch counts a document again for each of its numbers that gives the same key.
        let field = it
            .dice
            .choose(it.fields(COLUMNS).filter(|it| it.is_single() || matches!(it.kind, Kind::Keyword | Kind::Ip)))?;
        after[name] = field.value(it.dice);
        let (kind, options) = match field.kind {
            Kind::Whole | Kind::Real if it.dice.one_in(2) => {
                ("histogram", json!({"interval": it.dice.pick([2.0, 2.5])}))
            }
            Kind::Date => {
                after[name] = (1_698_192_000_000 + it.dice.int(0..=9) * 86_400_000).into();
                it.dice.pick([("terms", json!({})), ("date_histogram", it.calendar())])
            }
            _ => ("terms", json!({})),
        };
        let mut options = it.dice.with(options, json!({"order": ["desc"], "missing_bucket": [true]}));
        options["field"] = field.name.into();
        if options["missing_bucket"] == true {
            options = it.dice.with(options, json!({"missing_order": ["first", "last"]}));
            after = it.dice.with(after, json!({name: [null]}));
        }
        sources.push(json!({name: {kind: options}}));
    }
    let options = it.dice.with(json!({"sources": sources, "size": it.dice.int(1..=12)}), json!({"after": [after]}));
    it.parent("composite", options).filter(|_| it.depth == 0)
}

fn histogram(it: Maker) -> Option<Value> {
    let bounds =
        it.dice.any(json!([{"extended_bounds": [{"min": -14, "max": 30}]}, {"hard_bounds": [{"min": 0, "max": 10}]}]));
    let options =
        it.dice.with(it.reading(it.field(NUMBERS)?, json!({"interval": it.dice.pick([2.5, 4.0, 10.0])})), bounds);
    it.ordered_parent(
        "histogram",
        it.dice.with(options, json!({"offset": [1, -0.5], "min_doc_count": [1, 3], "keyed": [true]})),
    )
}

fn date_histogram(it: Maker) -> Option<Value> {
    let bounds = json!([
        {"extended_bounds": [{"min": "2023-10-12", "max": "2023-11-12"}]},
        {"hard_bounds": [{"min": "2023-10-25", "max": "2023-11-05"}]},
    ]);
    let mut options = it.calendar();
    // In an empty bucket, OpenSearch adds the offset to the extended bounds twice.
    let bounds = if it.depth > 0 && options.get("offset").is_some() { json!([bounds[1]]) } else { bounds };
    if it.depth == 0 && it.dice.one_in(10) {
        options = it.dice.with(json!({"calendar_interval": "hour", "min_doc_count": 1}), json!({"time_zone": ZONES}));
    }
    let options = it.dice.with(it.reading(it.field(&[Kind::Date])?, options), it.dice.any(bounds));
    let format = "yyyy-MM-dd HH:mm XXX||date_optional_time||epoch_millis";
    let optional = json!({"min_doc_count": [1, 3], "keyed": [true], "format": [format]});
    it.ordered_parent("date_histogram", it.dice.with(options, optional))
}

/// Shards fill finer buckets than are shown, and not the same ones on both servers. Only metrics merge exactly, and
/// a document with several dates would count once for each fine bucket.
fn auto_date_histogram(it: Maker) -> Option<Value> {
    let optional = json!({"buckets": [1, 3, 25, 45], "minimum_interval": ["hour", "day", "month"], "time_zone": ZONES});
    let options =
        it.dice.with(it.reading(it.field(&[Kind::Date]).filter(|field| field.is_single())?, json!({})), optional);
    Maker { depth: 2, ..it }.parent("auto_date_histogram", options)
}

fn ranges(it: Maker, kind: &str, kinds: &[Kind]) -> Option<Value> {
    let field = it.field(kinds)?;
    let ranges = (0..it.dice.int(1..=3)).map(|n| {
        let [from, to] = [field.value(it.dice), field.value(it.dice)];
        let special = match field.kind {
            Kind::Ip => json!({"mask": it.dice.pick(["10.0.1.0/24", "10.0.0.0/8", "::/0"])}),
            Kind::Date => json!({"from": "2023-10-29||-1d/d", "to": "2023-10-29||+1w/w"}),
            _ => json!({"from": 0.1, "to": 7.7}),
        };
        it.dice.with(
            it.dice.any(json!([{"from": from}, {"to": to}, {"from": from, "to": to}, special])),
            json!({"key": [format!("r{n}")]}),
        )
    });
    let mut options =
        it.dice.with(it.reading(field, json!({"ranges": ranges.collect::<Value>()})), json!({"keyed": [true]}));
    // OpenSearch shifts milliseconds since the epoch by the time zone.
    if field.kind == Kind::Date && !options.to_string().contains(":169") {
        options = it.dice.with(options, json!({"time_zone": ZONES}));
    }
    it.parent(kind, options)
}

fn filters(it: Maker) -> Option<Value> {
    let filters = it.dice.any(json!([[it.filter(), it.filter()], {"y": it.filter(), "x": it.filter()}]));
    it.parent(
        "filters",
        it.dice.with(json!({"filters": filters}), json!({"other_bucket": [true, false], "other_bucket_key": ["rest"]})),
    )
}

fn missing(it: Maker) -> Option<Value> {
    let field = it.dice.choose(it.fields(COLUMNS).filter(|field| field.may_lack()))?;
    let options = json!({"field": field.name});
    // In an index that lacks the field, OpenSearch gives what is below it the documents of all the buckets above.
    let mixes = it.depth > 0 && it.world.lacking == Some(field.name);
    if mixes { Some(json!({"a": {"missing": options}})) } else { it.parent("missing", options) }
}

fn reverse_nested(it: Maker) -> Option<Value> {
    let up = Maker { nested: false, ..it.deeper() }.parent("reverse_nested", json!({}))?;
    let by_key = json!({"a": {"terms": {"field": "c.k", "size": 3, "shard_size": 100}, "aggs": up}});
    Some(if it.nested { up } else { json!({"a": {"nested": {"path": "c"}, "aggs": by_key}}) })
}

fn geo_grid(it: Maker) -> Option<Value> {
    let (kind, precision) = it.dice.pick([("geohash_grid", it.dice.int(1..=2)), ("geotile_grid", it.dice.int(0..=5))]);
    let field = it.field(&[Kind::Point])?.name;
    it.parent(kind, json!({"field": field, "precision": precision, "size": it.dice.pick([3, 100]), "shard_size": 1000}))
}

fn geo_distance(it: Maker) -> Option<Value> {
    let ranges = json!([{"to": 500}, {"from": 300, "to": 1200}, {"from": 1200, "key": "far"}]);
    let (field, origin) = (it.field(&[Kind::Point])?.name, json!({"lat": 50, "lon": it.dice.int(0..=9)}));
    let options = json!({"field": field, "origin": origin, "unit": it.dice.pick(["km", "mi"]), "ranges": ranges});
    it.parent("geo_distance", it.dice.with(options, json!({"keyed": [true], "distance_type": ["arc", "plane"]})))
}
