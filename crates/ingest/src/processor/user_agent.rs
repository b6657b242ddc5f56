//! `user_agent`, by the rules of the ua-parser project. They are compiled when the first document needs them.

use std::sync::LazyLock;

use foldhash::HashMap;
use parking_lot::RwLock;
use serde_json::{Map, Value, json};
use ua_parser::{Extractor, Regexes};

use super::Edit;
use crate::Result;
use crate::options::Options;

const PROPERTIES: [&str; 5] = ["original", "name", "version", "os", "device"];
/// Real ones are shorter, and what follows tells nothing.
const MAX_READ_BYTES: usize = 1024;
const MAX_REMEMBERED: usize = 2048;

static RULES: LazyLock<Extractor<'static>> = LazyLock::new(|| {
    let rules: Regexes = serde_saphyr::from_str(include_str!("../../data/uap-core/regexes.yaml")).expect("it is YAML");
    rules.try_into().expect("the rules are valid")
});

/// Most requests come from a few agents.
static REMEMBERED: LazyLock<RwLock<HashMap<String, Map<String, Value>>>> = LazyLock::new(RwLock::default);

pub(super) fn user_agent(options: &mut Options) -> Result<Edit> {
    let fields = options.fields(Some("user_agent"))?;
    let wanted = options.texts("properties")?.unwrap_or_else(|| PROPERTIES.map(String::from).into());
    let wanted: Vec<_> = wanted.iter().map(|property| property.to_lowercase()).collect();
    if !wanted.iter().all(|property| PROPERTIES.contains(&property.as_str())) {
        return Err(options.invalid("properties", format_args!("must be among [{}]", PROPERTIES.join(", "))));
    }
    for (name, default) in [("ecs", true), ("extract_device_type", false)] {
        if options.flag(name, default)? != default {
            return Err(options.invalid(name, format_args!("must be {default}: Ostraca implements no other")));
        }
    }
    Ok(fields.map(move |input| {
        let agent = input.text()?;
        let mut described = recall(&agent[..agent.floor_char_boundary(MAX_READ_BYTES)]);
        described.insert("original".to_owned(), agent.into());
        if wanted != PROPERTIES {
            described.retain(|property, _| wanted.contains(property));
        }
        Ok(described.into())
    }))
}

fn recall(agent: &str) -> Map<String, Value> {
    if let Some(known) = REMEMBERED.read().get(agent) {
        return known.clone();
    }
    let described = describe(agent);
    let mut remembered = REMEMBERED.write();
    if remembered.len() == MAX_REMEMBERED {
        remembered.clear();
    }
    remembered.insert(agent.to_owned(), described.clone());
    described
}

fn describe(agent: &str) -> Map<String, Value> {
    let (browser, os, device) = RULES.extract(agent);
    let os = os.map(|os| match version([&os.major, &os.minor, &os.patch, &os.patch_minor].map(Option::as_deref)) {
        Some(version) => json!({"name": os.os, "version": version, "full": format!("{} {version}", os.os)}),
        None => json!({"name": os.os}),
    });
    let properties = [
        ("name", Some(browser.as_ref().map_or("Other", |browser| &browser.family).into())),
        (
            "version",
            browser.as_ref().and_then(|it| version([it.major, it.minor, it.patch, it.patch_minor])).map(Value::from),
        ),
        ("os", os),
        ("device", Some(json!({"name": device.as_ref().map_or("Other", |device| &device.device)}))),
    ];
    properties.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

fn version(parts: [Option<&str>; 4]) -> Option<String> {
    let known: Vec<_> = parts.into_iter().map_while(|part| part.filter(|part| !part.is_empty())).collect();
    (!known.is_empty()).then(|| known.join("."))
}
