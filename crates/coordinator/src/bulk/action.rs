//! One action line of a bulk, read without copying its text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Action, VersionType, Versioning};

pub(super) const SEVERAL_LINES: &str =
    "the JSON does not end on this line; each action and each document must be on one line, not pretty-printed";
const ARRAY: &str = "the body is a JSON array, but a bulk is newline-delimited JSON: an action such as \
                     {\"index\":{}} on one line, and its document on the next";
const NO_OBJECT: &str = "expected an action such as {\"index\":{}}, but the line is not a JSON object; \
                         each action and each document must be on one line, not pretty-printed";
const RUNS_ON: &str = "text follows the action on its line; each action and each document needs a line of its own \
                       (curl keeps newlines only with --data-binary)";

pub(super) struct ActionLine<'a> {
    pub(super) action: Action,
    pub(super) index: Option<Cow<'a, str>>,
    pub(super) id: Option<Cow<'a, str>>,
    pub(super) routing: Option<Cow<'a, str>>,
    pub(super) versioning: Versioning,
    pub(super) require_alias: Option<bool>,
    pub(super) require_data_stream: Option<bool>,
    pub(super) pipeline: Option<Cow<'a, str>>,
    pub(super) dynamic_templates: Option<BTreeMap<String, String>>,
    pub(super) retry_on_conflict: u64,
    /// What an update returns of its document.
    pub(super) source: Option<Box<Value>>,
}

impl<'a> ActionLine<'a> {
    /// Reads a line, or says what is wrong with it.
    pub(super) fn parse(line: &'a [u8]) -> Result<Self, String> {
        if !line.starts_with(b"{") {
            return Err(if line.starts_with(b"[") { ARRAY } else { NO_OBJECT }.to_owned());
        }
        let line = str::from_utf8(line).map_err(|_| "the line is not UTF-8")?;
        let mut json = serde_json::Deserializer::from_str(line);
        let action = json.deserialize_map(LineVisitor).map_err(explain)?;
        json.end().map_err(|_| RUNS_ON)?;
        Ok(action)
    }
}

fn explain(error: serde_json::Error) -> String {
    if error.is_eof() {
        return SEVERAL_LINES.to_owned();
    }
    // The parser saw just this line, so the line number that it gives would mislead.
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
    format!("malformed action at column {}: {message}", error.column())
}

struct LineVisitor;

impl<'de> Visitor<'de> for LineVisitor {
    type Value = ActionLine<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object that holds an action")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let not_one = || de::Error::custom("a line must hold exactly one action");
        let Name(name) = map.next_key()?.ok_or_else(not_one)?;
        let action = match &*name {
            "index" => Action::Index,
            "create" => Action::Create,
            "delete" => Action::Delete,
            "update" => Action::Update,
            other => {
                return Err(de::Error::custom(format_args!(
                    "[{other}] is no action; a line such as {{\"index\":{{}}}} must come before each document, and \
                     the actions are index, create, update and delete"
                )));
            }
        };
        let metadata: Metadata = map.next_value()?;
        if map.next_key::<IgnoredAny>()?.is_some() {
            return Err(not_one());
        }
        metadata.into_line(action).map_err(de::Error::custom)
    }
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

/// A string, or a number as it was written.
struct Scalar<'a>(Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Scalar<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        match raw.as_bytes() {
            [b'"', text @ .., b'"'] if !text.contains(&b'\\') => Ok(Self(raw[1..raw.len() - 1].into())),
            [b'"', ..] => serde_json::from_str::<String>(raw).map(|text| Self(text.into())).map_err(de::Error::custom),
            [b'-' | b'0'..=b'9', ..] => Ok(Self(raw.into())),
            _ => Err(de::Error::custom("expected a string or a number")),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "'de: 'a"), expecting = "an object such as {\"_id\":\"1\"}")]
struct Metadata<'a> {
    _index: Option<Scalar<'a>>,
    _id: Option<Scalar<'a>>,
    /// Shippers that were made for old releases of Elasticsearch still send it. It means nothing.
    _type: Option<IgnoredAny>,
    routing: Option<Scalar<'a>>,
    /// It can turn `index` into `create`.
    op_type: Option<Action>,
    version: Option<Scalar<'a>>,
    version_type: Option<VersionType>,
    if_seq_no: Option<Scalar<'a>>,
    if_primary_term: Option<Scalar<'a>>,
    pipeline: Option<Scalar<'a>>,
    require_alias: Option<bool>,
    require_data_stream: Option<bool>,
    dynamic_templates: Option<BTreeMap<String, String>>,
    /// These two concern only updates.
    retry_on_conflict: Option<Scalar<'a>>,
    _source: Option<Box<Value>>,
}

impl<'a> Metadata<'a> {
    fn into_line(self, action: Action) -> Result<ActionLine<'a>, String> {
        let dynamic_templates = self.dynamic_templates.filter(|templates| !templates.is_empty());
        if dynamic_templates.is_some() && matches!(action, Action::Update | Action::Delete) {
            return Err("only index and create take [dynamic_templates]".to_owned());
        }
        let action = match (action, self.op_type) {
            (Action::Index, Some(Action::Create)) => Action::Create,
            (_, Some(other)) if other != action => return Err("[op_type] contradicts the action".to_owned()),
            _ => action,
        };
        let number = |name: &str, value: Option<Scalar>| {
            let parsed = value.map(|Scalar(text)| text.parse()).transpose();
            parsed.map_err(|_| format!("[{name}] must be a whole number of zero or more"))
        };
        let versioning = Versioning {
            version: number("version", self.version)?,
            version_type: self.version_type,
            if_seq_no: number("if_seq_no", self.if_seq_no)?,
            if_primary_term: number("if_primary_term", self.if_primary_term)?,
        };
        let [index, id, routing, pipeline] =
            [self._index, self._id, self.routing, self.pipeline].map(|value| value.map(|Scalar(text)| text));
        let retry_on_conflict = number("retry_on_conflict", self.retry_on_conflict)?.unwrap_or(0);
        let Metadata { require_alias, require_data_stream, _source: source, .. } = self;
        Ok(ActionLine {
            action,
            index,
            id,
            routing,
            versioning,
            require_alias,
            require_data_stream,
            pipeline,
            dynamic_templates,
            retry_on_conflict,
            source,
        })
    }
}
