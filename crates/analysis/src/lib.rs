//! How a text becomes tokens: Elasticsearch's analyzers, and the parts from which users assemble their own.
//!
//! [`Analyzers`] builds them from the `analysis` of an index's settings. An [`Analyzer`] is a pure function of that
//! definition and the text, so a replay of the log gives the tokens of the first time. Word lists in [`files`] are
//! copied into the definition for that reason.
//!
//! Each filter passes over all the tokens of a text before the next one starts. Only the [`standard`] analyzer, which
//! most fields use, has a path of its own that builds no tokens at all.

mod analyzer;
mod built_in;
mod catalog;
mod char_filter;
mod characters;
mod error;
pub mod files;
mod filter;
mod language;
mod ngram;
mod options;
mod pattern;
pub mod standard;
mod token;
mod tokenizer;

pub use analyzer::{Analyzer, Stages};
pub use catalog::{Analyzers, Parts};
pub use char_filter::strip_html;
pub use error::{Error, preview};
pub use pattern::{Pattern, Replacement};
pub use token::{Stream, Token};

/// By how much the longest n-gram or shingle of a new definition may exceed the shortest.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub ngram_diff: u32,
    pub shingle_diff: u32,
}

impl Limits {
    pub const NONE: Self = Self { ngram_diff: u32::MAX, shingle_diff: u32::MAX };
}
