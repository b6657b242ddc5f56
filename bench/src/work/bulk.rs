//! Loads a data set with `_bulk`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use memchr::memmem;

use crate::data::DataSet;
use crate::engine::Engine;
use crate::http::excerpt;
use crate::index::Index;
use crate::options::Options;
use crate::report::median;

/// What a load took. Times are in seconds.
pub(super) struct Cost {
    pub acknowledged: Option<f64>,
    pub searchable: Option<f64>,
    /// Up to the end of the merges that the load caused.
    pub cpu: Option<f64>,
    pub disk_bytes: Option<f64>,
}

/// Returns the index of the last load, and the median cost.
pub(super) fn measure<'a>(engine: &'a Engine, data: &DataSet, options: &Options) -> Result<(Index<'a>, Cost)> {
    warm_up(engine, data, options)?;
    let mut costs = Vec::new();
    loop {
        let index = Index::create(engine, data, options)?;
        costs.push(load(&index, data, options)?);
        if costs.len() == options.loads.get() {
            let median = |figure: fn(&Cost) -> Option<f64>| median(costs.iter().filter_map(figure));
            let cost = Cost {
                acknowledged: median(|cost| cost.acknowledged),
                searchable: median(|cost| cost.searchable),
                cpu: median(|cost| cost.cpu),
                disk_bytes: median(|cost| cost.disk_bytes),
            };
            return Ok((index, cost));
        }
    }
}

/// Gives a JIT compiler its chance. A data set that is too small for that is loaded again, into a new index.
fn warm_up(engine: &Engine, data: &DataSet, options: &Options) -> Result<()> {
    let mut remaining = options.warm_up_documents;
    while remaining > 0 {
        let documents = remaining.min(data.documents.len());
        let index = Index::create(engine, data, options)?;
        send(&index, &data.bulks[..documents.div_ceil(options.bulk_size.get())], options.clients.get())?;
        index.refresh()?;
        remaining -= documents;
    }
    Ok(())
}

fn load(index: &Index, data: &DataSet, options: &Options) -> Result<Cost> {
    let engine = index.engine;
    engine.come_to_rest()?;
    let (start, cpu_before) = (Instant::now(), engine.cpu_time());
    send(index, &data.bulks, options.clients.get())?;
    let acknowledged = start.elapsed();
    index.refresh()?;
    let searchable = start.elapsed();

    let (found, sent) = (index.count()?, data.documents.len() as u64);
    ensure!(found == sent, "{engine} finds {found} of {sent} documents");
    index.settle()?;
    Ok(Cost {
        acknowledged: Some(acknowledged.as_secs_f64()),
        searchable: Some(searchable.as_secs_f64()),
        cpu: cpu_before.zip(engine.cpu_time()).map(|(before, after)| (after - before).as_secs_f64()),
        disk_bytes: index.disk_bytes()?,
    })
}

/// Each client sends the next bulk as soon as it has the reply to its last.
pub(crate) fn send(index: &Index, bulks: &[String], clients: usize) -> Result<()> {
    let (path, next) = (index.path("_bulk"), AtomicUsize::new(0));
    let client = || {
        let mut client = index.engine.client();
        while let Some(bulk) = bulks.get(next.fetch_add(1, Ordering::Relaxed)) {
            check(client.send("POST", &path, bulk.as_bytes())?)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let clients: Vec<_> = (0..clients).map(|_| scope.spawn(client)).collect();
        clients.into_iter().try_for_each(|client| client.join().expect("a client does not panic"))
    })
}

/// Looks at the flag alone: parsing every item would take CPU from the engine.
pub(crate) fn check(reply: &[u8]) -> Result<()> {
    let first_error = || excerpt(&reply[memmem::find(reply, br#""error":"#).unwrap_or(0)..]);
    ensure!(memmem::find(reply, br#""errors":false"#).is_some(), "a bulk failed: {}", first_error());
    Ok(())
}
