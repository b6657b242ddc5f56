//! What every part of this node shares.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use engine::{Memory, VersionedMapping};
use model::{IndexId, NodeId, Profile, State};
use tokio::sync::Semaphore;

use crate::context::Contexts;
use crate::data_dir::DataDir;
use crate::mappings::Mappings;
use crate::records::Records;
use crate::tasks::Tasks;
use crate::{Result, Transport};

pub(crate) struct Local {
    pub(crate) id: NodeId,
    pub(crate) profile: Profile,
    pub(crate) dir: DataDir,
    pub(crate) records: Arc<Records>,
    pub(crate) transport: Transport,
    pub(crate) tasks: Tasks,
    pub(crate) contexts: Contexts,
    pub(crate) is_leaving: AtomicBool,
    pub(crate) indexing_memory: Memory,
    /// Turns at analysing and indexing. There are more than cores, since some holders wait for a shard's lock.
    pub(crate) indexing_turns: Arc<Semaphore>,
    pub(crate) merging_turns: Semaphore,
    mappings: Mappings,
}

impl Local {
    pub(crate) fn new(dir: DataDir, profile: Profile, records: Arc<Records>, tasks: Tasks) -> Arc<Self> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Arc::new(Self {
            id: dir.node(),
            transport: Transport::new(dir.node(), records.watch(), tasks.clone()),
            profile,
            dir,
            records,
            tasks,
            contexts: Contexts::default(),
            is_leaving: AtomicBool::new(false),
            indexing_memory: Memory::default(),
            indexing_turns: Arc::new(Semaphore::new(2 * cores)),
            merging_turns: Semaphore::new(cores.div_ceil(2)),
            mappings: Mappings::default(),
        })
    }

    pub(crate) fn state(&self) -> Arc<State> {
        self.records.state()
    }

    pub(crate) fn is_alone(&self) -> bool {
        self.profile.transport.is_none()
    }

    pub(crate) fn mapping(&self, index: IndexId) -> Result<VersionedMapping> {
        self.mappings.get(&self.state(), index)
    }
}
