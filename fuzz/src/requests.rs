//! The parts of requests that need no index.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use coordinator::{PitId, ScrollId};
use mapping::{Analyzed, DateFormat, Limits, Mapping, Round, time_zone};
use model::settings::IndexSettings;
use model::{ContextId, NodeId};
use script::{Purpose, Script};
use serde_json::{Value, json};

use crate::{NOW_MS, is_accepted, owned};

pub(crate) const DOCUMENTS: &str = include_str!("../seeds/documents.txt");

pub(crate) fn mappings() -> Value {
    serde_json::from_str(include_str!("../seeds/mapping.json")).unwrap()
}

pub fn bulk(body: &[u8]) -> bool {
    is_accepted(coordinator::bulk::parse(&body.to_vec().into(), Default::default()))
}

pub(crate) fn bulks() -> Vec<Vec<u8>> {
    owned([
        "{\"index\":{\"_index\":\"a\",\"_id\":1,\"version\":2,\"version_type\":\"external\"}}\n{\"n\":1}\n",
        "\u{feff}{\"create\":{\"_index\":\"a\",\"routing\":\"\\u00e9\",\"pipeline\":\"p\"}}\r\n{}\r\n\r\n",
        "{\"delete\":{\"_index\":\"a\",\"_id\":\"b\",\"if_seq_no\":1,\"if_primary_term\":1}}\n",
        "{\"update\":{\"_index\":\"a\",\"_id\":\"b\",\"retry_on_conflict\":2}}\n{\"doc\":{},\"_source\":[\"a*\"]}\n",
        "{\"update\":{\"_index\":\"a\",\"_id\":\"b\"}}\n{\"script\":\"ctx._source.n++\",\"upsert\":{\"n\":1}}\n",
    ])
}

/// With the fields that it adds.
pub fn document(source: &[u8]) -> bool {
    static LIMITS: LazyLock<Limits> = LazyLock::new(|| Limits::from(&IndexSettings::default()));
    static MAPPING: LazyLock<Mapping> = LazyLock::new(|| Mapping::default().merge(&mappings(), *LIMITS).unwrap());
    is_accepted(MAPPING.grow(source, *LIMITS).and_then(|grown| grown.analyze(source, None, &mut Analyzed::default())))
}

pub(crate) fn documents() -> Vec<Vec<u8>> {
    owned(DOCUMENTS.lines())
}

/// A format, a time zone and a date, one to a line.
pub fn date_math(lines: &[u8]) -> bool {
    let lines = String::from_utf8_lossy(lines);
    let [format, zone, date] = lines.splitn(3, '\n').collect::<Vec<_>>()[..] else { return false };
    is_accepted(coordinator::resolve_name(&format!("<a-{{{date}{{{format}|{zone}}}}}>")));
    is_accepted(DateFormat::parse(format).and_then(|format| {
        let zone = time_zone(zone)?;
        format.evaluate_nanos(date, NOW_MS, &zone, Round::Down)?;
        format.evaluate(date, NOW_MS, &zone, Round::Up).map(|ms| format.print(ms, &zone))
    }))
}

pub(crate) fn dates() -> Vec<Vec<u8>> {
    owned([
        "yyyy.MM.dd\nUTC\nnow-1M+2d/w",
        "strict_date_optional_time||epoch_millis\nEurope/Oslo\n2024-03-31T02:30:00.5||+1h/d",
        "E, d MMM uuuu[ hh:mm:ss.SSS a] XXX\n+05:30\nFri, 1 Mar 2024 01:02:03.004 PM +01:00",
        "epoch_second\nAmerica/Sao_Paulo\n-1.5||/y",
        "week_date\nUTC\n2020-W53-7||-90s",
    ])
}

/// An id before its checksum is added, which chance would never get right.
pub fn context_id(bytes: &[u8]) -> bool {
    let id = URL_SAFE_NO_PAD.encode([bytes, &crc32fast::hash(bytes).to_le_bytes()].concat());
    is_accepted(String::from_utf8_lossy(bytes).parse::<ScrollId>());
    is_accepted(id.parse::<ScrollId>()) | is_accepted(id.parse::<PitId>())
}

pub(crate) fn context_ids() -> Vec<Vec<u8>> {
    let (context, node, place) = (ContextId(u128::MAX), NodeId(7), 0u8);
    vec![postcard::to_stdvec(&(1u8, context, node, place)).unwrap(), postcard::to_stdvec(&(2u8, context)).unwrap()]
}

pub fn script(source: &[u8]) -> bool {
    let script = json!({"source": String::from_utf8_lossy(source), "params": {"n": 2, "s": "é a"}});
    let mut ctx = json!({"n": i64::MAX, "f": 0.5, "a": [1, "b"], "m": {"k": null}});
    is_accepted(Script::parse(&script, Purpose::Edit).and_then(|script| script.edit(&mut ctx)))
}

pub(crate) fn scripts() -> Vec<Vec<u8>> {
    owned([
        "if (ctx.m?.k == null && !ctx.a.contains('c')) { ctx.a.add(params.s) } else { ctx.remove('a'); }",
        "def x = ctx.f * -3 % params.n; ctx['n'] -= 1L; ctx.m.k = x >= 1e3 ? [1, 2] : ['a': ctx.a[0]]; // done",
        "ctx.s = params.s.substring(1).trim().toUpperCase() + \"\\\\\" + (ctx.z ?: 7 / 2); return;",
    ])
}
