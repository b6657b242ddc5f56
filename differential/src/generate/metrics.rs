//! The aggregations that make no buckets.

use serde_json::{Value, json};

use super::{COLUMNS, Family, Maker, NUMBERS, aggregations};
use crate::world::{Field, Kind};

pub(super) const FAMILIES: &[Family] = &[
    aggregations("aggs.stats", |it| {
        Some(json!({"m": it.metric(it.dice.pick(["min", "max", "sum", "avg", "stats"]))?}))
    }),
    aggregations("aggs.extended_stats", |it| {
        on(it, "m", "extended_stats", NUMBERS, json!({}), json!({"sigma": [0, 1.5]}))
    }),
    aggregations("aggs.value_count", |it| on(it, "m", "value_count", COLUMNS, json!({}), json!({}))),
    aggregations("aggs.cardinality", |it| on(it, "m", "cardinality", COLUMNS, json!({}), json!({}))),
    aggregations("aggs.weighted_avg", weighted_avg),
    aggregations("aggs.percentiles", |it| {
        on(
            it,
            "estimate",
            "percentiles",
            NUMBERS,
            json!({}),
            json!({"percents": [[50], [99.9, 0, 33]], "keyed": [false]}),
        )
    }),
    aggregations("aggs.percentile_ranks", |it| {
        on(it, "estimate", "percentile_ranks", NUMBERS, json!({"values": [5.1, -30, 2.6]}), json!({"keyed": [false]}))
    }),
    aggregations("aggs.median_absolute_deviation", |it| {
        on(it, "estimate", "median_absolute_deviation", NUMBERS, json!({}), json!({}))
    }),
    aggregations("aggs.top_hits", top_hits),
    aggregations("aggs.geo_bounds", |it| {
        let options = json!({"field": it.field(&[Kind::Point])?.name});
        Some(json!({"m": {"geo_bounds": it.dice.with(options, json!({"wrap_longitude": [false]}))}}))
    }),
    aggregations("aggs.geo_centroid", |it| {
        Some(json!({"m": {"geo_centroid": {"field": it.field(&[Kind::Point])?.name}}}))
    }),
];

impl Maker<'_> {
    /// Adds the `field`, and perhaps a `missing`.
    pub(super) fn reading(self, field: &Field, mut options: Value) -> Value {
        options["field"] = field.name.into();
        if self.dice.one_in(5) {
            options["missing"] = match field.kind {
                // OpenSearch would shift milliseconds since the epoch by a time zone.
                Kind::Date => self.dice.pick(["2023-10-29", "2023-11-05T01:30:00+02:00"]).into(),
                _ => field.value(self.dice),
            };
        }
        options
    }

    pub(super) fn metric(self, kind: &str) -> Option<Value> {
        let is_extreme = matches!(kind, "min" | "max");
        // In an index that lacks its field, such a metric stops OpenSearch from filling the buckets above it.
        let stops = |field: &&Field| is_extreme && self.depth > 0 && self.world.lacking == Some(field.name);
        let fields = self.fields(if is_extreme { &[Kind::Whole, Kind::Real, Kind::Date] } else { NUMBERS });
        let field = self.dice.choose(fields.filter(|field| !stops(field)))?;
        let mut options = self.reading(field, json!({}));
        if field.kind != Kind::Date && !field.may_be_unmapped() && options["missing"].is_null() && self.dice.one_in(8) {
            options["format"] = self.dice.pick(["0.0", "#.##", "#,##0.000", "00", "0%", ".00 ms"]).into();
        }
        Some(json!({kind: options}))
    }
}

fn on(it: Maker, name: &str, kind: &str, kinds: &[Kind], options: Value, optional: Value) -> Option<Value> {
    Some(json!({name: {kind: it.dice.with(it.reading(it.field(kinds)?, options), optional)}}))
}

fn weighted_avg(it: Maker) -> Option<Value> {
    let weight = it.dice.choose(it.fields(NUMBERS).filter(|field| field.is_single()))?;
    let value = it.reading(it.field(NUMBERS)?, json!({}));
    Some(json!({"m": {"weighted_avg": {"value": value, "weight": it.reading(weight, json!({}))}}}))
}

fn top_hits(it: Maker) -> Option<Value> {
    let mut options = json!({"size": it.dice.int(1..=3), "_source": it.dice.any(json!([false, ["k1", "c.k"]]))});
    if it.world.has_leftovers() || it.nested || it.dice.one_in(2) {
        options["sort"] = it.sort()?.into();
        options = it.dice.with(options, json!({"from": [1], "version": [true]}));
    }
    Some(json!({"m": {"top_hits": options}}))
}
