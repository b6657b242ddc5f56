//! The queries that hold others.

use serde_json::{Value, json};

use super::{Family, Maker, NUMBERS, query};
use crate::world::{self, Kind};

pub(super) const FAMILIES: &[Family] = &[
    query("query.bool", boolean),
    query("query.constant_score", |it| Some(json!({"constant_score": it.boosted(json!({"filter": it.any_query()}))}))),
    query("query.dis_max", dis_max),
    query("query.boosting", |it| {
        Some(json!({"boosting": {"positive": it.any_query(), "negative": it.any_query(), "negative_boost": 0.25}}))
    }),
    query("query.function_score", function_score),
    query("query.nested", nested),
];

fn boolean(it: Maker) -> Option<Value> {
    let mut clauses = json!({"should": it.dice.several(0..=3, || it.any_query())});
    for occur in ["must", "filter", "must_not"] {
        if it.dice.one_in(3) {
            clauses[occur] = it.any_query();
        }
    }
    if it.dice.one_in(5) {
        clauses["minimum_should_match"] = it.dice.any(json!([1, 2, "-1", "50%"]));
    }
    Some(json!({"bool": it.boosted(clauses)}))
}

fn dis_max(it: Maker) -> Option<Value> {
    let options = it.boosted(json!({"queries": it.dice.several(1..=3, || it.any_query())}));
    Some(json!({"dis_max": it.dice.with(options, json!({"tie_breaker": [0.3, 1]}))}))
}

fn function_score(it: Maker) -> Option<Value> {
    let functions = it.dice.several(1..=3, || function(it)).into_iter().collect::<Option<Vec<_>>>()?;
    let optional = json!({
        "score_mode": ["multiply", "sum", "avg", "first", "max", "min"],
        "boost_mode": ["multiply", "replace", "sum", "avg", "max", "min"],
        "max_boost": [1.5],
    });
    let options = it.boosted(json!({"query": it.any_query(), "functions": functions}));
    Some(json!({"function_score": it.dice.with(options, optional)}))
}

fn function(it: Maker) -> Option<Value> {
    let decay = |field: &str, options| {
        let options = json!({field: it.dice.with(options, json!({"decay": [0.2]}))});
        let optional = json!({"multi_value_mode": ["min", "max", "avg", "sum"]});
        json!({it.dice.pick(["gauss", "exp", "linear"]): it.dice.with(options, optional)})
    };
    let function = match it.dice.int(0..=4) {
        0 => json!({"weight": 3}),
        1 => {
            let field = it.field(NUMBERS)?.name;
            json!({"field_value_factor": {"field": field, "modifier": "square", "factor": 0.5, "missing": 2}})
        }
        2 => decay(it.field(NUMBERS)?.name, json!({"origin": 4, "scale": 10, "offset": it.dice.int(0..=2)})),
        3 => decay(
            it.field(&[Kind::Date]).filter(|field| field.type_name() == "date")?.name,
            json!({"origin": "2023-10-29", "scale": "9d"}),
        ),
        _ => decay(it.field(&[Kind::Point])?.name, json!({"origin": world::point(it.dice), "scale": "4000km"})),
    };
    Some(it.dice.with(function, json!({"filter": [it.broad_query()], "weight": [0.5, 2]})))
}

pub(super) fn nested(it: Maker) -> Option<Value> {
    let options = it.boosted(json!({"path": "c", "query": Maker { nested: true, ..it }.any_query()}));
    (!it.nested)
        .then(|| json!({"nested": it.dice.with(options, json!({"score_mode": ["avg", "max", "min", "sum", "none"]}))}))
}
