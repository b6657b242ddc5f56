//! Legacy, composable and component templates: what a new index is made of.
//!
//! All three kinds are stored as a [`Template`]. [`Templates`] holds those of one state, and chooses for a name a
//! [`Recipe`]: layers of settings, mappings and aliases, of which the later win.

mod admin;
mod built_in;
mod overlay;
mod recipe;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use model::settings::{Changes, IndexSettings};
use model::{Aliases, Catalog, DefinitionId, Kind, Retention, Section, State, wildcard};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub use self::admin::Simulation;
pub(crate) use self::built_in::POLICIES as BUILT_IN_POLICIES;
pub(crate) use self::recipe::{Blueprint, Recipe};
use crate::{Coordinator, Result};

/// Stored as the API shows a composable template, but for settings, which are flat.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Template {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub index_patterns: Vec<String>,
    #[serde(rename = "template", skip_serializing_if = "Option::is_none")]
    pub layer: Option<Layer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub composed_of: Vec<String>,
    /// The `order` of a legacy template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<i64>,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    pub meta: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_stream: Option<StreamOptions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_auto_create: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore_missing_component_templates: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<bool>,
}

/// What one template, or the request that creates an index, says about the index.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layer {
    /// By full name. `None` undoes what an earlier layer set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<BTreeMap<String, Option<String>>>,
    /// Kept as text, since thousands of fields would take megabytes as a tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mappings: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aliases: Option<Aliases>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifecycle: Option<Retention>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StreamOptions {
    pub hidden: bool,
    pub allow_custom_routing: bool,
}

impl Layer {
    pub fn new(settings: Option<Changes>, mappings: Option<Box<RawValue>>) -> Self {
        let qualify = |(name, value): (String, _)| (IndexSettings::qualified(&name), value);
        Self { settings: settings.map(|all| all.into_iter().map(qualify).collect()), mappings, ..Self::default() }
    }
}

impl Template {
    fn matches(&self, name: &str) -> bool {
        self.index_patterns.iter().any(|pattern| wildcard::matches(pattern, name))
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.index_patterns.iter().any(|own| other.index_patterns.iter().any(|other| wildcard::overlap(own, other)))
    }

    fn rank(&self) -> i64 {
        self.priority.unwrap_or(0)
    }
}

/// A template that has a name.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub template: Arc<Template>,
    is_built_in: bool,
}

/// The templates of one state. A stored one takes the place of a built-in one with its name.
#[derive(Clone)]
pub struct Templates {
    sections: BTreeMap<Section, BTreeMap<String, Entry>>,
    catalog: Arc<Catalog>,
    has_built_ins: bool,
}

/// The stored templates that are in use, each read once.
#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<DefinitionId, Arc<Template>>>);

impl Coordinator {
    pub fn templates(&self, state: &State) -> Result<Templates> {
        let has_built_ins = state.cluster.settings.has_built_in_templates();
        let mut templates = Templates { sections: built_in::all(), catalog: Arc::clone(&state.catalog), has_built_ins };
        let (mut cache, mut used) = (self.templates.0.lock(), HashMap::new());
        for section in [Section::LegacyTemplate, Section::IndexTemplate, Section::ComponentTemplate] {
            for definition in state.definitions(section) {
                let read = || serde_json::from_str(definition.json).map_err(|error| Kind::Internal.because(error));
                let template = cache.get(&definition.id).cloned().map_or_else(read, Ok)?;
                used.insert(definition.id, Arc::clone(&template));
                templates.put(section, definition.name, template);
            }
        }
        *cache = used;
        Ok(templates)
    }
}

impl Templates {
    /// By name.
    pub fn all(&self, section: Section) -> impl Iterator<Item = &Entry> {
        self.section(section).filter(|entry| self.has_built_ins || !entry.is_built_in)
    }

    fn section(&self, section: Section) -> impl Iterator<Item = &Entry> {
        self.sections.get(&section).into_iter().flat_map(BTreeMap::values)
    }

    fn get(&self, section: Section, name: &str) -> Option<&Entry> {
        self.sections.get(&section)?.get(name)
    }

    fn put(&mut self, section: Section, name: &str, template: Arc<Template>) -> Entry {
        let entry = Entry { name: name.to_owned(), template, is_built_in: false };
        self.sections.entry(section).or_default().insert(name.to_owned(), entry.clone());
        entry
    }

    /// The composable template of the highest priority for a name. A built-in one loses a tie, and goes on serving its
    /// streams when it is switched off.
    pub fn choose(&self, name: &str) -> Option<&Entry> {
        let has_built_ins = self.has_built_ins || self.catalog.streams.contains_key(name);
        let offered = self.section(Section::IndexTemplate).filter(|entry| has_built_ins || !entry.is_built_in);
        offered.filter(|entry| entry.template.matches(name)).max_by_key(|it| (it.template.rank(), !it.is_built_in))
    }

    /// That of the composable template for a name. Without one, every legacy template that matches, by order.
    pub(crate) fn recipe(&self, name: &str) -> Recipe {
        if let Some(chosen) = self.choose(name) {
            return self.compose(chosen);
        }
        let mut legacy: Vec<_> = self.section(Section::LegacyTemplate).filter(|it| it.template.matches(name)).collect();
        legacy.sort_by_key(|entry| entry.template.rank());
        Recipe::new(None, legacy)
    }

    fn compose(&self, chosen: &Entry) -> Recipe {
        let components =
            chosen.template.composed_of.iter().filter_map(|name| self.get(Section::ComponentTemplate, name));
        Recipe::new(Some(chosen), components.chain([chosen]))
    }

    /// The names of the composable templates that give their indices this policy.
    pub(crate) fn using_policy(&self, policy: &str) -> Vec<&str> {
        let uses =
            |entry: &&Entry| self.compose(entry).values().get("index.lifecycle.name").is_some_and(|it| it == policy);
        self.all(Section::IndexTemplate).filter(uses).map(|entry| entry.name.as_str()).collect()
    }
}
