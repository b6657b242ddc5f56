//! What the node says of itself.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use serde_json::{Value, json};

use crate::Node;
use crate::http::{Json, Params};

pub(super) const API_VERSION: &str = "8.19.0";
/// No build of Elasticsearch is running, but clients need its fields.
pub(super) const BUILD: &str = "unknown";
pub(super) const BUILD_DATE: &str = "1970-01-01T00:00:00.000Z";

/// Clients choose their protocol by `version`, and some refuse a server whose fields they cannot parse. So it
/// describes the release of Elasticsearch whose API is spoken, and Ostraca's own version has a field of its own.
pub(super) async fn root(State(node): State<Arc<Node>>, _: Params<()>) -> Json<Value> {
    let state = node.coordinator.cluster().state();
    Json(json!({
        "name": node.name,
        "cluster_name": state.cluster.name,
        "cluster_uuid": state.cluster.id,
        "version": {
            "number": API_VERSION,
            "build_flavor": "default",
            "build_type": BUILD,
            "build_hash": BUILD,
            "build_date": BUILD_DATE,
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
