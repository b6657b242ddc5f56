//! `ostraca-operator` turns each `SearchCluster` into running nodes, keeps its shards placed, [`declare`]s its
//! settings, templates and indices, and has it take a [`backup`] on its schedule.
//!
//! One pass is [`observe`], which only reads; [`plan`], which makes every decision without I/O; and [`apply`], which
//! only writes. Every step is safe to repeat and checks what it was decided on, so a crash needs no recovery and a
//! second operator does no harm.

mod api;
mod apply;
mod backup;
mod conditions;
mod controller;
mod declare;
mod disks;
mod election;
mod error;
mod flags;
mod manifests;
mod monitor;
mod observe;
mod observed;
mod pass;
mod plan;
mod reach;
mod runtime;
mod secrets;
mod slot;

use std::io::{IsTerminal, stderr};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, bail};
use futures::future::join_all;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use crate::election::Election;
use crate::flags::Flags;
use crate::monitor::Monitor;
use crate::runtime::Runtime;

fn main() -> ExitCode {
    match run(Flags::from_command_line()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn run(flags: Flags) -> anyhow::Result<()> {
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy();
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).with_ansi(stderr().is_terminal()).init();
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);

    let monitor = Arc::new(Monitor::new()?);
    if let Some(address) = flags.probe_listen {
        let listener =
            TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address} (--probe-listen)"))?;
        tracing::info!("serving probes and metrics on {}", listener.local_addr()?);
        tokio::spawn(axum::serve(listener, Arc::clone(&monitor).router()).into_future());
    }
    let runtime = Runtime { client: kubernetes::client().await?, namespace: None, monitor };
    let stand = |((namespace, name), identity): ((String, String), _)| {
        Election::new(&runtime.client, &namespace, &name, identity)
    };
    let mut election = flags.lease.zip(flags.identity).map(stand);

    let acting = act(&runtime, election.as_mut(), &flags.namespaces, &flags.node_image);
    tokio::select! {
        () = acting => bail!("another operator has taken the lease"),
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
        let run = async |runtime| {
            tokio::join!(controller::run(&runtime, &hosts, node_image), declare::run(&runtime), backup::run(&runtime))
        };
        join_all(runtime.confined_to(namespaces).into_iter().map(run)).await;
    };
    let Some(election) = election else { return controllers.await };
    election.win(|| runtime.monitor.set_ready()).await;
    tokio::select! {
        () = controllers => {}
        () = election.hold() => {}
    }
}
