//! Fields with random parameters, and their values. Each kind has few values, so that queries meet documents.

use serde_json::{Value, json};

use crate::dice::Dice;

const WORDS: [&str; 26] = [
    "the",
    "quick",
    "fox",
    "dog",
    "lazy",
    "brown",
    "Fox",
    "foxes",
    "jumps",
    "jumping",
    "over",
    "a",
    "fast",
    "sloth",
    "hound",
    "quack",
    "brawn",
    "dogs",
    "dog's",
    "café",
    "Straße",
    "wi-fi",
    "42",
    "3.5",
    "e.g.",
    "東京都",
];
const KEYWORDS: [&str; 12] =
    ["red", "green", "blue", "Red", "grey", "greed", "dark red", "blü", "", "a-1", "a-10", "10"];
const HOUR_MS: i64 = 3_600_000;
/// 2023-10-20, some days before clocks went back in Europe and America.
const FIRST_MS: i64 = 1_697_760_000_000;

#[derive(Clone)]
pub(crate) struct Field {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    /// Null for a multi-field, which its parent defines.
    pub(crate) definition: Value,
    pub(crate) presence: Presence,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Keyword,
    Text,
    Whole,
    Real,
    Date,
    Boolean,
    Ip,
    Point,
    Completion,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Presence {
    Always,
    Mostly,
    Several,
    /// It gets its values from other fields.
    Derived,
}

/// Where scores are compared there is no `match_only_text`, which OpenSearch scores otherwise than Elasticsearch.
pub(super) fn all(scored: bool, dice: &Dice) -> Vec<Field> {
    let analyzers =
        json!(["english", "simple", "whitespace", "stop", "cjk", "french", "own_custom", "own_custom", "own_synonyms"]);
    let text = json!({
        "analyzer": analyzers, "norms": [true, true, false], "position_increment_gap": [0, 100, 100],
        "copy_to": ["all"],
    });
    let keyword = json!({
        "ignore_above": [4], "null_value": ["grey"], "normalizer": ["own_folded"], "index": [true, true, false],
    });
    let number = json!({"null_value": [7], "index": [true, true, false]});
    let of = |kind: &str| json!({"type": kind});
    let real = match dice.pick(["double", "float", "half_float", "scaled_float"]) {
        "scaled_float" => json!({"type": "scaled_float", "scaling_factor": dice.pick([4, 64])}),
        kind => of(kind),
    };
    let phrases = json!({"type": "text", "fields": {"raw": of("keyword")}});
    let searched = dice.any(json!([
        {"type": "text", "analyzer": "standard", "search_analyzer": "own_graph"},
        of(if scored { "text" } else { "match_only_text" }),
        of("search_as_you_type"),
        of("text"),
    ]));
    let written = [
        ("k1", Kind::Keyword, of("keyword")),
        ("k2", Kind::Keyword, dice.with(of("keyword"), keyword)),
        ("t1", Kind::Text, phrases),
        ("t2", Kind::Text, dice.with(of("text"), text)),
        ("t3", Kind::Text, searched),
        ("i1", Kind::Whole, of("long")),
        ("i2", Kind::Whole, dice.with(of(dice.pick(["integer", "short", "byte", "unsigned_long"])), number.clone())),
        ("f1", Kind::Real, of("double")),
        ("f2", Kind::Real, dice.with(real, number)),
        ("d1", Kind::Date, of("date")),
        (
            "d2",
            Kind::Date,
            dice.any(json!([of("date_nanos"), {"type": "date", "format": "date_optional_time||epoch_millis"}])),
        ),
        ("b", Kind::Boolean, dice.with(of("boolean"), json!({"null_value": [false]}))),
        ("ip", Kind::Ip, of("ip")),
        ("p", Kind::Point, of("geo_point")),
        ("s", Kind::Completion, of("completion")),
        ("o.k", Kind::Keyword, of("keyword")),
        ("c.k", Kind::Keyword, of("keyword")),
        ("c.v", Kind::Whole, of("integer")),
        ("c.t", Kind::Text, of("text")),
    ];
    let derived = [
        ("t1.raw", Kind::Keyword, Value::Null),
        ("all", Kind::Text, of("text")),
        ("alias", Kind::Whole, json!({"type": "alias", "path": "i1"})),
    ];
    let presence = || dice.pick([Presence::Always, Presence::Mostly, Presence::Several]);
    let written = written.map(|(name, kind, definition)| Field { name, kind, definition, presence: presence() });
    let derived = derived.map(|(name, kind, definition)| Field { name, kind, definition, presence: Presence::Derived });
    written.into_iter().chain(derived).collect()
}

impl Field {
    pub(crate) fn is_nested(&self) -> bool {
        self.name.starts_with("c.")
    }

