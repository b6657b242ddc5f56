//! What the log holds: batches of numbered operations.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Reign;
use crate::{Outcome, Result, Stamp, Written};

/// Operations that were numbered together. A batch is the same on every copy, and is never split.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    pub(crate) head: Head,
    /// A [`Preface`], then each [`Operation`].
    pub(crate) body: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Head {
    pub(crate) reign: Reign,
    pub(crate) first: u64,
    pub(crate) count: u32,
    /// See [`Attempt`](crate::Attempt).
    pub(crate) request: u128,
}

impl Head {
    pub(crate) fn end(&self) -> u64 {
        self.first + u64::from(self.count)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Preface {
    pub(crate) time_ms: u64,
    /// The mapping of this batch and the following ones, if it is not that of the batch before.
    pub(crate) mapping: Option<StoredMapping>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StoredMapping {
    pub(crate) version: u64,
    pub(crate) json: model::SharedText,
}

/// A write with every decision made, so that replaying it makes none.
#[derive(Serialize, Deserialize)]
pub(crate) struct Operation<'a> {
    /// Its place among the writes of its request.
    pub(crate) item: u32,
    pub(crate) id: &'a str,
    pub(crate) routing: Option<&'a str>,
    #[serde(with = "serde_bytes")]
    pub(crate) source: Option<&'a [u8]>,
    pub(crate) version: u64,
    /// Whether the id had a live document.
    pub(crate) replaces: bool,
}

/// Where an operation lies in its batch's body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

impl Extent {
    pub(crate) fn between(start: usize, end: usize) -> Self {
        Self { start: start as u32, len: (end - start) as u32 }
    }

    /// With this, one operation is checked without reading the rest of its batch.
    pub(crate) fn checksum(self, batch: &Batch) -> u32 {
        crc32fast::hash(&batch.body[self.start as usize..][..self.len as usize])
    }
}

pub(crate) struct Numbered<'a> {
    pub(crate) operation: Operation<'a>,
    pub(crate) stamp: Stamp,
    pub(crate) extent: Extent,
}

impl Numbered<'_> {
    pub(crate) fn written(&self) -> Written {
        Written { outcome: Outcome::of(self.operation.source.is_none(), self.operation.replaces), stamp: self.stamp }
    }
}

impl Batch {
    /// The number of the operation after its last.
    pub fn end(&self) -> u64 {
        self.head.end()
    }

    pub fn operations(&self) -> u64 {
        self.head.count.into()
    }

    pub fn bytes(&self) -> u64 {
        self.body.len() as u64
    }

    pub(crate) fn decode(&self) -> Result<(Preface, Vec<Numbered<'_>>)> {
        let (preface, mut rest) = postcard::take_from_bytes(&self.body)?;
        let mut operations = Vec::with_capacity(rest.len().min(self.head.count as usize));
        for seq_no in self.head.first..self.end() {
            let start = self.body.len() - rest.len();
            let operation: Operation;
            (operation, rest) = postcard::take_from_bytes(rest)?;
            let stamp = Stamp { seq_no, term: self.head.reign.term(), version: operation.version };
            operations.push(Numbered {
                operation,
                stamp,
                extent: Extent::between(start, self.body.len() - rest.len()),
            });
        }
        Ok((preface, operations))
    }
}
