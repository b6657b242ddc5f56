//! `ostraca-operator` turns each `SearchCluster` into running nodes, keeps its shards placed, and [`declare`]s its
//! settings, templates and indices.
//!
//! One pass is [`observe`], which only reads; [`plan`], which makes every decision without I/O; and [`apply`], which
//! only writes. Every step is safe to repeat and checks what it was decided on, so a crash needs no recovery and a
//! second operator does no harm.

mod api;
mod apply;
mod conditions;
mod controller;
mod declare;
mod disks;
mod election;
mod error;
mod manifests;
mod monitor;
mod observe;
mod observed;
mod pass;
mod plan;
mod runtime;
mod secrets;
mod slot;

use std::io::{IsTerminal, stderr};
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, bail};
use clap::Parser;
use futures::future::join_all;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use crate::election::Election;
use crate::monitor::Monitor;
use crate::runtime::Runtime;

/// Runs SearchClusters and their SearchIndices. It finds Kubernetes through KUBECONFIG, or its pod's account.
#[derive(Parser)]
#[command(version)]
struct Flags {
    /// The image of the nodes of a SearchCluster that names none
    #[arg(long, env = "OSTRACA_NODE_IMAGE", value_name = "IMAGE")]
    node_image: String,

    /// The only namespaces to watch, separated by commas [default: all]
    #[arg(long, env = "OSTRACA_WATCH_NAMESPACES", value_name = "NS", value_delimiter = ',')]
    namespaces: Vec<String>,

    /// Act only while holding this Lease [default: act at once]
    #[arg(long, env = "OSTRACA_LEASE", value_name = "NS/NAME", requires = "identity")]
    lease: Option<String>,

    /// The name under which this operator holds the Lease, which no other may have
    #[arg(long, env = "OSTRACA_IDENTITY", value_name = "NAME")]
    identity: Option<String>,

    /// Where to serve /healthz, /readyz and /metrics [default: nowhere]
    #[arg(long, env = "OSTRACA_PROBE_LISTEN", value_name = "ADDR")]
    probe_listen: Option<SocketAddr>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let flags = Flags::parse();
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy();
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).with_ansi(stderr().is_terminal()).init();
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);

    let monitor = Arc::new(Monitor::new()?);
    if let Some(address) = flags.probe_listen {
        let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        tracing::info!("serving probes and metrics on {}", listener.local_addr()?);
        tokio::spawn(axum::serve(listener, Arc::clone(&monitor).router()).into_future());
    }
    let runtime = Runtime { client: kubernetes::client().await?, namespace: None, monitor };
    let mut election = None;
    if let Some((lease, identity)) = flags.lease.zip(flags.identity) {
        let (namespace, name) = lease.split_once('/').context("--lease must be a namespace, a slash and a name")?;
        election = Some(Election::new(&runtime.client, namespace, name, identity));
    }

    tokio::select! {
        () = act(&runtime, election.as_mut(), &flags.namespaces, &flags.node_image) => bail!("another operator has taken the lease"),
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    if let Some(election) = election {
        election.resign().await;
    }
    Ok(())
}

/// Runs the controllers from when the election is won until it is lost.
async fn act(runtime: &Runtime, election: Option<&mut Election>, namespaces: &[String], node_image: &str) {
    let controllers = async {
        runtime.monitor.set_ready();
        runtime.monitor.set_leader();
        let hosts = controller::follow_hosts(&runtime.client);
        let run = async |runtime| tokio::join!(controller::run(&runtime, &hosts, node_image), declare::run(&runtime));
        join_all(runtime.confined_to(namespaces).into_iter().map(run)).await;
    };
    let Some(election) = election else { return controllers.await };
    election.win(|| runtime.monitor.set_ready()).await;
    tokio::select! {
        () = controllers => {}
        () = election.hold() => {}
    }
}
