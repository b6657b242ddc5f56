//! What the node says of itself.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use serde_json::{Value, json};

use crate::Node;
use crate::http::{Json, Params};

/// Clients choose their protocol by `version`, and some refuse a server whose fields they cannot parse. So it
/// describes the release of Elasticsearch whose API is spoken, and Ostraca's own version has a field of its own.
pub(super) async fn root(State(node): State<Arc<Node>>, _: Params<()>) -> Json<Value> {
    let state = node.coordinator.cluster().state();
    Json(json!({
        "name": node.name,
        "cluster_name": state.cluster.name,
        "cluster_uuid": state.cluster.id,
        "version": {
            "number": "8.19.0",
            "build_flavor": "default",
            "build_type": "unknown",
            "build_hash": "unknown",
            "build_date": "1970-01-01T00:00:00.000Z",
            "build_snapshot": false,
            "lucene_version": "9.12.2",
            "minimum_wire_compatibility_version": "7.17.0",
            "minimum_index_compatibility_version": "7.0.0",
        },
        "ostraca": {"version": env!("CARGO_PKG_VERSION")},
        "tagline": "You Know, for Search",
    }))
}

pub(super) async fn metrics(State(node): State<Arc<Node>>, _: Params<()>) -> Response {
    node.metrics.scrape(Some(&node))
}
