//! The endpoints. Each module reads typed requests, calls the coordinator, and writes typed replies.

mod aliases;
mod analyze;
mod blocks;
mod bulk;
mod by_query;
mod cat;
mod cluster_state;
mod data_streams;
mod explain;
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
mod routing;
mod scroll;
mod search;
mod search_reply;
mod settings;
mod source;
mod stats;
mod tasks;
mod templates;
mod write;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::Router;
use serde::{Deserialize, Serialize};

use crate::Node;
use crate::http::{self, Json, Route, Time};

/// Every route there is. Nothing reaches a handler but through this table.
#[rustfmt::skip]
fn routes() -> Vec<Route> {
    vec![
        Route::new("GET", &["/"], info::root),
        Route::new("GET", &["/_prometheus/metrics"], info::metrics),
        Route::new("GET", &["/_license"], features::license),
        Route::new("GET", &["/_xpack"], features::xpack),
        Route::new("GET", &["/_snapshot"], features::repositories),
        Route::new("GET", &["/_slm/status"], features::snapshot_schedule),
        Route::new("GET", &["/_slm/stats"], features::snapshot_policies),

        Route::new("GET", &["/_nodes", "/_nodes/{nodes}"], nodes::info),
        Route::new("GET", &["/_nodes/{nodes}/{metrics}", "/_nodes/{nodes}/info/{metrics}"], nodes::info),
        Route::new("GET", &["/_nodes/stats", "/_nodes/{nodes}/stats"], nodes::stats),
        Route::new("GET", &["/_nodes/stats/{metrics}", "/_nodes/{nodes}/stats/{metrics}"], nodes::stats),
        Route::new("GET", &["/_nodes/stats/{metrics}/{index_metrics}"], nodes::stats),
        Route::new("GET", &["/_nodes/{nodes}/stats/{metrics}/{index_metrics}"], nodes::stats),
        Route::new("GET", &["/_stats", "/{index}/_stats"], stats::of_indices),
        Route::new("GET", &["/_stats/{metrics}", "/{index}/_stats/{metrics}"], stats::of_indices),
        Route::new("GET", &["/_segments", "/{index}/_segments"], stats::segments),
        Route::new("GET", &["/_recovery", "/{index}/_recovery"], recovery::recovery),
        Route::new("GET", &["/_cluster/stats", "/_cluster/stats/nodes/{nodes}"], stats::of_cluster),
        Route::new("GET", &["/_cluster/state", "/_cluster/state/{metrics}"], cluster_state::state),
        Route::new("GET", &["/_cluster/state/{metrics}/{index}"], cluster_state::state),
        Route::new("GET", &["/_cluster/pending_tasks"], cluster_state::pending_tasks),

        Route::new("PUT POST", &["/_bulk", "/{index}/_bulk"], bulk::bulk).with_body().uncancellable(),
        Route::new("POST", &["/{index}/_doc"], write::index).with_body().uncancellable(),
        Route::new("PUT POST", &["/{index}/_doc/{id}"], write::index).with_body().uncancellable(),
        Route::new("PUT POST", &["/{index}/_create/{id}"], write::create).with_body().uncancellable(),
        Route::new("POST", &["/{index}/_update/{id}"], write::update).with_body().uncancellable(),
        Route::new("DELETE", &["/{index}/_doc/{id}"], write::delete).uncancellable(),
        Route::new("GET PUT POST DELETE", &["/{index}/{type}", "/{index}/{type}/{id}"], write::index_typed)
            .with_body().uncancellable(),
        Route::new("GET", &["/{index}/_doc/{id}"], read::document),
        Route::new("GET", &["/{index}/_source/{id}"], read::source),
        Route::new("GET POST", &["/_mget", "/{index}/_mget"], read::many).with_body(),
        Route::new("PUT", &["/_ingest/pipeline/{names}"], pipelines::put).with_body().uncancellable(),
        Route::new("GET", &["/_ingest/pipeline", "/_ingest/pipeline/{names}"], pipelines::get),
        Route::new("DELETE", &["/_ingest/pipeline/{names}"], pipelines::delete).uncancellable(),
        Route::new("GET POST", &["/_ingest/pipeline/_simulate", "/_ingest/pipeline/{names}/_simulate"], pipelines::simulate)
            .with_body(),

        Route::new("GET POST", &["/_search", "/{index}/_search"], search::search).with_body(),
        Route::new("GET POST", &["/_msearch", "/{index}/_msearch"], multi_search::search).with_body(),
        Route::new("GET POST", &["/_validate/query", "/{index}/_validate/query"], inspect::validate).with_body(),
        Route::new("GET POST", &["/{index}/_explain/{id}"], inspect::explain).with_body(),
        Route::new("GET POST", &["/_count", "/{index}/_count"], search::count).with_body(),
        Route::new("GET POST", &["/_search/scroll", "/_search/scroll/{scroll_id}"], scroll::next).with_body(),
        Route::new("DELETE", &["/_search/scroll", "/_search/scroll/{scroll_id}"], scroll::clear)
            .with_body().uncancellable(),
        Route::new("POST", &["/{index}/_pit"], point_in_time::open).with_body().uncancellable(),
        Route::new("DELETE", &["/_pit"], point_in_time::close).with_body().uncancellable(),
        Route::new("POST", &["/{index}/_search/point_in_time"], point_in_time::create).with_body().uncancellable(),
        Route::new("DELETE", &["/_search/point_in_time"], point_in_time::delete).with_body().uncancellable(),
        Route::new("GET", &["/_search/point_in_time/_all"], point_in_time::list),
        Route::new("DELETE", &["/_search/point_in_time/_all"], point_in_time::delete_all).uncancellable(),
        Route::new("POST", &["/{index}/_delete_by_query"], by_query::delete).with_body().uncancellable(),
        Route::new("POST", &["/{index}/_update_by_query"], by_query::update).with_body().uncancellable(),
        Route::new("POST", &["/_reindex"], by_query::reindex).with_body().uncancellable(),
        Route::new("GET", &["/_tasks"], tasks::list),
        Route::new("GET", &["/_tasks/{task}"], tasks::get),
        Route::new("POST", &["/_tasks/_cancel", "/_tasks/{task}/_cancel"], tasks::cancel).uncancellable(),
        Route::new("POST", &["/_reindex/{task}/_rethrottle"], tasks::rethrottle),
        Route::new("POST", &["/_update_by_query/{task}/_rethrottle"], tasks::rethrottle),
        Route::new("POST", &["/_delete_by_query/{task}/_rethrottle"], tasks::rethrottle),

        Route::new("PUT", &["/{index}"], indices::create).with_body().uncancellable(),
        Route::new("GET", &["/{index}"], indices::get),
        Route::new("DELETE", &["/{index}"], indices::delete).uncancellable(),
        Route::new("GET", &["/_resolve/index/{index}"], indices::resolve),
        Route::new("POST", &["/{index}/_close"], blocks::close).uncancellable(),
        Route::new("POST", &["/{index}/_open"], blocks::open).uncancellable(),
        Route::new("PUT", &["/{index}/_block/{block}"], blocks::set).uncancellable(),
        Route::new("DELETE", &["/{index}/_block/{block}"], blocks::lift).uncancellable(),
        Route::new("POST", &["/_aliases"], aliases::change).with_body().uncancellable(),
        Route::new("GET", &["/_alias", "/_aliases", "/_alias/{names}"], aliases::get),
        Route::new("GET", &["/{index}/_alias", "/{index}/_alias/{names}"], aliases::get),
        Route::new("PUT POST", &["/{index}/_alias/{names}", "/{index}/_aliases/{names}"], aliases::put)
            .with_body().uncancellable(),
        Route::new("PUT POST", &["/_alias", "/_alias/{names}", "/{index}/_alias"], aliases::put)
            .with_body().uncancellable(),
        Route::new("DELETE", &["/{index}/_alias/{names}", "/{index}/_aliases/{names}"], aliases::delete)
            .uncancellable(),
        Route::new("GET", &["/_settings", "/_settings/{names}"], settings::of_indices),
        Route::new("GET", &["/{index}/_settings", "/{index}/_settings/{names}"], settings::of_indices),
        Route::new("PUT", &["/_settings", "/{index}/_settings"], settings::change_indices).with_body().uncancellable(),
        Route::new("GET", &["/_mapping", "/_mappings", "/{index}/_mapping", "/{index}/_mappings"], mappings::get),
        Route::new("GET", &["/_mapping/field/{names}", "/{index}/_mapping/field/{names}"], mappings::fields),
        Route::new("PUT POST", &["/{index}/_mapping", "/{index}/_mappings"], mappings::put).with_body().uncancellable(),
        Route::new("GET POST", &["/_field_caps", "/{index}/_field_caps"], field_caps::describe).with_body(),
        Route::new("GET POST", &["/_analyze", "/{index}/_analyze"], analyze::analyze).with_body(),
        Route::new("GET POST", &["/{index}/_reload_search_analyzers", "/_plugins/_refresh_search_analyzers/{index}"], analyze::reload).uncancellable(),
        Route::new("GET POST", &["/_refresh", "/{index}/_refresh"], maintenance::refresh).uncancellable(),
        Route::new("GET POST", &["/_flush", "/{index}/_flush"], maintenance::flush).uncancellable(),
        Route::new("POST", &["/_forcemerge", "/{index}/_forcemerge"], maintenance::force_merge).uncancellable(),

        Route::new("PUT POST", &["/_template/{names}"], templates::put_legacy).with_body().uncancellable(),
        Route::new("GET", &["/_template", "/_template/{names}"], templates::get_legacy),
        Route::new("DELETE", &["/_template/{names}"], templates::delete_legacy).uncancellable(),
        Route::new("PUT POST", &["/_index_template/{names}"], templates::put_composable).with_body().uncancellable(),
        Route::new("GET", &["/_index_template", "/_index_template/{names}"], templates::get_composable),
        Route::new("DELETE", &["/_index_template/{names}"], templates::delete_composable).uncancellable(),
        Route::new("POST", &["/_index_template/_simulate", "/_index_template/_simulate/{names}"], templates::simulate)
            .with_body(),
        Route::new("POST", &["/_index_template/_simulate_index/{index}"], templates::simulate_index).with_body(),
        Route::new("PUT POST", &["/_component_template/{names}"], templates::put_component).with_body().uncancellable(),
        Route::new("GET", &["/_component_template", "/_component_template/{names}"], templates::get_component),
        Route::new("DELETE", &["/_component_template/{names}"], templates::delete_component).uncancellable(),
        Route::new("PUT", &["/_data_stream/{index}"], data_streams::create).uncancellable(),
        Route::new("GET", &["/_data_stream", "/_data_stream/{index}"], data_streams::get),
        Route::new("DELETE", &["/_data_stream/{index}"], data_streams::delete).uncancellable(),
        Route::new("POST", &["/_data_stream/_modify"], data_streams::modify).with_body().uncancellable(),
        Route::new("GET", &["/_data_stream/_stats", "/_data_stream/{index}/_stats"], data_streams::stats),
        Route::new("PUT", &["/_data_stream/{index}/_lifecycle"], data_streams::put_retention)
            .with_body().uncancellable(),
        Route::new("GET", &["/_data_stream/{index}/_lifecycle"], data_streams::get_retention),
        Route::new("DELETE", &["/_data_stream/{index}/_lifecycle"], data_streams::delete_retention).uncancellable(),
        Route::new("POST", &["/{index}/_rollover", "/{index}/_rollover/{new_index}"], rollover::rollover)
            .with_body().uncancellable(),
        Route::new("PUT", &["/_ilm/policy/{names}"], ilm::put).with_body().uncancellable(),
        Route::new("GET", &["/_ilm/policy", "/_ilm/policy/{names}"], ilm::get),
        Route::new("DELETE", &["/_ilm/policy/{names}"], ilm::delete).uncancellable(),
        Route::new("GET", &["/_ilm/status"], ilm::status),
        Route::new("POST", &["/_ilm/start"], ilm::start).uncancellable(),
        Route::new("POST", &["/_ilm/stop"], ilm::stop).uncancellable(),
        Route::new("GET", &["/{index}/_ilm/explain"], ilm::explain),
        Route::new("GET", &["/{index}/_lifecycle/explain"], ilm::explain_retention),
        Route::new("POST", &["/{index}/_ilm/retry"], ilm::retry).uncancellable(),
        Route::new("POST", &["/{index}/_ilm/remove"], ilm::remove).uncancellable(),

        Route::new("GET", &["/_cluster/health", "/_cluster/health/{index}"], health::health),
        Route::new("GET", &["/_cluster/settings"], settings::of_cluster),
        Route::new("PUT", &["/_cluster/settings"], settings::change_cluster).with_body().uncancellable(),
        Route::new("GET POST", &["/_cluster/allocation/explain"], explain::explain).with_body(),
        Route::new("POST", &["/_cluster/reroute"], reroute::reroute).with_body().uncancellable(),
        Route::new("GET", &["/_cat"], cat::list),
        Route::new("GET", &["/_cat/aliases", "/_cat/aliases/{names}"], cat::aliases),
        Route::new("GET", &["/_cat/allocation", "/_cat/allocation/{names}"], cat::allocation),
        Route::new("GET", &["/_cat/contexts", "/_cat/contexts/{index}"], cat::contexts),
        Route::new("GET", &["/_cat/count", "/_cat/count/{index}"], cat::count),
        Route::new("GET", &["/_cat/fielddata"], cat::fielddata),
        Route::new("GET", &["/_cat/health"], cat::health),
        Route::new("GET", &["/_cat/indices", "/_cat/indices/{index}"], cat::indices),
        Route::new("GET", &["/_cat/master", "/_cat/cluster_manager"], cat::master),
        Route::new("GET", &["/_cat/nodeattrs"], cat::nodeattrs),
        Route::new("GET", &["/_cat/nodes"], cat::nodes),
        Route::new("GET", &["/_cat/pending_tasks"], cat::pending_tasks),
        Route::new("GET", &["/_cat/plugins"], cat::plugins),
        Route::new("GET", &["/_cat/recovery", "/_cat/recovery/{index}"], cat::recovery),
        Route::new("GET", &["/_cat/repositories"], cat::repositories),
        Route::new("GET", &["/_cat/segments", "/_cat/segments/{index}"], cat::segments),
        Route::new("GET", &["/_cat/thread_pool", "/_cat/thread_pool/{names}"], cat::thread_pool),
        Route::new("GET", &["/_cat/shards", "/_cat/shards/{index}"], cat::shards),
        Route::new("GET", &["/_cat/tasks"], cat::tasks),
        Route::new("GET", &["/_cat/templates", "/_cat/templates/{names}"], cat::templates),
        Route::new("GET", &["/_cat/component_templates", "/_cat/component_templates/{names}"], cat::component_templates),
    ]
}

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
fn now_ms() -> u64 {
    model::units::epoch_ms(SystemTime::now())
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
}

#[derive(Serialize)]
struct Acknowledged {
    acknowledged: bool,
}

fn acknowledged(acknowledged: bool) -> Json<Acknowledged> {
    Json(Acknowledged { acknowledged })
}

/// An object without those of its members that are `null`.
fn present(mut object: serde_json::Value) -> serde_json::Value {
    object.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    object
}

/// Bounds a reply that grows with the number of `parts` that a request asks for.
fn check_reply_length(reply: &[u8], parts: &str) -> Result<(), model::Failure> {
    const MAX_BYTES: usize = 256 << 20;
    if reply.len() > MAX_BYTES {
        let reason = format!("the reply would pass {} MB: ask for fewer {parts}", MAX_BYTES >> 20);
        return Err(model::Kind::TooLarge.because(reason));
    }
    Ok(())
}
