//! Templates, pipelines, policies, API keys and repositories: JSON that a user has given a name.
//!
//! Each value is a record of its own that never changes, and the catalog says which value a name has. So one swap of
//! the catalog commits a put or a delete, and can make it depend on the indices, aliases and other names there.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Catalog, DefinitionId, Document, Unknown};

/// Each section has its own names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    LegacyTemplate,
    IndexTemplate,
    ComponentTemplate,
    Pipeline,
    Policy,
    ApiKey,
    Repository,
}

impl Section {
    /// Its name in the catalog, which may also hold the sections of a newer release.
    fn key(self) -> &'static str {
        match self {
            Self::LegacyTemplate => "legacy_templates",
            Self::IndexTemplate => "index_templates",
            Self::ComponentTemplate => "component_templates",
            Self::Pipeline => "pipelines",
            Self::Policy => "policies",
            Self::ApiKey => "api_keys",
            Self::Repository => "repositories",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    pub name: &'a str,
    /// Stands for `json` for ever, so whatever is compiled from that can be kept under it.
    pub id: DefinitionId,
    /// Counts the values that the name has had since it was last deleted.
    pub version: u64,
    pub modified_ms: u64,
    pub json: &'a str,
}

/// The body of a definition's record.
impl Document for serde_json::Value {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    id: DefinitionId,
    version: u64,
    modified_ms: u64,
    #[serde(flatten)]
    unknown: Unknown,
}

/// By section and name.
pub(crate) type Sections<T> = BTreeMap<String, BTreeMap<String, T>>;

impl Catalog {
    /// Gives `name` a value whose record is written already.
    pub fn define(&mut self, section: Section, name: &str, id: DefinitionId, now_ms: u64) {
        let entries = self.definitions.entry(section.key().to_owned()).or_default();
        let earlier = entries.get(name);
        if earlier.is_none_or(|entry| entry.id != id) {
            let version = earlier.map_or(1, |entry| entry.version + 1);
            entries.insert(name.to_owned(), Entry { id, version, modified_ms: now_ms, unknown: Unknown::new() });
        }
    }

    pub fn undefine(&mut self, section: Section, name: &str) {
        if let Some(entries) = self.definitions.get_mut(section.key()) {
            entries.remove(name);
        }
    }

    pub fn defines(&self, section: Section, name: &str) -> bool {
        self.definitions.get(section.key()).is_some_and(|entries| entries.contains_key(name))
    }

    /// The values that have a name.
    pub fn definition_ids(&self) -> impl Iterator<Item = DefinitionId> {
        self.definitions.values().flat_map(BTreeMap::values).map(|entry| entry.id)
    }
}

/// The records of definitions, joined with their names.
#[derive(Clone, Debug, Default)]
pub(crate) struct Definitions {
    texts: BTreeMap<DefinitionId, Arc<str>>,
    named: Sections<(Entry, Arc<str>)>,
}

impl Definitions {
    pub(crate) fn insert(&mut self, id: DefinitionId, json: &str, catalog: &Catalog) {
        self.texts.insert(id, json.into());
        if catalog.definition_ids().any(|named| named == id) {
            self.follow(catalog);
        }
    }

    pub(crate) fn remove(&mut self, id: DefinitionId) {
        self.texts.remove(&id);
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = DefinitionId> {
        self.texts.keys().copied()
    }

    /// A catalog may overtake a record that it names. Until that arrives, the name keeps its earlier value.
    pub(crate) fn follow(&mut self, catalog: &Catalog) {
        let mut earlier = std::mem::take(&mut self.named);
        for (section, entries) in &catalog.definitions {
            let mut earlier = earlier.remove(section).unwrap_or_default();
            let joined = entries.iter().filter_map(|(name, entry)| {
                let latest = self.texts.get(&entry.id).map(|json| (entry.clone(), Arc::clone(json)));
                Some((name.clone(), latest.or_else(|| earlier.remove(name))?))
            });
            self.named.insert(section.clone(), joined.collect());
        }
    }

    pub(crate) fn get(&self, section: Section, name: &str) -> Option<Definition<'_>> {
        self.named.get(section.key())?.get_key_value(name).map(definition)
    }

    pub(crate) fn all(&self, section: Section) -> impl Iterator<Item = Definition<'_>> {
        self.named.get(section.key()).into_iter().flatten().map(definition)
    }
}

fn definition<'a>((name, (entry, json)): (&'a String, &'a (Entry, Arc<str>))) -> Definition<'a> {
    Definition { name, id: entry.id, version: entry.version, modified_ms: entry.modified_ms, json }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{ClusterId, ClusterRecord, IndexDefaults, Key, Record, State};

    #[test]
    fn a_name_keeps_its_value_until_the_record_of_the_next_has_arrived() {
        let mut state = State::new(ClusterRecord::new(ClusterId(1), "logs", IndexDefaults::CLUSTER));
        let mut catalog = Catalog::default();
        let value = |id: u128| Record::encode(Key::Definition(DefinitionId(id)), 1, &json!(id as u64)).unwrap();
        let mut apply = |record: Record| {
            state.apply(&record).unwrap();
            assert!(state.definition(Section::Policy, "p").is_none());
            state.definition(Section::Pipeline, "p").map(|it| (it.version, it.json.to_owned()))
        };

        assert_eq!(apply(value(7)), None);
        catalog.define(Section::Pipeline, "p", DefinitionId(7), 0);
        assert_eq!(apply(Record::encode(Key::Catalog, 1, &catalog).unwrap()), Some((1, "7".into())));
        catalog.define(Section::Pipeline, "p", DefinitionId(8), 0);
        assert_eq!(apply(Record::encode(Key::Catalog, 2, &catalog).unwrap()), Some((1, "7".into())));
        assert_eq!(apply(value(8)), Some((2, "8".into())));
        catalog.undefine(Section::Pipeline, "p");
        assert_eq!(apply(Record::encode(Key::Catalog, 3, &catalog).unwrap()), None);
    }
}
