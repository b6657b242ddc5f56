//! `_nodes`: chooses members, asks each for its report, and names it in the reply.

mod filter;
mod info;
mod stats;

use std::net::IpAddr;
use std::time::Duration;

use model::{ClusterRecord, Failure, Member, NodeId, Profile};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(super) use self::filter::{attributes, master, select};
pub(super) use self::info::info;
pub(super) use self::stats::stats;
use crate::http::{Cause, Time};
use crate::vitals::PATIENCE;

/// Every node does all of these, in the sense that clients give them.
pub(super) const ROLES: [&str; 3] = ["data", "ingest", "master"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Patience {
    timeout: Option<Time>,
}

impl Patience {
    pub(super) fn time(&self) -> Duration {
        self.timeout.map_or(PATIENCE, |Time(time)| time)
    }
}

/// Where a node is reached.
pub(super) fn ip(profile: &Profile) -> IpAddr {
    profile.transport.unwrap_or(profile.http).ip()
}

/// What every description of a node starts with. One that runs alone has no address but that of the API.
pub(super) fn identity(member: &Member) -> Value {
    let profile = &member.profile;
    json!({
        "name": profile.name,
        "transport_address": profile.transport.unwrap_or(profile.http),
        "host": profile.host,
        "ip": ip(profile),
        "roles": ROLES,
        "attributes": Map::from_iter(attributes(member).map(|(name, value)| (name.to_owned(), value.into()))),
    })
}

pub(super) fn failed_node(id: NodeId, failure: &Failure) -> Value {
    let reason = format!("Failed node [{id}]");
    json!({"type": "failed_node_exception", "reason": reason, "node_id": id, "caused_by": Cause(failure)})
}

/// The `_nodes` of a reply: how many members were asked, and why some did not answer.
pub(super) fn summary<T>(members: &[NodeId], answers: &[Result<T, Failure>]) -> Value {
    let failures =
        members.iter().zip(answers).filter_map(|(&id, answer)| Some(failed_node(id, answer.as_ref().err()?)));
    let failures: Vec<_> = failures.collect();
    let mut summary =
        json!({"total": members.len(), "successful": members.len() - failures.len(), "failed": failures.len()});
    if !failures.is_empty() {
        summary["failures"] = failures.into();
    }
    summary
}

#[derive(Serialize)]
pub(super) struct ByNode {
    _nodes: Value,
    cluster_name: String,
    nodes: Map<String, Value>,
}

impl ByNode {
    fn new(cluster: &ClusterRecord, members: &[NodeId], answers: Vec<Result<Value, Failure>>) -> Self {
        Self {
            _nodes: summary(members, &answers),
            cluster_name: cluster.name.clone(),
            nodes: members
                .iter()
                .zip(answers)
                .filter_map(|(id, answer)| Some((id.to_string(), answer.ok()?)))
                .collect(),
        }
    }
}

/// Leaves out what was not measured.
pub(super) fn without_nulls(mut value: Value) -> Value {
    if let Some(object) = value.as_object_mut() {
        object.retain(|_, member| !member.is_null());
        object.values_mut().for_each(|member| *member = without_nulls(member.take()));
    }
    value
}
