//! Does to a trio's state records what the operator, a backup tool or an accident would.

use std::sync::Arc;
use std::time::SystemTime;

use model::{CopyId, Disks, IndexRecord, Key, State, placement, units};
use serde_json::Value;

use super::{Trio, kubectl, wait_until};

/// Every state object, as a backup tool keeps them: without what the API server assigns.
pub(crate) struct Backup(tempfile::NamedTempFile);

impl Trio {
    /// The state that the API server holds, if it has the cluster's record.
    pub(crate) fn stored_state(&self) -> Option<State> {
        let records = self.namespace.with_store(async |store| store.list().await.unwrap());
        let mut state = State::new(records.iter().find(|record| record.key == Key::Cluster)?.decode().unwrap());
        records.iter().for_each(|record| _ = state.apply(record).unwrap());
        Some(state)
    }

    /// Places the shards once, as a pass of the operator does.
    pub(crate) fn place(&self) {
        self.place_on(Disks::new());
    }

    /// The same, in view of the disks. Returns whether there was anything to change.
    pub(crate) fn place_on(&self, disks: Disks) -> bool {
        let mut state = self.stored_state().unwrap();
        state.disks = Arc::new(disks);
        let placed = placement::place_all(&state, units::epoch_ms(SystemTime::now()), &mut CopyId::random);
        self.namespace.with_store(async |store| {
            for index in &placed {
                let seen = state.index(index.id).map(|seen| &**seen);
                let swap = |stored: Option<IndexRecord>| Ok((stored.as_ref() == seen).then(|| index.clone()));
                model::update(&*store, Key::Index(index.id), None, swap).await.unwrap();
            }
        });
        !placed.is_empty()
    }

    pub(crate) fn place_until_green(&self) {
        wait_until("every copy is placed and in sync", || {
            self.place();
            self.is_green()
        });
    }

    pub(crate) fn delete_records(&self) {
        kubectl(&["delete", "--raw", &self.records_path()]).unwrap();
    }

    pub(crate) fn back_up_records(&self) -> Backup {
        let mut list: Value = serde_json::from_str(&kubectl(&["get", "--raw", &self.records_path()]).unwrap()).unwrap();
        for object in list["items"].as_array_mut().unwrap() {
            let metadata = object["metadata"].as_object_mut().unwrap();
            metadata.retain(|key, _| ["name", "namespace", "labels"].contains(&key.as_str()));
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        serde_json::to_writer(&file, &list).unwrap();
        Backup(file)
    }

    /// Overwrites the objects that the backup has, and deletes the others.
    pub(crate) fn restore_records(&self, Backup(file): &Backup) {
        let file = file.path().to_str().unwrap();
        let kept = kubectl(&["get", "--filename", file, "--ignore-not-found", "--output=name"]).unwrap();
        let all = kubectl(&["get", "staterecords", "--namespace", self.namespace.name(), "--output=name"]).unwrap();
        for newer in all.lines().filter(|name| !kept.lines().any(|kept| kept == *name)) {
            kubectl(&["delete", newer, "--namespace", self.namespace.name(), "--wait=false"]).unwrap();
        }
        kubectl(&["apply", "--server-side", "--force-conflicts", "--filename", file]).unwrap();
    }

    fn records_path(&self) -> String {
        format!("/apis/ostraca.dev/v1alpha1/namespaces/{}/staterecords", self.namespace.name())
    }
}
