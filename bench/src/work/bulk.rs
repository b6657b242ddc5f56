//! Loads a data set with `_bulk`.

use std::time::Instant;

use anyhow::{Result, ensure};
use memchr::memmem;
use serde_json::json;

use super::share_out;
use crate::data::DataSet;
use crate::engine::Engine;
use crate::http::{Client, excerpt};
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
        costs.push(load(&index, data, options.clients.get())?);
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

/// Seconds until a load from one client is searchable.
pub(super) fn from_one_client(beside: &Index, data: &DataSet, options: &Options) -> Result<Option<f64>> {
    let settings = json!({"number_of_shards": options.shards});
    let index = Index::with_settings(beside.engine, format!("{}-one-client", options.prefix), data, settings)?;
    Ok(load(&index, data, 1)?.searchable)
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

fn load(index: &Index, data: &DataSet, clients: usize) -> Result<Cost> {
    let engine = index.engine;
    engine.come_to_rest()?;
    let (start, cpu_before) = (Instant::now(), engine.cpu_time());
    send(index, &data.bulks, clients)?;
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

pub(crate) fn send(index: &Index, bulks: &[String], clients: usize) -> Result<()> {
    let path = index.path("_bulk");
    let send = |client: &mut Client, bulk: &String| check(client.send("POST", &path, bulk.as_bytes())?).map(Some);
    share_out(index.engine, bulks, clients, send).map(drop)
}

/// Looks at the flag alone: parsing every item would take CPU from the engine.
pub(crate) fn check(reply: &[u8]) -> Result<()> {
    let first_error = || excerpt(&reply[memmem::find(reply, br#""error":"#).unwrap_or(0)..]);
    ensure!(memmem::find(reply, br#""errors":false"#).is_some(), "a bulk failed: {}", first_error());
    Ok(())
}
