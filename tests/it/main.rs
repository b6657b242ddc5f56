//! Black-box tests: they start the `ostraca` binary on loopback, and speak HTTP to it.

mod aggregations;
mod api_server;
mod bulk;
mod cat;
mod conformance;
mod durability;
mod examples;
mod harness;
mod metrics;
mod requests;
mod scroll;
mod startup;
