//! Names a pod of a cluster, and with it the pod's claim, whether or not either exists.

use std::ops::RangeInclusive;

use kubernetes::{PoolSpec, SearchClusterSpec, Storage};

/// The pods of one StatefulSet: a pool by its name, or else those of `spec.nodes`, which sort first.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pool(pub(crate) Option<String>);

/// A pod's number in its StatefulSet.
pub(crate) type Ordinal = u32;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    pub(crate) pool: Pool,
    pub(crate) ordinal: Ordinal,
}

impl Pool {
    pub(crate) fn all(spec: &SearchClusterSpec) -> impl Iterator<Item = Self> {
        spec.pools.iter().map(|pool| Self(Some(pool.name.clone()))).chain([Self(None)])
    }

    /// The pool whose StatefulSet is `name`.
    pub(crate) fn parse(cluster: &str, name: &str) -> Option<Self> {
        match name.strip_prefix(cluster)? {
            "" => Some(Self(None)),
            rest => Some(Self(Some(rest.strip_prefix('-')?.to_owned()))),
        }
    }

    pub(crate) fn set_name(&self, cluster: &str) -> String {
        self.0.as_ref().map_or_else(|| cluster.to_owned(), |pool| format!("{cluster}-{pool}"))
    }

    /// Its name to placement, for which `spec.nodes` and a pool of the default name are one.
    pub(crate) fn tier(&self) -> &str {
        self.0.as_deref().unwrap_or(model::DEFAULT_POOL)
    }

    /// The field of the spec that sets its size.
    pub(crate) fn size_field(&self) -> String {
        self.0.as_ref().map_or_else(|| "spec.nodes".to_owned(), |pool| format!("the nodes of pool {pool}"))
    }

    pub(crate) fn slot(&self, ordinal: Ordinal) -> Slot {
        Slot { pool: self.clone(), ordinal }
    }

    /// Its slots from `first` on, as a range of keys.
    pub(crate) fn slots_from(&self, first: Ordinal) -> RangeInclusive<Slot> {
        self.slot(first)..=self.slot(Ordinal::MAX)
    }

    /// Its entry in `spec.pools`.
    pub(crate) fn entry<'a>(&self, spec: &'a SearchClusterSpec) -> Option<&'a PoolSpec> {
        spec.pools.iter().find(|pool| Some(&pool.name) == self.0.as_ref())
    }

    /// How many nodes it is to have; `None` if it has been removed from the spec.
    pub(crate) fn nodes(&self, spec: &SearchClusterSpec) -> Option<u32> {
        let nodes = if self.0.is_none() { spec.nodes } else { self.entry(spec)?.nodes };
        Some(nodes.unsigned_abs())
    }

    pub(crate) fn storage(&self, spec: &SearchClusterSpec) -> Storage {
        let own = self.entry(spec).and_then(|pool| pool.storage.clone()).unwrap_or_default();
        let Storage { size, class_name } = spec.storage.clone();
        Storage { size: own.size.unwrap_or(size), class_name: own.class_name.or(class_name) }
    }
}

impl Slot {
    /// The slot of the pod `name`, whose number must be as a StatefulSet writes it.
    pub(crate) fn parse(cluster: &str, name: &str) -> Option<Self> {
        let (set, digits) = name.rsplit_once('-')?;
        let ordinal = digits.parse::<u16>().ok().filter(|ordinal| ordinal.to_string() == digits)?;
        Some(Self { pool: Pool::parse(cluster, set)?, ordinal: ordinal.into() })
    }

    pub(crate) fn pod_name(&self, cluster: &str) -> String {
        format!("{}-{}", self.pool.set_name(cluster), self.ordinal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_name_gives_back_its_slot() {
        for pool in [None, Some("warm"), Some("tier-2")].map(|name| Pool(name.map(str::to_owned))) {
            assert_eq!(Slot::parse("logs-1", &pool.slot(10).pod_name("logs-1")), Some(pool.slot(10)));
        }
        for name in ["logs", "logs-", "logs-01", "logs-warm", "logstash-0", "other-0"] {
            assert_eq!(Slot::parse("logs", name), None, "{name}");
        }
    }
}
