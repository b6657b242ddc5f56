//! The record that gives indices their names.
//!
//! Indices, aliases and data streams share one space of names, and one record, so a single swap changes any number of
//! them at once.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::definition::{Entry, Sections};
use crate::{Alias, Aliased, Aliases, Document, Failure, IndexId, Kind, Restore, RestoreId, Stream, Unknown};

/// An index exists from the swap that adds it here to the swap that removes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub indices: BTreeMap<String, IndexId>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub aliases: BTreeMap<String, Aliased>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub streams: BTreeMap<String, Stream>,
    /// When each index that has rolled over did so, in milliseconds since the Unix epoch.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rolled_over: BTreeMap<IndexId, u64>,
    /// Whether `_ilm/stop` holds every policy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub policies_stopped: bool,
    /// Those that run, and the last few that have ended.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub restores: BTreeMap<RestoreId, Restore>,
    /// Whether any restore has ever succeeded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_restored: bool,
    /// Deleted indices whose data some member may still hold. Only a tombstone makes a node delete an index.
    pub tombstones: BTreeSet<IndexId>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) definitions: Sections<Entry>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Document for Catalog {}

impl Catalog {
    /// Whether an index, an alias or a data stream has this name.
    pub fn has(&self, name: &str) -> bool {
        self.indices.contains_key(name) || self.aliases.contains_key(name) || self.streams.contains_key(name)
    }

    /// Whether the two give every name the same meaning, and both run policies or neither does.
    pub fn agrees_with(&self, other: &Self) -> bool {
        (&self.indices, &self.aliases, &self.streams, self.policies_stopped)
            == (&other.indices, &other.aliases, &other.streams, other.policies_stopped)
    }

    /// Refuses a name for a new index or data stream if something has it.
    pub fn check_free(&self, name: &str) -> Result<(), Failure> {
        if let Some(taken) = self.indices.get(name) {
            Err(Kind::AlreadyExists.because(format_args!("index [{name}/{taken}] already exists")))
        } else if self.streams.contains_key(name) {
            Err(Kind::AlreadyExists.because(format_args!("data stream [{name}] already exists")))
        } else if self.aliases.contains_key(name) {
            Err(Kind::InvalidIndexName.because(format_args!("Invalid index name [{name}], already exists as alias")))
        } else if self.is_reserved(name) {
            Err(being_restored(name))
        } else {
            Ok(())
        }
    }

    /// Gives `name` to an index whose other records are written already.
    pub fn add(&mut self, name: &str, index: IndexId) -> Result<(), Failure> {
        if self.tombstones.contains(&index) {
            return Err(Failure::no_such_index(name));
        }
        if self.indices.get(name) != Some(&index) {
            self.check_free(name)?;
            self.indices.insert(name.to_owned(), index);
        }
        Ok(())
    }

    /// Deletes an index and its part in aliases and streams, or gives up one that never got its name. A stream ends
    /// with its last index.
    pub fn remove(&mut self, index: IndexId) {
        self.tombstones.insert(index);
        self.rolled_over.remove(&index);
        let Some((name, _)) = self.indices.extract_if(.., |_, id| *id == index).next() else { return };
        self.streams.values_mut().for_each(|stream| stream.indices.retain(|backing| *backing != name));
        let ended = self.streams.extract_if(.., |_, stream| stream.indices.is_empty()).next();
        self.aliases.retain(|_, Aliased(members)| {
            members.remove(&name);
            ended.iter().for_each(|(stream, _)| drop(members.remove(stream)));
            !members.is_empty()
        });
    }

    /// The same, unless a data stream writes to the index.
    pub fn delete(&mut self, index: IndexId) -> Result<(), Failure> {
        let is_written = |stream: &Stream| self.indices.get(stream.write_index()) == Some(&index);
        if let Some((name, stream)) = self.streams.iter().find(|(_, stream)| is_written(stream)) {
            return Err(Kind::IllegalArgument.because(format_args!(
                "index [{}] is the write index of data stream [{name}]: roll the stream over first, or delete it",
                stream.write_index()
            )));
        }
        self.remove(index);
        Ok(())
    }

    /// Adds an index or a data stream to the alias `name`, or replaces what the alias means for it.
    ///
    /// A change of several steps may pass through two write indices, so it ends with [`Self::check_aliases`].
    pub fn set_alias(&mut self, name: &str, member: &str, alias: Alias) -> Result<(), Failure> {
        if !self.indices.contains_key(member) && !self.streams.contains_key(member) {
            return Err(Failure::no_such_index(member));
        }
        if self.indices.contains_key(name) || self.streams.contains_key(name) {
            let reason = format!("Invalid alias name [{name}], an index or a data stream exists with the same name");
            return Err(Kind::InvalidAliasName.because(reason));
        }
        if self.is_being_restored(name) {
            return Err(being_restored(name));
        }
        if let Some((stream, _)) = self.stream_of(member) {
            let reason = format!("index [{member}] backs the data stream [{stream}]: give the alias to the stream");
            return Err(Kind::IllegalArgument.because(reason));
        }
        self.aliases.entry(name.to_owned()).or_default().0.insert(member.to_owned(), alias);
        Ok(())
    }

    /// Gives an index or a data stream that has just got its name its aliases.
    pub fn set_aliases(&mut self, member: &str, aliases: &Aliases) -> Result<(), Failure> {
        aliases.iter().try_for_each(|(name, alias)| self.set_alias(name, member, alias.clone()))?;
        self.check_aliases()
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
        self.aliases.iter().try_for_each(|(name, aliased)| aliased.check(name, self))
    }

    /// Each alias with each of its indices, by the names of both.
    pub fn alias_pairs(&self) -> impl Iterator<Item = (&str, &str, &Alias)> {
        self.aliases.iter().flat_map(|(name, Aliased(indices))| {
            indices.iter().map(move |(index, alias)| (name.as_str(), index.as_str(), alias))
        })
    }
}

fn being_restored(name: &str) -> Failure {
    Kind::Unavailable.because(format_args!("[{name}] is being restored from a snapshot"))
}
