//! A strict pull reader for a document's JSON.
//!
//! Whatever it reads to the end is one RFC 8259 object in UTF-8 without duplicate keys, and can be spliced into a
//! reply as it is. `serde_json` would not do here: it neither gives a number as it was written, which a keyword needs,
//! nor checks the parts that it skips.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;

use crate::error::{Error, preview};

/// How deep objects and arrays may nest. A search reply adds four levels, and many JSON readers stop at 128.
const MAX_NESTING: u32 = 120;

/// Fails unless `json` is one object such as a document may be, and so has no key twice at any depth.
pub fn check_object(json: &[u8]) -> Result<(), Error> {
    Reader::document(json, &mut Scratch::default(), Reader::skip)
}

/// Buffers that one document's reader leaves to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// The last string that had escapes, without them.
    unescaped: String,
    /// The hash and offset of each key of the objects that are open.
    keys: Vec<(u64, usize)>,
    hasher: RandomState,
}

/// A value that holds no other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar<'a> {
    Null,
    Bool(bool),
    /// As it was written.
    Number(&'a str),
    String(&'a str),
}

impl<'a> Scalar<'a> {
    pub(crate) fn text(self) -> &'a str {
        match self {
            Self::Null => "null",
            Self::Bool(true) => "true",
            Self::Bool(false) => "false",
            Self::Number(text) | Self::String(text) => text,
        }
    }
}

/// What the next value is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Object,
    Array,
    Scalar,
}

/// A key of an object, which [`Reader::key`] spells out.
#[derive(Clone, Copy)]
pub(crate) struct Key<'a>(Option<&'a str>);

pub(crate) struct Reader<'a> {
    text: &'a str,
    at: usize,
    nesting: u32,
    scratch: &'a mut Scratch,
}

impl<'a> Reader<'a> {
    /// Checks that `source` is one object and nothing more, and has `read` read that object.
    pub(crate) fn document<E: From<Error>>(
        source: &'a [u8],
        scratch: &'a mut Scratch,
        read: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let text = str::from_utf8(source).map_err(|error| malformed("invalid UTF-8", error.valid_up_to()))?;
        scratch.keys.clear();
        let mut reader = Self { text, at: 0, nesting: 0, scratch };
        if reader.shape() != Shape::Object {
            return Err(reader.error("a document must be a JSON object").into());
        }
        read(&mut reader)?;
        match reader.peek() {
            None => Ok(()),
            Some(_) => Err(reader.error("extra content after the document").into()),
        }
    }

    #[inline]
    pub(crate) fn shape(&mut self) -> Shape {
        match self.peek() {
            Some(b'{') => Shape::Object,
            Some(b'[') => Shape::Array,
            _ => Shape::Scalar,
        }
    }

    /// Reads the object that is next. `member` must read one value each time.
    #[inline]
    pub(crate) fn object<E: From<Error>>(
        &mut self,
        mut member: impl FnMut(&mut Self, Key<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let first_key = self.scratch.keys.len();
        self.sequence(b'}', |reader| {
            if reader.peek() != Some(b'"') {
                return Err(reader.error("expected a field name in double quotes").into());
            }
            let offset = reader.at;
            let key = Key(reader.string()?);
            let hash = reader.scratch.hasher.hash_one(reader.key(key));
            reader.scratch.keys.push((hash, offset));
            if reader.peek() != Some(b':') {
                return Err(reader.error("expected a colon").into());
            }
            reader.at += 1;
            member(reader, key)
        })?;
        Ok(self.close_keys(first_key)?)
    }

    /// Reads the array that is next. `element` must read one value each time.
    #[inline]
    pub(crate) fn array<E: From<Error>>(&mut self, element: impl FnMut(&mut Self) -> Result<(), E>) -> Result<(), E> {
        self.sequence(b']', element)
    }

    /// The text of the key whose value is next.
    #[inline]
    pub(crate) fn key(&self, key: Key<'a>) -> &str {
        key.0.unwrap_or(&self.scratch.unescaped)
    }

    #[inline]
    pub(crate) fn scalar(&mut self) -> Result<Scalar<'_>, Error> {
        match self.peek() {
            Some(b'"') => Ok(Scalar::String(self.string()?.unwrap_or(&self.scratch.unescaped))),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.literal(Scalar::Bool(true)),
            Some(b'f') => self.literal(Scalar::Bool(false)),
            _ => self.literal(Scalar::Null),
        }
    }

    /// Checks the next value and passes over it.
    pub(crate) fn skip(&mut self) -> Result<(), Error> {
        match self.shape() {
            Shape::Object => self.object(|reader, _| reader.skip()),
            Shape::Array => self.array(Self::skip),
            Shape::Scalar => self.scalar().map(drop),
        }
    }

