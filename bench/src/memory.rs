//! How much memory an engine holds while it does one piece of work.
//!
//! For Ostraca that is its anonymous memory. That of a JVM is only the size that its heap was given, so for OpenSearch
//! it is the heap in use outside the young generation: what has survived a collection, or was too large to be young.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::engine::{Engine, Product, nodes};
use crate::http::Client;

/// In bytes. `None` if it cannot be read.
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    before: Option<u64>,
    peak: Option<u64>,
}

impl Memory {
    pub(crate) fn peak(self) -> Option<f64> {
        self.peak.map(|peak| peak as f64)
    }

    /// `None` if it never rose, since a collection of older garbage can hide any amount.
    pub(crate) fn added(self) -> Option<f64> {
        Some((self.peak? - self.before?) as f64).filter(|&added| added > 0.0)
    }
}

pub(crate) fn during<T>(engine: &Engine, work: impl FnOnce() -> Result<T>) -> Result<(T, Memory)> {
    let interval = Duration::from_millis(if engine.product == Product::Ostraca { 2 } else { 200 });
    let (mut client, (working, done)) = (engine.client(), channel::<()>());
    let before = held(engine, &mut client);
    thread::scope(|scope| {
        let sampler = scope.spawn(move || {
            let mut peak = before;
            while done.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                peak = peak.max(held(engine, &mut client));
            }
            peak.max(held(engine, &mut client))
        });
        let outcome = work();
        drop(working);
        Ok((outcome?, Memory { before, peak: sampler.join().expect("sampling does not panic") }))
    })
}

fn held(engine: &Engine, client: &mut Client) -> Option<u64> {
    if engine.product == Product::Ostraca {
        return engine.process.as_ref()?.anonymous_bytes();
    }
    let stats: Value = client.get("/_nodes/_local/stats/jvm").ok()?;
    let pools = &nodes(&stats).next()?["jvm"]["mem"]["pools"];
    ["old", "survivor"].iter().map(|pool| pools[pool]["used_in_bytes"].as_u64()).sum()
}
