//! The queries that analyze a text, or parse one.

use serde_json::{Value, json};

use super::{COLUMNS, Family, Maker, query};
use crate::world::{Kind, sentence, word};

pub(super) const FAMILIES: &[Family] = &[
    query("query.match", match_words),
    query("query.match_phrase", |it| on_text(it, "match_phrase", sentence(1..=2, it.dice), json!({"slop": [1, 2, 5]}))),
    query("query.match_phrase_prefix", |it| {
        on_text(it, "match_phrase_prefix", it.unfinished(), json!({"slop": [1, 3]}))
    }),
    query("query.match_bool_prefix", |it| {
        on_text(it, "match_bool_prefix", it.unfinished(), json!({"operator": ["and"]}))
    }),
    query("query.multi_match", multi_match),
    query("query.query_string", query_string),
    query("query.simple_query_string", simple_query_string),
];

impl Maker<'_> {
    /// A few words, of which the last is cut short.
    fn unfinished(self) -> String {
        format!("{} {}", sentence(0..=1, self.dice), word(self.dice).chars().take(2).collect::<String>())
    }

    fn text_fields(self) -> Vec<String> {
        let mut names: Vec<_> =
            self.dice.several(1..=3, || self.field(&[Kind::Text])).into_iter().flatten().map(|it| it.name).collect();
        names.sort_unstable();
        names.dedup();
        names.iter().map(|name| format!("{name}{}", self.dice.pick(["", "", "^2"]))).collect()
    }

    /// Unless it is told the `rewrite`, OpenSearch scores a query string's prefix on `search_as_you_type` as a term.
    pub(super) fn scores_prefix(self, query: &str) -> bool {
        query.contains("qu*") && self.fields(&[Kind::Text]).any(|field| field.type_name() == "search_as_you_type")
    }

    /// Clauses in Lucene's syntax.
    pub(super) fn lucene(self) -> String {
        let dice = self.dice;
        let plain = || dice.pick(["quick", "fox", "dog", "lazy", "the", "Brown", "jumps", "fast"]);
        let clause = || match (dice.int(0..=11), self.field(COLUMNS), self.field(&[Kind::Whole])) {
            (0, ..) => format!("\"{} {}\"{}", plain(), plain(), dice.pick(["", "~2"])),
            (1, ..) => dice.pick(["qu*", "f?x", "*umps", "/do.s?/", "qvick~1", "lasy~"]).into(),
            (2, Some(field), _) => format!("{}:\"{}\"", field.name, field.value(dice).to_string().trim_matches('"')),
            (3, Some(field), _) => format!("_exists_:{}", field.name),
            (4, _, Some(field)) => {
                format!("{}:{}", field.name, dice.pick(["[2 TO 9]", "{2 TO 9]", "[* TO 5}", ">=7", "<3"]))
            }
            (5, ..) if self.depth < 2 => format!("({})", self.deeper().lucene()),
            (6, ..) => format!("{}^2", plain()),
            (7, ..) => format!("{}:({} {})", self.field(&[Kind::Text]).map_or("t1", |it| it.name), plain(), plain()),
            _ => plain().into(),
        };
        let more = dice
            .several(0..=2, || format!("{}{}", dice.pick([" ", " ", " OR ", " AND ", " +", " -", " NOT "]), clause()));
        clause() + &more.concat()
    }
}

fn on_text(it: Maker, kind: &str, text: String, optional: Value) -> Option<Value> {
    Some(json!({kind: {it.field(&[Kind::Text])?.name: it.dice.with(it.boosted(json!({"query": text})), optional)}}))
}

fn match_words(it: Maker) -> Option<Value> {
    let optional = match it.dice.int(0..=5) {
        0 => return it.field(COLUMNS).map(|field| json!({"match": {field.name: field.value(it.dice)}})),
        1 => json!({"fuzziness": [1, "AUTO"], "prefix_length": [1], "fuzzy_transpositions": [false]}),
        2 => json!({"operator": ["and"], "analyzer": ["english", "own_graph"]}),
        _ => json!({"minimum_should_match": [2, "50%", "-1", "2<75%"], "zero_terms_query": ["all"]}),
    };
    on_text(it, "match", sentence(1..=4, it.dice), optional)
}

fn multi_match(it: Maker) -> Option<Value> {
    let kind = it.dice.pick(["best_fields", "most_fields", "cross_fields", "phrase", "phrase_prefix", "bool_prefix"]);
    let (text, optional) = match kind {
        "phrase" => (sentence(1..=2, it.dice), json!({"slop": [2], "tie_breaker": [0.3]})),
        "phrase_prefix" | "bool_prefix" => (it.unfinished(), json!({})),
        _ => (
            sentence(1..=3, it.dice),
            json!({"operator": ["and"], "tie_breaker": [0.3], "minimum_should_match": ["67%"]}),
        ),
    };
    let options = it.boosted(json!({"query": text, "type": kind, "fields": it.text_fields()}));
    Some(json!({"multi_match": it.dice.with(options, optional)}))
}

fn query_string(it: Maker) -> Option<Value> {
    let mut options = it.boosted(json!({"query": it.lucene(), "fields": it.text_fields()}));
    if it.scores_prefix(&options.to_string()) {
        options["rewrite"] = "constant_score".into();
    }
    let optional = json!({
        "default_operator": ["and", "or"], "analyze_wildcard": [true], "tie_breaker": [0.3], "phrase_slop": [1],
    });
    Some(json!({"query_string": it.dice.with(options, optional)}))
}

fn simple_query_string(it: Maker) -> Option<Value> {
    let clause = || match it.dice.int(0..=7) {
        0 => format!("\"{}\"{}", sentence(2..=2, it.dice), it.dice.pick(["", "~2"])),
        1 => it.dice.pick(["qu*", "fax~1", "(dog | fox)", "\"lazy", "the)"]).into(),
        _ => word(it.dice).to_owned(),
    };
    let more = it.dice.several(0..=3, || format!("{}{}", it.dice.pick([" ", " ", " | ", " + ", " -"]), clause()));
    let options = it.boosted(json!({"query": clause() + &more.concat(), "fields": it.text_fields()}));
    let optional = json!({"default_operator": ["and", "or"], "flags": ["ALL", "OR|PREFIX", "PHRASE|NOT|WHITESPACE"]});
    Some(json!({"simple_query_string": it.dice.with(options, optional)}))
}
