//! Reads what is declared from the API server itself, and what is there from the cluster.

use std::collections::{BTreeMap, BTreeSet};

use futures::try_join;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ListParams, ObjectMeta};
use kube::core::DeserializeGuard;
use kube::{Api, Client, CustomResourceExt};
use kubernetes::{Declarations, SearchCluster, SearchIndex};
use serde_json::Value;

use super::Guarded;
use super::apply::path;
use super::contents::{Contents, Kind, Part, settings};
use super::ledger::{Ledger, Stored};
use super::plan::{Live, LiveIndex};
use super::status::DECLARED;
use crate::api::{ApiError, ClusterApi, segment};
use crate::error::Error;

const INDEX_ROWS: &str = "/_cat/indices?format=json&bytes=b&expand_wildcards=all&h=index,health,docs.count,store.size";

pub(super) struct Facts {
    pub(super) now_ms: u64,
    pub(super) cluster: SearchCluster,
    /// The resources that name this cluster.
    pub(super) indices: Vec<SearchIndex>,
    /// The UIDs of the namespace, the definition of `SearchIndex`, the cluster and its ledger. Within one era a
    /// resource is missing only if it was deleted on its own. `None` if that cannot be said.
    pub(super) era: Option<String>,
}

impl Facts {
    /// Whether anything is declared, or the status says that something was.
    pub(super) fn has_declared(&self) -> bool {
        !self.indices.is_empty()
            || self.cluster.spec.declarations != Declarations::default()
            || self.cluster.condition(DECLARED).is_some()
    }
}

/// `None` if the cluster is gone, or has never declared anything. The first declaration creates its ledger.
pub(super) async fn facts(
    client: &Client,
    namespace: &str,
    name: &str,
    now_ms: u64,
) -> Result<Option<(Facts, Stored)>, Error> {
    let stored = loop {
        if let Some(stored) = Stored::read(client, namespace, name).await? {
            break stored;
        }
        let Some(facts) = resources(client, namespace, name, now_ms).await?.filter(Facts::has_declared) else {
            return Ok(None);
        };
        Stored::create(client, &facts.cluster).await?;
    };
    let before = surroundings(client, namespace).await?;
    let Some(mut facts) = resources(client, namespace, name, now_ms).await? else { return Ok(None) };
    let unchanged = surroundings(client, namespace).await?.filter(|after| Some(after) == before.as_ref());
    facts.era = facts.era.zip(unchanged).map(|(cluster, around)| format!("{around} {cluster} {}", stored.uid()));
    Ok(Some((facts, stored)))
}

/// Their era is only the cluster's UID, and none while a resource that might name any index cannot be read.
pub(super) async fn resources(
    client: &Client,
    namespace: &str,
    name: &str,
    now_ms: u64,
) -> Result<Option<Facts>, Error> {
    let listed = Api::<Guarded>::namespaced(client.clone(), namespace).list(&ListParams::default()).await?;
    let clusters = Api::<DeserializeGuard<SearchCluster>>::namespaced(client.clone(), namespace);
    let Some(cluster) = clusters.get_opt(name).await?.and_then(|cluster| cluster.0.ok()) else { return Ok(None) };
    let Some(uid) = lasting(&cluster.metadata) else { return Ok(None) };
    let era = listed.iter().all(|index| index.0.is_ok()).then(|| uid.to_owned());
    let indices = listed.into_iter().filter_map(|index| index.0.ok()).filter(|index| index.spec.cluster == name);
    Ok(Some(Facts { now_ms, cluster, indices: indices.collect(), era }))
}

/// The UIDs of the objects that take every `SearchIndex` with them, unless one is being deleted.
async fn surroundings(client: &Client, namespace: &str) -> Result<Option<String>, Error> {
    let (namespaces, definitions) =
        (Api::<Namespace>::all(client.clone()), Api::<CustomResourceDefinition>::all(client.clone()));
    let (namespace, definition) =
        try_join!(namespaces.get_metadata(namespace), definitions.get_metadata(SearchIndex::crd_name()))?;
    Ok(lasting(&namespace.metadata).zip(lasting(&definition.metadata)).map(|(a, b)| format!("{a} {b}")))
}

fn lasting(metadata: &ObjectMeta) -> Option<&str> {
    metadata.uid.as_deref().filter(|_| metadata.deletion_timestamp.is_none())
}

pub(super) async fn live(api: &ClusterApi, facts: &Facts, ledger: &Ledger) -> Result<Live, ApiError> {
    let mut live = Live::default();
    let reply = api.get("/_cluster/settings?flat_settings=true").await?.unwrap_or_default();
    live.cluster.settings = settings(&reply["persistent"]);

    let declared = Contents::of_cluster(&facts.cluster.spec.declarations);
    let parts: BTreeSet<_> = declared.parts.keys().chain(ledger.cluster.parts()).collect();
    for part in parts {
        let Ok(path) = path(None, part) else { continue };
        let found = unless_refused(api.get(&path).await)?.and_then(|reply| definition(part, &reply).cloned());
        live.cluster.parts.extend(found.map(|found| (part.clone(), found)));
    }

    let rows = if ledger.indices.is_empty() { None } else { api.get(INDEX_ROWS).await? }.unwrap_or_default();
    let rows: BTreeMap<_, _> = rows.as_array().into_iter().flatten().map(|row| (row["index"].as_str(), row)).collect();
    for name in ledger.indices.keys() {
        // An alias or a data stream answers with other names.
        let reply = unless_refused(api.get(&format!("/{}?flat_settings=true", segment(name))).await)?;
        let row = rows.get(&Some(name.as_str())).copied().unwrap_or(&Value::Null);
        live.indices.extend(reply.and_then(|reply| Some((name.clone(), index(reply.get(name)?, row)))));
    }
    Ok(live)
}

/// A name that cannot be read does not exist, and the attempt to write it tells its owner why.
fn unless_refused(reply: Result<Option<Value>, ApiError>) -> Result<Option<Value>, ApiError> {
    match reply {
        Err(ApiError::Refused(_)) => Ok(None),
        reply => reply,
    }
}

/// A part's own text, without what a reply adds, such as the indices that use a policy.
fn definition<'a>(Part(kind, name): &Part, reply: &'a Value) -> Option<&'a Value> {
    match kind {
        Kind::Policy => reply[name].get("policy"),
        Kind::Pipeline => reply.get(name),
        Kind::ComponentTemplate => reply.pointer("/component_templates/0/component_template"),
        Kind::IndexTemplate => reply.pointer("/index_templates/0/index_template"),
        Kind::Mapping | Kind::Alias => None,
    }
}

fn index(description: &Value, row: &Value) -> LiveIndex {
    let aliases = description["aliases"].as_object().into_iter().flatten();
    let aliases = aliases.map(|(name, alias)| (Part(Kind::Alias, name.clone()), alias.clone()));
    let parts = aliases.chain([(Part::MAPPING, description["mappings"].clone())]).collect();
    let number = |column: &str| row[column].as_str()?.parse().ok();
    LiveIndex {
        uuid: description["settings"]["index.uuid"].as_str().unwrap_or_default().to_owned(),
        contents: Contents { settings: settings(&description["settings"]), parts },
        health: serde_json::from_value(row["health"].clone()).ok(),
        documents: number("docs.count"),
        bytes: number("store.size"),
    }
}
