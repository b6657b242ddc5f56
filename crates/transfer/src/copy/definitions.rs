//! Pipelines, lifecycle policies and templates.
//!
//! Those that the old cluster or its add-ons manage are left out, unless something that is copied names them. None
//! replaces one that the new cluster has.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Result, anyhow};
use model::Section;
use serde_json::{Value, json};

use super::selection::Selection;
use super::{Ends, Summary, flat, held, items, members};
use crate::client::{Client, segment};

struct Kind {
    section: Section,
    noun: &'static str,
    api: &'static str,
}

/// A later one may need an earlier.
const KINDS: [Kind; 5] = [
    Kind { section: Section::Pipeline, noun: "pipeline", api: "/_ingest/pipeline" },
    Kind { section: Section::Policy, noun: "policy", api: "/_ilm/policy" },
    Kind { section: Section::ComponentTemplate, noun: "component template", api: "/_component_template" },
    Kind { section: Section::IndexTemplate, noun: "index template", api: "/_index_template" },
    Kind { section: Section::LegacyTemplate, noun: "legacy template", api: "/_template" },
];

/// Elasticsearch's own, of which release 7 does not say so.
const UNMARKED: [&str; 6] = [
    "xpack_monitoring_*",
    "ilm-history*",
    "slm-history*",
    "watch-history*",
    "ml-size-based-ilm-policy",
    "logstash-index-template",
];

/// What a cluster shows of a definition, and does not take.
const STAMPS: [&str; 4] = ["created_date", "created_date_millis", "modified_date", "modified_date_millis"];

type Name = (Section, String);

pub(super) struct Definition {
    pub(super) section: Section,
    pub(super) name: String,
    /// That of a policy is what stands under `policy`.
    pub(super) body: Value,
    /// The one of this name on the new cluster.
    pub(super) present: Option<Value>,
}

/// What is to be copied, in an order that works.
pub(super) fn read(
    Ends { from, to, .. }: &Ends,
    selection: &Selection,
    summary: &mut Summary,
) -> Result<Vec<Definition>> {
    let mut all = Vec::new();
    for Kind { section, noun, api } in KINDS {
        let listed = match list(from, section, api) {
            Ok(listed) if listed.is_empty() => continue,
            Ok(listed) => listed,
            Err(error) => {
                summary.note(format_args!("each {noun}"), Err(error));
                continue;
            }
        };
        let present = list(to, section, api)?;
        all.extend(listed.into_iter().map(|(name, body)| {
            let present = present.iter().find(|(other, _)| *other == name).map(|(_, body)| body.clone());
            Definition { section, name, body: portable(body), present }
        }));
    }
    // A user who may not list them goes without this warning.
    for policy in items(&from.look_up("/_plugins/_ism/policies?size=1000").unwrap_or_default()["policies"]) {
        let refusal = anyhow!("Ostraca has no Index State Management: write it as a lifecycle policy");
        summary.note(format_args!("ISM policy {}", policy["_id"].as_str().unwrap_or_default()), Err(refusal));
    }
    let wanted = wanted(&all, selection);
    all.retain(|definition| wanted.contains(&definition.key()));
    Ok(all)
}

fn list(client: &Client, section: Section, api: &str) -> Result<Vec<(String, Value)>> {
    let reply = client.look_up(api)?;
    let entries = |key: &str| {
        let entry = |entry: &Value| Some((entry["name"].as_str()?.to_owned(), entry[key].clone()));
        items(&reply[format!("{key}s")]).filter_map(entry).collect()
    };
    Ok(match section {
        Section::ComponentTemplate => entries("component_template"),
        Section::IndexTemplate => entries("index_template"),
        Section::Policy => members(&reply).map(|(name, entry)| (name.clone(), entry["policy"].clone())).collect(),
        Section::Pipeline | Section::LegacyTemplate => {
            members(&reply).map(|(name, it)| (name.clone(), it.clone())).collect()
        }
        Section::ApiKey | Section::Repository => unreachable!("they are not copied"),
    })
}

