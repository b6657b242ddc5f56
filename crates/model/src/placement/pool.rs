//! Which pool of nodes an index lives in.

use crate::settings::IndexSettings;
use crate::{ClusterRecord, DEFAULT_POOL, IndexRecord};

/// The pool that an index requires, or else the first that has a member: of its tiers, the default, and all by name.
///
/// A member that is down counts, so that a restart moves nothing. One that drains does not, so that a pool can be
/// removed.
pub fn pool_of<'a>(cluster: &'a ClusterRecord, index: &'a IndexRecord) -> &'a str {
    pool_for(cluster, &index.settings)
}

pub(crate) fn pool_for<'a>(cluster: &'a ClusterRecord, settings: &'a IndexSettings) -> &'a str {
    let pools = cluster.staying().map(|member| member.profile.pool.as_str());
    let mut preferred = settings.preferred_pools().chain([DEFAULT_POOL]);
    let first = || preferred.find(|pool| pools.clone().any(|it| it == *pool)).or_else(|| pools.min());
    settings.required_pool().or_else(first).unwrap_or(DEFAULT_POOL)
}
