//! `_ingest/pipeline`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use coordinator::Simulated;
use model::{Kind, Section};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Admin, Done, Names, acknowledged};
use crate::Node;
use crate::http::{Body, Error, JsonBytes, JsonWriter, Params, Path};

#[derive(Deserialize)]
pub(super) struct Id {
    names: String,
}

pub(super) async fn put(
    State(node): State<Arc<Node>>,
    Path(Id { names: name }): Path<Id>,
    Params(_): Params<Admin>,
    Body(pipeline): Body<Value>,
) -> Done {
    Ok(acknowledged(node.coordinator.put_pipeline(&name, pipeline).await?))
}

#[derive(Deserialize)]
pub(super) struct Summary {
    #[serde(default)]
    summary: bool,
}

pub(super) async fn get(
    State(node): State<Arc<Node>>,
    Path(names): Path<Names>,
    Params((_, Summary { summary })): Params<(Admin, Summary)>,
) -> Result<(StatusCode, JsonBytes), Error> {
    let cluster = node.coordinator.cluster();
    let mut state = cluster.state();
    if !state.definitions(Section::Pipeline).any(|pipeline| names.admit(pipeline.name)) {
        state = cluster.fresh_state().await?;
    }
    let (mut out, mut status) = (Vec::from("{"), StatusCode::NOT_FOUND);
    for pipeline in state.definitions(Section::Pipeline).filter(|pipeline| names.admit(pipeline.name)) {
        out.raw(if status == StatusCode::OK { "," } else { "" });
        out.value(pipeline.name).raw(":").raw(if summary { "{}" } else { pipeline.json });
        status = StatusCode::OK;
    }
    out.raw("}");
    Ok((status, JsonBytes(out)))
}

pub(super) async fn delete(
    State(node): State<Arc<Node>>,
    Path(Id { names: pattern }): Path<Id>,
    Params(_): Params<Admin>,
) -> Done {
    Ok(acknowledged(node.coordinator.delete_pipelines(&pattern).await?))
}

#[derive(Deserialize)]
pub(super) struct Verbose {
    #[serde(default)]
    verbose: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Simulation {
    pipeline: Option<Value>,
    docs: Box<RawValue>,
}

pub(super) async fn simulate(
    State(node): State<Arc<Node>>,
    Path(Names { names: name }): Path<Names>,
    Params(Verbose { verbose }): Params<Verbose>,
    Body(Simulation { pipeline, docs }): Body<Simulation>,
) -> Result<JsonBytes, Error> {
    let pipeline = name.map(Simulated::Stored).or(pipeline.map(Simulated::Given));
    let pipeline = pipeline.ok_or_else(|| Kind::Parsing.because("give a [pipeline], or name one in the URL"))?;
    Ok(JsonBytes(node.coordinator.simulate(pipeline, docs, verbose).await?))
}
