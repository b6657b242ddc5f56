//! What a cluster or one index holds, as it is declared and as it is found, and the changes from one to the other.
//!
//! The API gives back a template or a mapping in its own words, with defaults filled in or left out, so the two cannot
//! be compared. Instead a fingerprint of both is kept after each write, and a part is written again when that differs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use kubernetes::{Declarations, Object, SearchIndexSpec};
use model::settings::{IndexSettings, Values, flatten};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Each may refer to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Kind {
    Policy,
    Pipeline,
    ComponentTemplate,
    IndexTemplate,
    Mapping,
    Alias,
}

/// What one request writes, by kind and name. A mapping has no name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Part(pub(super) Kind, pub(super) String);

impl Part {
    pub(super) const MAPPING: Self = Self(Kind::Mapping, String::new());

    /// Whether the API would take its name for several, or for none.
    pub(super) fn is_pattern(&self) -> bool {
        self.0 != Kind::Mapping && (self.1.contains(['*', ',']) || ["", "_all"].contains(&&*self.1))
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.0 {
            Kind::Policy => "lifecycle policy",
            Kind::Pipeline => "ingest pipeline",
            Kind::ComponentTemplate => "component template",
            Kind::IndexTemplate => "index template",
            Kind::Mapping => return f.write_str("the mapping"),
            Kind::Alias => "alias",
        };
        write!(f, "the {kind} {}", self.1)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Contents {
    pub(super) settings: Values,
    pub(super) parts: BTreeMap<Part, Value>,
}

/// What the operator has written, and so removes once it is no longer declared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Owned {
    settings: BTreeSet<String>,
    /// Each with its fingerprint.
    parts: BTreeSet<(Part, u64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Change {
    /// In one request, since some settings are checked against others. `None` restores a default.
    Settings(BTreeMap<String, Option<String>>),
    Put(Part, Value),
    Remove(Part),
}

/// Flat names and their values, as a node keeps them. What cannot be flattened stays whole, for the node to refuse.
pub(super) fn settings(object: &Value) -> Values {
    let flat = |(key, value): (&String, &Value)| {
        flatten(&json!({key: value})).unwrap_or_else(|_| vec![(key.clone(), Some(value.to_string()))])
    };
    object.as_object().into_iter().flatten().flat_map(flat).filter_map(|(name, value)| Some((name, value?))).collect()
}

fn parts(kind: Kind, bodies: &BTreeMap<String, Object>) -> impl Iterator<Item = (Part, Value)> {
    bodies.iter().map(move |(name, body)| (Part(kind, name.clone()), body.to_value()))
}

impl Contents {
    pub(super) fn of_cluster(spec: &Declarations) -> Self {
        let sections = [
            parts(Kind::Policy, &spec.lifecycle_policies),
            parts(Kind::Pipeline, &spec.ingest_pipelines),
            parts(Kind::ComponentTemplate, &spec.component_templates),
            parts(Kind::IndexTemplate, &spec.index_templates),
        ];
        Self { settings: settings(&spec.settings.to_value()), parts: sections.into_iter().flatten().collect() }
    }

    pub(super) fn of_index(spec: &SearchIndexSpec) -> Self {
        let qualified = |(name, value): (String, String)| (IndexSettings::qualified(&name), value);
        let mapping = (!spec.mappings.is_empty()).then(|| (Part::MAPPING, spec.mappings.to_value()));
        Self {
            settings: settings(&spec.settings.to_value()).into_iter().map(qualified).collect(),
            parts: parts(Kind::Alias, &spec.aliases).chain(mapping).collect(),
        }
    }

    /// The changes that make `live` what these contents declare. What was never declared is left alone.
    pub(super) fn changes(&self, live: &Self, owned: &Owned) -> Vec<Change> {
        let differing = self.settings.iter().filter(|&(name, value)| live.settings.get(name) != Some(value));
        let dropped =
            owned.settings.iter().filter(|it| !self.settings.contains_key(*it) && live.settings.contains_key(*it));
        let set = differing.map(|(name, value)| (name.clone(), Some(value.clone())));
        let settings: BTreeMap<_, _> = set.chain(dropped.map(|name| (name.clone(), None))).collect();

        let is_stale =
            |part: &Part| self.fingerprint(part, live).is_none_or(|it| !owned.parts.contains(&(part.clone(), it)));
        let puts = self.parts.iter().filter(|(part, _)| is_stale(part));
        let removals = owned.parts().rev().filter(|part| !self.parts.contains_key(part) && can_remove(part, live));
        let settings = (!settings.is_empty()).then_some(Change::Settings(settings));
        let puts = puts.map(|(part, body)| Change::Put(part.clone(), body.clone()));
        settings.into_iter().chain(puts).chain(removals.cloned().map(Change::Remove)).collect()
    }

    fn fingerprint(&self, part: &Part, live: &Self) -> Option<u64> {
        let (declared, found) = (self.parts.get(part)?, live.parts.get(part)?);
        // Documents add fields to a mapping, and that is no drift.
        let found = if part.0 == Kind::Mapping { &project(found, declared) } else { found };
        Some(xxhash_rust::xxh3::xxh3_64(format!("{declared}{found}").as_bytes()))
    }
}

fn can_remove(part: &Part, live: &Contents) -> bool {
    part.0 != Kind::Mapping && live.parts.contains_key(part)
}

/// The members of `value` that `shape` has too, at any depth.
fn project(value: &Value, shape: &Value) -> Value {
    let (Value::Object(members), Value::Object(shape)) = (value, shape) else { return value.clone() };
    shape.iter().filter_map(|(key, shape)| Some((key.clone(), project(members.get(key)?, shape)))).collect()
}

impl Owned {
    pub(super) fn parts(&self) -> impl DoubleEndedIterator<Item = &Part> {
        self.parts.iter().map(|(part, _)| part)
    }

    pub(super) fn disown_settings(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        self.settings.retain(|name| !is_unwanted(name));
    }

    /// Takes note of the changes that were made, and of what was found after them.
    pub(super) fn record(&mut self, declared: &Contents, done: &[Change], live: &Contents) {
        for change in done {
            match change {
                Change::Settings(values) => self.settings.retain(|name| !values.contains_key(name)),
                Change::Remove(part) => self.parts.retain(|(it, _)| it != part),
                Change::Put(part, _) => {
                    self.parts.retain(|(it, _)| it != part);
                    self.parts.extend(declared.fingerprint(part, live).map(|it| (part.clone(), it)));
                }
            }
        }
        let in_force = declared.settings.iter().filter(|&(name, value)| live.settings.get(name) == Some(value));
        self.settings.extend(in_force.map(|(name, _)| name.clone()));
        self.settings.retain(|name| live.settings.contains_key(name));
        self.parts.retain(|(part, _)| declared.parts.contains_key(part) || can_remove(part, live));
    }
}
