//! `--check`: has the new cluster simulate each definition and each index, and lists what it would refuse.
//!
//! A cluster names only the first fault of a request. So what fails as a whole is tried again part by part.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use model::Section;
use serde_json::{Map, Value, json};

use super::definitions::Definition;
use super::index::Job;
use super::selection::Selection;
use super::{Ends, Summary, flat, held, items, members};
use crate::client::{Client, path, segment};

/// Matches no index, and so competes with no template.
const NOWHERE: &str = "ostraca-import-check";

/// These settings make sense only together, and fields may need them.
const ANALYSIS: [&str; 4] = ["index.analysis.", "index.similarity.", "index.max_ngram_diff", "index.max_shingle_diff"];

pub(super) fn run(ends: &Ends, selection: &Selection, definitions: &[Definition], summary: &mut Summary) {
    let verdict = |faults: Vec<String>| match faults.into_iter().unique().join("\n    ") {
        faults if faults.is_empty() => Ok("it would be copied".to_owned()),
        faults => bail!("it would be refused:\n    {faults}"),
    };
    for definition in definitions {
        let left = definition.present.as_ref().map(|_| Ok("it exists, and would be left as it is".to_owned()));
        summary.note(definition, left.unwrap_or_else(|| verdict(of_definition(&ends.to, definition, definitions))));
    }
    let plain = selection.indices.iter().map(|(name, original)| Job::new(ends, name, original));
    for job in plain.chain(selection.streams.iter().flat_map(|stream| stream.jobs(ends))) {
        summary.note(job.name, of_index(&job).and_then(verdict));
    }
    for stream in &selection.streams {
        let template = format!("index template {}", stream.description["template"].as_str().unwrap_or_default());
        let lacking = summary.failed.contains(&template).then(|| format!("it needs the {template}"));
        summary.note(stream, verdict(fault(stream.check()).into_iter().chain(lacking).collect()));
    }
}

fn fault<T>(outcome: Result<T>) -> Option<String> {
    outcome.err().map(|error| error.root_cause().to_string())
}

/// The fault of the whole, if it has one, and then those of its parts.
fn faults(whole: &Value, parts: impl Iterator<Item = Value>, try_out: impl Fn(&Value) -> Result<Value>) -> Vec<String> {
    let Some(first) = fault(try_out(whole)) else { return Vec::new() };
    [first].into_iter().chain(parts.filter_map(|part| fault(try_out(&part)))).collect()
}

fn of_definition(to: &Client, definition: &Definition, all: &[Definition]) -> Vec<String> {
    let body = &definition.body;
    match definition.section {
        Section::Pipeline => {
            let processors = items(&body["processors"]).chain(items(&body["on_failure"]));
            let request = |pipeline: &Value| json!({"pipeline": pipeline, "docs": [{"_source": {}}]});
            let simulate = |pipeline: &Value| to.json("POST", "/_ingest/pipeline/_simulate", &request(pipeline));
            faults(body, processors.map(|processor| json!({"processors": [processor]})), simulate)
        }
        Section::Policy => {
            let actions = members(&body["phases"]).flat_map(|(name, phase)| {
                // Some actions may only follow a rollover.
                let rollover = members(&phase["actions"]).filter(|(action, _)| *action == "rollover");
                let rollover: Vec<_> = rollover.map(|(action, options)| (action, options.clone())).collect();
                members(&phase["actions"]).map(move |(action, options)| {
                    let actions: Value = rollover.iter().cloned().chain([(action, options.clone())]).collect();
                    json!({"phases": {name: {"actions": actions}}})
                })
            });
            let endpoint = format!("{}?dry_run=true", definition.path());
            faults(body, actions, |policy| to.json("PUT", &endpoint, &json!({"policy": policy})))
        }
        Section::IndexTemplate => {
            let mut whole = body.clone();
            (whole["template"], whole["composed_of"]) = (composed(definition, all), json!([]));
            let endpoint = format!("/_index_template/_simulate/{}", segment(&definition.name));
            with_parts(to, to.json("POST", &endpoint, &whole), &whole["template"])
        }
        Section::ComponentTemplate | Section::LegacyTemplate => {
            // Another template may raise the limits.
            let mut settings = flat(&definition.layer()["settings"]);
            let limits = ["total_fields", "nested_fields", "depth"].map(|limit| format!("index.mapping.{limit}.limit"));
            settings.extend(limits.map(|limit| (limit, i32::MAX.into())));
            let mut layer: Value = members(definition.layer()).map(|(key, part)| (key, part.clone())).collect();
            layer["settings"] = settings.into();
            of_layer(to, &layer)
        }
        Section::ApiKey | Section::Repository => unreachable!("they are not copied"),
    }
}

