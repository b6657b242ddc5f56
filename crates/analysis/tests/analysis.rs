//! What holds for every analyzer, and what no definition may do. The tokens themselves are in the conformance cases.

use ostraca_analysis::{Analyzer, Analyzers, Error, Limits, Parts, standard};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const LIMITS: Limits = Limits { ngram_diff: 1, shingle_diff: 3 };

const TEXT: &str = r"(a|b|the|of|Wi-Fi2|l'é|ß|İ|東京|ｶﾞ|🙂|/|\.| |  |<b>|</p>|&amp;|'s|ies|ement|ال|\x00){0,14}";

fn assemble(char_filters: &[Value], tokenizer: &Value, filters: &[Value]) -> Result<Analyzer, Error> {
    Analyzers::default().assemble(&Parts { char_filters, tokenizer: Some(tokenizer), filters }, LIMITS)
}

fn any_of(names: &str, defined: Value) -> impl Strategy<Value = Value> + use<> {
    select(Vec::from_iter(names.split_whitespace().map(Value::from).chain(defined.as_array().unwrap().clone())))
}

fn any_analyzer() -> impl Strategy<Value = Analyzer> {
    let char_filter = any_of(
        "html_strip",
        json!([
            {"type": "mapping", "mappings": ["a => 東 é", "東 => x", "of =>"]},
            {"type": "pattern_replace", "pattern": "(?=b)|(é)", "replacement": "ß $1"},
        ]),
    );
    let tokenizer = any_of(
        "standard whitespace letter keyword ngram edge_ngram pattern path_hierarchy uax_url_email",
        json!([{"type": "standard", "max_token_length": 1}, {"type": "path_hierarchy", "reverse": true, "skip": 1}]),
    );
    let rules = ["a, b of, the b a", "b a => ß", "of => a a a"];
    let filter = any_of(
        "lowercase uppercase asciifolding trim elision cjk_width apostrophe reverse stop unique fingerprint porter_stem \
         keyword_repeat ngram shingle cjk_bigram word_delimiter word_delimiter_graph flatten_graph limit",
        json!([
            {"type": "synonym", "synonyms": rules, "lenient": true},
            {"type": "synonym_graph", "synonyms": rules, "lenient": true},
            {"type": "word_delimiter_graph", "catenate_all": true, "preserve_original": true},
            {"type": "cjk_bigram", "output_unigrams": true},
            {"type": "stemmer", "language": "light_french"},
            {"type": "stemmer", "language": "arabic"},
        ]),
    );
    (prop::collection::vec(char_filter, 0..3), tokenizer, prop::collection::vec(filter, 0..5))
        .prop_map(|(char_filters, tokenizer, filters)| assemble(&char_filters, &tokenizer, &filters).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 300, ..Default::default()
    })]

    #[test]
    fn positions_never_fall_and_offsets_slice_the_text(
        analyzer in any_analyzer(),
        texts in prop::collection::vec(TEXT, 10),
    ) {
        for text in texts {
            let stream = analyzer.stream(&text).unwrap();
            prop_assert!(stream.tokens.is_sorted_by_key(|token| token.position), "{:?}", stream);
            for token in &stream.tokens {
                prop_assert!(text.get(token.offsets.clone()).is_some(), "{:?}", token);
                prop_assert!(token.position < stream.positions && token.position_length > 0, "{:?}", stream);
            }
        }
    }

    #[test]
    fn the_standard_analyzers_own_path_gives_its_tokens(text in TEXT) {
        let mut direct = Vec::new();
        standard::split(&text, |word| {
            let mut term = Vec::new();
            word.lowercase_into(&text, &mut term);
            direct.push((direct.len() as u32, term));
        });
        let tokens = Analyzer::standard().tokens(&text).unwrap().into_iter();
        prop_assert_eq!(direct, Vec::from_iter(tokens.map(|token| (token.position, token.term.into_bytes()))));
    }
}

#[test]
fn a_text_may_not_grow_without_bound() {
    let wider = json!({"type": "pattern_replace", "pattern": ".+", "replacement": "$0".repeat(100)});
    let doubling = assemble(&[], &json!("keyword"), &vec![json!("keyword_repeat"); 30]).unwrap();
    assert!(doubling.tokens(&"a".repeat(100_000)).unwrap_err().to_string().contains("bytes"));
    let widening = assemble(&[wider.clone(), wider], &json!("keyword"), &[]).unwrap();
    assert!(widening.tokens(&"a".repeat(7000)).unwrap_err().to_string().contains("bytes"));

    let costly = assemble(&[], &json!({"type": "pattern", "pattern": r"(a|aa)+\1(?=b)"}), &[]).unwrap();
    assert!(costly.tokens(&("a".repeat(60) + "-b")).unwrap_err().to_string().contains("too costly"));
}

#[test]
fn tamil_has_stop_words_and_a_stemmer() {
    let tokens = Analyzers::default().analyzer("tamil").unwrap().tokens("ஒரு பூனை பூனைகள்").unwrap();
    assert_eq!(Vec::from_iter(tokens.iter().map(|token| token.position)), [1, 2]);
    assert_eq!(tokens[0].term, tokens[1].term);
}

#[test]
fn a_refused_definition_is_told_why() {
    for (definitions, cause) in [
        (json!({"filter": {"f": {"type": "kstem"}}}), "unsupported type [kstem]"),
        (json!({"filter": {"f": {"type": "stop", "stopword": "a"}}}), "[stopword] of filter [f]"),
        (json!({"filter": {"f": {"type": "stop", "stopwords": "_klingon_"}}}), "[_klingon_]"),
        (json!({"filter": {"f": {"type": "stemmer", "language": "klingon"}}}), "[klingon]"),
        (json!({"filter": {"f": {"type": "synonym", "synonyms": ["a => b => c"]}}}), "more than one arrow"),
        (json!({"filter": {"f": {"type": "synonym", "synonyms_path": "a.txt"}}}), "[synonyms_path]"),
        (json!({"filter": {"f": {"type": "shingle", "max_shingle_size": 5}}}), "[index.max_shingle_diff]"),
        (json!({"filter": {"f": {"min_gram": 1}}}), "[type]"),
        (json!({"tokenizer": {"t": {"type": "pattern", "pattern": "("}}}), "[pattern]"),
        (json!({"tokenizer": {"t": {"type": "pattern", "group": 1}}}), "[group]"),
        (
            json!({"char_filter": {"c": {"type": "pattern_replace", "pattern": "a", "replacement": "$1"}}}),
            "[replacement]",
        ),
        (json!({"analyzer": {"a": {"filter": ["lowercase"]}}}), "[tokenizer]"),
        (json!({"normalizer": {"n": {"filter": ["porter_stem"]}}}), "may not use [porter_stem]"),
        (json!({"analyser": {}}), "[analysis.analyser]"),
    ] {
        let error = Analyzers::new(definitions.as_object().unwrap().clone(), LIMITS).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
