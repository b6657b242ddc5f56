//! Who sent a request, and what they may do.

use std::fmt;
use std::sync::Arc;

use crate::{ClusterPrivilege, Failure, IndexPrivilege, Kind, Role, Roles};

#[derive(Clone, Debug)]
pub struct Caller {
    pub user: String,
    pub roles: Arc<Roles>,
    /// The user's API key, if the request came with one.
    pub key: Option<KeyInUse>,
}

#[derive(Clone, Debug)]
pub struct KeyInUse {
    pub id: String,
    pub name: String,
    /// If there are any, the key may do only what both these and its user's roles allow.
    pub limits: Roles,
}

impl Caller {
    /// A key has no say over keys, so one that has leaked cannot outlive its invalidation.
    pub fn has(&self, privilege: ClusterPrivilege) -> bool {
        let concerns_keys = matches!(privilege, ClusterPrivilege::ManageOwnApiKey | ClusterPrivilege::ManageApiKey);
        !(concerns_keys && self.key.is_some()) && self.is_granted(|role| role.has(privilege))
    }

    /// Goes by the name alone, whatever has it.
    pub fn has_on(&self, privilege: IndexPrivilege, name: &str) -> bool {
        self.is_granted(|role| role.has_on(privilege, Some(name)))
    }

    pub fn check(&self, privilege: ClusterPrivilege) -> Result<(), Failure> {
        if self.has(privilege) {
            return Ok(());
        }
        Err(Kind::Forbidden
            .because(format_args!("action is unauthorized for {self}: it needs the cluster privilege [{privilege}]")))
    }

    /// Refuses a caller who has a privilege on no name at all.
    pub fn check_anywhere(&self, privilege: IndexPrivilege) -> Result<(), Failure> {
        if self.is_granted(|role| role.has_on(privilege, None)) {
            return Ok(());
        }
        Err(Kind::Forbidden
            .because(format_args!("action is unauthorized for {self}: it needs the index privilege [{privilege}]")))
    }

    /// It reads the same whether or not anything has the name.
    pub fn refusal(&self, privilege: IndexPrivilege, name: &str) -> Failure {
        Kind::Forbidden.because(format_args!(
            "action is unauthorized for {self} on indices [{name:.255}]: it needs the index privilege [{privilege}]"
        ))
    }

    fn is_granted(&self, grants: impl Fn(&Role) -> bool) -> bool {
        let limits = self.key.as_ref().map(|key| &key.limits).filter(|limits| !limits.is_empty());
        self.roles.values().any(&grants) && limits.is_none_or(|limits| limits.values().any(&grants))
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { user, roles, key } = self;
        match key {
            Some(key) => write!(f, "API key id [{}] of user [{user}]", key.id),
            None => {
                let roles = Vec::from_iter(roles.keys().map(String::as_str)).join(",");
                write!(f, "user [{user}] with effective roles [{roles}]")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;
    use crate::{ClusterPrivilege as C, IndexPrivilege as I};

    const ON_INDEX: [I; 7] = [I::ViewIndexMetadata, I::Read, I::CreateDoc, I::Write, I::Maintenance, I::Manage, I::All];
    const ON_CLUSTER: [C; 7] =
        [C::ReadIlm, C::ReadPipeline, C::Monitor, C::Manage, C::ManageOwnApiKey, C::ManageApiKey, C::All];

    fn roles() -> impl Strategy<Value = Roles> {
        let parts =
            (subsequence(&ON_CLUSTER, 0..3), subsequence(&ON_INDEX, 0..3), select(&["*", "a*", "*b", "ab", "b"]));
        let role = parts.prop_map(|(cluster, privileges, name)| {
            let role = json!({"cluster": cluster, "indices": [{"names": [name], "privileges": privileges}]});
            serde_json::from_value(role).unwrap()
        });
        prop::collection::btree_map(select(&["x", "y"]).prop_map(String::from), role, 0..3)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_key_may_do_what_both_its_user_and_its_limits_may(roles in roles(), limits in roles()) {
            let user = Caller { user: "u".into(), roles: roles.into(), key: None };
            let limit = Caller { roles: limits.clone().into(), ..user.clone() };
            let limit = if limits.is_empty() { &user } else { &limit };
            let key = Caller { key: Some(KeyInUse { id: "1".into(), name: "k".into(), limits }), ..user.clone() };
            for (it, name) in ON_INDEX.into_iter().flat_map(|it| ["a", "ab", "b", "c"].map(|name| (it, name))) {
                prop_assert_eq!(key.has_on(it, name), user.has_on(it, name) && limit.has_on(it, name));
            }
            for it in [C::ReadIlm, C::ReadPipeline, C::Monitor, C::Manage] {
                prop_assert_eq!(key.has(it), user.has(it) && limit.has(it));
            }
            prop_assert!(!key.has(C::ManageOwnApiKey) && !key.has(C::ManageApiKey));
        }
    }
}
