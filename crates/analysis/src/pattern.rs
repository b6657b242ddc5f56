//! Java's regular expressions, as definitions give them.
//!
//! Where the two dialects spell alike but differ, the pattern is rewritten: in Java `\w`, `\d`, `\s` and the
//! POSIX classes are ASCII unless a flag says otherwise.

use std::ops::Range;

use fancy_regex::{Captures, Regex, RegexBuilder};

use crate::error::{Error, Result, preview};
use crate::options::Options;
use crate::token::check_size;

const MAX_PATTERN_BYTES: usize = 4096;
const MAX_COMPILED_BYTES: usize = 2 << 20;

const POSIX: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
    "Space",
];

pub struct Pattern(Regex);

/// What takes the place of a match: text, and groups by their numbers.
pub struct Replacement(Vec<(String, Option<usize>)>);

impl Pattern {
    /// Reads the options `pattern` and `flags`.
    pub(crate) fn read(options: &mut Options, default: Option<&str>) -> Result<Self> {
        let pattern = options.text("pattern")?.or(default.map(String::from));
        let pattern = pattern.ok_or_else(|| options.invalid("pattern", "is required"))?;
        let flags = options.text_or("flags", "")?.to_ascii_uppercase();
        Self::new(&pattern, &flags).map_err(|problem| options.invalid("pattern", problem))
    }

    pub fn new(pattern: &str, flags: &str) -> Result<Self, String> {
        let (mut inline, mut pattern, mut unicode) = (String::new(), pattern.to_owned(), false);
        for flag in flags.split('|').map(str::trim).filter(|flag| !flag.is_empty()) {
            match flag {
                "CASE_INSENSITIVE" => inline += "(?i)",
                "MULTILINE" => inline += "(?m)",
                "DOTALL" => inline += "(?s)",
                "COMMENTS" => inline += "(?x)",
                "LITERAL" => pattern = fancy_regex::escape(&pattern).into_owned(),
                "UNICODE_CHARACTER_CLASS" | "UNICODE_CHAR_CLASS" => unicode = true,
                "UNICODE_CASE" | "UNIX_LINES" => {}
                _ => return Err(format!("has the unsupported flag [{}]", preview(flag))),
            }
        }
        if let Some(rest) = pattern.strip_prefix("(?U)") {
            (pattern, unicode) = (rest.to_owned(), true);
        }
        Self::build(&(inline + &translate(&pattern, unicode)), false)
    }

    /// A pattern of which the longest match counts, as in Lucene's own dialect.
    pub(crate) fn longest(pattern: &str) -> Result<Self, String> {
        Self::build(&format!("(?s){}", translate(pattern, false)), true)
    }

    fn build(pattern: &str, longest: bool) -> Result<Self, String> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(format!("is longer than {MAX_PATTERN_BYTES} bytes"));
        }
        let built =
            RegexBuilder::new(pattern).delegate_size_limit(MAX_COMPILED_BYTES).leftmost_longest(longest).build();
        built.map(Self).map_err(|error| format!("is invalid: {error}"))
    }

    /// The number of groups, the whole match among them.
    pub(crate) fn groups(&self) -> usize {
        self.0.captures_len()
    }

    pub fn matches(&self, text: &str) -> impl Iterator<Item = Result<Range<usize>>> {
        self.0.find_iter(text).map(|found| found.map(|found| found.range()).map_err(gave_up))
    }

    pub(crate) fn captures<'t>(&self, text: &'t str) -> impl Iterator<Item = Result<Captures<'t, str>>> {
        self.0.captures_iter(text).map(|found| found.map_err(gave_up))
    }

    /// Each match in `text`, with what replaces it.
    pub fn replacements(
        &self,
        text: &str,
        replacement: &Replacement,
    ) -> impl Iterator<Item = Result<(Range<usize>, String)>> {
        self.captures(text).map(|captures| {
            let (captures, mut replaced) = (captures?, String::new());
            for (literal, group) in &replacement.0 {
                replaced += literal;
                replaced += group.and_then(|group| captures.get(group)).map_or("", |group| group.as_str());
                check_size(replaced.len())?;
            }
            Ok((captures.get(0).map_or(0..0, |whole| whole.range()), replaced))
        })
    }

    /// Reads the option `replacement`, in which `$1` and `${name}` are groups and a backslash escapes.
    pub(crate) fn replacement(&self, options: &mut Options) -> Result<Replacement> {
        let text = options.text_or("replacement", "")?;
        self.parse_replacement(&text).ok_or_else(|| options.invalid("replacement", "names no group after a $"))
    }

    /// `None` if a `$` names no group.
    pub fn parse_replacement(&self, text: &str) -> Option<Replacement> {
        let (mut parts, mut literal, mut rest) = (Vec::new(), String::new(), text.chars());
        while let Some(character) = rest.next() {
            if character == '$' {
                let (group, after) = self.group(rest.as_str())?;
                parts.push((std::mem::take(&mut literal), Some(group)));
                rest = after.chars();
            } else {
                literal.extend(if character == '\\' { rest.next() } else { Some(character) });
            }
        }
        parts.push((literal, None));
        Some(Replacement(parts))
    }

    /// The group that `text` starts with, and what follows. It takes as many digits as name one.
    fn group<'t>(&self, text: &'t str) -> Option<(usize, &'t str)> {
        if let Some((name, rest)) = text.strip_prefix('{').and_then(|text| text.split_once('}')) {
            return Some((self.0.capture_names().position(|each| each == Some(name))?, rest));
        }
        let digits = text.bytes().take(3).take_while(u8::is_ascii_digit).count();
        let mut groups = (1..=digits).rev().filter_map(|end| Some((text[..end].parse().ok()?, &text[end..])));
        groups.find(|&(group, _)| group < self.groups())
    }
}

fn gave_up(error: fancy_regex::Error) -> Error {
    Error(format!("a pattern is too costly for this text: {error}"))
}

fn translate(pattern: &str, unicode: bool) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('\\') {
        out += before;
        let (escape, after) = after.split_at(after.ceil_char_boundary(1));
        rest = after;
        let property = after.strip_prefix('{').and_then(|name| name.split_once('}'));
        match (escape, property) {
            ("Q", _) => {
                let (quoted, after) = after.split_once("\\E").unwrap_or((after, ""));
                out += &fancy_regex::escape(quoted);
                rest = after;
            }
            ("p" | "P", Some((name, after))) => {
                let not = if escape == "P" { "^" } else { "" };
                out += &match name.strip_prefix("Is") {
                    None if POSIX.contains(&name) && !unicode => format!("[[:{not}{}:]]", name.to_ascii_lowercase()),
                    None if name == "InCombiningDiacriticalMarks" => format!(r"[{not}\x{{300}}-\x{{36f}}]"),
                    bare => format!("\\{escape}{{{}}}", bare.unwrap_or(name)),
                };
                rest = after;
            }
            ("w", _) if !unicode => out += "[[:word:]]",
            ("W", _) if !unicode => out += "[[:^word:]]",
            ("d", _) if !unicode => out += "[0-9]",
            ("D", _) if !unicode => out += "[^0-9]",
            ("s", _) if !unicode => out += "[[:space:]]",
            ("S", _) if !unicode => out += "[[:^space:]]",
            ("h", _) => out += r"[\t\p{Zs}]",
            ("H", _) => out += r"[^\t\p{Zs}]",
            ("<" | ">", _) => out += escape,
            _ => out.extend(["\\", escape]),
        }
    }
    out + rest
}
