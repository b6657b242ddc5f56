//! `word_delimiter` and `word_delimiter_graph`: split `PowerShot-500` into its parts, and join runs of them.

use std::ops::Range;

use foldhash::HashMap;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use super::{Filter, Words};
use crate::characters::category;
use crate::error::{Result, preview};
use crate::options::{Options, arrow};
use crate::token::{Stream, Token};

const DELIMITER: u8 = 0;
const LOWER: u8 = 1;
const UPPER: u8 = 2;
const ALPHA: u8 = LOWER | UPPER;
const DIGIT: u8 = 4;

struct Delimiter {
    as_graph: bool,
    /// The classes of the parts that become tokens, and of those whose runs are joined.
    generated: u8,
    joined: u8,
    join_all: bool,
    preserve_original: bool,
    split_on_case_change: bool,
    split_on_numerics: bool,
    drop_possessive: bool,
    adjust_offsets: bool,
    ignore_keywords: bool,
    protected: Words,
    classes: HashMap<char, u8>,
}

/// A stretch of a term without a break, and the class of its first character.
type Part = (Range<usize>, u8);

pub(super) fn read(as_graph: bool, options: &mut Options) -> Result<Filter> {
    let mut class_if = |key, default, class| options.flag(key, default).map(|on| if on { class } else { 0 });
    let delimiter = Delimiter {
        as_graph,
        generated: class_if("generate_word_parts", true, ALPHA)? | class_if("generate_number_parts", true, DIGIT)?,
        joined: class_if("catenate_words", false, ALPHA)? | class_if("catenate_numbers", false, DIGIT)?,
        join_all: options.flag("catenate_all", false)?,
        preserve_original: options.flag("preserve_original", false)?,
        split_on_case_change: options.flag("split_on_case_change", true)?,
        split_on_numerics: options.flag("split_on_numerics", true)?,
        drop_possessive: options.flag("stem_english_possessive", true)?,
        adjust_offsets: options.flag("adjust_offsets", true)?,
        ignore_keywords: options.flag("ignore_keywords", false)?,
        protected: Words::new(options.list("protected_words")?.unwrap_or_default(), false),
        classes: type_table(options)?,
    };
    Ok(Filter::whole(move |stream| {
        stream.regroup(|rest, start, out| delimiter.split(&rest[0], start, out).map(|()| 1))
    }))
}

fn type_table(options: &mut Options) -> Result<HashMap<char, u8>> {
    let read = |rule: &str| {
        let (character, name) = arrow(rule)?;
        let class = match name.as_str() {
            "LOWER" => LOWER,
            "UPPER" => UPPER,
            "ALPHA" => ALPHA,
            "DIGIT" => DIGIT,
            "ALPHANUM" => ALPHA | DIGIT,
            "SUBWORD_DELIM" => DELIMITER,
            _ => return None,
        };
        Some((character.parse().ok()?, class))
    };
    let rules = options.list("type_table")?.unwrap_or_default();
    let invalid = |rule| options.invalid("type_table", format_args!("has the invalid rule [{}]", preview(rule)));
    rules.iter().map(|rule| read(rule).ok_or_else(|| invalid(rule))).collect()
}

impl Delimiter {
    fn class(&self, character: char) -> u8 {
        self.classes.get(&character).copied().unwrap_or_else(|| match category(character) {
            GeneralCategory::LowercaseLetter => LOWER,
            GeneralCategory::UppercaseLetter => UPPER,
            GeneralCategory::DecimalNumber => DIGIT,
            _ if character <= '\u{ff}' => DELIMITER,
            _ if character > '\u{ffff}' => ALPHA | DIGIT,
            other if GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Mark).contains(other) => ALPHA,
            other if GeneralCategoryGroup::Number.contains(other) => DIGIT,
            _ => DELIMITER,
        })
    }

    fn breaks(&self, before: u8, after: u8) -> bool {
        match (before & ALPHA != 0, after & ALPHA != 0) {
            _ if before & after != 0 => false,
            (true, true) => self.split_on_case_change && before & UPPER == 0,
            _ => self.split_on_numerics,
        }
    }

    fn parts(&self, term: &str) -> Vec<Part> {
        let (mut parts, mut before, mut skip_to) = (Vec::<Part>::new(), DELIMITER, 0);
        for (at, character) in term.char_indices() {
            let (class, end) = (self.class(character), at + character.len_utf8());
            match parts.last_mut() {
                _ if at < skip_to => continue,
                _ if class == DELIMITER && before & ALPHA != 0 && self.is_possessive(&term[at..]) => skip_to = at + 2,
                _ if class == DELIMITER => {}
                Some((part, _)) if before != DELIMITER && !self.breaks(before, class) => part.end = end,
                _ => parts.push((at..end, class)),
            }
            before = class;
        }
        parts
    }

    fn is_possessive(&self, rest: &str) -> bool {
        let after = rest.strip_prefix("'s").or(rest.strip_prefix("'S")).filter(|_| self.drop_possessive);
        after.is_some_and(|after| after.chars().next().is_none_or(|next| self.class(next) == DELIMITER))
    }

    /// The runs of parts that become tokens, the longest first among those that start together.
    fn runs(&self, parts: &[Part]) -> Vec<Range<usize>> {
        let is_single = parts.len() == 1;
        let alone = (0..parts.len()).filter(|&n| is_single || parts[n].1 & self.generated != 0);
        let mut runs: Vec<_> = alone.map(|n| n..n + 1).collect();
        let mut start = 0;
        for alike in parts.chunk_by(|a, b| (a.1 & ALPHA != 0) == (b.1 & ALPHA != 0)) {
            runs.extend((alike[0].1 & self.joined != 0).then(|| start..start + alike.len()));
            start += alike.len();
        }
        runs.extend((self.join_all && !parts.is_empty()).then_some(0..parts.len()));
        runs.sort_by_key(|run| (run.start, usize::MAX - run.end));
        runs.dedup();
        runs
    }

    fn split(&self, token: &Token, start: u32, out: &mut Stream) -> Result<()> {
        let parts = self.parts(&token.term);
        let is_whole = matches!(&parts[..], [(only, _)] if only.len() == token.term.len());
        if is_whole || self.protected.contains(&token.term) || self.ignore_keywords && token.keyword {
            return out.push(Token { position: start, ..token.clone() });
        }
        let mut runs = self.runs(&parts);
        let starts: Vec<_> = runs.chunk_by(|a, b| a.start == b.start).map(|together| together[0].start).collect();
        let position = |part: usize| starts.partition_point(|&first| first < part) as u32;
        if self.preserve_original {
            let position_length = if self.as_graph { (starts.len() as u32).max(1) } else { 1 };
            out.push(Token { position: start, position_length, ..token.clone() })?;
        } else if runs.is_empty() && self.as_graph {
            out.positions = out.positions.max(start + 1);
        }
        if !self.as_graph {
            runs.sort_by_key(|run| (run.start, run.end));
        }
        runs.into_iter().try_for_each(|run| {
            let term: String = parts[run.clone()].iter().map(|(part, _)| &token.term[part.clone()]).collect();
            let within = parts[run.start].0.start..parts[run.end - 1].0.end;
            out.push(Token {
                position: start + position(run.start),
                position_length: if self.as_graph { position(run.end) - position(run.start) } else { 1 },
                offsets: if self.adjust_offsets { token.offsets_of(within) } else { token.offsets.clone() },
                ..token.with_term(term)
            })
        })
    }
}
