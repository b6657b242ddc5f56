//! The command line.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use axum::http::uri::Authority;
use clap::Parser;

const AFTER_HELP: &str = "\
Logs go to stderr; RUST_LOG sets their level (default: info). Once the node serves, it prints one line to stdout:
\"Ostraca is listening on http://ADDR\", or https. A browser finds a page at /_ui there.
SIGTERM or SIGINT stops it cleanly.";

/// A search node that speaks the Elasticsearch API.
#[derive(Parser)]
#[command(name = "ostraca", version, propagate_version = true, after_help = AFTER_HELP)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Flags {
    /// A tool to run instead of a node.
    #[command(subcommand)]
    pub tool: Option<transfer::Command>,

    /// The directory for the node's data; it is created if it is missing
    #[arg(long, env = "OSTRACA_DATA_DIR", value_name = "DIR", default_value = "./data")]
    pub data_dir: PathBuf,

    /// The directory that holds the files which `synonyms_path` and the like name [default: none may be named]
    #[arg(long, env = "OSTRACA_ANALYSIS_DIR", value_name = "DIR")]
    pub analysis_dir: Option<PathBuf>,

    /// Directories under which repositories of type fs may lie, separated by commas [default: none may be registered]
    #[arg(long, env = "OSTRACA_SNAPSHOT_DIR", value_name = "DIR", value_delimiter = ',')]
    pub snapshot_dir: Vec<PathBuf>,

    /// The directory with CLIENT/access_key and CLIENT/secret_key for repositories of type s3 [default: no keys]
    #[arg(long, env = "OSTRACA_S3_KEYS_DIR", value_name = "DIR")]
    pub s3_keys_dir: Option<PathBuf>,

    /// Where to serve the HTTP API, as IP:PORT; port 0 picks a free one. Only loopback without --users-dir
    #[arg(long, env = "OSTRACA_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:9200")]
    pub listen: SocketAddr,

    /// The directory of users and roles, which is read again as it changes [default: no authentication]
    #[arg(long, env = "OSTRACA_USERS_DIR", value_name = "DIR")]
    pub users_dir: Option<PathBuf>,

    /// Serve HTTPS with this PEM certificate and its chain, which are read again as they change [default: plain HTTP]
    #[arg(long, env = "OSTRACA_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,

    /// The PEM private key of --tls-cert
    #[arg(long, env = "OSTRACA_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,

    /// Where clients that sniff are told to reach the HTTP API, such as a Service [default: the node's own address]
    #[arg(long, env = "OSTRACA_PUBLISH_ADDRESS", value_name = "HOST:PORT", value_parser = host_and_port)]
    pub publish_address: Option<String>,

    /// The node's name, which no other member of its cluster may have
    #[arg(long, env = "OSTRACA_NODE_NAME", value_name = "NAME", default_value = "ostraca")]
    pub node_name: String,

    /// The machine that the node runs on, so that a shard's copies go to different ones [default: the node's name]
    #[arg(long, env = "OSTRACA_HOST", value_name = "NAME")]
    pub host: Option<String>,

    /// The pool of nodes that this one belongs to; each index lives in one pool
    #[arg(long, env = "OSTRACA_POOL", value_name = "NAME", default_value = model::DEFAULT_POOL)]
    pub pool: String,

    /// Join this SearchCluster, through KUBECONFIG or the pod's service account [default: run alone]
    #[arg(long, env = "OSTRACA_CLUSTER", value_name = "NAME", requires = "node_name")]
    pub cluster: Option<String>,

    /// The namespace of the SearchCluster [default: the kubeconfig's or the pod's]
    #[arg(long, env = "OSTRACA_NAMESPACE", value_name = "NS", requires = "cluster")]
    pub namespace: Option<String>,

    /// Where to listen for the other nodes of the cluster, if there is one. Only loopback without --transport-cert
    #[arg(long, env = "OSTRACA_TRANSPORT_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:9300")]
    pub transport_listen: SocketAddr,

    /// Use mutual TLS between nodes, with this PEM certificate for node.ostraca.internal, read again as it changes
    #[arg(long, env = "OSTRACA_TRANSPORT_CERT", value_name = "FILE", requires_all = ["transport_key", "transport_ca"])]
    pub transport_cert: Option<PathBuf>,

    /// The PEM private key of --transport-cert
    #[arg(long, env = "OSTRACA_TRANSPORT_KEY", value_name = "FILE", requires = "transport_cert")]
    pub transport_key: Option<PathBuf>,

    /// The authority of the other nodes' certificates. Whoever has a client certificate from it counts as a node
    #[arg(long, env = "OSTRACA_TRANSPORT_CA", value_name = "FILE", requires = "transport_cert")]
    pub transport_ca: Option<PathBuf>,

    /// The address at which other nodes reach this one [default: that of --transport-listen]
    #[arg(long, env = "OSTRACA_ADVERTISE", value_name = "IP")]
    pub advertise: Option<IpAddr>,

    /// Where to serve /healthz, /readyz and /metrics [default: nowhere]
    #[arg(long, env = "OSTRACA_PROBE_LISTEN", value_name = "ADDR")]
    pub probe_listen: Option<SocketAddr>,

    /// The memory that the node sizes its budgets for, such as 512mb [default: its cgroup's limit, or the machine's]
    #[arg(long, env = "OSTRACA_MEMORY_LIMIT", value_name = "SIZE", value_parser = memory_size)]
    pub memory_limit: Option<usize>,

    /// The most connections to the HTTP API [default: one for each 256 KB of memory, and half of the open files]
    #[arg(long, env = "OSTRACA_MAX_CONNECTIONS", value_name = "COUNT")]
    pub max_connections: Option<NonZeroUsize>,

    /// After SIGTERM, go on serving until no request has come for this long, as a load balancer needs
    #[arg(long, env = "OSTRACA_STOP_QUIET", value_name = "SECONDS", default_value_t = 0)]
    pub stop_quiet: u64,
}

