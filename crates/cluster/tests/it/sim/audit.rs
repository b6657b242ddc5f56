//! Looks at the disks for what no client can see: that a crash *would* lose nothing.
//!
//! At every moment, each copy in the store's in-sync set must have fsynced every write that any client has been told
//! of. So a broken rule shows at once, without the further faults that it would take to turn it into a loss.
//! Nor may a copy fail on a sound disk, which the cluster would heal and so hide.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::{CopyId, ShardCopy};
use parking_lot::{Mutex, MutexGuard};

use super::disk::{Disk, Logged};
use super::history::{History, marker};
use super::store::Contents;

pub(super) struct Auditor {
    pub(super) store: Arc<Mutex<Contents>>,
    pub(super) history: Arc<Mutex<History>>,
    pub(super) disks: Vec<Arc<Mutex<Disk>>>,
    /// How many of the known writes each copy has been checked for.
    pub(super) verified: Mutex<BTreeMap<CopyId, usize>>,
}

impl Auditor {
    /// Checks each write once on each copy.
    pub(super) fn check(&self) {
        let Some(state) = self.store.lock().current_state() else { return };
        let (history, mut verified) = (self.history.lock(), self.verified.lock());
        for (id, shard) in state.indices().flat_map(|index| index.shards()) {
            assert!(shard.primary.is_none_or(|primary| shard.is_in_sync(primary)), "{shard:?}");
            for copy in shard.copies.iter().filter(|copy| copy.failure.is_some()) {
                assert!(self.find(copy).is_none_or(|(disk, _)| disk.may_fail), "a sound copy has failed: {copy:?}");
            }
            for copy in shard.copies.iter().filter(|copy| copy.in_sync) {
                let values = history.still_logged(id, verified.entry(copy.id).or_default());
                let Some((disk, dir)) = values.first().and_then(|_| self.find(copy)) else { continue };
                for value in values {
                    let logged = disk.logged(&dir, marker(value).as_bytes());
                    assert_eq!(logged, Logged::Synced, "write {value} is known, but not safe on {copy:?}");
                }
            }
        }
    }

    /// A copy's disk and directory, unless it has been wiped.
    fn find(&self, copy: &ShardCopy) -> Option<(MutexGuard<'_, Disk>, String)> {
        let suffix = copy.id.to_string();
        self.disks.iter().map(|disk| disk.lock()).find_map(|disk| {
            let dir = disk.copies().find(|dir| dir.ends_with(&suffix))?.to_owned();
            Some((disk, dir))
        })
    }

    /// Lets go of every fact, for a schedule that loses writes on purpose.
    pub(super) fn forget(&self) {
        self.history.lock().forget();
        self.verified.lock().clear();
    }

    /// Checks everything again, since a log may have been cut.
    pub(super) fn recheck(&self) {
        self.verified.lock().clear();
        self.check();
    }
}
