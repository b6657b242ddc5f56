//! Roles, in the form and with the names that Elasticsearch gives them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::wildcard;

/// By name.
pub type Roles = BTreeMap<String, Role>;

/// What may be done with an index or a data stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IndexPrivilege {
    /// Sees its name, settings, mapping and statistics. The right to write brings what `auto_configure` adds to that.
    #[serde(alias = "monitor", alias = "auto_configure")]
    ViewIndexMetadata,
    Read,
    /// Adds documents, and changes none.
    CreateDoc,
    Write,
    /// Refreshes and flushes.
    Maintenance,
    Manage,
    All,
}

impl IndexPrivilege {
    fn includes(self, other: Self) -> bool {
        match other {
            _ if self == other || self == Self::All => true,
            Self::ViewIndexMetadata => true,
            Self::CreateDoc => self == Self::Write,
            Self::Maintenance => matches!(self, Self::Write | Self::Manage),
            Self::Read | Self::Write | Self::Manage | Self::All => false,
        }
    }
}

/// What may be done that concerns no one index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClusterPrivilege {
    ReadIlm,
    ReadPipeline,
    Monitor,
    Manage,
    ManageOwnApiKey,
    ManageApiKey,
    All,
}

impl ClusterPrivilege {
    fn includes(self, other: Self) -> bool {
        match other {
            _ if self == other || self == Self::All => true,
            Self::ReadIlm | Self::ReadPipeline | Self::Monitor => matches!(self, Self::Monitor | Self::Manage),
            Self::ManageOwnApiKey => self == Self::ManageApiKey,
            Self::Manage | Self::ManageApiKey | Self::All => false,
        }
    }
}

impl fmt::Display for IndexPrivilege {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for ClusterPrivilege {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A key that is not known here is refused, since it may be meant to narrow the role, as `query` does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Role {
    cluster: Vec<ClusterPrivilege>,
    #[serde(alias = "index")]
    indices: Vec<Grant>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Grant {
    names: Vec<Pattern>,
    privileges: Vec<IndexPrivilege>,
    /// No index is restricted, so it changes nothing.
    #[serde(default)]
    allow_restricted_indices: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(String);

impl TryFrom<String> for Pattern {
    type Error = String;

    /// Refuses what reads as an exclusion, a list or a regular expression. It would match no name.
    fn try_from(text: String) -> Result<Self, String> {
        if text.is_empty() || text.starts_with(['-', '_']) || text.contains(['/', '?', ',', '<', '\\', ' ']) {
            return Err(format!("[{text:.255}] must be one name, in which only * has a special meaning"));
        }
        Ok(Self(text))
    }
}

impl Role {
    pub fn superuser() -> Self {
        let (names, privileges) = (vec![Pattern("*".into())], vec![IndexPrivilege::All]);
        let everything = Grant { names, privileges, allow_restricted_indices: true };
        Self { cluster: vec![ClusterPrivilege::All], indices: vec![everything], description: None }
    }

    pub(crate) fn has(&self, wanted: ClusterPrivilege) -> bool {
        self.cluster.iter().any(|held| held.includes(wanted))
    }

    /// Without a `name`, on any at all.
    pub(crate) fn has_on(&self, wanted: IndexPrivilege, name: Option<&str>) -> bool {
        let covers = |Pattern(pattern): &Pattern| name.is_none_or(|name| wildcard::matches(pattern, name));
        let mut grants = self.indices.iter().filter(|it| it.privileges.iter().any(|held| held.includes(wanted)));
        grants.any(|grant| grant.names.iter().any(covers))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_role_cannot_enforce_is_refused_by_name() {
        for (grant, named) in [
            (json!({"names": ["a"], "privileges": ["read"], "query": {}}), "query"),
            (json!({"names": ["a"], "privileges": ["read"], "field_security": {}}), "field_security"),
            (json!({"names": ["a"], "privileges": ["delete"]}), "delete"),
            (json!({"names": ["*", "-secret"], "privileges": ["read"]}), "-secret"),
            (json!({"names": ["/a.*/"], "privileges": ["read"]}), "/a.*/"),
        ] {
            let error = serde_json::from_value::<Role>(json!({"indices": [grant]})).unwrap_err();
            assert!(error.to_string().contains(named), "{error}");
        }
    }
}