impl Flags {
    /// Reads the flags, or ends the process with the help, the version, or one line that says what is wrong.
    pub fn from_command_line() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            if !error.use_stderr() {
                error.exit();
            }
            let message = transfer::redact(&error.to_string());
            let summary: Vec<_> = message.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
            eprintln!("{} (see --help)", summary.join(" "));
            std::process::exit(error.exit_code())
        })
    }
}

fn memory_size(text: &str) -> Result<usize, &'static str> {
    let bytes = model::units::parse_bytes("--memory-limit", text).ok().filter(|&bytes| bytes >= 64 << 20);
    bytes.and_then(|bytes| bytes.try_into().ok()).ok_or("expected a size of at least 64mb, as in 512mb or 2gb")
}

fn host_and_port(text: &str) -> Result<String, &'static str> {
    let address = text.parse::<Authority>().ok().filter(|it| it.port().is_some() && !it.host().is_empty());
    address
        .filter(|_| !text.contains('@'))
        .map(|it| it.to_string())
        .ok_or("expected HOST:PORT, as in logs.prod.svc:9200")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_flag_has_help_and_a_variable_of_its_name() {
        let node = Flags::command();
        for flag in node.get_subcommands().chain([&node]).flat_map(clap::Command::get_arguments) {
            let variable = flag.get_long().map(|name| format!("OSTRACA_{}", name.replace('-', "_").to_uppercase()));
            assert_eq!(flag.get_env().and_then(|name| name.to_str()), variable.as_deref());
            assert!(flag.get_help().is_some(), "{}", flag.get_id());
        }
    }

    #[test]
    fn a_publish_address_is_a_host_and_a_port() {
        for good in ["logs.prod.svc:9200", "10.0.0.1:80", "[::1]:9200"] {
            assert_eq!(host_and_port(good).as_deref(), Ok(good));
        }
        for bad in ["logs", ":9200", "http://logs:9200", "logs:many", "me@logs:9200"] {
            assert!(host_and_port(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_member_of_a_cluster_must_be_given_its_name() {
        assert!(Flags::try_parse_from(["ostraca", "--cluster", "logs"]).is_err());
        assert!(Flags::try_parse_from(["ostraca", "--cluster", "logs", "--node-name", "logs-0"]).is_ok());
    }
}
