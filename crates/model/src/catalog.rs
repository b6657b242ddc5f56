//! The record that gives indices their names.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Document, Failure, IndexId, Kind, Unknown};

/// An index exists from the swap that adds it here to the swap that removes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub indices: BTreeMap<String, IndexId>,
    /// Deleted indices whose data some member may still hold. Only a tombstone makes a node delete an index.
    pub tombstones: BTreeSet<IndexId>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Document for Catalog {}

impl Catalog {
    /// Gives `name` to an index whose other records are written already.
    pub fn add(&mut self, name: &str, index: IndexId) -> Result<(), Failure> {
        if self.tombstones.contains(&index) {
            return Err(Failure::no_such_index(name));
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

    /// Deletes an index, or gives up one that never got its name.
    pub fn remove(&mut self, index: IndexId) {
        self.indices.retain(|_, id| *id != index);
        self.tombstones.insert(index);
    }
}