    /// Checks the next value, passes over it, and returns where it is in the source.
    pub(crate) fn span(&mut self) -> Result<Range<usize>, Error> {
        self.peek();
        let start = self.at;
        self.skip().map(|()| start..self.at)
    }

    /// The next value as it is written.
    pub(crate) fn raw(&mut self) -> Result<&'a str, Error> {
        let text = self.text;
        self.span().map(|span| &text[span])
    }

    /// The next value as a tree, for the few types whose values have parts.
    pub(crate) fn value(&mut self) -> Result<serde_json::Value, Error> {
        let span = self.span()?;
        serde_json::from_str(&self.text[span.clone()]).map_err(|error| malformed(&error.to_string(), span.start))
    }

    /// What the next value is if its arrays are opened and its nulls left out: `look` sees the reader at the first
    /// thing that remains, if any does. The reader ends up where it was.
    pub(crate) fn look_ahead<T>(
        &mut self,
        look: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let start = self.at;
        let mut open = 0_usize;
        let found = loop {
            match self.peek() {
                Some(b'[') => (open, self.at) = (open + 1, self.at + 1),
                Some(b']') if open > 0 => (open, self.at) = (open - 1, self.at + 1),
                Some(b',') if open > 0 => self.at += 1,
                Some(b'n') => drop(self.literal(Scalar::Null)?),
                _ => break Some(look(self)?),
            }
            if open == 0 {
                break None;
            }
        };
        self.at = start;
        Ok(found)
    }

    #[inline]
    fn sequence<E: From<Error>>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.nesting == MAX_NESTING {
            return Err(self.error(&format!("objects and arrays nest deeper than {MAX_NESTING} levels")).into());
        }
        self.nesting += 1;
        self.at += 1;
        if self.peek() != Some(close) {
            loop {
                item(self)?;
                match self.peek() {
                    Some(b',') => self.at += 1,
                    Some(byte) if byte == close => break,
                    _ => return Err(self.error(&format!("expected a comma or '{}'", char::from(close))).into()),
                }
            }
        }
        self.at += 1;
        self.nesting -= 1;
        Ok(())
    }

    /// Forgets the keys of the object that has just ended, and fails if two of them are equal.
    fn close_keys(&mut self, first: usize) -> Result<(), Error> {
        let keys = &mut self.scratch.keys[first..];
        keys.sort_unstable_by_key(|&(hash, _)| hash);
        for suspects in keys.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1) {
            let mut seen = Vec::new();
            for &(_, offset) in suspects {
                let mut key = String::new();
                unescape(self.text, offset + 1, &mut key)?;
                if seen.contains(&key) {
                    return Err(malformed(&format!("duplicate field [{}]", preview(&key)), offset));
                }
                seen.push(key);
            }
        }
        self.scratch.keys.truncate(first);
        Ok(())
    }

    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.byte()? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Reads a string. One with escapes is left in the scratch buffer instead.
    #[inline]
    fn string(&mut self) -> Result<Option<&'a str>, Error> {
        let start = self.at + 1;
        let end = plain_end(self.text.as_bytes(), start);
        if self.text.as_bytes().get(end) == Some(&b'"') {
            self.at = end + 1;
            return Ok(Some(&self.text[start..end]));
        }
        self.at = unescape(self.text, start, &mut self.scratch.unescaped)?;
        Ok(None)
    }

    fn number(&mut self) -> Result<Scalar<'a>, Error> {
        let start = self.at;
        self.take(b"-");
        let mut valid = self.take(b"0") || self.digits();
        if self.take(b".") {
            valid &= self.digits();
        }
        if self.take(b"eE") {
            self.take(b"+-");
            valid &= self.digits();
        }
        if !valid || self.digits() {
            return Err(malformed("invalid number", start));
        }
        Ok(Scalar::Number(&self.text[start..self.at]))
    }

    #[inline]
    fn take<const N: usize>(&mut self, one_of: &[u8; N]) -> bool {
        let found = one_of.iter().any(|&byte| self.byte() == Some(byte));
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn digits(&mut self) -> bool {
        let start = self.at;
        while self.byte().is_some_and(|byte| byte.is_ascii_digit()) {
            self.at += 1;
        }
        self.at > start
    }

    fn literal(&mut self, value: Scalar<'static>) -> Result<Scalar<'static>, Error> {
        if !self.text.as_bytes()[self.at..].starts_with(value.text().as_bytes()) {
            return Err(self.error("expected a value"));
        }
        self.at += value.text().len();
        Ok(value)
    }

    fn error(&self, problem: &str) -> Error {
        malformed(problem, self.at)
    }
}

#[cold]
fn malformed(problem: &str, offset: usize) -> Error {
    Error::Document(format!("failed to parse: {problem}, at byte {offset}"))
}

/// The offset of the first quote, backslash or control character from `at` on, or the end. Tests 8 bytes at a time.
#[inline]
fn plain_end(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    while let Some(chunk) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let hits = below(word, b' ') | equal(b'"') | equal(b'\\');
        if hits != 0 {
            return at + hits.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take_while(|&&byte| byte >= b' ' && byte != b'"' && byte != b'\\').count()
}

/// Puts the string whose content starts at `at` into `out`, and returns the offset after its closing quote.
fn unescape(text: &str, mut at: usize, out: &mut String) -> Result<usize, Error> {
    let bytes = text.as_bytes();
    out.clear();
    loop {
        let end = plain_end(bytes, at);
        out.push_str(&text[at..end]);
        match bytes.get(end) {
            Some(b'"') => return Ok(end + 1),
            Some(b'\\') => {
                let (character, len) = escape(&bytes[end..]).ok_or_else(|| malformed("invalid escape", end))?;
                out.push(character);
                at = end + len;
            }
            Some(_) => return Err(malformed("a control character in a string must be escaped", end)),
            None => return Err(malformed("unterminated string", end)),
        }
    }
}

/// The character that the escape at the start of `bytes` stands for, and its length. Half a surrogate pair, as a
/// shipper leaves when it cuts a line short, becomes U+FFFD.
fn escape(bytes: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    let character = match bytes.get(1)? {
        b'u' => {
            let decoded = char::decode_utf16([Some(unit(0)?), unit(6)].into_iter().flatten()).next()?;
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, 6 * character.len_utf16()));
        }
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        &byte @ (b'"' | b'\\' | b'/') => char::from(byte),
        _ => return None,
    };
    Some((character, 2))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;

    fn check(source: &[u8]) -> Result<(), Error> {
        Reader::document(source, &mut Scratch::default(), Reader::skip)
    }

    fn only_string(source: &str) -> String {
        let mut found = String::new();
        Reader::document(source.as_bytes(), &mut Scratch::default(), |reader| {
            reader.object(|reader, _| reader.scalar().map(|value| found = value.text().to_owned()))
        })
        .unwrap();
        found
    }

    #[test]
    fn each_fault_is_named() {
        let deep = format!(r#"{{"a":{}"#, "[".repeat(100_000));
        for (source, problem) in [
            (&b""[..], "must be a JSON object"),
            (b"[{}]", "must be a JSON object"),
            (b"{} {}", "extra content"),
            (b"{\"a\":\"\xff\"}", "invalid UTF-8"),
            (b"{\"a\":\"\n\"}", "control character"),
            (br#"{"a":"\x"}"#, "invalid escape"),
            (br#"{"a":"\u12"}"#, "invalid escape"),
            (br#"{"a":01}"#, "invalid number"),
            (br#"{"a":1.}"#, "invalid number"),
            (br#"{"a":[1,]}"#, "expected a value"),
            (br#"{"a":1,}"#, "expected a field name"),
            (br#"{"a":[{"b":1,"c":{"b":2},"\u0062":3}]}"#, "duplicate field [b]"),
            (deep.as_bytes(), "nest deeper than 120"),
        ] {
            let error = check(source).unwrap_err().to_string();
            assert!(error.contains(problem), "{error}");
        }
    }

    #[test]
    fn surrogates_pair_up_or_are_replaced() {
        assert_eq!(only_string(r#"{"a":"\ud83d\ude42 \ud83d\u0041 \ude42"}"#), "🙂 \u{fffd}A \u{fffd}");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn strings_read_as_serde_json_wrote_them(text in "(?s).{0,40}") {
            prop_assert_eq!(only_string(&serde_json::json!({ "a": text }).to_string()), text);
        }

        #[test]
        fn a_damaged_document_passes_exactly_if_it_is_still_json(
            edits in prop::collection::vec((0..70_usize, prop::sample::select(&b"{}[],:\"\\ 0-.n\t\xc3"[..]), 0..3), 1..3)
        ) {
            let mut source = r#"{"alpha":[1,-0.5,2e3,null,[]],"be":{"gamma ray":"x\n\u00e9é","d":true},"o":{}}"#.as_bytes().to_vec();
            for (at, byte, how) in edits {
                match how {
                    0 => source[at] = byte,
                    1 => source.insert(at, byte),
                    _ => drop(source.remove(at)),
                }
            }
            let is_json = serde_json::from_slice::<Value>(&source).is_ok_and(|value| value.is_object());
            prop_assert_eq!(check(&source).is_ok(), is_json);
        }
    }
}
