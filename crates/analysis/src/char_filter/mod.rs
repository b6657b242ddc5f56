//! Character filters, which change a text before it is split, and remember where each part came from.

mod html;

use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::error::{Result, preview};
use crate::options::{Options, arrow};
use crate::pattern::Pattern;
use crate::token::check_size;

type Edit = dyn Fn(&str, &mut Edited) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub(crate) struct CharFilter {
    edit: Arc<Edit>,
    /// Whether it also applies to patterns and in normalizers.
    pub(crate) normalizes: bool,
}

/// A text after a filter.
#[derive(Default)]
pub(crate) struct Edited {
    pub(crate) text: String,
    /// Each replacement's place in this text, and that of what it replaced.
    changes: Vec<(Range<usize>, Range<usize>)>,
    /// How much of the input this text accounts for.
    copied: usize,
}

impl CharFilter {
    pub(crate) fn new(kind: &str, options: &mut Options) -> Result<Self> {
        let edit = match kind {
            "html_strip" => html::strip(options)?,
            "mapping" => mapping(options)?,
            "pattern_replace" => pattern_replace(options)?,
            _ => return Err(options.unknown_type(kind)),
        };
        Ok(Self { edit, normalizes: kind != "html_strip" })
    }

    pub(crate) fn apply(&self, input: &str) -> Result<Edited> {
        let mut edited = Edited::default();
        (self.edit)(input, &mut edited)?;
        edited.text += &input[edited.copied..];
        Ok(edited)
    }
}

/// A text without its markup.
pub fn strip_html(text: &str) -> Result<String> {
    Ok(CharFilter { edit: html::strip_all_but(Vec::new()), normalizes: false }.apply(text)?.text)
}

impl Edited {
    /// Replaces a part of `input` that lies after all that were replaced before.
    fn replace(&mut self, input: &str, part: Range<usize>, replacement: &str) -> Result<()> {
        self.text += &input[self.copied..part.start];
        self.copied = part.end;
        self.changes.push((self.text.len()..self.text.len() + replacement.len(), part));
        self.text += replacement;
        check_size(self.text.len())
    }

    /// The offset in the input for one in this text.
    pub(crate) fn origin(&self, offset: usize) -> usize {
        match self.changes[..self.changes.partition_point(|(new, _)| new.start <= offset)].last() {
            None => offset,
            Some((new, old)) if offset >= new.end => old.end + (offset - new.end),
            Some((new, old)) => old.start + (offset - new.start).min(old.len().saturating_sub(1)),
        }
    }
}

fn mapping(options: &mut Options) -> Result<Arc<Edit>> {
    let read = |rule: &String| {
        let sides = arrow(rule).filter(|(from, _)| !from.is_empty());
        sides.ok_or_else(|| format!("has the invalid rule [{}]", preview(rule)))
    };
    let rules: Result<(Vec<_>, Vec<_>), _> = options.required_list("mappings")?.iter().map(read).collect();
    let (from, to) = rules.map_err(|problem| options.invalid("mappings", problem))?;
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(from);
    let finder = finder.map_err(|error| options.invalid("mappings", error))?;
    Ok(Arc::new(move |text, out| {
        finder.find_iter(text).try_for_each(|found| out.replace(text, found.range(), &to[found.pattern().as_usize()]))
    }))
}

fn pattern_replace(options: &mut Options) -> Result<Arc<Edit>> {
    let pattern = Pattern::read(options, None)?;
    let replacement = pattern.replacement(options)?;
    Ok(Arc::new(move |text, out| {
        pattern.replacements(text, &replacement).try_for_each(|found| {
            let (part, replaced) = found?;
            out.replace(text, part, &replaced)
        })
    }))
}
