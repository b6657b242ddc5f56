//! A change to one document, and the rules that decide whether it happens.

use bytes::Bytes;
use model::{Failure, Kind, Term};
use serde::{Deserialize, Serialize};

use crate::Update;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    pub id: String,
    pub routing: Option<String>,
    /// The document as the client sent it. `None` deletes.
    pub source: Option<Bytes>,
    pub condition: Condition,
    /// Makes `source` a part to merge into the document. Such a write is [resolved](Self::resolve), never logged.
    pub update: Option<Box<Update>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Condition {
    None,
    /// No document has the id.
    Absent,
    /// The id was made for this write, so there is no need to look it up.
    GeneratedId,
    /// The document is still the one that this operation wrote.
    SeqNo {
        seq_no: u64,
        term: Term,
    },
    /// The client numbers the versions, and this one is newer.
    External {
        version: u64,
        or_equal: bool,
    },
}

/// One sending of some writes. Sending them again under the same `request` applies none of them twice.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub request: u128,
    pub is_retry: bool,
}

/// The operation that last changed a document. The default, in term 0, is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub seq_no: u64,
    pub term: Term,
    pub version: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Created,
    Updated,
    Deleted,
    /// A delete that found nothing. It is an operation all the same, and its version is remembered.
    NotFound,
    /// An update that changed nothing. It is no operation, and its stamp is that of the document.
    Noop,
}

impl Outcome {
    pub(crate) fn of(deletes: bool, replaces: bool) -> Self {
        match (deletes, replaces) {
            (false, false) => Self::Created,
            (false, true) => Self::Updated,
            (true, false) => Self::NotFound,
            (true, true) => Self::Deleted,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    pub outcome: Outcome,
    pub stamp: Stamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    pub stamp: Stamp,
    pub routing: Option<String>,
    pub source: Bytes,
}

/// The last operation on an id: a live document, or a delete that is still remembered.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Last {
    pub(crate) stamp: Stamp,
    pub(crate) deleted: bool,
}

impl Write {
    /// About how much of the log it takes.
    pub fn bytes(&self) -> usize {
        let parts = self.update.iter().flat_map(|update| update.upsert.iter().chain(&update.script));
        self.id.len() + self.source.iter().chain(parts).map(Bytes::len).sum::<usize>()
    }

    /// The version that this write gives its document, or the conflict that stops it.
    pub(crate) fn next_version(&self, last: Option<Last>) -> Result<u64, Failure> {
        let current = last.map(|last| last.stamp.version);
        let live = last.filter(|last| !last.deleted).map(|last| last.stamp);
        let conflict = match (self.condition, live) {
            (Condition::Absent, Some(live)) => format!("document already exists (current version [{}])", live.version),
            (Condition::SeqNo { seq_no, term }, None) => {
                format!("required seqNo [{seq_no}], primary term [{term}]. but no document was found")
            }
            (Condition::SeqNo { seq_no, term }, Some(live)) if (seq_no, term) != (live.seq_no, live.term) => format!(
                "required seqNo [{seq_no}], primary term [{term}]. current document has seqNo [{}] and primary term [{}]",
                live.seq_no, live.term
            ),
            (Condition::External { version, or_equal }, _) => match current {
                Some(current) if current > version || (current == version && !or_equal) => {
                    format!("current version [{current}] is higher or equal to the one provided [{version}]")
                }
                _ => return Ok(version),
            },
            _ => return Ok(current.unwrap_or(0).saturating_add(1)),
        };
        Err(Kind::VersionConflict.because(format_args!("[{}]: version conflict, {conflict}", self.id)))
    }
}
