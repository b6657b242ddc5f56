//! Filters that put parts of a token in its place.

use super::{Filter, Words};
use crate::characters::boundaries;
use crate::error::Result;
use crate::ngram::Grams;
use crate::options::Options;
use crate::pattern::Pattern;
use crate::token::check_size;

const MAX_PATTERNS: usize = 64;
/// In characters. Each start in a token is looked up at each length up to it.
const MAX_SUBWORD: usize = 64;

pub(super) fn edge_grams(options: &mut Options) -> Result<Filter> {
    if options.text_or("side", "front")? != "front" {
        return Err(options.invalid("side", "is only supported as [front]; put [reverse] before and after the filter"));
    }
    let lengths = Grams::at_start(options)?;
    // Without a definition of its own, it gives only the first character.
    grams(if options.get("type").is_none() { Grams::starts(1) } else { lengths }, options)
}

pub(super) fn grams(grams: Grams, options: &mut Options) -> Result<Filter> {
    // Often copied from a tokenizer's definition, and without effect here in Elasticsearch too.
    options.get("token_chars");
    Ok(grams_of(grams, options.flag("preserve_original", false)?))
}

/// Every start of a token, up to `longest` characters.
pub(crate) fn prefixes(longest: usize) -> Filter {
    grams_of(Grams::starts(longest), true)
}

fn grams_of(grams: Grams, preserve_original: bool) -> Filter {
    Filter::whole(move |stream| {
        stream.replace_each(|token, out| {
            grams.of(&token.term).try_for_each(|gram| out.push(token.with_term(&token.term[gram])))?;
            if preserve_original && !(grams.shortest..=grams.longest).contains(&token.term.chars().count()) {
                out.push(token)?;
            }
            Ok(())
        })
    })
}

pub(super) fn pattern_capture(options: &mut Options) -> Result<Filter> {
    let patterns = options.rules("patterns")?;
    if patterns.len() > MAX_PATTERNS {
        return Err(options.invalid("patterns", format_args!("may hold at most {MAX_PATTERNS}")));
    }
    let patterns: Result<Vec<_>, _> = patterns.iter().map(|pattern| Pattern::new(pattern, "")).collect();
    let patterns = patterns.map_err(|problem| options.invalid("patterns", problem))?;
    let preserve_original = options.flag("preserve_original", true)?;
    Ok(Filter::whole(move |stream| {
        stream.replace_each(|token, out| {
            let mut parts = Vec::new();
            for captures in patterns.iter().flat_map(|pattern| pattern.captures(&token.term)) {
                parts.extend(captures?.iter().skip(1).flatten().map(|group| group.range()));
                check_size(parts.len())?;
            }
            parts.retain(|part| !(part.is_empty() || preserve_original && part.len() == token.term.len()));
            parts.sort_by_key(|part| part.start);
            if preserve_original || parts.is_empty() {
                out.push(token.clone())?;
            }
            parts.into_iter().try_for_each(|part| out.push(token.with_term(&token.term[part])))
        })
    }))
}

/// Adds to a compound the listed words that are in it.
pub(super) fn dictionary_decompounder(options: &mut Options) -> Result<Filter> {
    let listed = options.required_list("word_list")?;
    let longest = listed.iter().map(|word| word.chars().count()).max().unwrap_or(0);
    let words = Words::new(listed, options.flag("word_list_case", false)?);
    let (shortest_compound, shortest) = (options.count("min_word_size", 5)?, options.positive("min_subword_size", 2)?);
    let longest = longest.min(options.count("max_subword_size", 15)?);
    if longest > MAX_SUBWORD {
        return Err(options.invalid("max_subword_size", format_args!("may be at most {MAX_SUBWORD}")));
    }
    let only_longest = options.flag("only_longest_match", false)?;
    let filter = Filter::whole(move |stream| {
        stream.replace_each(|token, out| {
            out.push(token.clone())?;
            let edges = Vec::from_iter(boundaries(&token.term));
            let mut start = 0;
            while edges.len() > shortest_compound && start < edges.len() {
                let part = |length: usize| &token.term[edges[start]..edges[start + length]];
                let lengths = shortest..=longest.min(edges.len() - 1 - start);
                let mut found = lengths.filter(|&length| words.contains(part(length)));
                if only_longest && let Some(length) = found.next_back() {
                    out.push(token.with_term(part(length)))?;
                    start += length;
                } else {
                    found.try_for_each(|length| out.push(token.with_term(part(length))))?;
                    start += 1;
                }
            }
            Ok(())
        })
    });
    Ok(Filter { shapes_rules: false, ..filter })
}
