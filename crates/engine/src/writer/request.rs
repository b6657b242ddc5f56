//! What the other sendings of a request have done, so that this one does none of it again.
//!
//! The log holds only the writes that happened. But each sending decides the writes to one id in order, so one that
//! the log lacks, while it holds a later one to the same id, was passed over. It must stay so: were a create that met
//! a conflict tried again after the delete that followed it, the document would come back.

use std::collections::BTreeMap;

use bytes::Bytes;
use model::{Failure, Kind};
use parking_lot::Mutex;

use crate::{Attempt, Log, Result, Written};

/// One sending of a request, on its way through a [`Writer`](super::Writer) in any number of batches.
pub struct Request {
    pub(super) attempt: Attempt,
    pub(super) others: Mutex<Others>,
}

/// What another sending did about a write.
#[derive(Clone, Debug)]
pub enum Earlier {
    /// With the document that it left.
    Applied(Written, Option<Bytes>),
    /// It did nothing, and went on to this write to the same id.
    PassedOver(Written),
}

#[derive(Default)]
pub(super) struct Others {
    /// By id and place in the request.
    operations: BTreeMap<(String, u32), (Written, Option<Bytes>)>,
    /// The log before this holds no more of them.
    read_to: u64,
}

impl Request {
    pub fn new(attempt: Attempt) -> Self {
        Self { attempt, others: Mutex::default() }
    }

    /// What another sending had done about a write when this one last had a batch numbered.
    pub fn earlier(&self, id: &str, item: u32) -> Option<Earlier> {
        self.others.lock().of(id, item)
    }
}

impl Others {
    /// Nothing may be appended meanwhile.
    pub(super) fn catch_up(&mut self, log: &Log, request: u128) -> Result<()> {
        for batch in log.batches_of(request, self.read_to)? {
            for numbered in batch.decode()?.1 {
                let logged = &numbered.operation;
                let source = logged.source.map(|source| batch.body.slice_ref(source));
                self.operations.insert((logged.id.to_owned(), logged.item), (numbered.written(), source));
            }
        }
        self.skip_to(log.end());
        Ok(())
    }

    pub(super) fn skip_to(&mut self, seq_no: u64) {
        self.read_to = seq_no;
    }

    pub(super) fn of(&self, id: &str, item: u32) -> Option<Earlier> {
        if self.operations.is_empty() {
            return None;
        }
        let next = self.operations.range((id.to_owned(), item)..=(id.to_owned(), u32::MAX)).next();
        next.map(|((_, logged), (written, source))| match *logged == item {
            true => Earlier::Applied(*written, source.clone()),
            false => Earlier::PassedOver(*written),
        })
    }
}

impl Earlier {
    pub(super) fn applied(&self) -> Option<Written> {
        match self {
            Self::Applied(written, _) => Some(*written),
            Self::PassedOver(_) => None,
        }
    }

    /// The result of a write that was passed over, for a reason that no longer holds.
    pub(super) fn conflict(id: &str) -> Failure {
        Kind::VersionConflict.because(format_args!(
            "[{id}]: version conflict, the write was refused, and a later one of its request has changed the document"
        ))
    }
}
