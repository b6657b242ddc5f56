//! The queries on exact values, and on points.

use serde_json::{Value, json};

use super::{COLUMNS, Family, Maker, ZONES, query};
use crate::world::{self, Field, Kind};

const TERMS: &[Kind] = &[Kind::Keyword, Kind::Text];

pub(super) const FAMILIES: &[Family] = &[
    query("query.term", term),
    query("query.terms", terms),
    query("query.terms_set", terms_set),
    query("query.ids", |it| {
        (!it.nested).then(|| json!({"ids": {"values": it.dice.several(1..=5, || it.dice.int(0..=50).to_string())}}))
    }),
    query("query.exists", exists),
    query("query.range", range),
    query("query.date_math", date_math),
    query("query.prefix", |it| pattern(it, "prefix", |_, letters| letters[..letters.len().min(2)].concat())),
    query("query.wildcard", |it| pattern(it, "wildcard", |it, letters| it.mutate(letters, &["*", "?", "*?"]))),
    query("query.regexp", |it| {
        pattern(it, "regexp", |it, letters| {
            it.mutate(letters, &[".", ".*", "[a-r]+", "(e|o|u)?.?", "[^x]{1,2}", "@", "<1-50>|r.*"])
        })
    }),
    query("query.fuzzy", fuzzy),
    query("query.geo_distance", geo_distance),
    query("query.geo_bounding_box", geo_bounding_box),
];

impl Maker<'_> {
    /// A value to look for as it is.
    pub(super) fn term(self, field: &Field) -> Value {
        match field.kind {
            Kind::Text => world::word(self.dice).to_lowercase().into(),
            Kind::Ip if self.dice.one_in(3) => self.dice.pick(["10.0.1.0/24", "10.0.0.0/23", "2001:db8::/32"]).into(),
            _ => field.value(self.dice),
        }
    }

    pub(super) fn boosted(self, options: Value) -> Value {
        self.dice.with(options, json!({"boost": [0.5, 2, 3]}))
    }

    /// The letters with one of them replaced.
    fn mutate(self, mut letters: Vec<String>, replacements: &[&str]) -> String {
        if let Some(letter) = self.dice.choose(&mut letters) {
            *letter = self.dice.pick(replacements).to_string();
        }
        letters.concat()
    }

    fn letters(self, field: &Field) -> Vec<String> {
        self.term(field).as_str().unwrap_or_default().chars().map(String::from).collect()
    }

    fn searchable(self) -> Option<Field> {
        self.field(if self.dice.one_in(4) { TERMS } else { COLUMNS }).cloned()
    }
}

/// OpenSearch heeds `case_insensitive` only on an indexed field.
fn ignores_case(it: Maker, field: &Field) -> bool {
    TERMS.contains(&field.kind) && field.definition["index"] != false && it.dice.one_in(4)
}

fn term(it: Maker) -> Option<Value> {
    let field = it.searchable()?;
    let mut options = it.boosted(json!({"value": it.term(&field)}));
    if ignores_case(it, &field) && options["value"] != "" {
        options["case_insensitive"] = true.into();
    }
    Some(json!({"term": {field.name: options}}))
}

fn terms(it: Maker) -> Option<Value> {
    let field = it.searchable()?;
    let terms = json!({"terms": it.boosted(json!({field.name: it.dice.several(1..=5, || it.term(&field))}))});
    Some(constant_on_booleans(&field, terms))
}

fn terms_set(it: Maker) -> Option<Value> {
    let (field, least) =
        (it.field(TERMS)?, it.dice.choose(it.fields(&[Kind::Whole]).filter(|field| field.is_single()))?);
    let terms = it.dice.several(2..=6, || it.term(field));
    let options = it.boosted(json!({"terms": terms, "minimum_should_match_field": least.name}));
    Some(json!({"terms_set": {field.name: options}}))
}

fn exists(it: Maker) -> Option<Value> {
    let name = it.dice.pick([it.searchable()?.name, it.searchable()?.name, it.dice.pick(["o", "p", "k*"])]);
    Some(json!({"exists": it.boosted(json!({"field": name}))}))
}

fn bounds(it: Maker, mut value: impl FnMut() -> Value) -> Value {
    let mut ends = [value(), value()];
    ends.sort_by(|a, b| {
        a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)).then(a.as_str().cmp(&b.as_str()))
    });
    let ([low, high], from, to) = (ends, it.dice.pick(["gt", "gte"]), it.dice.pick(["lt", "lte"]));
    it.boosted(it.dice.any(json!([{from: low}, {to: high}, {from: low, to: high}])))
}

fn range(it: Maker) -> Option<Value> {
    let field = it.field(COLUMNS)?;
    let value = || match field.value(it.dice) {
        whole if field.kind == Kind::Whole && it.dice.one_in(4) => (whole.as_f64().unwrap_or_default() + 0.5).into(),
        value => value,
    };
    Some(constant_on_booleans(field, json!({"range": {field.name: bounds(it, value)}})))
}

/// OpenSearch scores a range or a list that holds one boolean as a term.
fn constant_on_booleans(field: &Field, query: Value) -> Value {
    if field.kind == Kind::Boolean { json!({"constant_score": {"filter": query}}) } else { query }
}

fn date_math(it: Maker) -> Option<Value> {
    let steps = ["/d", "/w", "/M", "+1d/d", "-36h", "+1w-1d/h", "-1M+30d", "/y"];
    let value =
        || format!("2023-10-{}T0{}:30||{}", it.dice.int(21..=31), it.dice.int(0..=3), it.dice.pick(steps)).into();
    Some(
        json!({"range": {it.field(&[Kind::Date])?.name: it.dice.with(bounds(it, value), json!({"time_zone": ZONES}))}}),
    )
}

fn pattern(it: Maker, kind: &str, make: fn(Maker, Vec<String>) -> String) -> Option<Value> {
    let field = it.field(TERMS)?;
    let value = Some(make(it, it.letters(field))).filter(|value| !value.is_empty())?;
    let options = it.boosted(json!({"value": value}));
    Some(json!({kind: {field.name: it.dice.with(options, json!({"case_insensitive": [ignores_case(it, field)]}))}}))
}

fn fuzzy(it: Maker) -> Option<Value> {
    let field = it.field(TERMS)?;
    let value = Some(it.mutate(it.letters(field), &["", "e", "o"])).filter(|value| !value.is_empty())?;
    let optional = json!({"prefix_length": [1], "transpositions": [false]});
    let options = json!({"value": value, "fuzziness": it.dice.any(json!([1, 2, "AUTO", "AUTO:2,4"]))});
    Some(json!({"fuzzy": {field.name: it.dice.with(it.boosted(options), optional)}}))
}

fn geo_distance(it: Maker) -> Option<Value> {
    let distance = it.dice.any(json!(["500km", "400mi", 900_000, "7000km"]));
    let options = json!({"distance": distance, it.field(&[Kind::Point])?.name: world::point(it.dice)});
    Some(json!({"geo_distance": it.boosted(options)}))
}

fn geo_bounding_box(it: Maker) -> Option<Value> {
    let [top, bottom, left, right] = [51..=62, 38..=50, -12..=12, -5..=25].map(|range| it.dice.int(range));
    let corners = json!([
        {"top_left": {"lat": top, "lon": left}, "bottom_right": [right, bottom]},
        {"top": top, "left": left, "bottom": bottom, "right": right},
    ]);
    (left != right).then_some(json!({"geo_bounding_box": {it.field(&[Kind::Point])?.name: it.dice.any(corners)}}))
}
