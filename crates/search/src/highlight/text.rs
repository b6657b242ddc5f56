//! One value of a field with its matches. Sizes count characters, so from here on all offsets do.

use std::ops::Range;

use super::needles::Mark;
use super::request::Style;

pub(super) struct Text {
    pub(super) chars: Vec<char>,
    /// By their starts. They may overlap.
    pub(super) marks: Vec<Mark>,
    /// Every token, if the plain highlighter needs them.
    pub(super) tokens: Vec<Range<usize>>,
    /// Where it starts, if the field's values were joined with one character between them.
    pub(super) base: usize,
}

/// A part of a text that may be shown.
pub(super) struct Fragment<'a> {
    pub(super) text: &'a Text,
    pub(super) span: Range<usize>,
    pub(super) marks: &'a [Mark],
    pub(super) score: f32,
}

impl Text {
    /// Takes offsets in bytes.
    pub(super) fn new(value: &str, mut marks: Vec<Mark>, mut tokens: Vec<Range<usize>>, base: usize) -> Self {
        if !value.is_ascii() {
            let starts: Vec<_> = value.char_indices().map(|(start, _)| start).collect();
            let convert = |offset: &mut usize| *offset = starts.partition_point(|start| start < offset);
            marks
                .iter_mut()
                .flat_map(|it| [&mut it.span.start, &mut it.span.end, &mut it.phrase_start])
                .for_each(convert);
            tokens.iter_mut().flat_map(|token| [&mut token.start, &mut token.end]).for_each(convert);
        }
        let chars: Vec<_> = value.chars().collect();
        marks.retain(|mark| !mark.span.is_empty() && mark.span.end <= chars.len());
        marks.sort_by_key(|mark| (mark.span.start, mark.span.end));
        Self { chars, marks, tokens, base }
    }
}

impl Fragment<'_> {
    /// With a pair of tags around each run of matches that overlap.
    pub(super) fn render(&self, style: &Style) -> String {
        let mut out = String::with_capacity(self.span.len() + 16 * self.marks.len());
        let copy = |span: Range<usize>, out: &mut String| {
            self.text.chars[span].iter().for_each(|&char| push(char, style.escapes_html, out));
        };
        let (mut at, mut marks) = (self.span.start, self.marks.iter().peekable());
        while let Some(Mark { span, .. }) = marks.next() {
            let mut end = span.end;
            while let Some(next) = marks.next_if(|next| next.span.start < end) {
                end = end.max(next.span.end);
            }
            let (start, end) = (span.start.clamp(at, self.span.end), end.clamp(at, self.span.end));
            copy(at..start, &mut out);
            out.push_str(&style.tags[0]);
            copy(start..end, &mut out);
            out.push_str(&style.tags[1]);
            at = end;
        }
        copy(at..self.span.end, &mut out);
        out
    }
}

fn push(char: char, escapes_html: bool, out: &mut String) {
    match char {
        _ if !escapes_html => out.push(char),
        '"' => out.push_str("&quot;"),
        '&' => out.push_str("&amp;"),
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        '\'' => out.push_str("&#x27;"),
        '/' => out.push_str("&#x2F;"),
        _ => out.push(char),
    }
}
