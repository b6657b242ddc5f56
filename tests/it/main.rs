//! Black-box tests: they start the `ostraca` binary on loopback, and speak HTTP to it.

mod access;
mod aggregations;
mod analysis;
mod api_server;
mod backup;
mod bulk;
#[cfg(target_os = "linux")]
mod burst;
mod cat;
mod clients;
mod conformance;
mod daily;
#[cfg(target_os = "linux")]
mod disk;
mod durability;
mod examples;
#[cfg(target_os = "linux")]
mod faults;
mod fields;
mod flattened;
mod formats;
mod harness;
mod incidents;
mod jobs;
mod lifecycle;
mod limits;
mod memory;
mod metrics;
mod operator;
mod paging;
#[cfg(target_os = "linux")]
mod paging_memory;
mod pipelines;
#[cfg(target_os = "linux")]
mod placement;
mod recovery;
mod requests;
mod scroll;
mod startup;
mod statistics;
mod streams;
mod transfer;
mod updates;
