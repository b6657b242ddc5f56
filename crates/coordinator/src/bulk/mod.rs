//! Splits the body of a bulk into operations.
//!
//! Only action lines are parsed. A document is a slice of the body, and the primary that analyzes it finds its
//! faults, so that it fails alone. A fault in the framing fails the whole request, because nothing after it can be
//! told apart.

mod action;

use std::sync::Arc;

use bytes::Bytes;
use model::{Failure, Kind};
use search::SourceFilter;
use serde::de::IgnoredAny;

use self::action::ActionLine;
use crate::{Action, Operation, Result, UpdateOptions, name};

/// The most actions in one bulk. Each costs a few hundred bytes of memory, however short its lines are.
const MAX_ACTIONS: usize = 1_000_000;
/// Half of what an action and its document cost.
const LINE_BYTES: usize = 300;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// What an action has if its line does not say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Defaults<'a> {
    pub index: Option<&'a str>,
    pub routing: Option<&'a str>,
    pub require_alias: bool,
    pub require_data_stream: bool,
    pub pipeline: Option<&'a str>,
    /// What an update returns of its document.
    pub source: Option<&'a Arc<SourceFilter>>,
}

/// About how much memory a bulk takes beside its body, from being parsed until its reply is made.
pub fn working_bytes(body: &[u8]) -> usize {
    LINE_BYTES * memchr::memchr_iter(b'\n', body).count()
}

/// The operations of a bulk, in order.
pub fn parse(body: &Bytes, defaults: Defaults) -> Result<Vec<Operation>> {
    defaults.index.map(name::check_length).transpose()?;
    let mut lines = Lines { rest: body, number: 0 };
    let mut operations = Vec::new();
    while let Some(line) = lines.find(|line| !line.text.is_empty()) {
        if operations.len() == MAX_ACTIONS {
            return Err(Kind::TooLarge.because(format_args!("a bulk may hold at most {MAX_ACTIONS} actions")));
        }
        let action = ActionLine::parse(line.text).map_err(|fault| line.malformed(&fault))?;
        let source = match action.action {
            Action::Delete => None,
            Action::Index | Action::Create | Action::Update => Some(body.slice_ref(lines.document_after(&line)?)),
        };
        let operation = operation(action, source, defaults, operations.last());
        operations.push(operation.map_err(|Failure { kind, reason }| line.fails(kind, &reason))?);
    }
    if operations.is_empty() {
        return Err(Kind::Validation.because("the bulk holds no actions"));
    }
    Ok(operations)
}

fn operation(
    line: ActionLine,
    source: Option<Bytes>,
    defaults: Defaults,
    last: Option<&Operation>,
) -> Result<Operation> {
    let index = match (line.index.as_deref().or(defaults.index), last) {
        (None, _) => return Err(Kind::Validation.because("the index is missing: give [_index], or name it in the URL")),
        (Some(name), Some(last)) if *last.index == *name => last.index.clone(),
        (Some(name), _) => Arc::from(name),
    };
    let routing = line.routing.as_deref().or(defaults.routing).map(str::to_owned);
    let ActionLine { action, versioning, retry_on_conflict, .. } = line;
    let id = line.id.map(Into::into);
    let mut operation = if action == Action::Update {
        let shown = line.source.as_deref().map(SourceFilter::parse).transpose()?.map(Arc::new);
        let options =
            UpdateOptions { versioning, retry_on_conflict, shown: shown.or_else(|| defaults.source.cloned()) };
        Operation::update(index, id, routing, &source.unwrap_or_default(), options)?
    } else {
        Operation::new(action, index, id, routing, source, versioning)?
    };
    operation.require_alias = action != Action::Delete && line.require_alias.unwrap_or(defaults.require_alias);
    if action != Action::Delete {
        operation.require_data_stream = line.require_data_stream.unwrap_or(defaults.require_data_stream);
        operation.dynamic_templates = line.dynamic_templates.into_iter().flatten().collect();
        let pipeline = line.pipeline.as_deref().or(defaults.pipeline).filter(|name| !name.is_empty());
        let same = |name: &str| last?.pipeline.clone().filter(|last| **last == *name);
        operation.pipeline = pipeline.map(|name| same(name).unwrap_or_else(|| name.into()));
    }
    Ok(operation)
}

struct Line<'a> {
    /// Without the white space around it.
    text: &'a [u8],
    /// Counted from 1.
    number: usize,
    /// Whether a newline follows.
    ended: bool,
}

impl Line<'_> {
    fn fails(&self, kind: Kind, reason: &str) -> Failure {
        kind.because(format_args!("line [{}] of the bulk: {reason}", self.number))
    }

    fn malformed(&self, reason: &str) -> Failure {
        self.fails(Kind::IllegalArgument, reason)
    }
}

#[derive(Clone)]
struct Lines<'a> {
    rest: &'a [u8],
    number: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let newline = memchr::memchr(b'\n', self.rest);
        let (text, rest) = self.rest.split_at(newline.map_or(self.rest.len(), |at| at + 1));
        self.rest = rest;
        self.number += 1;
        // Files that were joined keep theirs.
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        Some(Line { text: text.trim_ascii(), number: self.number, ended: newline.is_some() })
    }
}

