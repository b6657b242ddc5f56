//! Lucene's regular expressions, which match a whole term, as those of the `regex` crate.
//!
//! The two differ in what is special: `^` and `$` are plain here, quotes enclose plain text, and a quantifier after
//! another repeats it. The operators for complements, intersections and intervals are refused.

use std::iter::Peekable;
use std::str::Chars;

use regex::{Regex, RegexBuilder};

use crate::Error;

const MAX_BYTES: usize = 1000;
const MAX_COMPILED_BYTES: usize = 256 << 10;
/// What an expression may take, with the states that it learns as it runs.
pub(crate) const MAX_MEMORY: usize = 2 * MAX_COMPILED_BYTES;

pub(crate) fn compile(pattern: &str) -> Result<Regex, Error> {
    if pattern.len() > MAX_BYTES {
        return Err(Error::IllegalArgument(format!("a regular expression may be at most {MAX_BYTES} bytes long")));
    }
    let invalid = |problem: &str| Error::IllegalArgument(format!("the regular expression [{pattern}] {problem}"));
    let translated = translate(&mut pattern.chars().peekable()).map_err(invalid)?;
    let mut builder = RegexBuilder::new(&format!("^(?s:{translated})$"));
    builder.size_limit(MAX_COMPILED_BYTES).dfa_size_limit(MAX_COMPILED_BYTES).build().map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => invalid("is too complex"),
        _ => invalid("is malformed"),
    })
}

type Text<'a> = Peekable<Chars<'a>>;

const UNCLOSED: &str = "ends too early";

fn translate(text: &mut Text) -> Result<String, &'static str> {
    let (mut out, mut depth) = (String::new(), 0_u32);
    while let Some(next) = text.next() {
        match next {
            '~' | '&' | '<' | '#' => return Err("has one of the operators ~ & < #, which are not supported"),
            '(' => {
                depth += 1;
                out.push_str("(?:");
            }
            ')' => {
                depth = depth.checked_sub(1).ok_or("closes a group that is not open")?;
                out.push(')');
            }
            // Without the braces, a [?] after a quantifier would only make that lazy.
            '?' => out.push_str("{0,1}"),
            '.' | '*' | '+' | '|' => out.push(next),
            '@' => out.push_str("(?:.*)"),
            '{' => out.extend(["{", &until('}', text)?, "}"]),
            '"' => out.extend(["(?:", &regex::escape(&until('"', text)?), ")"]),
            '[' => out.push_str(&class(text)?),
            _ => out.push_str(&character(next, text)?),
        }
    }
    Ok(out)
}

fn until(end: char, text: &mut Text) -> Result<String, &'static str> {
    let taken = std::iter::from_fn(|| text.next_if(|&next| next != end)).collect();
    text.next().map(|_| taken).ok_or(UNCLOSED)
}

/// What follows an opening bracket.
fn class(text: &mut Text) -> Result<String, &'static str> {
    let mut out = String::from(if text.next_if_eq(&'^').is_some() { "[^" } else { "[" });
    loop {
        out.push_str(&character(text.next().ok_or(UNCLOSED)?, text)?);
        if text.next_if_eq(&'-').is_some() {
            out.extend(["-", &character(text.next().ok_or(UNCLOSED)?, text)?]);
        }
        if text.next_if_eq(&']').is_some() {
            return Ok(out + "]");
        }
    }
}

/// A plain character, or what a backslash makes of the next one.
fn character(first: char, text: &mut Text) -> Result<String, &'static str> {
    let plain = |character: char| format!("\\x{{{:X}}}", u32::from(character));
    if first != '\\' {
        return Ok(plain(first));
    }
    let escaped = text.next().ok_or(UNCLOSED)?;
    let members = match escaped.to_ascii_lowercase() {
        'd' => "0-9",
        's' => r" \t\n\r",
        'w' => "0-9A-Za-z_",
        _ if escaped.is_ascii_alphabetic() => return Err("has a backslash before a letter that names no class"),
        _ => return Ok(plain(escaped)),
    };
    Ok(format!("[{}{members}]", if escaped.is_ascii_uppercase() { "^" } else { "" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_matches_whole_terms_in_lucenes_syntax() {
        for (pattern, matching, other) in [
            ("a|bc", "bc", "abc"),
            ("^a$", "^a$", "a"),
            ("a.@", "a\nbc", "a"),
            (r#""a.b"+"#, "a.ba.b", "axb"),
            ("(ab){2,3}", "abab", "ab"),
            ("a+?b", "b", "c"),
            (r"[^a-c&\d]\w\.", "x_.", "&_."),
            ("[[]é", "[é", "é"),
        ] {
            let regex = compile(pattern).unwrap();
            assert!(regex.is_match(matching) && !regex.is_match(other), "{pattern}");
        }
    }

    #[test]
    fn one_that_is_malformed_unsupported_or_huge_is_refused() {
        for pattern in ["a)|(b", "(a", "[a", "a{x}", "\\", r"\b", "a~b", "<1-9>", "(.{999}){999}", &"a".repeat(1001)] {
            assert!(compile(pattern).is_err(), "{pattern}");
        }
    }
}
