//! Decides which requests make a cluster hold what is declared, and what the ledger learns from them.

use std::collections::BTreeMap;
use std::fmt;

use kubernetes::SearchIndex;
use model::settings::IndexSettings;
use model::{IndexDefaults, Status};
use serde_json::{Value, json};

use super::contents::{Change, Contents, Owned};
use super::ledger::{Claim, Ledger};
use super::observe::Facts;
use crate::api::ApiError;

/// What the cluster holds, of all that is declared or in the ledger.
#[derive(Clone, Debug, Default)]
pub(super) struct Live {
    pub(super) cluster: Contents,
    pub(super) indices: BTreeMap<String, LiveIndex>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct LiveIndex {
    pub(super) uuid: String,
    pub(super) contents: Contents,
    pub(super) health: Option<Status>,
    pub(super) documents: Option<i64>,
    pub(super) bytes: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    /// Of the index with this name, or else of the cluster.
    Change(Option<String>, Change),
    Create {
        index: String,
        body: Value,
    },
    Delete {
        index: String,
        uuid: String,
    },
}

pub(super) struct Outcome {
    pub(super) done: Vec<Step>,
    pub(super) failed: Vec<(Step, ApiError)>,
    /// As it was read after the steps.
    pub(super) live: Live,
}

/// Why a pass has no outcome.
#[derive(Debug, PartialEq)]
pub(super) enum Hold {
    Paused,
    Unavailable(String),
}

impl From<ApiError> for Hold {
    fn from(error: ApiError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl Step {
    /// The index whose resource hears of a failure. The cluster hears of any other.
    pub(super) fn subject(&self) -> Option<&str> {
        match self {
            Self::Change(index, _) => index.as_deref(),
            Self::Create { index, .. } => Some(index),
            Self::Delete { .. } => None,
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Change(_, Change::Settings(_)) => write!(f, "change the settings"),
            Self::Change(_, Change::Put(part, _)) => write!(f, "write {part}"),
            Self::Change(_, Change::Remove(part)) => write!(f, "remove {part}"),
            Self::Create { index, .. } => write!(f, "create the index {index}"),
            Self::Delete { index, .. } => write!(f, "delete the index {index}"),
        }
    }
}

fn owner<'a>(facts: &'a Facts, claim: &Claim) -> Option<&'a SearchIndex> {
    facts.indices.iter().find(|index| claim.is_of(index))
}

/// The cluster's steps come first, since a new index takes from its templates.
pub(super) fn plan(facts: &Facts, ledger: &Ledger, live: &Live) -> Vec<Step> {
    let changes = Contents::of_cluster(&facts.cluster.spec.declarations).changes(&live.cluster, &ledger.cluster);
    let mut steps: Vec<_> = changes.into_iter().map(|change| Step::Change(None, change)).collect();
    for (name, claim) in &ledger.indices {
        match (owner(facts, claim).map(|owner| &owner.spec), live.indices.get(name)) {
            (Some(spec), Some(found)) => {
                let changes = Contents::of_index(spec).changes(&found.contents, &claim.owned);
                steps.extend(changes.into_iter().map(|change| Step::Change(Some(name.clone()), change)));
            }
            (Some(spec), None) => {
                let body = json!({"settings": spec.settings, "mappings": spec.mappings, "aliases": spec.aliases});
                steps.push(Step::Create { index: name.clone(), body });
            }
            (None, Some(found)) if claim.is_due_for_deletion(facts.now_ms) && is_same(claim, found) => {
                steps.push(Step::Delete { index: name.clone(), uuid: found.uuid.clone() });
            }
            (None, _) => {}
        }
    }
    steps
}

fn is_same(claim: &Claim, found: &LiveIndex) -> bool {
    claim.uuid.as_ref() == Some(&found.uuid)
}

/// Such a setting has no default to return to, so leaving it out of a spec asks for nothing.
fn is_final(setting: &str) -> bool {
    IndexSettings::default().changed(IndexDefaults::ALONE, &vec![(setting.to_owned(), None)]).is_err()
}

pub(super) fn record(ledger: &mut Ledger, facts: &Facts, Outcome { done, live, .. }: &Outcome) {
    let changes = |subject: Option<&str>, declared: &Contents| -> Vec<Change> {
        let changes = done.iter().filter(|step| step.subject() == subject).map(|step| match step {
            Step::Change(_, change) => vec![change.clone()],
            Step::Create { .. } => declared.changes(&Contents::default(), &Owned::default()),
            Step::Delete { .. } => Vec::new(),
        });
        changes.flatten().collect()
    };
    let declared = Contents::of_cluster(&facts.cluster.spec.declarations);
    ledger.cluster.record(&declared, &changes(None, &declared), &live.cluster);

    ledger.indices.retain(|name, claim| {
        let found = live.indices.get(name);
        let Some(owner) = owner(facts, claim) else { return found.is_some_and(|found| is_same(claim, found)) };
        if let Some(found) = found {
            let declared = Contents::of_index(&owner.spec);
            claim.owned.record(&declared, &changes(Some(name), &declared), &found.contents);
            claim.owned.disown_settings(is_final);
            claim.uuid = Some(found.uuid.clone());
        }
        true
    });
}
