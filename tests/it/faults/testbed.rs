//! Three processes, each in a network namespace, and the means to hurt them.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::api::Api;
use super::network::{self, Network};
use super::schedule::{Fault, Step};
use super::{NODES, setting};
use crate::harness::{CLUSTER, Client, Namespace, wait_until};

const HTTP_PORT: u16 = 9200;
const PASSWORD: &str = "correct horse";

/// After a failure it keeps its directory, which has each node's data and log, and the times of the faults.
pub(super) struct Testbed {
    processes: [Option<Child>; NODES],
    active: Vec<Fault>,
    pub api: Api,
    pub network: Network,
    namespace: Namespace,
    directory: TempDir,
}

/// It works on a thread in the hub.
pub(super) fn client(node: usize, patience: Duration) -> Client {
    Client::with_patience(&format!("{}:{HTTP_PORT}", network::address(node)), patience).as_user("admin", PASSWORD)
}

impl Testbed {
    pub(super) fn start() -> Self {
        let (namespace, network) = (Namespace::with_cluster(), Network::create());
        let api = Api::relay(&network, &namespace);
        let directory = TempDir::with_prefix("ostraca-faults-").unwrap();
        let identity = rcgen::generate_simple_self_signed([model::PEER_NAME.to_owned()]).unwrap();
        let (cert, key) = (identity.cert.pem(), identity.signing_key.serialize_pem());
        for (file, text) in [("admin.password", PASSWORD), ("admin.roles", "superuser"), ("cert", &cert), ("key", &key)]
        {
            fs::write(directory.path().join(file), text).unwrap();
        }
        let mut testbed =
            Self { processes: Default::default(), active: Vec::new(), api, network, namespace, directory };
        (0..NODES).for_each(|node| testbed.spawn(node));
        testbed.await_green();
        testbed
    }

    pub(super) fn take(&mut self, step: Step) {
        writeln!(self.log("faults"), "{:.3} {step:?}", SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64())
            .unwrap();
        match step {
            Step::Begin(fault) => self.begin(fault),
            Step::End(fault) => self.end(fault),
        }
    }

    fn begin(&mut self, fault: Fault) {
        self.active.push(fault);
        match fault {
            Fault::Kill(node) => self.kill(&[node]),
            Fault::Terminate(node) => self.signal(node, Signal::TERM),
            Fault::Freeze(node) => self.signal(node, Signal::STOP),
            Fault::KillAll => self.kill(&[0, 1, 2]),
            Fault::Isolate(_) | Fault::Cut(..) | Fault::CutOneWay { .. } | Fault::CutFromApi(_) => self.filter(),
            Fault::PauseApi => self.api.set_paused(true),
        }
    }

    fn end(&mut self, fault: Fault) {
        self.active.retain(|other| *other != fault);
        match fault {
            Fault::Kill(node) | Fault::Terminate(node) => self.restart(node),
            Fault::Freeze(node) => self.signal(node, Signal::CONT),
            Fault::KillAll => (0..NODES).for_each(|node| self.restart(node)),
            Fault::Isolate(_) | Fault::Cut(..) | Fault::CutOneWay { .. } | Fault::CutFromApi(_) => self.filter(),
            Fault::PauseApi => self.api.set_paused(false),
        }
    }

    /// Makes each node's packet filter that of the active faults.
    fn filter(&self) {
        for (to, netns) in self.network.nodes.iter().enumerate() {
            let senders = (0..NODES).filter(|&from| self.active.iter().any(|fault| fault.cuts(from, to)));
            let mut matches: Vec<_> = senders.map(|from| format!("ip saddr {}", network::address(from))).collect();
            if self.active.contains(&Fault::CutFromApi(to)) {
                matches.extend(["sport", "dport"].map(|end| format!("iif lo tcp {end} {}", self.api.port)));
            }
            netns.drop_packets(&matches);
        }
    }

    fn signal(&mut self, node: usize, signal: Signal) {
        let process = self.processes[node].as_mut().unwrap();
        assert_eq!(process.try_wait().unwrap(), None, "node {node} has ended by itself");
        kill_process(Pid::from_child(process), signal).unwrap();
    }

    fn kill(&mut self, nodes: &[usize]) {
        nodes.iter().for_each(|&node| self.signal(node, Signal::KILL));
        nodes.iter().for_each(|&node| _ = self.processes[node].as_mut().unwrap().wait().unwrap());
    }

    /// Kills a node that is still stopping, as a kubelet does when its time is up.
    fn restart(&mut self, node: usize) {
        let mut process = self.processes[node].take().unwrap();
        process.kill().unwrap();
        let status = process.wait().unwrap();
        let signalled = [Signal::KILL, Signal::TERM].iter().any(|signal| status.signal() == Some(signal.as_raw()));
        assert!(status.success() || signalled, "node {node} has ended with {status}");
        self.spawn(node);
    }

    fn spawn(&mut self, node: usize) {
        let (ip, name) = (network::address(node), format!("{CLUSTER}-{node}"));
        let binary = setting("FAULTS_BINARY").unwrap_or(PathBuf::from(env!("CARGO_BIN_EXE_ostraca")));
        let mut command = Command::new(binary);
        command.args(["--cluster", CLUSTER, "--namespace", self.namespace.name(), "--node-name", &name]);
        command.arg("--data-dir").arg(self.data_dir(node)).arg(format!("--listen={ip}:{HTTP_PORT}"));
        // A container restarts at its old address, and a pod at a new one.
        command.arg(format!("--transport-listen={ip}:{}", fastrand::u16(9300..9302)));
        for (flag, file) in
            [("users-dir", ""), ("transport-cert", "cert"), ("transport-key", "key"), ("transport-ca", "cert")]
        {
            command.arg(format!("--{flag}")).arg(self.directory.path().join(file));
        }
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(self.log(&name));
        self.processes[node] = Some(self.network.nodes[node].within(|| command.spawn()).unwrap());
    }

    pub(super) fn data_dir(&self, node: usize) -> PathBuf {
        self.directory.path().join(format!("data-{node}"))
    }

    fn log(&self, name: &str) -> File {
        File::options().create(true).append(true).open(self.directory.path().join(format!("{name}.log"))).unwrap()
    }

    /// Waits until each node sees the others, and every copy in sync.
    pub(super) fn await_green(&self) {
        let is_green = |node| {
            let health = client(node, Duration::from_secs(2)).try_send("GET", "/_cluster/health", &[], "");
            health.is_ok_and(|health| health.body["status"] == "green" && health.body["number_of_nodes"] == NODES)
        };
        self.network.hub.within(|| wait_until("the cluster is green", || (0..NODES).all(is_green)));
    }

    /// A panic ends only its task, so nothing but the log shows it.
    pub(super) fn assert_no_panic(&self) {
        for node in 0..NODES {
            let log = fs::read_to_string(self.directory.path().join(format!("{CLUSTER}-{node}.log"))).unwrap();
            assert_eq!(log.lines().find(|line| line.contains("panicked at")), None, "on node {node}");
        }
    }
}

impl Drop for Testbed {
    fn drop(&mut self) {
        for process in self.processes.iter_mut().flatten() {
            let _ = process.kill();
            let _ = process.wait();
        }
        if thread::panicking() {
            self.directory.disable_cleanup(true);
            eprintln!("The logs and the data are in {}", self.directory.path().display());
        }
    }
}
