//! Runs real nodes on a simulated machine: its scheduler, clock, disks, network and store all follow one seed.
//!
//! `random` draws its faults from the seed, and `schedules` steers them. `RUST_LOG=debug` shows what happens.

mod audit;
mod clients;
mod disk;
mod executor;
mod history;
mod nemesis;
mod network;
mod random;
mod schedules;
mod store;
mod world;
