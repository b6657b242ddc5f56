//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::data::Source;
use crate::work::Work;

/// Measures Ostraca beside OpenSearch, and prints a Markdown table.
///
/// Both get the same documents, mappings, shard count and queries over HTTP, and both fsync every bulk. They take
/// turns: each is warmed up untimed, and has finished its merges before the other starts. Timed queries never repeat,
/// and the request cache is off. If their answers differ, the run fails.
#[derive(Parser)]
#[command(name = "bench/run", subcommand_negates_reqs = true, args_conflicts_with_subcommands = true)]
pub(crate) struct Options {
    /// The `ostraca` binary [default: the one beside this program]
    #[arg(long, value_name = "FILE", global = true)]
    pub ostraca: Option<PathBuf>,

    /// Where Ostraca's temporary data directory goes. Choose the disk that OpenSearch uses
    #[arg(long, value_name = "DIR", default_value = "/var/tmp", global = true)]
    pub scratch: PathBuf,

    /// Starts the name of every index that the run creates and deletes. It touches no other
    #[arg(long, default_value = "ostraca-bench", global = true)]
    pub prefix: String,

    /// The data sets to run on
    #[arg(long, value_delimiter = ',', default_value = "logs,packages", help_heading = "Data")]
    pub data: Vec<Source>,

    /// How many log lines to generate, and the most packages to read
    #[arg(long, default_value = "1000000", help_heading = "Data")]
    pub documents: NonZeroUsize,

    /// A Debian `Packages` file [default: the output of `apt-cache dumpavail`]
    #[arg(long, value_name = "FILE", help_heading = "Data")]
    pub packages: Option<PathBuf>,

    /// Decides the log lines and the queries
    #[arg(long, default_value_t = 1, help_heading = "Data")]
    pub seed: u64,

    /// What to measure after the bulk load, which always runs [default: everything]
    #[arg(long, value_delimiter = ',', help_heading = "Work")]
    pub work: Vec<Work>,

    /// Shards per index. With more than one, scores depend on routing and are not compared
    #[arg(long, default_value = "1", help_heading = "Work")]
    pub shards: NonZeroUsize,

    /// How many clients send bulks at once
    #[arg(long, default_value = "4", help_heading = "Work")]
    pub clients: NonZeroUsize,

    /// Documents per bulk
    #[arg(long, default_value = "2000", help_heading = "Work")]
    pub bulk_size: NonZeroUsize,

    /// Timed loads of each data set
    #[arg(long, default_value = "1", help_heading = "Work")]
    pub loads: NonZeroUsize,

    /// Timed searches of each kind
    #[arg(long, default_value = "200", help_heading = "Work")]
    pub searches: NonZeroUsize,

    /// Timed scrolls of each kind
    #[arg(long, default_value = "3", help_heading = "Work")]
    pub scrolls: NonZeroUsize,

    /// Documents to load, untimed, before each data set
    #[arg(long, default_value_t = 300_000, help_heading = "Warm-up")]
    pub warm_up_documents: usize,

    /// Untimed searches before each kind
    #[arg(long, default_value_t = 5000, help_heading = "Warm-up")]
    pub warm_up_searches: usize,

    /// Cuts the untimed searches of one kind short
    #[arg(long, default_value_t = 10, help_heading = "Warm-up")]
    pub warm_up_seconds: u64,

    #[command(flatten)]
    pub peer: Peer,

    #[command(subcommand)]
    pub mode: Option<Mode>,
}

#[derive(Subcommand)]
pub(crate) enum Mode {
    /// Measures what clients notice when a primary's node fails, and how long a restart takes
    ///
    /// Each engine in turn runs as three nodes with its default settings. Ostraca needs `kubectl`, and `KUBECONFIG`
    /// set to an API server on which it may install its definitions and make a namespace.
    Failover(Failover),
}

#[derive(Args)]
pub(crate) struct Failover {
    /// Rounds of each fault for Ostraca
    #[arg(long, default_value = "5")]
    pub rounds: NonZeroUsize,

    /// Rounds of each fault for OpenSearch, which take far longer
    #[arg(long, default_value = "2")]
    pub opensearch_rounds: NonZeroUsize,

    #[command(flatten)]
    pub opensearch: Option<PeerCommands>,
}

/// Shell commands for three nodes of OpenSearch. Without them Ostraca runs alone.
#[derive(Args)]
#[group(requires_all = ["start_opensearch", "restart_opensearch", "opensearch_pids", "stop_opensearch"])]
#[command(next_help_heading = "OpenSearch")]
pub(crate) struct PeerCommands {
    /// Starts three nodes, and prints the URL of one last
    #[arg(long, value_name = "COMMAND", required = false)]
    pub start_opensearch: String,

    /// Starts those that have ended again, on their data
    #[arg(long, value_name = "COMMAND", required = false)]
    pub restart_opensearch: String,

    /// Prints their process ids
    #[arg(long, value_name = "COMMAND", required = false)]
    pub opensearch_pids: String,

    /// Stops them
    #[arg(long, value_name = "COMMAND", required = false)]
    pub stop_opensearch: String,
}

/// Where OpenSearch comes from.
#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "OpenSearch", group = clap::ArgGroup::new("peer").required(true))]
pub(crate) struct Peer {
    /// An OpenSearch 3 node that is running, without TLS
    #[arg(long, value_name = "URL", group = "peer")]
    pub opensearch: Option<String>,

    /// A shell command that starts one, and prints its URL last
    #[arg(long, value_name = "COMMAND", group = "peer", requires = "stop_opensearch")]
    pub start_opensearch: Option<String>,

    /// A shell command that stops it again
    #[arg(long, value_name = "COMMAND", requires = "start_opensearch")]
    pub stop_opensearch: Option<String>,

    /// Runs Ostraca alone, as for profiling
    #[arg(long, group = "peer")]
    alone: bool,
}
