//! A search node: its flags, its HTTP API, its metrics, and the order in which it starts and stops.

mod api;
mod departure;
mod flags;
mod heap;
mod http;
mod lifecycle;
mod metrics;
mod probes;
mod vitals;

use std::sync::Arc;

use coordinator::Coordinator;

pub use crate::flags::Flags;
pub use crate::lifecycle::run;

/// What every handler can reach.
struct Node {
    name: String,
    coordinator: Arc<Coordinator>,
    metrics: Arc<metrics::Metrics>,
    /// The memory that gzipped bodies may hold until they are inflated.
    gzipped: http::Budget,
    /// The memory that request bodies may hold.
    bodies: http::Budget,
    /// The memory that the actions of bulks may hold.
    actions: http::Budget,
    vitals: vitals::Vitals,
}
