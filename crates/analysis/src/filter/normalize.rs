//! Filters that change each term by itself.

use std::sync::Arc;

use tantivy::tokenizer::{AsciiFoldingFilter, RawTokenizer, TokenFilter, TokenStream, Tokenizer};

use super::{Filter, Normalize, Words};
use crate::characters::{self, is_digit, is_whitespace};
use crate::error::Result;
use crate::language;
use crate::options::Options;
use crate::pattern::Pattern;
use crate::token::check_size;

pub(super) fn lowercase(options: &mut Options) -> Result<Filter> {
    match options.text("language")?.map(|name| name.to_ascii_lowercase()).as_deref() {
        None => Ok(Filter::normalizing(characters::lowercase)),
        Some("greek") => Ok(Filter::normalizing(language::lowercase_greek)),
        Some("turkish") => Ok(Filter::normalizing(language::lowercase_turkish)),
        Some(_) => Err(options.invalid("language", "must be greek or turkish")),
    }
}

pub(super) fn ascii_folding(options: &mut Options) -> Result<Filter> {
    let plain = Filter::normalizing(fold);
    if !options.flag("preserve_original", false)? {
        return Ok(plain);
    }
    let both = Filter::whole(|stream| {
        stream.replace_each(|token, out| {
            let mut folded = token.clone();
            fold(&mut folded.term);
            if folded.term != token.term {
                out.push(folded)?;
            }
            out.push(token)
        })
    });
    Ok(Filter { apply: both.apply, ..plain })
}

/// tantivy has Lucene's table, but only behind a tokenizer.
fn fold(term: &mut String) {
    if !term.is_ascii() {
        let mut folding = AsciiFoldingFilter.transform(RawTokenizer::default());
        let folded = folding.token_stream(term).next().map(|token| token.text.clone());
        *term = folded.unwrap_or_default();
    }
}

pub(super) fn trim(term: &mut String) {
    *term = term.trim_matches(is_whitespace).to_owned();
}

pub(super) fn truncate(options: &mut Options) -> Result<Filter> {
    let length = options.positive("length", 10)?;
    Ok(Filter::each(move |token| {
        let end = characters::boundaries(&token.term).nth(length);
        token.term.truncate(end.unwrap_or(usize::MAX));
    }))
}

/// Unicode keeps the digits of each script together and in order.
pub(super) fn decimal_digits(term: &mut String) {
    let latin = |digit: char| {
        let below = ('\0'..digit).rev().take_while(|&other| is_digit(other)).count();
        char::from(b'0' + (below % 10) as u8)
    };
    if !term.is_ascii() {
        *term = term.chars().map(|character| if is_digit(character) { latin(character) } else { character }).collect();
    }
}

pub(super) fn elision(options: &mut Options) -> Result<Filter> {
    let french = || language::FRENCH_ARTICLES.map(String::from).into();
    let listed = options.list("articles")?;
    let ignore_case = options.flag("articles_case", listed.is_none())?;
    let articles = Words::new(listed.unwrap_or_else(french), ignore_case);
    Ok(Filter::normalizing(move |term| {
        if let Some((article, rest)) = term.split_once(['\'', '’'])
            && articles.contains(article)
        {
            *term = rest.to_owned();
        }
    }))
}

pub(super) fn pattern_replace(options: &mut Options) -> Result<Filter> {
    let pattern = Pattern::read(options, None)?;
    let replacement = pattern.replacement(options)?;
    let most = if options.flag("all", true)? { usize::MAX } else { 1 };
    let replace: Arc<Normalize> = Arc::new(move |term| {
        let (mut replaced, mut at) = (String::new(), 0);
        for found in pattern.replacements(term, &replacement).take(most) {
            let (part, text) = found?;
            replaced.extend([&term[at..part.start], text.as_str()]);
            check_size(replaced.len())?;
            at = part.end;
        }
        term.replace_range(..at, &replaced);
        Ok(())
    });
    let normalize = Some(replace.clone());
    let filter = Filter::whole(move |stream| {
        stream.replace_each(|mut token, out| replace(&mut token.term).and_then(|()| out.push(token)))
    });
    Ok(Filter { normalize, ..filter })
}
