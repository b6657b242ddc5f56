//! Runs real nodes on a simulated machine: its scheduler, clock, disks, network and store all follow one seed.

mod clients;
mod disk;
mod executor;
mod history;
mod network;
mod random;
mod store;
mod world;
