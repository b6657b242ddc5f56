//! `ostraca import` and `ostraca export`: moves documents between files and clusters.
//!
//! Both are plain clients of the HTTP API, so the other end may be Ostraca, Elasticsearch or OpenSearch. A document's
//! source is never decoded and written again: its numbers and strings arrive as they were.

mod access;
mod bulk;
mod client;
mod copy;
mod export;
mod hit;
mod import;
mod lines;
mod options;
mod progress;
mod scroll;
mod tally;

pub use crate::access::redact;
pub use crate::options::Command;

impl Command {
    /// Fails if anything was left out, after a summary of what was done.
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Import(options) => match options.source() {
                Some(source) => copy::run(&options, &source),
                None => import::run(&options),
            },
            Self::Export(options) => export::run(&options),
        }
    }
}
