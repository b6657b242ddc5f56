//! Times writes other than the bulk load. Each kind runs once untimed first.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{bulk, share_out};
use crate::data::DataSet;
use crate::index::Index;
use crate::options::Options;

const SINGLE_CLIENTS: usize = 32;
const SINGLE_DOCUMENTS: usize = 30_000;

/// Seconds to add a field to each document of the sample, by partial updates in bulks, until that is searchable.
pub(super) fn updates(index: &Index, data: &DataSet, options: &Options) -> Result<Option<f64>> {
    let round = |revision: u32| {
        let action = |id| format!("{}\n{}\n", json!({"update": {"_id": id}}), json!({"doc": {"revision": revision}}));
        let bulks = data.sample.chunks(options.bulk_size.get());
        let bulks = Vec::from_iter(bulks.map(|documents| documents.iter().map(|it| action(&it.unique)).collect()));
        let start = Instant::now();
        bulk::send(index, &bulks, options.clients.get())?;
        index.refresh()?;
        let seconds = start.elapsed().as_secs_f64();
        let reply: Value = index.engine.client().get(&index.path(&format!("_count?q=revision:{revision}")))?;
        ensure!(reply["count"] == data.sample.len(), "{} has updated {}", index.engine, reply["count"]);
        index.settle().map(|()| Some(seconds))
    };
    round(1)?;
    round(2)
}

/// Documents a second, each in a request of its own, into a new index.
pub(super) fn singles(beside: &Index, data: &DataSet, options: &Options) -> Result<Option<f64>> {
    let sources = Vec::from_iter(data.actions().map(|[_, source]| source).cycle().take(SINGLE_DOCUMENTS));
    let round = || {
        let settings = json!({"number_of_shards": options.shards});
        let index = Index::with_settings(beside.engine, format!("{}-singles", options.prefix), data, settings)?;
        let (path, start) = (index.path("_doc"), Instant::now());
        share_out(index.engine, &sources, SINGLE_CLIENTS, |client, source| {
            client.send("POST", &path, source.as_bytes()).map(|_| Some(()))
        })?;
        let seconds = start.elapsed().as_secs_f64();
        index.settle()?;
        ensure!(index.count()? == sources.len() as u64, "{} does not find every document", index.engine);
        Ok(Some(sources.len() as f64 / seconds))
    };
    round()?;
    round()
}