/// A template's own layer over those of its components, which the new cluster may not have yet.
fn composed(template: &Definition, all: &[Definition]) -> Value {
    fn lay(under: &mut Value, over: &Value) {
        let replaces =
            |under: &Value| under["type"].is_string() && over["type"].is_string() && under["type"] != over["type"];
        match over {
            Value::Object(members) if under.is_object() && !replaces(under) => {
                members.iter().for_each(|(key, member)| lay(&mut under[key], member));
            }
            _ => *under = over.clone(),
        }
    }
    let component = |name: &Value| all.iter().find(|it| it.section == Section::ComponentTemplate && *name == it.name);
    let components = items(&template.body["composed_of"]).filter_map(component);
    let layers = components.map(|it| &it.present.as_ref().unwrap_or(&it.body)["template"]).chain([template.layer()]);
    let mut whole = json!({});
    for (key, part) in layers.flat_map(members) {
        lay(&mut whole[key], &if key == "settings" { flat(part).into() } else { part.clone() });
    }
    whole
}

fn of_index(job: &Job) -> Result<Vec<String>> {
    let (from, to) = (&job.ends.from, &job.ends.to);
    let count = |client: &Client| client.get(&path(job.name, "/_count")).map(|it| it["count"].clone());
    let wanted = count(from)?;
    if let Some(copy) = job.find_copy()? {
        let held = count(to)?;
        let may_go_on = held == 0 || held == wanted || job.is_unfinished(&copy)?;
        ensure!(may_go_on, "it exists with {held} documents, and the original has {wanted}");
        return Ok(Vec::new());
    }
    let mut layer = job.blueprint();
    let mut settings = flat(&layer["settings"]);
    settings.extend(held::of(job.original));
    (layer["settings"], layer["aliases"]) = (settings.into(), job.original["aliases"].clone());

    let met = to.simulate_index(job.name);
    Ok([fault(job.check_sources()), fault(met)].into_iter().flatten().chain(of_layer(to, &layer)).collect())
}

fn simulate(to: &Client, layer: &Value) -> Result<Value> {
    let is_kept = |(key, _): &(&String, _)| ["settings", "mappings", "aliases"].contains(&key.as_str());
    let layer: Value = members(layer).filter(is_kept).map(|(key, part)| (key, part.clone())).collect();
    let template = json!({"index_patterns": [NOWHERE], "priority": i32::MAX, "template": layer});
    to.json("POST", "/_index_template/_simulate", &template)
}

fn of_layer(to: &Client, layer: &Value) -> Vec<String> {
    with_parts(to, simulate(to, layer), layer)
}

/// The fault of a request that holds `layer`, if it has one, and then those of the layer's parts.
fn with_parts(to: &Client, outcome: Result<Value>, layer: &Value) -> Vec<String> {
    let Some(first) = fault(outcome) else { return Vec::new() };
    [first].into_iter().chain(of_parts(to, layer)).collect()
}

/// Tries each setting, each option of the mapping, and one field of each definition.
fn of_parts(to: &Client, layer: &Value) -> Vec<String> {
    let is_analysis = |(name, _): &(String, _)| ANALYSIS.iter().any(|prefix| name.starts_with(prefix));
    let (analysis, others): (Map<_, _>, Map<_, _>) = flat(&layer["settings"]).into_iter().partition(is_analysis);
    let settings = others.into_iter().map(|(name, value)| json!({"settings": {name: value}}));

    let mut fields = Vec::new();
    leaves("", &layer["mappings"], &mut fields);
    // An alias, or a field that is copied, fails without the other field.
    let stands_alone = |(_, field): &(String, &Value)| field.get("path").or(field.get("copy_to")).is_none();
    let fields = fields.into_iter().filter(stands_alone).unique_by(|(_, field)| field.to_string());
    let fields = fields.map(|(name, field)| json!({"properties": {name: field}}));
    let options = members(&layer["mappings"]).filter(|(key, _)| *key != "properties").map(|(key, it)| json!({key: it}));
    let mappings = [json!({})].into_iter().chain(options).chain(fields);
    let parts = settings.chain(mappings.map(|mappings| json!({"settings": analysis, "mappings": mappings})));
    parts.filter_map(|part| fault(simulate(to, &part))).collect()
}

fn leaves<'a>(prefix: &str, object: &'a Value, fields: &mut Vec<(String, &'a Value)>) {
    for (name, field) in members(&object["properties"]) {
        match field.get("properties") {
            Some(_) => leaves(&format!("{prefix}{name}."), field, fields),
            None => fields.push((format!("{prefix}{name}"), field)),
        }
    }
}
