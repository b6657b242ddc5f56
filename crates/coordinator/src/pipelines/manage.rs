//! Stores, deletes and simulates pipelines.

use std::sync::Arc;

use ingest::{Moment, Pipeline, Pipelines as _};
use model::{Kind, Section, State, wildcard};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::time::Instant;

use super::library::Shelf;
use super::{NONE, PipelineStats};
use crate::{Coordinator, Result, WriteOptions, name, now_ms};

/// The pipeline to simulate.
pub enum Simulated {
    Stored(String),
    Given(Value),
}

impl Coordinator {
    pub async fn put_pipeline(&self, name: &str, json: Value) -> Result<bool> {
        if name == NONE || name.len() > name::MAX_BYTES || name.contains(['*', ',']) {
            let reason =
                format!("a pipeline's id must not be {NONE}, have * or a comma, or pass {} bytes", name::MAX_BYTES);
            return Err(Kind::IllegalArgument.because(reason));
        }
        let json = self.pipelines.workers.run(move || Pipeline::parse(&json).map(|_| json)).await?;
        self.cluster.define(Section::Pipeline, name, &json, |_| Ok(())).await
    }

    /// Deletes the pipelines that a pattern matches, unless the settings of an index name one of them.
    pub async fn delete_pipelines(&self, pattern: &str) -> Result<bool> {
        let state = self.cluster.fresh_state().await?;
        let names = state.definitions(Section::Pipeline).map(|definition| definition.name);
        let names: Vec<_> = names.filter(|name| wildcard::matches(pattern, name)).map(String::from).collect();
        if names.is_empty() && pattern != "*" {
            return Err(Kind::NotFound.because(format_args!("pipeline [{pattern}] is missing")));
        }
        self.cluster.undefine(Section::Pipeline, &names, |state| check_unused(state, &names)).await
    }

    /// The reply, as JSON. Nothing is written.
    pub async fn simulate(
        self: &Arc<Self>,
        pipeline: Simulated,
        docs: Box<RawValue>,
        verbose: bool,
    ) -> Result<Vec<u8>> {
        let (coordinator, state) = (Arc::clone(self), self.cluster.state());
        let simulate = move || {
            let shelf = Shelf { library: &coordinator.pipelines.library, state: &state };
            let (name, pipeline) = match &pipeline {
                Simulated::Given(json) => ("_simulate_pipeline", Arc::new(Pipeline::parse(json)?)),
                Simulated::Stored(name) => {
                    let missing = || Kind::IllegalArgument.because(format_args!("pipeline [{name}] does not exist"));
                    (name.as_str(), shelf.find(name)?.ok_or_else(missing)?)
                }
            };
            ingest::simulate((name, &pipeline), &docs, verbose, &shelf, &Moment::at(now_ms()))
        };
        let _turn = self.pipelines.workers.turn(Instant::now() + WriteOptions::default().timeout).await?;
        self.pipelines.workers.run(simulate).await
    }

    /// Of each stored pipeline, by name.
    pub fn ingest_stats(&self) -> Vec<(String, PipelineStats)> {
        Shelf { library: &self.pipelines.library, state: &self.cluster.state() }.stats()
    }
}

fn check_unused(state: &State, names: &[String]) -> Result<()> {
    for index in state.indices() {
        for (role, name) in ["default", "final"].into_iter().zip(index.settings.pipelines()) {
            if let Some(name) = name.filter(|name| names.iter().any(|deleted| deleted == name)) {
                return Err(Kind::IllegalArgument.because(format_args!(
                    "pipeline [{name}] cannot be deleted because it is the {role} pipeline of the index [{}]",
                    index.name
                )));
            }
        }
    }
    Ok(())
}
