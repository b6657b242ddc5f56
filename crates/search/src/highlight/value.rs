//! Analyses the values of a field again, and marks their tokens.

use std::ops::Range;

use mapping::{Field, FieldKind, Token};

use super::Result;
use super::needles::{Mark, Needles};
use super::text::Text;

/// A value, of which only a start may be analysed. Offsets are in bytes.
pub(super) struct Part<'a> {
    value: &'a str,
    /// How many characters of the field come before it.
    base: usize,
    end: usize,
    /// A token that starts after this may be only the start of a word, and does not count.
    last_start: usize,
    marks: Vec<Mark>,
    tokens: Vec<Range<usize>>,
}

impl<'a> Part<'a> {
    pub(super) fn new(value: &'a str, base: usize, end: usize, last_start: usize) -> Self {
        Self { value, base, end, last_start, marks: Vec::new(), tokens: Vec::new() }
    }

    /// `None` if nothing in it is marked.
    pub(super) fn into_text(self) -> Option<Text> {
        (!self.marks.is_empty()).then(|| Text::new(self.value, self.marks, self.tokens, self.base))
    }
}

/// Marks `parts` as one text, in which they are as far apart as `field` indexes its values.
pub(super) fn mark(parts: &mut [Part], field: &Field, needles: &Needles, keeps_tokens: bool) -> Result<()> {
    let gap = match field.kind {
        FieldKind::Text { position_increment_gap, .. } => position_increment_gap,
        _ => 0,
    };
    let (mut tokens, mut starts, mut start, mut position) = (Vec::new(), Vec::new(), 0, 0_u32);
    for part in parts.iter_mut() {
        let stream = field.analyzer().stream(&part.value[..part.end])?;
        if keeps_tokens && part.tokens.is_empty() {
            part.tokens = stream.tokens.iter().map(|token| token.offsets.clone()).collect();
        }
        let whole = stream.tokens.into_iter().take_while(|token| token.offsets.start <= part.last_start);
        tokens.extend(whole.map(|token| Token {
            position: position.saturating_add(token.position),
            offsets: start + token.offsets.start..start + token.offsets.end,
            ..token
        }));
        starts.push(start);
        start += part.end + 1;
        position = position.saturating_add(stream.positions).saturating_add(gap);
    }
    for mark in needles.find(&tokens) {
        let owner = starts.partition_point(|&start| start <= mark.span.start) - 1;
        let [first, end, phrase_start] =
            [mark.span.start, mark.span.end, mark.phrase_start].map(|offset| offset.saturating_sub(starts[owner]));
        parts[owner].marks.push(Mark { span: first..end, phrase_start, ..mark });
    }
    Ok(())
}
