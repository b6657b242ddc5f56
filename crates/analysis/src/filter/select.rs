//! Filters that drop tokens.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{Filter, Words};
use crate::error::{Result, preview};
use crate::language;
use crate::options::Options;
use crate::token::{Stream, Token};

/// The words of the option `key`, or else of `default`. An item such as `_french_` stands for those stop words.
pub(super) fn word_list(options: &mut Options, key: &'static str, default: Option<&str>) -> Result<Vec<String>> {
    let listed = options.list(key)?.or(default.map(|item| vec![item.to_owned()]));
    let mut words = Vec::new();
    for item in BTreeSet::from_iter(listed.ok_or_else(|| options.invalid(key, "is required"))?) {
        match item.strip_prefix('_').and_then(|name| name.strip_suffix('_')) {
            Some(name) if !name.is_empty() => words.extend(language::stop_words(name).ok_or_else(|| {
                options.invalid(key, format_args!("names the unsupported list [{}]", preview(&item)))
            })?),
            _ => words.push(item),
        }
    }
    Ok(words)
}

pub(super) fn stop(options: &mut Options) -> Result<Filter> {
    let words = word_list(options, "stopwords", Some("_english_"))?;
    let words = Words::new(words, options.flag("ignore_case", false)?);
    let remove_trailing = options.flag("remove_trailing", true)?;
    Ok(Filter::whole(move |stream| {
        // The last word may be the start of a longer one that is still being typed.
        let unfinished = |token: &Token| !remove_trailing && token.offsets.end == stream.length;
        stream.tokens.retain(|token| !words.contains(&token.term) || unfinished(token));
        Ok(())
    }))
}

pub(super) fn keep(options: &mut Options) -> Result<Filter> {
    let words = Words::new(options.required_list("keep_words")?, options.flag("keep_words_case", false)?);
    Ok(Filter::keeping(move |token| words.contains(&token.term)))
}

pub(super) fn keep_types(options: &mut Options) -> Result<Filter> {
    let kinds = Words::new(options.required_list("types")?, false);
    let include = match options.text_or("mode", "include")?.to_ascii_lowercase().as_str() {
        "include" => true,
        "exclude" => false,
        _ => return Err(options.invalid("mode", "must be include or exclude")),
    };
    Ok(Filter::keeping(move |token| kinds.contains(token.kind) == include))
}

pub(super) fn length(options: &mut Options) -> Result<Filter> {
    let lengths = options.count("min", 0)?..=options.count("max", usize::MAX)?;
    if lengths.is_empty() {
        return Err(options.invalid("max", "is less than [min]"));
    }
    Ok(Filter::keeping(move |token| lengths.contains(&token.term.encode_utf16().count())))
}

pub(super) fn limit(options: &mut Options) -> Result<Filter> {
    let most = options.positive("max_token_count", 1)?;
    options.flag("consume_all_tokens", false)?;
    Ok(Filter::whole(move |stream| {
        stream.tokens.truncate(most);
        Ok(())
    }))
}

/// Unlike the other filters here, it closes the gaps that it makes.
pub(super) fn unique(options: &mut Options) -> Result<Filter> {
    if options.flag("only_on_same_position", false)? {
        return Ok(Filter::whole(remove_duplicates));
    }
    Ok(Filter::whole(|stream| {
        let mut seen = HashSet::default();
        stream.regroup(|rest, position, out| {
            if seen.insert(rest[0].term.clone()) {
                out.push(Token { position, ..rest[0].clone() })?;
            }
            Ok(1)
        })
    }))
}

pub(super) fn remove_duplicates(stream: &mut Stream) -> Result<()> {
    let mut seen = HashSet::default();
    stream.tokens.retain(|token| seen.insert((token.position, token.term.clone())));
    Ok(())
}

/// One token of all the distinct terms in order.
pub(super) fn fingerprint(options: &mut Options) -> Result<Filter> {
    let separator = options.character("separator", ' ')?.to_string();
    let longest = options.count("max_output_size", 255)?;
    Ok(Filter::whole(move |stream| {
        let terms: BTreeSet<_> = stream.tokens.drain(..).map(|token| token.term).collect();
        let joined = Vec::from_iter(terms).join(&separator);
        stream.positions = 0;
        if joined.is_empty() || joined.encode_utf16().count() > longest {
            return Ok(());
        }
        stream.append(joined, 0..stream.length, "fingerprint")
    }))
}
