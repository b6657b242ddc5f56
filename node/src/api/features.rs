//! What shippers and monitors ask about the optional parts of Elasticsearch, before they use one.

use std::sync::Arc;

use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Admin;
use super::info::{BUILD, BUILD_DATE};
use super::metric::Metrics;
use crate::Node;
use crate::http::{Error, Json, Params};

/// Shippers know a fixed set of kinds, and use data streams and lifecycle policies from this one on.
const LICENSE: &str = "basic";

/// Each with whether Ostraca has it.
const FEATURES: [(&str, bool); 9] = [
    ("ccr", false),
    ("data_streams", true),
    ("ilm", true),
    ("ml", false),
    ("monitoring", false),
    ("slm", false),
    ("sql", false),
    ("transform", false),
    ("watcher", false),
];

#[derive(Deserialize)]
pub(super) struct Spelling {
    /// It chooses the name of another kind of licence.
    #[serde(rename = "accept_enterprise")]
    _accept_enterprise: Option<bool>,
}

/// Ostraca needs no licence key, but Logstash takes a node without an active one for dead.
pub(super) async fn license(State(node): State<Arc<Node>>, _: Params<(Spelling, Admin)>) -> Json<Value> {
    let cluster = &node.coordinator.cluster().state().cluster;
    Json(json!({"license": {
        "status": "active",
        "uid": cluster.id,
        "type": LICENSE,
        "issue_date": BUILD_DATE,
        "issue_date_in_millis": 0,
        "max_nodes": 1000,
        "max_resource_units": null,
        "issued_to": cluster.name,
        "issuer": "ostraca",
        "start_date_in_millis": -1,
    }}))
}

#[derive(Deserialize)]
pub(super) struct Categories {
    categories: Option<String>,
}

pub(super) async fn xpack(
    State(node): State<Arc<Node>>,
    Params((Categories { categories }, _)): Params<(Categories, Spelling)>,
) -> Result<Json<Value>, Error> {
    let wanted = Metrics::new(categories.as_deref(), &["build", "features", "license"])?;
    let id = node.coordinator.cluster().state().cluster.id;
    let features = FEATURES.map(|(name, is_there)| (name, json!({"available": is_there, "enabled": is_there})));
    let security = ("security", json!({"available": true, "enabled": node.gate.has_users()}));
    let sections = [
        ("build", json!({"hash": BUILD, "date": BUILD_DATE})),
        ("license", json!({"uid": id, "type": LICENSE, "mode": LICENSE, "status": "active"})),
        ("features", features.into_iter().chain([security]).collect()),
    ];
    let mut reply: Value = sections.into_iter().filter(|(name, _)| wanted.has(name)).collect();
    reply["tagline"] = "You know, for X".into();
    Ok(Json(reply))
}

pub(super) async fn snapshot_schedule(_: Params<Admin>) -> Json<Value> {
    Json(json!({"operation_mode": "STOPPED"}))
}

pub(super) async fn snapshot_policies(_: Params<Admin>) -> Json<Value> {
    Json(json!({"policy_stats": []}))
}
