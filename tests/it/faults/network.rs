//! Network namespaces on a bridge: one for each node, and a hub for the clients.
//!
//! The machine's own network gets no link, address or rule, and no namespace has a route beyond the bridge. Threads
//! enter a namespace instead, and the sockets and processes that they make stay in it.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::process::Command;
use std::sync::Arc;
use std::{io, panic, thread};

use super::NODES;

const HUB_ADDRESS: &str = "10.0.0.254";

pub(super) struct Network {
    pub hub: Arc<Netns>,
    pub nodes: [Netns; NODES],
}

/// Dropping it removes it, with its links and rules.
pub(super) struct Netns(String);

pub(super) fn address(node: usize) -> String {
    format!("10.0.0.{}", node + 1)
}

impl Network {
    pub(super) fn create() -> Self {
        let prefix = format!("ostraca-faults-{:08x}", fastrand::u32(..));
        let hub = Netns::create(format!("{prefix}-hub"));
        hub.ip("link add name switch type bridge");
        hub.ip(&format!("address add {HUB_ADDRESS}/24 dev switch"));
        hub.ip("link set switch up");
        let nodes = std::array::from_fn(|node| {
            let netns = Netns::create(format!("{prefix}-{node}"));
            hub.ip(&format!("link add name port{node} type veth peer name eth0 netns {}", netns.0));
            hub.ip(&format!("link set port{node} master switch up"));
            netns.ip(&format!("address add {}/24 dev eth0", address(node)));
            netns.ip("link set eth0 up");
            netns
        });
        Self { hub: Arc::new(hub), nodes }
    }
}

impl Netns {
    fn create(name: String) -> Self {
        ip(["netns", "add", &name]).expect("making a network namespace takes root");
        let netns = Self(name);
        netns.ip("link set lo up");
        netns
    }

    fn ip(&self, command: &str) {
        ip(["-netns", &self.0].into_iter().chain(command.split(' '))).unwrap();
    }

    /// Silently drops each arriving packet that one of these nftables expressions matches, and no other.
    pub(super) fn drop_packets(&self, matches: &[String]) {
        let rules: String = matches.iter().map(|packets| format!("{packets} drop; ")).collect();
        let script =
            format!("flush ruleset; table ip cuts {{ chain input {{ type filter hook input priority 0; {rules}}}; }}");
        ip(["netns", "exec", &self.0, "nft", &script]).unwrap();
    }

    /// Runs `work` on a thread in this namespace.
    pub(super) fn within<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let work = || {
            self.enter();
            work()
        };
        thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|cause| panic::resume_unwind(cause))
    }

    /// Moves the calling thread here.
    #[expect(unsafe_code)]
    pub(super) fn enter(&self) {
        let file = File::open(format!("/var/run/netns/{}", self.0)).unwrap();
        // SAFETY: `setns` takes no pointer, and `file` is open throughout.
        let status = unsafe { libc::setns(file.as_raw_fd(), libc::CLONE_NEWNET) };
        assert_eq!(status, 0, "cannot enter {}: {}", self.0, io::Error::last_os_error());
    }
}

impl Drop for Netns {
    fn drop(&mut self) {
        if let Err(error) = ip(["netns", "delete", &self.0]) {
            eprintln!("the network namespace {} is left behind: {error}", self.0);
        }
    }
}

fn ip<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Result<(), String> {
    let output = Command::new("ip").args(arguments).output().map_err(|error| format!("cannot run ip: {error}"))?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}
