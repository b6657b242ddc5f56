//! The fragments of the `unified` highlighter: sentences, ranked by BM25 as if each were a document of the field.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;

use super::breaks::Breaks;
use super::needles::Mark;
use super::request::Style;
use super::text::{Fragment, Text};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// The length of a usual sentence.
const PIVOT: f32 = 87.0;

/// The best fragments of a field, whose values have `length` characters in all. A keyword's are `whole`.
pub(super) fn fragments<'a>(texts: &'a [Text], length: usize, whole: bool, style: &Style) -> Vec<Fragment<'a>> {
    let totals = count_needles(texts.iter().flat_map(|text| &text.marks));
    let mut fragments = Vec::new();
    for text in texts {
        let mut cut = cutter(&text.chars, whole, style);
        let (mut marks, mut last_end) = (&text.marks[..], 0);
        while let Some(first) = marks.first() {
            let span = cut(first.span.start);
            let (count, end) = taken(marks, span.end);
            let span = span.start.max(last_end)..end;
            let own;
            (own, marks, last_end) = (&marks[..count], &marks[count..], end);
            let score = score(own, &totals, text.base + span.start, span.len(), length);
            fragments.push(Fragment { text, span: trim(&text.chars, span, own), marks: own, score });
        }
    }
    let place = |fragment: &Fragment| fragment.text.base + fragment.span.start;
    fragments.sort_by(|a, b| b.score.total_cmp(&a.score));
    fragments.truncate(if style.fragments == 0 { usize::MAX } else { style.fragments });
    if !style.is_by_score {
        fragments.sort_by_key(place);
    }
    fragments
}

/// The start of a text that has no match, up to the end of a word.
pub(super) fn opening(text: &Text, size: usize) -> Range<usize> {
    trim(&text.chars, 0..Breaks::words(&text.chars).after(size), &[])
}

/// How many of the marks start before `end`, which moves on so that none is cut.
fn taken(marks: &[Mark], mut end: usize) -> (usize, usize) {
    end = end.max(marks[0].span.end);
    let mut count = 0;
    while let Some(mark) = marks.get(count).filter(|mark| mark.span.start < end) {
        (count, end) = (count + 1, end.max(mark.span.end));
    }
    (count, end)
}

/// Gives the fragment around each of some ascending offsets.
///
/// That is its sentence, with as many of the next ones as fit. A sentence that is too long is cut between words.
fn cutter<'a>(text: &'a [char], whole: bool, style: &'a Style) -> impl FnMut(usize) -> Range<usize> + 'a {
    let (sentences, words) = (LazyCell::new(|| Breaks::sentences(text)), LazyCell::new(|| Breaks::words(text)));
    let size = style.fragment_size;
    let (mut window, mut last_end) = (0..0, 0);
    move |at| {
        if whole || style.fragments == 0 {
            return 0..text.len();
        } else if style.is_by_word {
            return words.before(at + 1)..words.after(at);
        }
        if at + 1 >= window.end {
            window = sentences.before(at + 1)..sentences.after(at);
            while window.end < text.len() && sentences.after(window.end) - window.start <= size {
                window.end = sentences.after(window.end);
            }
            last_end = window.start;
        }
        let Range { mut start, mut end } = last_end..window.end;
        if size > 0 && end - start > size {
            if at + 1 > start + size {
                start = start.max(words.before(at + 1 - size));
            }
            end = end.min(words.after((at + 1).max(start + size)));
        }
        last_end = end;
        start..end
    }
}

/// Without the white space at its ends, unless that is marked.
fn trim(text: &[char], span: Range<usize>, marks: &[Mark]) -> Range<usize> {
    let is_blank = |char: &&char| **char <= ' ' || **char == '\u{2029}';
    let start = span.start + text[span.clone()].iter().take_while(is_blank).count();
    let end = span.end - text[start..span.end].iter().rev().take_while(is_blank).count();
    marks.iter().fold(start..end, |span, mark| span.start.min(mark.span.start)..span.end.max(mark.span.end))
}

fn count_needles<'a>(marks: impl IntoIterator<Item = &'a Mark>) -> BTreeMap<usize, f32> {
    let mut counts = BTreeMap::new();
    marks.into_iter().for_each(|mark| *counts.entry(mark.needle).or_default() += 1.0);
    counts
}

/// Terms that are rare in the field count for more, and so does an early start.
fn score(marks: &[Mark], totals: &BTreeMap<usize, f32>, start: usize, length: usize, field_length: usize) -> f32 {
    let sentences = 1.0 + field_length as f32 / PIVOT;
    let norm = K1 * (1.0 - B + B * length as f32 / PIVOT);
    let weigh = |(needle, count): (usize, f32)| {
        count / (count + norm) * (K1 + 1.0) * (1.0 + (sentences + 0.5) / (totals[&needle] + 0.5)).ln()
    };
    count_needles(marks).into_iter().map(weigh).sum::<f32>() * (1.0 + 1.0 / (PIVOT + start as f32).ln())
}
