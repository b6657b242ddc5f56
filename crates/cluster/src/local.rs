//! What every part of this node shares.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use engine::{Memory, VersionedMapping};
use model::{IndexId, NodeId, Profile, State};
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};
use tokio::time::Instant;

use crate::context::Contexts;
use crate::copy::Throttle;
use crate::data_dir::DataDir;
use crate::mappings::Mappings;
use crate::membership::Peers;
use crate::records::Records;
use crate::tasks::Tasks;
use crate::{Capacity, Meter, Network, Result, Transport, space};

pub(crate) struct Local {
    pub(crate) id: NodeId,
    pub(crate) profile: Profile,
    pub(crate) started: Instant,
    pub(crate) dir: DataDir,
    pub(crate) records: Arc<Records>,
    pub(crate) transport: Transport,
    pub(crate) tasks: Tasks,
    pub(crate) contexts: Contexts,
    pub(crate) is_leaving: AtomicBool,
    pub(crate) is_full: AtomicBool,
    pub(crate) measured: Mutex<space::Measured>,
    pub(crate) peers: Mutex<Peers>,
    /// Brings the next round of heartbeats forward.
    pub(crate) call_failed: Notify,
    pub(crate) recovery_throttle: Throttle,
    pub(crate) capacity: Capacity,
    pub(crate) indexing_memory: Memory,
    /// Turns at analysing and indexing. There are more than cores, since some holders wait for a shard's lock.
    pub(crate) indexing_turns: Arc<Semaphore>,
    pub(crate) merging_turns: Semaphore,
    /// Each copy has a sibling of it.
    pub(crate) meter: Meter,
    mappings: Mappings,
}

impl Local {
    pub(crate) fn new(
        dir: DataDir,
        profile: Profile,
        records: Arc<Records>,
        network: Arc<dyn Network>,
        tasks: Tasks,
        capacity: Capacity,
    ) -> Arc<Self> {
        Arc::new(Self {
            id: dir.node(),
            transport: Transport::new(dir.node(), records.watch(), network),
            profile,
            started: Instant::now(),
            dir,
            records,
            tasks,
            contexts: Contexts::default(),
            is_leaving: AtomicBool::new(false),
            is_full: AtomicBool::new(false),
            measured: Mutex::default(),
            peers: Mutex::default(),
            call_failed: Notify::new(),
            recovery_throttle: Throttle::default(),
            capacity,
            indexing_memory: Memory::default(),
            indexing_turns: Arc::new(Semaphore::new(2 * capacity.cores)),
            merging_turns: Semaphore::new(capacity.cores.div_ceil(2)),
            meter: Meter::default(),
            mappings: Mappings::default(),
        })
    }

    pub(crate) fn state(&self) -> Arc<State> {
        self.records.state()
    }

    pub(crate) fn is_alone(&self) -> bool {
        self.profile.transport.is_none()
    }

    /// The bytes that this node's disk can take before it counts as full.
    pub(crate) async fn room(self: &Arc<Self>) -> Result<u64> {
        let local = Arc::clone(self);
        self.tasks.blocking(move || Ok(space::room(local.dir.space()?, &local.state()))).await
    }

    pub(crate) fn has_full_disk(&self, node: NodeId) -> bool {
        if node == self.id { self.is_full.load(Ordering::Relaxed) } else { self.peers.lock().full.contains(&node) }
    }

    pub(crate) fn mapping(&self, index: IndexId) -> Result<VersionedMapping> {
        self.mappings.get(&self.state(), index)
    }
}
