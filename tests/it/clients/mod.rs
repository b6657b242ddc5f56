//! The protocol that clients rely on, and the requests of those that `tests/clients` cannot install.
//!
//! Each replay sends what a client's source shows it to send, with its headers, and checks what it reads of the reply.

mod benchmarks;
mod caller;
mod ecs;
mod filebeat;
mod grafana;
mod java;
mod logstash;
mod protocol;
mod shippers;
