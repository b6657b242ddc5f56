//! The record that gives indices their names.
//!
//! Indices and aliases share one space of names, and one record, so a single swap changes any number of them at once.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::definition::{Entry, Sections};
use crate::{Alias, Aliased, Aliases, Document, Failure, IndexId, Kind, Unknown};

/// An index exists from the swap that adds it here to the swap that removes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub indices: BTreeMap<String, IndexId>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub aliases: BTreeMap<String, Aliased>,
    /// Deleted indices whose data some member may still hold. Only a tombstone makes a node delete an index.
    pub tombstones: BTreeSet<IndexId>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) definitions: Sections<Entry>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Document for Catalog {}

impl Catalog {
    /// Whether an index or an alias has this name.
    pub fn has(&self, name: &str) -> bool {
        self.indices.contains_key(name) || self.aliases.contains_key(name)
    }

    /// Gives `name` to an index whose other records are written already.
    pub fn add(&mut self, name: &str, index: IndexId) -> Result<(), Failure> {
        if self.tombstones.contains(&index) {
            return Err(Failure::no_such_index(name));
        }
        if self.aliases.contains_key(name) {
            let reason = format!("Invalid index name [{name}], already exists as alias");
            return Err(Kind::InvalidIndexName.because(reason));
        }
        match self.indices.get(name) {
            Some(&taken) if taken != index => {
                Err(Kind::AlreadyExists.because(format_args!("index [{name}/{taken}] already exists")))
            }
            _ => {
                self.indices.insert(name.to_owned(), index);
                Ok(())
            }
        }
    }

    /// Adds an index together with its aliases. A second call changes nothing, whatever became of those since.
    pub fn add_aliased(&mut self, name: &str, index: IndexId, aliases: &Aliases) -> Result<(), Failure> {
        if self.indices.get(name) == Some(&index) {
            return Ok(());
        }
        self.add(name, index)?;
        aliases.iter().try_for_each(|(alias, meaning)| self.set_alias(alias, name, meaning.clone()))?;
        self.check_aliases()
    }

    /// Deletes an index and its part in aliases, or gives up one that never got its name.
    pub fn remove(&mut self, index: IndexId) {
        self.indices.retain(|_, id| *id != index);
        self.aliases.retain(|_, Aliased(indices)| {
            indices.retain(|name, _| self.indices.contains_key(name));
            !indices.is_empty()
        });
        self.tombstones.insert(index);
    }

    /// Adds an index to the alias `name`, or replaces what the alias means for it.
    ///
    /// A change of several steps may pass through two write indices, so it ends with [`Self::check_aliases`].
    pub fn set_alias(&mut self, name: &str, index: &str, alias: Alias) -> Result<(), Failure> {
        if !self.indices.contains_key(index) {
            return Err(Failure::no_such_index(index));
        }
        if self.indices.contains_key(name) {
            let reason = format!("Invalid alias name [{name}], an index exists with the same name");
            return Err(Kind::InvalidAliasName.because(reason));
        }
        self.aliases.entry(name.to_owned()).or_default().0.insert(index.to_owned(), alias);
        Ok(())
    }

    /// Takes an index out of the alias `name`, which ends with its last index.
    pub fn remove_alias(&mut self, name: &str, index: &str) {
        if let Some(Aliased(indices)) = self.aliases.get_mut(name) {
            indices.remove(index);
            if indices.is_empty() {
                self.aliases.remove(name);
            }
        }
    }

    pub fn check_aliases(&self) -> Result<(), Failure> {
        self.aliases.iter().try_for_each(|(name, aliased)| aliased.check(name))
    }

    /// Each alias with each of its indices, by the names of both.
    pub fn alias_pairs(&self) -> impl Iterator<Item = (&str, &str, &Alias)> {
        self.aliases.iter().flat_map(|(name, Aliased(indices))| {
            indices.iter().map(move |(index, alias)| (name.as_str(), index.as_str(), alias))
        })
    }
}
