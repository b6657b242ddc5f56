//! Starts a node, serves until a signal comes, and stops it.
//!
//! The probes answer first and go on to the end, so that Kubernetes can tell a node that is waiting for its cluster,
//! or handing its primaries over, from one that hangs.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use cluster::{Cluster, Config, Environment, Membership};
use coordinator::STACK_BYTES;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::access::Gate;
use crate::departure::Departure;
use crate::probes::Probes;
use crate::tls::{self, Https};
use crate::{Flags, Node, api, heap, http, logs, vitals};

/// How long requests in flight have to end, once the node has handed its primaries over.
const DRAIN: Duration = Duration::from_secs(5);
/// The same with `--stop-quiet`, when no person waits at a terminal. All is flushed by then, so a kill does no harm.
const PATIENT_DRAIN: Duration = Duration::from_secs(60);

/// Runs a node until SIGTERM or SIGINT.
pub fn run(flags: Flags) -> Result<()> {
    logs::start();
    raise_open_file_limit();
    flags.memory_limit.or_else(vitals::memory_bytes).into_iter().for_each(model::memory::set_limit);
    model::memory::set_gauge(heap::exceeds);

    let mut threads = tokio::runtime::Builder::new_multi_thread();
    heap::keep_few(&mut threads).enable_all().thread_stack_size(STACK_BYTES);
    let runtime = threads.build().context("cannot start the threads")?;
    let outcome = runtime.block_on(live(flags));
    // A merge may still be running. Nothing that was acknowledged depends on it.
    runtime.shutdown_background();
    outcome
}

/// Each shard copy keeps its log and its segments open, and a shell's soft limit is often only 1024.
fn raise_open_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    // macOS has no hard limit, yet refuses a soft one past this.
    let wanted = maximum.or(current.map(|current| current.max(10_240)));
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: wanted, maximum }) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}

async fn live(flags: Flags) -> Result<()> {
    let mut stop = std::pin::pin!(stop_signal()?);
    let gate = Gate::new(&flags)?;
    let (https, peer_tls) = tls::from_flags(&flags)?;
    let listener = bind(flags.listen, "--listen").await?;
    let address = listener.local_addr()?;
    let probes = Arc::new(Probes::new(&flags));
    if let Some(address) = flags.probe_listen {
        let listener = bind(address, "--probe-listen").await?;
        tokio::spawn(http::serve(
            listener,
            Https::default(),
            probes.clone().router(),
            http::Connections::for_probes().into(),
            std::future::pending(),
        ));
    }

    let cluster = tokio::select! {
        cluster = open(&flags, address, Environment::native(peer_tls)) => cluster?,
        () = &mut stop => return Ok(()),
    };
    let node = Node::new(&flags, gate, cluster.clone(), probes.metrics());
    tokio::spawn(heap::keep_trimming(node.coordinator.clone()));
    vitals::serve(&node);
    probes.observe(node.clone());
    tokio::select! {
        started = cluster.start() => started?,
        () = &mut stop => {
            cluster.stop().await;
            return Ok(());
        }
    }

    tokio::spawn(node.coordinator.clone().run_lifecycle());
    tokio::spawn(node.coordinator.clone().watch_restores());
    let departure = Arc::new(Departure::default());
    let (close, closed) = oneshot::channel::<()>();
    let (router, connections) = (departure.announce_in(api::router(node.clone())), node.vitals.connections());
    let server =
        tokio::spawn(http::serve(listener, https.clone(), router, connections, async { closed.await.unwrap_or(()) }));
    probes.set_ready(true);
    // A closed stdout is no reason not to serve.
    let _ = writeln!(std::io::stdout(), "Ostraca is listening on {}://{address}", https.scheme());
    tracing::info!(%address, node = %cluster.node(), memory_mb = model::memory::limit() >> 20, "serving");

    stop.await;
    tracing::info!("stopping");
    probes.set_ready(false);
    departure.wait(&cluster, &node.vitals.connections(), Duration::from_secs(flags.stop_quiet)).await;
    node.coordinator.leave().await;
    cluster.stop().await;
    drop(close);
    if timeout(if flags.stop_quiet == 0 { DRAIN } else { PATIENT_DRAIN }, server).await.is_err() {
        tracing::warn!("closing the connections whose requests have not ended");
    }
    tracing::info!("stopped");
    Ok(())
}

/// Listens from now on, so that a signal during the start is not lost.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

async fn bind(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address} ({flag})"))
}

async fn open(flags: &Flags, http: SocketAddr, environment: Environment) -> Result<Arc<Cluster>> {
    let membership = match &flags.cluster {
        None => Membership::Alone,
        Some(name) => {
            let store = kubernetes::connect(name, flags.namespace.as_deref()).await?;
            Membership::Joined { store, listen: flags.transport_listen, advertise: flags.advertise }
        }
    };
    let name = flags.node_name.clone();
    let host = flags.host.clone().unwrap_or_else(|| name.clone());
    let (data_dir, pool) = (flags.data_dir.clone(), flags.pool.clone());
    Ok(Cluster::open_in(environment, Config { data_dir, name, host, pool, http, membership }).await?)
}
