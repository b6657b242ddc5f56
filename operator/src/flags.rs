//! The command line.

use std::net::SocketAddr;

use clap::Parser;

const AFTER_HELP: &str = "\
Logs go to stderr; RUST_LOG sets their level (default: info). SIGTERM or SIGINT stops it, and frees its Lease.";

/// Runs SearchClusters and their SearchIndices. It finds Kubernetes through KUBECONFIG, or its pod's account.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
pub(crate) struct Flags {
    /// The image of the nodes of a SearchCluster that names none
    #[arg(long, env = "OSTRACA_NODE_IMAGE", value_name = "IMAGE")]
    pub(crate) node_image: String,

    /// The only namespaces to watch, separated by commas [default: all]
    #[arg(long, env = "OSTRACA_WATCH_NAMESPACES", value_name = "NS", value_delimiter = ',')]
    pub(crate) namespaces: Vec<String>,

    /// Act only while holding this Lease [default: act at once]
    #[arg(long, env = "OSTRACA_LEASE", value_name = "NS/NAME", requires = "identity")]
    #[arg(value_parser = namespace_and_name)]
    pub(crate) lease: Option<(String, String)>,

    /// The name under which this operator holds the Lease, which no other may have
    #[arg(long, env = "OSTRACA_IDENTITY", value_name = "NAME")]
    pub(crate) identity: Option<String>,

    /// Where to serve /healthz, /readyz and /metrics [default: nowhere]
    #[arg(long, env = "OSTRACA_PROBE_LISTEN", value_name = "ADDR")]
    pub(crate) probe_listen: Option<SocketAddr>,
}

impl Flags {
    /// Reads the flags, or ends the process with the help, the version, or one line that says what is wrong.
    pub(crate) fn from_command_line() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            if !error.use_stderr() {
                error.exit();
            }
            let message = error.to_string();
            let summary: Vec<_> = message.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
            eprintln!("{} (see --help)", summary.join(" "));
            std::process::exit(error.exit_code())
        })
    }
}

fn namespace_and_name(text: &str) -> Result<(String, String), &'static str> {
    match Vec::from_iter(text.split('/'))[..] {
        [namespace, name] if !namespace.is_empty() && !name.is_empty() => Ok((namespace.into(), name.into())),
        _ => Err("expected a namespace, a slash and a name"),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_flag_has_help_and_a_variable() {
        for flag in Flags::command().get_arguments() {
            assert!(flag.get_help().is_some() && flag.get_env().is_some(), "{}", flag.get_id());
        }
    }
}
