//! Stemming, and the filters that keep words from it.

use foldhash::HashMap;

use super::{Filter, Words};
use crate::error::{Result, preview};
use crate::language;
use crate::options::Options;
use crate::pattern::Pattern;
use crate::token::{Stream, Token};

pub(super) fn stemmer(kind: &str, options: &mut Options) -> Result<Filter> {
    let named = if kind == "porter_stem" { None } else { options.text("language")?.or(options.text("name")?) };
    let name = named.as_deref().unwrap_or("english").to_ascii_lowercase();
    let stem = if kind == "snowball" { language::snowball(&name) } else { language::stemmer(&name) };
    let unsupported =
        || options.invalid("language", format_args!("names the unsupported stemmer [{}]", preview(&name)));
    let stem = stem.ok_or_else(unsupported)?;
    Ok(Filter::each(move |token| {
        if !token.keyword {
            stem.apply(&mut token.term);
        }
    }))
}

pub(super) fn overrides(options: &mut Options) -> Result<Filter> {
    let mut stems = HashMap::default();
    for rule in options.rules("rules")? {
        let sides = rule.split_once("=>").filter(|(words, stem)| !words.trim().is_empty() && !stem.trim().is_empty());
        let invalid = || options.invalid("rules", format_args!("has the invalid rule [{}]", preview(&rule)));
        let (words, stem) = sides.ok_or_else(invalid)?;
        let stem = std::sync::Arc::<str>::from(stem.trim());
        for word in words.split(',') {
            stems.entry(word.trim().to_owned()).or_insert_with(|| stem.clone());
        }
    }
    Ok(Filter::whole(move |stream| {
        stream.replace_each(|token, out| match stems.get(&token.term).filter(|_| !token.keyword) {
            Some(stem) => out.push(Token { keyword: true, ..token.with_term(&**stem) }),
            None => out.push(token),
        })
    }))
}

pub(super) fn keyword_marker(options: &mut Options) -> Result<Filter> {
    let ignore_case = options.flag("ignore_case", false)?;
    let Some(pattern) = options.text("keywords_pattern")? else {
        let words = Words::new(options.required_list("keywords")?, ignore_case);
        return Ok(Filter::each(move |token| token.keyword |= words.contains(&token.term)));
    };
    let pattern = Pattern::new(&format!(r"\A(?:{pattern})\z"), "");
    let pattern = pattern.map_err(|problem| options.invalid("keywords_pattern", problem))?;
    Ok(Filter::whole(move |stream| {
        for token in &mut stream.tokens {
            let marked = pattern.matches(&token.term).next().transpose()?.is_some();
            token.keyword |= marked;
        }
        Ok(())
    }))
}

pub(super) fn keyword_repeat(stream: &mut Stream) -> Result<()> {
    stream.replace_each(|token, out| {
        out.push(Token { keyword: true, ..token.clone() })?;
        out.push(Token { keyword: false, ..token })
    })
}
