//! The serial part of a write: checking versions, numbering and logging. A get reads what a version check would.

use std::sync::Arc;

use foldhash::HashMap;
use model::Failure;

use super::recent::Entry;
use super::{Earlier, Moment, Numbering, Prepared, Request, Unindexed, Writer};
use crate::log::{Batch, Extent, Head, Numbered, Operation, Preface};
use crate::write::Last;
use crate::{Condition, Error, Found, Outcome, Result, Stamp, Written};

/// What became of some writes.
pub struct Applied {
    pub results: Vec<Result<Written, Failure>>,
    /// The results rest on this many operations, and may be reported once those are committed.
    pub ops: u64,
    /// Whether any of those operations is new.
    pub appended: bool,
}

impl Numbering {
    fn recent(&self, id: &str) -> Option<Entry> {
        self.recent.get(id).or_else(|| self.being_sealed.as_ref()?.get(id))
    }

    fn last(&self, id: &str, now: Moment) -> Option<Last> {
        self.recent(id).map(|entry| entry.last).or_else(|| self.sealed.last(id, now.deletes_since_ms))
    }

    /// Takes in the operations of a batch that is in the log.
    pub(super) fn record(&mut self, batch: &Batch, preface: &Preface, operations: &[Numbered<'_>]) {
        operations.iter().for_each(|operation| self.recent.record(operation, batch));
        self.ops += operations.len() as u64;
        self.mapping = preface.mapping.clone().or(self.mapping.take());
        self.memory.set(self.recent.heap_bytes());
    }
}

impl Writer {
    /// Numbers and logs the writes whose conditions hold. Nothing is fsynced. After an error none has happened.
    ///
    /// `items` are the places of the writes in their request. The caller follows it with [`index`](Self::index), for
    /// which no reply needs to wait. `None` means that the copy has moved on to a later term.
    pub fn write(
        &self,
        prepared: Prepared,
        items: impl IntoIterator<Item = u32>,
        request: &Request,
        now: Moment,
    ) -> Result<Option<Applied>> {
        let attempt = request.attempt;
        let mut numbering = self.numbering.lock();
        self.check_intact()?;
        let _watch = self.watch_for_panics();
        let Some(_term) = self.store.in_term(self.term) else { return Ok(None) };
        let log = self.store.log();
        let first = numbering.ops;
        let is_logged = numbering.mapping.as_ref().is_some_and(|logged| logged.version == prepared.mapping.version);
        let preface = Preface { time_ms: now.time_ms, mapping: (!is_logged).then(|| prepared.mapping.to_stored()) };
        let size = prepared.writes.iter().map(|write| write.bytes() + 16);
        let mut body = postcard::to_extend(&preface, Vec::with_capacity(size.sum()))?;

        let mut others = request.others.lock();
        others.catch_up(log, attempt.request)?;
        // The batch's own operations, which become `recent` only once they are in the log.
        let mut own: HashMap<&str, Last> = HashMap::default();
        let (mut numbered, mut documents) = (Vec::new(), Vec::new());
        let mut results = Vec::with_capacity(prepared.writes.len());
        for (at, (item, write)) in items.into_iter().zip(prepared.writes.iter()).enumerate() {
            assert!(write.update.is_none(), "an update is resolved before it is numbered");
            let is_new = write.condition == Condition::GeneratedId;
            let last = (!is_new || attempt.is_retry)
                .then(|| own.get(write.id.as_str()).copied().or_else(|| numbering.last(&write.id, now)))
                .flatten();
            let created = last.filter(|_| is_new).map(|last| Written { outcome: Outcome::Created, stamp: last.stamp });
            let earlier = others.of(&write.id, item);
            if let Some(written) = earlier.as_ref().and_then(Earlier::applied).or(created) {
                results.push(Ok(written));
                continue;
            }
            let decided = prepared.document(at).and_then(|document| match (write.next_version(last)?, earlier) {
                (version, None) => Ok((document, version)),
                (_, Some(_)) => Err(Earlier::conflict(&write.id)),
            });
            let (document, version) = match decided {
                Ok(decided) => decided,
                Err(failure) => {
                    results.push(Err(failure));
                    continue;
                }
            };
            let operation = Operation {
                item,
                id: &write.id,
                routing: write.routing.as_deref(),
                source: write.source.as_deref(),
                version,
                replaces: last.is_some_and(|last| !last.deleted),
            };
            let stamp = Stamp { seq_no: first + numbered.len() as u64, term: self.term, version };
            let start = body.len();
            body = postcard::to_extend(&operation, body)?;
            if !is_new {
                own.insert(&write.id, Last { stamp, deleted: write.source.is_none() });
            }
            let operation = Numbered { operation, stamp, extent: Extent::between(start, body.len()) };
            results.push(Ok(operation.written()));
            numbered.push(operation);
            documents.push(document);
        }
        if numbered.is_empty() {
            return Ok(Some(Applied { results, ops: first, appended: false }));
        }

        let head =
            Head { reign: self.store.reign(self.term), first, count: numbered.len() as u32, request: attempt.request };
        let batch = Batch { head, body: body.into() };
        if !log.append(&batch)? {
            return Err(Error::damaged("the log has changed under its writer"));
        }
        others.skip_to(head.end());
        numbering.record(&batch, &preface, &numbered);
        drop((numbered, own));
        self.unindexed.lock().push_back(Unindexed { batch, analyzed: prepared.analyzed, documents });
        Ok(Some(Applied { results, ops: head.end(), appended: true }))
    }

    /// The document after every numbered operation, and the number of those. It may be reported once they are committed.
    pub fn get(&self, id: &str) -> Result<(Option<Found>, u64)> {
        let numbering = self.numbering.lock();
        self.check_intact()?;
        let ops = numbering.ops;
        let found = match numbering.recent(id) {
            Some(Entry { last: Last { deleted: true, .. }, .. }) => None,
            // The lock keeps the operation from being sealed, and so from being trimmed, meanwhile.
            Some(Entry { last: Last { stamp, .. }, extent, checksum, .. }) => {
                let bytes = self.store.log().read_operation(stamp.seq_no, extent, checksum)?;
                let operation: Operation = postcard::from_bytes(&bytes)?;
                let routing = operation.routing.map(str::to_owned);
                operation.source.map(|source| Found { stamp, routing, source: source.to_vec().into() })
            }
            None => {
                let sealed = Arc::clone(&numbering.sealed);
                drop(numbering);
                sealed.get(id)?
            }
        };
        Ok((found, ops))
    }
}
