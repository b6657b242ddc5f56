//! Searching one checkpoint, and merging what several shards found.
//!
//! A [`Request`] is resolved against the mappings of its indices into a [`Plan`], and a [`Window`] says which page of
//! it is wanted. Each [`Shard`] is searched on its own, what was [`Found`] is merged, and only the hits of the page
//! are fetched. Nothing here knows of nodes or HTTP. A call blocks until its end or its [`Halt`], and uses no more
//! threads than its [`Shard`] allows.

mod aggs;
mod brief;
mod cache;
mod collapse;
mod collect;
mod decimal;
mod error;
mod fetch;
mod fields;
mod geo;
mod halt;
mod highlight;
mod hit;
mod json;
mod listing;
mod matching;
mod options;
mod plan;
mod query;
mod regexp;
mod request;
mod rescore;
mod shape;
mod shard;
mod sort;
mod source;
mod statistics;
mod suggest;
mod top_hits;
mod window;

pub use aggs::{Aggregated, Aggregations, Limits as AggregationLimits, Partial};
pub use cache::forget_unused;
pub use collapse::{Collapse, Members};
pub use collect::ReadAhead;
pub use error::Error;
use fetch::Fields;
pub use fetch::{Documents, Insight, Question};
pub use fields::{Selection, Wanted};
pub use halt::Halt;
pub use highlight::Highlight;
pub use hit::{Address, Cursor, Hit};
pub use plan::{Found, Plan};
pub use query::{Prepared, Query, TermsLookup};
pub use request::{PointInTime, Request, Slice, Tracking};
pub use rescore::Rescorer;
pub use shard::Shard;
pub use sort::SortKey;
pub use source::SourceFilter;
pub use statistics::{Census, Statistics};
pub use suggest::{Suggested, Suggesters};
pub use window::Window;