/// Without what only the old cluster's release says, and means nothing.
fn portable(mut body: Value) -> Value {
    if let Some(members) = body.as_object_mut() {
        members.retain(|key, _| !STAMPS.contains(&key.as_str()));
    }
    if let Some(Value::Object(stream)) = body.get_mut("data_stream") {
        let defaults = json!({"timestamp_field": {"name": "@timestamp"}, "failure_store": false});
        stream.retain(|key, value| defaults.get(key) != Some(&*value));
    }
    body
}

/// The user's own definitions, and all that they or the selected indices lead to.
fn wanted(all: &[Definition], selection: &Selection) -> BTreeSet<Name> {
    let backing = selection.streams.iter().flat_map(|stream| &stream.indices).map(|(_, index)| index);
    let mut pending: Vec<_> = all.iter().filter(|it| !it.is_managed()).map(Definition::key).collect();
    pending.extend(selection.indices.values().chain(backing).flat_map(|index| named_by(&index["settings"])));
    let templates = selection.streams.iter().filter_map(|stream| stream.description["template"].as_str());
    pending.extend(templates.map(|name| (Section::IndexTemplate, name.to_owned())));

    let mut wanted = BTreeSet::new();
    while let Some(key) = pending.pop() {
        let definition = all.iter().find(|definition| (definition.section, &definition.name) == (key.0, &key.1));
        if wanted.insert(key) {
            pending.extend(definition.filter(|it| it.present.is_none()).into_iter().flat_map(Definition::needs));
        }
    }
    wanted
}

fn named_by(settings: &Value) -> impl Iterator<Item = Name> + use<> {
    let mut settings = flat(settings);
    let sections = [Section::Pipeline, Section::Pipeline, Section::Policy].into_iter().zip(held::ACTIVE);
    sections.filter_map(move |(section, setting)| Some((section, settings.remove(setting)?.as_str()?.to_owned())))
}

/// The pipelines that processors call, however deep in handlers and loops.
fn called_by(json: &Value) -> Vec<Name> {
    let call = json["pipeline"]["name"].as_str().map(|name| (Section::Pipeline, name.to_owned()));
    items(json).chain(members(json).map(|(_, value)| value)).flat_map(called_by).chain(call).collect()
}

impl Definition {
    fn key(&self) -> Name {
        (self.section, self.name.clone())
    }

    fn is_managed(&self) -> bool {
        let is_dotted = |pattern: &Value| pattern.as_str().is_some_and(|pattern| pattern.starts_with('.'));
        self.body["_meta"]["managed"] == true
            || self.name.starts_with('.')
            || self.body["index_patterns"].as_array().is_some_and(|patterns| patterns.iter().all(is_dotted))
            || UNMARKED.iter().any(|pattern| model::wildcard::matches(pattern, &self.name))
    }

    /// The settings, mappings and aliases of a template.
    pub(super) fn layer(&self) -> &Value {
        if self.section == Section::LegacyTemplate { &self.body } else { &self.body["template"] }
    }

    fn needs(&self) -> Vec<Name> {
        if self.section == Section::Pipeline {
            return called_by(&self.body);
        }
        let components = items(&self.body["composed_of"]).filter_map(Value::as_str);
        let components = components.map(|name| (Section::ComponentTemplate, name.to_owned()));
        components.chain(named_by(&self.layer()["settings"])).collect()
    }

    fn kind(&self) -> Kind {
        KINDS.into_iter().find(|kind| kind.section == self.section).expect("every section is listed")
    }

    pub(super) fn path(&self) -> String {
        format!("{}/{}", self.kind().api, segment(&self.name))
    }

    pub(super) fn copy(&self, to: &Client) -> Result<String> {
        if self.present.is_some() {
            return Ok("it exists, and is left as it is".to_owned());
        }
        let body = if self.section == Section::Policy { &json!({"policy": self.body}) } else { &self.body };
        to.json("PUT", &self.path(), body).map(|_| "copied".to_owned())
    }
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind().noun, self.name)
    }
}
