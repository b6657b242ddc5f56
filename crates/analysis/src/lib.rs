//! How a text becomes tokens.

pub mod standard;
