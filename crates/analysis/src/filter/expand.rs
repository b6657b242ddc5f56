//! Filters that put parts of a token in its place.

use super::Filter;
use crate::error::Result;
use crate::ngram::Grams;
use crate::options::Options;
use crate::pattern::Pattern;

const MAX_PATTERNS: usize = 64;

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
                crate::token::check_size(parts.len())?;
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
