//! Starts nodes, talks to them, and keeps track of what they promised.

mod client;
#[cfg(target_os = "linux")]
mod disk;
mod ledger;
mod node;
mod operator;
mod paging;
mod records;
mod s3;
mod trio;

use std::net::{SocketAddr, TcpListener};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;

pub(crate) use self::client::{Client, Reply, lines, only};
#[cfg(target_os = "linux")]
pub(crate) use self::disk::SmallDisk;
pub(crate) use self::ledger::Ledger;
pub(crate) use self::node::{Node, Process, files_under};
pub(crate) use self::operator::{Operator, Release, render};
pub(crate) use self::paging::{hits, ids};
pub(crate) use self::s3::S3;
pub(crate) use self::trio::{CLUSTER, Namespace, Trio, kubectl};

/// How long anything may take before a test fails. It is generous, because tests share a machine that may be slow.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// Polls until `condition` holds.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// Polls until `probe` gives a value.
#[track_caller]
pub(crate) fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Distinct addresses on loopback that were free a moment ago, for a program that cannot say which port it got.
pub(crate) fn free_addresses<const N: usize>() -> [SocketAddr; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.map(|listener| listener.local_addr().unwrap())
}

/// Text that does not compress.
pub(crate) fn noise(rng: &mut Rng, bytes: usize) -> String {
    (0..bytes).map(|_| rng.alphanumeric()).collect()
}

pub(crate) struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
