//! The endpoints. Each module reads typed requests, calls the coordinator, and writes typed replies.

mod aliases;
mod allocation;
mod analyze;
mod blocks;
mod bulk;
mod by_query;
mod cat;
mod cluster_state;
mod data_streams;
mod features;
mod field_caps;
mod health;
mod ilm;
mod indices;
mod info;
mod inspect;
mod maintenance;
mod mappings;
mod metric;
mod multi_search;
mod nodes;
mod pipelines;
mod point_in_time;
mod query;
mod read;
mod recovery;
mod reroute;
mod rollover;
mod routes;
mod routing;
mod scroll;
mod search;
mod search_reply;
mod security;
mod settings;
mod snapshot;
mod source;
mod stats;
mod tasks;
mod templates;
#[cfg(test)]
mod tests;
mod ui;
mod write;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::Router;
use coordinator::Expand;
use mapping::{DateFormat, time_zone};
use model::{Failure, Kind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::routes::routes;
use crate::Node;
use crate::http::{self, Error, Json, Time};

pub(crate) fn router(node: Arc<Node>) -> Router {
    http::router(routes(), node)
}

/// The parameters that clients send with any request about the cluster's state.
///
/// There is no master to wait for or to bypass, so all but `timeout` are only checked.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Admin {
    timeout: Option<Time>,
    #[serde(rename = "master_timeout", alias = "cluster_manager_timeout")]
    _master_timeout: Option<Time>,
    #[serde(rename = "local")]
    _local: bool,
}

impl Admin {
    fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(30), |Time(time)| time)
    }
}

/// The `{names}` of a path: patterns with commas between them.
#[derive(Deserialize)]
struct Names {
    names: Option<String>,
}

impl Names {
    fn admit(&self, name: &str) -> bool {
        let matches = |pattern| pattern == "_all" || model::wildcard::matches(pattern, name);
        self.names.as_deref().is_none_or(|names| names.split(',').any(matches))
    }
}

/// Milliseconds since the Unix epoch.
pub(crate) fn now_ms() -> u64 {
    model::units::epoch_ms(SystemTime::now())
}

/// Milliseconds since the Unix epoch as a date in UTC.
fn date(ms: u64) -> Result<String, Failure> {
    Ok(DateFormat::default().print(ms as i64, &time_zone("UTC")?))
}

/// A list in a body.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or an array of strings")]
enum List {
    /// With commas between its items.
    Joined(String),
    Listed(Vec<String>),
}

impl List {
    fn items(self) -> Vec<String> {
        match self {
            Self::Joined(text) => text.split(',').map(str::to_owned).collect(),
            Self::Listed(items) => items,
        }
    }

    /// As an index expression, unless it is empty.
    fn expression(self) -> Option<String> {
        Some(self.items().join(",")).filter(|expression| !expression.is_empty())
    }

    /// As the value of `expand_wildcards`.
    fn wildcard_kinds(self) -> Result<Vec<Expand>, Failure> {
        Vec::deserialize(Value::from(self.items()))
            .map_err(|why| Kind::IllegalArgument.because(format_args!("[expand_wildcards]: {why}")))
    }
}

/// The reply to a change of the cluster's state.
type Done = Result<Json<Acknowledged>, Error>;

#[derive(Serialize)]
struct Acknowledged {
    acknowledged: bool,
}

fn acknowledged(acknowledged: bool) -> Json<Acknowledged> {
    Json(Acknowledged { acknowledged })
}

/// An object without those of its members that are `null`.
fn present(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    object
}
