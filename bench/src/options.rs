//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::data::Source;
use crate::paging::Figure;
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

    /// Where to write a chart of the ratios, as SVG
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,

    /// The data sets to run on
    #[arg(long, value_delimiter = ',', default_value = "logs,dynamic-logs,packages", help_heading = "Data")]
    pub data: Vec<Source>,

    /// The sizes to run at: how many log lines to generate, and the most packages to read
    #[arg(long, value_delimiter = ',', default_value = "10000,1000000", help_heading = "Data")]
    pub documents: Vec<NonZeroUsize>,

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
    /// Measures what many small indices cost, and a template with thousands of fields that stay empty
    Daily(Daily),

    /// Measures what clients notice when a primary's node fails, and how long a restart takes
    ///
    /// Each engine in turn runs as three nodes with its default settings. Ostraca needs `kubectl`, and `KUBECONFIG`
    /// set to an API server on which it may install its definitions and make a namespace.
    Failover(Failover),

    /// Measures how the time and memory of a request grow, at ten times the size of each kind of input
    Growth,

    /// Overloads Ostraca alone, and fails if it ends, fails a request that it does not refuse, or loses a write
    ///
    /// To cap its memory, give --ostraca a script that puts itself in a cgroup and then becomes the node.
    Overload(Overload),

    /// Measures what deep pages, open scrolls and a burst of bulks cost, and the speed of import and export
    ///
    /// Ostraca is started again before each figure, so that memory which it freed earlier hides nothing.
    Paging(Paging),

    /// Measures loads of raw log lines through ingest pipelines
    Pipelines(Pipelines),

    /// Times each family of queries and aggregations, on a small and a large index
    ///
    /// A family that an engine refuses, or on which the two disagree, is noted and the others go on. The run fails at
    /// its end if Ostraca refused one, or there was a disagreement.
    Families(Families),

    /// Loads three nodes, with a replica of each shard. Ostraca needs what it does for `failover`
    Replicated(Replicated),

    /// Measures the time from a start to the first answer, and idle memory
    Start(Start),
}

#[derive(Args)]
pub(crate) struct Replicated {
    /// How many log lines to load
    #[arg(long, default_value = "1000000")]
    pub documents: NonZeroUsize,

    /// Timed loads, after an untimed one
    #[arg(long, default_value = "1")]
    pub loads: NonZeroUsize,

    #[command(flatten)]
    pub opensearch: Option<PeerCommands>,
}

#[derive(Args)]
pub(crate) struct Start {
    /// How many log lines the node holds
    #[arg(long, default_value = "1000000")]
    pub documents: NonZeroUsize,

    /// How often to kill and start it
    #[arg(long, default_value = "3")]
    pub rounds: NonZeroUsize,

    /// A shell command that starts OpenSearch again on its data, and returns once it listens
    #[arg(long, value_name = "COMMAND", requires = "start_opensearch", required_unless_present = "alone")]
    pub restart_opensearch: Option<String>,

    #[command(flatten)]
    pub staging: Staging,
}

#[derive(Args)]
pub(crate) struct Daily {
    /// How many small indices to make. 0 leaves them out
    #[arg(long, default_value_t = 1000)]
    pub indices: usize,

    /// Gives them no empty fields
    #[arg(long)]
    pub narrow: bool,

    /// Timed loads of one large index, both with and without the empty fields. 0 leaves them out
    #[arg(long, default_value_t = 5)]
    pub loads: usize,

    /// How many log lines each of those has
    #[arg(long, default_value = "1000000")]
    pub documents: NonZeroUsize,

    #[command(flatten)]
    pub staging: Staging,
}

#[derive(Args)]
pub(crate) struct Overload {
    /// How long it lasts
    #[arg(long, default_value_t = 30)]
    pub minutes: u64,
}

#[derive(Args)]
pub(crate) struct Paging {
    /// What to measure [default: everything]
    #[arg(long, value_delimiter = ',')]
    pub only: Vec<Figure>,

    /// How many log lines to page through
    #[arg(long, default_value = "1000000")]
    pub documents: NonZeroUsize,

    /// The shards that hold them
    #[arg(long, default_value = "5")]
    pub shards: NonZeroUsize,

    /// Hits on a page
    #[arg(long, default_value = "1000")]
    pub page_size: NonZeroUsize,

    /// How many scrolls to hold open. Past 400 in all shards, search.max_open_scroll_context is raised meanwhile
    #[arg(long, default_value = "50000")]
    pub scrolls: NonZeroUsize,

    /// How many bulks a burst sends at once
    #[arg(long, default_value = "100")]
    pub bulks: NonZeroUsize,

    /// The size of each
    #[arg(long, default_value = "10000000")]
    pub bulk_bytes: NonZeroUsize,

    /// Cuts one engine's walk through pages, or its opening of scrolls, short. The table then says how far it got
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    pub patience: u64,

    /// Where to write the plot of cost against depth, as SVG
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,

    #[command(flatten)]
    pub staging: Staging,
}

#[derive(Args)]
pub(crate) struct Pipelines {
    /// How many log lines to load
    #[arg(long, default_value = "1000000")]
    pub documents: NonZeroUsize,

    #[command(flatten)]
    pub staging: Staging,
}

#[derive(Args)]
pub(crate) struct Families {
    /// Names of families, in which * stands for anything [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    pub only: Vec<String>,

    /// Prints the name of each family with one of its searches, and measures nothing
    #[arg(long, group = "peer")]
    pub list: bool,

    /// The size of each index
    #[arg(long, value_delimiter = ',', default_value = "20000,1000000")]
    pub documents: Vec<NonZeroUsize>,

    /// The most searches to time of one family
    #[arg(long, default_value = "50")]
    pub searches: NonZeroUsize,

    /// Cuts them short, though never to fewer than five
    #[arg(long, value_name = "MS", default_value_t = 300)]
    pub timed_ms: u64,

    /// How long OpenSearch runs untimed searches before each family. Ostraca, which compiles nothing, gets a tenth
    #[arg(long, value_name = "MS", default_value_t = 700)]
    pub warm_up_ms: u64,

    #[command(flatten)]
    pub staging: Staging,
}

/// Where the engines and their data come from.
#[derive(Args)]
pub(crate) struct Staging {
    /// Keeps Ostraca's data in this directory, and the indices on OpenSearch, so that the next run need not load them
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,

    /// Decides the documents and the searches
    #[arg(long, default_value_t = 1)]
    pub seed: u64,

    #[command(flatten)]
    pub peer: Peer,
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
