//! Several nodes in one process, over loopback and a shared store.

mod contexts;
mod failover;
mod recovery;
mod sim;
mod world;
