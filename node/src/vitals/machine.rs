//! What the operating system says of this process and its machine. What it does not say is `None`.

use std::num::NonZero;
use std::time::Duration;

use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

#[derive(Serialize, Deserialize)]
pub(crate) struct Machine {
    pub(crate) os_name: Option<String>,
    pub(crate) kernel_version: Option<String>,
    pub(crate) arch: String,
    pub(crate) pid: u32,
    /// Those that the process may use.
    pub(crate) cores: u64,
    /// Over 1, 5 and 15 minutes.
    pub(crate) load: Option<[f64; 3]>,
    pub(crate) max_open_files: Option<u64>,
    /// The resident memory that no file backs.
    pub(crate) heap_bytes: Option<u64>,
    pub(crate) sample: Option<Sample>,
}

/// Shares of the processors are those since the sample before.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) cpu_percent: u64,
    /// The container's, if it has a limit.
    pub(crate) memory_bytes: u64,
    pub(crate) free_memory_bytes: u64,
    pub(crate) swap_bytes: u64,
    pub(crate) free_swap_bytes: u64,
    /// Of the cores that the process may use.
    pub(crate) process_cpu_percent: u64,
    pub(crate) process_cpu_time: Duration,
    pub(crate) resident_bytes: u64,
    pub(crate) virtual_bytes: u64,
    pub(crate) open_files: Option<u64>,
}

impl Machine {
    pub(crate) fn heap_percent(&self) -> Option<u64> {
        Some(percent(self.heap_bytes?, self.sample?.memory_bytes))
    }
}

impl Sample {
    pub(crate) fn used_memory_bytes(&self) -> u64 {
        self.memory_bytes.saturating_sub(self.free_memory_bytes)
    }
}

pub(crate) fn percent(part: u64, whole: u64) -> u64 {
    (100.0 * part as f64 / whole.max(1) as f64).round() as u64
}

/// The limit of the process's cgroup, or else the memory of the machine.
pub(crate) fn memory_bytes() -> Option<usize> {
    let sample = sample(&mut System::new().ok()?, Pid::from_u32(std::process::id()), 1)?;
    sample.memory_bytes.try_into().ok().filter(|&bytes| bytes > 0)
}

pub(super) struct Sampler(Option<System>);

/// It takes a first sample, which the next one's shares start from.
impl Default for Sampler {
    fn default() -> Self {
        let mut sampler = Self(System::new().ok());
        sampler.sample();
        sampler
    }
}

impl Sampler {
    /// It reads files.
    pub(super) fn sample(&mut self) -> Machine {
        let (pid, cores) = (std::process::id(), std::thread::available_parallelism().map_or(1, NonZero::get) as u64);
        Machine {
            os_name: System::name().ok(),
            kernel_version: System::kernel_version().ok(),
            arch: System::cpu_arch(),
            pid,
            cores,
            load: System::load_average().ok().map(|load| [load.one, load.five, load.fifteen]),
            max_open_files: getrlimit(Resource::Nofile).current,
            heap_bytes: crate::heap::bytes(),
            sample: self.0.as_mut().and_then(|system| sample(system, Pid::from_u32(pid), cores)),
        }
    }
}

fn sample(system: &mut System, pid: Pid, cores: u64) -> Option<Sample> {
    system.refresh_cpu_usage();
    system.refresh_memory();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    let process = system.process(pid)?;
    // The page cache counts as free, since the kernel gives it up on demand.
    let limits = process.cgroup_limits().filter(|limits| limits.total_memory < system.total_memory());
    let (memory_bytes, free_memory_bytes) = match limits {
        Some(limits) => (limits.total_memory, limits.total_memory.saturating_sub(limits.rss)),
        None => (system.total_memory(), system.available_memory()),
    };
    Some(Sample {
        cpu_percent: system.global_cpu_usage().round() as u64,
        memory_bytes,
        free_memory_bytes,
        swap_bytes: system.total_swap(),
        free_swap_bytes: system.free_swap(),
        process_cpu_percent: (process.cpu_usage() / cores as f32).round() as u64,
        process_cpu_time: Duration::from_millis(process.accumulated_cpu_time()),
        resident_bytes: process.memory(),
        virtual_bytes: process.virtual_memory(),
        open_files: process.open_files().map(|count| count as u64),
    })
}
