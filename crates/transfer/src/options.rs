//! The command line of the two tools. No type here is `Debug`, since they hold passwords.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand, value_parser};
use model::{Failure, units};
use serde_json::Value;

use crate::access::Access;

#[derive(Subcommand)]
pub enum Command {
    /// Load a file of NDJSON into an index, or copy indices, templates, pipelines and policies from another cluster
    Import(Box<Import>),
    /// Write the documents of an index as NDJSON
    Export(Box<Export>),
}

#[derive(Args)]
pub struct Import {
    /// A document or a hit (_id, _routing, _source) on each line, plain or gzip; - is standard input
    #[arg(required_unless_present = "from", conflicts_with = "from")]
    pub(crate) file: Option<PathBuf>,

    /// The index to write to; with --from, the names and patterns of the indices and data streams to copy [default: all]
    #[arg(long, env = "OSTRACA_INDEX", value_name = "NAME", required_unless_present = "from")]
    pub(crate) index: Option<String>,

    #[command(flatten)]
    pub(crate) access: Access,

    #[command(flatten)]
    pub(crate) pace: Pace,

    /// How much to send in one bulk
    #[arg(long, env = "OSTRACA_BULK_SIZE", value_name = "SIZE", default_value = "2mb", value_parser = bulk_size)]
    pub(crate) bulk_size: usize,

    #[command(flatten, next_help_heading = "Copying from another cluster")]
    pub(crate) copy: Copying,
}

#[derive(Args)]
pub(crate) struct Copying {
    /// The Elasticsearch, OpenSearch or Ostraca to copy from; run the command again to resume
    #[arg(long, env = "OSTRACA_FROM", hide_env_values = true, value_name = "URL")]
    from: Option<String>,

    /// As --user, for that cluster
    #[arg(long, env = "OSTRACA_FROM_USER", hide_env_values = true, value_name = "NAME[:PASSWORD]")]
    from_user: Option<String>,

    /// As --password, for that cluster
    #[arg(long, env = "OSTRACA_FROM_PASSWORD", hide_env_values = true, value_name = "PASSWORD")]
    #[arg(allow_hyphen_values = true)]
    from_password: Option<String>,

    /// As --api-key, for that cluster
    #[arg(long, env = "OSTRACA_FROM_API_KEY", hide_env_values = true, value_name = "KEY")]
    from_api_key: Option<String>,

    /// As --ca-file, for that cluster
    #[arg(long, env = "OSTRACA_FROM_CA_FILE", value_name = "FILE")]
    from_ca_file: Option<PathBuf>,

    /// Write nothing, and list what would be refused
    #[arg(long, env = "OSTRACA_CHECK", requires = "from", conflicts_with = "file")]
    pub(crate) check: bool,

    /// Copy no templates, pipelines or policies
    #[arg(long, env = "OSTRACA_SKIP_DEFINITIONS", requires = "from", conflicts_with = "file")]
    pub(crate) skip_definitions: bool,

    /// About how many documents to copy between two records of progress
    #[arg(long, env = "OSTRACA_SLICE_SIZE", value_name = "N", default_value_t = 100_000)]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    pub(crate) slice_size: u64,

    /// How many documents to read in one request
    #[arg(long, env = "OSTRACA_PAGE_SIZE", value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub(crate) page_size: u32,
}

#[derive(Args)]
pub struct Export {
    /// The index to read; also an alias, or several names and patterns
    #[arg(long, env = "OSTRACA_INDEX", value_name = "NAME")]
    pub(crate) index: String,

    /// The file to write, compressed if its name ends in .gz [default: standard output]
    #[arg(long, short, env = "OSTRACA_OUTPUT", value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,

    /// Compress the output, whatever its name
    #[arg(long, env = "OSTRACA_GZIP")]
    pub(crate) gzip: bool,

    /// Export only what this query matches, such as '{"term":{"lang":"en"}}'
    #[arg(long, env = "OSTRACA_QUERY", value_name = "JSON")]
    #[arg(value_parser = |text: &str| serde_json::from_str::<Value>(text))]
    pub(crate) query: Option<Value>,

    #[command(flatten)]
    pub(crate) access: Access,

    #[command(flatten)]
    pub(crate) pace: Pace,

    /// How many documents to read in one request
    #[arg(long, env = "OSTRACA_PAGE_SIZE", value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub(crate) page_size: u32,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct Pace {
    /// How many requests to have under way
    #[arg(long, env = "OSTRACA_WORKERS", value_name = "N", default_value_t = 4)]
    #[arg(value_parser = value_parser!(u32).range(1..=256))]
    pub(crate) workers: u32,

    /// How long to go on retrying while a cluster is busy or away
    #[arg(long, env = "OSTRACA_RETRY_FOR", value_name = "TIME", default_value = "5m", value_parser = patience)]
    pub(crate) retry_for: Duration,
}

impl Import {
    /// The cluster to copy from, if there is one.
    pub(crate) fn source(&self) -> Option<Access> {
        let Copying { from, from_user, from_password, from_api_key, from_ca_file, .. } = &self.copy;
        Some(Access {
            url: from.clone()?,
            user: from_user.clone(),
            password: from_password.clone(),
            api_key: from_api_key.clone(),
            ca_file: from_ca_file.clone(),
        })
    }
}

fn bulk_size(text: &str) -> Result<usize, Failure> {
    units::parse_bytes("--bulk-size", text).map(|bytes| usize::try_from(bytes).unwrap_or(usize::MAX))
}

fn patience(text: &str) -> Result<Duration, Failure> {
    units::parse_time("--retry-for", text).map(|time| time.unwrap_or(Duration::MAX))
}
