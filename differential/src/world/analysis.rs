//! Random analyzers, whose names start with `own_`.

use serde_json::{Value, json};

use crate::dice::Dice;

pub(super) fn settings(dice: &Dice) -> Value {
    let filters = [
        "asciifolding",
        "stop",
        "porter_stem",
        "unique",
        "reverse",
        "trim",
        "own_stemmer",
        "own_length",
        "own_truncate",
        "own_edges",
        "shingle",
    ];
    let mut chain = vec!["lowercase"];
    chain.extend(dice.several(0..=2, || dice.pick(filters)));
    chain.dedup();
    let tokenizer = dice.pick(["standard", "whitespace", "letter", "own_pattern", "own_grams"]);
    let custom = json!({"tokenizer": tokenizer, "filter": chain});
    let rules = ["quick, fast", "dog => hound", "lazy dog, sloth"];
    let languages = ["english", "possessive_english", "porter2", "german", "french"];
    json!({
        "tokenizer": {
            "own_pattern": {"type": "pattern", "pattern": "[ ,-]+"},
            "own_grams": {
                "type": dice.pick(["ngram", "edge_ngram"]), "min_gram": 3, "max_gram": 4, "token_chars": ["letter"],
            },
        },
        "char_filter": {"own_letters": {"type": "mapping", "mappings": ["ß => ss", "- => _"]}},
        "filter": {
            "own_stemmer": {"type": "stemmer", "language": dice.pick(languages)},
            "own_length": {"type": "length", "min": 3},
            "own_truncate": {"type": "truncate", "length": 4},
            "own_edges": {"type": "edge_ngram", "min_gram": 2, "max_gram": 4},
            "own_synonyms": {"type": "synonym", "synonyms": rules[..2]},
            "own_graph": {"type": "synonym_graph", "synonyms": rules},
        },
        "analyzer": {
            "own_custom": dice.with(custom, json!({"char_filter": [["own_letters"], ["html_strip"]]})),
            "own_synonyms": {"tokenizer": "standard", "filter": ["lowercase", "own_synonyms"]},
            "own_graph": {"tokenizer": "standard", "filter": ["lowercase", "own_graph"]},
        },
        "normalizer": {"own_folded": {"filter": ["lowercase", "asciifolding"]}},
    })
}
