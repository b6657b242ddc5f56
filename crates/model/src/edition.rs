//! How far a node's disk has followed the state, which tells the operator whether the store has fallen behind it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{ClusterId, DiskUsage, Key, State};

/// What a node's probe port says at [`DiskReport::PATH`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiskReport {
    /// With `node`, it shows who answered, since the address of a pod may have gone to another.
    pub namespace: Option<String>,
    pub node: String,
    /// `None` if the disk holds no cluster.
    pub records: Option<Edition>,
    /// `None` until the node has found its cluster.
    pub usage: Option<DiskUsage>,
}

impl DiskReport {
    pub const PATH: &str = "/records";
}

/// The counters of the records that say where a cluster's data is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edition {
    pub cluster: ClusterId,
    counters: Vec<(Key, u64)>,
}

impl Edition {
    pub fn of(state: &State) -> Self {
        let keys = [Key::Cluster, Key::Catalog].into_iter().chain(state.indices().map(|index| Key::Index(index.id)));
        Self { cluster: state.cluster.id, counters: keys.map(|key| (key, state.counter(key))).collect() }
    }

    /// Whether `stored`, which was read after this was taken, lacks a change. It may lack an index that was deleted.
    pub fn is_ahead_of(&self, stored: &State) -> bool {
        let named: BTreeSet<_> = stored.catalog.indices.values().collect();
        let mut in_use = self.counters.iter().filter(|(key, _)| key.index().is_none_or(|id| named.contains(&id)));
        in_use.any(|&(key, counter)| counter > stored.counter(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::IndexSettings;
    use crate::{Catalog, ClusterRecord, IndexDefaults, IndexId, IndexRecord, Record};

    /// A state with these counters. The catalog names the index if `is_named`, and 0 leaves its record out.
    fn state(catalog_counter: u64, is_named: bool, index_counter: u64) -> State {
        let mut state = State::new(ClusterRecord::new(ClusterId(1), "logs", IndexDefaults::CLUSTER));
        let (index, mut catalog) = (IndexRecord::new(IndexId(1), "a", IndexSettings::default(), 0), Catalog::default());
        if is_named {
            catalog.add("a", index.id).unwrap();
        }
        state.apply(&Record::encode(Key::Catalog, catalog_counter, &catalog).unwrap()).unwrap();
        state.apply(&Record::encode(Key::Index(index.id), index_counter, &index).unwrap()).unwrap();
        state
    }

    #[test]
    fn a_store_is_behind_if_it_lacks_a_change_but_not_if_an_index_was_deleted() {
        let disk = Edition::of(&state(2, true, 5));
        for current in [state(2, true, 5), state(3, true, 6), state(3, false, 0)] {
            assert!(!disk.is_ahead_of(&current));
        }
        for behind in [state(2, true, 4), state(2, true, 0), state(1, false, 0), state(0, false, 5)] {
            assert!(disk.is_ahead_of(&behind));
        }
    }
}
