//! Turns an update into a write of the whole document, so that the log holds its result and a replay decides nothing.

mod merge;

use bytes::Bytes;
use model::{Failure, Kind};
use serde::{Deserialize, Serialize};

use crate::write::Last;
use crate::{Condition, Found, Write};

/// As long as the body of a request may be, so that any document can be sent again.
const MAX_DOCUMENT_BYTES: usize = 100 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Update {
    /// The document to create if there is none.
    pub upsert: Option<Bytes>,
    /// Whether to write the document even if nothing in it changes.
    pub rewrites: bool,
    /// Whether the reply holds the document that results.
    pub returns_source: bool,
}

#[derive(Debug)]
pub enum Resolved {
    /// It meets a conflict if the document has changed since it was read.
    Write(Write),
    Noop(Found),
}

impl Write {
    /// What an update amounts to, given the document as it is. Its parts must have passed [`mapping::check_object`].
    pub fn resolve(&self, update: &Update, current: Option<Found>) -> Result<Resolved, Failure> {
        let whole = |source, routing: Option<String>, condition| {
            let routing = routing.or_else(|| self.routing.clone());
            Resolved::Write(Self { id: self.id.clone(), routing, source: Some(source), condition, update: None })
        };
        let Some(current) = current else {
            let upsert = update.upsert.clone().ok_or_else(|| self.missing())?;
            return Ok(whole(upsert, None, Condition::Absent));
        };
        self.next_version(Some(Last { stamp: current.stamp, deleted: false }))?;
        let merged = merge::merge(&current.source, self.source.as_deref().unwrap_or(b"{}"));
        let merged = merged.map_err(|error| Kind::MapperParsing.because(format_args!("cannot update: {error}")))?;
        let source = match merged {
            Some(merged) if merged.len() > MAX_DOCUMENT_BYTES => {
                let reason = format!("[{}]: the document would pass {} MB", self.id, MAX_DOCUMENT_BYTES >> 20);
                return Err(Kind::TooLarge.because(reason));
            }
            Some(merged) => merged.into(),
            None if update.rewrites => current.source,
            None => return Ok(Resolved::Noop(current)),
        };
        let unchanged = Condition::SeqNo { seq_no: current.stamp.seq_no, term: current.stamp.term };
        Ok(whole(source, current.routing, unchanged))
    }

    /// The failure of an update that finds nothing to change.
    pub fn missing(&self) -> Failure {
        Kind::DocumentMissing.because(format_args!("[{}]: document missing", self.id))
    }
}
