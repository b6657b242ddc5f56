//! Reads a file of NDJSON as hits.
//!
//! A line that is no document is refused alone. A file that has another form altogether is refused at its first line,
//! before parts of it can pass for documents.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use serde_json::{Map, Value};

use crate::hit::Hit;

/// The largest body that a cluster takes by default.
const MAX_LINE_BYTES: u64 = 100 << 20;

/// A longer id or routing value fails the whole bulk that it is in.
const MAX_KEY_BYTES: usize = 512;

const BUFFER_BYTES: usize = 256 << 10;

pub(crate) struct Lines<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    line: Vec<u8>,
    number: u64,
    is_first: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(input: impl Read + 'a) -> io::Result<Self> {
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let is_gzip = input.fill_buf()?.first() == Some(&0x1f);
        let bytes: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let input = BufReader::with_capacity(BUFFER_BYTES, Box::new(text) as _);
        Ok(Self { input, line: Vec::new(), number: 0, is_first: true })
    }

    /// The number of the next line that is not blank, and its hit or why it has none.
    pub(crate) fn next_hit(&mut self) -> Result<Option<(u64, Result<Hit<'_>, String>)>> {
        loop {
            self.line.clear();
            self.number += 1;
            if (&mut self.input).take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut self.line)? == 0 {
                return Ok(None);
            }
            if !trim(&self.line).is_empty() {
                break;
            }
        }
        let (line, number) = (trim(&self.line), self.number);
        if std::mem::take(&mut self.is_first)
            && let Some(form) = other_form(line)
        {
            bail!("line {number} {form}");
        }
        if self.line.len() as u64 > MAX_LINE_BYTES {
            if !self.line.ends_with(b"\n") {
                self.input.skip_until(b'\n')?;
            }
            return Ok(Some((number, Err(format!("it is longer than {} MB", MAX_LINE_BYTES >> 20)))));
        }
        Ok(Some((number, parse(line))))
    }
}

/// Files that were joined have byte-order marks in the middle.
fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

fn parse(line: &[u8]) -> Result<Hit<'_>, String> {
    let line = str::from_utf8(line).map_err(|error| format!("byte {} is not UTF-8", error.valid_up_to() + 1))?;
    if !line.starts_with('{') {
        return Err("it is not a JSON object".to_owned());
    }
    let unreadable = |error: serde_json::Error| {
        let fault = error.to_string().replace(" at line 1 column ", " at column ");
        if error.is_data() { fault } else { format!("it is not valid JSON: {fault}") }
    };
    let hit: Hit = serde_json::from_str(line).map_err(unreadable)?;
    let Some(source) = hit.source else {
        if hit.id.is_some() || hit.routing.is_some() {
            return Err("it has _id or _routing, so its document must be under _source".to_owned());
        }
        return Ok(Hit { source: Some(serde_json::from_str(line).map_err(unreadable)?), ..hit });
    };
    if !source.get().starts_with('{') {
        return Err("its _source is not a JSON object".to_owned());
    }
    if [&hit.id, &hit.routing].into_iter().flatten().any(|key| !(1..=MAX_KEY_BYTES).contains(&key.len())) {
        return Err(format!("its _id and _routing must have from 1 to {MAX_KEY_BYTES} bytes"));
    }
    Ok(hit)
}

/// What the first line shows a file to be, if that is not NDJSON, and what to do about it.
fn other_form(line: &[u8]) -> Option<&'static str> {
    if line.starts_with(b"[") {
        return Some("starts a JSON array, and each line must be one object: convert the file with `jq -c '.[]'`");
    }
    match serde_json::from_slice::<Map<String, Value>>(line) {
        Err(error) if error.is_eof() && matches!(line.last(), Some(b'{' | b'[' | b',')) => {
            Some("starts an object that goes on over several lines: convert the file with `jq -c .`")
        }
        Err(_) if line.contains(&b'\r') => {
            Some("holds line ends that are CR alone: convert them with `tr '\\r' '\\n'`")
        }
        Ok(object) if is_action(&object) => Some("is an action of a bulk: send the file to _bulk as it is"),
        _ => None,
    }
}