impl<'a> Lines<'a> {
    fn document_after(&mut self, action: &Line) -> Result<&'a [u8]> {
        let mut ahead = self.clone();
        let line = ahead.find(|line| !line.text.is_empty());
        let line = line.ok_or_else(|| action.malformed("no document follows this action"))?;
        // A blank line between two actions is an empty document, which fails alone.
        if line.number > action.number + 1 && ActionLine::parse(line.text).is_ok() {
            return Ok(&[]);
        }
        *self = ahead;
        if line.text == b"{" {
            return Err(line.malformed(action::SEVERAL_LINES));
        }
        // Without a newline, only the JSON itself shows that the body was not cut short.
        if !line.ended && serde_json::from_slice::<IgnoredAny>(line.text).is_err() {
            return Err(line.malformed("the last line is not complete JSON, and no newline ends it"));
        }
        Ok(line.text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn read(body: impl Into<Bytes>) -> Result<Vec<String>> {
        let describe = |Operation { action, index, id, routing, source, .. }| {
            let source = source.map(|source| String::from_utf8_lossy(&source).into_owned());
            let parts = [Some(action.name().to_owned()), Some(index.to_string()), id, routing, source];
            parts.map(|part| part.unwrap_or("-".into())).join(" ")
        };
        let operations = parse(&body.into(), Defaults { index: Some("logs"), ..Defaults::default() })?;
        Ok(operations.into_iter().map(describe).collect())
    }

    const LINES: [&str; 7] = [
        r#"{"index":{"_id":42,"_type":"_doc"}}"#,
        r#"{"delete":{"id":"1"}}"#,
        r#"{"create":{"_index":"b\u00e4r","_id":null,"routing":"r","pipeline":"_none"}}"#,
        r#"{"v":"a\nb"}"#,
        r#"{"delete":{"_id":"a\"b","version":"7","version_type":"external"}}"#,
        r#"{"index":{}}"#,
        r#"{}"#,
    ];

    fn expected() -> Vec<String> {
        let operations = [
            r#"index logs 42 - {"delete":{"id":"1"}}"#,
            r#"create bär - r {"v":"a\nb"}"#,
            r#"delete logs a"b - -"#,
            r#"index logs - - {}"#,
        ];
        operations.map(String::from).into()
    }

    #[test]
    fn a_bad_document_is_left_for_its_primary_to_refuse() {
        assert_eq!(read("{\"index\":{}}\n{\"v\":\n").unwrap(), [r#"index logs - - {"v":"#]);
        assert_eq!(read("{\"index\":{}}\n\n{\"index\":{}}\n{}\n").unwrap(), ["index logs - - ", "index logs - - {}"]);
    }

    #[test]
    fn a_fault_in_the_framing_names_its_line_and_cause() {
        for (body, line, cause) in [
            ("[{\"v\":1}]", 1, "JSON array"),
            ("# books\n{\"index\":{}}\n{}\n", 1, "not a JSON object"),
            ("\n{\n  \"index\": {}\n}\n", 2, "one line"),
            ("{\"index\":{}}\n{\n  \"v\": 1\n}\n", 2, "one line"),
            ("{\"index\":{}}\n{\"v\":1", 2, "not complete"),
            ("{\"index\":{}}\n\n", 1, "no document"),
            ("{\"index\":{}}{\"v\":1}{\"index\":{}}{\"v\":2}", 1, "--data-binary"),
            ("{\"v\":1}\n{\"v\":2}\n", 1, "[v] is no action"),
            ("{\"update\":{\"_id\":\"1\"}}\n{}\n", 1, "either [doc] or [script]"),
            ("{\"update\":{}}\n{\"doc\":{}}\n", 1, "needs an id"),
            ("{\"update\":{\"_id\":1}}\n{\"doc\":{\"v\":1,\"v\":2}}\n", 1, "duplicate"),
            ("{\"index\":{}}\n{\"a\": 1,\n \"b\": 2}\n", 3, "one line"),
            ("{\"delete\":{\"dynamic_templates\":{\"a\":\"b\"}}}\n", 1, "[dynamic_templates]"),
            ("{\"index\":{\"_routing\":\"r\"}}\n{}\n", 1, "_routing"),
            ("{\"index\":{\"_id\":[1]}}\n{}\n", 1, "a string or a number"),
            ("{\"index\":{},\"delete\":{}}\n{}\n", 1, "exactly one action"),
            ("{\"index\":{}}\n{}\n{\"delete\":{}}\n", 3, "needs an id"),
        ] {
            let reason = read(body).unwrap_err().reason;
            assert!(reason.starts_with(&format!("line [{line}]")) && reason.contains(cause), "{body}: {reason}");
        }
        assert_eq!(read("\n \n").unwrap_err().kind, Kind::Validation);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn white_space_between_lines_changes_nothing(
            gaps in prop::collection::vec("[ \t\r\n]{0,3}\n\u{feff}?[ \t\r\n]{0,3}", LINES.len()),
            end in "[ \r\n]{0,2}",
        ) {
            let body: String = gaps.iter().zip(LINES).flat_map(|(gap, line)| [gap, line]).collect();
            prop_assert_eq!(read(body + &end), Ok(expected()));
        }

        #[test]
        fn a_body_that_is_cut_short_gives_a_prefix_of_its_operations_or_none(length in 0..LINES.join("\n").len()) {
            if let Ok(operations) = read(Bytes::from(LINES.join("\n")).slice(..length)) {
                prop_assert!(expected().starts_with(&operations));
            }
        }

        #[test]
        fn a_damaged_body_is_read_or_refused_as_the_senders_fault(at: prop::sample::Index, byte: u8) {
            let mut body = LINES.join("\n").into_bytes();
            *at.get_mut(&mut body) = byte;
            prop_assert!(read(body).err().is_none_or(|failure| failure.kind.class().0 == 400));
        }
    }
}
