//! Runs a script on a document. The values that it leaves alone keep their bytes.

use bytes::Bytes;
use mapping::Members;
use model::{Failure, Kind};
use script::Script;
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// A document as a script sees it in `ctx`.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub index: String,
    pub id: Option<String>,
    pub routing: Option<String>,
    /// `None` if the document does not exist yet.
    pub version: Option<u64>,
    pub now_ms: u64,
}

/// What a script asks for in `ctx.op`.
#[derive(Debug, PartialEq)]
pub enum Edited {
    Write(Bytes),
    Delete,
    Noop,
}

impl Edit {
    /// For a script that may change the source alone.
    pub fn in_place(&self, script: &Script, source: &[u8]) -> Result<Edited, Failure> {
        let (edited, after) = self.run(script, source)?;
        if after != *self {
            return Err(refused("this script may not change [_index], [_id], [_routing] or [_version]"));
        }
        Ok(edited)
    }

    /// Also returns where the script would have the document go.
    pub fn run(&self, script: &Script, source: &[u8]) -> Result<(Edited, Self), Failure> {
        let unreadable = |error| refused(format_args!("a script cannot read this document: {error}"));
        model::json_tree::check(source)?;
        let before: Value = serde_json::from_slice(source).map_err(unreadable)?;
        let Self { index, id, routing, version, now_ms } = self;
        let op = if version.is_some() { "index" } else { "create" };
        let mut ctx =
            json!({"op": op, "_index": index, "_id": id, "_routing": routing, "_version": version, "_now": now_ms});
        ctx["_source"] = before.clone();
        script.edit(&mut ctx)?;

        let edited = match ctx["op"].as_str() {
            Some("noop" | "none") => Edited::Noop,
            Some("delete") if version.is_some() => Edited::Delete,
            Some(asked) if asked == op && ctx["_source"].is_object() => {
                let mut out = Vec::with_capacity(source.len());
                respell(source, &before, &ctx["_source"], &mut out).map_err(unreadable)?;
                Edited::Write(out.into())
            }
            Some(asked) if asked == op => return Err(refused("[ctx._source] must stay a map")),
            _ => return Err(refused(format_args!("[ctx.op] cannot be {} here", ctx["op"]))),
        };
        let text = |key: &str| mapping::scalar_text(&ctx[key]).map(String::from);
        let index = text("_index").ok_or_else(|| refused("[ctx._index] must be a name"))?;
        let not_whole = || refused("[ctx._version] must be a whole number");
        let version = Some(&ctx["_version"]).filter(|it| !it.is_null()).map(|it| it.as_u64().ok_or_else(not_whole));
        Ok((edited, Self { index, id: text("_id"), routing: text("_routing"), version: version.transpose()?, ..*self }))
    }
}

fn refused(reason: impl ToString) -> Failure {
    Kind::IllegalArgument.because(reason)
}

/// Appends `after`, with each part that is as it was `before` copied from the text that it was read from.
fn respell(text: &[u8], before: &Value, after: &Value, out: &mut Vec<u8>) -> serde_json::Result<()> {
    let part = |old: Option<(&RawValue, &Value)>, new, out: &mut Vec<u8>| match old {
        Some((text, old)) => respell(text.get().as_bytes(), old, new, out),
        None => serde_json::to_writer(out, new),
    };
    match (before, after) {
        _ if before == after => out.extend_from_slice(text),
        (Value::Object(before), Value::Object(after)) => {
            let Members(members) = serde_json::from_slice(text)?;
            let old = members.iter().zip(before).map(|(&(_, text), (key, value))| (key, (text, value)));
            let old: foldhash::HashMap<_, _> = old.collect();
            out.push(b'{');
            for (n, (key, value)) in after.iter().enumerate() {
                out.extend((n > 0).then_some(b','));
                serde_json::to_writer(&mut *out, key)?;
                out.push(b':');
                part(old.get(key).copied(), value, out)?;
            }
            out.push(b'}');
        }
        (Value::Array(before), Value::Array(after)) => {
            let mut old = serde_json::from_slice::<Vec<&RawValue>>(text)?.into_iter().zip(before);
            out.push(b'[');
            for (n, value) in after.iter().enumerate() {
                out.extend((n > 0).then_some(b','));
                part(old.next(), value, out)?;
            }
            out.push(b']');
        }
        _ => serde_json::to_writer(out, after)?,
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use script::Purpose;

    use super::*;

    fn edit(script: &str, source: &str) -> Result<Edited, Failure> {
        let edit = Edit { index: "pots".into(), id: Some("1".into()), routing: None, version: Some(1), now_ms: 0 };
        edit.in_place(&Script::parse(&script.into(), Purpose::Edit).unwrap(), source.as_bytes())
    }

    #[test]
    fn what_a_script_leaves_alone_keeps_its_bytes() {
        let source = r#"{"n":1,"gone":0,"o":{"big":36893488147419103233,"list":[1.50]},"s":"\u00e9"}"#;
        let edited = r#"{"n":2,"o":{"big":36893488147419103233,"list":[1.50,"1"]},"s":"\u00e9"}"#;
        let script = "ctx._source.n++; ctx._source.remove('gone'); ctx._source.o.list.add(ctx._id)";
        assert_eq!(edit(script, source), Ok(Edited::Write(edited.into())));
    }

    #[test]
    fn a_script_cannot_move_a_document_or_ask_for_what_does_not_exist() {
        for (script, named) in [("ctx._id = '2'", "[_id]"), ("ctx.op = 'drop'", "drop"), ("ctx._source = 1", "map")] {
            assert!(edit(script, "{}").unwrap_err().reason.contains(named), "{script}");
        }
    }
}
