//! Versioned records that change by compare-and-swap.

use std::fmt;
use std::str::FromStr;

use async_trait::async_trait;
use futures::stream::BoxStream;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{DefinitionId, Failure, IndexId, Kind, SharedText};

/// The largest record that a change may leave behind.
const MAX_RECORD_BYTES: usize = 1 << 20;

/// The format of record bodies that this release writes, and the newest that it reads.
const FORMAT: u32 = 1;

/// The name of a record. Its text form is a valid part of a file name and of a Kubernetes object name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Key {
    Cluster,
    Catalog,
    Index(IndexId),
    Mapping(IndexId),
    Definition(DefinitionId),
}

impl Key {
    /// The index that the record belongs to.
    pub fn index(self) -> Option<IndexId> {
        match self {
            Self::Cluster | Self::Catalog | Self::Definition(_) => None,
            Self::Index(index) | Self::Mapping(index) => Some(index),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster => f.write_str("cluster"),
            Self::Catalog => f.write_str("catalog"),
            Self::Index(index) => write!(f, "index-{index}"),
            Self::Mapping(index) => write!(f, "mapping-{index}"),
            Self::Definition(id) => write!(f, "definition-{id}"),
        }
    }
}

impl FromStr for Key {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        let key = match text.split_once('-') {
            None if text == "cluster" => Some(Self::Cluster),
            None if text == "catalog" => Some(Self::Catalog),
            Some(("index", id)) => id.parse().ok().map(Self::Index),
            Some(("mapping", id)) => id.parse().ok().map(Self::Mapping),
            Some(("definition", id)) => id.parse().ok().map(Self::Definition),
            _ => None,
        };
        key.ok_or_else(|| Kind::Internal.because(format_args!("[{text}] names no state record")))
    }
}

/// What a record's body decodes to.
pub trait Document: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

/// One value of one record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub key: Key,
    pub format: u32,
    /// Rises by one with every change. Unlike a [`Version`], it survives a restore of the store.
    pub counter: u64,
    /// A [`Document`] as JSON.
    pub body: SharedText,
}

impl Record {
    pub fn encode(key: Key, counter: u64, document: &impl Document) -> Result<Self, Failure> {
        let body = serde_json::to_string(document).map_err(|error| Kind::Internal.because(error))?;
        if body.len() > MAX_RECORD_BYTES {
            let reason = format!("the change would grow the state record [{key}] past {MAX_RECORD_BYTES} bytes");
            return Err(Kind::IllegalArgument.because(reason));
        }
        Ok(Self { key, format: FORMAT, counter, body: body.into() })
    }

    /// Whether a store that holds `stored` now, after it has held this, must have lost it.
    pub fn outranks(&self, stored: Option<&Self>) -> bool {
        stored.is_none_or(|stored| stored.counter <= self.counter && stored != self)
    }

    pub fn decode<D: Document>(&self) -> Result<D, Failure> {
        serde_json::from_str(&self.json()?.text()).map_err(|error| self.unreadable(error))
    }

    /// The body, if this release knows its format.
    pub fn json(&self) -> Result<&SharedText, Failure> {
        match self.format {
            ..=FORMAT => Ok(&self.body),
            newer => Err(self.unreadable(format_args!("format {newer} is from a newer release"))),
        }
    }

    fn unreadable(&self, why: impl fmt::Display) -> Failure {
        Kind::Internal.because(format_args!("cannot read the state record [{}]: {why}", self.key))
    }
}

/// A store's own token for one value of a record. Only that store can interpret it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version(pub String);

#[derive(Clone, Debug)]
pub struct Stored {
    pub record: Record,
    pub version: Version,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// Every record. It comes first, and again whenever the watch may have missed a change.
    Listed(Vec<Record>),
    Changed(Record),
    Removed(Key),
}

/// Where a cluster's records live. A store that cannot be reached fails with [`Kind::StoreUnavailable`].
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// The latest value of a record, never a cached one.
    async fn read(&self, key: Key) -> Result<Option<Stored>, Failure>;

    /// The latest value of every record.
    async fn list(&self) -> Result<Vec<Record>, Failure>;

    /// Writes `record` if its key still has the version `expected`, or no value when that is `None`.
    ///
    /// `false` means that nothing was written. After an error the outcome is unknown.
    async fn swap(&self, expected: Option<&Version>, record: &Record) -> Result<bool, Failure>;

    /// Removes a record, if it exists.
    async fn delete(&self, key: Key) -> Result<(), Failure>;

    /// Follows every record, in the order of the changes. It reconnects by itself and never ends.
    fn watch(&self) -> BoxStream<'static, Event>;
}

/// Changes one record, and returns its value afterwards.
///
/// `decide` gets the latest value, and gives the next one or `None` to leave it as it is. When the swap loses a
/// race, `decide` runs again on the winner's value, so it must check all of its conditions each time.
///
/// `seen` is the newest value that the caller knows. A store that has lost it is unavailable until someone has
/// written it back.
pub async fn update<D: Document>(
    store: &dyn Store,
    key: Key,
    seen: Option<&Record>,
    mut decide: impl FnMut(Option<D>) -> Result<Option<D>, Failure>,
) -> Result<Option<Record>, Failure> {
    loop {
        let (stored, version) = store.read(key).await?.map(|stored| (stored.record, stored.version)).unzip();
        if seen.is_some_and(|seen| seen.outranks(stored.as_ref())) {
            return Err(
                Kind::StoreUnavailable.because(format_args!("the store has lost changes to the record [{key}]"))
            );
        }
        let Some(next) = decide(stored.as_ref().map(Record::decode).transpose()?)? else { return Ok(stored) };
        let record = Record::encode(key, stored.map_or(1, |record| record.counter + 1), &next)?;
        if store.swap(version.as_ref(), &record).await? {
            return Ok(Some(record));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Catalog;

    #[test]
    fn keys_survive_their_text_form() {
        let (mapping, definition) = (Key::Mapping(IndexId::random()), Key::Definition(DefinitionId::random()));
        for key in [Key::Cluster, Key::Catalog, Key::Index(IndexId(7)), mapping, definition] {
            assert_eq!(key.to_string().parse(), Ok(key));
        }
        assert!("template-x".parse::<Key>().is_err());
    }

    #[test]
    fn rewriting_a_record_keeps_what_a_newer_release_put_in_it() {
        let body = r#"{"indices":{},"tombstones":[],"omens":{"a":1}}"#.into();
        let catalog: Catalog = Record { key: Key::Catalog, format: FORMAT, counter: 1, body }.decode().unwrap();
        assert!(Record::encode(Key::Catalog, 2, &catalog).unwrap().body.text().contains(r#""omens":{"a":1}"#));
    }

    #[test]
    fn a_record_past_one_mebibyte_is_refused() {
        let mut catalog = Catalog::default();
        catalog.indices.insert("x".repeat(MAX_RECORD_BYTES), IndexId(1));
        assert_eq!(Record::encode(Key::Catalog, 1, &catalog).unwrap_err().kind, Kind::IllegalArgument);
    }
}
