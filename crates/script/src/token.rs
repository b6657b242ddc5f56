//! Cuts a script's source into tokens.

use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Word(&'a str),
    Symbol(&'static str),
    Whole(i64),
    Double(f64),
    Text(String),
    End,
}

/// Longer ones first. Some are here only so that they are refused by name.
const SYMBOLS: &[&str] = &[
    "==~", "===", "!==", ">>>", "?.", "?:", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=",
    "%=", "=~", "->", "::", "<<", ">>", "(", ")", "[", "]", "{", "}", ".", ",", ";", ":", "?", "=", "<", ">", "+", "-",
    "*", "/", "%", "!", "&", "|", "^", "~",
];

pub(crate) fn refusal(problem: impl ToString, rest: &str) -> Error {
    Error::Compile { problem: problem.to_string(), near: rest.chars().take(30).collect() }
}

/// The next token of `rest`, which starts at one, and the source from the token after it on.
pub(crate) fn next(rest: &str) -> Result<(Token<'_>, &str)> {
    let (token, len) = match rest.chars().next() {
        None => (Token::End, 0),
        Some(quote @ ('\'' | '"')) => text(rest, quote)?,
        Some('0'..='9') => number(rest)?,
        Some(first) if is_in_word(first) => {
            let len = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
            (Token::Word(&rest[..len]), len)
        }
        Some(other) => match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            Some(symbol) => (Token::Symbol(symbol), symbol.len()),
            None => return Err(refusal(format_args!("[{other}] is not supported"), rest)),
        },
    };
    Ok((token, skip_blanks(&rest[len..])?))
}

pub(crate) fn skip_blanks(mut rest: &str) -> Result<&str> {
    loop {
        rest = rest.trim_start();
        rest = if rest.starts_with("//") {
            rest.split_once('\n').map_or("", |(_, after)| after)
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.split_once("*/").ok_or_else(|| refusal("a comment does not end", rest))?.1
        } else {
            return Ok(rest);
        };
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// As in Painless, a backslash escapes only the quote and itself.
fn text(rest: &str, quote: char) -> Result<(Token<'_>, usize)> {
    let (mut text, mut chars) = (String::new(), rest.char_indices().skip(1));
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some((_, escaped)) if escaped == quote || escaped == '\\' => text.push(escaped),
                _ => return Err(refusal("a backslash may escape only a quote or a backslash", &rest[at..])),
            },
            _ if c == quote => return Ok((Token::Text(text), at + 1)),
            _ => text.push(c),
        }
    }
    Err(refusal("a string does not end", rest))
}

fn number(rest: &str) -> Result<(Token<'_>, usize)> {
    let bytes = rest.as_bytes();
    let goes_on = |at: &usize| match bytes[*at] {
        b'.' => bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
        b'+' | b'-' => bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric(),
    };
    let len = (1..bytes.len()).find(|at| !goes_on(at)).unwrap_or(bytes.len());
    let written = &rest[..len];
    let digits = written.strip_suffix(['l', 'L']).unwrap_or(written);
    let token = if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        // Java reads a leading zero as octal.
        i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok().map(Token::Whole)
    } else {
        written.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(written).parse().ok().map(Token::Double)
    };
    Ok((token.ok_or_else(|| refusal(format_args!("the number [{written}] is not supported"), rest))?, len))
}
