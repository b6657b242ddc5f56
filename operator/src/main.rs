//! `ostraca-operator` turns each `SearchCluster` into running nodes, and keeps its shards placed.
//!
//! One pass is [`observe`], which only reads; [`plan`], which makes every decision without I/O; and [`apply`], which
//! only writes. Every step is safe to repeat and checks what it was decided on, so a crash needs no recovery and a
//! second operator does no harm.

mod apply;
mod controller;
mod disks;
mod error;
mod manifests;
mod observe;
mod observed;
mod pass;
mod plan;
mod slot;

use std::io::{IsTerminal, stderr};

use clap::Parser;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

/// Runs the SearchClusters of every namespace. It finds Kubernetes through KUBECONFIG, or its pod's account.
#[derive(Parser)]
#[command(version)]
struct Flags {
    /// The image of the nodes of a SearchCluster that names none
    #[arg(long, env = "OSTRACA_NODE_IMAGE", value_name = "IMAGE")]
    node_image: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let flags = Flags::parse();
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy();
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).with_ansi(stderr().is_terminal()).init();
    controller::run(kubernetes::client().await?, flags.node_image).await;
    Ok(())
}
