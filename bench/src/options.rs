//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser};

use crate::data::Source;
use crate::work::Work;

/// Measures Ostraca beside OpenSearch, and prints a Markdown table.
///
/// Both get the same documents, mappings, shard count and queries over HTTP, and both fsync every bulk. They take
/// turns: each is warmed up untimed, and has finished its merges before the other starts. Timed queries never repeat,
/// and the request cache is off. If their answers differ, the run fails.
#[derive(Parser)]
#[command(name = "bench/run")]
pub(crate) struct Options {
    /// The `ostraca` binary [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    pub ostraca: Option<PathBuf>,

    /// Where Ostraca's temporary data directory goes. Choose the disk that OpenSearch uses
    #[arg(long, value_name = "DIR", default_value = "/var/tmp")]
    pub scratch: PathBuf,

    /// Starts the name of every index that the run creates and deletes. It touches no other
    #[arg(long, default_value = "ostraca-bench")]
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
