//! A document with its id and routing, as a search returns it, a file holds it and a bulk takes it.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub(crate) struct Hit<'a> {
    #[serde(rename = "_index", default, borrow, deserialize_with = "key")]
    pub(crate) index: Option<Cow<'a, str>>,
    #[serde(rename = "_id", default, borrow, deserialize_with = "key")]
    pub(crate) id: Option<Cow<'a, str>>,
    #[serde(rename = "_routing", default, borrow, deserialize_with = "key")]
    pub(crate) routing: Option<Cow<'a, str>>,
    #[serde(rename = "_source", borrow)]
    pub(crate) source: Option<&'a RawValue>,
}

/// A number stands for its digits, as they are written.
fn key<'de: 'a, 'a, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Cow<'a, str>>, D::Error> {
    let Some(raw) = Option::<&RawValue>::deserialize(deserializer)?.map(RawValue::get) else { return Ok(None) };
    let text = match raw.as_bytes()[0] {
        b'-' | b'0'..=b'9' => Ok(Cow::Borrowed(raw)),
        _ => serde_json::from_str(raw).map(Cow::Borrowed).or_else(|_| serde_json::from_str(raw).map(Cow::Owned)),
    };
    text.map(Some).map_err(|_| serde::de::Error::custom("_index, _id and _routing must be strings"))
}

impl Hit<'_> {
    /// Appends the line of an export. It names the index only if that is not `expected`.
    pub(crate) fn write_line(&self, expected: &str, out: &mut Vec<u8>) {
        let index = self.index.as_deref().filter(|&index| index != expected);
        out.push(b'{');
        for (name, value) in [("_index", index), ("_id", self.id.as_deref()), ("_routing", self.routing.as_deref())] {
            if let Some(value) = value {
                write_member(name, value, out);
                out.push(b',');
            }
        }
        out.extend(br#""_source":"#);
        self.write_source(out);
        out.extend(b"}\n");
    }

    /// Appends the two lines of a bulk.
    pub(crate) fn write_action(&self, out: &mut Vec<u8>) {
        out.extend(br#"{"index":{"#);
        write_member("_id", self.id.as_deref().unwrap_or_default(), out);
        if let Some(routing) = &self.routing {
            out.push(b',');
            write_member("routing", routing, out);
        }
        out.extend(b"}}\n");
        self.write_source(out);
        out.push(b'\n');
    }

    /// In JSON a line break can only be white space between tokens.
    fn write_source(&self, out: &mut Vec<u8>) {
        let source = self.source.map_or("{}", RawValue::get).bytes();
        out.extend(source.map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }));
    }
}

fn write_member(name: &str, value: &str, out: &mut Vec<u8>) {
    out.extend([b"\"", name.as_bytes(), b"\":"].into_iter().flatten());
    serde_json::to_writer(out, value).expect("a string is valid JSON");
}