fn is_action(line: &Map<String, Value>) -> bool {
    const KEYS: [&str; 10] = [
        "dynamic_templates",
        "if_primary_term",
        "if_seq_no",
        "op_type",
        "pipeline",
        "require_alias",
        "retry_on_conflict",
        "routing",
        "version",
        "version_type",
    ];
    let is_metadata = |key: &String| key.starts_with('_') || KEYS.contains(&&**key);
    let body = ["index", "create", "update", "delete"].into_iter().find_map(|name| line.get(name)?.as_object());
    line.len() == 1 && body.is_some_and(|body| body.keys().all(is_metadata))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Each line as an export would write it, or its number and fault.
    fn read(file: &[u8]) -> Result<Vec<String>> {
        let (mut lines, mut read) = (Lines::new(file)?, Vec::new());
        while let Some((number, hit)) = lines.next_hit()? {
            let mut out = Vec::new();
            read.push(match hit.map(|hit| hit.write_line("", &mut out)) {
                Ok(()) => String::from_utf8(out)?.trim_end().to_owned(),
                Err(fault) => format!("{number}: {fault}"),
            });
        }
        Ok(read)
    }

    const LINES: [(&str, &str); 4] = [
        (r#"{"n": 1.10, "t":"töpfe\n"}"#, r#"{"_source":{"n": 1.10, "t":"töpfe\n"}}"#),
        (r#"{"_source":{},"_id":12345678901234567890123}"#, r#"{"_id":"12345678901234567890123","_source":{}}"#),
        (r#"{"_id":"a\"b","_routing":"r","_score":1,"_source":{}}"#, r#"{"_id":"a\"b","_routing":"r","_source":{}}"#),
        (r#"{"index":{}}"#, r#"{"_source":{"index":{}}}"#),
    ];

    #[test]
    fn a_line_that_is_no_document_is_refused_alone() {
        let long = format!(r#"{{"_id":"{}","_source":{{}}}}"#, "x".repeat(513));
        for (line, fault) in [
            (&b"{\"n\":"[..], "EOF while parsing"),
            (b"{} {}", "trailing characters at column 4"),
            (b"[{}]", "not a JSON object"),
            (b"{\"t\":\"\xf6\"}", "byte 7 is not UTF-8"),
            (br#"{"_id":"1","n":1}"#, "under _source"),
            (br#"{"_id":{},"_source":{}}"#, "must be strings"),
            (br#"{"_id":"","_source":{}}"#, "from 1 to 512"),
            (long.as_bytes(), "from 1 to 512"),
            (br#"{"_source":"text"}"#, "_source is not"),
        ] {
            let read = read(&[b"{}\n\n", line, b"\n{}"].concat()).unwrap();
            assert!(read.len() == 3 && read[1].starts_with("3: ") && read[1].contains(fault), "{read:?}");
        }
    }

    #[test]
    fn a_file_of_another_form_is_refused_whole() {
        for (file, cause) in [
            ("[\n{\"n\":1}\n]", "line 1 starts a JSON array"),
            ("\n{\n  \"n\": [\n{}\n]\n}", "line 2 starts an object"),
            ("{}\r{}\r", "line 1 holds line ends"),
            ("{\"index\":{\"_id\":\"1\"}}\n{}", "line 1 is an action"),
            (r#"{"create":{"pipeline":"logs"}}"#, "line 1 is an action"),
            (r#"{"update":{"_id":"1","retry_on_conflict":3}}"#, "line 1 is an action"),
        ] {
            assert!(read(file.as_bytes()).unwrap_err().to_string().starts_with(cause), "{file}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn line_ends_blank_lines_and_encodings_change_nothing(
            start in "\u{feff}?[ \r\n]{0,2}",
            gaps in prop::collection::vec("[ \t\r\n]{0,3}\n\u{feff}?[ \t\r\n]{0,3}", LINES.len() - 1),
            end in "[ \r\n]{0,2}",
            is_utf16: bool,
        ) {
            let text: String = [&start].into_iter().chain(&gaps).zip(LINES).flat_map(|(gap, line)| [gap, line.0]).collect();
            let text = text + &end;
            let wide = || "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
            let file: Vec<u8> = if is_utf16 { wide() } else { text.clone().into() };
            prop_assert_eq!(read(&file).unwrap(), LINES.map(|line| line.1));
        }
    }
}
