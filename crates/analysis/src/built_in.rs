//! The built-in analyzers, each as the definition of a custom one.

use serde_json::{Value, json};

use crate::error::Result;
use crate::language::{FRENCH_ARTICLES, LANGUAGES};
use crate::options::Options;

/// The tokenizer and the filters of the analyzer `kind`.
pub(crate) fn definition(kind: &str, options: &mut Options) -> Result<(Value, Vec<Value>)> {
    let lowercase = || json!("lowercase");
    Ok(match kind {
        "standard" | "default" => {
            let longest = options.positive("max_token_length", 255)?;
            (json!({"type": "standard", "max_token_length": longest}), vec![lowercase(), stop(options, "none")?])
        }
        "simple" => (json!("letter"), vec![lowercase()]),
        "whitespace" | "keyword" => (json!(kind), Vec::new()),
        "stop" => (json!("letter"), vec![lowercase(), stop(options, "english")?]),
        "pattern" => {
            let tokenizer =
                json!({"type": "pattern", "pattern": options.get("pattern"), "flags": options.get("flags")});
            let lowercase = options.flag("lowercase", true)?.then(lowercase);
            (tokenizer, lowercase.into_iter().chain([stop(options, "none")?]).collect())
        }
        "fingerprint" => {
            let (separator, longest) = (options.get("separator"), options.get("max_output_size"));
            let joined = json!({"type": "fingerprint", "separator": separator, "max_output_size": longest});
            (json!("standard"), vec![lowercase(), json!("asciifolding"), stop(options, "none")?, joined])
        }
        "cjk" => (json!("standard"), vec![json!("cjk_width"), lowercase(), json!("cjk_bigram"), stop(options, "cjk")?]),
        "snowball" => {
            let name = options.text("language")?.or(options.text("name")?).unwrap_or_else(|| "english".to_owned());
            let name = name.to_ascii_lowercase();
            let listed = ["english", "dutch", "german", "french"].contains(&name.as_str());
            let stop = stop(options, if listed { &name } else { "none" })?;
            let last = [lowercase(), stop, json!({"type": "snowball", "language": name})];
            (
                json!("standard"),
                (name == "english").then(|| stemmer("possessive_english")).into_iter().chain(last).collect(),
            )
        }
        _ if LANGUAGES.iter().any(|(name, _)| *name == kind) => (json!("standard"), language(kind, options)?),
        _ => return Err(options.unknown_type(kind)),
    })
}

fn stop(options: &mut Options, default: &str) -> Result<Value> {
    let words = options.list("stopwords")?.unwrap_or_else(|| vec![format!("_{default}_")]);
    Ok(json!({"type": "stop", "stopwords": words, "ignore_case": options.flag("stopwords_case", false)?}))
}

fn stemmer(name: &str) -> Value {
    json!({"type": "stemmer", "language": name})
}

fn language(name: &str, options: &mut Options) -> Result<Vec<Value>> {
    let elision = |articles: &[&str]| json!({"type": "elision", "articles": articles, "articles_case": true});
    let italian = "c l all dall dell nell sull coll pell gl agl dagl degl negl sugl un m t s v d";
    let lowercase = json!("lowercase");
    let mut filters = match name {
        "english" => vec![stemmer("possessive_english"), lowercase],
        "french" => vec![elision(&FRENCH_ARTICLES), lowercase],
        "italian" => vec![elision(&Vec::from_iter(italian.split(' '))), lowercase],
        "catalan" => vec![elision(&["d", "l", "m", "n", "s", "t"]), lowercase],
        "arabic" | "nepali" | "tamil" => vec![lowercase, json!("decimal_digit")],
        "greek" => vec![json!({"type": "lowercase", "language": name})],
        "turkish" => vec![json!("apostrophe"), json!({"type": "lowercase", "language": name})],
        _ => vec![lowercase],
    };
    filters.push(stop(options, name)?);
    filters.extend((name == "arabic").then(|| json!("arabic_normalization")));
    filters.extend(options.list("stem_exclusion")?.map(|words| json!({"type": "keyword_marker", "keywords": words})));
    filters.extend(match name {
        "german" => Some(json!("german_normalization")),
        "dutch" => {
            let rules = ["fiets => fiets", "bromfiets => bromfiets", "ei => eier", "kind => kinder"];
            Some(json!({"type": "stemmer_override", "rules": rules}))
        }
        _ => None,
    });
    let is_light = matches!(name, "french" | "german" | "italian" | "portuguese" | "spanish");
    filters.push(stemmer(&if is_light { format!("light_{name}") } else { name.to_owned() }));
    Ok(filters)
}
