//! Decides which resource an index belongs to, and whether the index goes with it.
//!
//! A finalizer would hang the deletion of a namespace, so the ledger holds the wish instead, and it is carried out
//! once the resource is missing. Every doubt keeps the data:
//!
//! | the resource may be missing because | so |
//! | --- | --- |
//! | its namespace, its definition or its cluster is being deleted | there is no era, and the wish is forgotten |
//! | a backup is being restored | the restored objects make another era, and the wish is forgotten |
//! | a tool replaces it, or it was one of two | the index waits for a while, and any other resource takes it over |
//!
//! The ledger could also outlast a change to `Retain` that no operator saw. So it holds a wish only while the
//! resource's status shows it, and the chart's admission policy keeps a resource whose status and spec differ so.

use std::time::Duration;

use kube::ResourceExt;
use kubernetes::{DeletionPolicy, SearchIndex};

use super::ledger::{Claim, Ledger};
use super::observe::Facts;

pub(super) const GRACE: Duration = Duration::from_secs(15);

pub(super) fn revise(ledger: &mut Ledger, facts: &Facts) {
    let named = facts.indices.iter().map(SearchIndex::index_name);
    for name in named.clone() {
        let claim = ledger.indices.entry(name.to_owned()).or_default();
        let rivals = facts.indices.iter().filter(|index| index.index_name() == name);
        let seniority = |index: &&SearchIndex| (!claim.is_of(index), index.creation_timestamp(), index.name_any());
        let Some(owner) = rivals.min_by_key(seniority) else { continue };
        if !claim.is_of(owner) {
            *claim = Claim { uid: owner.uid().unwrap_or_default(), ..Claim::default() };
        }
        let shown = owner.status.as_ref().map(|status| status.deletion_policy);
        let deletes = owner.spec.deletion_policy == DeletionPolicy::Delete && shown == Some(DeletionPolicy::Delete);
        claim.generation = owner.metadata.generation;
        claim.deletes_in = facts.era.clone().filter(|_| deletes);
        claim.abandoned_ms = None;
    }
    ledger.indices.retain(|name, claim| {
        if named.clone().any(|it| it == name) {
            return true;
        }
        claim.abandoned_ms.get_or_insert(facts.now_ms);
        claim.deletes_in.is_some() && claim.deletes_in == facts.era
    });
}

impl Claim {
    pub(super) fn is_of(&self, index: &SearchIndex) -> bool {
        index.metadata.uid.as_ref() == Some(&self.uid)
    }

    pub(super) fn is_due_for_deletion(&self, now_ms: u64) -> bool {
        self.abandoned_ms.is_some_and(|since| Duration::from_millis(now_ms.saturating_sub(since)) >= GRACE)
    }
}