    pub(crate) fn is_single(&self) -> bool {
        matches!(self.presence, Presence::Always | Presence::Mostly)
    }

    pub(crate) fn may_lack(&self) -> bool {
        self.presence != Presence::Always
    }

    pub(crate) fn type_name(&self) -> &str {
        self.definition["type"].as_str().unwrap_or("keyword")
    }

    pub(crate) fn may_be_unmapped(&self) -> bool {
        ["k2", "f1", "d1", "b", "ip"].contains(&self.name)
    }

    /// What a document holds, if anything.
    pub(super) fn written(&self, dice: &Dice) -> Option<Value> {
        let takes_null = self.kind != Kind::Completion;
        let one = || match self.kind {
            Kind::Whole | Kind::Real | Kind::Boolean if dice.one_in(20) => self.value(dice).to_string().into(),
            _ => self.value(dice),
        };
        match (self.presence, dice.int(0..=9)) {
            (Presence::Derived, _) | (Presence::Mostly | Presence::Several, 0) => None,
            (Presence::Mostly | Presence::Several, 1) => takes_null.then_some(Value::Null),
            (Presence::Several, 2..=6) => Some(dice.several(i64::from(!takes_null)..=4, one).into()),
            _ => Some(one()),
        }
    }

    /// One value. Fractions are quarters, so that sums are exact in any order.
    pub(crate) fn value(&self, dice: &Dice) -> Value {
        match self.kind {
            Kind::Keyword if self.name == "t1.raw" => word(dice).into(),
            Kind::Keyword => KEYWORDS[skewed(KEYWORDS.len(), dice)].into(),
            Kind::Text => sentence(1..=9, dice).into(),
            // OpenSearch misses a 0 among several unsigned longs when it sorts.
            Kind::Whole if self.type_name() == "unsigned_long" => dice.int(1..=25).into(),
            Kind::Whole => dice.int(-8..=20).into(),
            Kind::Real => (dice.int(-10..=30) as f64 / 4.0).into(),
            Kind::Date => date(dice),
            Kind::Boolean => dice.one_in(2).into(),
            Kind::Ip if dice.one_in(5) => format!("2001:db8::{}", dice.int(1..=3)).into(),
            Kind::Ip => format!("10.0.{}.{}", dice.int(0..=2), dice.int(0..=5) * 50).into(),
            Kind::Point => point(dice),
            Kind::Completion => json!({"input": sentence(1..=2, dice) + " x", "weight": dice.int(1..=1_000_000_000)}),
        }
    }
}

/// Early places come more often.
fn skewed(count: usize, dice: &Dice) -> usize {
    let last = count as i64 - 1;
    dice.int(0..=last).min(dice.int(0..=last)) as usize
}

pub(crate) fn word(dice: &Dice) -> &'static str {
    WORDS[skewed(WORDS.len(), dice)]
}

pub(crate) fn sentence(words: std::ops::RangeInclusive<i64>, dice: &Dice) -> String {
    dice.several(words, || word(dice)).join(" ")
}

/// Within three weeks, and in one of the forms that every date field reads.
fn date(dice: &Dice) -> Value {
    let (day, hour) = (dice.int(0..=19), dice.pick([0, 0, 1, 2, 12, 23]));
    let date = if day < 12 { format!("2023-10-{}", day + 20) } else { format!("2023-11-{:02}", day - 11) };
    match dice.int(0..=4) {
        0 => date.into(),
        1 => (FIRST_MS + (day * 24 + hour) * HOUR_MS - dice.int(0..=1)).into(),
        2 => format!("{date}T{hour:02}:30:00+02:00").into(),
        _ => format!("{date}T{hour:02}:00:00Z").into(),
    }
}

/// Around Europe, or astride the date line.
pub(crate) fn point(dice: &Dice) -> Value {
    let lat = dice.int(4000..=6000) as f64 / 100.0 + 0.003;
    let lon = if dice.one_in(8) { dice.pick([-179.5, 179.5]) } else { dice.int(-1000..=2000) as f64 / 100.0 + 0.003 };
    dice.any(json!([{"lat": lat, "lon": lon}, format!("{lat},{lon}"), format!("POINT ({lon} {lat})")]))
}
