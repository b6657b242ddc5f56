//! The route table. Nothing reaches a handler but through it.

use model::{ClusterPrivilege, IndexPrivilege};

use super::snapshot::{repositories, restores};
use super::{
    aliases, allocation, analyze, blocks, bulk, by_query, cat, cluster_state, data_streams, features, field_caps,
    health, ilm, indices, info, inspect, maintenance, mappings, multi_search, nodes, pipelines, point_in_time, read,
    recovery, reroute, rollover, scroll, search, security, settings, snapshot, stats, tasks, templates, ui, write,
};
use crate::access::Need;
use crate::http::{self, Route};

const USER: Need = Need::User;
const VIEW: Need = Need::Index(&[IndexPrivilege::ViewIndexMetadata]);
const READ: Need = Need::Index(&[IndexPrivilege::Read]);
/// The least that a write needs. The coordinator asks more of each operation that does more than add a document.
const ADD: Need = Need::Index(&[IndexPrivilege::CreateDoc]);
const WRITE: Need = Need::Index(&[IndexPrivilege::Write]);
const REWRITE: Need = Need::Index(&[IndexPrivilege::Read, IndexPrivilege::Write]);
const MAINTAIN: Need = Need::Index(&[IndexPrivilege::Maintenance]);
const MANAGE: Need = Need::Index(&[IndexPrivilege::Manage]);
const READ_ILM: Need = Need::Cluster(ClusterPrivilege::ReadIlm);
const READ_PIPELINE: Need = Need::Cluster(ClusterPrivilege::ReadPipeline);
const MONITOR: Need = Need::Cluster(ClusterPrivilege::Monitor);
const ADMINISTER: Need = Need::Cluster(ClusterPrivilege::Manage);
const OWN_KEYS: Need = Need::Cluster(ClusterPrivilege::ManageOwnApiKey);

