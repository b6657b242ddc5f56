//! `_bulk`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use coordinator::bulk::{self, Defaults};
use coordinator::{Item, WriteOptions};
use serde::Deserialize;

use super::source::SourceParams;
use super::write::{WriteParams, open_item, status, write_outcome};
use crate::Node;
use crate::http::{Cause, Error, JsonBytes, JsonWriter, Params, Path, Payload, compute};

/// About how long an item of the reply is.
const ITEM_BYTES: usize = 200;

#[derive(Deserialize)]
pub(super) struct DefaultIndex {
    index: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Listing {
    #[serde(default)]
    list_executed_pipelines: bool,
}

pub(super) async fn bulk(
    State(node): State<Arc<Node>>,
    Path(DefaultIndex { index }): Path<DefaultIndex>,
    Params((params, shown, listing)): Params<(WriteParams, SourceParams, Listing)>,
    payload: Payload,
) -> Result<JsonBytes, Error> {
    let started = Instant::now();
    let options = WriteOptions { lists_pipelines: listing.list_executed_pipelines, ..params.options() };
    let shown = shown.filter()?.map(Arc::new);
    let defaults = Defaults {
        index: index.as_deref(),
        routing: params.routing.as_deref(),
        require_alias: params.require_alias,
        require_data_stream: params.require_data_stream,
        pipeline: params.pipeline.as_deref(),
        source: shown.as_ref(),
    };
    let length = payload.bytes.len();
    let _working = node.budgets.actions.reserve(bulk::working_bytes(&payload.bytes)).await?;
    let mut ingest_took = None;
    let write = async {
        let operations = compute(length, || bulk::parse(&payload.bytes, defaults))?;
        let ingested = node.coordinator.ingest(operations, &options).await?;
        ingest_took = ingested.took;
        node.coordinator.write_ingested(ingested, &options).await
    };
    let items = write.await;
    drop(payload);
    let took = started.elapsed();
    node.metrics.bulk(length, items.as_deref(), took);
    let items = items?;
    Ok(JsonBytes(compute(items.len() * ITEM_BYTES, || render(items, took, ingest_took, &options))))
}

/// `errors` comes directly before `items`: Fluent Bit looks for those bytes in a reply that it has cut short.
fn render(items: Vec<Item>, took: Duration, ingest_took: Option<Duration>, options: &WriteOptions) -> Vec<u8> {
    let mut out = Vec::with_capacity(64 + items.len() * ITEM_BYTES);
    out.raw(r#"{"took":"#).value(&(took.as_millis() as u64));
    if let Some(took) = ingest_took {
        out.raw(r#","ingest_took":"#).value(&(took.as_millis() as u64));
    }
    out.raw(r#","errors":"#).value(&items.iter().any(|item| item.result.is_err())).raw(r#","items":["#);
    for (position, item) in items.into_iter().enumerate() {
        out.raw(if position == 0 { "{\"" } else { ",{\"" }).raw(item.action.name()).raw("\":");
        open_item(&mut out, &item);
        match &item.result {
            Ok(applied) => {
                write_outcome(&mut out, item.action, applied, options.refresh);
                if options.lists_pipelines {
                    out.raw(r#","executed_pipelines":"#).value(&item.pipelines);
                }
                out.raw(r#","status":"#).raw(status(applied).as_str());
            }
            Err(failure) => {
                out.raw(r#","status":"#).value(&failure.kind.class().0).raw(r#","error":"#).value(&Cause(failure));
            }
        }
        out.raw("}}");
    }
    out.raw("]}");
    out
}
