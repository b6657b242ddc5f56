//! Field types, and how a JSON document becomes the typed values that an index holds.
//!
//! A [`Mapping`] is immutable. [`Mapping::merge`] applies a user's definition to it and [`Mapping::grow`] a document's
//! new fields, each giving a new one. [`Mapping::analyze`] checks a source and appends its values to an [`Analyzed`].
//! Searches read their values with the same code that reads those of documents: [`FieldKind`], [`NumberType`],
//! [`DateFormat`], [`ip`] and each field's [`Analyzer`].

mod analyze;
mod analyzed;
mod basis;
pub mod code;
pub mod completion;
mod date;
mod define;
mod dynamic;
mod error;
mod field;
mod flattened;
pub mod geo;
mod index;
pub mod ip;
mod json;
mod members;
mod merge;
mod nested;
mod number;
mod parameters;
pub mod range;
mod references;
mod render;
mod share;
mod source;
mod template;
mod timestamp;
mod tree;
mod values;

pub use analysis::standard::lowercase;
pub use analysis::{Analyzer, Error as AnalysisError, Token};
pub use analyze::Analysis;
pub use analyzed::{Analyzed, Entry, Place, Tokens};
pub use basis::{Similarity, analysis_limits};
pub use date::{DateFormat, NANOS_PER_MS, Round, time_zone};
pub use error::Error;
pub use field::{Field, FieldId, FieldKind, scalar_text};
pub use flattened::Key as FlattenedKey;
pub use json::check_object;
pub use members::Members;
pub use nested::Nested;
pub use number::NumberType;
pub use source::SourceRules;
pub use timestamp::TIMESTAMP;
pub use tree::{Alias, Limits, Mapping, is_metadata};
