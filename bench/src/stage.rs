//! The engines of a run, with indices that outlast one figure and, if they are kept, the run itself.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::data::{DataSet, Draw};
use crate::engine::Engine;
use crate::index::Index;
use crate::options::{Options, Staging};
use crate::server::Server;
use crate::work::bulk;

const CLIENTS: usize = 4;
const BULK_SIZE: usize = 2000;

pub(crate) struct Stage<'a> {
    /// Ostraca first.
    pub engines: Vec<Engine>,
    options: &'a Options,
    staging: &'a Staging,
    loaded: Vec<String>,
}

impl Staging {
    pub(crate) fn draw(&self, documents: usize) -> Draw {
        Draw { documents, bulk_size: BULK_SIZE, seed: self.seed }
    }
}

impl<'a> Stage<'a> {
    pub(crate) fn new(options: &'a Options, staging: &'a Staging) -> Result<Self> {
        let server = match &staging.keep {
            Some(directory) => Server::start_in(directory, options, &[])?,
            None => Server::start(options, &[])?,
        };
        let mut engines = vec![Engine::ostraca(server)];
        engines.extend(Engine::opensearch(&staging.peer)?);
        Ok(Self { engines, options, staging, loaded: Vec::new() })
    }

    /// Has each engine hold `data`, and returns the name of the index. One that an earlier run left whole will do.
    pub(crate) fn load(&mut self, data: &DataSet, settings: &Value) -> Result<String> {
        let (count, shards) = (data.documents.len() as u64, &settings["number_of_shards"]);
        let name = format!("{}-{}-{count}-{shards}-{}", self.options.prefix, data.schema.name, self.staging.seed);
        self.loaded.push(name.clone());
        for index in self.indices(&name) {
            let engine = index.engine;
            if index.count().ok() != Some(count) {
                eprintln!("Loading {name} into {engine}");
                engine.client().send("DELETE", &format!("/{name}?ignore_unavailable=true"), b"")?;
                Index::with_settings(engine, name.clone(), data, settings.clone())?.lasting = true;
                bulk::send(&index, &data.bulks, CLIENTS)?;
                index.settle()?;
                ensure!(index.count()? == count, "{engine} does not find all {count} documents");
            }
        }
        Ok(name)
    }

    /// A loaded index on each engine.
    pub(crate) fn indices(&self, name: &str) -> Vec<Index<'_>> {
        self.engines.iter().map(|engine| Index { engine, name: name.to_owned(), lasting: true }).collect()
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        for name in self.loaded.iter().filter(|_| self.staging.keep.is_none()) {
            self.engines.iter().for_each(|engine| drop(Index { engine, name: name.clone(), lasting: false }));
        }
    }
}
