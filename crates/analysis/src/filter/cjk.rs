//! Chinese, Japanese and Korean, where words are found by overlapping pairs of characters.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::compose;

use super::Filter;
use crate::error::{Result, preview};
use crate::options::Options;
use crate::token::{Stream, Token};

const SCRIPTS: [(&str, &str); 4] =
    [("han", "<IDEOGRAPHIC>"), ("hiragana", "<HIRAGANA>"), ("katakana", "<KATAKANA>"), ("hangul", "<HANGUL>")];

/// Full-width ASCII becomes plain, and half-width katakana full.
pub(super) fn width(term: &mut String) {
    let varies = |character| matches!(character, '\u{ff01}'..='\u{ff5e}' | '\u{ff65}'..='\u{ff9f}');
    if !term.contains(varies) {
        return;
    }
    for character in std::mem::take(term).chars() {
        let usual = if varies(character) { character.nfkc().next().unwrap_or(character) } else { character };
        let voiced = term.chars().next_back().filter(|_| usual != character).and_then(|last| compose(last, usual));
        if voiced.is_some() {
            term.pop();
        }
        term.push(voiced.unwrap_or(usual));
    }
}

pub(super) fn bigrams(options: &mut Options) -> Result<Filter> {
    let ignored = options.list("ignored_scripts")?.unwrap_or_default();
    if let Some(name) = ignored.iter().find(|name| SCRIPTS.iter().all(|(script, _)| script != name)) {
        return Err(options.invalid("ignored_scripts", format_args!("cannot hold [{}]", preview(name))));
    }
    let paired = SCRIPTS.iter().filter(|(script, _)| !ignored.iter().any(|name| name == script));
    let paired: Vec<_> = paired.map(|(_, kind)| *kind).collect();
    let unigrams = options.flag("output_unigrams", false)?;
    let filter = Filter::whole(move |stream| {
        stream.regroup(|rest, position, out| {
            if !paired.contains(&rest[0].kind) {
                return out.push(Token { position, ..rest[0].clone() }).map(|()| 1);
            }
            let joins =
                |pair: &&[Token]| paired.contains(&pair[1].kind) && pair[0].offsets.end == pair[1].offsets.start;
            let run = &rest[..1 + rest.windows(2).take_while(joins).count()];
            pair_up(run, unigrams, out).map(|()| run.len())
        })
    });
    Ok(Filter { tangles: unigrams, ..filter })
}

fn pair_up(run: &[Token], unigrams: bool, out: &mut Stream) -> Result<()> {
    let characters: Vec<(char, Range<usize>)> = run
        .iter()
        .flat_map(|token| {
            token.term.char_indices().map(|(at, each)| (each, token.offsets_of(at..at + each.len_utf8())))
        })
        .collect();
    for (n, (character, offsets)) in characters.iter().enumerate() {
        let position = out.positions;
        if unigrams || characters.len() == 1 {
            out.push(Token::new(*character, position, offsets.clone(), "<SINGLE>"))?;
        }
        if let Some((next, next_offsets)) = characters.get(n + 1) {
            let pair =
                Token::new(String::from_iter([character, next]), position, offsets.start..next_offsets.end, "<DOUBLE>");
            out.push(Token { position_length: 1 + u32::from(unigrams), ..pair })?;
        }
    }
    Ok(())
}
