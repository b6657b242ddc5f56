//! Turns an update into a write of the whole document, so that the log holds its result and a replay decides nothing.

mod edit;
mod merge;

use bytes::Bytes;
use model::{Failure, Kind};
use script::{Purpose, Script};
use serde::{Deserialize, Serialize};

pub use self::edit::{Edit, Edited};
use crate::write::Last;
use crate::{Condition, Found, Write};

type Result<T> = std::result::Result<T, Failure>;

/// As long as the body of a request may be, so that any document can be sent again.
const MAX_DOCUMENT_BYTES: usize = 100 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Update {
    /// The document to create if there is none.
    pub upsert: Option<Bytes>,
    /// As JSON, which takes far less memory than it does compiled. It stands in for the part to merge.
    pub script: Option<Bytes>,
    /// Whether the script runs on `upsert` too.
    pub scripts_upsert: bool,
    /// Whether to write the document even if the part changes nothing in it.
    pub rewrites: bool,
    /// Whether the reply holds the document that results.
    pub returns_source: bool,
}

#[derive(Debug)]
pub enum Resolved {
    /// It meets a conflict if the document has changed since it was read.
    Write(Write),
    /// A script may also decline to create a document.
    Noop(Option<Found>),
}

impl Write {
    /// What an update amounts to, given the document as it is. Its parts must have passed [`mapping::check_object`].
    ///
    /// The name of the `index` and the time are for a script to see.
    pub fn resolve(&self, update: &Update, current: Option<Found>, index: &str, now_ms: u64) -> Result<Resolved> {
        let stamp = current.as_ref().map(|found| found.stamp);
        let routing = current.as_ref().and_then(|found| found.routing.clone()).or_else(|| self.routing.clone());
        let run = |script: &Bytes, source| {
            let (id, version) = (Some(self.id.clone()), stamp.map(|stamp| stamp.version));
            let edit = Edit { index: index.to_owned(), id, routing: routing.clone(), version, now_ms };
            let script = serde_json::from_slice(script).map_err(|error| Kind::Parsing.because(error))?;
            edit.in_place(&Script::parse(&script, Purpose::Edit)?, source)
        };
        let edited = match (&current, &update.upsert, &update.script) {
            (None, None, _) => return Err(self.missing()),
            (None, Some(upsert), Some(script)) if update.scripts_upsert => run(script, upsert)?,
            (None, Some(upsert), _) => Edited::Write(upsert.clone()),
            (Some(found), _, script) => {
                self.next_version(Some(Last { stamp: found.stamp, deleted: false }))?;
                match script {
                    Some(script) => run(script, &found.source)?,
                    None => self.merge_into(&found.source, update)?,
                }
            }
        };
        let source = match edited {
            Edited::Write(source) if source.len() > MAX_DOCUMENT_BYTES => {
                let reason = format!("[{}]: the document would pass {} MB", self.id, MAX_DOCUMENT_BYTES >> 20);
                return Err(Kind::TooLarge.because(reason));
            }
            Edited::Write(source) => Some(source),
            Edited::Delete => None,
            Edited::Noop => return Ok(Resolved::Noop(current)),
        };
        let condition = stamp.map_or(Condition::Absent, |it| Condition::SeqNo { seq_no: it.seq_no, term: it.term });
        Ok(Resolved::Write(Self { id: self.id.clone(), routing, source, condition, update: None }))
    }

    fn merge_into(&self, document: &Bytes, update: &Update) -> Result<Edited> {
        match merge::merge(document, self.source.as_deref().unwrap_or(b"{}")) {
            Ok(Some(merged)) => Ok(Edited::Write(merged.into())),
            Ok(None) if update.rewrites => Ok(Edited::Write(document.clone())),
            Ok(None) => Ok(Edited::Noop),
            Err(error) => Err(Kind::MapperParsing.because(format_args!("cannot update: {error}"))),
        }
    }

    /// The failure of an update that finds nothing to change.
    pub fn missing(&self) -> Failure {
        Kind::DocumentMissing.because(format_args!("[{}]: document missing", self.id))
    }
}
