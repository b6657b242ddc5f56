//! Token filters, by the names that definitions give them.

mod cjk;
mod common_grams;
mod expand;
mod graph;
mod normalize;
mod select;
mod shingle;
mod stem;
mod synonym;
mod word_delimiter;

use std::sync::Arc;

pub(crate) use self::expand::prefixes;
pub(crate) use self::shingle::Shingles;
use crate::analyzer::Chain;
use crate::error::Result;
use crate::ngram::Grams;
use crate::options::Options;
use crate::token::{Stream, Token};
use crate::{Limits, characters, language};

type Apply = dyn Fn(&mut Stream) -> Result<()> + Send + Sync;
type Normalize = dyn Fn(&mut String) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Filter {
    pub(crate) apply: Arc<Apply>,
    /// What it does to a term by itself, if it also applies to patterns and in normalizers.
    pub(crate) normalize: Option<Arc<Normalize>>,
    /// Whether the rules of a later filter of synonyms go through it.
    pub(crate) shapes_rules: bool,
    /// Whether it may change while an index lives, and so only searches may use it.
    pub(crate) updateable: bool,
    /// Whether its tokens overlap in so many ways that a query should not follow each path through them.
    pub(crate) tangles: bool,
}

impl Filter {
    /// `before` is the analyzer so far.
    pub(crate) fn new(kind: &str, options: &mut Options, before: &Chain, limits: Limits) -> Result<Self> {
        Ok(match kind {
            "lowercase" => normalize::lowercase(options)?,
            "uppercase" => Self::normalizing(characters::uppercase),
            "asciifolding" => normalize::ascii_folding(options)?,
            "trim" => Self::normalizing(normalize::trim),
            "elision" => normalize::elision(options)?,
            "decimal_digit" => Self::normalizing(normalize::decimal_digits),
            "cjk_width" => Self::normalizing(cjk::width),
            "german_normalization" => Self::normalizing(language::normalize_german),
            "arabic_normalization" => Self::normalizing(language::normalize_arabic),
            "scandinavian_folding" => Self::normalizing(language::fold_scandinavian),
            "scandinavian_normalization" => Self::normalizing(language::normalize_scandinavian),
            "pattern_replace" => normalize::pattern_replace(options)?,
            "apostrophe" => Self::each(|token| token.term.truncate(token.term.find(['\'', '’']).unwrap_or(usize::MAX))),
            "reverse" => Self::each(|token| token.term = token.term.chars().rev().collect()),
            "truncate" => normalize::truncate(options)?,
            "stop" => select::stop(options)?,
            "keep" => select::keep(options)?,
            "keep_types" => select::keep_types(options)?,
            "length" => select::length(options)?,
            "limit" => select::limit(options)?,
            "unique" => select::unique(options)?,
            "remove_duplicates" => Self::whole(select::remove_duplicates),
            "fingerprint" => select::fingerprint(options)?,
            "stemmer" | "snowball" | "porter_stem" => stem::stemmer(kind, options)?,
            "stemmer_override" => stem::overrides(options)?,
            "keyword_marker" => stem::keyword_marker(options)?,
            "keyword_repeat" => Self::whole(stem::keyword_repeat),
            "ngram" | "nGram" => expand::grams(Grams::anywhere(options, limits)?, options)?,
            "edge_ngram" | "edgeNGram" => expand::edge_grams(options)?,
            "pattern_capture" => expand::pattern_capture(options)?,
            "dictionary_decompounder" => expand::dictionary_decompounder(options)?,
            "common_grams" => common_grams::read(options)?,
            "shingle" => shingle::read(options, limits)?,
            "cjk_bigram" => cjk::bigrams(options)?,
            "synonym" | "synonym_graph" => synonym::read(kind == "synonym_graph", options, before)?,
            "word_delimiter" | "word_delimiter_graph" => word_delimiter::read(kind != "word_delimiter", options)?,
            "flatten_graph" => Self::whole(graph::flatten),
            _ => return Err(options.unknown_type(kind)),
        })
    }

    fn whole(apply: impl Fn(&mut Stream) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { apply: Arc::new(apply), normalize: None, shapes_rules: true, updateable: false, tangles: false }
    }

    fn each(change: impl Fn(&mut Token) + Send + Sync + 'static) -> Self {
        Self::whole(move |stream| {
            stream.tokens.iter_mut().for_each(&change);
            Ok(())
        })
    }

    /// Keeps the tokens that pass `test`. The positions of the others stay empty.
    fn keeping(test: impl Fn(&Token) -> bool + Send + Sync + 'static) -> Self {
        Self::whole(move |stream| {
            stream.tokens.retain(&test);
            Ok(())
        })
    }

    fn normalizing(change: impl Fn(&mut String) + Clone + Send + Sync + 'static) -> Self {
        let by_itself = change.clone();
        let normalize: Arc<Normalize> = Arc::new(move |term| {
            by_itself(term);
            Ok(())
        });
        Self { normalize: Some(normalize), ..Self::each(move |token| change(&mut token.term)) }
    }
}

/// Words to look terms up in.
#[derive(Clone)]
struct Words {
    words: Arc<foldhash::HashSet<String>>,
    ignore_case: bool,
}

impl Words {
    fn new(mut words: Vec<String>, ignore_case: bool) -> Self {
        if ignore_case {
            words.iter_mut().for_each(characters::lowercase);
        }
        Self { words: Arc::new(words.into_iter().collect()), ignore_case }
    }

    fn contains(&self, term: &str) -> bool {
        if !self.ignore_case {
            return self.words.contains(term);
        }
        let mut term = term.to_owned();
        characters::lowercase(&mut term);
        self.words.contains(&term)
    }
}
