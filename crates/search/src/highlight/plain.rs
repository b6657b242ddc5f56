//! The fragments of the `plain` highlighter: even cuts between tokens, ranked by the different terms that each holds.

use std::collections::BTreeMap;
use std::ops::Range;

use super::request::Style;
use super::text::{Fragment, Text};

pub(super) fn fragments<'a>(texts: &'a [Text], style: &Style) -> Vec<Fragment<'a>> {
    let limit = if style.fragments == 0 { usize::MAX } else { style.fragments };
    let by_score = |a: &Fragment, b: &Fragment| b.score.total_cmp(&a.score);
    let mut fragments = Vec::new();
    for text in texts {
        let (mut own, mut marks, mut start) = (Vec::new(), &text.marks[..], 0);
        for end in ends(text, style) {
            let inside;
            (inside, marks) = marks.split_at(marks.partition_point(|mark| mark.span.start < end));
            let boosts: BTreeMap<_, _> = inside.iter().map(|mark| (mark.needle, mark.boost)).collect();
            if !inside.is_empty() {
                own.push(Fragment { text, span: start..end, marks: inside, score: boosts.values().sum() });
            }
            start = end;
        }
        own.sort_by(by_score);
        own.truncate(limit);
        fragments.append(&mut own);
    }
    if style.is_by_score {
        fragments.sort_by(by_score);
    }
    fragments.truncate(limit);
    fragments
}

/// The start of a text that has no match, up to the last token that fits.
pub(super) fn opening(text: &Text, size: usize) -> Range<usize> {
    let ends = text.tokens.iter().map(|token| token.end);
    0..ends.take_while(|&end| end <= size.min(text.chars.len())).last().unwrap_or(0)
}

/// Where each fragment ends: before the token that reaches the next multiple of the size.
fn ends(text: &Text, style: &Style) -> Vec<usize> {
    let (size, length) = (style.fragment_size, text.chars.len());
    let (mut ends, mut reached) = (Vec::new(), 0);
    let is_in_phrase = |start: usize| {
        let next = text.marks.get(text.marks.partition_point(|mark| mark.span.start < start));
        next.is_some_and(|mark| mark.phrase_start < start)
    };
    for token in text.tokens.iter().filter(|_| style.fragments > 0) {
        let is_due = reached > 0 && token.start >= reached && token.end >= size * (ends.len() + 1);
        if is_due && (style.is_simple || (token.end + size / 2 <= length && !is_in_phrase(token.start))) {
            ends.push(reached);
        }
        reached = reached.max(token.end).min(length);
    }
    ends.push(length);
    ends
}
