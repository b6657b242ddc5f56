//! Ingest pipelines: lists of processors that change a document before it is routed.
//!
//! [`Pipeline::parse`] compiles a definition, and refuses by name whatever it does not implement. A [`Run`] takes a
//! [`Document`] through it. Nothing here does I/O or reads a clock, and what one document may cost is bounded.

mod document;
mod options;
mod path;
mod pipeline;
mod processor;
mod run;
mod simulate;
mod spelling;
mod template;
#[cfg(test)]
mod tests;

use model::{Failure, Kind};

pub use self::document::{Document, Metadata, Moment};
pub use self::pipeline::Pipeline;
pub use self::run::{Fate, Pipelines, Run};
pub use self::simulate::simulate;

type Result<T, E = Failure> = std::result::Result<T, E>;

/// A fault of one document. Its status tells a shipper not to send the document again.
fn fault(reason: impl ToString) -> Failure {
    Kind::IllegalArgument.because(reason)
}
