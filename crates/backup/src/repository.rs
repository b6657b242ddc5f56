//! Reads and writes the objects of a repository.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use model::{Failure, SnapshotId};
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::keys::Keys;
use crate::{Contents, Result, SavedSegment, Settings, fault, frame};

/// A segment is stored in objects of this size, which is part of the format. Unlike the parts of S3's own multipart
/// uploads, those that a crash leaves behind can be listed and swept.
pub const PART_BYTES: u64 = 8 << 20;

pub(crate) const SNAPSHOTS: &str = "snapshots";
pub(crate) const SEGMENTS: &str = "segments";

#[derive(Clone)]
pub struct Repository {
    pub settings: Settings,
    pub(crate) store: Arc<dyn ObjectStore>,
    keys: Keys,
}

pub(crate) fn folder(id: SnapshotId) -> Path {
    Path::from(SNAPSHOTS).join(id.to_string())
}

fn part_key(segment: &SavedSegment, part: &Range<u64>) -> Path {
    folder(segment.owner).join(SEGMENTS).join(&*segment.name).join((part.start / PART_BYTES).to_string())
}

fn checkpoint_key(id: SnapshotId, name: &str) -> Path {
    folder(id).join("shards").join(name)
}

fn probe_key(probe: u128) -> Path {
    Path::from("probes").join(format!("{probe:032x}"))
}

impl Repository {
    pub(crate) fn new(settings: Settings, store: Arc<dyn ObjectStore>, keys: Keys) -> Self {
        Self { settings, store, keys }
    }

    pub(crate) fn fault(&self, why: impl std::fmt::Display) -> Failure {
        fault(&self.settings.name, why)
    }

    /// Every error of the store passes here.
    pub(crate) fn failed(&self, error: Error) -> Failure {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let (message, root) = (error.to_string(), causes.last().map(ToString::to_string).unwrap_or_default());
        self.fault(self.keys.redact(&if message.contains(&root) { message } else { format!("{message}: {root}") }))
    }

    pub fn check_writable(&self) -> Result<()> {
        if self.settings.readonly { Err(self.fault("cannot change a readonly repository")) } else { Ok(()) }
    }

    async fn get(&self, key: &Path) -> Result<Option<Bytes>> {
        match async { self.store.get(key).await?.bytes().await }.await {
            Err(Error::NotFound { .. }) => Ok(None),
            read => read.map(Some).map_err(|error| self.failed(error)),
        }
    }

    /// Returns whether it did, which it does not if the key is taken and `mode` forbids that.
    async fn put(&self, key: &Path, bytes: Bytes, mode: PutMode) -> Result<bool> {
        self.check_writable()?;
        // The client reports any 409 as this, whatever it asked for.
        let may_be_taken = mode == PutMode::Create;
        match self.store.put_opts(key, bytes.into(), mode.into()).await {
            Err(Error::AlreadyExists { .. }) if may_be_taken => Ok(false),
            written => written.map(|_| true).map_err(|error| self.failed(error)),
        }
    }

    async fn get_framed(&self, key: &Path) -> Result<Option<Vec<u8>>> {
        let unwrap = |framed: Bytes| frame::unwrap(&framed).map_err(|why| self.fault(format_args!("{key} {why}")));
        self.get(key).await?.map(unwrap).transpose()
    }

    async fn put_framed(&self, key: &Path, body: Vec<u8>, mode: PutMode) -> Result<bool> {
        self.put(key, frame::wrap(body, self.settings.compress).into(), mode).await
    }

    pub(crate) async fn get_json<T: DeserializeOwned>(&self, key: &Path) -> Result<Option<T>> {
        let unreadable = |error| self.fault(format_args!("cannot read {key}: {error}"));
        self.get_framed(key).await?.map(|json| serde_json::from_slice(&json).map_err(unreadable)).transpose()
    }

    /// A user's JSON may be nested so deep that it could be written and never read, which would cost every snapshot.
    pub(crate) async fn put_json<T>(&self, key: &Path, value: &T, mode: PutMode) -> Result<bool>
    where
        T: Serialize + DeserializeOwned,
    {
        let json = serde_json::to_vec(value).and_then(|json| serde_json::from_slice::<T>(&json).map(|_| json));
        self.put_framed(key, json.map_err(|error| self.fault(format_args!("cannot write {key}: {error}")))?, mode).await
    }

    fn missing(&self, key: &Path) -> Failure {
        self.fault(format_args!("{key} is missing"))
    }

    pub async fn contents(&self, id: SnapshotId) -> Result<Contents> {
        let key = folder(id).join("contents");
        self.get_json(&key).await?.ok_or_else(|| self.missing(&key))
    }

    pub async fn put_contents(&self, id: SnapshotId, contents: &Contents) -> Result<()> {
        self.put_json(&folder(id).join("contents"), contents, PutMode::Overwrite).await.map(drop)
    }

    pub async fn checkpoint(&self, id: SnapshotId, name: &str) -> Result<Vec<u8>> {
        let key = checkpoint_key(id, name);
        self.get_framed(&key).await?.ok_or_else(|| self.missing(&key))
    }

    /// Returns its name, which is new each time: a primary that has been replaced may still be at work.
    pub async fn put_checkpoint(&self, id: SnapshotId, checkpoint: Vec<u8>) -> Result<String> {
        let name = format!("{:032x}", model::random::next());
        self.put_framed(&checkpoint_key(id, &name), checkpoint, PutMode::Overwrite).await.map(|_| name)
    }

    /// One of a segment's [parts](SavedSegment::parts). Only the whole segment has a checksum.
    pub async fn part(&self, segment: &SavedSegment, part: &Range<u64>) -> Result<Bytes> {
        let key = part_key(segment, part);
        self.get(&key).await?.ok_or_else(|| self.missing(&key))
    }

    pub async fn put_part(&self, segment: &SavedSegment, part: &Range<u64>, bytes: Bytes) -> Result<()> {
        self.put(&part_key(segment, part), bytes, PutMode::Overwrite).await.map(drop)
    }

    /// Writes an object for other nodes to find, and checks that the store can keep two writers apart.
    pub async fn put_probe(&self, probe: u128) -> Result<()> {
        let key = probe_key(probe);
        self.put_framed(&key, Vec::new(), PutMode::Create).await?;
        if self.put_framed(&key, Vec::new(), PutMode::Create).await? {
            return Err(self.fault("the store ignores If-None-Match, without which snapshots could damage each other"));
        }
        Ok(())
    }

    pub async fn has_probe(&self, probe: u128) -> Result<bool> {
        Ok(self.get_framed(&probe_key(probe)).await?.is_some())
    }

    pub async fn delete_probe(&self, probe: u128) -> Result<()> {
        self.store.delete(&probe_key(probe)).await.map_err(|error| self.failed(error))
    }
}
