//! Node filters, such as `_local`, `logs-*`, `zone:eu-1a` or `_all,master:false`.

use std::collections::BTreeSet;

use model::{ClusterRecord, Member, NodeId, wildcard};

use super::{ROLES, ip};

/// The roles that a filter may name beside those that every node has. The tiers are kinds of `data`.
const OTHER_ROLES: [&str; 5] = ["coordinating_only", "ml", "remote_cluster_client", "transform", "voting_only"];

/// There is no master, but tools need one to name, and some gather the cluster's figures only there. So the member
/// that is up and first by name stands in.
pub(in crate::api) fn master(cluster: &ClusterRecord) -> Option<NodeId> {
    cluster.up().min_by_key(|&(_, member)| &member.profile.name).map(|(id, _)| id)
}

pub(in crate::api) fn attributes(member: &Member) -> impl Iterator<Item = (&'static str, &str)> {
    [("pool", member.profile.pool.as_str())].into_iter().chain(member.zone.as_deref().map(|zone| ("zone", zone)))
}

/// The members that are up and that the filters choose, by name. Without a filter that is all of them.
///
/// Filters apply from left to right. Each adds members, but for a role with `:false`, which takes them away.
pub(in crate::api) fn select<'a>(
    cluster: &ClusterRecord,
    local: NodeId,
    filters: impl IntoIterator<Item = &'a str>,
) -> Vec<NodeId> {
    let mut filters = filters.into_iter().peekable();
    let mut chosen: BTreeSet<_> = cluster.up().map(|(id, _)| id).filter(|_| filters.peek().is_none()).collect();
    let master = master(cluster);
    for filter in filters {
        if let Some((role, wanted)) = filter.split_once(':')
            && let Some(is_held) = is_held(role)
        {
            match (is_held, wanted) {
                (false, _) => {}
                (true, "true") => chosen.extend(cluster.up().map(|(id, _)| id)),
                (true, _) => chosen.clear(),
            }
            continue;
        }
        let admits = |&(id, member): &(NodeId, &Member)| match filter {
            "_all" => true,
            "_local" => id == local,
            "_master" | "_cluster_manager" => Some(id) == master,
            _ => filter == id.to_string() || describes(filter, member),
        };
        chosen.extend(cluster.up().filter(admits).map(|(id, _)| id));
    }
    let mut chosen = Vec::from_iter(chosen);
    chosen.sort_by_key(|id| &cluster.members[id].profile.name);
    chosen
}

/// Whether every node has this role or none has, if it is a role.
fn is_held(role: &str) -> Option<bool> {
    let is_held = ROLES.contains(&role) || role == "cluster_manager";
    (is_held || OTHER_ROLES.contains(&role)).then_some(is_held)
}

/// Whether a pattern fits a member's name, host or address, or as `NAME:VALUE` one of its attributes.
fn describes(pattern: &str, member: &Member) -> bool {
    let profile = &member.profile;
    let has_attribute = |(name, value): (&str, &str)| {
        attributes(member).any(|known| wildcard::matches(name, known.0) && wildcard::matches(value, known.1))
    };
    [&profile.name, &profile.host, &ip(profile).to_string()].iter().any(|text| wildcard::matches(pattern, text))
        || pattern.split_once(':').is_some_and(has_attribute)
}
