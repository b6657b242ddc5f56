//! Field types, and how a JSON document becomes the typed values that an index holds.
//!
//! A [`Mapping`] is immutable. [`Mapping::merge`] applies a user's definition to it and [`Mapping::grow`] a document's
//! new fields, each giving a new one. [`Mapping::analyze`] checks a source and appends its values to an [`Analyzed`].
//! Searches read their values with the same code that reads those of documents: [`FieldKind`], [`NumberType`],
//! [`DateFormat`], [`ip`] and [`standard_tokens`].

mod analyze;
mod analyzed;
pub mod code;
pub mod completion;
mod date;
mod dynamic;
mod error;
mod field;
pub mod geo;
pub mod ip;
mod json;
mod members;
mod merge;
mod nested;
mod number;
mod parameters;
mod render;
mod template;
mod tree;
mod values;

pub use analysis::standard::{Token, lowercase, standard_tokens, token_type};
pub use analyze::Analysis;
pub use analyzed::{Analyzed, Entry, Place, Tokens};
pub use date::{DateFormat, NANOS_PER_MS, Round, time_zone};
pub use error::Error;
pub use field::{Field, FieldId, FieldKind, scalar_text};
pub use json::check_object;
pub use members::Members;
pub use nested::Nested;
pub use number::NumberType;
pub use parameters::POSITION_INCREMENT_GAP;
pub use tree::{Alias, Limits, Mapping, is_metadata};
