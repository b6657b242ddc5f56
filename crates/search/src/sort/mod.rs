//! Sorting, in three steps.
//!
//! A [`SortKey`] is what the request says. An [`Order`] is the keys resolved against the mappings of every index in
//! the search, so that all shards mean the same by a value. [`Cells`] is the order as one segment reads it: nothing
//! but `u64`s, the least first.

mod cells;
mod distance;
mod key;
mod kind;
mod nested;
mod numbers;
mod order;
mod terms;
mod values;

pub(crate) use cells::{Cells, Match};
pub use key::SortKey;
pub(crate) use order::Order;
