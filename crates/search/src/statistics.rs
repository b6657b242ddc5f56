//! The statistics behind scores, taken over all shards of a search and not in each (`dfs_query_then_fetch`).
//!
//! Queries pass every number that they read from their shard through it. To take the statistics, each shard prepares
//! the queries once and notes those numbers. Their sums then stand in for them, and a pattern stands for the terms that
//! any shard found. So scores are those that one shard with all the documents would give.

use std::collections::BTreeMap;

use engine::TermStats;
use mapping::Field;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::Shard;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statistics(BTreeMap<Key, OfField>);

/// The nested path that is searched, and the name of a field. With `include_in_parent`, a field is under several paths.
type Key = (Option<String>, String);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct OfField {
    stats: TermStats,
    /// How many documents have each term.
    doc_freqs: BTreeMap<Vec<u8>, u64>,
}

/// Which statistics a shard scores by.
#[derive(Clone, Copy)]
pub enum Census<'a> {
    /// Its own, which it notes here.
    Taking(&'a Mutex<Statistics>),
    Taken(&'a Statistics),
}

impl Statistics {
    /// Joins those of different shards.
    pub fn merge(mut self, other: Self) -> Self {
        for (key, OfField { stats, doc_freqs }) in other.0 {
            let sum = self.0.entry(key).or_default();
            sum.stats = [sum.stats, stats].into_iter().sum();
            doc_freqs.into_iter().for_each(|(term, docs)| *sum.doc_freqs.entry(term).or_default() += docs);
        }
        self
    }
}

/// A shard may have grown since the statistics were taken, so it never goes below its own.
impl Shard<'_> {
    /// What to score by, given the shard's `own` statistics for a field. Ask even if it lacks the field.
    pub(crate) fn field_stats(&self, field: &Field, own: TermStats) -> TermStats {
        match self.statistics {
            Some(Census::Taking(notes)) => notes.lock().0.entry(self.key(field)).or_default().stats = own,
            Some(Census::Taken(all)) => {
                return all
                    .0
                    .get(&self.key(field))
                    .map(|all| all.stats)
                    .filter(|all| all.docs >= own.docs)
                    .unwrap_or(own);
            }
            None => {}
        }
        own
    }

    /// The same for the number of documents that have a term.
    pub(crate) fn doc_freq(&self, field: &Field, term: &[u8], own: u64) -> u64 {
        match self.statistics {
            Some(Census::Taking(notes)) => {
                notes.lock().0.entry(self.key(field)).or_default().doc_freqs.insert(term.to_vec(), own);
                own
            }
            Some(Census::Taken(all)) => {
                let docs =
                    all.0.get(&self.key(field)).and_then(|all| Some(all.stats.docs.min(*all.doc_freqs.get(term)?)));
                own.max(docs.unwrap_or(0))
            }
            None => own,
        }
    }

    /// The terms of a field that the search met in any of its shards.
    pub(crate) fn shared_terms(&self, field: &Field) -> impl Iterator<Item = &[u8]> {
        let shared = match self.statistics {
            Some(Census::Taken(all)) => all.0.get(&self.key(field)),
            Some(Census::Taking(_)) | None => None,
        };
        shared.into_iter().flat_map(|all| &all.doc_freqs).filter(|(_, docs)| **docs > 0).map(|(term, _)| &term[..])
    }

    fn key(&self, field: &Field) -> Key {
        (self.nested.map(|(nested, _)| nested.path.to_owned()), field.name.clone())
    }

    pub(crate) fn is_taking_statistics(&self) -> bool {
        matches!(self.statistics, Some(Census::Taking(_)))
    }
}
