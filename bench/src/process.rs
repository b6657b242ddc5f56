//! What Linux tells of a process: its CPU time and its memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

/// `USER_HZ`, the unit of times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// The kernel keeps no peak of anonymous memory, so it is sampled.
const SAMPLING_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) struct Process {
    pid: u32,
    peak_anonymous_bytes: Arc<AtomicU64>,
}

impl Process {
    /// Follows a process, if `/proc` has it and its command line holds `program`.
    pub(crate) fn watch(pid: u32, program: &str) -> Option<Self> {
        read(pid, "cmdline").filter(|command| command.contains(program))?;
        let peak_anonymous_bytes = Arc::new(AtomicU64::new(0));
        let peak = Arc::downgrade(&peak_anonymous_bytes);
        thread::spawn(move || {
            while let (Some(peak), Some(status)) = (peak.upgrade(), read(pid, "status")) {
                peak.fetch_max(anonymous_bytes(&status).unwrap_or(0), Ordering::Relaxed);
                thread::sleep(SAMPLING_INTERVAL);
            }
        });
        Some(Self { pid, peak_anonymous_bytes })
    }

    /// User and system time so far, over all threads.
    pub(crate) fn cpu_time(&self) -> Option<Duration> {
        cpu_time(&read(self.pid, "stat")?)
    }

    pub(crate) fn anonymous_bytes(&self) -> Option<u64> {
        anonymous_bytes(&read(self.pid, "status")?)
    }

    /// Since this was last called.
    pub(crate) fn peak_anonymous_bytes(&self) -> u64 {
        self.peak_anonymous_bytes.swap(0, Ordering::Relaxed)
    }

    /// Returns once it has ended.
    pub(crate) fn kill(&self) -> Result<()> {
        kill_process(Pid::from_raw(self.pid.cast_signed()).context("a process has no id")?, Signal::KILL)?;
        while is_running(self.pid) {
            thread::sleep(TICK);
        }
        Ok(())
    }
}

/// A process that has ended has no command line, even before its parent has waited for it.
pub(crate) fn is_running(pid: u32) -> bool {
    read(pid, "cmdline").is_some_and(|command| !command.is_empty())
}

fn read(pid: u32, file: &str) -> Option<String> {
    fs::read_to_string(format!("/proc/{pid}/{file}")).ok()
}

fn cpu_time(stat: &str) -> Option<Duration> {
    // The name in parentheses may hold anything. After it, `utime` and `stime` are the 12th and 13th fields.
    let (_, fields) = stat.rsplit_once(')')?;
    fields.split_whitespace().skip(11).take(2).map(|ticks| Some(TICK * ticks.parse().ok()?)).sum()
}

fn anonymous_bytes(status: &str) -> Option<u64> {
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpu_time_is_user_and_system_time_whatever_the_name() {
        let stat = "7 (a) b) S 1 7 7 0 -1 4194560 900 0 3 0 150 25 8 9 20 0 4 0 100";
        assert_eq!(cpu_time(stat), Some(Duration::from_millis(1750)));
    }

    #[test]
    fn anonymous_memory_is_read_in_kibibytes() {
        assert_eq!(anonymous_bytes("VmRSS:\t 900 kB\nRssAnon:\t     300 kB\n"), Some(307_200));
    }
}
