//! The templates that shippers expect a cluster to have. They are not stored, so an upgrade can change them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use model::Section;
use serde_json::{Value, json};

use super::Entry;

type Sections = BTreeMap<Section, BTreeMap<String, Entry>>;

/// Each kind of stream, and the names that it takes.
const KINDS: [(&str, &str); 3] = [("logs", "logs-*-*"), ("metrics", "metrics-*-*"), ("traces", "traces-*.otel-*")];

/// Each kind has a policy of its name.
pub(crate) const POLICIES: [&str; 3] = [KINDS[0].0, KINDS[1].0, KINDS[2].0];

pub(super) fn all() -> Sections {
    static ALL: LazyLock<Sections> = LazyLock::new(|| {
        let mut sections = Sections::new();
        let mut add = |section, name: String, mut template: Value| {
            template["_meta"] = json!({"managed": true, "description": "built into Ostraca"});
            let template = serde_json::from_str(&template.to_string()).expect("the built-in templates are valid");
            let entry = Entry { name: name.clone(), template, is_built_in: true };
            sections.entry(section).or_default().insert(name, entry);
        };
        add(Section::ComponentTemplate, "ecs@mappings".to_owned(), json!({"template": {"mappings": common_fields()}}));
        for (kind, pattern) in KINDS {
            add(
                Section::ComponentTemplate,
                format!("{kind}@mappings"),
                json!({"template": {"mappings": mappings(kind)}}),
            );
            add(
                Section::ComponentTemplate,
                format!("{kind}@settings"),
                json!({"template": {"settings": settings(kind)}}),
            );
            add(Section::IndexTemplate, kind.to_owned(), composable(kind, pattern));
        }
        sections
    });
    ALL.clone()
}

fn composable(kind: &str, pattern: &str) -> Value {
    let [mappings, settings, custom] = ["mappings", "settings", "custom"].map(|part| format!("{kind}@{part}"));
    json!({
        "index_patterns": [pattern],
        "priority": 100,
        "data_stream": {},
        "allow_auto_create": true,
        "composed_of": [mappings, settings, custom, "ecs@mappings"],
        "ignore_missing_component_templates": [custom],
    })
}

/// A shipper drops a document that is refused, so an odd value is left out instead, and there is room for many fields.
fn settings(kind: &str) -> Value {
    json!({
        "index.lifecycle.name": kind,
        "index.lifecycle.prefer_ilm": "false",
        "index.mapping.ignore_malformed": "true",
        "index.mapping.total_fields.limit": "10000",
    })
}

fn mappings(kind: &str) -> Value {
    json!({
        "date_detection": false,
        "properties": {
            "@timestamp": {"type": "date", "ignore_malformed": false},
            "data_stream.type": {"type": "constant_keyword", "value": kind},
            "data_stream.dataset": {"type": "constant_keyword"},
            "data_stream.namespace": {"type": "constant_keyword"},
        },
    })
}

/// Types the fields of the Elastic Common Schema by their names. Any other string is a keyword.
fn common_fields() -> Value {
    fn strings(name: &str, paths: &[&str], mapping: Value) -> Value {
        json!({name: {"path_match": paths, "match_mapping_type": "string", "mapping": mapping}})
    }
    fn numbers(name: &str, paths: &[&str], mapping: Value) -> Value {
        json!({name: {"path_match": paths, "match_mapping_type": ["long", "double"], "mapping": mapping}})
    }
    let title = json!({"type": "keyword", "ignore_above": 1024, "fields": {"text": {"type": "match_only_text"}}});
    let keyword = json!({"type": "keyword", "ignore_above": 1024});
    let dates =
        ["*.timestamp", "*_timestamp", "*.created", "*.ingested", "*.start", "*.end", "*.not_after", "*.not_before"];
    let titles = ["*.name", "*.title", "*.executable", "*.path", "*.full", "*.command_line", "*.stack_trace"];
    json!({"dynamic_templates": [
        strings("messages", &["message", "*.message"], json!({"type": "match_only_text"})),
        strings("originals", &["event.original"], json!({"type": "keyword", "index": false, "doc_values": false})),
        strings("addresses", &["ip", "*.ip", "*_ip"], json!({"type": "ip"})),
        strings("dates", &dates, json!({"type": "date"})),
        strings("titles", &titles, title),
        numbers("shares", &["*.pct", "*.usage", "*.score.*", "*_score*"], json!({"type": "float"})),
        {"locations": {"path_match": "*.geo.location", "mapping": {"type": "geo_point"}}},
        strings("keywords", &["*"], keyword),
    ]})
}