/// Every route there is, with what it needs of its caller.
#[rustfmt::skip]
pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new("GET", &["/"], USER, info::root),
        Route::new("GET", &["/_ui", "/_ui/{file}"], USER, ui::file),
        Route::new("GET", &["/_prometheus/metrics"], MONITOR, info::metrics),
        Route::new("GET", &["/_license"], USER, features::license),
        Route::new("GET", &["/_xpack"], USER, features::xpack),
        Route::new("GET", &["/_slm/status"], MONITOR, features::snapshot_schedule),
        Route::new("GET", &["/_slm/stats"], MONITOR, features::snapshot_policies),

        Route::new("GET", &["/_security/_authenticate"], USER, security::authenticate),
        Route::new("PUT POST", &["/_security/api_key"], OWN_KEYS, security::create_key).with_body().uncancellable(),
        Route::new("GET", &["/_security/api_key"], OWN_KEYS, security::get_keys),
        Route::new("DELETE", &["/_security/api_key"], OWN_KEYS, security::invalidate_keys).with_body().uncancellable(),

        Route::new("GET", &["/_nodes", "/_nodes/{nodes}"], MONITOR, nodes::info),
        Route::new("GET", &["/_nodes/{nodes}/{metrics}", "/_nodes/{nodes}/info/{metrics}"], MONITOR, nodes::info),
        Route::new("GET", &["/_nodes/stats", "/_nodes/{nodes}/stats"], MONITOR, nodes::stats),
        Route::new("GET", &["/_nodes/stats/{metrics}", "/_nodes/{nodes}/stats/{metrics}"], MONITOR, nodes::stats),
        Route::new("GET", &["/_nodes/stats/{metrics}/{index_metrics}"], MONITOR, nodes::stats),
        Route::new("GET", &["/_nodes/{nodes}/stats/{metrics}/{index_metrics}"], MONITOR, nodes::stats),
        Route::new("GET", &["/_stats", "/{index}/_stats"], VIEW, stats::of_indices),
        Route::new("GET", &["/_stats/{metrics}", "/{index}/_stats/{metrics}"], VIEW, stats::of_indices),
        Route::new("GET", &["/_segments", "/{index}/_segments"], VIEW, stats::segments),
        Route::new("GET", &["/_recovery", "/{index}/_recovery"], VIEW, recovery::recovery),
        Route::new("GET", &["/_cluster/stats", "/_cluster/stats/nodes/{nodes}"], MONITOR, stats::of_cluster),
        Route::new("GET", &["/_cluster/state", "/_cluster/state/{metrics}"], MONITOR, cluster_state::state),
        Route::new("GET", &["/_cluster/state/{metrics}/{index}"], MONITOR, cluster_state::state),
        Route::new("GET", &["/_cluster/pending_tasks"], MONITOR, cluster_state::pending_tasks),

        Route::new("PUT POST", &["/_bulk", "/{index}/_bulk"], ADD, bulk::bulk).with_body().uncancellable(),
        Route::new("POST", &["/{index}/_doc"], ADD, write::index).with_body().uncancellable(),
        Route::new("PUT POST", &["/{index}/_doc/{id}"], ADD, write::index).with_body().uncancellable(),
        Route::new("PUT POST", &["/{index}/_create/{id}"], ADD, write::create).with_body().uncancellable(),
        Route::new("POST", &["/{index}/_update/{id}"], WRITE, write::update).with_body().uncancellable(),
        Route::new("DELETE", &["/{index}/_doc/{id}"], WRITE, write::delete).uncancellable(),
        Route::new("GET DELETE", &["/{index}/{type}", "/{index}/{type}/{id}"], USER, http::no_such_path).with_body(),
        Route::new("PUT POST", &["/{index}/{type}", "/{index}/{type}/{id}"], ADD, write::index_typed)
            .with_body().uncancellable(),
        Route::new("GET", &["/{index}/_doc/{id}"], READ, read::document),
        Route::new("GET", &["/{index}/_source/{id}"], READ, read::source),
        Route::new("GET POST", &["/_mget", "/{index}/_mget"], READ, read::many).with_body(),
        Route::new("PUT", &["/_ingest/pipeline/{names}"], ADMINISTER, pipelines::put).with_body().uncancellable(),
        Route::new("GET", &["/_ingest/pipeline", "/_ingest/pipeline/{names}"], READ_PIPELINE, pipelines::get),
        Route::new("DELETE", &["/_ingest/pipeline/{names}"], ADMINISTER, pipelines::delete).uncancellable(),
        Route::new("GET POST", &["/_ingest/pipeline/_simulate", "/_ingest/pipeline/{names}/_simulate"],
            READ_PIPELINE, pipelines::simulate)
            .with_body(),

        Route::new("GET POST", &["/_search", "/{index}/_search"], READ, search::search).with_body(),
        Route::new("GET POST", &["/_msearch", "/{index}/_msearch"], READ, multi_search::search).with_body(),
        Route::new("GET POST", &["/_validate/query", "/{index}/_validate/query"], READ, inspect::validate).with_body(),
        Route::new("GET POST", &["/{index}/_explain/{id}"], READ, inspect::explain).with_body(),
        Route::new("GET POST", &["/_count", "/{index}/_count"], READ, search::count).with_body(),
        Route::new("GET POST", &["/_search/scroll", "/_search/scroll/{scroll_id}"], READ, scroll::next).with_body(),
        Route::new("DELETE", &["/_search/scroll", "/_search/scroll/{scroll_id}"], USER, scroll::clear)
            .with_body().uncancellable(),
        Route::new("POST", &["/{index}/_pit"], READ, point_in_time::open).with_body().uncancellable(),
        Route::new("DELETE", &["/_pit"], USER, point_in_time::close).with_body().uncancellable(),
        Route::new("POST", &["/{index}/_search/point_in_time"], READ, point_in_time::create)
            .with_body().uncancellable(),
        Route::new("DELETE", &["/_search/point_in_time"], USER, point_in_time::delete).with_body().uncancellable(),
        Route::new("GET", &["/_search/point_in_time/_all"], USER, point_in_time::list),
        Route::new("DELETE", &["/_search/point_in_time/_all"], USER, point_in_time::delete_all).uncancellable(),
        Route::new("POST", &["/{index}/_delete_by_query"], REWRITE, by_query::delete).with_body().uncancellable(),
        Route::new("POST", &["/{index}/_update_by_query"], REWRITE, by_query::update).with_body().uncancellable(),
        Route::new("POST", &["/_reindex"], READ, by_query::reindex).with_body().uncancellable(),
        Route::new("GET", &["/_tasks"], MONITOR, tasks::list),
        Route::new("GET", &["/_tasks/{task}"], MONITOR, tasks::get),
        Route::new("POST", &["/_tasks/_cancel", "/_tasks/{task}/_cancel"], ADMINISTER, tasks::cancel).uncancellable(),
        Route::new("POST", &["/_reindex/{task}/_rethrottle"], ADMINISTER, tasks::rethrottle),
        Route::new("POST", &["/_update_by_query/{task}/_rethrottle"], ADMINISTER, tasks::rethrottle),
        Route::new("POST", &["/_delete_by_query/{task}/_rethrottle"], ADMINISTER, tasks::rethrottle),

        Route::new("PUT", &["/{index}"], MANAGE, indices::create).with_body().uncancellable(),
        Route::new("GET", &["/{index}"], VIEW, indices::get),
        Route::new("DELETE", &["/{index}"], MANAGE, indices::delete).uncancellable(),
        Route::new("GET", &["/_resolve/index/{index}"], VIEW, indices::resolve),
        Route::new("POST", &["/{index}/_close"], MANAGE, blocks::close).uncancellable(),
        Route::new("POST", &["/{index}/_open"], MANAGE, blocks::open).uncancellable(),
        Route::new("PUT", &["/{index}/_block/{block}"], MANAGE, blocks::set).uncancellable(),
        Route::new("DELETE", &["/{index}/_block/{block}"], MANAGE, blocks::lift).uncancellable(),
        Route::new("POST", &["/_aliases"], MANAGE, aliases::change).with_body().uncancellable(),
        Route::new("GET", &["/_alias", "/_aliases", "/_alias/{names}"], VIEW, aliases::get),
        Route::new("GET", &["/{index}/_alias", "/{index}/_alias/{names}"], VIEW, aliases::get),
        Route::new("PUT POST", &["/{index}/_alias/{names}", "/{index}/_aliases/{names}"], MANAGE, aliases::put)
            .with_body().uncancellable(),
        Route::new("PUT POST", &["/_alias", "/_alias/{names}", "/{index}/_alias"], MANAGE, aliases::put)
            .with_body().uncancellable(),
        Route::new("DELETE", &["/{index}/_alias/{names}", "/{index}/_aliases/{names}"], MANAGE, aliases::delete)
            .uncancellable(),
        Route::new("GET", &["/_settings", "/_settings/{names}"], VIEW, settings::of_indices),
        Route::new("GET", &["/{index}/_settings", "/{index}/_settings/{names}"], VIEW, settings::of_indices),
        Route::new("PUT", &["/_settings", "/{index}/_settings"], MANAGE, settings::change_indices)
            .with_body().uncancellable(),
        Route::new("GET", &["/_mapping", "/_mappings", "/{index}/_mapping", "/{index}/_mappings"], VIEW, mappings::get),
        Route::new("GET", &["/_mapping/field/{names}", "/{index}/_mapping/field/{names}"], VIEW, mappings::fields),
        Route::new("PUT POST", &["/{index}/_mapping", "/{index}/_mappings"], MANAGE, mappings::put)
            .with_body().uncancellable(),
        Route::new("GET POST", &["/_field_caps", "/{index}/_field_caps"], READ, field_caps::describe).with_body(),
        Route::new("GET POST", &["/_analyze", "/{index}/_analyze"], VIEW, analyze::analyze).with_body(),
        Route::new("GET POST", &["/{index}/_reload_search_analyzers", "/_plugins/_refresh_search_analyzers/{index}"],
            MANAGE, analyze::reload).uncancellable(),
        Route::new("GET POST", &["/_refresh", "/{index}/_refresh"], MAINTAIN, maintenance::refresh).uncancellable(),
        Route::new("GET POST", &["/_flush", "/{index}/_flush"], MAINTAIN, maintenance::flush).uncancellable(),
        Route::new("POST", &["/_forcemerge", "/{index}/_forcemerge"], MANAGE, maintenance::force_merge).uncancellable(),

        Route::new("PUT POST", &["/_template/{names}"], ADMINISTER, templates::put_legacy).with_body().uncancellable(),
        Route::new("GET", &["/_template", "/_template/{names}"], MONITOR, templates::get_legacy),
        Route::new("DELETE", &["/_template/{names}"], ADMINISTER, templates::delete_legacy).uncancellable(),
        Route::new("PUT POST", &["/_index_template/{names}"], ADMINISTER, templates::put_composable)
            .with_body().uncancellable(),
        Route::new("GET", &["/_index_template", "/_index_template/{names}"], MONITOR, templates::get_composable),
        Route::new("DELETE", &["/_index_template/{names}"], ADMINISTER, templates::delete_composable).uncancellable(),
        Route::new("POST", &["/_index_template/_simulate", "/_index_template/_simulate/{names}"],
            MONITOR, templates::simulate)
            .with_body(),
        Route::new("POST", &["/_index_template/_simulate_index/{index}"], MONITOR, templates::simulate_index)
            .with_body(),
        Route::new("PUT POST", &["/_component_template/{names}"], ADMINISTER, templates::put_component)
            .with_body().uncancellable(),
        Route::new("GET", &["/_component_template", "/_component_template/{names}"], MONITOR, templates::get_component),
        Route::new("DELETE", &["/_component_template/{names}"], ADMINISTER, templates::delete_component)
            .uncancellable(),
        Route::new("PUT", &["/_data_stream/{index}"], MANAGE, data_streams::create).uncancellable(),
        Route::new("GET", &["/_data_stream", "/_data_stream/{index}"], VIEW, data_streams::get),
        Route::new("DELETE", &["/_data_stream/{index}"], MANAGE, data_streams::delete).uncancellable(),
        Route::new("POST", &["/_data_stream/_modify"], MANAGE, data_streams::modify).with_body().uncancellable(),
        Route::new("GET", &["/_data_stream/_stats", "/_data_stream/{index}/_stats"], VIEW, data_streams::stats),
        Route::new("PUT", &["/_data_stream/{index}/_lifecycle"], MANAGE, data_streams::put_retention)
            .with_body().uncancellable(),
        Route::new("GET", &["/_data_stream/{index}/_lifecycle"], VIEW, data_streams::get_retention),
        Route::new("DELETE", &["/_data_stream/{index}/_lifecycle"], MANAGE, data_streams::delete_retention)
            .uncancellable(),
        Route::new("POST", &["/{index}/_rollover", "/{index}/_rollover/{new_index}"], MANAGE, rollover::rollover)
            .with_body().uncancellable(),
        Route::new("PUT", &["/_ilm/policy/{names}"], ADMINISTER, ilm::put).with_body().uncancellable(),
        Route::new("GET", &["/_ilm/policy", "/_ilm/policy/{names}"], READ_ILM, ilm::get),
        Route::new("DELETE", &["/_ilm/policy/{names}"], ADMINISTER, ilm::delete).uncancellable(),
        Route::new("GET", &["/_ilm/status"], READ_ILM, ilm::status),
        Route::new("POST", &["/_ilm/start"], ADMINISTER, ilm::start).uncancellable(),
        Route::new("POST", &["/_ilm/stop"], ADMINISTER, ilm::stop).uncancellable(),
        Route::new("GET", &["/{index}/_ilm/explain"], VIEW, ilm::explain),
        Route::new("GET", &["/{index}/_lifecycle/explain"], VIEW, ilm::explain_retention),
        Route::new("POST", &["/{index}/_ilm/retry"], MANAGE, ilm::retry).uncancellable(),
        Route::new("POST", &["/{index}/_ilm/remove"], MANAGE, ilm::remove).uncancellable(),

        Route::new("GET", &["/_snapshot", "/_snapshot/{repository}"], MONITOR, repositories::get),
        Route::new("PUT POST", &["/_snapshot/{repository}"], ADMINISTER, repositories::put).with_body().uncancellable(),
        Route::new("DELETE", &["/_snapshot/{repository}"], ADMINISTER, repositories::delete).uncancellable(),
        Route::new("POST", &["/_snapshot/{repository}/_verify"], ADMINISTER, repositories::verify).uncancellable(),
        Route::new("POST", &["/_snapshot/{repository}/_cleanup"], ADMINISTER, repositories::clean).uncancellable(),
        Route::new("PUT POST", &["/_snapshot/{repository}/{snapshot}"], ADMINISTER, snapshot::take)
            .with_body().uncancellable(),
        Route::new("GET", &["/_snapshot/{repository}/{snapshot}"], MONITOR, snapshot::get),
        Route::new("DELETE", &["/_snapshot/{repository}/{snapshot}"], ADMINISTER, snapshot::delete).uncancellable(),
        Route::new("GET", &["/_snapshot/_status", "/_snapshot/{repository}/_status"], MONITOR, snapshot::status),
        Route::new("GET", &["/_snapshot/{repository}/{snapshot}/_status"], MONITOR, snapshot::status),
        Route::new("POST", &["/_snapshot/{repository}/{snapshot}/_restore"], ADMINISTER, restores::start)
            .with_body().uncancellable(),
        Route::new("GET", &["/_snapshot/_restores"], MONITOR, restores::list),

        Route::new("GET", &["/_cluster/health", "/_cluster/health/{index}"], MONITOR, health::health),
        Route::new("GET", &["/_cluster/settings"], MONITOR, settings::of_cluster),
        Route::new("PUT", &["/_cluster/settings"], ADMINISTER, settings::change_cluster).with_body().uncancellable(),
        Route::new("GET POST", &["/_cluster/allocation/explain"], ADMINISTER, allocation::explain).with_body(),
        Route::new("POST", &["/_cluster/reroute"], ADMINISTER, reroute::reroute).with_body().uncancellable(),
        Route::new("GET", &["/_cat"], USER, cat::list),
        Route::new("GET", &["/_cat/aliases", "/_cat/aliases/{names}"], VIEW, cat::aliases),
        Route::new("GET", &["/_cat/allocation", "/_cat/allocation/{names}"], MONITOR, cat::allocation),
        Route::new("GET", &["/_cat/contexts", "/_cat/contexts/{index}"], VIEW, cat::contexts),
        Route::new("GET", &["/_cat/count", "/_cat/count/{index}"], READ, cat::count),
        Route::new("GET", &["/_cat/fielddata"], MONITOR, cat::fielddata),
        Route::new("GET", &["/_cat/health"], MONITOR, cat::health),
        Route::new("GET", &["/_cat/indices", "/_cat/indices/{index}"], VIEW, cat::indices),
        Route::new("GET", &["/_cat/master", "/_cat/cluster_manager"], MONITOR, cat::master),
        Route::new("GET", &["/_cat/nodeattrs"], MONITOR, cat::nodeattrs),
        Route::new("GET", &["/_cat/nodes"], MONITOR, cat::nodes),
        Route::new("GET", &["/_cat/pending_tasks"], MONITOR, cat::pending_tasks),
        Route::new("GET", &["/_cat/plugins"], MONITOR, cat::plugins),
        Route::new("GET", &["/_cat/recovery", "/_cat/recovery/{index}"], VIEW, cat::recovery),
        Route::new("GET", &["/_cat/repositories"], MONITOR, cat::repositories),
        Route::new("GET", &["/_cat/segments", "/_cat/segments/{index}"], VIEW, cat::segments),
        Route::new("GET", &["/_cat/thread_pool", "/_cat/thread_pool/{names}"], MONITOR, cat::thread_pool),
        Route::new("GET", &["/_cat/shards", "/_cat/shards/{index}"], VIEW, cat::shards),
        Route::new("GET", &["/_cat/snapshots", "/_cat/snapshots/{repository}"], MONITOR, cat::snapshots),
        Route::new("GET", &["/_cat/tasks"], MONITOR, cat::tasks),
        Route::new("GET", &["/_cat/templates", "/_cat/templates/{names}"], MONITOR, cat::templates),
        Route::new("GET", &["/_cat/component_templates", "/_cat/component_templates/{names}"],
            MONITOR, cat::component_templates),
    ]
}
